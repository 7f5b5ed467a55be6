package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/slo"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/store"
)

const (
	historyLength = 6 * 7 * 24 * time.Hour
	// sinceRelease is how long ago the assistant's callers began to send longer
	// prompts that share less, so that there is a change to explain.
	sinceRelease = 7 * 24 * time.Hour
)

// ErrRealRecords means that the store is in real use, and the demo stays out of it.
var ErrRealRecords = errors.New("holds real records; give the demo a directory of its own")

// backfill adds history up to now, from where an earlier demo left off.
func (d *Demo) backfill(ctx context.Context, now time.Time) (err error) {
	db, err := store.Open(ctx, d.Config.Data)
	if err != nil {
		return fmt.Errorf("open the store: %w", err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	from := now.Add(-historyLength)
	for _, err := range db.Rollups(ctx, rollup.Requests, store.Filter{Simulated: record.Some(false)}) {
		return cmp.Or(err, fmt.Errorf("%s %w", d.Config.Data, ErrRealRecords))
	}
	for latest, err := range db.Records(ctx, store.RecordQuery{Filter: store.Filter{Since: from}, NewestFirst: true, Limit: 1}) {
		if err != nil {
			return err
		}
		from = latest.At.Add(time.Millisecond)
	}
	history, events := d.history(from, now)
	if err := errors.Join(db.Append(ctx, history), backfillClocks(ctx, db, events, from, now)); err != nil {
		return err
	}
	var both errgroup.Group
	both.Go(func() error { return d.backfillJobs(ctx, db, from, now) })
	both.Go(func() error { return d.backfillEvals(ctx, db, now) })
	return both.Wait()
}

// history returns the calls of a range, oldest first, and what befell the host's clocks.
func (d *Demo) history(from, now time.Time) (history []*record.Record, events []watch.Event) {
	for _, t := range traffic {
		switch route := d.Config.Routes[t.Route]; {
		case route.Degrades():
			history = append(history, d.paced(t, from, now)...)
		case len(route.Targets) > 1:
			history = append(history, d.routed(t, from, now)...)
		default:
			history = append(history, d.pinned(t, from, now)...)
		}
	}
	slices.SortFunc(history, func(a, b *record.Record) int { return a.At.Compare(b.At) })
	events = addMishaps(history)
	for _, r := range history {
		if objective := d.Config.Routes[r.Route].SLO; objective != nil && r.Source == record.Live {
			r.Good = slo.Judge(objective, r).Good()
		}
		for i := range r.Attempts {
			a := &r.Attempts[i]
			bill := catalog.Bill{Usage: a.Usage, At: r.At.Add(record.FromMillis(a.StartMS))}
			a.CostUSD = d.Config.Price(config.Target{Provider: a.Provider, Model: a.Model}).Cost(bill)
			if a.CostUSD.Valid {
				r.CostUSD = record.Some(r.CostUSD.V + a.CostUSD.V)
			}
		}
	}
	return history, events
}

// pinned returns the calls of a route with one target.
func (d *Demo) pinned(t sim.Traffic, from, now time.Time) []*record.Record {
	target, later, release := d.Config.Routes[t.Route].Targets[0], t, now.Add(-sinceRelease)
	if release.Before(from) {
		release = from
	}
	if t.Route == "assistant" {
		later.Prefixes, later.PromptTokens = 400, 1200
	}
	calls := append(d.draw(t, target, from, release), d.draw(later, target, release, now)...)
	for _, r := range calls {
		r.Choice = record.Only
	}
	if t.Route == "assistant" {
		t.PerHour = 1
		calls = slices.AppendSeq(calls, sim.ProbeHistory(d.providers[target.Provider].model, d.aimed(t, target), "story", from, now))
	}
	return calls
}

func (d *Demo) draw(t sim.Traffic, at config.Target, from, to time.Time) []*record.Record {
	return slices.Collect(d.simulate(t, at, from, to))
}

func (d *Demo) simulate(t sim.Traffic, at config.Target, from, to time.Time) iter.Seq[*record.Record] {
	return sim.History(d.providers[at.Provider].model, d.aimed(t, at), from, to)
}

// aimed returns t as it is sent to a target.
func (d *Demo) aimed(t sim.Traffic, at config.Target) sim.Traffic {
	t.Provider, t.Model, t.Region = at.Provider, at.Model, d.Config.Providers[at.Provider].Region
	return t
}

// nearest returns the first of draws from at on, or else the last.
func nearest(draws []*record.Record, at time.Time) *record.Record {
	return draws[min(sort.Search(len(draws), func(i int) bool { return !draws[i].At.Before(at) }), len(draws)-1)]
}
