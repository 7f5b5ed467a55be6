package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/forecast"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

func (g *globals) forecast() *cobra.Command {
	var metric, horizon string
	cmd := g.analysisCommand(&cobra.Command{
		Use:   "forecast [FILE...]",
		Short: "Forecast each target's latency and failures, hour by hour",
		Long: "Forecast p50, p95 and the failure rate of each target for the coming hours, from its\n" +
			"recent level and its last six weeks. For old logs, the forecast starts where they end.",
		Example: "  hourgate forecast --metric first_answer\n" +
			"  hourgate forecast calls.csv --model gpt-5.5 --horizon 3d",
	}, func(ctx context.Context, a *analysis) (result any, text string, err error) {
		o := forecast.Options{Now: a.now, Zone: a.zone}
		if o.Metric, err = oneOf("--metric", metric, record.Metrics); err != nil {
			return nil, "", err
		}
		if o.Horizon, err = config.ParseDuration(horizon); err == nil {
			err = forecast.CheckHorizon(o.Horizon)
		}
		if err != nil {
			return nil, "", fmt.Errorf("--horizon %q: %w", horizon, err)
		}
		r, err := forecast.Run(ctx, a.calls, o)
		if err != nil {
			return nil, "", a.failed(err)
		}
		return r, forecastText(r), nil
	})
	cmd.Flags().StringVar(&metric, "metric", "", "the `METRIC`: "+words(record.Metrics)+" (default total)")
	cmd.Flags().StringVar(&horizon, "horizon", "24h", "how far to look ahead: a `DURATION` from 1h to 14d")
	return cmd
}

// listedTargets is the most targets or pools that a terminal is shown.
const listedTargets = 20

func forecastText(r *forecast.Result) string {
	var text strings.Builder
	text.WriteString(opening(r.Headline, r.Simulated, r.Notes))
	for _, t := range r.Targets[:min(len(r.Targets), listedTargets)] {
		text.WriteString("\n" + lead(t.Name()) + folded(t.Summary, "  "))
		if len(r.Targets) == 1 {
			text.WriteString("\n" + forecastHours(r, t) + "\n" + folded("In the first hour: "+t.Hours[0].Reason+".", ""))
		} else if t.Best != nil {
			text.WriteString(forecastStrip(r, t))
		}
	}
	if more := len(r.Targets) - listedTargets; more > 0 {
		text.WriteString("\n--json has " + story.Plural(more, "more target") + ".\n")
	}
	if len(r.Targets) > 1 {
		text.WriteString("\n" + faint.Render("Choose one with --model to see its hours.") + "\n")
	}
	return text.String()
}

// slowEnds returns those of a target's hours, each as a share of the largest.
func slowEnds(t *forecast.Target) []float64 {
	shares := make([]float64, len(t.Hours))
	for i, h := range t.Hours {
		shares[i] = h.SlowEnd().V
	}
	if most := slices.Max(shares); most > 0 {
		for i := range shares {
			shares[i] /= most
		}
	}
	return shares
}

// forecastStrip draws a day on each line, with a bar for each hour.
func forecastStrip(r *forecast.Result, t *forecast.Target) string {
	var text strings.Builder
	for i, share := range slowEnds(t) {
		if i%24 == 0 {
			text.WriteString("  " + faint.Render(r.Label(t.Hours[i].At)) + " ")
		}
		text.WriteString(strings.Repeat(barOf(share), 2))
		if i%24 == 23 || i == len(t.Hours)-1 {
			text.WriteString(" " + faint.Render(r.Label(t.Hours[i].At)) + "\n")
		}
	}
	return text.String()
}

func forecastHours(r *forecast.Result, t *forecast.Target) string {
	slow := strings.ToUpper(r.SlowEndName())
	rows := [][]string{{"HOUR", "P50", slow, "USUAL " + slow, "FAILING"}}
	for i, share := range slowEnds(t) {
		h := t.Hours[i]
		bar := strings.Repeat("█", int(20*share+0.5))
		switch {
		case h.Thin:
			bar = strings.TrimSpace(strings.ReplaceAll(bar, "█", "░") + " thin")
		case t.Best != nil && h.At.Equal(t.Best.At):
			bar += " best"
		case t.Worst != nil && h.At.Equal(t.Worst.At):
			bar += " worst"
		}
		rows = append(rows, []string{
			r.Label(h.At), orAbsent(h.Median(), r.Format), orAbsent(h.SlowEnd(), r.Format), orAbsent(h.Usual.SlowEnd(), r.Format),
			story.Percent(h.FailureRate.V), bar,
		})
	}
	return table(rows)
}
