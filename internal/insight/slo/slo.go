// Package slo judges requests by their route's SLO, and sums the verdicts up as
// goodput, error budget and burn. It judges by the config of today, not by what a
// record says of itself, so that it works on any log and for any limit.
package slo

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// Options say what calls are judged by.
type Options struct {
	Routes map[string]config.Route
	// Override holds for every call, in place of those parts of its route's SLO.
	Override config.SLO
	Now      time.Time
	Zone     *time.Location // nil means UTC
}

// Run judges the calls of set.
func Run(ctx context.Context, set *source.Set, o Options) (*Result, error) {
	calls, err := anyRoute(ctx, set)
	if err != nil {
		return nil, err
	}
	c := &counter{sorter: newSorter(o, set.Filter.Route), zone: cmp.Or(o.Zone, time.UTC)}
	end, ending, err := endOf(ctx, calls, o.Now)
	if err != nil {
		return nil, err
	}
	c.origin, c.fixed = end, !end.IsZero()
	if err := calls.Each(ctx, c.add); err != nil {
		return nil, err
	}
	if !c.fixed && !c.last.IsZero() {
		end = endOfMinute(c.last)
	} else if set.Scope.Sampled {
		if err := c.recount(ctx, calls); err != nil {
			return nil, err
		}
	}

	result := &Result{Scope: set.Scope, Zone: c.zone.String(), Requests: figure.Whole(c.requests), Routes: []*Route{}, Bands: c.bands.result()}
	if !end.IsZero() {
		result.End, result.EndsAt = record.Some(end.In(c.zone)), record.Some(ending)
	}
	for _, g := range slices.SortedFunc(maps.Values(c.groups), compareGroups) {
		result.Routes = append(result.Routes, g.route(result, minuteOf(end, c.origin)))
	}
	result.Findings, result.Notes = c.findings(result), c.notes(result)
	return result, nil
}

// anyRoute lifts set's filter by route, since a call with no route may belong to
// the one that is asked for. The sorter filters in its place.
func anyRoute(ctx context.Context, set *source.Set) (*source.Set, error) {
	calls := *set
	calls.Filter.Route = ""
	if set.Store == nil || set.Filter.Route == "" || len(set.Scope.Sources) > 0 {
		return &calls, nil
	}
	// No stored call names the route, so which kind of call to take is still open.
	calls.Filter.Simulated = record.Opt[bool]{}
	wide, err := source.FromStore(ctx, set.Store, calls.Filter, set.Budget)
	if err != nil {
		return nil, err
	}
	*set.Scope, calls.Filter = *wide.Scope, wide.Filter
	return &calls, nil
}

// endOf returns where the windows end, or the zero time if only reading the calls can tell.
func endOf(ctx context.Context, calls *source.Set, now time.Time) (time.Time, Ending, error) {
	switch until := calls.Filter.Until; {
	case calls.Store == nil:
		return time.Time{}, EndsAtData, nil
	case slices.Equal(calls.Scope.Sources, []record.Source{record.Import}):
		if newest, err := calls.Newest(ctx); err != nil || !newest.IsZero() {
			return endOfMinute(newest), EndsAtData, err
		}
	case !until.IsZero() && until.Before(now):
		return until, EndsUntil, nil
	}
	return now, EndsNow, nil
}

func endOfMinute(t time.Time) time.Time { return t.Truncate(time.Minute).Add(time.Minute) }

// shortWindows are those that a sample of weeks has too little of, longest first.
var shortWindows = []time.Duration{Medium.Long, Fast.Long, Medium.Short, Fast.Short}

// recount reads the short windows again, each with a budget of its own. The first
// that fits in its budget gives the shorter ones too.
func (c *counter) recount(ctx context.Context, calls *source.Set) error {
	for i, span := range shortWindows {
		part := calls.Between(c.origin.Add(-span), c.origin)
		part.Scope = new(source.Scope) // to learn whether this part was sampled
		lines := map[*group]*timeline{}
		for _, g := range c.groups {
			lines[g] = new(timeline)
		}
		err := part.Each(ctx, func(r *record.Record, weight float64) {
			if g := c.of(r); lines[g] != nil && g.slo != nil {
				lines[g].add(minuteOf(r.At, c.origin), Judge(g.slo, r).Tally(weight))
			}
		})
		if err != nil {
			return err
		}
		for g, line := range lines {
			if g.recent == nil {
				g.recent = map[time.Duration]recount{}
			}
			for _, shorter := range shortWindows[i:] {
				g.recent[shorter] = recount{line.before(0).last(shorter), part.Scope.Sampled}
			}
		}
		if !part.Scope.Sampled {
			break
		}
	}
	return nil
}

func compareGroups(a, b *group) int {
	burn := func(g *group) float64 {
		switch {
		case g.slo == nil:
			return math.Inf(-1)
		case g.all.Judged == 0:
			return -1
		}
		return g.all.Share() / g.slo.Target.Budget()
	}
	return cmp.Or(cmp.Compare(burn(b), burn(a)), cmp.Compare(b.requests, a.requests), cmp.Compare(a.name, b.name), firstIf(a.routed)-firstIf(b.routed))
}

// route returns g as a part of result, whose end is the start of the minute end.
func (g *group) route(result *Result, end int64) *Route {
	r := &Route{
		Name: g.name, Routed: g.routed, Requests: figure.Whole(g.requests), Bands: g.bands.result(),
		Cell: g.all.cell(), Warm: g.warm.cell(), Cold: g.cold.cell(), Week: []Cell{}, Burn: []Burn{}, Series: []Point{},
	}
	if g.slo == nil {
		r.Findings = r.Bands.findings()
		return r
	}
	target := g.slo.Target
	r.SLO = objective(g.slo)
	if g.all.Judged > 0 {
		r.Met = record.Some(figure.Round(g.all.Share(), 9) <= target.Budget())
	}
	for i := range week.Slots {
		r.Week = append(r.Week, g.slots[i].cell())
	}
	if at, timed := result.End.Get(); timed {
		p := g.minutes.before(end)
		r.Budget, r.Series, r.Burn = p.budget(target, at), p.series(target, at), g.burn(p, result.Sampled)
	}
	r.Findings = g.findings(r)
	return r
}

func (g *group) burn(p past, sampled bool) (burn []Burn) {
	last := func(span time.Duration) recount {
		if r, ok := g.recent[span]; ok {
			return r
		}
		return recount{p.last(span), sampled}
	}
	target := g.slo.Target
	for _, rule := range Rules {
		long, short := last(rule.Long), last(rule.Short)
		burn = append(burn, Burn{
			Rule: rule.Name, Threshold: figure.Round(rule.Share(target)/target.Budget(), 2),
			Long: long.window(rule.Long, target), Short: short.window(rule.Short, target),
			Burning: rule.Holds(target, long.Tally, short.Tally),
		})
	}
	return burn
}

// Gate returns whether every route that was judged met its target. It is null if none was.
func (r *Result) Gate() (met record.Opt[bool]) {
	for _, route := range r.Routes {
		if route.Met.Valid && (!met.Valid || !route.Met.V) {
			met = route.Met
		}
	}
	return met
}
