package advise

import (
	"context"
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/hops"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

func adviseHop(_ context.Context, w *workload) finding {
	path, seen := w.Config.Hops, ""
	if hop, evidence := w.unlistedHop(); hop != nil {
		path, seen = append([]config.Hop{*hop}, path...), evidence
	}
	if len(path) == 0 {
		return nothing("has no calls that break off at one length of time, and the config lists no `hops`")
	}
	var verdict hops.Verdict
	var cut hops.Cut
	for _, calls := range groups(w.calls, func(c *call) bool { return c.Stream }) {
		v := hops.Judge(path, w.route, calls[0].Stream, func(visit func(*record.Record, float64)) {
			for _, c := range calls {
				visit(&c.Record, c.weight)
			}
		})
		for _, c := range v.Cuts {
			if c.Calls > cut.Calls && v.Calls >= fewestCalls {
				verdict, cut = v, c
			}
		}
	}
	if cut.Calls == 0 {
		return nothing("stays within the limits of its hops")
	}
	a := &Advice{
		Summary: fmt.Sprintf("Keep %s from cutting the %s calls of %s", cut.Hop, verdict.Form(), w.title()),
		Evidence: []string{fmt.Sprintf("Its %s limit is %s, which %s of %s reach. At the p99, %s is %s.", cut.Kind, hops.Time(cut.LimitMS),
			story.Percent(cut.Calls/float64(verdict.Calls)), story.Plural(verdict.Calls, "call"), cut.Cause, hops.Time(cut.ReachedMS))},
		Saving: Saving{
			Measure: "calls that are cut", Unit: Calls, Before: cut.Calls, Low: 0.8 * cut.Calls, High: cut.Calls,
			Assumptions: []string{"The hop is in these calls' path, with that limit.", "At least: one in five would have failed, or been left, all the same."},
		},
	}
	if seen != "" {
		a.Evidence = append([]string{seen}, a.Evidence...)
	}
	if cut.Kind == hops.Total || cut.Keys == nil {
		a.Saving.Low, a.Saving.Assumptions[1] = 0, "A deadline shortens only thinking. Calls that are long for another cause need a higher limit at the hop."
	}
	if cut.Keys == nil {
		return stuck("has calls that %s cuts at %s: %s", cut.Hop, hops.Time(cut.LimitMS), cut.Remedy)
	}
	w.setKeys(a, cut.Keys...)
	a.How += " Or raise the limit at the hop."
	return finding{advice: a}
}

// unlistedHop finds a limit that the config does not list, from calls that broke off after the very same time.
func (w *workload) unlistedHop() (hop *config.Hop, evidence string) {
	const fewest, within, shortest = 10, 0.02, 5000
	broken := only(w.calls, func(c *call) bool {
		return (c.Outcome == record.ClientGone || c.Outcome == record.Truncated) && c.TotalMS.V >= shortest
	})
	ms := measured(broken, func(c *call) float64 { return c.TotalMS.V }).at(0.5)
	pile := only(broken, func(c *call) bool { return c.TotalMS.V >= (1-within)*ms && c.TotalMS.V <= (1+within)*ms })
	if len(pile) < fewest || weigh(pile) < weigh(broken)/2 {
		return nil, ""
	}
	limit := config.HopLimit{V: record.FromMillis(ms).Round(time.Second), Valid: true}
	evidence = fmt.Sprintf("%s broke off after %s, to within 2%%. That is a proxy's timeout, or the client's own.", counted(weigh(pile), "call"), setting(limit.V))
	for _, listed := range w.Config.Hops {
		for _, l := range []config.HopLimit{listed.FirstByte, listed.Idle, listed.Total} {
			if (l.V - limit.V).Abs() <= time.Second {
				return nil, ""
			}
		}
	}
	limit.V = min(limit.V, record.FromMillis(ms))
	if silent := only(pile, func(c *call) bool { return !c.FirstTokenMS.Valid }); weigh(silent) >= weigh(pile)/2 {
		return &config.Hop{Name: "something in front", Idle: limit}, evidence
	}
	return &config.Hop{Name: "something in front", Total: limit}, evidence
}
