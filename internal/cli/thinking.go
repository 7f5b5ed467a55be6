package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/thinking"
)

func (g *globals) thinking() *cobra.Command {
	return g.analysisCommand(&cobra.Command{
		Use:   "thinking [FILE...]",
		Short: "Show how long models think, and how deadlines fare",
		Long: "Show the length of thinking, the wait for the first answer, and the deadlines that were met,\n" +
			"degraded and missed, by effort and by hour; and what abandoned thinking cost.",
		Example: "  hourgate thinking --since 7d\n  hourgate thinking --route solver --json",
	}, func(ctx context.Context, a *analysis) (any, string, error) {
		r, err := thinking.Run(ctx, a.calls, a.zone)
		if err != nil {
			return nil, "", a.failed(err)
		}
		return r, thinkingText(r), nil
	})
}

func thinkingText(r *thinking.Result) string {
	const listed = 10
	var text strings.Builder
	text.WriteString(opening(r.Headline, r.Simulated, r.Notes))
	section := func(head []string, rows [][]string) { text.WriteString(tableUnder(head, rows)) }
	section(r.BySetting(absent))
	section(r.ByHour(absent))

	var losses, routes, examples [][]string
	for _, c := range r.Losses() {
		losses = append(losses, []string{c.Meaning, story.Count(c.Attempts), story.Count(c.Tokens), c.Cost()})
	}
	section([]string{"Thinking that led to no answer", "Attempts", "Tokens", "Cost"}, losses)
	for _, g := range r.Routes[:min(len(r.Routes), listed)] {
		routes = append(routes, g.Brief(absent))
	}
	if len(routes) > 1 {
		section(thinking.BriefHead(), routes)
	}
	for _, e := range r.Examples {
		examples = append(examples, []string{e.ID, e.Headline})
	}
	section([]string{"Calls to look at"}, examples)
	if r.Requests > 0 {
		text.WriteString("\n" + faint.Render(printable("Thinking, in tokens, and the first answer are medians. Hours are in "+r.Timezone+".")) + "\n")
	}
	return text.String()
}
