package direct

import (
	"slices"
	"time"
)

// take returns the connection that was used last, so that spare ones expire.
func (t *Transport) take(to origin) *conn {
	t.mu.Lock()
	defer t.mu.Unlock()
	idle := t.idle[to]
	if len(idle) == 0 {
		return nil
	}
	c := idle[len(idle)-1]
	t.idle[to] = slices.Delete(idle, len(idle)-1, len(idle))
	return c
}

func (t *Transport) keep(c *conn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.idle[c.to]) >= t.Standard.MaxIdleConnsPerHost {
		c.close()
		return
	}
	c.idleSince = time.Now()
	t.idle[c.to] = append(t.idle[c.to], c)
	if t.sweeper == nil {
		t.sweeper = time.AfterFunc(t.Standard.IdleConnTimeout, func() { t.sweep(t.Standard.IdleConnTimeout) })
	}
}

// sweep closes the connections that have been idle for limit, and sets itself
// to run when the next will have been.
func (t *Transport) sweep(limit time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var longest time.Duration
	for to, idle := range t.idle {
		for len(idle) > 0 && time.Since(idle[0].idleSince) >= limit {
			idle[0].close()
			idle = idle[1:]
		}
		t.idle[to] = slices.Clone(idle)
		if len(idle) == 0 {
			delete(t.idle, to)
		} else {
			longest = max(longest, time.Since(idle[0].idleSince))
		}
	}
	switch {
	case t.sweeper == nil:
	case len(t.idle) > 0:
		t.sweeper.Reset(max(limit-longest, time.Second))
	default:
		t.sweeper.Stop()
		t.sweeper = nil
	}
}

// CloseIdleConnections closes those that carry no call.
func (t *Transport) CloseIdleConnections() {
	t.sweep(0)
	t.Standard.CloseIdleConnections()
}
