package advise

import (
	"cmp"
	"sort"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
)

// A pair is a call, and one like it that another target got at about the same time. There may be none.
type pair struct{ own, other *call }

// A rival is another target, set beside each call of a workload.
type rival struct {
	target  config.Target
	metric  record.Metric
	pairs   []pair
	longest float64 // of its waits, which a timeout with no time is taken to have lasted
}

// rivalOf pairs calls with the nearest of others.
func rivalOf(calls, others []*call, m record.Metric) *rival {
	const reach, mostSteps = time.Hour, 24
	r := &rival{target: others[0].target(), metric: m, pairs: make([]pair, len(calls))}
	for i, c := range calls {
		r.pairs[i].own = c
		after := sort.Search(len(others), func(j int) bool { return !others[j].At.Before(c.At) })
		for before, steps := after-1, 0; steps < mostSteps && (before >= 0 || after < len(others)); steps++ {
			var next *call
			if before < 0 || after < len(others) && others[after].At.Sub(c.At) <= c.At.Sub(others[before].At) {
				next, after = others[after], after+1
			} else {
				next, before = others[before], before-1
			}
			if c.At.IsZero() || next.At.Sub(c.At).Abs() > reach {
				break
			}
			if wait, timed := next.Sample(m); failed(next) || timed && alike(c, next, m) {
				r.pairs[i].other, r.longest = next, max(r.longest, wait)
				break
			}
		}
	}
	return r
}

// alike reports whether two calls should have taken about as long at one target.
func alike(a, b *call, m record.Metric) bool {
	return a.Effort == b.Effort && a.Thinking.Occurred() == b.Thinking.Occurred() &&
		near(a.uncached(), b.uncached(), promptFloor) && (m != record.Total || near(a.OutputTokens, b.OutputTokens, answerFloor))
}

// Any wait has a fixed part, which is worth about so many tokens.
const promptFloor, answerFloor = 1000, 50

// near reports whether two counts of tokens take about as long. One that is not known may.
func near(x, y record.Opt[int64], floor float64) bool {
	a, b := float64(x.V)+floor, float64(y.V)+floor
	return x.V == 0 || y.V == 0 || max(a, b) <= 1.5*min(a, b)
}

func (c *call) uncached() record.Opt[int64] {
	if !c.InputTokens.Valid {
		return c.InputTokens
	}
	return record.Some(max(c.InputTokens.V-c.CachedTokens.V, 1))
}

// waitThere returns how long an answered call would have waited had it tried the rival first.
func (r *rival) waitThere(p pair) float64 {
	own, _ := p.own.Sample(r.metric)
	if p.other == nil {
		return own
	}
	if wait, answered := p.other.Sample(r.metric); answered {
		return wait
	}
	return own + r.timeToFail(p.other)
}

func (r *rival) timeToFail(c *call) float64 {
	if c.Outcome == record.Timeout {
		return cmp.Or(c.TotalMS.V, r.longest)
	}
	return c.TotalMS.V
}

// waits returns those of the answered calls, of which some go to the rival.
func (r *rival) waits(moves func(i int) bool) points {
	var all []point
	for i, p := range r.pairs {
		if wait, timed := p.own.Sample(r.metric); timed {
			if moves(i) {
				wait = r.waitThere(p)
			}
			all = append(all, p.own.point(wait))
		}
	}
	return ordered(all)
}

// routed replays the calls through the gateway's own router, which sees only the past, and says which it moves.
func (r *rival) routed() (moved []bool) {
	targets := []config.Target{{Provider: "own"}, {Provider: "rival"}}
	table := route.NewTable(&config.Config{Routes: map[string]config.Route{"r": {Targets: targets, Strategy: config.Adaptive}}})
	to, _ := table.Resolve(record.Chat, "r") // it is there
	show := func(at time.Time, t config.Target, c *call) {
		ask := &route.Ask{Operation: record.Generate}
		ask.Tokens = c.uncached().V
		wait, timed := c.Sample(r.metric)
		if !timed && !failed(c) {
			return
		} else if !timed {
			wait = r.timeToFail(c)
		}
		a := record.Attempt{Result: record.Result{Outcome: c.Outcome, Timing: record.Timing{TotalMS: record.Some(wait)}}}
		table.Health.Begin(at, t, ask).End(at.Add(record.FromMillis(wait)), &a, !timed)
	}
	moved = make([]bool, len(r.pairs))
	var shown *call
	for i, p := range r.pairs {
		ask := &route.Ask{Operation: record.Generate}
		ask.Conversation, ask.Tokens = uint64(i+1), p.own.uncached().V
		moved[i] = p.other != nil && to.Pool.Order(p.own.At, ask).Targets[0] == targets[1]
		if p.other != nil && p.other != shown {
			show(p.own.At, targets[1], p.other)
			shown = p.other
		}
		if !moved[i] || failed(p.other) {
			show(p.own.At, targets[0], p.own)
		}
	}
	return moved
}

// inHindsight says which calls were in an hour when the rival was the faster.
func (r *rival) inHindsight() (moves func(i int) bool) {
	hourOf := func(i int) int64 { return r.pairs[i].own.At.Unix() / 3600 }
	gains := map[int64]float64{}
	for i, p := range r.pairs {
		if wait, timed := p.own.Sample(r.metric); timed {
			gains[hourOf(i)] += p.own.weight * (wait - r.waitThere(p))
		}
	}
	return func(i int) bool { return gains[hourOf(i)] > 0 }
}
