package capacity

import (
	"context"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store"
)

// readFiles keeps every call while there is room, and then those of the busiest hours.
func (l *ledger) readFiles(ctx context.Context, set *source.Set) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err := set.Each(ctx, func(r *record.Record, _ float64) {
		if r.At.IsZero() {
			l.untimed++
			return
		}
		h := l.hourAt(r.At)
		if h == nil {
			stop(ErrTooLong)
			return
		}
		l.add(h, r)
		if l.kept > l.room {
			l.makeRoom(h)
		}
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// makeRoom drops the quietest hours. The one being filled only looks quiet, so it goes last.
func (l *ledger) makeRoom(filling *hour) {
	for _, r := range slices.Backward(l.busiestFirst()) {
		if r.hour != filling && l.kept > l.room-l.room/10 {
			l.drop(r.hour)
		}
	}
	if l.kept > l.room {
		l.drop(filling)
	}
}

// readStore reads whole hours, busiest first, since a sample cannot be replayed.
// Past the set's budget it reads only the peak hours of groups.
func (l *ledger) readStore(ctx context.Context, set *source.Set) (err error) {
	// Rollups outlast records, and hours that have expired cannot be replayed.
	if l.Extent, err = set.Extent(ctx); err != nil || l.First.IsZero() {
		return err
	}
	if err := l.estimate(ctx, set); err != nil {
		return err
	}
	for _, h := range l.busiestFirst() {
		after := int64(l.kept) + h.load(everything).calls
		if after > int64(l.room) || after > int64(set.Budget) && h.share < 1 {
			continue
		}
		h.loads, h.whole = nil, true
		for r, err := range set.Store.Records(ctx, store.RecordQuery{Filter: set.Between(h.start, h.start.Add(time.Hour)).Filter}) {
			if err != nil {
				return err
			}
			l.add(h.hour, r)
		}
	}
	return nil
}

// estimate enters the load of every hour from rollups.
func (l *ledger) estimate(ctx context.Context, set *source.Set) error {
	f, kind := set.Filter, rollup.Requests
	if f.Region != "" {
		kind = rollup.Attempts // requests are not kept by region
	}
	f.Since = l.First.Truncate(rollup.Width)
	lengths := map[record.Outcome]float64{}
	for row, err := range set.Store.Rollups(ctx, kind, f) {
		if err != nil {
			return err
		}
		h := l.hourAt(row.Quarter)
		if h == nil {
			return ErrTooLong
		}
		var sum load
		for ms, n := range row.Values(record.Total) {
			sum = load{sum.calls + int64(n), sum.held + n*ms*float64(ticks(time.Millisecond))}
		}
		for _, o := range record.Outcomes {
			n := row.Outcome(o)
			if o == record.OK || n == 0 {
				continue
			}
			if _, known := lengths[o]; !known {
				if lengths[o], err = meanHeld(ctx, set.Between(row.Quarter, row.Quarter.Add(day)), o); err != nil {
					return err
				}
			}
			sum = load{sum.calls + n, sum.held + float64(n)*lengths[o]}
		}
		h.whole = false
		h.charge(l.group(row.Route, row.Provider, row.Model), sum)
	}
	return nil
}

const day = 24 * time.Hour

// meanHeld looks at a few calls that ended with o. A rollup has no durations of
// failures, and an hour of timeouts may well be the busiest.
func meanHeld(ctx context.Context, set *source.Set, o record.Outcome) (float64, error) {
	var sum, n float64
	for r, err := range set.Store.Records(ctx, store.RecordQuery{Filter: set.Filter, Outcome: o, Limit: 50}) {
		if err != nil {
			return 0, err
		}
		if length, ok := held(r); ok {
			sum, n = sum+float64(length), n+1
		}
	}
	return sum / max(n, 1), nil
}
