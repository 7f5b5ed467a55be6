package report

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// looseBound is a bound on an unseen rhythm that should reassure nobody.
const looseBound = 2

// headline gives the verdict. Tested is how many series it was judged among.
func (s *Series) headline(tested int) string {
	evidence := fmt.Sprintf("%s, %s", days(s.Days), pEquals(s.PValue.V))
	switch {
	case s.Verdict == rhythm.DailyRhythm:
		return fmt.Sprintf("A real daily rhythm: slowest around %s and fastest around %s, by %s (95%% interval %s to %s; %s).",
			story.Clock(s.PeakHour.V), story.Clock(s.TroughHour.V), Times(s.PeakToTrough.V), Times(s.Interval.Low), Times(s.Interval.High), evidence)
	case s.Reason == rhythm.DaysDisagree && s.Below.V >= looseBound:
		return fmt.Sprintf("No daily rhythm was found, but the days differ so much (%s) that one could hide. Any that went unseen is below %s from peak to trough.",
			evidence, Times(s.Below.V))
	case s.Reason == rhythm.DaysDisagree:
		return fmt.Sprintf("No daily rhythm: the days do not agree on slow hours (%s). Any that went unseen is below %s from peak to trough.",
			evidence, Times(s.Below.V))
	case s.Reason == rhythm.Negligible:
		return fmt.Sprintf("No daily rhythm that matters: what the days agree on is below %s from peak to trough (%s).", Times(s.Below.V), evidence)
	case s.Verdict == rhythm.NoRhythm:
		return fmt.Sprintf("No daily rhythm is proven: the days agree somewhat (%s), but among %d series chance alone can do that (corrected, %s). "+
			"Any rhythm is below %s from peak to trough.", evidence, tested, pEquals(s.PAdjusted.V), Times(s.Below.V))
	case s.Reason == rhythm.OneOfMany:
		return fmt.Sprintf("Too little data: the days agree so far (%s), but among %d series it takes at least %s to rule out chance.",
			evidence, tested, days(s.DaysNeeded.V))
	}
	return "Too little data: " + s.shortfall()
}

// shortfall says why there was no test, and what would allow one.
func (s *Series) shortfall() string {
	enough := fmt.Sprintf("A verdict takes %s, each measured in %d or more different hours and in half of the usual ones; two weeks find a 40%% swing.",
		days(rhythm.MinDays), rhythm.MinHours)
	switch {
	case s.folded:
		return "these are many small series counted together, and are not tested."
	case s.successes() == 0:
		return "no call succeeded."
	case s.Samples == 0:
		return fmt.Sprintf("no call has a value for %s.", s.Metric)
	case s.Untimed == s.Requests:
		return "the calls have no times of day. " + enough
	case s.Days == 0:
		return "no day can be tested. " + enough
	}
	return fmt.Sprintf("only %s can be tested. %s", days(s.Days), enough)
}

func (s *Series) findings() []string {
	all := []string{s.coverage(), s.unmeasured(), s.mix(), s.confounding(), s.weekend(), s.regions(), s.trend(), s.incidents(), s.failures()}
	return slices.DeleteFunc(all, func(sentence string) bool { return sentence == "" })
}

// coverage names the hours that the verdict says nothing of.
func (s *Series) coverage() string {
	var gaps []string
	for from := range week.Hours {
		if s.Shape[from] != nil || s.Shape[(from+week.Hours-1)%week.Hours] == nil {
			continue
		}
		until := from
		for s.Shape[until] == nil {
			until = (until + 1) % week.Hours
		}
		gaps = append(gaps, story.Clock(from)+" to "+story.Clock(until))
	}
	if len(gaps) == 0 {
		return ""
	}
	return fmt.Sprintf("There are too few calls from %s, so the verdict says nothing of those hours.", list(gaps))
}

func (s *Series) unmeasured() string {
	switch {
	case s.Samples > 0 && 2*s.Samples < s.successes():
		text := fmt.Sprintf("Only %s of the %s calls that succeeded have a value for %s", story.Count(s.Samples), story.Count(s.successes()), s.Metric)
		if s.Metric != record.Total {
			text += "; try --metric total"
		}
		return text + "."
	case s.Untimed > 0 && s.Untimed < s.Requests:
		return fmt.Sprintf("The heat map and the verdict leave out %s with no time of day.", story.Plural(s.Untimed, "call"))
	}
	return ""
}

func (s *Series) mix() string {
	if !s.Mix.PeakToTrough.Valid {
		return ""
	}
	return fmt.Sprintf("The mix of calls follows the hour: their sizes and kinds alone make %s %s than the lightest hour. "+
		"The heat map shows that, and the verdict leaves it out.", story.Clock(s.Mix.PeakHour.V), change(s.Mix.PeakToTrough.V))
}

func (s *Series) confounding() string {
	if !s.Mix.Confounded {
		return ""
	}
	return "Some kinds of call have their hours to themselves, so a rhythm that keeps the same hours would pass for the mix. " +
		"Probes at all hours can tell the two apart."
}

func (s *Series) weekend() string {
	weekdays, _ := s.Weekdays.Percentiles()
	weekends, _ := s.Weekends.Percentiles()
	if !weekdays.Valid || !weekends.Valid {
		return ""
	}
	text := fmt.Sprintf("The median is %s on weekdays and %s at weekends", story.Value(s.Metric, weekdays.V), story.Value(s.Metric, weekends.V))
	w := s.Weekend
	switch {
	case w == nil:
		return text + "; it takes two full weeks to tell whether that is chance."
	case w.Low > 1 || w.High < 1:
		text += fmt.Sprintf("; for like calls, weekends are %s over %d weeks.", change(w.Factor), w.Weeks)
	default:
		text += fmt.Sprintf("; for like calls, %d weeks show no sure difference.", w.Weeks)
	}
	if w.WeekdaySwing.Valid && w.WeekendSwing.Valid {
		text += fmt.Sprintf(" From peak to trough is %s on weekdays and %s at weekends.", Times(w.WeekdaySwing.V), Times(w.WeekendSwing.V))
	}
	return text
}

// regions matters most when their rhythms cancel in the whole.
func (s *Series) regions() string {
	var peaks []string
	for _, r := range s.Regions {
		if r.Verdict == rhythm.DailyRhythm && r.Region != "" {
			peaks = append(peaks, fmt.Sprintf("%s (slowest around %s, by %s)", r.Region, story.Clock(r.PeakHour.V), Times(r.PeakToTrough.V)))
		}
	}
	if len(s.Regions) < 2 || len(peaks) == 0 {
		return ""
	}
	return fmt.Sprintf("Taken by region, there is a rhythm in %s.", list(peaks))
}

func (s *Series) trend() string {
	if s.Trend == nil {
		return ""
	}
	return fmt.Sprintf("A trend, not a rhythm: the last %s are %s than the first %d.", days(s.Trend.Days), change(s.Trend.Factor), s.Trend.Days)
}

func (s *Series) incidents() string {
	var each []string
	for _, i := range s.Incidents {
		hours := max(int64(math.Round(i.Until.Sub(i.From).Hours())), 1)
		each = append(each, fmt.Sprintf("%s from %s (up to %s)", story.Plural(hours, "hour"), i.From.Format("Mon "+time.DateOnly+" 15:04"), change(i.Factor)))
	}
	switch len(each) {
	case 0:
		return ""
	case 1:
		return "An incident, not a rhythm: " + each[0] + "."
	}
	return "Incidents, not a rhythm: " + list(each) + "."
}

// failures names the worst hour only if it stands out from the rest. One outage
// can do that, so it claims no rhythm.
func (s *Series) failures() string {
	if s.Errors == 0 || s.successes() == 0 {
		return ""
	}
	all := float64(s.Errors) / float64(s.Requests)
	text := Percent(s.Errors, s.Requests) + " of calls failed"
	if s.Timeouts > 0 {
		text += fmt.Sprintf(", and %s of all timed out", Percent(s.Timeouts, s.Requests))
	}
	var worst record.Opt[int]
	for h, hour := range s.Hours {
		expected := all * float64(hour.Requests)
		standsOut := float64(hour.Errors) > max(1.25*expected, expected+3*math.Sqrt(expected*(1-all))+2)
		if standsOut && (!worst.Valid || s.ErrorRate[h].V > s.ErrorRate[worst.V].V) {
			worst = record.Some(h)
		}
	}
	if worst.Valid {
		text += fmt.Sprintf("; the worst hour was %s, at %s", story.Clock(worst.V), Percent(s.Hours[worst.V].Errors, s.Hours[worst.V].Requests))
	}
	return text + "."
}
