// Package forecast lays out each target's coming hours, as its profile foretells them.
package forecast

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
)

const day = 24 * time.Hour

// The horizons.
const (
	DefaultHorizon = day
	MaxHorizon     = 14 * day
)

// recentHours is how much of the past is set before a forecast.
const recentHours = 48

// Options say what to forecast. Now and Zone are required.
type Options struct {
	Metric  record.Metric // "" means the total
	Horizon time.Duration // 0 means DefaultHorizon
	Now     time.Time
	Zone    *time.Location
}

// CheckHorizon returns an error if no forecast reaches that far, or that near.
func CheckHorizon(d time.Duration) error {
	if d < time.Hour || d > MaxHorizon {
		return errors.New("want from 1h to 14d")
	}
	return nil
}

// Run forecasts each target in set, judged by its attempts. It starts now, unless
// the calls ended over a day ago: then it starts where they end.
func Run(ctx context.Context, set *source.Set, o Options) (*Result, error) {
	o.Metric, o.Horizon = cmp.Or(o.Metric, record.Total), cmp.Or(o.Horizon, DefaultHorizon)
	if err := CheckHorizon(o.Horizon); err != nil {
		return nil, err
	}
	h := &history{Options: o, targets: map[config.Target]*past{}, measured: map[record.Metric]bool{}}
	if err := h.read(ctx, set); err != nil {
		return nil, err
	}
	now := o.Now
	if until := set.Filter.Until; !until.IsZero() && until.Before(now) {
		now = until
	}
	if !h.last.IsZero() && (now.Sub(h.last) > day || !h.last.Before(now)) {
		now = profile.HourStart(h.last, o.Zone).Add(time.Hour)
	}
	r := &Result{
		Scope: set.Scope, Metric: o.Metric, Timezone: o.Zone.String(), Targets: []*Target{},
		From: profile.HourStart(now, o.Zone), HorizonHours: int((o.Horizon + time.Hour - 1) / time.Hour),
	}
	for name, p := range h.targets {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if t := r.forecast(name, p, now); t != nil {
			r.Targets = append(r.Targets, t)
		}
	}
	slices.SortFunc(r.Targets, func(a, b *Target) int {
		return cmp.Or(cmp.Compare(b.Samples, a.Samples), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Model, b.Model))
	})
	r.describe(h, !now.Equal(o.Now))
	return r, nil
}

// forecast returns nil for a target that has no call within a profile's memory.
func (r *Result) forecast(name config.Target, calls *past, now time.Time) *Target {
	p := calls.Build(now)
	first := p.Forecast(r.From)
	if !first.FailureRate.Valid {
		return nil
	}
	t := &Target{Provider: name.Provider, Model: name.Model, Samples: figure.Whole(first.Samples), LastSeen: profile.HourStart(calls.last, r.From.Location())}
	for i := -recentHours; i < 0; i++ {
		at := r.From.Add(time.Duration(i) * time.Hour)
		a := calls.Actual(at)
		t.Recent = append(t.Recent, Actual{at, figure.Whole(a.Calls), r.figures(a.P50, a.P95, a.FailureRate)})
	}
	for i := range r.HorizonHours {
		at := r.From.Add(time.Duration(i) * time.Hour)
		f, usual := p.Forecast(at), p.Usual(at)
		t.Hours = append(t.Hours, Hour{
			At: at, Figures: r.figures(f.P50, f.P95, f.FailureRate), Usual: r.figures(usual.P50, usual.P95, usual.FailureRate),
			Days: f.Days, Thin: f.Thin(), Reason: f.Reason(),
		})
	}
	t.findExtremes(r.Metric)
	return t
}

// leastSpread is the least factor between two hours that makes one the better.
const leastSpread = 1.05

// findExtremes passes over hours of which little is known, as a guess is no advice.
func (t *Target) findExtremes(m record.Metric) {
	known := slices.DeleteFunc(slices.Clone(t.Hours), func(h Hour) bool { return h.Thin })
	if t.Thin = len(known) == 0; t.Thin {
		return
	}
	bySlowEnd := func(a, b Hour) int { return cmp.Compare(a.SlowEnd().V, b.SlowEnd().V) }
	best, worst := slices.MinFunc(known, bySlowEnd), slices.MaxFunc(known, bySlowEnd)
	if worst.SlowEnd().V <= leastSpread*best.SlowEnd().V {
		return
	}
	if m == record.TokensPerS {
		best, worst = worst, best
	}
	t.Best, t.Worst = &best, &worst
}
