package quality

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	aWeek = 7 * 24 * time.Hour
	// maxTargets is how many are told apart.
	maxTargets = 100
)

// Production is the traffic that an eval is to speak for.
type Production struct {
	// Of says which calls these are, such as "route chat". Whoever chose them sets it.
	Of string `json:"of"`
	// Assumed is set if there was no traffic, so that the shares are those of an office's week.
	Assumed   bool   `json:"assumed"`
	Simulated bool   `json:"simulated"`
	Calls     int64  `json:"calls"`
	Zone      string `json:"zone"`
	// Strata are in order of precedence. Their shares add up to 1.
	Strata []Stratum `json:"strata"`
	// Note says what was assumed, if anything was.
	Note string `json:"note"`

	calendar
	measured bool // the peak is not assumed
	mix      mix
	blends   [strata]map[blend]float64 // calls
	pressure map[string]*pressure      // by target
}

// A Stratum is a part of the week.
type Stratum struct {
	Name  string  `json:"name"`
	When  string  `json:"when"`  // less what earlier strata hold
	Share float64 `json:"share"` // of production's calls
	// Warm is the share of its calls that met a warm cache, among those whose provider said.
	Warm record.Opt[float64] `json:"warm"`
}

// A load is some calls.
type load struct{ calls, warm, cold float64 }

func (l *load) add(other load) {
	l.calls, l.warm, l.cold = l.calls+other.calls, l.warm+other.warm, l.cold+other.cold
}

// Assumed returns a week of office hours, for when there is no traffic to go by.
func Assumed(zone *time.Location) *Production {
	p := &Production{Assumed: true, Note: "There is no traffic to go by, so the peak and the shares are assumed.", calendar: newCalendar(zone)}
	var loads [strata]load
	monday := time.Date(2026, time.January, 5, 0, 0, 0, 0, zone)
	for at := range steps(monday, monday.Add(aWeek)) {
		loads[p.stratum(at)].calls += usualTraffic(at.In(zone))
	}
	p.divide(loads)
	return p
}

// Survey describes the production that some calls are. With none, it is [Assumed].
func Survey(ctx context.Context, calls *source.Set, zone *time.Location, now time.Time) (*Production, error) {
	return surveySome(ctx, calls, zone, now, func(*record.Record) bool { return true })
}

// surveySome is [Survey] for the calls that pass keep.
func surveySome(ctx context.Context, calls *source.Set, zone *time.Location, now time.Time, keep func(*record.Record) bool) (*Production, error) {
	if until := calls.Filter.Until; !until.IsZero() && until.Before(now) {
		now = until
	}
	p := &Production{calendar: newCalendar(zone), pressure: map[string]*pressure{}}
	all, quarters, first, last := newPressure(), map[time.Time]load{}, now, now
	blends, offPeak := map[placed]float64{}, calendar{zone: zone}
	err := calls.Each(ctx, func(r *record.Record, weight float64) {
		if r.At.IsZero() || !keep(r) {
			return
		}
		quarter := r.At.UTC().Truncate(step)
		l := quarters[quarter]
		l.add(loadOf(r.Cache, weight))
		quarters[quarter] = l
		first, last = earlier(first, quarter), later(last, quarter.Add(step))
		local := r.At.In(zone)
		all.add(local, r, weight)
		figure.Entry(p.pressure, r.Target(), maxTargets, newPressure).add(local, r, weight)
		blends[placed{p.mix.add(r, weight), local.Hour(), offPeak.stratum(r.At)}] += weight
	})
	if err != nil {
		return nil, err
	}
	if len(quarters) == 0 {
		return Assumed(zone), nil
	}

	watched := exposure(later(first, last.Add(-maxSpan)), last, zone)
	for _, target := range p.pressure {
		target.settle(&watched)
	}
	all.settle(&watched)
	if hours, found := all.peak(); found {
		p.peak, p.measured = hours, true
	} else {
		p.Note = "The traffic shows no weekday peak, so its hours are assumed. "
	}

	p.stratify(blends)

	var loads [strata]load
	var total float64
	for quarter, l := range quarters {
		loads[p.stratum(quarter)].add(l)
		total += l.calls
	}
	p.Calls, p.Simulated = figure.Whole(total), calls.Scope.Simulated
	if span := last.Sub(first); span < aWeek-24*time.Hour {
		p.complete(&loads, total, first, last)
		p.Note += fmt.Sprintf("The traffic spans %s, so the rest of the week is assumed. ", story.Plural(int64(span/time.Hour)+1, "hour"))
	}
	p.Note = strings.TrimSpace(p.Note)
	p.divide(loads)
	return p, nil
}

// A placed blend has what is known of its time before the peak is: its local hour, and the stratum that is
// its own if that hour is not the peak's.
type placed struct {
	blend
	hour, stratum int
}

// stratify puts each blend in its stratum, once the peak is known.
func (p *Production) stratify(blends map[placed]float64) {
	for at, weight := range blends {
		if at.stratum != weekend && p.peak[at.hour] {
			at.stratum = peak
		}
		if p.blends[at.stratum] == nil {
			p.blends[at.stratum] = map[blend]float64{}
		}
		p.blends[at.stratum][at.blend] += weight
	}
}

func loadOf(cache record.Cache, weight float64) load {
	l := load{calls: weight}
	switch cache {
	case record.Warm:
		l.warm = weight
	case record.Cold:
		l.cold = weight
	}
	return l
}

// complete adds the rest of a week to traffic that began lately. Without it, a gateway that was started on Monday
// would be said to have no weekends.
func (p *Production) complete(loads *[strata]load, total float64, first, last time.Time) {
	var seen float64
	for at := range steps(first, last) {
		seen += usualTraffic(at.In(p.zone))
	}
	for at := range steps(last, first.Add(aWeek)) {
		loads[p.stratum(at)].calls += total / seen * usualTraffic(at.In(p.zone))
	}
}

func (p *Production) divide(loads [strata]load) {
	var all load
	for _, l := range loads {
		all.add(l)
	}
	p.Zone = p.zone.String()
	for i, when := range p.describe() {
		s, l := Stratum{Name: stratumNames[i], When: when, Share: loads[i].calls / all.calls}, loads[i]
		if l.warm+l.cold == 0 {
			l = all
		}
		if l.warm+l.cold > 0 {
			s.Warm = record.Some(l.warm / (l.warm + l.cold))
		}
		p.Strata = append(p.Strata, s)
	}
}

// HasPeak reports whether the traffic showed the hours of its peak.
func (p *Production) HasPeak() bool { return p.measured }

// StratumAt returns the name of the stratum that holds a time.
func (p *Production) StratumAt(at time.Time) string { return stratumNames[p.stratum(at)] }

// steps yields the start of each quarter-hour that overlaps a range.
func steps(from, to time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for at := from.Truncate(step); at.Before(to); at = at.Add(step) {
			if !yield(at) {
				return
			}
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
