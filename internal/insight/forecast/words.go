package forecast

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
)

const dateLayout = "Mon 2 Jan 2006 15:04"

// Format writes a value of the result's metric.
func (r *Result) Format(v float64) string { return story.Value(r.Metric, v) }

// SlowEndName is "p95", or "p5" for a rate.
func (r *Result) SlowEndName() string { return week.P95.SlowEnd(r.Metric).String() }

// Label names an hour, with its date only if its weekday could be either of two.
func (r *Result) Label(at time.Time) string {
	if r.HorizonHours > 7*24 {
		return at.Format("Mon 2 Jan 15:04")
	}
	return at.Format("Mon 15:04")
}

// describe adds the sentences. Shifted says that the forecast does not start now.
func (r *Result) describe(h *history, shifted bool) {
	notes := story.Prose{}
	notes.SayIf(h.untimed > 0, "Left out, for want of a time: %s.", story.Plural(h.untimed, "call"))
	notes.SayIf(h.crowded > 0, "Only the first %d targets are forecast. Left out: %s to others; choose one with --model.",
		maxTargets, story.Plural(h.crowded, "call"))
	if len(r.Targets) == 0 {
		r.Headline, r.Notes = "There is no call to forecast from.", notes
		return
	}
	r.Headline = fmt.Sprintf("Forecast of %s for the %s from %s (%s).",
		r.Metric, story.Plural(r.HorizonHours, "hour"), r.From.Format(dateLayout), r.Timezone)
	others := h.otherMetrics()
	notes.SayIf(len(others) > 0, "No call has %s; try --metric %s.", r.Metric, story.List(others, "or"))
	notes.SayIf(shifted, "The forecast starts where the calls end, not now.")
	r.Notes = notes
	for _, t := range r.Targets {
		t.Summary = strings.Join(r.sentences(t), " ")
	}
}

func (r *Result) sentences(t *Target) (all story.Prose) {
	first, slow := t.Hours[0], r.SlowEndName()
	switch {
	case t.Samples == 0:
		all.Say("No success has measured %s.", r.Metric)
	case t.Thin:
		all.Say("With only %s, %s of about %s is a rough guide, and no hour can be called best.",
			story.Plural(t.Samples, "sample")+" on "+story.Plural(mostDays(t.Hours), "day"), slow, r.Format(first.SlowEnd().V))
	case t.Best == nil:
		known := t.Hours[slices.IndexFunc(t.Hours, func(h Hour) bool { return !h.Thin })]
		all.Say("No hour stands out: expect a median of %s and a %s of %s.", r.Format(known.Median().V), slow, r.Format(known.SlowEnd().V))
	default:
		all.Say("Best at %s, with a %s of %s; worst at %s, with %s.",
			r.Label(t.Best.At), slow, r.Format(t.Best.SlowEnd().V), r.Label(t.Worst.At), r.Format(t.Worst.SlowEnd().V))
	}
	if now, usual := first.Median().V, first.Usual.Median().V; t.Samples > 0 && max(now, usual) > 1.25*min(now, usual) {
		all.Say("Recent calls put the first hour's median at %s, where %s is usual.", r.Format(now), r.Format(usual))
	}
	if h := t.MostFailures(); h.FailureRate.V >= 0.01 {
		all.Say("Up to %s of calls may fail, at %s.", story.Percent(h.FailureRate.V), r.Label(h.At))
	}
	if r.From.Sub(t.LastSeen) > day {
		all.Say("Its last call was on %s.", t.LastSeen.Format("2 Jan"))
	}
	return all
}

// MostFailures returns the first hour with the highest failure rate.
func (t *Target) MostFailures() *Hour {
	most := &t.Hours[0]
	for i := range t.Hours {
		if t.Hours[i].FailureRate.V > most.FailureRate.V {
			most = &t.Hours[i]
		}
	}
	return most
}

func mostDays(hours []Hour) int {
	days := 1
	for _, h := range hours {
		days = max(days, h.Days)
	}
	return days
}
