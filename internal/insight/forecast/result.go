package forecast

import (
	"cmp"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// A Result holds the forecasts of all targets for the same hours.
type Result struct {
	*source.Scope
	Metric       record.Metric `json:"metric"`
	Timezone     string        `json:"timezone"`
	From         time.Time     `json:"from"` // the start of the first hour
	HorizonHours int           `json:"horizon_hours"`
	Headline     string        `json:"headline"`
	Notes        []string      `json:"notes"`
	Targets      []*Target     `json:"targets"` // most samples first
}

// A Target is the forecast of one model at one provider.
type Target struct {
	Provider string    `json:"provider"`
	Model    string    `json:"model"`
	Samples  int64     `json:"samples"`
	LastSeen time.Time `json:"last_seen"` // the hour of its last call
	Thin     bool      `json:"thin"`      // every hour is
	Summary  string    `json:"summary"`

	// Best and Worst are judged by the slow end. They are nil if the hours are alike, or thin.
	Best  *Hour `json:"best"`
	Worst *Hour `json:"worst"`

	Hours  []Hour   `json:"hours"`
	Recent []Actual `json:"recent"` // the hours before the first
}

// Name returns "provider/model", or as much of it as is known.
func (t *Target) Name() string { return cmp.Or(story.Target(t.Provider, t.Model), "unnamed") }

// An Hour is the forecast of the hour that starts at At.
type Hour struct {
	At time.Time `json:"at"`
	Figures
	Usual  Figures `json:"usual"` // without the recent level
	Days   int     `json:"days"`  // on which this hour of the day was measured
	Thin   bool    `json:"thin"`
	Reason string  `json:"reason"`
}

// An Actual is what happened in the hour that starts at At.
type Actual struct {
	At       time.Time `json:"at"`
	Requests int64     `json:"requests"`
	Figures
}

// Figures have Times or Rates, never both.
type Figures struct {
	*Times
	*Rates
	FailureRate record.Opt[float64] `json:"failure_rate"`
}

// Times are percentiles in milliseconds.
type Times struct {
	P50MS record.Opt[float64] `json:"p50_ms"`
	P95MS record.Opt[float64] `json:"p95_ms"`
}

// Rates are percentiles of tokens per second, whose slow end is the low one.
type Rates struct {
	P50 record.Opt[float64] `json:"p50"`
	P5  record.Opt[float64] `json:"p5"`
}

// Median returns p50, whatever the metric.
func (f Figures) Median() record.Opt[float64] {
	if f.Rates != nil {
		return f.P50
	}
	return f.P50MS
}

// SlowEnd returns p95 of a time, or p5 of a rate.
func (f Figures) SlowEnd() record.Opt[float64] {
	if f.Rates != nil {
		return f.P5
	}
	return f.P95MS
}

func (r *Result) figures(median, slowEnd, failureRate record.Opt[float64]) Figures {
	f := Figures{FailureRate: figure.Rounded(failureRate, 4)}
	median, slowEnd = figure.Rounded(median, 2), figure.Rounded(slowEnd, 2)
	if r.Metric == record.TokensPerS {
		f.Rates = &Rates{median, slowEnd}
	} else {
		f.Times = &Times{median, slowEnd}
	}
	return f
}
