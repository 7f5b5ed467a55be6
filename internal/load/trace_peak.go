package load

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store"
)

// ErrNoTraffic means that the store has no calls of users to replay.
var ErrNoTraffic = errors.New("the store has no records of users' calls, among those that were chosen")

// PeakHour returns the four quarter-hours in a row that had the most of the users'
// calls that f selects. Of equals it takes the latest.
func PeakHour(ctx context.Context, db *store.Store, f store.Filter) (*Trace, error) {
	set, err := source.FromStore(ctx, db, f, 0)
	if err != nil {
		return nil, err
	}
	f = set.Filter
	// Sums outlive their records, which a replay needs.
	for oldest, err := range db.Records(ctx, store.RecordQuery{Filter: f, Limit: 1}) {
		if err != nil {
			return nil, err
		}
		f.Since = oldest.At.Truncate(rollup.Width)
	}
	counts := map[int64]int64{} // by the quarter's start, in Unix seconds
	for row, err := range db.Rollups(ctx, rollup.Requests, f) {
		if err != nil {
			return nil, err
		}
		counts[row.Quarter.Unix()] += row.Count()
	}
	start := busiest(counts)
	f.Since = start
	if start.Before(set.Filter.Since) {
		f.Since = set.Filter.Since
	}
	if end := start.Add(time.Hour); f.Until.IsZero() || end.Before(f.Until) {
		f.Until = end
	}
	var log callLog
	for r, err := range db.Records(ctx, store.RecordQuery{Filter: f}) {
		if err == nil {
			err = log.add(r)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(log.calls) == 0 {
		return nil, ErrNoTraffic
	}
	return log.trace(), nil
}

func busiest(counts map[int64]int64) time.Time {
	var start, most int64
	for _, first := range slices.Sorted(maps.Keys(counts)) {
		var sum int64
		for d := time.Duration(0); d < time.Hour; d += rollup.Width {
			sum += counts[first+int64(d.Seconds())]
		}
		if sum >= most {
			start, most = first, sum
		}
	}
	return time.Unix(start, 0)
}
