package engine

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/admit"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/translate"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// A leg is one try at one target: its wait for a slot, and its attempt.
type leg struct {
	*call
	config.Target
	provider *upstream.Provider
	plan     translate.Plan
	answer   *upstream.Answer // set if the provider has given it already

	kind     record.AttemptKind
	choice   record.Choice
	reason   string
	hold     bool
	refitted bool
	cancel   context.CancelCauseFunc // set if it races another
	flight   *route.Flight

	pacing   *pacing // nil without a deadline
	unpaced  bool    // its thinking is left as asked
	repeated bool    // it follows a late failure at the same target
	begun    atomic.Bool
	watch

	queued    record.Opt[time.Duration]
	attempted bool
	start     time.Duration    // of the attempt, from the arrival
	result    *upstream.Result // nil if it never left the queue
	outcome   record.Outcome
	failure   *wire.Error // what the client is to be told, unless the provider has said it
	trouble   upstream.Trouble
	noted     bool
}

// speaksForAll reports whether what this attempt meets is what other calls would.
// With the client's own key, a limit or a refusal is that client's alone.
func (l *leg) speaksForAll() bool {
	return l.req.Operation != "" && !l.opts.Heedless && !l.provider.UsesClientKey(l.req.Header)
}

// legAt returns a try at t, which is yet to be fitted to it.
func (c *call) legAt(t config.Target) *leg {
	return &leg{call: c, Target: t, provider: c.providers[t.Provider]}
}

// again returns another try with the same plan.
func (l *leg) again() *leg {
	return &leg{call: l.call, Target: l.Target, provider: l.provider, plan: l.plan}
}

func (l *leg) quota() admit.Quota { return l.quotaOf(l.Target) }

func (l *leg) run(ctx context.Context) {
	if l.req.Operation != "" && l.req.Source != record.Warmup && l.req.Deferral == nil { // whose times say little of a live call's
		l.flight = l.table.Health.Begin(time.Now(), l.Target, &l.ask)
	}
	if gate := l.gates[l.Provider]; gate != nil && l.req.Operation != "" {
		entered, leave := l.awaitSlot(ctx, gate)
		defer leave()
		if !entered {
			l.flight.End(time.Now(), &record.Attempt{Result: record.Result{Outcome: l.outcome}}, false)
			return
		}
		l.flight.Queued(l.queued.V)
	}
	l.start, l.attempted = l.elapsed(), true
	l.attempt(ctx)
	l.learn(time.Now())
}

func (l *leg) attempt(ctx context.Context) {
	request, steered := l.steer()
	request, marks := l.marked(request)
	request, tier := l.tiered(request)
	if l.deadline != nil {
		var stop func()
		ctx, stop = l.watched(ctx)
		defer stop()
	}
	r := l.provider.Attempt(ctx, upstream.Call{
		Request: request, Header: l.plan.Header, Query: l.plan.Query, Model: l.Model, Transcript: l.transcript(),
		StreamUpstream: (l.route.StreamUpstream || l.req.StreamUpstream) && l.answer == nil, KeptAlive: l.keeper != nil, Answer: l.answer,
		Timeouts: l.route.Timeouts, Hold: l.hold, HoldThinking: l.pacing != nil && l.pacing.DegradeAt > 0, Translate: l.plan.Reply,
	}, l)
	r.Kind, r.StartMS, r.Effort = l.kind, record.Millis(l.start).V, l.rec.Effort
	l.noteSetting(&r.Attempt)
	if l.plan.Request != &l.req.Request || steered != nil {
		r.Effort = dialects.For(l.plan.Dialect).Describe(request).Effort
	}
	r.Edits = slices.Concat(l.timeEdits(), l.plan.Edits, steered, marks, tier, r.Edits)
	l.result, l.outcome, l.failure, l.trouble = r, r.Outcome, r.Failure, r.Trouble()
}

// learn tells those who choose targets how the attempt went.
func (l *leg) learn(now time.Time) {
	r := l.result
	blamed := l.trouble == upstream.Failing || l.trouble.Blames() && l.speaksForAll()
	l.flight.End(now, &r.Attempt, blamed)
	if !l.speaksForAll() {
		return
	}
	if l.gauging.Load() {
		l.quotas.Gauge(l.quota(), r.Header, now)
	}
	if l.tier() != "" {
		return // a tier that is full says nothing of the standard one
	}
	breaker := l.breakers[l.Target]
	if breaker != nil { // a target with no alternative has no use for its balances
		l.quotas.Read(l.quota(), r.Header, now)
	}
	wait := time.Duration(0)
	if blamed && r.Reply.Fault != nil {
		wait = max(admit.RetryAfter(r.Header, now), r.Reply.Fault.RetryAfter)
	}
	switch {
	case l.trouble == upstream.Unpaid:
		l.quotas.Unpaid(l.quota(), now)
	case l.trouble == upstream.Limited:
		l.quotas.Limited(l.quota(), wait, now)
	case wait > 0:
		l.quotas.Avoid(l.quota(), wait, now)
	}
	if blamed || l.trouble == upstream.Untroubled {
		breaker.Report(l.req.Arrived.Add(l.start), now, blamed)
	}
}

// ending says how a leg failed, in words that hold nothing of the provider's.
func (l *leg) ending() string {
	switch {
	case l.result == nil:
		return "had no free slot"
	case l.outcome == record.Deadline:
		return "had not begun to answer after " + story.Duration(l.result.TotalMS.V)
	case l.trouble == upstream.Unpaid:
		return "is out of money or of its day's quota"
	case l.result.Refusal != nil:
		return "answered HTTP " + itoa(l.result.Status.V)
	case l.outcome == record.Timeout && l.failure != nil && l.result.Reply.Fault == nil:
		return "timed out (" + l.failure.Code + ")"
	}
	return "failed (" + string(l.outcome) + ")"
}
