package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/explain"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

func explanationText(r *explain.Result, zone *time.Location) string {
	var text strings.Builder
	text.WriteString(opening(r.Headline, r.Simulated, nil))
	if r.Before.Requests+r.After.Requests > 0 {
		row := func(name string, p explain.Period) []string {
			return []string{
				name, p.Label, story.Count(p.Requests),
				orAbsent(p.FailureRate, story.Percent),
				orAbsent(p.MeanMS, story.Duration), orAbsent(p.P50MS, story.Duration), orAbsent(p.P95MS, story.Duration),
			}
		}
		text.WriteString("\n" + table([][]string{
			{"", "PERIOD (" + zone.String() + ")", "CALLS", "FAILED", "MEAN", "P50", "P95"}, row("Before", r.Before), row("After", r.After),
		}))
	}
	// Causes may cancel out, so they are weighed against the calls as well as the change.
	least := 0.01 * math.Abs(r.ChangeMS.V)
	changed := r.Changed()
	if !changed {
		least = 0.02 * r.Before.MeanMS.V
	}
	var shown []explain.Cause
	for _, c := range r.Causes {
		if math.Abs(c.MS) > least {
			shown = append(shown, c)
		}
	}
	if len(shown) > 0 {
		text.WriteString("\n" + causeTable(shown, changed, ""))
	}
	for _, note := range r.Notes {
		text.WriteString("\n" + folded(note, ""))
	}
	return text.String()
}

// causeTable leaves out the shares of a change that is only noise.
func causeTable(causes []explain.Cause, shares bool, indent string) string {
	// The empty last cell makes every line as wide as the evidence's indent.
	rows := [][]string{{indent + "CAUSE", "SHARE", "TIME", ""}}
	for _, c := range causes {
		rows = append(rows, []string{indent + string(c.Cause), fmt.Sprintf("%4.0f%%", 100*c.Share), story.Signed(c.MS), ""})
	}
	for i := range rows {
		if !shares {
			rows[i] = slices.Delete(rows[i], 1, 2)
		}
	}
	lines := strings.Split(columns(rows), "\n")
	var text strings.Builder
	text.WriteString(bold.Render(lines[0]+"EVIDENCE") + "\n")
	for i, c := range causes {
		text.WriteString(lines[i+1] + folded(c.Evidence, strings.Repeat(" ", len(lines[0])))[len(lines[0]):])
	}
	return text.String()
}

func standingText(s *explain.Standing, r *record.Record, loc *time.Location) string {
	text := lead(s.Headline) + dateline(r, loc) + "\n" + folded(story.Of(r).Headline, "")
	if s.Simulated {
		text += "The provider was simulated, so these figures describe no real model.\n"
	}
	text += "\n" + standingDetails(s, "")
	if rows := timeline(story.Phases(r)); len(rows) > 0 {
		text += "\n" + bold.Render("Timeline") + "\n" + columns(rows)
	}
	return text
}

func standingDetails(s *explain.Standing, indent string) (text string) {
	for _, sentence := range s.Sentences {
		text += folded(sentence, indent)
	}
	if len(s.Causes) > 0 {
		// The shares of a call that was about typical would be wild.
		text += "\n" + causeTable(s.Causes, s.Differs(), indent)
	}
	return text
}
