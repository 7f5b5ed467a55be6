package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/insight/cache"
	"github.com/hourgate/hourgate/internal/insight/story"
)

func (g *globals) cache() *cobra.Command {
	return g.analysisCommand(&cobra.Command{
		Use:   "cache [FILE...]",
		Short: "Show the prompt caches' hit rate, and what a cold one costs",
		Long: "Show the hit rate of the providers' prompt caches and the cold penalty, by hour and by prefix,\n" +
			"and name the callers whose tools or system prompt keep changing.",
		Example: "  hourgate cache --since 7d\n  hourgate cache calls.jsonl --route assistant --json",
	}, func(ctx context.Context, a *analysis) (result any, text string, err error) {
		r, err := cache.Run(ctx, a.calls, cache.Options{Zone: a.zone, Price: a.cfg.Price})
		if err != nil {
			return nil, "", a.failed(err)
		}
		return r, cacheText(r), nil
	})
}

func cacheText(r *cache.Result) string {
	const listed = 10
	var text strings.Builder
	text.WriteString(opening(r.Headline, r.Simulated, r.Notes))
	for _, c := range r.Changing[:min(len(r.Changing), listed)] {
		text.WriteString("\n" + lead(c.Title()) + folded(c.Summary+" "+c.Remedy, "  "))
		text.WriteString(folded("Two calls to compare: "+story.List(c.Examples, "and"), "  "))
	}
	figures := func(f cache.Figures) []string {
		return []string{story.Count(f.Requests), orAbsent(f.HitRate, story.Percent), orAbsent(f.WarmMS, story.Duration), orAbsent(f.PenaltyMS, story.Signed)}
	}
	hours := [][]string{{"HOUR", "CALLS", "HIT RATE", "WARM", "COLD PENALTY", ""}}
	for hour, f := range r.Hours {
		if f.Requests > 0 {
			hours = append(hours, append(append([]string{story.Clock(hour)}, figures(f)...), strings.Repeat("█", int(20*f.HitRate.V+0.5))))
		}
	}
	if len(hours) > 1 {
		hours[0][len(hours[0])-1] = "(" + r.Zone + ")"
		text.WriteString("\n" + table(hours))
	}
	prefixes := [][]string{{"PREFIX", "TOKENS", "CALLS", "HIT RATE", "WARM", "COLD PENALTY", "LOST"}}
	for _, p := range r.Prefixes[:min(len(r.Prefixes), listed)] {
		prefixes = append(prefixes, append(append([]string{p.Name(), story.Count(p.Tokens)}, figures(p.Figures)...), orAbsent(p.LostUSD, story.Dollars)))
	}
	if len(prefixes) > 1 {
		text.WriteString("\n" + table(prefixes) + "\n" + faint.Render("Times are of the first token. --json has more prefixes, and each one's hours.") + "\n")
	}
	return text.String()
}
