package engine

import (
	"context"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// runHedged runs l, and beside it a second attempt if l is later than its target's
// p95 and the route can afford one. It returns when both have ended.
func (c *call) runHedged(ctx context.Context, l *leg) {
	late, hedges := c.patience(l)
	if !hedges {
		l.run(ctx)
		return
	}
	l.hold = true
	first, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	l.cancel = cancel

	ended := make(chan any, 1) // with the hedge's panic, which belongs to the call's goroutine
	timer := time.AfterFunc(late, func() {
		defer func() { ended <- recover() }()
		second, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		if hedge := c.hedge(l, late, cancel); hedge != nil {
			hedge.run(second)
		}
	})
	defer func() {
		if !timer.Stop() {
			if panicked := <-ended; panicked != nil {
				panic(panicked)
			}
		}
	}()
	l.run(first)
}

// patience returns how long l may take before it is hedged, if it may be.
func (c *call) patience(l *leg) (time.Duration, bool) {
	ration := c.hedging[c.rec.Route]
	if ration == nil || l.kind != record.First || c.req.Operation == "" || c.req.Transcript != nil || c.req.Deferral != nil {
		return 0, false
	}
	scarcity, enough := ration.Earn()
	if !enough || !c.mayAttempt() || l.plan.HasEffects() {
		return 0, false
	}
	// One call in twenty passes p95. As the budget runs low it is kept for the latest of them.
	p95, known := c.table.Health.Late(time.Now(), l.Target, &c.ask)
	return p95 + time.Duration(scarcity*float64(p95)), known
}

// hedge returns the attempt that is to race first, or nil. It goes to the next
// target that is not a fallback, and else to the same one.
func (c *call) hedge(first *leg, late time.Duration, cancel context.CancelCauseFunc) *leg {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.winner != nil || first.calledOff || c.req.Stream && first.begun.Load() || !c.hedging[c.rec.Route].Spend() {
		return nil
	}
	ch := &c.choice
	ch.note(first.Target, "had not answered in %s, which is past its p95", story.Span(late))
	var l *leg
	for l == nil && ch.passed < len(ch.Targets) && slices.Contains(c.route.Targets, ch.Targets[ch.passed]) {
		ch.passed++
		l = c.consider(ch.Targets[ch.passed-1])
	}
	if l == nil {
		l = first.again()
		if s := c.standing(l); s.Wait > 0 || s.Doubt != "" {
			return nil
		}
	}
	l.cancel = cancel
	return c.enlist(l, record.Hedge)
}
