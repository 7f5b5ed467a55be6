package advise

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

func reachedInVain(c *call) bool { return failed(c) || c.Outcome == record.ClientError }

// lastFailures returns the calls since a target stopped answering, or nil. It allows a rare answer.
func lastFailures(calls []*call) []*call {
	const fewest, answerWeight = 50, 19
	since, score, best := len(calls), 0.0, 0.0
	for i, c := range slices.Backward(calls) {
		if reachedInVain(c) {
			score += c.weight
		} else if answered(c) {
			score -= answerWeight * c.weight
		}
		if score > best {
			since, best = i, score
		}
	}
	if calls = calls[since:]; len(calls) < fewest || slices.ContainsFunc(calls[len(calls)-fewest/5:], answered) {
		return nil
	}
	return calls
}

// downSince returns when its failures began, or the zero time. Calls with no time come first.
func (w *workload) downSince() time.Time {
	if i := slices.IndexFunc(w.down, func(c *call) bool { return !c.At.IsZero() }); i >= 0 {
		return w.down[i].At
	}
	return time.Time{}
}

// isDead reports whether it has failed for longer than an outage lasts.
func (w *workload) isDead() bool {
	return w.down != nil && w.down[len(w.down)-1].At.Sub(w.downSince()) >= day
}

func adviseReplacement(_ context.Context, w *workload) finding {
	if w.down == nil {
		return nothing("still answers")
	}
	lost := only(w.down, reachedInVain)
	target := commonest(lost, (*call).target)
	cause := commonest(lost, causeOf)
	failures := fmt.Sprintf("%s of its last %s, most often with %v", story.Percent(weigh(lost)/weigh(w.down)), counted(weigh(w.down), "call"), cause)
	gone := slices.DeleteFunc(w.route.All(), func(t config.Target) bool { return t.Model != w.known(target).Model })
	switch {
	case !w.isDead():
		return stuck("failed on %s. They span less than a day, so it may be an outage", failures)
	case w.configured() && len(gone) == 0 && target.Model != "":
		return nothing("no longer goes to %s, which had stopped answering", nameOf(target))
	case slices.Contains(gone, w.known(target)):
		gone = []config.Target{w.known(target)}
	}
	state := "has stopped answering"
	if len(w.calls)-len(w.down) < fewestCalls/10 {
		state = "hardly ever answers"
	}
	summary, reason := cause.remedy()
	a := &Advice{
		Summary:  fmt.Sprintf(summary, cmp.Or(story.Target(target.Provider, target.Model), w.title()), state),
		Evidence: []string{fmt.Sprintf("Since %s, %s has failed on %s.", w.downSince().In(w.Zone).Format(dateForm), w.title(), failures), reason},
		Saving: Saving{
			Measure: "failed calls", Unit: Calls, Before: weigh(lost), Low: 0.8 * weigh(lost), High: weigh(lost),
			Assumptions: []string{"Another model takes the same requests, and answers four in five or more."},
		},
	}
	w.setKeys(a, w.targetKeys(append(w.without(w.route.Targets, gone...), someTarget), gone...)...)
	return finding{advice: a}
}

// A cause is the status of a failure, or else its outcome.
type cause struct {
	status  int64
	outcome record.Outcome
}

func causeOf(c *call) cause {
	if c.Status.V >= http.StatusBadRequest {
		return cause{status: c.Status.V}
	}
	return cause{outcome: c.Outcome}
}

func (c cause) String() string {
	if c.status != 0 {
		return fmt.Sprint("HTTP ", c.status)
	}
	return "the outcome " + string(c.outcome)
}

// remedy returns the format of a summary, which takes the target and its state, and a line of evidence.
func (c cause) remedy() (summary, reason string) {
	switch {
	case c.status == http.StatusUnauthorized, c.status == http.StatusForbidden:
		return "Check the key for %s, which %s", "That points to a key that has expired, or may not use the model. If it is in order, replace the model."
	case c.status == http.StatusPaymentRequired, c.status == http.StatusTooManyRequests, c.outcome == record.RateLimited:
		return "Check the quota for %s, which %s", "That points to a quota or a balance that has run out. If it has not, replace the model."
	}
	return "Replace %s, which %s", "That is longer than most outages. The model may be retired, or the requests may no longer suit it."
}
