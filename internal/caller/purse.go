package caller

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream"
)

// Estimate returns what a call of some size costs at the dearest target that may serve a
// model's name. It is null if the price of any is unknown. It goes by the dearest band of prices.
func (c *Caller) Estimate(d record.Dialect, model string, input, output int64) record.Opt[float64] {
	bill := catalog.Bill{Usage: record.Usage{InputTokens: record.Some(input), OutputTokens: record.Some(output)}}
	var most float64
	for _, t := range c.Targets(d, model) {
		cost := c.cfg.Price(t).Cost(bill)
		if !cost.Valid {
			return cost
		}
		most = max(most, cost.V)
	}
	return record.Some(most)
}

// ErrCapReached means that a call was not made, since its run has spent what it may.
var ErrCapReached = errors.New("the cap on spending was reached")

// DoWithin is [Caller.Do] within a purse and a time limit. Its only error is [ErrCapReached]. Calls mostly cost
// less than their estimates, so one that does not fit waits for those under way before it gives up.
func (c *Caller) DoWithin(ctx context.Context, p *Purse, estimate float64, limit time.Duration, req *engine.Request) (*Reply, error) {
	p.underWay.RLock()
	if p.Hold(estimate) {
		defer p.underWay.RUnlock()
	} else {
		p.underWay.RUnlock()
		p.underWay.Lock() // until this call is settled, so that the next in line sees what it really cost
		defer p.underWay.Unlock()
		if !p.Hold(estimate) {
			return nil, ErrCapReached
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, upstream.ErrTimeLimit)
	defer cancel()
	reply := c.Do(ctx, req)
	p.Settle(estimate, reply.Record)
	return reply, nil
}

// A Purse holds a run to a cap on its spending. A call's estimate is set aside before it starts,
// so the cap is passed only by what calls under way cost beyond theirs. It is safe for concurrent use.
type Purse struct {
	Cap record.Opt[float64] // in dollars; null is no cap

	underWay sync.RWMutex // is read-locked by each call of DoWithin

	mu          sync.Mutex
	spent, held float64
	unpriced    int64
	shut        bool
}

// Hold sets an estimate aside, and reports whether there was room for it.
func (p *Purse) Hold(estimate float64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shut || p.Cap.Valid && p.spent+p.held+estimate > p.Cap.V {
		return false
	}
	p.held += estimate
	return true
}

// Shut refuses every later call.
func (p *Purse) Shut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shut = true
}

// Settle puts a call's cost in place of what was held for it. One that may have been billed
// at an unknown cost is taken at its estimate. So is one that was cut off, whose prompt may have been read.
func (p *Purse) Settle(estimate float64, r *record.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held -= estimate
	switch {
	case r.CostUSD.Valid:
		p.spent += r.CostUSD.V
	case r.FirstTokenMS.Valid, r.Outcome == record.OK, r.Outcome == record.NoAnswer,
		len(r.Attempts) > 0 && (r.Outcome.Abandoned() || r.Outcome.TimedOut() || r.Outcome == record.Truncated):
		p.spent, p.unpriced = p.spent+estimate, p.unpriced+1
	}
}

// Spent returns the dollars so far, and how many calls have had an unknown cost.
func (p *Purse) Spent() (usd float64, unpriced int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.spent, p.unpriced
}
