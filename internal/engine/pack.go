package engine

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	"github.com/hourgate/hourgate/internal/allowance"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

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
	t := c.req.Deferral.Target
	c.notePrompt()
	if to, refusal := c.resolve(c.req); refusal == nil {
		c.plan(to)
	} else {
		c.describe(route.Named(t))
	}
	l := c.legAt(t)
	l.kind, l.choice, l.reason = record.First, record.Planned, c.req.Deferral.Reason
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

var errLimited = errors.New("its key's limits keep it out of a batch")

func (e *Engine) checkPacking(req *Request) error {
	if account := e.Account(req.Key); e.Permit(req) != nil || !e.MayBatch(req.Key) || account != nil && account.IsSpent() {
		return errLimited
	}
	return nil
}

// chargeBatched counts a call that a provider's batch has answered.
func (e *Engine) chargeBatched(r *record.Record) {
	if account := e.Account(r.Key); account != nil {
		account.Charge(allowance.Use{allowance.Calls: 1, allowance.Tokens: float64(r.InputTokens.V + r.OutputTokens.V), allowance.USD: r.CostUSD.V})
	}
}
