package explain

import (
	"fmt"
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

var metricWords = map[record.Metric]string{
	record.FirstToken:  "time to first token",
	record.FirstAnswer: "time to first answer",
	record.Total:       "total time",
	record.MaxGap:      "longest gap",
	record.TokensPerS:  "time for each streamed token",
}

func (r *Result) headline(s *split) string {
	from, to, verb := r.Before.MeanMS.V, r.After.MeanMS.V, "rose"
	if to < from {
		verb = "fell"
	}
	text := fmt.Sprintf("The mean %s %s from %s to %s", metricWords[r.Metric], verb, duration(from), duration(to))
	if from > 0 && math.Abs(to/from-1) >= 0.005 {
		text += fmt.Sprintf(" (by %s)", story.Percent(math.Abs(to/from-1)))
	}
	if duration(from) == duration(to) {
		text = fmt.Sprintf("The mean %s stayed at about %s", metricWords[r.Metric], duration(to))
	}
	switch top := r.Causes[0]; {
	case r.Verdict == TooLittleData:
		return fmt.Sprintf("%s, but it takes %d calls in each period to tell a change from noise.", text, fewestSamples)
	case r.Verdict == NoChange:
		return fmt.Sprintf("No change beyond noise. %s, and chance alone could move it by %s.", text, duration(max(r.MarginMS.V, math.Abs(to-from))))
	case s.label(top.Cause) == "":
		return text + ". The data cannot say why."
	case top.Share < 0.6 && s.label(r.Causes[1].Cause) != "":
		return fmt.Sprintf("%s. The main causes are %s (%s) and %s (%s).", text,
			s.label(top.Cause), story.Percent(top.Share), s.label(r.Causes[1].Cause), story.Percent(r.Causes[1].Share))
	default:
		return fmt.Sprintf("%s. The main cause is %s, with %s of the change.", text, s.label(top.Cause), story.Percent(top.Share))
	}
}

// whyEmpty is the headline when a period has no sample.
func (d *data) whyEmpty(r *Result, zone *time.Location) string {
	switch {
	case d.First.IsZero() && d.untimed > 0:
		return "The calls have no times, so they cannot be put in periods. Name the column that holds them with --column at=NAME."
	case d.First.IsZero():
		return "There are no calls to compare."
	}
	side, p := "before", r.Before
	if p.Samples > 0 {
		side, p = "after", r.After
	}
	text := fmt.Sprintf("The period %s (%s) has ", side, p.Label)
	switch {
	case p.Requests == 0:
		return text + fmt.Sprintf("no calls. Those there are run from %s to %s.", stamp(d.First, zone), stamp(d.Last, zone))
	case p.FailureRate.V == 1:
		return text + fmt.Sprintf("no success among its %s, and only successes are timed.", story.Plural(p.Requests, "call"))
	}
	return text + fmt.Sprintf("%s, and no success with a measured %s. Another --metric may have some.", story.Plural(p.Requests, "call"), r.Metric)
}

func (d *data) notes() []string {
	notes := story.Prose{}
	notes.SayIf(d.chosen != "", "No periods were given, so %s.", d.chosen)
	notes.SayIf(d.stoodIn, "No call has a total time, so the %s is explained.", metricWords[d.metric])
	notes.SayIf(d.thinned, "There are too many calls to keep, so the figures are estimates from a random sample.")
	notes.SayIf(d.untimed > 0 && !d.First.IsZero(), "Left out, for want of a time: %s.", story.Plural(d.untimed, "call"))
	return notes
}

// cautions say where the mean, or the choice of periods, may mislead.
func (r *Result) cautions(all pair, n noise, zone *time.Location) (notes []string) {
	if r.Metric == record.TokensPerS {
		notes = append(notes, "Rates do not add up, so the figures are the time that one token takes.")
	}
	if r.Verdict == TooLittleData {
		return notes
	}
	if note := compareHours(all, zone); note != "" {
		notes = append(notes, note)
	}
	if large := math.Abs(n.change) > 0.1*r.Before.MeanMS.V; large && !n.episode.Since.IsZero() {
		notes = append(notes, fmt.Sprintf("Most of the change lies in the calls of %s, which looks like an incident and not a lasting change.", n.episode.words(zone)))
	} else if median := r.After.P50MS.V/r.Before.P50MS.V - 1; large && r.Verdict != NoChange && median/(n.change/r.Before.MeanMS.V) < 0.2 {
		notes = append(notes, "The median hardly followed the mean, so the change lies in a minority of calls.")
	}
	failed := [2]float64{r.Before.FailureRate.V, r.After.FailureRate.V}
	if math.Abs(failed[after]-failed[before]) > max(0.01, 3*math.Sqrt(all.scarcity()*(failed[before]+failed[after])/2)) {
		e := evidence{subject: "The share of calls that failed", format: story.Percent, values: failed}
		notes = append(notes, e.overTime()+" Only successes are timed, so timeouts are in none of these times.")
	}
	return notes
}

// scarcity times a call's variance is that of a difference between the periods' means.
func (p pair) scarcity() float64 { return 1/float64(len(p[before])) + 1/float64(len(p[after])) }

// compareHours warns if the periods' calls came at different times of the day or week.
func compareHours(all pair, zone *time.Location) string {
	var hours [2][24]float64
	var weekend [2]float64
	weights := [2]float64{all[before].weight(), all[after].weight()}
	all.each(func(p int, c *call) {
		at := time.UnixMicro(c.at).In(zone)
		hours[p][at.Hour()] += c.weight / weights[p]
		weekend[p] += oneIf(week.IsWeekend(at.Weekday())) * c.weight / weights[p]
	})
	// moved is the share of calls that would have to change their hour. Chance moves some too.
	var moved, byChance float64
	scarcity := all.scarcity()
	for h := range 24 {
		moved += math.Abs(hours[after][h]-hours[before][h]) / 2
		byChance += 0.4 * math.Sqrt(scarcity*(hours[after][h]+hours[before][h])/2)
	}
	const consequence = " If the provider follows the clock, that alone changes its wait and speed; "
	switch {
	case moved > 0.2+byChance:
		return "The periods' calls come at different hours of the day." + consequence + "compare whole days, or the same hours."
	case math.Abs(weekend[after]-weekend[before]) > 0.1+math.Sqrt(scarcity):
		return fmt.Sprintf("The periods cover different days of the week: %s of the calls before and %s of those after came at a weekend.",
			story.Percent(weekend[before]), story.Percent(weekend[after])) + consequence + "compare whole weeks, or the same days."
	}
	return ""
}
