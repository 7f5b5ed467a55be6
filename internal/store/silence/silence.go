// Package silence remembers that a database has not answered, so that callers fail at once and do not each wait in turn.
package silence

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// A Memory is safe for concurrent use.
type Memory struct {
	// Limit is how long a connection may take. A silence is remembered for as long again.
	Limit time.Duration

	last atomic.Pointer[silence]
}

type silence struct {
	err   error
	until time.Time
}

// Err returns the error of a silence that is still remembered, or nil.
func (m *Memory) Err() error {
	if last := m.last.Load(); last != nil && time.Now().Before(last.until) {
		return last.err
	}
	return nil
}

// Note is told how an attempt to connect ended. A refusal is an answer, and a timeout well
// short of the limit is that of the caller's own deadline, so neither is a silence.
func (m *Memory) Note(began time.Time, err error) {
	failure, ok := errors.AsType[net.Error](err)
	timedOut := ok && failure.Timeout() || errors.Is(err, context.DeadlineExceeded)
	if timedOut && time.Since(began) >= m.Limit*9/10 {
		m.last.Store(&silence{err, time.Now().Add(m.Limit)})
	}
}
