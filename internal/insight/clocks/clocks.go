// Package clocks tells what a host's clocks have done, and whether latency spikes
// came with that more often than chance would have it.
package clocks

import (
	"context"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
)

// maxEvents is the most that are read.
const maxEvents = 1000

// Options say what to look at.
type Options struct {
	// Since and Until bound the events, and are open if zero. After a step back, some lie in the future.
	Since, Until time.Time
	Now          time.Time
	// State is how the clocks stand, if this process watches them.
	State *watch.State
}

// Run reads the store of calls, whose filter chooses the calls that are compared.
func Run(ctx context.Context, calls *source.Set, o Options) (*Result, error) {
	db := calls.Store
	events, err := db.ClockEvents(ctx, o.Since, o.Until, maxEvents+1)
	if err != nil {
		return nil, err
	}
	r := &Result{
		State: o.State, Events: append([]watch.Event{}, events[:min(len(events), maxEvents)]...), Truncated: len(events) > maxEvents,
		Coincidence: []Coincidence{}, Quarters: []Quarter{},
	}
	if r.State != nil {
		o.Now = r.State.At // it is as fresh as can be
	} else {
		if r.State, err = db.LastClockState(ctx); err != nil {
			return nil, err
		}
		if r.State != nil && r.State.At.Sub(o.Now) > time.Second {
			r.StoreAheadMS = record.Millis(r.State.At.Sub(o.Now))
		}
	}
	r.Simulated = r.State != nil && r.State.Simulated || slices.ContainsFunc(r.Events, func(e watch.Event) bool { return e.Simulated })
	quarters, err := db.ClockQuarters(ctx, o.Since, o.Until)
	if err != nil {
		return nil, err
	}
	for _, q := range quarters {
		r.Quarters = append(r.Quarters, Quarter{q.Start, record.Opt[float64](q.OffsetMS)})
	}
	for _, kind := range watch.Kinds {
		// StoreAhead comes with a start, and so with cold caches: calls would be slow for that reason.
		if kind == watch.StoreAhead || r.Count(kind) == 0 {
			continue
		}
		episodes, err := gather(ctx, db, calls.Filter, r.Events, kind)
		if err != nil {
			return nil, err
		}
		r.Coincidence = append(r.Coincidence, compare(kind, r.Count(kind), episodes))
	}
	r.describe(o.Now)
	return r, nil
}

// Count returns how many of the events are of a kind.
func (r *Result) Count(kind watch.Kind) (n int) {
	for i := range r.Events {
		if r.Events[i].Kind == kind {
			n++
		}
	}
	return n
}
