package jobs

import (
	"context"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/store"
)

// A lobby has the clients who wait for jobs. It outlasts a reload, as their jobs do.
type lobby struct {
	mu      sync.Mutex
	waiters map[string]*waiter // by job
}

// A waiter is shared by all who wait for one job.
type waiter struct {
	ended chan struct{}
	users int
}

// Await returns a job once it has ended, or as it is after some time, or when Hourgate stops.
func (k *Desk) Await(ctx context.Context, id string, most time.Duration) (*store.Job, error) {
	w := k.join(id)
	defer k.leave(id, w)
	enough := time.After(most)
	for last := most <= 0; ; {
		j, err := k.db.Job(ctx, id)
		if err != nil || last || !j.EndedAt.IsZero() {
			return j, err
		}
		select {
		case <-time.After(time.Duration(k.cfg.Jobs.Poll)): // another process may have ended it
		case <-w.ended:
			last = true
		case <-enough:
			last = true
		case <-k.runner.stopping():
			last = true
		case <-ctx.Done():
			return j, nil
		}
	}
}

func (l *lobby) join(id string) *waiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiters[id] == nil {
		l.waiters[id] = &waiter{ended: make(chan struct{})}
	}
	l.waiters[id].users++
	return l.waiters[id]
}

func (l *lobby) leave(id string, w *waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w.users--; w.users == 0 && l.waiters[id] == w {
		delete(l.waiters, id)
	}
}

// ended wakes those who wait for a job.
func (l *lobby) ended(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w := l.waiters[id]; w != nil {
		close(w.ended)
		delete(l.waiters, id)
	}
}
