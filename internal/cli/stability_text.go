package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/stability"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

func stabilityText(r *stability.Result) string {
	var text strings.Builder
	text.WriteString(reportBold(r.Summary))
	if r.Simulated {
		text.WriteString("These calls are simulated.\n")
	}
	for _, t := range r.Targets {
		text.WriteString(targetHistory(&t, "call", r.Zone))
	}
	for _, t := range r.Probes {
		text.WriteString(targetHistory(&t, "probe", r.Zone))
	}
	for i, c := range r.Promises {
		if i == 0 || c.Target != r.Promises[i-1].Target {
			fmt.Fprintf(&text, "\n%s\n", bold.Render("Promised of "+printable(c.Target)))
		}
		promise := ""
		if c.Subject != "" {
			promise = fmt.Sprintf("%s: %s. ", c.Subject.Words(), c.Promised)
		}
		verdict := map[stability.Verdict]string{stability.Kept: "kept", stability.Broken: "BROKEN", stability.CannotTell: "can't tell"}[c.Verdict]
		text.WriteString(reportWrap(fmt.Sprintf("  %-12s", verdict), promise+c.Finding))
	}
	for i, q := range r.Questions {
		if i == 0 || q.Target != r.Questions[i-1].Target {
			fmt.Fprintf(&text, "\n%s\n", bold.Render("To ask the provider of "+printable(q.Target)))
		}
		text.WriteString(reportWrap("  - ", q.Question))
	}
	for _, note := range r.Notes {
		text.WriteString("\n" + reportWrap("", note))
	}
	return text.String()
}

func targetHistory(t *stability.Target, noun, zone string) string {
	var text strings.Builder
	about := story.Plural(t.Calls, noun)
	if len(t.Days) > 0 {
		about += fmt.Sprintf(", %s to %s, %s", t.Days[0], t.Days[len(t.Days)-1], zone)
	}
	fmt.Fprintf(&text, "\n%s  %s\n", bold.Render(printable(t.Name)), faint.Render(about))
	for _, s := range t.Signals {
		text.WriteString(reportWrap("  - ", strings.Join(s.Findings, " ")))
		tested := slices.IndexFunc(s.Values, func(v stability.Value) bool { return v.Value == s.Tested })
		if tested >= 0 && s.Load[0].Verdict == stability.Follows {
			fmt.Fprintf(&text, "    %s %s %s\n", faint.Render("00:00"), bars(s.Values[tested].ByHour), faint.Render("24:00"))
		}
	}
	for _, s := range t.Speeds {
		text.WriteString(reportWrap("  - ", strings.Join(s.Findings, " ")))
	}
	return text.String()
}

// bars draws figures from 0 to their largest, two columns each. A null is a blank.
func bars(figures []record.Opt[float64]) string {
	var most float64
	for _, f := range figures {
		most = max(most, f.V)
	}
	var line strings.Builder
	for _, f := range figures {
		bar := " "
		if f.Valid && most > 0 {
			bar = barOf(f.V / most)
		}
		line.WriteString(bar + bar)
	}
	return line.String()
}
