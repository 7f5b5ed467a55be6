package engine

import (
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/admit"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/wire"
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
		order = slices.Insert(slices.Delete(order, i, i+1), 0, d.Target)
		if d.Tier != "" {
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
