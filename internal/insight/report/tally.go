package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// The most series in a report, and regions in a series. The rest are counted
// together, as [rollup.Other].
const (
	MaxSeries  = 200
	MaxRegions = 32
)

// A name is that of a series.
type name struct{ provider, model string }

var others = name{rollup.Other, rollup.Other}

// label returns n as rollups keep it.
func (n name) label() name { return name{rollup.Label(n.provider), rollup.Label(n.model)} }

// busiest returns the names of series, largest first.
func busiest[T any](series map[name]T, size func(T) int64) []name {
	return slices.SortedFunc(maps.Keys(series), func(a, b name) int {
		return cmp.Or(cmp.Compare(size(series[b]), size(series[a])), strings.Compare(a.provider, b.provider), strings.Compare(a.model, b.model))
	})
}

// A ledger holds what has been read of each series.
type ledger struct {
	Options
	clock   *week.Clock
	sampler *rhythm.Sampler
	tallies map[name]*tally
	present metricSet // what any success has a value of
	expired bool      // some calls are left only in rollups
	missed  missed

	figure.Extent // of the calls that are counted
}

// hourOf returns the hour of a call that is counted, and widens the span of the report to hold it.
func (l *ledger) hourOf(at time.Time) week.Hour {
	l.Reach(at)
	return l.clock.HourAt(at)
}

func newLedger(o Options) *ledger {
	return &ledger{Options: o, clock: week.NewClock(o.Zone), sampler: rhythm.NewSampler(o.Zone), tallies: map[name]*tally{}, missed: missed{}}
}

// room returns how many more series may be opened, besides the others.
func (l *ledger) room() int {
	if l.tallies[others] != nil {
		return MaxSeries + 1 - len(l.tallies)
	}
	return MaxSeries - len(l.tallies)
}

// open returns the tally of n, which it starts if there is none.
func (l *ledger) open(n name) *tally {
	t := l.tallies[n]
	if t == nil {
		t = &tally{metric: cmp.Or(l.Metric, record.Total), sampler: l.sampler, regions: map[string]*region{}, folded: n == others}
		l.tallies[name{strings.Clone(n.provider), strings.Clone(n.model)}] = t
	}
	return t
}

// A tally is one series in the making.
type tally struct {
	metric  record.Metric
	grid    week.Grid // only its Week is filled
	untimed week.Cell
	folded  bool // of many models, so that a test of it would mean nothing

	sampler *rhythm.Sampler
	regions map[string]*region
	last    *region
}

// A region is a part of a tally. Most tallies have one, with no name.
type region struct {
	name   string
	cell   week.Cell // not kept up while it is the only one
	sample *rhythm.Stream
}

// region returns the part that a call belongs to. It must be asked for before
// the call is counted.
func (t *tally) region(name string) *region {
	if t.last != nil && t.last.name == name {
		return t.last
	}
	r := t.regions[name]
	if r == nil {
		if name = rollup.Label(name); t.regions[name] == nil && len(t.regions) >= MaxRegions {
			name = rollup.Other
		}
		r = t.regions[name]
	}
	if r == nil {
		if len(t.regions) == 1 {
			t.eachCell(func(c *week.Cell) { t.last.cell.Merge(&c.Stats) })
		}
		r = &region{name: strings.Clone(name), sample: t.sampler.Stream(t.metric)}
		t.regions[r.name] = r
	}
	t.last = r
	return r
}

// eachCell visits the cells that between them hold every call once.
func (t *tally) eachCell(visit func(*week.Cell)) {
	for i := range t.grid.Week {
		visit(&t.grid.Week[i])
	}
	visit(&t.untimed)
}

// measure changes the metric to one that no sampled call had.
func (t *tally) measure(m record.Metric) {
	t.metric = m
	for _, r := range t.regions {
		r.sample.Switch(m)
	}
}

// A metricSet has a place for each of [record.Metrics].
type metricSet [5]bool

func (s *metricSet) add(t *record.Timing) {
	s[0] = s[0] || t.FirstTokenMS.Valid
	s[1] = s[1] || t.FirstAnswerMS.Valid
	s[2] = s[2] || t.TotalMS.Valid
	s[3] = s[3] || t.MaxGapMS.Valid
	s[4] = s[4] || t.TokensPerS.Valid
}
