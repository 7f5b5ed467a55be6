package profile

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// A Builder gathers the calls of one target by the hour, in any order. It is not
// safe for concurrent use.
type Builder struct {
	metric record.Metric
	zone   *time.Location
	hours  map[int64]*hour // by start, in Unix seconds
}

// An hour holds the calls of one real hour on the zone's clocks.
type hour struct {
	start, last     int64 // its start in Unix seconds, and its latest call's in Unix microseconds
	calls, failures float64
	bins            histogram
}

// NewBuilder returns a Builder for one metric, whose hours are those of zone.
func NewBuilder(metric record.Metric, zone *time.Location) *Builder {
	return &Builder{metric: metric, zone: zone, hours: map[int64]*hour{}}
}

// Judge says whether a call that ended with o tells how well its provider
// works, and whether it failed. A caller's own fault or change of mind, and a
// refusal or a deadline of Hourgate's, tell nothing.
func Judge(o record.Outcome) (counts, failed bool) {
	switch o {
	case record.OK, record.NoAnswer:
		return true, false
	case record.RateLimited, record.Overloaded, record.UpstreamError, record.Truncated, record.Timeout:
		return true, true
	}
	return false, false
}

// Add counts an attempt that started at a time and stands for weight attempts.
// One with no time is left out.
func (b *Builder) Add(at time.Time, r *record.Result, weight float64) {
	h := b.count(at, r.Outcome, weight)
	if v, ok := r.Sample(b.metric); ok && h != nil {
		b.sample(h, v, weight)
	}
}

// AddRow counts a row of attempts, as of the start of its quarter-hour. It keeps
// no reference to the row.
func (b *Builder) AddRow(row *rollup.Row) {
	for _, o := range record.Outcomes {
		if h := b.count(row.Quarter, o, float64(row.Outcome(o))); h != nil && o == record.OK {
			for v, n := range row.Values(b.metric) {
				b.sample(h, v, n)
			}
		}
	}
}

// Beyond these a weight is a mistake, and would not fit a bin.
const leastWeight, mostWeight = 1e-9, 1e18

// count returns the hour in which it counted n calls, or nil if it did not.
func (b *Builder) count(at time.Time, o record.Outcome, n float64) *hour {
	counts, failed := Judge(o)
	if !counts || at.IsZero() || !(n >= leastWeight && n <= mostWeight) {
		return nil
	}
	start := HourStart(at, b.zone).Unix()
	h := b.hours[start]
	if h == nil {
		h = &hour{start: start, last: math.MinInt64}
		b.hours[start] = h
	}
	h.last = max(h.last, at.UnixMicro())
	h.calls += n
	if failed {
		h.failures += n
	}
	return h
}

func (b *Builder) sample(h *hour, v, n float64) {
	if v >= 0 && !math.IsInf(v, 0) {
		h.bins.add(binOf(slowness(b.metric, v)), n)
	}
}

// HourStart returns the start of the hour that holds t on the clocks of zone.
// It differs from [time.Time.Truncate] in zones such as India's.
func HourStart(t time.Time, zone *time.Location) time.Time {
	t = t.In(zone)
	_, offset := t.Zone()
	shift := time.Duration(offset) * time.Second
	return t.Add(shift).Truncate(time.Hour).Add(-shift)
}

// Forget drops the hours that started before a time.
func (b *Builder) Forget(before time.Time) {
	maps.DeleteFunc(b.hours, func(start int64, _ *hour) bool { return start < before.Unix() })
}

// past returns the hours that a profile built at now draws on, oldest first.
func (b *Builder) past(now time.Time) []*hour {
	var hours []*hour
	for _, h := range b.hours {
		if time.UnixMicro(h.last).Before(now) && h.start >= now.Add(-Memory).Unix() {
			hours = append(hours, h)
		}
	}
	slices.SortFunc(hours, func(a, b *hour) int { return cmp.Compare(a.start, b.start) })
	return hours
}
