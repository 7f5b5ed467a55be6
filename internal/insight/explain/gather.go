package explain

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
)

// The most calls that are kept. Of more, a random sample stands for all.
const (
	periodCalls = 100_000
	dayCalls    = 15_000 // while the periods are yet to be chosen
)

// A reservoir keeps a uniform sample of the calls that it is shown.
type reservoir struct {
	size  int
	seen  int
	calls calls
	rng   *rand.Rand
}

func newReservoir(size int, seed int64) *reservoir {
	return &reservoir{size: size, rng: rand.New(rand.NewPCG(uint64(seed), 0))}
}

func (s *reservoir) add(r *record.Record, weight float64, m record.Metric) {
	if s.seen++; s.seen <= s.size {
		s.calls = append(s.calls, observe(r, weight, m))
	} else if i := s.rng.IntN(s.seen); i < s.size {
		s.calls[i] = observe(r, weight, m)
	}
}

// data is what one reading of the calls gave.
type data struct {
	metric record.Metric
	ranges [2]Range
	calls  pair // each in order of time

	chosen        string // how the ranges were, if they were not given
	figure.Extent        // of all the calls
	untimed       int64  // calls with no time
	thinned       bool   // some calls in the ranges were not kept
	stoodIn       bool   // the metric is one of the standIns
}

func gather(ctx context.Context, set *source.Set, o *Options) (d *data, err error) {
	d = &data{metric: cmp.Or(o.Metric, record.Total)}
	given := o.Before != nil || o.After != nil
	if given {
		d.ranges = o.ranges()
	}
	switch {
	case set.Store != nil:
		err = d.readStore(ctx, set, given, o.Zone)
	case given:
		err = d.readRanges(ctx, set)
	default:
		err = d.readLatest(ctx, set, o.Zone)
	}
	for _, cs := range d.calls {
		slices.SortFunc(cs, func(a, b call) int { return cmp.Compare(a.at, b.at) })
	}
	if o.Metric == "" {
		d.standIn()
	}
	return d, err
}

// standIns take the place of the total, in this order, in a log that has none.
var standIns = [...]record.Metric{record.FirstAnswer, record.FirstToken}

func (d *data) standIn() {
	for i, metric := range standIns {
		if !d.calls.some((*call).isSample) && d.calls.some(func(c *call) bool { return known(c.early[i]) }) {
			d.calls.each(func(_ int, c *call) { c.divide(c.early[i], 0) })
			d.metric, d.stoodIn = metric, true
		}
	}
}

// note reports whether r has a time.
func (d *data) note(r *record.Record) bool {
	if r.At.IsZero() {
		d.untimed++
		return false
	}
	d.Reach(r.At)
	return true
}

// keep moves the calls of a reservoir to their periods.
func (d *data) keep(s *reservoir) {
	for _, c := range s.calls {
		c.weight *= float64(s.seen) / float64(len(s.calls))
		for period, span := range d.ranges {
			if span.holds(time.UnixMicro(c.at)) {
				d.calls[period] = append(d.calls[period], c)
				d.thinned = d.thinned || s.seen > s.size
			}
		}
	}
}

func (d *data) readStore(ctx context.Context, set *source.Set, given bool, zone *time.Location) (err error) {
	if d.Extent, err = set.Extent(ctx); err != nil || d.First.IsZero() {
		return err
	}
	if !given {
		d.ranges, d.chosen = chooseRanges(d.First, d.Last, zone)
	}
	for _, span := range d.ranges {
		part := set.Between(span.Since, span.Until)
		part.Budget = min(part.Budget, periodCalls)
		if err := d.readRanges(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

func (d *data) readRanges(ctx context.Context, set *source.Set) error {
	kept := [2]*reservoir{newReservoir(periodCalls, before), newReservoir(periodCalls, after)}
	err := set.Each(ctx, func(r *record.Record, weight float64) {
		timed := d.note(r)
		for period, span := range d.ranges {
			if timed && span.holds(r.At) {
				kept[period].add(r, weight, d.metric)
			}
		}
	})
	d.keep(kept[before])
	d.keep(kept[after])
	return err
}

// readLatest cannot know where the data ends until it has read it all, so it
// keeps a sample of each day that may yet be among the last.
func (d *data) readLatest(ctx context.Context, set *source.Set, zone *time.Location) error {
	days := map[int64]*reservoir{}
	dayOf := func(t time.Time) int64 { return t.Truncate(day).Unix() }
	err := set.Each(ctx, func(r *record.Record, weight float64) {
		if !d.note(r) {
			return
		}
		today, oldest := dayOf(r.At), dayOf(d.Last.Add(-longestLookBack))
		if today < oldest {
			return
		}
		if days[today] == nil {
			maps.DeleteFunc(days, func(start int64, _ *reservoir) bool { return start < oldest })
			days[today] = newReservoir(dayCalls, today)
		}
		days[today].add(r, weight, d.metric)
	})
	if !d.First.IsZero() {
		d.ranges, d.chosen = chooseRanges(d.First, d.Last, zone)
	}
	for _, start := range slices.Sorted(maps.Keys(days)) {
		d.keep(days[start])
	}
	return err
}
