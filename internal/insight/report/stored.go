package report

import (
	"context"
	"time"

	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// maxNames bounds the names that compete for a place among a store's series.
const maxNames = 100_000

// readStore takes counts and percentiles from rollups, which hold every attempt.
// The test needs the dates and sizes of single calls, so it reads records.
func (l *ledger) readStore(ctx context.Context, calls *source.Set) error {
	if err := l.openBusiest(ctx, calls); err != nil {
		return err
	}
	if len(l.tallies) == 0 {
		keys, err := calls.Store.Series(ctx, calls.Filter.Since, calls.Filter.Until)
		for _, k := range keys {
			l.missed.add(target{k.Provider, k.Model, k.Region})
		}
		return err
	}
	oldest, err := l.sampleRecords(ctx, calls)
	if err != nil {
		return err
	}
	for row, err := range calls.Store.Rollups(ctx, rollup.Attempts, calls.Filter) {
		if err != nil {
			return err
		}
		t := l.tallies[name{row.Provider, row.Model}]
		if t == nil {
			t = l.open(others)
		}
		part, hour := t.region(row.Region), l.hourOf(row.Quarter)
		if len(t.regions) > 1 {
			part.cell.Merge(&row.Stats, t.metric)
		}
		t.grid.Week[hour.Slot()].Merge(&row.Stats, t.metric)
		// A record is filed under the target that served it, so a filter would lose
		// the timeouts that another target made good. Rollups have them all.
		for _, o := range []record.Outcome{record.Timeout, record.Deadline} {
			if rhythm.Stalled(o, row.Thinking) {
				part.sample.AddTimeouts(hour, row.Stream, row.Outcome(o))
			}
		}
		l.expired = l.expired || row.Source != record.Import && row.Outcome(record.OK) > 0 && oldest.Sub(row.Quarter) > 24*time.Hour
	}
	for n, t := range l.tallies {
		if len(t.regions) == 0 { // it expired between the readings
			delete(l.tallies, n)
		}
	}
	return nil
}

// sampleRecords samples the successes, and returns the time of the oldest record that can expire.
func (l *ledger) sampleRecords(ctx context.Context, calls *source.Set) (oldest time.Time, err error) {
	oldest = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
	err = calls.Each(ctx, func(r *record.Record, weight float64) {
		if r.Source != record.Import && r.At.Before(oldest) {
			oldest = r.At
		}
		for i := range r.Attempts {
			a := &r.Attempts[i]
			if t := l.tallies[name{a.Provider, a.Model}.label()]; t != nil && !t.folded && a.Outcome == record.OK && calls.Selects(a) {
				at := startOf(r, a)
				t.region(a.Region).sample.Add(l.clock.HourAt(at), at, r.Route, &a.Result, weight)
			}
		}
	})
	return oldest, err
}

// A candidate is a name that competes for a place.
type candidate struct {
	attempts   int64
	firstToken bool
}

// openBusiest chooses the series, and the metric of each.
func (l *ledger) openBusiest(ctx context.Context, calls *source.Set) error {
	candidates := map[name]candidate{}
	for row, err := range calls.Store.Rollups(ctx, rollup.Attempts, calls.Filter) {
		if err != nil {
			return err
		}
		for i, m := range record.Metrics {
			l.present[i] = l.present[i] || row.Samples(m) > 0
		}
		n := name{row.Provider, row.Model}
		c, known := candidates[n]
		// Half of the room is kept for names that were answered.
		if known || len(candidates) < maxNames/2 || len(candidates) < maxNames && row.Outcome(record.OK) > 0 {
			candidates[n] = candidate{c.attempts + row.Count(), c.firstToken || row.Samples(record.FirstToken) > 0}
		}
	}
	for _, n := range busiest(candidates, func(c candidate) int64 { return c.attempts }) {
		place := n
		if l.room() == 0 {
			place = others
		}
		if t := l.open(place); l.Metric == "" && candidates[n].firstToken {
			t.measure(record.FirstToken)
		}
	}
	return nil
}
