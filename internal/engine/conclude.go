package engine

import (
	"maps"
	"slices"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream"
)

// conclude completes the record and the client's reply, once every leg has ended.
func (c *call) conclude() (whole bool) {
	c.keeper.hush()
	if c.winner == nil {
		c.winner = c.mostTelling()
	}
	l := c.winner
	c.account(l)
	r := l.result
	if l.outcome == record.Deadline && (r == nil || !r.Started) {
		c.Header().Set("X-Should-Retry", "false") // a retry would be later still
	}
	switch {
	case r == nil:
		c.refuse(l.outcome, l.failure)
	case l.outcome == record.ClientGone:
		return false
	case r.Refusal != nil:
		maps.Copy(c.Header(), r.Header)
		c.advise()
		c.replyWith(r.Refusal.Status, r.Refusal.Body)
	case l.failure == nil:
		c.remember(l)
		c.showPrefix(l)
	case !r.Started:
		c.advise()
		c.reply(l.failure)
	case r.ErrorEvent != nil:
		return c.Send(r.ErrorEvent) == nil
	default:
		return false
	}
	return true
}

// mostTelling returns the failure that the client is to hear of. It is the last,
// unless that only shows a backup to be wrongly set up, and so hides a reason to retry.
func (c *call) mostTelling() *leg {
	for _, l := range slices.Backward(c.legs) {
		if l.trouble != upstream.Denied && l.trouble != upstream.Unset && l.trouble != upstream.Unpaid && !c.wasRefitted(l) {
			return l
		}
	}
	return c.legs[len(c.legs)-1]
}

func (c *call) wasRefitted(l *leg) bool {
	return !l.refitted && slices.ContainsFunc(c.legs, func(later *leg) bool { return later.refitted && later.Target == l.Target })
}

// advise tells the client's SDK whether to retry a call that failed, and when.
func (c *call) advise() {
	switch trouble := c.winner.trouble; {
	case trouble == upstream.Limited && len(c.choice.Targets) > 1:
		for _, l := range c.legs {
			if wait := c.standing(l).Wait; wait > 0 {
				c.choice.noteWait(wait)
			}
		}
		if c.choice.wait > 0 {
			c.askToWait(c.choice.wait)
		}
	case trouble == upstream.Unpaid, trouble == upstream.Failing && (c.wasRetried() || c.deadline != nil && c.deadline.failedLate != nil):
		// Retries at two layers multiply the load on providers that are already failing.
		c.Header().Set("X-Should-Retry", "false")
	}
}

// wasRetried reports whether the call has had what a retry would give it. It has not if the one target that is up
// failed once, and the other attempts went to those that keep failing.
func (c *call) wasRetried() bool {
	up := 0
	for _, l := range c.legs {
		if !c.breakers[l.Target].IsOpen() {
			up++
		}
	}
	return len(c.legs) > 1 && up != 1
}

// remember keeps what the conversation's next turn needs.
func (c *call) remember(l *leg) {
	r := l.result
	if c.page != nil {
		c.page.Answered(&r.Reply)
	}
	if r.Reply.ID != "" && l.plan.Reply == nil {
		c.origins.Add(r.Reply.ID, l.Provider)
	}
	c.translator.Served(&c.source, l.Target, &l.plan, &r.Reply)
	// A degraded turn does not move the conversation.
	l.keepSetting()
	if c.followsConversation() && l.trouble == upstream.Untroubled && c.req.Operation == record.Generate && l.kind != record.Degrade {
		c.conversations.Served(&c.ask.Turn, &r.Attempt)
		if c.req.Dialect == record.Responses {
			c.conversations.Stored(&c.ask.Turn, r.Reply.ID)
		}
	}
}

// account makes the record that of the serving leg, as the client met it.
func (c *call) account(serving *leg) {
	rec := c.rec
	c.aimAt(serving.Target, serving.choice, serving.reason)
	var spent record.Opt[float64]
	for _, l := range c.legs {
		if l.queued.Valid {
			rec.QueueMS = record.Some(rec.QueueMS.V + record.Millis(l.queued.V).V)
		}
		if l.result == nil {
			continue
		}
		l.guessUsage(serving)
		if l.result.CostUSD = l.cost(); l.result.CostUSD.Valid {
			spent = record.Some(spent.V + l.result.CostUSD.V)
		}
		rec.Attempts = append(rec.Attempts, l.result.Attempt)
	}
	if r := serving.result; r != nil {
		status := rec.Status
		rec.Result, rec.Edits = r.Result, r.Edits
		rec.Status, rec.Dialect, rec.Stream = status, c.req.Dialect, c.req.Stream
		if serving.trouble == upstream.Untroubled && !r.CostUSD.Valid {
			spent = r.CostUSD // a part must not pass for the whole
		}
	}
	rec.CostUSD = spent
	for _, t := range []*record.Opt[float64]{&rec.FirstByteMS, &rec.FirstTokenMS, &rec.FirstAnswerMS} {
		if t.Valid {
			*t = record.Millis(serving.start + record.FromMillis(t.V))
		}
	}
}
