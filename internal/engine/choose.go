package engine

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/admit"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/wire"
)

// A chooser goes down a call's order of targets, and keeps what became of each.
type chooser struct {
	route.Order
	passed   int      // how many have been tried or put aside
	doubtful []*leg   // put aside, but better than nothing
	gambled  bool     // one of those has been tried
	story    []string // why the call is not at an earlier target

	wait    time.Duration // the shortest of those that asked for one
	keyless *wire.Error   // of the first with no key
}

func (ch *chooser) note(t config.Target, format string, args ...any) {
	ch.story = append(ch.story, t.String()+" "+fmt.Sprintf(format, args...))
}

func (ch *chooser) noteWait(d time.Duration) {
	if ch.wait == 0 || d < ch.wait {
		ch.wait = d
	}
}

// hasMore reports whether another attempt may be possible.
func (c *call) hasMore() bool {
	ch := &c.choice
	return c.mayAttempt() && (ch.passed < len(ch.Targets) || len(ch.doubtful) > 0 && !ch.gambled)
}

// mayAttempt keeps the last attempt for the model to degrade to.
func (c *call) mayAttempt() bool {
	taken := int64(len(c.legs))
	if c.mayDegrade() {
		taken++
	}
	return taken < max(c.route.MaxAttempts, 1)
}

// next returns an attempt at the best target that is left, or nil. A call tries at
// most one that is in doubt, so that an outage of all does not multiply the load.
func (c *call) next(kind record.AttemptKind) *leg {
	ch := &c.choice
	for ch.passed < len(ch.Targets) {
		t := ch.Targets[ch.passed]
		ch.passed++
		if l := c.consider(t); l != nil {
			return c.enlist(l, kind)
		}
	}
	for _, l := range ch.doubtful {
		if wait := c.standing(l).Wait; wait > 0 {
			ch.noteWait(wait)
		} else if !ch.gambled {
			ch.gambled = true
			if len(ch.Targets) == 1 {
				ch.story = nil // there was no choice to explain
			} else {
				ch.note(l.Target, "was tried all the same")
			}
			return c.enlist(l, kind)
		}
	}
	return nil
}

// consider returns an attempt at t, or notes why there will be none for now.
func (c *call) consider(t config.Target) *leg {
	ch, l := &c.choice, c.legAt(t)
	if refusal := l.provider.CheckKey(c.req.Header); refusal != nil {
		ch.note(t, "has no key")
		if ch.keyless == nil {
			ch.keyless = refusal
		}
		return nil
	}
	if !c.mayTake(t) {
		ch.note(t, "has nothing to spare for a job")
		ch.noteWait(time.Second)
		return nil
	}
	var err error
	if l.plan, err = c.translator.Fit(&c.source, t); err != nil {
		ch.note(t, "cannot take it: %v", err)
		return nil
	}
	if !c.inTime(l) {
		return nil
	}
	if !l.speaksForAll() {
		return l
	}
	now := time.Now()
	switch s := c.quotas.Take(l.quota(), c.ask.Tokens, now); {
	case s.Wait > 0:
		ch.note(t, "is rate limited for %v more", roundUp(s.Wait))
		ch.noteWait(s.Wait)
		return nil
	case s.Doubt != "":
		ch.note(t, "was passed over, as %s", s.Doubt)
	case !c.breakers[t].Allow(now):
		ch.note(t, "was passed over, as it keeps failing")
	default:
		return l
	}
	ch.doubtful = append(ch.doubtful, l)
	return nil
}

func (c *call) standing(l *leg) admit.Standing {
	if !l.speaksForAll() {
		return admit.Standing{}
	}
	return c.quotas.Check(l.quota(), c.ask.Tokens, time.Now())
}

func roundUp(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }

// enlist makes l the call's next attempt, and gives it its reason.
func (c *call) enlist(l *leg, kind record.AttemptKind) *leg {
	ch := &c.choice
	l.kind, l.choice, l.reason = kind, ch.Choice, ch.Reason
	if len(ch.story) > 0 {
		l.reason = strings.Join(ch.story, "; ")
	}
	switch {
	case kind == record.Hedge:
		l.choice = record.Hedged
	case kind == record.Degrade:
		l.choice = record.Degraded
	case kind == record.Retry:
		l.choice = record.Failover
	case l.Target != ch.Targets[0]:
		l.choice = record.Skipped
	}
	c.legs = append(c.legs, l)
	if c.mayDegrade() && l.Target == c.route.DegradeTo {
		c.deadline.backup = nil // it is one of the route's own targets too, and has had its turn
	}
	// After a failure even the last attempt is held, so that a second can have a real status.
	l.hold = c.hasMore() || kind != record.First
	return l
}

// refuseUntried ends a call that no target could be given.
func (c *call) refuseUntried() {
	ch := &c.choice
	story := strings.Join(ch.story, "; ")
	if ch.wait > 0 {
		c.askToWait(ch.wait)
		c.refuse(record.RateLimited, wire.Errorf(http.StatusTooManyRequests, "rate_limited", "%s", story))
	} else if c.deadline != nil && c.deadline.tooSlow {
		c.refuseLate(story)
	} else if ch.keyless != nil {
		c.refuse(record.Rejected, ch.keyless)
	} else if answer := c.translator.Answer(&c.source); answer != nil {
		c.Header().Set("Hourgate-Estimated", "true")
		c.replyJSON(http.StatusOK, answer)
	} else {
		c.refuse(record.Rejected, wire.BadRequest("no_fit_target", "%s", story))
	}
}
