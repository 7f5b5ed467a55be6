package advise

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/hops"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// unlisted names a hop that only the calls tell of.
const unlisted = "a proxy"

func adviseHop(_ context.Context, w *workload) finding {
	path, pile := w.Config.Hops, w.brokenAlike()
	if pile != nil {
		path = append([]config.Hop{pile.hop}, path...)
	}
	if len(path) == 0 {
		return nothing("has no calls that break off at one length of time, and the config lists no `hops`")
	}
	verdict, cut, reached := w.worstCut(path, pile)
	switch {
	case cut.Calls == 0 && pile != nil:
		return stuck("has %s that broke off after %s, which no setting of the route would have kept alive", counted(weigh(pile.calls), "call"), pile.after())
	case cut.Calls == 0:
		return nothing("stays within the limits of its hops")
	case cut.Keys == nil:
		return stuck("has calls that %s cuts at %s: %s", cut.Hop, hops.Time(cut.LimitMS), cut.Remedy)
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
	if pile != nil && cut.Hop == unlisted {
		alike := min(cut.Calls, weighOfForm(pile.calls, verdict.Stream))
		a.Saving.Low = 0.8 * alike
		a.Evidence[0] = fmt.Sprintf("%s of %s broke off after %s, to within 2%%. That is a proxy's timeout, or the client's own.",
			story.Percent(alike/float64(verdict.Calls)), story.Plural(verdict.Calls, "call"), pile.after())
		// A limit on silence lets other calls last longer, and none be silent for longer.
		outlast := slices.ContainsFunc(w.calls, func(c *call) bool { return answered(c) && c.TotalMS.V > (1+within)*cut.LimitMS })
		if !outlast || reached > 1.25*cut.Calls {
			a.Saving.Low, a.Saving.Assumptions[1] = 0, "Nothing, if the limit is on the whole call and not on its silence. The calls do not show which."
		}
	}
	if cut.Kind == hops.Total {
		a.Saving.Low, a.Saving.Assumptions[1] = 0, "A deadline shortens only thinking. Calls that are long for another cause need a higher limit at the hop."
	}
	w.setKeys(a, cut.Keys...)
	a.How += " Or raise the limit at the hop."
	return finding{advice: a}
}

// worstCut returns the limit that cuts most calls, and how many reach it. One that is unlisted cuts only those that broke off.
func (w *workload) worstCut(path []config.Hop, p *pile) (verdict hops.Verdict, cut hops.Cut, reached float64) {
	for _, calls := range groups(w.calls, func(c *call) bool { return c.Stream }) {
		v := hops.Judge(path, w.route, calls[0].Stream, eachOf(calls))
		for _, c := range v.Cuts {
			all := c.Calls
			if p != nil && c.Hop == unlisted {
				c.Calls = min(all, weighOfForm(slices.Concat(p.calls, p.later), v.Stream))
			}
			if c.Calls > cut.Calls && v.Calls >= fewestCalls {
				verdict, cut, reached = v, c, all
			}
		}
	}
	return verdict, cut, reached
}

func weighOfForm(calls []*call, stream bool) float64 {
	return weigh(only(calls, func(c *call) bool { return c.Stream == stream }))
}

// A pile is calls that broke off after the very same time, and the hop that would do that.
type pile struct {
	calls []*call
	later []*call // which a limit on silence may have cut too, if theirs began late
	hop   config.Hop
}

// within is how far the times of a pile may differ.
const within = 0.02

func (p *pile) after() string { return setting(max(p.hop.Idle.V, p.hop.Total.V).Round(time.Second)) }

// brokenAlike returns the pile of a limit that the config does not list, or nil.
func (w *workload) brokenAlike() *pile {
	const fewest, shortest = 10, 5000
	broken := only(w.calls, func(c *call) bool {
		// A reply that reaches Hourgate truncated was cut behind it, where no keepalive goes.
		return (c.Outcome == record.ClientGone || c.Outcome == record.Truncated && c.Source == record.Import) && c.TotalMS.V >= shortest
	})
	ms := measured(broken, func(c *call) float64 { return c.TotalMS.V }).at(0.5)
	p := &pile{hop: config.Hop{Name: unlisted}}
	p.calls = only(broken, func(c *call) bool { return c.TotalMS.V >= (1-within)*ms && c.TotalMS.V <= (1+within)*ms })
	if len(p.calls) < fewest || weigh(p.calls) < weigh(broken)/2 {
		return nil
	}
	alike := only(w.calls, func(c *call) bool { return c.Stream == p.calls[0].Stream })
	if weigh(p.calls) < failureShare*weigh(alike) {
		return nil
	}
	limit := config.HopLimit{V: record.FromMillis(ms).Round(time.Second), Valid: true}
	for _, listed := range w.Config.Hops {
		for _, l := range []config.HopLimit{listed.FirstByte, listed.Idle, listed.Total} {
			if (l.V - limit.V).Abs() <= time.Second {
				return nil
			}
		}
	}
	limit.V = min(limit.V, record.FromMillis(ms))
	if silent := only(p.calls, func(c *call) bool { return !c.FirstTokenMS.Valid }); weigh(silent) >= weigh(p.calls)/2 {
		p.hop.Idle = limit
		p.later = only(broken, func(c *call) bool { return c.Stream && c.TotalMS.V > (1+within)*ms })
	} else {
		p.hop.Total = limit
	}
	return p
}
