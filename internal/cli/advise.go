package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/advise"
	"github.com/hourgate/hourgate/internal/insight/story"
)

func (g *globals) advise() *cobra.Command {
	var all bool
	cmd := g.analysisCommand(&cobra.Command{
		Use:   "advise [FILE...]",
		Short: "Say what to change, and what it would have saved",
		Long: "Rank the changes that these calls support. Each has its evidence, what it would have saved on the same\n" +
			"calls, and the config or headers to paste. Nothing is changed, and no provider is called.",
		Example: "  hourgate advise --since 14d\n  hourgate advise calls.csv --model gpt-5-mini",
	}, func(ctx context.Context, a *analysis) (result any, text string, err error) {
		r, err := advise.Run(ctx, a.calls, advise.Options{Config: a.cfg, Zone: a.zone, Asked: a.asked})
		if err != nil {
			return nil, "", a.failed(err)
		}
		return r, adviceText(r, all), nil
	})
	cmd.Flags().BoolVar(&all, "all", false, "print every change in full, and why nothing else is advised")
	return cmd
}

func adviceText(r *advise.Result, all bool) string {
	const inFull = 5
	var text strings.Builder
	text.WriteString(opening(r.Headline, r.Simulated, r.Notes))
	for i, a := range r.Advice {
		if i <= inFull || all {
			text.WriteString("\n")
		}
		text.WriteString(lead(fmt.Sprintf("%d. %s", i+1, a.Summary)))
		if i < inFull || all {
			text.WriteString(adviceInFull(&a))
		} else {
			text.WriteString(labelled("Saves", a.Saving.Text))
		}
	}
	var silent []string
	heading := "\n" + lead("No advice on")
	for _, s := range r.NoAdvice {
		if !all && !s.Notable && len(r.Advice) > 0 {
			silent = append(silent, strings.ToLower(s.Topic[:1])+s.Topic[1:])
			continue
		}
		text.WriteString(heading + "  " + s.Topic + "\n" + styled(faint, folded(s.Reason, "    ")))
		heading = ""
	}
	if len(silent) > 0 {
		text.WriteString("\n" + styled(faint, folded("The calls support nothing on "+story.List(silent, "or")+". --all says why.", "")))
	}
	return text.String()
}

func adviceInFull(a *advise.Advice) string {
	var text strings.Builder
	text.WriteString(labelled("Why", a.Evidence...))
	for _, s := range a.Savings() {
		text.WriteString(labelled("Saves", s.Text) + styled(faint, labelled("", s.Assumptions...)))
	}
	text.WriteString(labelled("How", a.How) + "\n")
	for line := range strings.Lines(a.Change) {
		text.WriteString(adviceIndent + printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return text.String()
}

const adviceIndent = "          "

// labelled folds sentences, each from a line of its own, with a label in the margin of the first.
func labelled(label string, sentences ...string) (text string) {
	for _, s := range sentences {
		text += folded(s, adviceIndent)
	}
	return fmt.Sprintf("   %-7s", label) + strings.TrimPrefix(text, adviceIndent)
}
