package demo

import (
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/budget"
	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/translate"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// pacedLength is how much history a route with a deadline gets.
const pacedLength = 7 * 24 * time.Hour

// paced returns the calls of a route with a deadline. The real learner sets each
// one's budget from those before it, and the moment at which it is degraded.
func (d *Demo) paced(t sim.Traffic, from, now time.Time) (calls []*record.Record) {
	if oldest := now.Add(-pacedLength); from.Before(oldest) {
		from = oldest
	}
	route, rare := d.Config.Routes[t.Route], t
	rare.PerHour /= 8
	standIns := d.draw(rare, route.DegradeTo, from, now)
	if standIns == nil {
		return nil
	}
	target, deadline := route.Targets[0], time.Duration(route.Deadline)
	learner, dial, backupDial := budget.NewLearner(d.Config), d.dial(t, target), d.dial(t, route.DegradeTo)
	var decision budget.Decision
	t.Budget = func(at time.Time, tokens int) record.Opt[int64] {
		call := func(to config.Target, dial catalog.Dial) *budget.Call {
			outlook := learner.Outlook(at, to, t.Route, budget.Prompt{Tokens: int64(tokens)})
			return &budget.Call{Outlook: outlook, Dial: dial, Left: deadline - budget.Overhead, Streams: true}
		}
		first := call(target, dial)
		first.Backup = call(route.DegradeTo, backupDial).AsBackup()
		decision = first.Decide()
		return record.Opt[int64]{V: decision.Budget, Valid: decision.Off || decision.Budget > 0}
	}
	for r := range d.simulate(t, target, from, now) {
		r.DeadlineMS, r.Choice, r.Reason = record.Millis(deadline), record.Only, fmt.Sprintf("thinking is %s: %s", decision.Setting, decision.Why)
		keepDeadline(r, decision.DegradeAt, standIns)
		learner.Add(r)
		calls = append(calls, r)
	}
	return calls
}

// dial returns how far a target lets the thinking of t's calls be turned down.
func (d *Demo) dial(t sim.Traffic, to config.Target) catalog.Dial {
	request := &wire.Request{Endpoint: dialects.Generator(t.Dialect, true)}
	_ = request.Parse(fmt.Appendf(nil, requests[t.Dialect].body, t.Route, "", 0)) // the demo's own, which every target takes
	translator, source := translate.New(d.Config), &translate.Source{Request: request}
	plan, _ := translator.Fit(source, to)
	return translator.Dial(source, to, &plan).Dial
}

// keepDeadline ends r as the engine would: an attempt that fails, or has not
// begun to answer by degradeAt, gives way to a stand-in.
func keepDeadline(r *record.Record, degradeAt time.Duration, standIns []*record.Record) {
	first, limit := &r.Attempts[0], r.DeadlineMS.V
	if degradeAt > 0 {
		limit = record.Millis(degradeAt).V
	}
	callOff(first, limit)
	if !first.FirstAnswerMS.Valid && first.TotalMS.V < r.DeadlineMS.V {
		r.Choice, r.Reason = record.Degraded, first.Target()+" failed ("+string(first.Outcome)+")"
		if first.Outcome == record.Deadline {
			r.Reason = first.Target() + " had not begun to answer after " + story.Duration(limit)
		}
		a := nearest(standIns, r.At).Attempts[0]
		a.Kind, a.StartMS = record.Degrade, first.TotalMS.V
		callOff(&a, r.DeadlineMS.V-a.StartMS)
		r.Attempts = append(slices.Clip(r.Attempts), a)
	}
	endWithLast(r)
}

// callOff cuts a short at limit, unless it had ended or begun to answer by then.
func callOff(a *record.Attempt, limit float64) {
	if a.TotalMS.V <= limit || a.FirstAnswerMS.Valid && a.FirstAnswerMS.V <= limit {
		return
	}
	seen := func(ms record.Opt[float64]) record.Opt[float64] {
		if ms.V > limit {
			return record.Opt[float64]{}
		}
		return ms
	}
	timing := record.Timing{FirstByteMS: seen(a.FirstByteMS), FirstTokenMS: seen(a.FirstTokenMS), TotalMS: record.Some(limit)}
	usage := record.Usage{InputTokens: a.InputTokens, OutputTokens: record.Some[int64](0), TokensEstimated: true}
	if timing.FirstTokenMS.Valid {
		timing.Thinking, timing.TokensPerS = a.Thinking, a.TokensPerS
		usage.OutputTokens.V = min(int64(a.TokensPerS.V*(limit-a.FirstTokenMS.V)/1000), a.ThinkingTokens.V)
		usage.ThinkingTokens = usage.OutputTokens
	}
	a.Status.Valid = a.Status.Valid && timing.FirstByteMS.Valid
	a.Outcome, a.Error, a.Timing, a.Usage, a.Cache, a.FinishReason = record.Deadline, "no answer had begun in time", timing, usage, "", ""
}
