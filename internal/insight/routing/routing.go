// Package routing adds up where each route's calls went, and why.
package routing

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
)

// Past these, names fold into one.
const maxRoutes, maxTargets = 200, 40

const movesOfAKind = 4

// Run reads the calls in set that named a route.
func Run(ctx context.Context, set *source.Set, zone *time.Location) (*Result, error) {
	routes := map[string]*tally{}
	err := set.Each(ctx, func(r *record.Record, weight float64) {
		if r.Route != "" && !r.At.IsZero() {
			figure.Entry(routes, r.Route, maxRoutes, newTally).add(r, weight)
		}
	})
	result := &Result{Scope: set.Scope, Timezone: zone.String(), Routes: []*Route{}}
	for name, t := range routes {
		result.Routes = append(result.Routes, t.route(name, zone))
	}
	slices.SortFunc(result.Routes, func(a, b *Route) int { return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Name, b.Name)) })
	return result, err
}

type tally struct {
	requests                         timeline
	failed, rescued, extra, extraUSD float64
	targets                          map[string]*targetTally
	choices                          map[record.Choice]timeline
	moves                            map[record.Choice][]Move
}

func newTally() *tally {
	return &tally{requests: timeline{}, targets: map[string]*targetTally{}, choices: map[record.Choice]timeline{}, moves: map[record.Choice][]Move{}}
}

type targetTally struct {
	served             timeline
	attempts, failures float64
	streamed, plain    waits
}

type waits struct {
	metric       record.Metric
	sketch       *ddsketch.DDSketch
	logs, counts timeline
}

func newTargetTally() *targetTally {
	of := func(m record.Metric) waits {
		sketch, _ := ddsketch.NewDefaultDDSketch(0.01) // fails only outside (0, 1)
		return waits{m, sketch, timeline{}, timeline{}}
	}
	return &targetTally{served: timeline{}, streamed: of(record.FirstToken), plain: of(record.Total)}
}

func (t *tally) add(r *record.Record, weight float64) {
	t.requests.add(r.At, weight)
	counts, failed := profile.Judge(r.Outcome)
	target, served, stumbled := nameOf(&r.Result), counts && !failed, false
	for i := range r.Attempts {
		a := &r.Attempts[i]
		stumbled = figure.Entry(t.targets, nameOf(&a.Result), maxTargets, newTargetTally).add(r.At, a, weight) || stumbled
		if len(r.Attempts) > 1 && (nameOf(&a.Result) != target || a.Outcome != r.Outcome) {
			t.extra, t.extraUSD = t.extra+weight, t.extraUSD+weight*a.CostUSD.V
		}
	}
	// A deadline fails the call, though no target is to blame.
	if kept := r.Punctuality(); failed || r.Outcome == record.Deadline || kept == record.Refused || kept == record.Shed {
		t.failed += weight
	} else if served && stumbled {
		t.rescued += weight
	}
	if served {
		figure.Entry(t.targets, target, maxTargets, newTargetTally).served.add(r.At, weight)
	}
	if i := slices.Index(record.Choices, r.Choice); i >= 0 {
		t.addChoice(record.Choices[i], r, weight)
	}
}

func nameOf(r *record.Result) string { return story.Target(r.Provider, r.Model) }

func (t *tally) addChoice(choice record.Choice, r *record.Record, weight float64) {
	if t.choices[choice] == nil {
		t.choices[choice] = timeline{}
	}
	t.choices[choice].add(r.At, weight)
	moves := t.moves[choice]
	if choice == record.Only || choice == record.Preferred || choice == record.Stayed ||
		len(moves) == movesOfAKind && !r.At.After(moves[movesOfAKind-1].At) {
		return
	}
	moves = append(moves, Move{strings.Clone(r.ID), r.At, strings.Clone(nameOf(&r.Result)), choice, strings.Clone(r.Reason)})
	slices.SortFunc(moves, newestFirst)
	t.moves[choice] = moves[:min(len(moves), movesOfAKind)]
}

func newestFirst(a, b Move) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.ID, b.ID)) }

// add reports whether the attempt failed.
func (t *targetTally) add(at time.Time, a *record.Attempt, weight float64) bool {
	_, failed := profile.Judge(a.Outcome)
	t.attempts += weight
	if failed {
		t.failures += weight
	}
	w := &t.plain
	if a.FirstTokenMS.Valid {
		w = &t.streamed
	}
	if ms, ok := a.Sample(w.metric); ok && w.sketch.AddWithCount(ms, weight) == nil {
		w.logs.add(at, weight*math.Log1p(ms))
		w.counts.add(at, weight)
	}
	return failed
}

func (t *tally) route(name string, zone *time.Location) *Route {
	axis := t.requests.axis(zone)
	r := &Route{
		Name: name, Requests: t.requests.total(), Failed: figure.Whole(t.failed), Rescued: figure.Whole(t.rescued),
		ExtraAttempts: figure.Whole(t.extra), ExtraUSD: figure.Round(t.extraUSD, 6),
		Times: axis, Targets: []*Target{}, Choices: []*Choice{}, Moves: []Move{},
	}
	for _, name := range slices.Sorted(maps.Keys(t.targets)) {
		r.Targets = append(r.Targets, t.targets[name].target(name, axis))
	}
	slices.SortStableFunc(r.Targets, func(a, b *Target) int { return cmp.Compare(b.Served, a.Served) })
	for _, choice := range record.Choices {
		if counts := t.choices[choice]; counts != nil {
			r.Choices = append(r.Choices, &Choice{choice, meanings[choice], counts.total(), counts.counts(axis)})
			r.Moves = append(r.Moves, t.moves[choice]...)
		}
	}
	slices.SortFunc(r.Moves, newestFirst)
	r.summarize()
	return r
}

func (t *targetTally) target(name string, axis []time.Time) *Target {
	w := t.streamed
	if t.plain.sketch.GetCount() > w.sketch.GetCount() {
		w = t.plain
	}
	quantile := func(q float64) record.Opt[float64] {
		ms, err := w.sketch.GetValueAtQuantile(q)
		return record.Opt[float64]{V: math.Round(ms), Valid: err == nil}
	}
	target := &Target{
		Name: name, Served: t.served.total(), Attempts: figure.Whole(t.attempts), Failures: figure.Whole(t.failures),
		Metric: w.metric, P50MS: quantile(0.5), P95MS: quantile(0.95), ServedOver: t.served.counts(axis),
		WaitOver: make([]record.Opt[float64], len(axis)),
	}
	logs := w.logs.along(axis)
	for i, n := range w.counts.along(axis) {
		if n > 0 {
			target.WaitOver[i] = record.Some(math.Round(math.Expm1(logs[i] / n)))
		}
	}
	return target
}
