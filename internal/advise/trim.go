package advise

import (
	"context"
	"fmt"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

func adviseTrimming(_ context.Context, w *workload) finding {
	// A prompt is long if it is far over both the usual one and what a few pages take.
	const leastLimit, overUsual, longTail, fewestLong = 8000, 2, 4, 20
	calls := only(w.calls, func(c *call) bool { return answered(c) && c.InputTokens.Valid })
	sizes := measured(calls, inputOf)
	usual := sizes.at(0.5)
	limit := roundUp(max(overUsual*usual, leastLimit))
	long := only(calls, func(c *call) bool { return inputOf(c) > limit })
	if w.operation != record.Generate || len(long) < fewestLong || sizes.at(tail) < max(longTail*usual, 1.5*limit) {
		return nothing("has no tail of prompts far longer than its usual one")
	}
	x := w.suppose(long, func(c *call) (least, most record.Usage) { return trimmed(c, limit, 0.8), trimmed(c, 0.75*limit, 1) })
	a := &Advice{
		Summary: fmt.Sprintf("Keep the prompts of %s under %s", w.title(), counted(limit, "token")),
		Evidence: []string{fmt.Sprintf("The median prompt has %s, but %s of the calls have over %s, and hold %s of all input.", counted(usual, "token"),
			story.Percent(x.paid.calls/weigh(calls)), story.Count(int64(limit)), story.Percent(x.paid.tokens/w.sums.tokens))},
		Saving: x.saving("The answers do not need what is dropped. Check that with an eval.",
			"At least: each long prompt is cut to the limit, and a fifth of what was cached goes cold.",
			"At most: each is cut to three quarters of the limit, and stays as warm as it was."),
		Also: w.timeSaving(x),
	}
	if all := map[Unit]float64{USD: w.sums.usd, Tokens: w.sums.tokens}; a.Saving.Low < worthwhile*all[a.Saving.Unit] {
		return nothing("has some long prompts, but trimming them would save little")
	}
	a.Saving.scope = " for the long calls"
	for i := range a.Also {
		a.Also[i].scope = a.Saving.scope
	}
	if grown := grownIn(calls, limit); grown >= x.paid.calls/2 {
		a.Evidence = append(a.Evidence, fmt.Sprintf("%s of those are later turns of a session that began shorter.", story.Percent(grown/x.paid.calls)))
	}
	a.setHeaders("Hourgate drops nothing from a prompt. In the client, summarise or drop the oldest turns and tool results, a large piece at a time "+
		"so that the cache stays warm between. Send this with the trimmed calls, and `hourgate usage` shows their cost apart.",
		fmt.Sprintf("Hourgate-Tags: context_limit=%.0f", limit))
	return finding{advice: a}
}

// trimmed returns the usage of c with a shorter prompt. Its newest tokens stay, so what goes had been cached if any was.
func trimmed(c *call, tokens, stillWarm float64) record.Usage {
	u := c.Usage
	u.InputTokens.V = int64(tokens)
	u.CachedTokens.V = int64(stillWarm * float64(max(u.InputTokens.V-c.uncached().V, 0)))
	if u.CacheWriteTokens.V > 0 {
		u.CacheWriteTokens.V = u.InputTokens.V - u.CachedTokens.V
	}
	return u
}

// grownIn counts the calls over a limit whose sessions began under it.
func grownIn(calls []*call, limit float64) (n float64) {
	for _, session := range groups(calls, func(c *call) string { return c.Session }) {
		if session[0].Session != "" && inputOf(session[0]) <= limit {
			n += weigh(only(session, func(c *call) bool { return inputOf(c) > limit }))
		}
	}
	return n
}
