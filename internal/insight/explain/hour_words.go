package explain

import (
	"fmt"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/story"
)

func (h *Hour) headline() string {
	const slow = 1.25
	switch ratio, _ := h.ofWeek(); {
	case h.Verdict == BadHour:
		return "It came in a bad hour for its target."
	case h.Verdict == GoodHour:
		return "It came in an unusually good hour for its target."
	case ratio >= slow:
		return "It came at a time of the week when its target is usually slow."
	case h.Verdict == UsualHour:
		return "It came in an ordinary hour for its target."
	}
	return "There is too little data to judge its hour."
}

func (h *Hour) sentences() (text []string) {
	if ratio, m := h.ofWeek(); known(ratio) {
		place := "about the same as"
		if ratio >= 1.05 {
			place = story.Percent(ratio-1) + " above"
		} else if ratio <= 0.95 {
			place = story.Percent(1-ratio) + " below"
		}
		text = append(text, fmt.Sprintf("On a %s, its target's %s usually has a median of %s and a p95 of %s. That median is %s the %s of a typical hour of the week.",
			h.Start.Format("Monday at 15:04"), metricWords[m.Metric], duration(m.UsualP50MS.V), duration(m.UsualP95MS.V), place, duration(m.WeekP50MS.V)))
	} else {
		text = append(text, "Its target has too little history to say what is usual at that hour.")
	}
	if h.Attempts == 0 {
		return text
	}
	went := fmt.Sprintf("In that very hour the target had %s, and failed %s", story.Plural(h.Attempts, "call"), story.Count(h.Failures))
	if h.Failures > 0 && h.UsualFailureRate.Valid {
		went += fmt.Sprintf(" (%s, where %s is usual)", story.Percent(float64(h.Failures)/float64(h.Attempts)), story.Percent(h.UsualFailureRate.V))
	}
	parts := []string{went + "."}
	for _, m := range h.Metrics {
		if !m.P50MS.Valid {
			continue
		}
		median := fmt.Sprintf("The median %s was %s", metricWords[m.Metric], duration(m.P50MS.V))
		if m.UsualP50MS.Valid {
			median += ", against a usual " + duration(m.UsualP50MS.V)
		}
		parts = append(parts, median+".")
	}
	return append(text, strings.Join(parts, " "))
}
