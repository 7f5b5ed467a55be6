package openaibatch

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/store"
)

// A step may read a large file. So several run at once, and one that has failed rests.
const maxSteps, retryAfter = 4, 15 * time.Second

// Run moves batches on until ctx is done, and calls closed when one has got its results. Each step is chosen from
// what is stored and can be repeated, so a crash needs no repair, and two processes that take one need no lease.
func (s *Service) Run(ctx context.Context, closed func()) {
	type outcome struct {
		batch string
		err   error
	}
	var steps sync.WaitGroup
	defer steps.Wait()
	busy, failedAt, outcomes := map[string]bool{}, map[string]time.Time{}, make(chan outcome, maxSteps)
	note := func(o outcome) {
		if delete(busy, o.batch); o.err != nil && ctx.Err() == nil {
			if failedAt[o.batch] = time.Now(); !errors.Is(o.err, store.ErrRaced) {
				s.log.Warn("a client's batch is held up", "batch", o.batch, "error", o.err)
			}
		}
	}
	const listing = "all" // stands in for a batch, when they cannot be listed
	s.watch.Each(ctx, func() {
		for range len(outcomes) { // first, so that no step starts from what was read before the last one ended
			note(<-outcomes)
		}
		maps.DeleteFunc(failedAt, func(_ string, at time.Time) bool { return time.Since(at) >= retryAfter })
		if !failedAt[listing].IsZero() {
			return
		}
		stalled, err := s.db.StalledClientBatches(ctx)
		note(outcome{listing, err})
		for _, b := range stalled {
			if len(busy) < maxSteps && !busy[b.ID] && failedAt[b.ID].IsZero() {
				busy[b.ID] = true
				steps.Go(func() {
					outcomes <- outcome{b.ID, s.step(ctx, b, closed)}
					s.watch.Wake()
				})
			}
		}
	})
}

func (s *Service) step(ctx context.Context, b *store.ClientBatch, closed func()) error {
	switch {
	case !b.Set.EndedAt.IsZero():
		defer closed()
		return s.close(ctx, b)
	case !b.Set.CancelledAt.IsZero():
		return s.desk.CancelSet(b.Set.ID) // which was begun
	}
	return s.open(ctx, b)
}
