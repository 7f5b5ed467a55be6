package advise

import (
	"context"
	"fmt"
	"slices"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

func reachedInVain(c *call) bool { return failed(c) || c.Outcome == record.ClientError }

// lastFailures returns the calls since the target stopped answering, if that was a day ago or more, or it never did.
// It allows a rare answer.
func (w *workload) lastFailures() []*call {
	const fewest, answerWeight = 50, 19
	since, score, best := len(w.calls), 0.0, 0.0
	for i, c := range slices.Backward(w.calls) {
		if reachedInVain(c) {
			score += c.weight
		} else if answered(c) {
			score -= answerWeight * c.weight
		}
		if score > best {
			since, best = i, score
		}
	}
	calls := w.calls[since:]
	if len(calls) < fewest || since > 0 && calls[len(calls)-1].At.Sub(calls[0].At) < day || slices.ContainsFunc(calls[len(calls)-fewest/5:], answered) {
		return nil
	}
	return calls
}

func (w *workload) isDead() bool { return w.dead != nil }

func adviseReplacement(_ context.Context, w *workload) finding {
	if !w.isDead() {
		return nothing("still answers")
	}
	lost := only(w.dead, reachedInVain)
	target, _ := commonest(lost, (*call).target)
	cause, share := commonest(lost, func(c *call) string {
		if c.Status.Valid && c.Status.V >= 400 {
			return fmt.Sprint("HTTP ", c.Status.V)
		}
		return "the outcome " + string(c.Outcome)
	})
	state := "has stopped answering"
	if len(w.calls)-len(w.dead) < fewestCalls/10 {
		state = "hardly ever answers"
	}
	a := &Advice{
		Summary: fmt.Sprintf("Replace %s, which %s", nameOf(target), state),
		Evidence: []string{
			fmt.Sprintf("Since %s, %s of the %s to %s have failed, %s of those with %s.", w.dead[0].At.In(w.Zone).Format("2 Jan 2006"),
				story.Percent(weigh(lost)/weigh(w.dead)), counted(weigh(w.dead), "call"), w.title(), story.Percent(share), cause),
			"The model may be retired, or the key or the request may no longer suit it. No backup mends that.",
		},
		Saving: Saving{
			Measure: "failed calls", Unit: Calls, Before: weigh(lost), Low: 0.8 * weigh(lost), High: weigh(lost),
			Assumptions: []string{"Another model takes the same requests, and answers four in five or more."},
		},
	}
	targets := slices.DeleteFunc(slices.Clone(w.route.Targets), func(t config.Target) bool { return t == target })
	w.setKeys(a, w.targetsKey(append(targets, someTarget)...))
	return finding{advice: a}
}
