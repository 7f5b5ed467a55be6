package front

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// largeBody is the size past which a body must leave a quarter of the room to smaller ones.
	largeBody = 2 << 20
	// slowBody is how long a body may take to arrive before it has to give way to others.
	slowBody = 10 * time.Second
)

// A bodyRoom counts the memory that requests' bodies hold.
type bodyRoom struct {
	used atomic.Int64

	mu       sync.Mutex
	arriving map[*body]arrival // of those past their first few kilobytes
}

type arrival struct {
	since  time.Time
	client http.ResponseWriter
}

// shareOf returns how much of the room may be in use for a body to be given size bytes.
func shareOf(room, size int64) int64 {
	if size > largeBody {
		return room - room/4
	}
	return room
}

// take adds n bytes, unless more than most would then be in use.
func (r *bodyRoom) take(n, most int64) bool {
	for {
		used := r.used.Load()
		if used+n > most {
			return false
		}
		if r.used.CompareAndSwap(used, used+n) {
			return true
		}
	}
}

func (r *bodyRoom) watch(b *body, a arrival) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.arriving[b] = a
}

// unwatch reports whether b was evicted.
func (r *bodyRoom) unwatch(b *body) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, there := r.arriving[b]
	delete(r.arriving, b)
	return !there
}

// evictSlow ends the reading of bodies that trickle in, so that a call which found no room finds it on its retry.
func (r *bodyRoom) evictSlow() {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	for b, a := range r.arriving {
		if now.Sub(a.since) >= slowBody {
			_ = http.NewResponseController(a.client).SetReadDeadline(now) // failing that, it is refused when it has come
			delete(r.arriving, b)
		}
	}
}
