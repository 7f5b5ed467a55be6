package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/upstream"
)

// A watch is the state of a leg under a deadline. The call's mutex guards it, so
// that an answer either reaches the client or is called off, and never both.
type watch struct {
	answering bool
	calledOff bool
	gaveWay   bool // to the backup, before the deadline
	unwatched bool
}

// watched returns a context that ends when l is out of time, and what stops the watch.
func (l *leg) watched(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timers := []*time.Timer{l.checkAfter(l.left(), func() {
		switch given := story.Span(l.deadline.given); {
		case !l.answering:
			l.calledOff = true
			cancel(upstream.Overdue("no answer had begun by the deadline of " + given))
		case l.route.DeadlineCuts:
			cancel(upstream.Overdue("the answer was not finished by the deadline of " + given))
		}
	})}
	if after := l.pacing.DegradeAt; after > 0 {
		timers = append(timers, l.checkAfter(after, func() {
			// A hedge may have used the backup up.
			if !l.answering && l.winner == nil && l.mayDegrade() {
				l.calledOff, l.gaveWay = true, true
				cancel(upstream.Overdue(fmt.Sprintf("no answer had begun with %s left of the deadline", story.Span(l.left()))))
			}
		}))
	}
	return ctx, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.unwatched = true
		for _, t := range timers {
			t.Stop()
		}
		cancel(nil)
	}
}

// checkAfter runs check under the call's mutex. A timer that has fired cannot be stopped, so
// it must find out for itself that the watch has ended and the call has moved on.
func (l *leg) checkAfter(wait time.Duration, check func()) *time.Timer {
	return time.AfterFunc(wait, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if !l.unwatched {
			check()
		}
	})
}
