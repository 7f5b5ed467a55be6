package engine

import (
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// findBackup makes sure that the model to degrade to can take the call, before
// another's work is given up for it.
func (c *call) findBackup() {
	if c.deadline == nil || !c.route.Degrades() || c.req.Operation != record.Generate {
		return
	}
	l := c.legAt(c.route.DegradeTo)
	l.kind = record.Degrade
	var err error
	l.plan, err = c.translator.Fit(&c.source, l.Target)
	switch d := c.deadline; {
	case l.provider.CheckKey(c.req.Header) != nil:
		d.noBackup = "it has no key"
	case err != nil:
		d.noBackup = err.Error()
	case l.plan.HasEffects():
		d.noBackup = "the request's tools could act twice"
	case c.standing(l).Wait > c.left()/2:
		d.noBackup = "it is rate limited"
	default:
		d.backup, d.backupPace = l, l.pace().AsBackup()
	}
}

// mayDegrade reports whether a degraded attempt is still to come.
func (c *call) mayDegrade() bool { return c.deadline != nil && c.deadline.backup != nil }

// degrade returns the attempt at the route's quicker model, or nil.
func (c *call) degrade() *leg {
	if !c.mayDegrade() {
		return nil
	}
	l := c.deadline.backup
	c.deadline.backup = nil
	// Once another's work has been given up for it, it is the only hope.
	if why := l.pace().Hopeless(); why != "" && len(c.legs) == 0 && c.learner.TurnsAway(time.Now(), l.Target) {
		c.choice.note(l.Target, "%s", why)
		c.deadline.tooSlow = true
		return nil
	}
	return c.enlist(l, record.Degrade)
}
