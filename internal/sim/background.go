package sim

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"time"

	"github.com/hourgate/hourgate/internal/sim/dialect"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

const (
	// A window is a target: with this median share of it and this log-SD, 2.4% miss it.
	windowShare, windowSpread = 0.25, 0.7
	// pollTime is how long a response that is not to be stored outlasts its end.
	pollTime = 10 * time.Minute
)

// A backgroundResponse holds the body that a response has in each of its states.
type backgroundResponse struct {
	queued, running, cancelled, final json.RawMessage
	stored                            bool
}

// size and lapsed take nil, which is what other batches have.

func (r *backgroundResponse) size() int {
	if r == nil {
		return 0
	}
	return len(r.queued) + len(r.running) + len(r.cancelled) + len(r.final)
}

func (r *backgroundResponse) lapsed(b *batch, now time.Time) bool {
	return r != nil && !r.stored && now.After(b.end.Add(pollTime))
}

func (r *backgroundResponse) show(b *batch, now time.Time) json.RawMessage {
	switch {
	case !b.cancelled.IsZero():
		return r.cancelled
	case b.ended:
		return r.final
	case now.Before(b.begun):
		return r.queued
	}
	return r.running
}

// startBackground treats a response with no window as a live call that nobody waits for.
func (v *visit) startBackground(x dialect.Deferred, prompt *llm.Prompt) *llm.Error {
	var p *plan
	if prompt.Window > 0 {
		p = v.planWindow(callOf(prompt), prompt.Window)
	} else if p = v.admit(callOf(prompt)); p.refused() {
		v.refuse(p)
		return nil
	}
	reply, s := p.compose(prompt, v.start)
	unanswered := func(state string, cause *llm.Error) []byte { return dialect.Marshal(x.Unanswered(reply, state, cause)) }
	b := &batch{
		id: "resp_" + reply.ID, api: backgroundAPI, created: v.start, begun: v.start.Add(s.queue), end: v.start.Add(s.end()),
		response: &backgroundResponse{
			queued: unanswered("queued", nil), running: unanswered("in_progress", nil), cancelled: unanswered("cancelled", nil),
			final: dialect.Marshal(x.Whole(reply)), stored: x.Stored(),
		},
	}
	status := http.StatusOK
	if p.failure.Kind != "" {
		status = cmp.Or(p.failure.Status, http.StatusInternalServerError)
		b.response.final = unanswered("failed", statusError(status))
	}
	b.items = []item{{dialect.BatchResult{Status: status}, b.end}}
	if v.cfg.Metered {
		b.bills = []Bill{newBill(prompt, reply)}
	}
	return v.shelve(b, func() any { return b.response.queued })
}

// planWindow spends a part of the window in the queue, and uses no quota.
func (v *visit) planWindow(c *call, window time.Duration) *plan {
	v.mu.Lock()
	v.start = time.Now()
	id := v.provider.identify(v.start, c.digest)
	v.mu.Unlock()

	p, rng := &plan{draw: v.cfg.drawReply(id, c, false)}, stream(id, batchStream)
	p.perToken = timePer(v.cfg.DecodeRate) / v.cfg.Speed
	if rng.Float64() < v.cfg.Errors {
		p.failure = Fault{Kind: FaultError, Status: http.StatusInternalServerError}
	}
	if v.cfg.BatchTime > 0 {
		p.queue = seconds(v.cfg.scaled(window).Seconds() * windowShare * math.Exp(windowSpread*rng.NormFloat64()))
	}
	return p
}

func (v *visit) showResponse(id string) *llm.Error {
	return v.withBatch(backgroundAPI, id, func(b *batch, now time.Time) (any, *llm.Error) { return b.response.show(b, now), nil })
}

func (v *visit) cancelResponse(id string) *llm.Error {
	return v.withBatch(backgroundAPI, id, func(b *batch, now time.Time) (any, *llm.Error) {
		if b.ended && b.cancelled.IsZero() {
			return nil, llm.Invalid("", "a response that has ended cannot be cancelled")
		}
		v.shelf.cancel(b, now, 0)
		return b.response.cancelled, nil
	})
}

func (v *visit) deleteResponse(id string) *llm.Error {
	return v.withBatch(backgroundAPI, id, func(b *batch, _ time.Time) (any, *llm.Error) {
		v.shelf.discard(b)
		return dialect.Deletion{ID: id, Object: "response", Deleted: true}, nil
	})
}
