package admit

import (
	"math/bits"
	"sync"
	"time"
)

// A breaker opens at this many failures in a row, or in its window of attempts.
const (
	failuresInARow   = 5
	window           = 20
	failuresInWindow = 12
)

// An open breaker lets one trial through after each rest, which doubles while they fail.
const firstRest, longestRest = 2 * time.Second, 30 * time.Second

// A Breaker spares calls the wait for a target that keeps failing. The zero
// value is closed, and so is a nil one.
type Breaker struct {
	mu       sync.Mutex
	failures uint32    // of the latest attempts, the newest in the lowest bit
	since    time.Time // when it last opened or closed
	rest     time.Duration
	trialAt  time.Time // zero while it is closed
}

// Allow reports whether an attempt may start. A trial that never reports back
// costs only one more rest.
func (b *Breaker) Allow(now time.Time) bool {
	if b == nil {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.trialAt.IsZero() {
		return true
	}
	if now.Before(b.trialAt) {
		return false
	}
	b.trialAt = now.Add(b.rest)
	return true
}

// Report counts an attempt that began at start. One from before the breaker
// last opened or closed is old news.
func (b *Breaker) Report(start, now time.Time, failed bool) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch open := !b.trialAt.IsZero(); {
	case start.Before(b.since):
	case open && failed:
		b.rest = min(2*b.rest, longestRest)
		b.trialAt = now.Add(b.rest)
	case open:
		b.failures, b.since, b.trialAt = 0, now, time.Time{}
	default:
		b.failures = b.failures << 1 & (1<<window - 1)
		if failed {
			b.failures |= 1
		}
		if bits.TrailingZeros32(^b.failures) >= failuresInARow || bits.OnesCount32(b.failures) >= failuresInWindow {
			b.since, b.rest, b.trialAt = now, firstRest, now.Add(firstRest)
		}
	}
}

// IsOpen reports whether it lets only trials through.
func (b *Breaker) IsOpen() bool {
	if b == nil {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.trialAt.IsZero()
}
