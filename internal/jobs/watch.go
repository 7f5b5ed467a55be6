package jobs

import (
	"context"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/pause"
)

// leastGap is the least time between two looks of a Watch, however many jobs end.
const leastGap = 50 * time.Millisecond

// A Watch paces work that follows from changes to the store's jobs.
type Watch struct {
	poll    time.Duration
	changed signal
}

// NewWatch returns a Watch that finds other processes' changes within jobs.poll.
func NewWatch(cfg *config.Config) Watch { return Watch{time.Duration(cfg.Jobs.Poll), make(signal, 1)} }

// Wake says that this process has changed something. It never blocks.
func (w Watch) Wake() { w.changed.raise() }

// Each calls look at once, and then whenever there may be news, until ctx is done.
func (w Watch) Each(ctx context.Context, look func()) {
	for ctx.Err() == nil {
		look()
		_ = pause.For(ctx, leastGap)
		select {
		case <-w.changed:
		case <-time.After(w.poll - leastGap):
		case <-ctx.Done():
		}
	}
}
