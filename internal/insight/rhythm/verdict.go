package rhythm

import (
	"cmp"
	"math"
	"slices"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

// A Verdict answers whether a series follows the hour of the day.
type Verdict string

// The verdicts.
const (
	DailyRhythm   Verdict = "daily_rhythm"
	NoRhythm      Verdict = "no_rhythm"
	TooLittleData Verdict = "too_little_data"
)

// A Reason says what decided a verdict.
type Reason string

// The reasons.
const (
	DaysAgree    Reason = "days_agree"
	DaysDisagree Reason = "days_disagree"
	Negligible   Reason = "negligible"  // days agree on less than [MinSize]
	OneOfMany    Reason = "one_of_many" // they agree, but no better than some series would by chance
	FewDays      Reason = "few_days"
)

// Judge gives verdicts to findings that are shown together, and returns how many
// of them were tested. Only those count in the corrections.
//
// Benjamini and Hochberg's correction decides. Where no series has a rhythm it
// allows a false alarm as seldom as Holm's does. Where many have, as models on
// one platform do, it keeps false ones to [Alpha] of those found, while Holm's
// would deny a plain rhythm for the company it was read in.
func Judge(findings []*Finding) int {
	var tested []*Finding
	for _, f := range findings {
		if f.PValue.Valid {
			tested = append(tested, f)
		} else {
			f.Verdict, f.Reason, f.DaysNeeded = TooLittleData, FewDays, record.Some(MinDays)
		}
	}
	slices.SortStableFunc(tested, func(a, b *Finding) int { return cmp.Compare(a.PValue.V, b.PValue.V) })
	n := len(tested)
	holm, adjusted := 0.0, 1.0
	for rank, f := range tested {
		holm = max(holm, min(1, f.PValue.V*float64(n-rank)))
		f.PHolm = record.Some(figure.Significant(holm, 3))
	}
	for rank, f := range slices.Backward(tested) {
		adjusted = min(adjusted, f.PValue.V*float64(n)/float64(rank+1))
		f.decide(adjusted, n)
		f.PValue.V, f.PAdjusted = figure.Significant(f.PValue.V, 3), record.Some(figure.Significant(adjusted, 3))
	}
	return n
}

func (f *Finding) decide(adjusted float64, family int) {
	s := f.swing
	switch needed := daysNeeded(family); {
	case f.PValue.V > Alpha:
		f.Verdict, f.Reason = NoRhythm, DaysDisagree
	case factor(s.size) < MinSize:
		f.Verdict, f.Reason = NoRhythm, Negligible
	case adjusted <= Alpha:
		f.Verdict, f.Reason = DailyRhythm, DaysAgree
		f.PeakHour, f.TroughHour = record.Some(s.peak), record.Some(s.trough)
		f.PeakToTrough, f.Interval = record.Some(factor(s.size)), &Interval{factor(s.low), factor(s.high)}
	case f.Days < needed:
		f.Verdict, f.Reason, f.DaysNeeded = TooLittleData, OneOfMany, record.Some(needed)
	default:
		f.Verdict, f.Reason = NoRhythm, OneOfMany
	}
	if f.Verdict == NoRhythm {
		f.Below = record.Some(factor(s.high))
	}
	if f.Verdict != DailyRhythm && f.Weekend != nil {
		f.Weekend.WeekdaySwing, f.Weekend.WeekendSwing = record.Opt[float64]{}, record.Opt[float64]{}
	}
}

// daysNeeded returns how many days must all agree for the only rhythm among that
// many series to pass. The least p-value of d days is 2^(1−d).
func daysNeeded(family int) int { return 1 + int(math.Ceil(math.Log2(float64(family)/Alpha))) }
