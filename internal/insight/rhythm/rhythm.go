// Package rhythm tests whether a latency follows the hour of the day.
//
// The evidence is days that agree with each other, not the number of calls. A
// [Sampler] keeps a few calls of each hour. [Analyze] takes the mix of calls and
// the trend out of them, and gives each day one vote. [Judge] turns the findings
// of series that were read together into verdicts. docs/report.md has the method.
//
// All arithmetic is on the logarithm of slowness: of a time, or of the inverse
// of a rate. So a peak is the slowest hour, and a factor above 1 is slower.
package rhythm

import (
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// The terms of the test.
const (
	// Alpha is the chance of any false alarm among series that have no rhythm and are judged together.
	Alpha = 0.05
	// MinDays is the fewest days whose agreement can be rarer than Alpha.
	MinDays = 6
	// MinHours is the fewest measured hours that give a day a shape.
	MinHours = 4
	// MaxDays is how many of the latest days are tested.
	MaxDays = 366
	// MinSize is the least peak-to-trough that is called a rhythm. With enough
	// calls, what the mix leaves behind is significant too, and it is smaller.
	MinSize = 1.05
)

// A Finding is what the days of one series show.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Reason  Reason  `json:"reason"`

	PValue record.Opt[float64] `json:"p_value"`
	// These are corrected for the series that were tested with it. See [Judge].
	PAdjusted record.Opt[float64] `json:"p_adjusted"`
	PHolm     record.Opt[float64] `json:"p_holm"`

	Days       int             `json:"days"`        // that had enough measured hours
	DaysNeeded record.Opt[int] `json:"days_needed"` // at the least, if those are too few
	DaysFrom   *Span           `json:"days_from"`

	// These are set for a rhythm only. Its size is the peak's slowness over the trough's.
	PeakHour     record.Opt[int]     `json:"peak_hour"`
	TroughHour   record.Opt[int]     `json:"trough_hour"`
	PeakToTrough record.Opt[float64] `json:"peak_to_trough"`
	Interval     *Interval           `json:"peak_to_trough_interval"`
	// Below is set if there is none: any that went unseen is smaller than this.
	Below record.Opt[float64] `json:"peak_to_trough_below"`

	// Shape is the usual day, without the mix and the trend, against its own average.
	// An hour that was seldom measured is nil, as all are if there was no test.
	Shape [week.Hours]*Estimate `json:"shape"`

	Weekend   *Weekend   `json:"weekend"`
	Mix       Mix        `json:"mix"`
	Trend     *Trend     `json:"trend"`
	Incidents []Incident `json:"incidents"` // the worst few, oldest first

	swing swing
}

// A Span is a range of time. It includes From, and not Until.
type Span struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// An Interval holds the true factor with 95% confidence.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// An Estimate is a factor of slowness.
type Estimate struct {
	Factor float64 `json:"factor"`
	Interval
}

// A Mix says what the kinds and sizes of calls have to do with the hour.
type Mix struct {
	// These are set if the mix alone makes some hours slower, day after day.
	PeakHour     record.Opt[int]     `json:"peak_hour"`
	PeakToTrough record.Opt[float64] `json:"peak_to_trough"`
	// Confounded is set if some kind of call never shares an hour with the others.
	// All that sets its hours apart is then put down to the mix.
	Confounded bool `json:"confounded"`
}

// Analyze tests the calls of some streams of one sampler and metric, taken
// together. The finding has no verdict until it is judged.
func Analyze(streams ...*Stream) *Finding {
	f := &Finding{Incidents: []Incident{}}
	sampled := usable(gather(streams))
	if f.Days = len(sampled); f.Days < minRepeats {
		return f
	}
	zone := streams[0].sampler.zone
	f.DaysFrom = &Span{hourOf(sampled[0].number, 0).Start(zone), hourOf(sampled[f.Days-1].number+1, 0).Start(zone)}

	fit := removeMix(streams[0].metric, sampled)
	usual := polish(fit.levels)
	f.Incidents, f.Trend = usual.incidents(zone), usual.trend()
	if f.Days < MinDays {
		return f
	}

	slope := fit.levels.slope()
	days := fit.votes.without(slope)
	f.PValue = record.Some(days.pValue())
	s := shapeOf(days)
	f.swing, f.Shape = s.resample()
	f.Weekend = weekendOf(days, s, f.swing)
	f.Mix = fit.describe()
	return f
}

func (m *mixFit) describe() Mix {
	const worthTelling, sure = 1.1, 0.01
	mix := Mix{Confounded: m.confounded}
	if s := shapeOf(m.effects).swing(); factor(s.size) >= worthTelling && m.effects.pValue() <= sure {
		mix.PeakHour, mix.PeakToTrough = record.Some(s.peak), record.Some(factor(s.size))
	}
	return mix
}

func hourOf(day, hour int) week.Hour { return week.Hour(day*week.Hours + hour) }

// factor turns a difference of logarithms into a ratio, to three decimals.
// Two weekends can give an interval so wide that it must be cut off.
func factor(log float64) float64 { return figure.Round(math.Exp(min(log, 20)), 3) }
