package cli

import (
	"fmt"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/cron"
)

func cronText(r *cron.Result) string {
	var text strings.Builder
	text.WriteString(opening(r.Headline, r.Simulated, r.Basis))
	for _, e := range r.Entries {
		title := strings.TrimSuffix(fmt.Sprintf("Line %d, %s", e.Line, e.Name), ", ")
		text.WriteString("\n" + lead(fmt.Sprintf("%s: %s (%s)", title, e.Schedule, e.Timezone)) + folded(e.Summary, "  "))
		for _, note := range e.Notes {
			text.WriteString(folded(note, "  "))
		}
		if e.Better != nil {
			text.WriteString("  Better: " + bold.Render(printable(e.Better.Text)) + "\n")
		}
	}
	if len(r.Notes) > 0 {
		text.WriteString("\n")
	}
	for _, note := range r.Notes {
		text.WriteString(folded(note, "- "))
	}
	return text.String()
}
