//go:build bench

package week

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// A measure is one figure of a run.
type measure struct {
	name   string
	format string
	of     func(*run) float64
}

func percent(name string, k kind, wanted func(time.Duration) bool, holds func(result) bool) measure {
	return measure{name, "%.1f", func(r *run) float64 { return 100 * r.share(k, wanted, holds) }}
}

func costOf(name string, kinds ...kind) measure {
	return measure{name, "%.2f", func(r *run) float64 { return r.cost(kinds...) }}
}

var (
	peakP95    = measure{"Chat's p95 at the peak, s", "%.2f", func(r *run) float64 { return r.p95(nearPeak) }}
	weekP95    = measure{"Chat's p95 all week, s", "%.2f", func(r *run) float64 { return r.p95(allWeek) }}
	deadlines  = percent("Deadlines met, %", reasoning, allWeek, inTime)
	jobsInTime = percent("Jobs in time, %", job, allWeek, inTime)
	cost       = costOf("Cost, $", chat, reasoning, job)
	liveCost   = costOf("Cost of live calls, $", chat, reasoning)
	chatCost   = costOf("Cost of chat, $", chat)
	restCost   = costOf("Cost of chat and jobs, $", chat, job)
	jobShare   = measure{"Jobs' share of the cost, %", "%.1f", func(r *run) float64 { return 100 * r.cost(job) / cost.of(r) }}

	measures = []measure{
		peakP95, weekP95,
		percent("Chat's goodput, %", chat, allWeek, inTime),
		percent("Chat's goodput at the peak, %", chat, nearPeak, inTime),
		percent("Chat's goodput in the outage, %", chat, inOutage, inTime),
		{"Chat that failed, %", "%.2f", func(r *run) float64 {
			return 100 * r.share(chat, allWeek, func(r result) bool { return math.IsInf(r.firstAnswer, 1) })
		}},
		deadlines,
		percent("Met with all its thinking, %", reasoning, allWeek, func(r result) bool { return r.inTime && !r.stinted }),
		percent("Degraded, %", reasoning, allWeek, func(r result) bool { return r.degraded }),
		{"Thinking billed, tokens", "%.0f", (*run).thinkingBilled},
		{"Thinking in time, tokens", "%.0f", (*run).thinkingUsed},
		jobsInTime,
		{"A job's median call, s", "%.1f", (*run).jobCall},
		cost, liveCost, restCost, chatCost, costOf("Cost of reasoning, $", reasoning), costOf("Cost of jobs, $", job), jobShare,
	}
)

// A spread is a figure for each seed.
type spread []float64

func (m measure) over(runs []*run) (s spread) {
	for _, r := range runs {
		s = append(s, m.of(r))
	}
	return s
}

// change compares each run with its rival of the same seed, in percent.
func (m measure) change(runs, rivals []*run) (s spread) {
	for i, r := range runs {
		s = append(s, 100*(m.of(r)/m.of(rivals[i])-1))
	}
	return s
}

func (s spread) median() float64 { return quantile(s, 0.5) }

// text gives the median and the range.
func (s spread) text(format string) string {
	if math.IsNaN(s.median()) {
		return ""
	}
	text, least, most := fmt.Sprintf(format, s.median()), fmt.Sprintf(format, slices.Min(s)), fmt.Sprintf(format, slices.Max(s))
	if least == most {
		return text
	}
	return fmt.Sprintf("%s (%s to %s)", text, least, most)
}

// table has a row for each measure and a column for each arm, in Markdown.
func table(arms []arm, rows []measure, cell func(measure, arm) string) string {
	var b strings.Builder
	line := func(first string, cell func(arm) string) {
		fmt.Fprintf(&b, "| %s |", first)
		for _, a := range arms {
			fmt.Fprintf(&b, " %s |", cell(a))
		}
		b.WriteByte('\n')
	}
	line("", func(a arm) string { return a.name })
	line("---", func(arm) string { return "---" })
	for _, m := range rows {
		line(m.name, func(a arm) string { return cell(m, a) })
	}
	return b.String()
}
