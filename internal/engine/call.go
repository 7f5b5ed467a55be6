package engine

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/translate"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// A call is one request on its way through.
type call struct {
	*Engine
	req  *Request
	sink Sink
	rec  *record.Record

	keeper *keeper // the sink, if the route has keepalives

	route  config.Route // of a request that named none, just its target
	ask    route.Ask
	source translate.Source
	page   *promptcache.Page // nil unless the model is told the time

	tab        *tab                         // nil unless its key is counted
	deadline   *deadline                    // nil if it has none
	takeSample func(*record.Record, string) // nil unless it was chosen

	// mu guards the rest while a hedge may be running.
	mu     sync.Mutex
	choice chooser
	legs   []*leg // in the order of their starts
	winner *leg   // the one that the client hears
}

func (e *Engine) begin(req *Request, sink Sink) *call {
	rec := &record.Record{
		ID: uuid.Must(uuid.NewV7()).String(), At: req.Arrived, Node: e.opts.Node, Source: req.Source,
		RequestedModel: req.Model, Operation: req.Operation,
		Key: req.Key, Session: req.Session, Tags: req.Tags, BeforeMS: req.BeforeMS,
		Traceparent: traceparent(req.Header),
	}
	rec.Dialect, rec.Stream = req.Dialect, req.Stream
	return &call{Engine: e, req: req, sink: sink, rec: rec}
}

func (c *call) elapsed() time.Duration { return time.Since(c.req.Arrived) }

func (c *call) run(ctx context.Context) (whole bool) {
	c.notePrompt()
	to, refusal := c.resolve(c.req)
	if refusal == nil {
		refusal = c.admit(to)
	}
	if refusal != nil {
		c.CountRefusal(c.req.Key, refusal)
		c.refuse(record.Rejected, refusal)
		return true
	}
	c.plan(to)
	c.keepAlive()
	if c.deadline != nil && c.left() <= 0 {
		c.refuseLate(story.Span(c.deadline.given-c.left()) + " had passed before the call could start")
		return true
	}
	c.offerSample()
	c.findBackup()
	l := c.next(record.First)
	if l == nil {
		l = c.degrade()
	}
	if l == nil {
		c.refuseUntried()
		return true
	}
	for ; l != nil && c.winner == nil; l = c.retry(ctx) {
		c.runHedged(ctx, l)
	}
	return c.conclude()
}

// notePrompt puts in the record what can be said of the request without keeping it.
func (c *call) notePrompt() {
	about := dialects.For(c.req.Dialect).Describe(&c.req.Request)
	c.rec.Effort, c.rec.PrefixHash = about.Effort, about.PrefixHash
}

func (e *Engine) resolve(req *Request) (route.Decision, *wire.Error) {
	if req.Provider != "" {
		return route.Named(config.Target{Provider: req.Provider, Model: req.Model}), nil
	}
	return e.table.Resolve(req.Dialect, req.Model)
}

// plan ranks the targets that the request may go to.
func (c *call) plan(to route.Decision) {
	c.describe(to)
	if c.route.Now {
		c.tellTime()
	}
	c.startClock()
	now := time.Now()
	if c.followsConversation() {
		c.ask.Turn = c.conversations.Find(now, &c.req.Request, c.rec)
	} else {
		c.ask.Tokens = promptcache.EstimateTokens(&c.req.Request)
	}
	c.source.Peers = to.Receivers()
	switch {
	case c.req.Deferral != nil:
		c.planDeferred(to)
	case c.hasChoice():
		c.choice.Order = to.Pool.Order(now, &c.ask)
	default:
		c.choice.Order = route.Order{Targets: c.source.Peers[:1], Choice: record.Only, Reason: to.Reason}
	}
	c.aimAt(c.choice.Targets[0], c.choice.Choice, c.choice.Reason)
}

// describe notes what the call asks of a route, for those who choose and fit its targets.
func (c *call) describe(to route.Decision) {
	c.rec.Route = to.Route
	c.ask = route.Ask{Route: to.Route, Operation: c.req.Operation, Stream: c.req.Stream}
	c.source = translate.Source{Request: &c.req.Request, Header: c.req.Header, Query: c.req.Query, Key: c.req.Key, Origin: c.origin}
	if to.Pool != nil {
		c.route = to.Pool.Route
	}
}

func (c *call) hasChoice() bool { return len(c.route.Targets)+len(c.route.Fallbacks) > 1 }

// followsConversation reports whether anything about the call depends on its earlier turns.
func (c *call) followsConversation() bool {
	return c.req.Deferral == nil && (c.hasChoice() || c.deadline != nil)
}

// aimAt names a target in the record.
func (c *call) aimAt(t config.Target, choice record.Choice, reason string) {
	rec := c.rec
	rec.Provider, rec.Model, rec.Region, rec.Choice, rec.Reason = t.Provider, t.Model, c.providers[t.Provider].Region, choice, reason
}

func (c *call) finish() {
	if c.req.Operation == "" {
		return // no model ran, and its time would pass for a model's
	}
	if p := c.providers[c.rec.Provider]; p != nil {
		c.rec.Simulated = p.Simulated()
	}
	c.rec.TotalMS = record.Millis(c.elapsed())
	if c.req.Annotate != nil {
		c.req.Annotate(c.rec)
	}
	if c.req.Deferral == nil { // whose lengths and tiers are not those of calls with deadlines
		c.learner.Add(c.rec)
	}
	c.giveSample()
	c.opts.Record(c.rec)
}
