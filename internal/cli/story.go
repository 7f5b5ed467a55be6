package cli

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/explain"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// tell draws a record's story for a terminal.
func tell(r *record.Record, standing *explain.Standing, loc *time.Location) string {
	s := story.Of(r)
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n%s\n", bold.Render(printable(s.Headline)), dateline(r, loc))
	for _, sentence := range s.Sentences {
		text.WriteString(folded(sentence, ""))
	}
	section := func(title string, rows [][]string) {
		if len(rows) > 0 {
			fmt.Fprintf(&text, "\n%s\n%s", bold.Render(title), columns(rows))
		}
	}
	section("Timeline", timeline(s.Phases))
	fmt.Fprintf(&text, "\n%s\n%s%s", bold.Render("Its hour and its peers"), folded(standing.Headline, "  "), standingDetails(standing, "  "))
	var attempts [][]string
	for _, a := range s.Attempts {
		if a.Detail != "" {
			a.Summary += " (" + a.Detail + ")"
		}
		attempts = append(attempts, []string{"  " + a.Title, a.Target, strings.TrimSuffix(a.Summary+": "+a.Error, ": ")})
	}
	section("Attempts", attempts)
	for _, part := range s.Sections {
		var rows [][]string
		for _, fact := range part.Facts {
			rows = append(rows, []string{"  " + fact.Name, fact.Value})
		}
		section(part.Title, rows)
	}
	return text.String()
}

func dateline(r *record.Record, loc *time.Location) string {
	return faint.Render(printable(r.ID)+", "+r.At.In(loc).Format("Monday 2 January 2006 at 15:04:05 MST")) + "\n"
}

// timeline draws each phase as a bar, on one scale.
func timeline(phases []story.Phase) (rows [][]string) {
	const width = 40
	for _, p := range phases {
		start, end := phases[0].StartMS, phases[len(phases)-1].EndMS
		column := func(ms float64) int { return int(math.Round(width * (ms - start) / (end - start))) }
		bar := strings.Repeat("█", column(p.EndMS)-column(p.StartMS))
		if bar == "" {
			bar = "▏"
		}
		rows = append(rows, []string{"  " + p.Label, story.Duration(p.MS()), strings.Repeat(" ", column(p.StartMS)) + bar})
	}
	return rows
}
