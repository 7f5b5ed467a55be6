package forecast

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// maxTargets bounds the memory that a flood of names can take.
const maxTargets = rollup.MaxSeries

// A history holds the calls that a forecast can still use.
type history struct {
	Options
	targets map[config.Target]*past

	last, swept      time.Time // the latest call; and what that was when old ones were last dropped
	untimed, crowded int64     // calls left out, for want of a time or of room for their target

	measured map[record.Metric]bool // complete only if the forecast's own is not among them
}

// noteMetrics finds what else could be forecast, for as long as that may be asked.
func (h *history) noteMetrics(has func(record.Metric) bool) {
	if h.measured[h.Metric] {
		return
	}
	for _, m := range record.Metrics {
		h.measured[m] = h.measured[m] || has(m)
	}
}

// otherMetrics returns those that the calls have, if they lack the forecast's.
func (h *history) otherMetrics() (names []string) {
	for _, m := range record.Metrics {
		if h.measured[m] && !h.measured[h.Metric] {
			names = append(names, string(m))
		}
	}
	return names
}

type past struct {
	*profile.Builder
	last time.Time
}

func (h *history) read(ctx context.Context, set *source.Set) error {
	if set.Store != nil {
		return h.readRollups(ctx, set)
	}
	return set.EachAttempt(ctx, func(r *record.Record, a *record.Attempt, weight float64) {
		if r.At.IsZero() {
			h.untimed++
			return
		}
		if !tells(a.Outcome) {
			return
		}
		at := r.At.Add(record.FromMillis(min(max(a.StartMS, 0), float64(day.Milliseconds()))))
		if p := h.pastOf(config.Target{Provider: a.Provider, Model: a.Model}, at, 1); p != nil {
			p.Add(at, &a.Result, weight)
			h.noteMetrics(func(m record.Metric) bool { _, ok := a.Sample(m); return ok })
		}
	}, nil)
}

func tells(o record.Outcome) bool {
	counts, _ := profile.Judge(o)
	return counts
}

func (h *history) readRollups(ctx context.Context, set *source.Set) error {
	newest, err := set.Newest(ctx)
	if err != nil {
		return err
	}
	// Rollups last for years, of which only the end is needed.
	recent := set.Between(newest.Add(-profile.Memory), time.Time{})
	for row, err := range set.Store.Rollups(ctx, rollup.Attempts, recent.Filter) {
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(record.Outcomes, func(o record.Outcome) bool { return tells(o) && row.Outcome(o) > 0 }) {
			continue
		}
		if p := h.pastOf(config.Target{Provider: row.Provider, Model: row.Model}, row.Quarter, row.Count()); p != nil {
			p.AddRow(row)
			h.noteMetrics(func(m record.Metric) bool { return row.Samples(m) > 0 })
		}
	}
	return nil
}

// pastOf returns where some calls belong, or nil if they are not to be kept.
func (h *history) pastOf(name config.Target, at time.Time, calls int64) *past {
	if at.After(h.last) {
		h.advance(at)
	} else if h.last.Sub(at) > profile.Memory {
		return nil
	}
	p := h.targets[name]
	if p == nil {
		if len(h.targets) == maxTargets {
			h.crowded += calls
			return nil
		}
		p = &past{Builder: profile.NewBuilder(h.Metric, h.Zone)}
		h.targets[config.Target{Provider: strings.Clone(name.Provider), Model: strings.Clone(name.Model)}] = p
	}
	if at.After(p.last) {
		p.last = at
	}
	return p
}

// advance drops, once for each week that passes, what has grown too old.
func (h *history) advance(to time.Time) {
	h.last = to
	if to.Sub(h.swept) < 7*day {
		return
	}
	h.swept = to
	oldest := to.Add(-profile.Memory)
	maps.DeleteFunc(h.targets, func(_ config.Target, p *past) bool {
		p.Forget(oldest)
		return p.last.Before(oldest)
	})
}
