package advise

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// roundDeadlines are in seconds.
var roundDeadlines = []float64{10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600, 900, 1800}

// thinkingMS returns how much of an answered call's time went on thinking.
func (c *call) thinkingMS() float64 {
	switch {
	case c.Thinking != record.HiddenThinking && c.FirstTokenMS.Valid && c.FirstAnswerMS.V > c.FirstTokenMS.V:
		return c.FirstAnswerMS.V - c.FirstTokenMS.V
	case c.OutputTokens.V > 0:
		return c.TotalMS.V * min(float64(c.ThinkingTokens.V)/float64(c.OutputTokens.V), 1)
	}
	return 0
}

func adviseDeadline(_ context.Context, w *workload) finding {
	const longTail, leastCut = 2.5, 1.3
	calls := only(w.calls, func(c *call) bool { return answered(c) && c.TotalMS.Valid && !c.DeadlineMS.Valid })
	switch {
	case w.route.Deadline > 0 || weigh(calls) < weigh(only(w.calls, func(c *call) bool { return c.DeadlineMS.Valid })):
		return nothing("already has a deadline")
	case len(only(calls, func(c *call) bool { return c.thinkingMS() > 0 })) < fewestCalls:
		return nothing("has too few calls that are known to have thought")
	}
	if offline, _ := w.unattended(); weigh(offline) > weigh(calls)/2 {
		return nothing("looks like work that nobody waits for")
	}
	before := samples(calls, record.Total)
	bare := measured(calls, func(c *call) float64 { return c.TotalMS.V - c.thinkingMS() })
	// Three calls in four fit as they are, and the slowest answer leaves as much time again to think.
	i := slices.IndexFunc(roundDeadlines, func(s float64) bool { return 1000*s >= max(before.at(0.75), 2*bare.at(tail)) })
	if i < 0 || before.at(tail) < max(longTail*before.at(0.5), leastCut*1000*roundDeadlines[i]) {
		return nothing("has no long tail that thinking explains")
	}
	deadline := time.Duration(roundDeadlines[i]) * time.Second
	ms, knobs := record.Millis(deadline).V, w.rules().Thinking
	if !knobs.Known() && !slices.ContainsFunc(calls, func(c *call) bool { return c.Effort != "" }) {
		return stuck("thinks for so long that its p95 is %s, but no way to limit the thinking of %s is known; describe it under `models`",
			story.Duration(before.at(tail)), nameOf(w.target))
	}
	late := only(calls, func(c *call) bool { return c.TotalMS.V > ms })
	least, _ := interval(func(d draw) float64 { return before.drawnAt(tail, d) }, before)
	_, most := gain(before, bare, tail)
	a := &Advice{
		Summary: fmt.Sprintf("Give %s a deadline of %s", w.title(), setting(deadline)),
		Evidence: append([]string{
			fmt.Sprintf("The median call takes %s, and the p95 %s. Without thinking, the p95 would be %s.",
				story.Duration(before.at(0.5)), story.Duration(before.at(tail)), story.Duration(bare.at(tail))),
			fmt.Sprintf("%s of %s took over %s.", story.Percent(weigh(late)/weigh(calls)), counted(weigh(calls), "call"), setting(deadline)),
		}, byEffort(calls)...),
		Saving: Saving{
			Measure: "p95 total time", Unit: MS, Before: before.at(tail), Low: least - ms, High: most, reach: weigh(calls),
			Assumptions: []string{
				"Answers are good enough with less thinking. `hourgate eval run --efforts` shows what that costs in score.",
				"At least: the p95 falls to the deadline, which about one call in 100 misses. At most: no thinking fits.",
			},
		},
		How: "Hourgate then sets each call's effort or thinking budget to fit. With `degrade_to`, a quicker model answers those that would still be late.",
	}
	if cost := w.thinkingCost(calls, ms); cost.Unit == USD && cost.High > 0 {
		a.Also = []Saving{cost}
	}
	if w.configured() {
		w.setKeys(a, "deadline: "+setting(deadline))
	} else {
		a.setHeaders("Send this header with the calls. "+a.How, "Hourgate-Deadline: "+setting(deadline))
	}
	return finding{advice: a}
}

func (w *workload) thinkingCost(calls []*call, deadlineMS float64) Saving {
	return w.suppose(calls, func(c *call) (least, most record.Usage) {
		least, most = c.Usage, c.Usage
		if over := c.TotalMS.V - deadlineMS; over > 0 && c.thinkingMS() > 0 {
			least.OutputTokens.V -= int64(float64(c.ThinkingTokens.V) * min(over/c.thinkingMS(), 1))
		}
		most.OutputTokens.V -= c.ThinkingTokens.V
		return least, most
	}).saving("At least: only the thinking past the deadline goes. At most: all of it does.")
}

// byEffort sets the efforts that calls asked for side by side, if there were several.
func byEffort(calls []*call) []string {
	var parts []string
	for _, same := range groups(calls, func(c *call) string { return c.Effort }) {
		if same[0].Effort != "" && len(same) >= fewestCalls/2 {
			parts = append(parts, fmt.Sprintf("%s at %s", story.Duration(samples(same, record.Total).at(tail)), same[0].Effort))
		}
	}
	if len(parts) < 2 {
		return nil
	}
	return []string{"By effort, the p95 is " + story.List(parts, "and") + "."}
}
