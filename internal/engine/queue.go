package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/hourgate/hourgate/internal/admit"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/wire"
)

// undated is when a call with no deadline is taken to be due, so that it is not
// put off for ever. It is how long the official SDKs wait.
const undated = 10 * time.Minute

// queue waits for a slot at the provider, and reports whether it got one.
func (l *leg) queue(ctx context.Context, gate *admit.Gate) bool {
	before, due, givesWay := l.elapsed(), undated, false
	if l.deadline != nil {
		var wait time.Duration
		wait, givesWay = l.longestWait()
		shed := upstream.Overdue(fmt.Sprintf("provider %q had no free slot in time for the deadline of %s", l.Provider, story.Span(l.deadline.given)))
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, wait, shed)
		defer cancel()
		due = l.deadline.due
	}
	if l.req.Deferral != nil {
		due = 2 * config.MaxDeadline // behind every live call
	}
	err := gate.Enter(ctx, l.req.Arrived.Add(due))
	l.queued = record.Some(l.elapsed() - before)
	switch {
	case errors.Is(err, admit.ErrFull):
		l.outcome, l.trouble = record.Rejected, upstream.Denied
		l.failure = wire.Errorf(http.StatusTooManyRequests, "queue_full",
			"%d calls are already waiting for provider %q", l.provider.MaxQueue, l.Provider)
	case err != nil:
		l.outcome, l.failure = upstream.Interrupted(ctx)
		l.trouble = upstream.Abandoned
		if l.outcome == record.Deadline {
			l.trouble, l.gaveWay = upstream.Denied, givesWay
		}
	}
	return err == nil
}

// longestWait returns how long l can queue and still be likely to finish, and
// whether only the backup could after that.
func (l *leg) longestWait() (time.Duration, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p, wait := l.pace(), l.left()
	if p.Known() {
		wait = p.Left - p.Needs()
	}
	if p.DegradeAt > 0 && p.DegradeAt < wait {
		return p.DegradeAt, true
	}
	return wait, false
}

// awaitSlot is [leg.queue], with live calls counted so that jobs can leave them room. Leave must follow either way.
func (l *leg) awaitSlot(ctx context.Context, gate *admit.Gate) (entered bool, leave func()) {
	demand, weight := l.demands[l.Provider], int64(1)
	if l.req.Deferral != nil {
		weight = 0
	}
	demand.Add(weight, time.Now())
	entered = l.queue(ctx, gate)
	return entered, func() {
		demand.Add(-weight, time.Now())
		if entered {
			gate.Leave()
		}
	}
}
