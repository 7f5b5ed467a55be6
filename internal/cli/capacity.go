package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/capacity"
	"github.com/hourgate/hourgate/internal/insight/story"
)

func (g *globals) capacity() *cobra.Command {
	o := capacity.DefaultOptions(nil)
	var by, wait string
	cmd := g.analysisCommand(&cobra.Command{
		Use:   "capacity [FILE...]",
		Short: "Say how many workers the peak hour needs",
		Long: "Find how many workers, each carrying one call at a time, the traffic needs: by replaying\n" +
			"its real arrivals, and from the p95 duration, beside what the mean would have suggested.",
		Example: "  hourgate capacity --since 14d\n" +
			"  hourgate capacity calls.csv --growth 2 --wait 250ms --percentile 99\n" +
			"  hourgate capacity --route assistant --workers 32",
	}, func(ctx context.Context, a *analysis) (result any, text string, err error) {
		o.Zone = a.zone
		if o.By, err = oneOf("--by", by, capacity.Splits); err != nil {
			return nil, "", err
		}
		if o.Wait, err = config.ParseDuration(wait); err != nil {
			return nil, "", fmt.Errorf("--wait %q: %w", wait, err)
		}
		if err := o.Check(); err != nil {
			return nil, "", err
		}
		r, err := capacity.Run(ctx, a.calls, o)
		if errors.Is(err, capacity.ErrTooLong) {
			return nil, "", err
		} else if err != nil {
			return nil, "", a.failed(err)
		}
		return r, capacityText(r, o.Workers), nil
	})
	flags := cmd.Flags()
	flags.StringVar(&wait, "wait", o.Wait.String(), "the `DURATION` that a call may wait for a worker")
	flags.Float64Var(&o.Percentile, "percentile", o.Percentile, "the `PERCENT` of each hour's calls that must wait no longer")
	flags.Float64Var(&o.Growth, "growth", o.Growth, "multiply the rate of calls by this `FACTOR`")
	flags.IntVar(&o.Workers, "workers", 0, "also try this `NUMBER` of workers")
	flags.StringVar(&by, "by", "", "size a pool for each `KIND`: "+words(capacity.Splits)+" (default a call's route, else its target)")
	return cmd
}

func capacityText(r *capacity.Result, asked int) string {
	var text strings.Builder
	text.WriteString(lead(r.Headline))
	if r.Simulated {
		text.WriteString("The calls are simulated, so these figures describe no real traffic.\n")
	}
	if len(r.Findings) > 0 {
		text.WriteString("\n")
	}
	for _, finding := range r.Findings {
		text.WriteString(folded(finding, "- "))
	}
	if r.Overall != nil && len(r.Overall.Trials) > 0 {
		text.WriteString("\n" + trialTable(r, asked))
	}
	if len(r.Pools) > 1 {
		text.WriteString("\n" + poolTable(r.Pools))
	}
	for _, note := range r.Notes {
		text.WriteString("\n" + folded(note, ""))
	}
	return text.String()
}

func trialTable(r *capacity.Result, asked int) string {
	p := r.Overall
	marks := map[int][]string{}
	mark := func(workers int, name string) { marks[workers] = append(marks[workers], name) }
	mark(p.ByReplay.V, "needed")
	mark(p.ByMean, "by the mean")
	mark(p.ByP95.V, "by p95")
	mark(p.PeakInFlight.V, "most in flight")
	mark(asked, "asked")
	rows := [][]string{{"WORKERS", fmt.Sprintf("WORST HOUR'S P%g WAIT", r.Percentile), "LONGEST WAIT", "LATE CALLS"}}
	for _, t := range p.Trials {
		row := []string{story.Count(t.Workers), story.Duration(t.WaitMS), story.Duration(t.MaxWaitMS), story.Count(t.Late)}
		if names := marks[t.Workers]; names != nil {
			row = append(row, "← "+strings.Join(names, ", "))
		}
		rows = append(rows, row)
	}
	return table(rows)
}

func poolTable(pools []*capacity.Pool) string {
	rows := [][]string{{"POOL", "PEAK HOUR", "BY MEAN", "BY P95", "NEEDED", "MOST IN FLIGHT"}}
	for _, p := range pools[:min(len(pools), listedTargets)] {
		rows = append(rows, []string{
			p.Name, p.Peak.At.Format("2 Jan 15:04"), story.Count(p.ByMean),
			orAbsent(p.ByP95, story.Count), orAbsent(p.ByReplay, story.Count), orAbsent(p.PeakInFlight, story.Count),
		})
	}
	if more := len(pools) - listedTargets; more > 0 {
		return table(rows) + "--json has " + story.Plural(more, "more pool") + ".\n"
	}
	return table(rows)
}
