package cron

import (
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// NominalCalls stand for a run of unknown size.
const NominalCalls = 1000

// The tokens of a call of which nothing is known.
const (
	nominalInput  = 1000
	nominalOutput = 250
)

// A workload is the calls of one run.
type workload struct {
	Size
	parts []part
	// ms is their summed time as it was measured, or 0.
	ms float64
	// dominant is set if they outnumber the other calls of their time.
	dominant bool

	zone  *time.Location // of the profile
	known map[quarter]outlook
}

// A part is the calls to one target.
type part struct {
	*target
	calls float64
	usage record.Usage
}

// An outlook is what a run takes at some time. A figure that is not known is 0.
type outlook struct {
	ms, cost float64
	guessed  float64 // the share of the calls whose time is a guess
}

func (o *outlook) add(other outlook, weight float64) {
	o.ms, o.cost, o.guessed = o.ms+weight*other.ms, o.cost+weight*other.cost, o.guessed+weight*other.guessed
}

// timed reports whether ms is sound enough to act on.
func (o outlook) timed() bool { return o.ms > 0 && o.guessed <= 0.25 }

// typicalWork is a run whose calls are like all the others.
func (a *audit) typicalWork() *workload {
	tallies := make([]tally, len(a.targets))
	for i, t := range a.targets {
		tallies[i] = t.total
	}
	if a.Calls.Valid {
		return a.newWork(Size{Source: Given, Calls: a.Calls.V}, tallies)
	}
	return a.newWork(Size{Source: Nominal, Calls: NominalCalls}, tallies)
}

// newWork shares the calls of size among the targets as their tallies do.
func (a *audit) newWork(size Size, tallies []tally) *workload {
	w := &workload{Size: size, zone: a.Zone, known: map[quarter]outlook{}}
	var all, input, output float64
	for _, t := range tallies {
		all += max(t.calls, 0)
	}
	for i, t := range tallies {
		if t.calls <= 0 {
			continue
		}
		share, usage := t.calls/all, a.usageOf(t)
		w.parts = append(w.parts, part{a.targets[i], share * float64(size.Calls), usage})
		input, output = input+share*float64(usage.InputTokens.V), output+share*float64(usage.OutputTokens.V)
	}
	w.InputTokens, w.OutputTokens = figure.Whole(input), figure.Whole(output)
	return w
}

// usageOf returns the average call of a tally, except in what the options give.
func (a *audit) usageOf(t tally) record.Usage {
	if t.counted <= 0 {
		t = tally{counted: 1, input: nominalInput, output: nominalOutput}
	}
	mean := func(sum float64) record.Opt[int64] { return record.Some(figure.Whole(max(sum, 0) / t.counted)) }
	u := record.Usage{InputTokens: mean(t.input), CachedTokens: mean(min(t.cached, t.input)), OutputTokens: mean(t.output)}
	if a.InputTokens.Valid {
		u.InputTokens, u.CachedTokens = a.InputTokens, record.Opt[int64]{}
	}
	if a.OutputTokens.Valid {
		u.OutputTokens = a.OutputTokens
	}
	return u
}

// in returns what the run would take if all of it fell in one quarter-hour.
func (w *workload) in(q quarter) outlook {
	o, ok := w.known[q]
	if ok {
		return o
	}
	at := q.start().Add(rollup.Width / 2).In(w.zone)
	for _, p := range w.parts {
		ms, guess := p.usual(at)
		o.ms += p.calls * ms
		if guess {
			o.guessed += p.calls / float64(w.Calls)
		}
		if bill := (catalog.Bill{Usage: p.usage, At: at}); p.price.InDollars() {
			o.cost += p.calls * p.price.Cost(bill).V
		} else {
			o.cost += p.calls * p.price.Amount(bill).V
		}
	}
	w.known[q] = o
	return o
}

// over returns what the run takes when its calls are spread evenly over a span.
func (w *workload) over(start time.Time, lasts time.Duration) (o outlook) {
	from, length, width := start.Unix(), int64(math.Ceil(lasts.Seconds())), int64(rollup.Width.Seconds())
	for q := from / width; q*width < from+length; q++ {
		o.add(w.in(quarter(q)), float64(min(from+length, (q+1)*width)-max(from, q*width))/float64(length))
	}
	return o
}

// bandAt names the price band of the busiest target that is in one.
func (w *workload) bandAt(at time.Time) string {
	for _, p := range w.parts {
		if band := p.price.BandAt(at); p.banded() && band != "" {
			return band
		}
	}
	return ""
}
