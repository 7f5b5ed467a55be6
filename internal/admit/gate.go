// Package admit decides when a call may start.
package admit

import (
	"context"
	"errors"
	"slices"
	"sort"
	"sync"
	"time"
)

// ErrFull means that as many calls are waiting as may.
var ErrFull = errors.New("the queue is full")

// A Gate lets a fixed number of calls run at once. The rest wait, earliest deadline first.
type Gate struct {
	mu      sync.Mutex
	slots   int64
	free    int64 // below zero while more calls run than a resize has left slots for
	places  int
	waiting []*waiter // by when they are due
}

type waiter struct {
	due time.Time
	// turn gets nil with a slot, or ErrFull if a more urgent call has taken the place.
	turn chan error
}

// Resize sets the number of slots, and of places to wait for one. Calls that run or wait already go on doing so.
func (g *Gate) Resize(slots int64, places int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.free += slots - g.slots
	g.slots, g.places = slots, places
	g.admit()
}

// A Fill is how full a Gate is.
type Fill struct{ Slots, Running, Waiting int64 }

// Fill returns how g stands now.
func (g *Gate) Fill() Fill {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Fill{g.slots, g.slots - g.free, int64(len(g.waiting))}
}

// Enter waits for a slot, which the caller must give back with Leave. A free one is
// taken even if ctx is done. When the queue is full, the call that is due last is refused.
func (g *Gate) Enter(ctx context.Context, due time.Time) error {
	w, err := g.join(due)
	if w == nil {
		return err
	}
	select {
	case err = <-w.turn:
		return err
	case <-ctx.Done():
	}
	if !g.quit(w) && <-w.turn == nil {
		g.Leave()
	}
	return ctx.Err()
}

// join returns nil if there is to be no wait.
func (g *Gate) join(due time.Time) (*waiter, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.free > 0 {
		g.free--
		return nil, nil
	}
	at := sort.Search(len(g.waiting), func(i int) bool { return g.waiting[i].due.After(due) })
	if at >= g.places {
		return nil, ErrFull
	}
	w := &waiter{due, make(chan error, 1)}
	if g.waiting = slices.Insert(g.waiting, at, w); len(g.waiting) > g.places {
		last := len(g.waiting) - 1
		g.waiting[last].turn <- ErrFull
		g.waiting = slices.Delete(g.waiting, last, last+1)
	}
	return w, nil
}

// quit reports whether w was still waiting.
func (g *Gate) quit(w *waiter) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	at := slices.Index(g.waiting, w)
	if at >= 0 {
		g.waiting = slices.Delete(g.waiting, at, at+1)
	}
	return at >= 0
}

// Leave frees a slot.
func (g *Gate) Leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.free++
	g.admit()
}

// admit gives the free slots to those who wait. It needs g.mu.
func (g *Gate) admit() {
	for ; g.free > 0 && len(g.waiting) > 0; g.free-- {
		g.waiting[0].turn <- nil
		g.waiting = slices.Delete(g.waiting, 0, 1)
	}
}
