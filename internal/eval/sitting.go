package eval

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
)

// A Pace says how a sitting is run.
type Pace struct {
	Concurrency int
	// Load is the calls a second that the caller sends beside it.
	Load float64
	// Progress is told how many results there are.
	Progress func(done int)
}

// Now runs the eval in one sitting, as [Sit] does.
func (e *Eval) Now(ctx context.Context, pace Pace) ([]*trial.Result, error) {
	return Sit(ctx, e.Store, e.Run, pace, e.tasks, func(t task) (*trial.Result, error) {
		result, err := e.ask(ctx, t)
		if err != nil {
			return nil, err
		}
		result.Conditions.Load = pace.Load
		return result, e.Store.AddResults(result)
	})
}

func (e *Eval) ask(ctx context.Context, t task) (*trial.Result, error) {
	q, err := e.question(t)
	if err == nil && q.primer != nil {
		_, err = e.Models.call(ctx, q.model, q.primer) // if it fails, the result says that the cache was cold
	}
	if err != nil {
		return nil, err
	}
	reply, err := e.Models.call(ctx, q.model, q.request)
	if err != nil {
		return nil, err
	}
	return e.result(ctx, q, reply.Record, reply.Body)
}

// Sit stores a run, has do make and store a result for each piece of work, and ends the run. It returns
// the results that it has, in order, even if it was stopped: run.Stopped then says why.
func Sit[T any](ctx context.Context, db *store.Store, run *trial.Run, pace Pace, work []T, do func(T) (*trial.Result, error)) ([]*trial.Result, error) {
	if err := db.SaveEval(run, nil); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var results []*trial.Result
	// The first error starts no more, and lets those that are being paid for finish.
	workers, going := errgroup.WithContext(ctx)
	workers.SetLimit(pace.Concurrency)
	for _, piece := range work {
		workers.Go(func() error {
			if going.Err() != nil {
				return going.Err()
			}
			result, err := do(piece)
			if result != nil {
				mu.Lock()
				defer mu.Unlock()
				results = append(results, result)
				pace.Progress(len(results))
			}
			return err
		})
	}
	why, err := whyStopped(workers.Wait())
	slices.SortFunc(results, func(a, b *trial.Result) int { return a.Number - b.Number })
	return results, errors.Join(err, db.EndEval(run, time.Now(), why))
}

// whyStopped words the error that ended a run, which may be nil, and returns it again if it is a fault.
func whyStopped(err error) (why string, fault error) {
	switch {
	case err == nil:
		return "", nil
	case errors.Is(err, context.Canceled):
		return "it was interrupted", nil
	case errors.Is(err, caller.ErrCapReached):
		return caller.ErrCapReached.Error(), nil
	case errors.Is(err, store.ErrNoEval):
		return "it was removed", nil
	}
	return "the store failed", err
}
