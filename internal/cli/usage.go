package cli

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/usage"
)

func (g *globals) usage() *cobra.Command {
	var o usage.Options
	cmd := g.analysisCommand(&cobra.Command{
		Use:   "usage [FILE...]",
		Short: "Add up calls, tokens and cost by key and by tag",
		Long: "Add up calls, tokens and cost by key and by tag, and show how the keys' limits stand.\n" +
			"It reads every record of every source; of the store, the last 30 days unless --since is given.",
		Example: "  hourgate usage --since 2026-11-01 --until 2026-12-01\n  hourgate usage --key web --tag team --json",
	}, func(ctx context.Context, a *analysis) (result any, text string, err error) {
		if f := &a.calls.Filter; a.calls.Store != nil && f.Since.IsZero() {
			f.Since = cmp.Or(f.Until, a.now).Add(-usage.UsualRange).Truncate(time.Second)
		}
		o.Asked, a.calls.Budget = a.asked, math.MaxInt32 // a bill is not sampled
		r, err := usage.Run(ctx, a.calls, o)
		if err != nil {
			return nil, "", a.failed(err)
		}
		if a.calls.Store != nil {
			cfg, err := g.load(config.Options{StoreOnly: true, Allowances: true})
			if err != nil {
				return nil, "", err
			}
			if err := r.AddLimits(ctx, a.calls.Store, cfg, o.Key, a.now); err != nil {
				return nil, "", failed(err)
			}
		}
		return r, usageText(r, a.zone), nil
	})
	cmd.Flags().StringVar(&o.Key, "key", "", "only the calls of the key with this `NAME`")
	cmd.Flags().StringVar(&o.Tag, "tag", "", "list only the values of the tag with this `NAME`")
	return cmd
}

func usageText(r *usage.Result, zone *time.Location) string {
	const listedTags = 30
	var text strings.Builder
	text.WriteString(opening(r.Headline, r.Simulated, r.Notes))
	if r.Since.Valid {
		text.WriteString("From " + r.Since.V.In(zone).Format("2 Jan 2006 15:04 MST") + ".\n")
	}
	var rows [][]string
	row := func(name string, cells []string) { rows = append(rows, append([]string{printable(name)}, cells...)) }
	flush := func(first string, columns []string) {
		text.WriteString(tableUnder(append([]string{first}, columns...), rows))
		rows = nil
	}
	for _, k := range r.Keys {
		row(k.Name(), k.Cells())
	}
	flush("Key", usage.Columns)
	for _, t := range r.Tags[:min(len(r.Tags), listedTags)] {
		row(t.Name(), t.Cells())
	}
	flush("Tag", usage.Columns)
	if len(r.Tags) > listedTags {
		text.WriteString(faint.Render("These are the dearest of "+story.Count(len(r.Tags))+"; --json has them all.") + "\n")
	}
	for _, l := range r.Limits {
		row(l.Key, l.Cells(zone))
	}
	flush("Key", usage.LimitColumns)
	return text.String()
}
