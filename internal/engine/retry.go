package engine

import (
	"context"
	"slices"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/translate"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/wire"
)

// retry returns the attempt that is to follow those that failed, or nil.
func (c *call) retry(ctx context.Context) *leg {
	if c.winner != nil || ctx.Err() != nil {
		return nil
	}
	last := c.legs[len(c.legs)-1]
	for _, l := range c.legs {
		if !l.noted {
			l.noted = true
			c.choice.note(l.Target, "%s%s", l.ending(), l.pacing.aside())
			c.noteLateFailure(l)
		}
	}
	if c.deadline != nil && c.left() <= 0 {
		return nil
	}
	gaveWay := slices.ContainsFunc(c.legs, func(l *leg) bool { return l.gaveWay })
	if gaveWay && last.kind != record.Degrade {
		return c.degrade()
	}
	if again := c.refit(last); again != nil {
		if last.kind == record.Degrade {
			return c.enlist(again, record.Degrade)
		}
		return c.enlist(again, record.Retry)
	}
	if gaveWay || !last.trouble.Movable() && !c.refusedOurEdits(last) {
		return nil
	}
	if c.mayAttempt() {
		if l := c.next(record.Retry); l != nil {
			return l
		}
	}
	if l := c.thinkLess(last); l != nil {
		return l
	}
	return c.degrade()
}

// mayRepeat reports whether a target may be tried again in another form. A request
// that names no route has that one attempt more.
func (c *call) mayRepeat() bool { return c.mayAttempt() || c.rec.Route == "" && len(c.legs) == 1 }

// refit returns a second attempt at a target that refused the form of the first.
func (c *call) refit(l *leg) *leg {
	if l.refitted || l.result == nil || l.result.Refusal == nil || !c.mayRepeat() {
		return nil
	}
	if again := c.withoutSetting(l); again != nil {
		return again
	}
	plan, ok := c.translator.Refit(&c.source, l.Target, &l.plan, int(l.result.Status.V), l.result.Reply.Fault)
	if !ok {
		return nil
	}
	again := l.again()
	again.plan, again.refitted = plan, true
	return again
}

// refusedOurEdits reports whether the request that was refused was of Hourgate's
// making, and the route's first target, for which it was written, is still untried.
func (c *call) refusedOurEdits(l *leg) bool {
	ch := &c.choice
	return l.trouble == upstream.Callers && len(l.plan.Edits) > 0 && slices.Contains(ch.Targets[ch.passed:], c.source.Peers[0])
}

// noteLateFailure has later attempts think less than one that failed after much thinking.
func (c *call) noteLateFailure(l *leg) {
	p, r := l.pacing, l.result
	if p == nil || r == nil || l.trouble != upstream.Failing {
		return
	}
	took := record.FromMillis(r.TotalMS.V)
	if thought := r.Reply.Seen.Has(wire.Thought | wire.Summary); (p.Dial.Thinks || thought) && !p.Off &&
		took > max(p.At(0).Prefill, c.deadline.given/20) {
		c.deadline.failedLate = new(p.Dial.Meaning(p.Setting))
	}
}

// thinkLess returns a second attempt at a target that failed late, if less thinking fits there.
func (c *call) thinkLess(failed *leg) *leg {
	if c.deadline == nil || c.deadline.failedLate == nil || failed.trouble != upstream.Failing || failed.repeated ||
		failed.kind == record.Degrade || !c.mayRepeat() || failed.plan.HasEffects() {
		return nil
	}
	l := failed.again()
	l.repeated = true
	if s := c.standing(l); s.Wait > 0 || s.Doubt != "" {
		return nil
	}
	if p := l.pace(); !p.Lowers(p.Setting) || !p.Fits(p.Setting) {
		return nil
	}
	return c.enlist(l, record.Retry)
}

// withoutSetting returns a second attempt at a target that refused the setting of the first.
func (c *call) withoutSetting(refused *leg) *leg {
	p, r := refused.pacing, refused.result
	if p == nil || p.Setting == (catalog.Setting{}) || !translate.BlamesThinking(int(r.Status.V), r.Reply.Fault) {
		return nil
	}
	l := refused.again()
	l.refitted, l.unpaced = true, true
	return l
}
