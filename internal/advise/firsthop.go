package advise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// isShort reports whether c answered with a label or a rewritten question, and did not call a tool in a loop of its own.
func isShort(c *call) bool {
	const mostTokens = 64
	return answered(c) && c.Operation == record.Generate && c.TotalMS.Valid && c.OutputTokens.V > 0 && c.answerTokens() <= mostTokens &&
		!strings.Contains(c.FinishReason, "tool")
}

func (c *call) answerTokens() int64 { return c.OutputTokens.V - c.ThinkingTokens.V }

func adviseFirstHop(_ context.Context, w *workload) finding {
	short := only(w.calls, func(c *call) bool { return isShort(c) && c.target() == w.target && !c.At.IsZero() })
	if len(short) < fewestCalls {
		return nothing("has too few calls with short answers")
	}
	// On a busy gateway some call follows any moment, so the same is counted a while later.
	followed, byChance := w.followed(short, 0), w.followed(short, 37*time.Second)
	if weigh(followed)-weigh(byChance) < weigh(short)/2 {
		return nothing("has short answers, but no other call waits for them")
	}
	before := samples(short, record.Total)
	target, after := w.quickest(short)
	low, _ := gain(before, after, 0.5)
	if len(after) == 0 || low < 2*worthwhile*before.at(0.5) {
		return stuck("answers a first hop in %s, but no other model has been seen to be clearly faster on such prompts", story.Duration(before.at(0.5)))
	}
	a := &Advice{
		Summary: fmt.Sprintf("Send the first hop of %s to %s", w.title(), nameOf(target)),
		Evidence: []string{
			fmt.Sprintf("%s have a median answer of %s. After %s of them another call starts at once, against %s by chance, so the user waits for both.",
				counted(weigh(short), "call"), counted(measured(short, func(c *call) float64 { return float64(c.answerTokens()) }).at(0.5), "token"),
				story.Percent(weigh(followed)/weigh(short)), story.Percent(weigh(byChance)/weigh(short))),
			fmt.Sprintf("They take %s at the median. By its calls with such prompts, %s would take %s.", story.Duration(before.at(0.5)), nameOf(target), story.Duration(after.at(0.5))),
		},
		Saving: Saving{
			Measure: "median first hop", Unit: MS, Before: before.at(0.5), Low: min(low, before.at(0.5)-after.at(0.75)), High: before.at(0.5) - after.at(0.25), reach: weigh(followed),
			Assumptions: []string{"Its short answers are as good. Check that with an eval.", "Its median for this hop is within the middle half of what it has shown."},
		},
	}
	fallbacks := w.without(w.route.All(), target)
	if len(fallbacks) == 0 {
		fallbacks = []config.Target{w.target}
	}
	keys := []string{w.targetsKey(target), "fallbacks: " + w.list(fallbacks...)}
	if w.routed && weigh(short) >= 0.9*weigh(only(w.calls, answered)) && w.route.DegradeTo != w.known(target) {
		w.setKeys(a, keys...)
	} else {
		a.setRoute("Add this route to the config, and have that hop ask for it as its model.", w.newRoute("first-hop"), keys...)
	}
	return finding{advice: a}
}

// newRoute returns a name like the one given, that neither the config nor other advice has.
func (h *history) newRoute(like string) string {
	name := like
	for n := 2; len(h.Config.Routes[name].Targets) > 0 || slices.Contains(h.coined, name); n++ {
		name = fmt.Sprint(like, "-", n)
	}
	h.coined = append(h.coined, name)
	return name
}

// followed returns the calls at whose end, or some time after it, their caller began a different one.
func (h *history) followed(calls []*call, after time.Duration) []*call {
	const early, late, mostLooked = 50 * time.Millisecond, time.Second, 200
	return only(calls, func(c *call) bool {
		end := c.At.Add(record.FromMillis(c.TotalMS.V) + after)
		next := h.traffic[sort.Search(len(h.traffic), func(i int) bool { return h.traffic[i].At.After(end.Add(-early)) }):]
		for _, n := range next[:min(len(next), mostLooked)] {
			if n.At.After(end.Add(late)) {
				break
			}
			// A like call that follows is a loop, in which no user waits for a second answer.
			if n.Session == c.Session && n.Key == c.Key && n.Operation == c.Operation && answered(n) && !isShort(n) {
				return true
			}
		}
		return false
	})
}

// quickest returns the other target that would answer short calls soonest, and its times for them.
func (w *workload) quickest(short []*call) (best config.Target, times points) {
	const fewest = 30
	typical := slices.SortedStableFunc(slices.Values(short), func(a, b *call) int { return cmp.Compare(a.uncached().V, b.uncached().V) })[len(short)/2]
	tokens := measured(short, func(c *call) float64 { return float64(c.answerTokens()) }).at(0.5)
	for s, calls := range w.served {
		if !w.isOther(s) || !w.stillAnswers(s) {
			continue
		}
		var theirs []point
		for _, c := range calls {
			switch {
			case !answered(c) || !near(typical.uncached(), c.uncached(), promptFloor):
			case isShort(c):
				theirs = append(theirs, c.point(c.TotalMS.V))
			case c.FirstAnswerMS.Valid && c.TokensPerS.V > 0:
				theirs = append(theirs, c.point(c.FirstAnswerMS.V+1000*tokens/c.TokensPerS.V))
			}
		}
		if t := ordered(theirs); len(t) >= fewest && (times == nil || cmp.Or(cmp.Compare(t.at(0.5), times.at(0.5)), cmp.Compare(s.String(), best.String())) < 0) {
			best, times = s.Target, t
		}
	}
	return best, times
}
