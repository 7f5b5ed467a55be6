package demo

import (
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/sim"
)

// routed returns the calls of a route with several targets. The real router
// chooses among draws from each provider's model.
func (d *Demo) routed(t sim.Traffic, from, now time.Time) (calls []*record.Record) {
	table := route.NewTable(d.Config)
	to, _ := table.Resolve(t.Dialect, t.Route) // the route is the demo's own
	draws := map[config.Target][]*record.Record{}
	for _, target := range to.Pool.Targets {
		if draws[target] = d.draw(t, target, from, now); draws[target] == nil {
			return nil
		}
	}
	for n, arrival := range draws[to.Target] {
		r := *arrival
		ask := &route.Ask{Route: t.Route, Operation: r.Operation, Stream: r.Stream, Turn: promptcache.Turn{Conversation: uint64(n), Tokens: int64(t.PrefixTokens)}}
		order := to.Pool.Order(r.At, ask)
		r.Choice, r.Reason, r.Attempts = order.Choice, order.Reason, nil
		var start float64
		for _, target := range order.Targets {
			a := nearest(draws[target], r.At).Attempts[0]
			if r.Attempts != nil {
				a.Kind, a.StartMS = record.Retry, start
				r.Choice, r.Reason = record.Failover, r.Target()+" failed ("+string(r.Outcome)+")"
			}
			tellRouter(table.Health.Begin(r.At, target, ask), r.At, &a)
			r.Result, r.Attempts = a.Result, append(r.Attempts, a)
			if a.Outcome == record.OK || a.FirstTokenMS.Valid {
				break
			}
			start += a.TotalMS.V
		}
		endWithLast(&r)
		calls = append(calls, &r)
	}
	return calls
}

// endWithLast gives r the result of its last attempt, on its own clock.
func endWithLast(r *record.Record) {
	last := &r.Attempts[len(r.Attempts)-1]
	r.Result = last.Result
	for _, ms := range []*record.Opt[float64]{&r.FirstByteMS, &r.FirstTokenMS, &r.FirstAnswerMS, &r.TotalMS} {
		if ms.Valid {
			ms.V = math.Round(1000*(ms.V+last.StartMS)) / 1000
		}
	}
}

// tellRouter reports an attempt as the engine would have while it ran.
func tellRouter(f *route.Flight, start time.Time, a *record.Attempt) {
	after := func(ms float64) time.Time { return start.Add(record.FromMillis(ms)) }
	if a.FirstTokenMS.Valid {
		f.FirstToken(after(a.FirstTokenMS.V))
	}
	f.End(after(a.TotalMS.V), a, a.Outcome != record.OK)
}
