package cron

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

const (
	maxTargets = rollup.MaxSeries // that are read
	mixTargets = 20               // the busiest, of which a run is made
)

// A history is what the last weeks of calls show.
type history struct {
	targets       []*target // busiest first
	figure.Extent           // of the calls
	currency      string
}

type target struct {
	config.Target
	price *catalog.Price // nil if it is unknown, or in another currency

	hours    *profile.Builder
	sample   *rhythm.Stream
	quarters map[quarter]*tally

	total   tally
	profile *profile.Profile
	finding *rhythm.Finding
}

// A quarter counts quarter-hours from the Unix epoch.
type quarter int64

func quarterOf(t time.Time) quarter { return quarter(t.Unix() / int64(rollup.Width.Seconds())) }

func (q quarter) start() time.Time { return time.Unix(int64(q)*int64(rollup.Width.Seconds()), 0) }

// A tally sums successful calls.
type tally struct {
	calls                          float64
	timed, ms                      float64
	counted, input, cached, output float64
}

func tallyOf(r *record.Result) *tally {
	t := &tally{calls: 1}
	if ms, ok := r.Sample(record.Total); ok {
		t.timed, t.ms = 1, ms
	}
	if r.InputTokens.Valid && r.OutputTokens.Valid {
		t.counted, t.input, t.cached, t.output = 1, float64(r.InputTokens.V), float64(r.CachedTokens.V), float64(r.OutputTokens.V)
	}
	return t
}

func (t *tally) add(other *tally, weight float64) {
	t.calls += weight * other.calls
	t.timed += weight * other.timed
	t.ms += weight * other.ms
	t.counted += weight * other.counted
	t.input += weight * other.input
	t.cached += weight * other.cached
	t.output += weight * other.output
}

func readHistory(ctx context.Context, calls *source.Set, o *Options) (*history, error) {
	h, byName := &history{}, map[config.Target]*target{}
	sampler, clock := rhythm.NewSampler(o.Zone), week.NewClock(o.Zone)
	var swept time.Time
	err := calls.Between(time.Time{}, o.Now).Each(ctx, func(r *record.Record, weight float64) {
		if r.At.IsZero() || len(r.Attempts) == 0 {
			return
		}
		served := servingAttempt(r)
		t := byName[config.Target{Provider: served.Provider, Model: served.Model}]
		if t == nil {
			if served.Outcome != record.OK || len(byName) == maxTargets {
				return
			}
			t = &target{
				Target: config.Target{Provider: strings.Clone(served.Provider), Model: strings.Clone(served.Model)},
				hours:  profile.NewBuilder(record.Total, o.Zone), sample: sampler.Stream(record.Total), quarters: map[quarter]*tally{},
			}
			byName[t.Target] = t
		}
		t.sample.Add(clock.HourAt(r.At), r.At, r.Route, served, weight)
		if served.Outcome == record.OK {
			h.count(t, r.At, served, weight)
		}
		if h.Last.Sub(swept) > profile.Memory {
			swept = h.Last
			for _, t := range byName {
				t.forget(h.Last.Add(-profile.Memory))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	h.settle(slices.Collect(maps.Values(byName)), o.Zone)
	if len(h.targets) == 0 {
		for _, name := range o.Targets[:min(len(o.Targets), mixTargets)] {
			h.targets = append(h.targets, &target{Target: name, total: tally{calls: 1}, finding: &rhythm.Finding{Verdict: rhythm.TooLittleData}})
		}
	}
	h.setPrices(o.Price)
	return h, nil
}

// servingAttempt returns the one that succeeded, or else the last. Its times leave out the gateway's queue and any failover.
func servingAttempt(r *record.Record) *record.Result {
	if i := slices.IndexFunc(r.Attempts, func(a record.Attempt) bool { return a.Outcome == record.OK }); i >= 0 {
		return &r.Attempts[i].Result
	}
	return &r.Attempts[len(r.Attempts)-1].Result
}

func (h *history) count(t *target, at time.Time, r *record.Result, weight float64) {
	h.Reach(at)
	if h.Last.Sub(at) > profile.Memory {
		return
	}
	q := quarterOf(at)
	if t.quarters[q] == nil {
		t.quarters[q] = &tally{}
	}
	t.quarters[q].add(tallyOf(r), weight)
	t.hours.Add(at, r, weight)
}

// forget drops old calls, so that years of logs take no more memory than weeks.
func (t *target) forget(before time.Time) {
	t.hours.Forget(before.Add(-time.Hour))
	maps.DeleteFunc(t.quarters, func(q quarter, _ *tally) bool { return q < quarterOf(before) })
}

// settle keeps the targets that were busiest within a profile's memory, and tests each for a rhythm.
func (h *history) settle(all []*target, zone *time.Location) {
	if oldest := h.Last.Add(-profile.Memory); h.First.Before(oldest) {
		h.First = oldest
	}
	for _, t := range all {
		t.forget(h.First)
		for _, q := range slices.Sorted(maps.Keys(t.quarters)) {
			t.total.add(t.quarters[q], 1)
		}
	}
	all = slices.DeleteFunc(all, func(t *target) bool { return t.total.calls == 0 })
	slices.SortFunc(all, func(a, b *target) int {
		return cmp.Or(cmp.Compare(b.total.calls, a.total.calls), cmp.Compare(a.name(), b.name()))
	})
	h.targets = all[:min(len(all), mixTargets)]
	var findings []*rhythm.Finding
	for _, t := range h.targets {
		t.profile, t.finding = t.hours.Build(profile.HourStart(h.Last, zone).Add(time.Hour)), rhythm.Analyze(t.sample)
		findings = append(findings, t.finding)
	}
	rhythm.Judge(findings)
}

const dollars = "USD"

func currencyOf(p *catalog.Price) string {
	if p.InDollars() {
		return dollars
	}
	return p.Currency
}

// setPrices keeps to one currency: that of the busiest target whose price moves, if any does.
func (h *history) setPrices(priceOf func(config.Target) *catalog.Price) {
	var banded, flat string
	for _, t := range h.targets {
		t.price = priceOf(t.Target)
		if t.banded() {
			banded = cmp.Or(banded, currencyOf(t.price))
		} else if t.price != nil {
			flat = cmp.Or(flat, currencyOf(t.price))
		}
	}
	h.currency = cmp.Or(banded, flat, dollars)
	for _, t := range h.targets {
		if t.price != nil && currencyOf(t.price) != h.currency {
			t.price = nil
		}
	}
}

func (t *target) name() string {
	return cmp.Or(story.Target(t.Provider, t.Model), "an unnamed model")
}

func (t *target) rhythmic() bool { return t.finding.Verdict == rhythm.DailyRhythm }

// flat reports whether there were days enough to show a rhythm, and they showed none.
func (t *target) flat() bool { return t.finding.Verdict == rhythm.NoRhythm }

// banded reports whether the price can differ between two times of one day.
func (t *target) banded() bool {
	return t.price != nil && slices.ContainsFunc(t.price.Bands, func(b catalog.Band) bool { return len(b.Hours)+len(b.Days) > 0 })
}

// usual returns the median total at a time, or 0 if none was measured. With no
// rhythm it is the same at all times. It is a guess if little is known of the hour.
func (t *target) usual(at time.Time) (ms float64, guess bool) {
	f := t.profile.Usual(at)
	if !f.P50.Valid {
		return 0, false
	}
	level, hour := f.P50.V/f.HourFactor, t.finding.Shape[at.Hour()]
	switch {
	case !t.rhythmic():
		return level, false
	case f.Thin() || hour == nil:
		return level, true
	case t.finding.Mix.PeakHour.Valid:
		// Some hours have longer calls, as a job's own may be. The profile would
		// promise that they get shorter when they move; this shape has the mix taken out.
		return level * hour.Factor, false
	}
	return f.P50.V, false
}
