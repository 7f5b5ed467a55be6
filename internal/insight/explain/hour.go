package explain

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store"
)

// An HourVerdict says how a real hour went, against what is usual for that hour of the week.
type HourVerdict string

// The verdicts on an hour.
const (
	BadHour     HourVerdict = "bad"
	UsualHour   HourVerdict = "usual"
	GoodHour    HourVerdict = "good"
	UnknownHour HourVerdict = "unknown" // too little history, or too few calls
)

// An Hour is how a target's attempts went in one real hour.
type Hour struct {
	Start   time.Time   `json:"start"`
	Verdict HourVerdict `json:"verdict"`

	Attempts         int64               `json:"attempts"`
	Failures         int64               `json:"failures"` // the provider's
	UsualFailureRate record.Opt[float64] `json:"usual_failure_rate"`
	// Metrics has the first token and the total, if they were measured.
	Metrics []HourMetric `json:"metrics"`
}

// An HourMetric is one metric of an [Hour], beside what is usual. That is null if the history is thin.
type HourMetric struct {
	Metric  record.Metric       `json:"metric"`
	Samples int64               `json:"samples"`
	P50MS   record.Opt[float64] `json:"p50_ms"`
	P95MS   record.Opt[float64] `json:"p95_ms"`

	UsualP50MS record.Opt[float64] `json:"usual_p50_ms"` // at that hour of the week
	UsualP95MS record.Opt[float64] `json:"usual_p95_ms"`
	WeekP50MS  record.Opt[float64] `json:"week_p50_ms"` // at the median hour of the week
}

var hourMetrics = [...]record.Metric{record.FirstToken, record.Total}

// peerDays is the most days on either side of a call that hold its peers. Those
// after it matter to a call from the start of a log.
const peerDays = 7

// history is what rollups say of a target, around one hour.
type history struct {
	start  time.Time
	during rollup.Stats
	others [len(hourMetrics)]*profile.Builder
	latest time.Time
	served map[int]int64 // successes by day from start, where -1 is the day before
}

func readHistory(ctx context.Context, db *store.Store, f store.Filter, at time.Time, zone *time.Location) (*history, error) {
	h := &history{start: profile.HourStart(at, zone).In(zone), served: map[int]int64{}}
	for i, m := range hourMetrics {
		h.others[i] = profile.NewBuilder(m, zone)
	}
	f.Since, f.Until, h.latest = h.start.Add(-profile.Memory), h.start.Add(peerDays*day), h.start
	for row, err := range db.Rollups(ctx, rollup.Attempts, f) {
		if err != nil {
			return nil, err
		}
		if row.Provider != rollup.Label(f.Provider) || row.Model != rollup.Label(f.Model) {
			continue // a filter takes an empty name for any
		}
		since := row.Quarter.Sub(h.start)
		h.served[int(math.Floor(since.Hours()/24))] += row.Outcome(record.OK)
		if since >= 0 && since < time.Hour {
			h.during.Merge(&row.Stats)
			continue
		}
		for _, b := range h.others {
			b.AddRow(row)
		}
		if since > 0 {
			h.latest = row.Quarter.Add(rollup.Width)
		}
	}
	return h, nil
}

// peerWindow returns the fewest whole days that hold enough calls, so that a
// busy store is not searched far.
func (h *history) peerWindow() Range {
	const enough = 300
	var calls int64
	back, ahead := 0, 0
	for ; calls < enough && back < peerDays; back++ {
		calls += h.served[-back-1]
	}
	for ; calls < enough && ahead < peerDays && h.start.Add(time.Duration(ahead)*day).Compare(h.latest) <= 0; ahead++ {
		calls += h.served[ahead]
	}
	return Range{h.start.Add(-time.Duration(back) * day), h.start.Add(time.Duration(ahead) * day)}
}

func (h *history) hour() *Hour {
	hour := &Hour{Start: h.start, Metrics: []HourMetric{}}
	for _, o := range record.Outcomes {
		if counts, failed := profile.Judge(o); counts {
			hour.Attempts += h.during.Outcome(o)
			hour.Failures += h.during.Outcome(o) * int64(oneIf(failed))
		}
	}
	rounded := func(ms record.Opt[float64]) record.Opt[float64] { return figure.Rounded(ms, 3) }
	for i, metric := range hourMetrics {
		m := HourMetric{
			Metric: metric, Samples: h.during.Samples(metric),
			P50MS: rounded(optional(h.during.Quantile(metric, 0.5))), P95MS: rounded(optional(h.during.Quantile(metric, 0.95))),
		}
		p := h.others[i].Build(h.latest)
		if usual := p.Usual(h.start); !usual.Thin() && usual.P50.V > 0 {
			m.UsualP50MS, m.UsualP95MS, m.WeekP50MS = rounded(usual.P50), rounded(usual.P95), record.Some(figure.Round(medianHour(p, h.start), 3))
			hour.UsualFailureRate = figure.Rounded(usual.FailureRate, 5)
		}
		if m.Samples > 0 || m.UsualP50MS.Valid {
			hour.Metrics = append(hour.Metrics, m)
		}
	}
	return hour
}

func medianHour(p *profile.Profile, from time.Time) float64 {
	var medians []float64
	for i := range week.Slots {
		if usual := p.Usual(from.Add(time.Duration(i) * time.Hour)); usual.P50.Valid {
			medians = append(medians, usual.P50.V)
		}
	}
	slices.Sort(medians)
	return medians[len(medians)/2]
}

// An hour stands out if its median is this many times the usual one, or as many less.
const standsOut = 1.5

// against returns the hour's median over the usual one. It is 1 if chance covers
// the difference, and unknown if there is nothing to compare.
func (m *HourMetric) against() float64 {
	if !m.UsualP50MS.Valid || m.Samples < 3 {
		return unknown
	}
	// The error of the median of n log-normal times, whose p95 lies 1.645 SD out.
	ratio, standardError := m.P50MS.V/m.UsualP50MS.V, 1.25*math.Log(m.UsualP95MS.V/m.UsualP50MS.V)/1.645/math.Sqrt(float64(m.Samples))
	if math.Abs(math.Log(ratio)) < 2*standardError {
		return 1
	}
	return ratio
}

func (h *Hour) judge() HourVerdict {
	if rate := float64(h.Failures) / float64(h.Attempts); h.Failures >= 3 && rate > 0.05+2*h.UsualFailureRate.V {
		return BadHour
	}
	verdict := UnknownHour
	for _, m := range h.Metrics {
		switch ratio := m.against(); {
		case ratio >= standsOut:
			return BadHour
		case ratio <= 1/standsOut && verdict != UsualHour:
			verdict = GoodHour
		case known(ratio):
			verdict = UsualHour
		}
	}
	return verdict
}

// ofWeek returns the usual median of this hour over that of the median hour, and the metric's figures.
func (h *Hour) ofWeek() (ratio float64, m HourMetric) {
	if i := slices.IndexFunc(h.Metrics, func(m HourMetric) bool { return m.WeekP50MS.V > 0 }); i >= 0 {
		return h.Metrics[i].UsualP50MS.V / h.Metrics[i].WeekP50MS.V, h.Metrics[i]
	}
	return unknown, m
}
