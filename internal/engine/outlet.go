package engine

import (
	"time"

	"github.com/hourgate/hourgate/internal/upstream"
)

// A leg is the outlet of its attempt. What it is sent goes to the client through its call.
var _ upstream.Outlet = (*leg)(nil)

// Begun implements [upstream.Outlet].
func (l *leg) Begun() { l.begun.Store(true) }

// FirstToken implements [upstream.Outlet].
func (l *leg) FirstToken() { l.flight.FirstToken(time.Now()) }

// FirstAnswer implements [upstream.Outlet].
func (l *leg) FirstAnswer() {
	if l.deadline != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.answering = true
	}
}

// Ending implements [upstream.Outlet].
func (l *leg) Ending() { l.keeper.hush() }

// Claim implements [upstream.Outlet]. The first to claim calls off the other.
func (l *leg) Claim() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.winner != nil || l.calledOff {
		return false
	}
	l.winner = l
	l.disclose()
	l.aimAt(l.Target, l.choice, l.reason)
	for _, other := range l.legs {
		if other != l && other.cancel != nil {
			other.cancel(upstream.ErrLost)
		}
	}
	return true
}
