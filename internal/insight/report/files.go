package report

import (
	"context"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// A name must earn its place among the series with some attempts, which wait
// until then. So a flood of mistyped names cannot crowd out a real one.
const (
	earnsPlace = 32
	maxWaiting = 32_768 // attempts, over all names
)

// A fileReader counts and samples attempts in one pass.
type fileReader struct {
	*ledger
	waiting    map[name][]attempt
	numWaiting int
	slim       record.Result // what a cell is shown, so that it sketches one metric only
}

type attempt struct {
	at     time.Time
	route  string
	result record.Result
}

func (l *ledger) readFiles(ctx context.Context, calls *source.Set) error {
	f := &fileReader{ledger: l, waiting: map[name][]attempt{}}
	err := calls.EachAttempt(ctx, func(r *record.Record, a *record.Attempt, _ float64) {
		f.add(startOf(r, a), r.Route, &a.Result)
	}, func(a *record.Attempt) {
		if len(f.tallies) == 0 {
			f.missed.add(target{a.Provider, a.Model, a.Region})
		}
	})
	f.settle(f.room())
	return err
}

// startOf places an attempt as rollups do. It is zero if the record has no time.
func startOf(r *record.Record, a *record.Attempt) time.Time {
	const year = 365 * 24 * 3600e3
	if a.StartMS > 0 && a.StartMS < year && !r.At.IsZero() {
		return r.At.Add(record.FromMillis(a.StartMS))
	}
	return r.At
}

func (f *fileReader) add(at time.Time, route string, r *record.Result) {
	n := name{r.Provider, r.Model}
	t := f.tallies[n]
	if t == nil {
		n = n.label()
		if t = f.tallies[n]; t == nil && f.room() > 0 {
			f.wait(n, attempt{at, strings.Clone(route), keepable(r)})
			return
		}
	}
	if t == nil {
		t = f.open(others)
	}
	f.count(t, at, route, r)
}

// keepable copies what a report reads of r.
func keepable(r *record.Result) record.Result {
	kept := record.Result{
		Region: strings.Clone(r.Region), Effort: strings.Clone(r.Effort), Stream: r.Stream, Timing: r.Timing, Usage: r.Usage,
		Outcome: record.Outcome(strings.Clone(string(r.Outcome))), Cache: record.Cache(strings.Clone(string(r.Cache))),
	}
	kept.Thinking = record.Thinking(strings.Clone(string(r.Thinking)))
	return kept
}

func (f *fileReader) wait(n name, a attempt) {
	n = name{strings.Clone(n.provider), strings.Clone(n.model)}
	f.waiting[n] = append(f.waiting[n], a)
	f.numWaiting++
	switch {
	case len(f.waiting[n]) == earnsPlace:
		f.admit(n, f.open(n))
	case f.numWaiting == maxWaiting:
		f.settle(f.room() / 2)
	}
}

// settle gives places to the busiest names that wait, and folds the rest together.
func (f *fileReader) settle(places int) {
	for i, n := range busiest(f.waiting, func(a []attempt) int64 { return int64(len(a)) }) {
		if i < places {
			f.admit(n, f.open(n))
		} else {
			f.admit(n, f.open(others))
		}
	}
}

func (f *fileReader) admit(n name, t *tally) {
	for i := range f.waiting[n] {
		a := &f.waiting[n][i]
		f.count(t, a.at, a.route, &a.result)
	}
	f.numWaiting -= len(f.waiting[n])
	delete(f.waiting, n)
}

func (f *fileReader) count(t *tally, at time.Time, route string, r *record.Result) {
	if r.Outcome == record.OK {
		f.present.add(&r.Timing)
		if r.FirstTokenMS.Valid && f.Metric == "" && t.metric != record.FirstToken {
			t.measure(record.FirstToken)
			t.forgetSamples()
		}
	}
	part, cell := t.region(r.Region), &t.untimed
	if !at.IsZero() {
		hour := f.hourOf(at)
		cell = &t.grid.Week[hour.Slot()]
		if !t.folded {
			part.sample.Add(hour, at, route, r, 1)
		}
	}
	f.slim.Outcome, f.slim.Timing = r.Outcome, only(t.metric, &r.Timing)
	cell.Add(&f.slim, record.Opt[bool]{})
	if len(t.regions) > 1 {
		part.cell.Add(&f.slim, record.Opt[bool]{})
	}
}

// forgetSamples keeps only the counts.
func (t *tally) forgetSamples() {
	forget := func(c *week.Cell) { c.Stats = rollup.Stats{Totals: c.Totals} }
	t.eachCell(forget)
	for _, r := range t.regions {
		forget(&r.cell)
	}
}

func only(m record.Metric, t *record.Timing) (kept record.Timing) {
	switch m {
	case record.FirstToken:
		kept.FirstTokenMS = t.FirstTokenMS
	case record.FirstAnswer:
		kept.FirstAnswerMS = t.FirstAnswerMS
	case record.Total:
		kept.TotalMS = t.TotalMS
	case record.MaxGap:
		kept.MaxGapMS = t.MaxGapMS
	case record.TokensPerS:
		kept.TokensPerS = t.TokensPerS
	}
	return kept
}
