package engine

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/admit"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// A Deferral is the plan of a call that no client is waiting for.
type Deferral struct {
	Target config.Target
	Reason string
	// Tier, if set, is asked of the target, and no other is tried.
	Tier string
	// Within is how long the provider may take to start on it, if it is packed.
	Within time.Duration
	// Urgent lets it move to a target that has nothing to spare.
	Urgent bool
}

// Spare returns how many more jobs of a size a target can take without harm to live
// calls, given how many are under way there and at all of its provider.
func (e *Engine) Spare(t config.Target, tokens, atTarget, atProvider int64) int64 {
	e.gauging.Store(true)
	return min(e.quotas.Spare(e.quotaOf(t), tokens, time.Now())-atTarget, e.SpareSlots(t.Provider)-atProvider)
}

// SpareSlots returns how many of a provider's slots live calls leave to jobs.
func (e *Engine) SpareSlots(provider string) int64 {
	if demand := e.demands[provider]; demand != nil {
		return demand.Spare(e.providers[provider].MaxConcurrent, time.Now())
	}
	return admit.Unlimited
}

// Allowance returns the calls and input tokens that a target takes in a minute, or 0 until
// it has said. Replies are read for that only from the first time that jobs ask.
func (e *Engine) Allowance(t config.Target) (calls, tokens float64) {
	e.gauging.Store(true)
	return e.quotas.PerMinute(e.quotaOf(t))
}

// planDeferred puts the planned target first, and drops all of the route that serves a waiting client.
func (c *call) planDeferred(to route.Decision) {
	d, r := c.req.Deferral, &c.route
	r.Deadline, r.DegradeTo, r.Keepalive, r.Pad = 0, config.Target{}, 0, false
	c.source.Peers = r.All()
	if to.Pool == nil {
		c.source.Peers = []config.Target{to.Target}
	}
	// A target that has left the route since the plan was made gets no prompt.
	order := slices.Clone(c.source.Peers)
	if i := slices.Index(order, d.Target); i >= 0 {
		if order = slices.Insert(slices.Delete(order, i, i+1), 0, d.Target); d.Tier != "" {
			order = order[:1]
		}
	}
	c.choice.Order = route.Order{Targets: order, Choice: record.Planned, Reason: d.Reason}
}

// mayTake reports whether a call may go to t without crowding live ones. Its planned target has been asked already.
func (c *call) mayTake(t config.Target) bool {
	d := c.req.Deferral
	return d == nil || d.Urgent || t == d.Target || c.Spare(t, c.ask.Tokens, 0, 0) > 0
}

// tier returns the slower tier that l asks for, or "".
func (l *leg) tier() string {
	if d := l.req.Deferral; d != nil && l.Target == d.Target {
		return d.Tier
	}
	return ""
}

// tiered returns a request that asks for l's tier, and lists the change.
func (l *leg) tiered(request *wire.Request) (*wire.Request, []string) {
	if l.tier() == "" || l.answer != nil {
		return request, nil
	}
	member := "service_tier"
	if request.Dialect == record.Gemini {
		member = "serviceTier"
	}
	out, edited := request.Splice([]wire.Edit{{Member: member, Value: wire.JSON(l.tier())}}), *request
	if edited.Parse(slices.Concat(out.Body...)) != nil {
		return request, nil // it had as many members as it may
	}
	return &edited, out.Edits
}

// awaitSlot is [leg.queue], with live calls counted so that jobs can leave them room. Leave must follow either way.
func (l *leg) awaitSlot(ctx context.Context, gate *admit.Gate) (entered bool, leave func()) {
	demand, weight := l.demands[l.Provider], int64(1)
	if l.req.Deferral != nil {
		weight = 0
	}
	demand.Add(weight, time.Now())
	entered = l.queue(ctx, gate)
	return entered, func() {
		if demand.Add(-weight, time.Now()); entered {
			gate.Leave()
		}
	}
}

// A Parcel is a request as a provider would be sent it, for another to deliver.
type Parcel struct {
	Dialect record.Dialect
	Path    string
	Header  http.Header // with no credential
	Body    []byte
}

// Pack fits a deferred request to its target, or says why that cannot take it.
func (e *Engine) Pack(req *Request) (*Parcel, error) {
	if err := e.checkPacking(req); err != nil {
		return nil, err
	}
	l, err := e.begin(req, nil).onlyLeg()
	if err != nil {
		return nil, err
	}
	request, _ := l.marked(l.plan.Request)
	out := dialects.For(request.Dialect).Address(request, wire.Target{Model: l.Model})
	return &Parcel{request.Dialect, out.Path, l.plan.Header, bytes.Join(out.Body, nil)}, nil
}

// onlyLeg returns the try at a deferred call's target. That is not asked of the
// route again, since an answer is paid for whatever the config has become.
func (c *call) onlyLeg() (*leg, error) {
	about, t := dialects.For(c.req.Dialect).Describe(&c.req.Request), c.req.Deferral.Target
	c.rec.Effort, c.rec.PrefixHash = about.Effort, about.PrefixHash
	if to, refusal := c.resolve(c.req); refusal == nil {
		c.plan(to)
	} else {
		c.describe(route.Named(t))
	}
	l := &leg{call: c, Target: t, provider: c.providers[t.Provider], kind: record.First, choice: record.Planned, reason: c.req.Deferral.Reason}
	var err error
	l.plan, err = c.translator.Fit(&c.source, t)
	c.legs = []*leg{l}
	return l, err
}

// Settle takes the answer to a packed request as if it had just been relayed: sink gets it in the
// request's dialect. The record has no times, and is for the caller to store and to [Engine.Publish].
func (e *Engine) Settle(ctx context.Context, req *Request, answer *upstream.Answer, sink Sink) (*record.Record, error) {
	c := e.begin(req, sink)
	l, err := c.onlyLeg()
	if err != nil {
		return nil, err
	}
	l.answer = answer
	l.attempt(ctx)
	l.result.Timing, l.result.ServiceTier = record.Timing{Thinking: l.result.Thinking}, req.Deferral.Tier
	c.conclude()
	c.rec.Simulated = l.provider.Simulated()
	return c.rec, nil
}

// Publish charges a settled record to its key, and shows it to those who watch calls.
func (e *Engine) Publish(r *record.Record) {
	e.chargeBatched(r)
	e.opts.Record(r)
}
