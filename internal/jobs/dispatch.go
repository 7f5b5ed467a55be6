package jobs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/plan"
	"github.com/hourgate/hourgate/internal/store"
)

// A dispatcher is what one turn of a Runner leaves for the next.
type dispatcher struct {
	next             time.Time
	sweptAt, renewAt time.Time
	takeOverFrom     time.Time
	moreBatches      bool // are ready than could be tended
}

func (d *dispatcher) by(t time.Time) {
	if t.Before(d.next) {
		d.next = t
	}
}

// turn starts all that is ready and has room. What it starts runs on work.
func (r *Runner) turn(ctx, work context.Context, d *dispatcher) {
	now, poll := time.Now(), time.Duration(r.Config.Jobs.Poll)
	sweeps := now.Sub(d.sweptAt) >= poll
	if sweeps {
		d.sweptAt = now
		r.forgetIdleLines(now)
	}
	takesOver := !now.Before(d.takeOverFrom)
	if sweeps && takesOver {
		_, err := r.Store.Rescue(ctx, r.lease(), "its call was cut off when a Hourgate process died")
		r.warn(ctx, "take up a dead process's jobs", err)
	}
	if (sweeps || d.moreBatches) && takesOver {
		d.moreBatches = r.tendBatches(ctx, work)
	}
	d.next = d.sweptAt.Add(poll)
	heads, err := r.Store.Heads(ctx)
	r.warn(ctx, "read the queues", err)
	// The oldest of each kind goes first, so that one target cannot keep all of a provider's workers.
	slices.SortStableFunc(heads, func(a, b store.Head) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), a.PlannedAt.Compare(b.PlannedAt))
	})
	for _, h := range heads {
		switch now := time.Now(); {
		case h.Kind == "":
			r.plan.raise()
		case h.PlannedAt.After(now):
			d.by(now.Add(h.PlannedAt.Sub(now))) // keeps the monotonic reading
		case h.Kind == store.BatchQueue:
			r.startGathering(ctx, work, h, d)
		default:
			r.startCalls(ctx, work, h, d)
		}
	}
	r.keepLeases(ctx, d)
	// Nobody could renew a lease while the database was away. The living get time to, or all of their calls would be paid for twice.
	if r.Store.Shared() && (err != nil || time.Since(now) > leaseTime/2) {
		d.takeOverFrom = time.Now().Add(leaseTime)
	}
}

func (r *Runner) keepLeases(ctx context.Context, d *dispatcher) {
	r.mu.Lock()
	holds := r.calls > 0 || r.tending > 0
	r.mu.Unlock()
	if !holds {
		d.renewAt = time.Time{}
		return
	}
	now := time.Now()
	if d.renewAt.IsZero() {
		d.renewAt = now.Add(renewEvery)
	}
	if r.renew.Swap(false) || !now.Before(d.renewAt) {
		r.renewLeases(ctx)
		d.renewAt = now.Add(renewEvery)
	}
	d.by(d.renewAt)
}

// A targetLine is this process's traffic to one target.
type targetLine struct {
	running   int64
	failures  int       // in a row
	restUntil time.Time // after those
	forcedAt  time.Time // when an urgent job last went with nothing to spare

	gathering bool
	gatherAt  time.Time
	usedAt    time.Time
}

// line needs r.mu.
func (r *Runner) line(target string) *targetLine {
	if r.lines[target] == nil {
		r.lines[target] = new(targetLine)
	}
	r.lines[target].usedAt = time.Now()
	return r.lines[target]
}

func (r *Runner) forgetIdleLines(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.lines, func(_ string, l *targetLine) bool {
		return l.running == 0 && !l.gathering && now.Sub(l.usedAt) > time.Hour
	})
}

const (
	// A target whose jobs fail this many times in a row gets one at a time, at longer and longer intervals.
	failuresToRest, longestRest = 10, 30 * time.Second
	// forceEvery is how often an urgent job goes to a target that has nothing to spare, so that none waits for ever.
	forceEvery = 5 * time.Second
	// askAgain is how soon to look whether such a target has.
	askAgain = time.Second
	// slotsToLend is the fewest of which live calls can do without one.
	slotsToLend = 4
)

func (l *targetLine) note(failed bool) {
	if !failed {
		l.failures, l.restUntil = 0, time.Time{}
	} else if l.failures++; l.failures >= failuresToRest && l.running == 0 {
		l.restUntil = time.Now().Add(min(time.Second<<min((l.failures-failuresToRest)/4, 5), longestRest))
	}
}

func targetOf(text string) (t config.Target) {
	_ = t.UnmarshalText([]byte(text)) // which fails for the shelf, whose queue has no target
	return t
}

// room returns how many jobs of a queue may start now.
func (r *Runner) room(h store.Head, d *dispatcher) int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	now, t, l := time.Now(), targetOf(h.Target), r.line(h.Target)
	n := r.Config.Jobs.Concurrency - r.busy[t.Provider]
	switch {
	case n <= 0 || r.Engine.Provider(t.Provider) == nil: // then its jobs go by their routes, or fail
		return n
	case now.Before(l.restUntil):
		d.by(l.restUntil)
		return 0
	case l.failures >= failuresToRest:
		if n = 1 - l.running; n <= 0 {
			return 0
		}
	}
	held := r.busy[t.Provider]
	if held == 0 && now.Sub(h.PlannedAt) > plan.Slot && r.Config.Providers[t.Provider].MaxConcurrent >= slotsToLend {
		held-- // a plan counts on one slot, so work that has fallen behind is lent one
	}
	if n = min(n, r.Engine.Spare(t, h.Tokens, l.running, held)); n > 0 {
		return n
	}
	if h.Kind == store.UrgentQueue && l.running == 0 && now.Sub(l.forcedAt) >= forceEvery {
		l.forcedAt = now
		return 1
	}
	d.by(now.Add(askAgain))
	return 0
}

func (r *Runner) startCalls(ctx, work context.Context, h store.Head, d *dispatcher) {
	n := r.room(h, d)
	if n <= 0 {
		return
	}
	claimed, err := r.Store.Claim(h.Queue, n, r.lease())
	if r.warn(ctx, "claim jobs", err); len(claimed) > 0 {
		r.dispatch.raise() // the queue has a new head
	}
	provider := targetOf(h.Target).Provider
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, j := range claimed {
		call, cancel := context.WithCancelCause(work)
		r.running[j.ID] = cancel
		r.line(h.Target).running++
		r.busy[provider], r.calls = r.busy[provider]+1, r.calls+1
		r.workers.Go(func() {
			defer r.dispatch.raise()
			defer cancel(nil)
			failed := r.try(call, work, j)
			r.mu.Lock()
			defer r.mu.Unlock()
			l := r.line(h.Target)
			l.running--
			l.note(failed)
			r.busy[provider], r.calls = r.busy[provider]-1, r.calls-1
		})
	}
}

// hold lets a call be cut off, should this process lose the lease of its batch.
func (r *Runner) hold(token string, cancel context.CancelCauseFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[token] = cancel
}

// letGo takes a job from those whose calls may be cut off. That comes before its verdict is stored, after which it may be claimed again.
func (r *Runner) letGo(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.running, id)
}
