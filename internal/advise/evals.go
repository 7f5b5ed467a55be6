package advise

import (
	"context"
	"fmt"

	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/story"
)

func adviseEvals(ctx context.Context, w *workload) finding {
	const fewestResults, slower = 20, 1.2
	evals := only(w.evals, func(c *call) bool { return !c.At.IsZero() })
	if len(evals) < fewestResults {
		return nothing("has no evals among these calls")
	}
	production, err := quality.Survey(ctx, setOf(w.calls), w.Zone, w.until)
	if err != nil || !production.HasPeak() { // only the context can end it
		return nothing("has no peak that its evals could miss")
	}
	atPeak := func(c *call) bool { return !c.At.IsZero() && production.StratumAt(c.At) == quality.Peak }
	peak, tested := only(w.calls, atPeak), weigh(only(evals, atPeak))
	if tested >= min(fewestResults, weigh(evals)*weigh(peak)/w.sums.calls/3) {
		return nothing("has evals at its peak")
	}
	stratum := commonest(evals, func(c *call) string { return production.StratumAt(c.At) })
	a := &Advice{
		Summary: fmt.Sprintf("Run the evals of %s at its peak too", w.title()),
		Evidence: []string{fmt.Sprintf("The peak (%s, %s) has %s of its calls, but %s of the %s of its evals.", production.Strata[0].When, w.Zone,
			story.Percent(weigh(peak)/w.sums.calls), story.Count(int64(tested)), counted(weigh(evals), "call"))},
		How: "Run this with your suite. `serve` then makes its calls over the next week, at the hours that users meet.", PasteIn: InShell,
		Change: "hourgate eval plan promptfooconfig.yaml --runs 12\n",
	}
	then := samples(only(w.calls, func(c *call) bool { return production.StratumAt(c.At) == stratum }), w.metric).at(0.5)
	if ratio := samples(peak, w.metric).at(0.5) / then; then > 0 && ratio >= slower {
		a.Evidence = append(a.Evidence, fmt.Sprintf("Users' median %s is %s as long at the peak as when most evals ran.", metricNames[w.metric], story.Times(ratio)))
	}
	low, high := count(peak, w.calls)
	a.Saving = Saving{
		Measure: "calls, which came at hours that no eval spoke for", Unit: Calls, Before: w.sums.calls, Low: low, High: high, paper: true,
		Assumptions: []string{"This saves no time or money. It shows whether answers are worse at the peak, which no record can."},
	}
	return finding{advice: a}
}
