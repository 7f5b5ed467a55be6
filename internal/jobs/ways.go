package jobs

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/plan"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wire"
)

// maxBatches is how many batches may leave a job unanswered before it is sent directly.
const maxBatches = 2

// targets returns the route of a shape, with only the targets that Hourgate has a key for. It has at least one.
func (p *planner) targets(s shape) (config.Route, *wire.Error) {
	to := route.Named(config.Target{Provider: s.Provider, Model: s.Model})
	if s.Provider == "" {
		var refusal *wire.Error
		if to, refusal = p.Engine.Routes().Resolve(s.endpoint().Dialect, s.Model); refusal != nil {
			return config.Route{}, refusal
		}
	}
	r := config.Route{Targets: []config.Target{to.Target}}
	if to.Pool != nil {
		r = to.Pool.Route
	}
	var first *wire.Error
	usable := func(all []config.Target) []config.Target {
		return slices.DeleteFunc(slices.Clone(all), func(t config.Target) bool {
			refusal := p.checkProvider(t.Provider)
			first = cmp.Or(first, refusal)
			return refusal != nil
		})
	}
	if r.Targets, r.Fallbacks = usable(r.Targets), usable(r.Fallbacks); len(r.Targets) == 0 {
		r.Targets, r.Fallbacks = r.Fallbacks, nil
	}
	if len(r.Targets) == 0 {
		return r, first
	}
	return r, nil
}

func (p *planner) checkProvider(name string) *wire.Error {
	switch provider := p.Engine.Provider(name); {
	case provider == nil:
		return wire.Errorf(http.StatusNotFound, "provider_not_found", "there is no provider %q", name)
	case provider.Credential == config.ClientKey:
		return wire.BadRequest("passthrough_job", "provider %q uses each client's own key, which is never stored, so it cannot run jobs", name)
	case provider.CheckKey(nil) != nil:
		return wire.BadRequest("no_provider_key", "a job cannot use its client's key, which is never stored; set %s where hourgate runs", provider.KeyVariable)
	}
	return nil
}

// work describes some jobs of a cohort to the plan.
func (p *planner) work(ctx context.Context, c store.Cohort, count, tokens int64) (*plan.Work, *wire.Error) {
	s, err := parseShape(c.Shape)
	if err != nil {
		return nil, wire.BadRequest("damaged", "%v", err)
	}
	r, refusal := p.targets(s)
	if refusal != nil {
		return nil, refusal
	}
	w := &plan.Work{Count: count, Tokens: tokens / count, FinishBy: c.FinishBy, NotBefore: c.NotBefore, Hold: s.hold(), Ordered: r.Strategy == config.Ordered}
	for _, t := range r.Targets {
		w.Options = append(w.Options, p.option(ctx, &s, t))
	}
	for _, t := range r.Fallbacks {
		w.Spares = append(w.Spares, p.option(ctx, &s, t))
	}
	return w, nil
}

func (p *planner) option(ctx context.Context, s *shape, t config.Target) plan.Option {
	o := p.ways(s, t)
	o.Outlook = p.outlooks.of(ctx, t, s.endpoint().Operation)
	return o
}

// allows reports whether a plan is one that this config could make. A job's time may come before its next review.
func (p *planner) allows(s *shape, target, tier string) bool {
	r, _ := p.targets(*s)
	return slices.ContainsFunc(r.All(), func(t config.Target) bool {
		if t.String() != target || tier == "" {
			return t.String() == target
		}
		o := p.ways(s, t)
		_, offered := o.Tiers[tier]
		return offered || tier == catalog.Batch && o.Batch
	})
}

// ways returns the cheaper ways in which a target can take jobs of a shape.
func (p *planner) ways(s *shape, t config.Target) (o plan.Option) {
	endpoint, provider := s.endpoint(), p.Config.Providers[t.Provider]
	if s.Standard || s.Source == record.Eval { // which measures what a live call would meet
		return o
	}
	// An order is kept by running one job at a time, and a batch for each would take days.
	if *provider.Batch && s.Slowest == "" && !s.Ordered && s.Batches < maxBatches {
		if o.NoBatch = p.barred(t.String()); s.Limited {
			o.NoBatch = "its key has limits, and no batch: true"
		}
		o.Batch = o.NoBatch == ""
	}
	if endpoint.Operation == record.Generate {
		o.Tiers = p.Config.Discounts(t)
		maps.DeleteFunc(o.Tiers, func(tier string, _ float64) bool {
			_, background := catalog.BackgroundWindow(tier)
			return background && (s.Ordered || s.Limited || endpoint.Dialect != record.Responses)
		})
	}
	return o
}
