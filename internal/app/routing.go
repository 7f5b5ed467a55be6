package app

import (
	"context"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/store"
)

const (
	teachEvery = 30 * time.Minute
	teachAgain = time.Minute // after a failure
)

// teachRoutes gives the router its targets' profiles until ctx is done, so that a
// restart does not start blind. It reads nothing if no route has a choice to make.
func (g *generation) teachRoutes(ctx context.Context) {
	targets := map[config.Target]bool{}
	for _, r := range g.cfg.Routes {
		if all := r.All(); r.Hedge > 0 || len(all) > 1 && r.Strategy == config.Adaptive {
			for _, t := range all {
				targets[t] = true
			}
		}
	}
	if len(targets) == 0 {
		return
	}
	g.work(func() {
		for ctx.Err() == nil {
			wait := teachEvery
			for t := range targets {
				if err := g.teach(ctx, t, time.Now()); err != nil && ctx.Err() == nil {
					g.Log.Warn("could not read a target's history for routing", "target", t.String(), "error", err)
					wait = teachAgain
					break
				}
			}
			_ = pause.For(ctx, wait)
		}
	})
}

// A past gathers one kind of call to one target.
type past struct {
	*profile.Builder
	calls, tokens, cached int64
}

// teach goes by users' calls. Where there are too few, as at a standby, it goes by probes.
func (g *generation) teach(ctx context.Context, t config.Target, now time.Time) error {
	const enough = 60
	traffic, probes := map[route.Kind]*past{}, map[route.Kind]*past{}
	f := store.Filter{Since: now.Add(-profile.Memory), Provider: t.Provider, Model: t.Model}
	for row, err := range g.db.Rollups(ctx, rollup.Attempts, f) {
		if err != nil {
			return err
		}
		pasts := traffic
		if row.Source == record.Probe {
			pasts = probes
		} else if !row.Source.IsTraffic() {
			continue
		}
		// An import may not say that it streamed.
		k := route.Kind{Operation: row.Operation, Stream: row.Stream || row.Samples(record.FirstToken) > 0}
		if pasts[k] == nil {
			pasts[k] = &past{Builder: profile.NewBuilder(k.Metric(), g.cfg.Timezone.Location)}
		}
		p := pasts[k]
		p.AddRow(row)
		p.calls, p.tokens, p.cached = p.calls+row.Outcome(record.OK), p.tokens+row.Tokens().Input, p.cached+row.Tokens().Cached
	}
	for k, p := range probes {
		if traffic[k] == nil || traffic[k].calls < min(p.calls, enough) {
			traffic[k] = p
		}
	}
	for k, p := range traffic {
		if p.calls > 0 {
			g.calls.Routes().Health.Learn(now, t, k, route.History{Profile: p.Build(now), Tokens: p.tokens / p.calls, CachedTokens: p.cached / p.calls})
		}
	}
	return nil
}
