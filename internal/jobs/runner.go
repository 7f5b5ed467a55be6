package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/upstream"
)

// A process renews its leases while it works. So after a crash, its work is taken up within leaseTime.
const leaseTime, renewEvery = 10 * time.Second, 3 * time.Second

// Options are what a Runner is built from.
type Options struct {
	Config *config.Config
	Store  *store.Store
	Engine *engine.Engine
	Log    *slog.Logger
	// Ended, if set, is called when a job or a set may have ended. It must not block.
	Ended func()
	// Stopping is closed when the process is to stop. Clients who wait for a job then get it as it is.
	Stopping <-chan struct{}
}

// A Runner plans and runs the jobs of a store. Several processes may each have one.
type Runner struct {
	Options
	desk    *Desk
	planner *planner
	workers sync.WaitGroup
	*workload
}

// A workload is one process's, so a Runner shares it with its successor.
type workload struct {
	holder string

	dispatch, plan signal
	replan, renew  atomic.Bool // what the next turn of each must do besides
	warnedAt       atomic.Int64

	mu      sync.Mutex
	running map[string]context.CancelCauseFunc // by job, or by the token of a batch that is being submitted
	lines   map[string]*targetLine             // by target
	busy    map[string]int64                   // direct calls, by provider
	calls   int                                // and in all
	tending int                                // batches
}

// A signal wakes one goroutine, and never blocks.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// NewRunner returns a Runner that does nothing until it is run.
func NewRunner(o Options) *Runner {
	return newRunner(o, &workload{
		holder: newHolder(), dispatch: make(signal, 1), plan: make(signal, 1),
		running: map[string]context.CancelCauseFunc{}, lines: map[string]*targetLine{}, busy: map[string]int64{},
	})
}

// newHolder names this process for whoever reads the store. Containers may share both a host name and a pid.
func newHolder() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s/%d/%.8s", host, os.Getpid(), rand.Text())
}

// Successor returns a Runner for another config, to be run once r's context is done. The calls
// that r still has to finish count against its limits, and it can cancel them.
func (r *Runner) Successor(o Options) *Runner {
	next := newRunner(o, r.workload)
	next.desk.lobby = r.desk.lobby
	return next
}

func newRunner(o Options, w *workload) *Runner {
	r := &Runner{Options: o, desk: NewDesk(o.Config, o.Store), workload: w}
	r.desk.clock = o.Engine.Clock()
	r.desk.runner, r.planner = r, &planner{Options: &r.Options, holder: r.holder, outlooks: newOutlooks(&r.Options)}
	return r
}

// Desk returns a desk that checks and plans jobs as it takes them.
func (r *Runner) Desk() *Desk { return r.desk }

// Run works until ctx is done. Calls that are under way then have until cut is done too,
// and those that do not finish are made again after the next start.
func (r *Runner) Run(ctx, cut context.Context) {
	work, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(cut, func() { stop(upstream.ErrStopping) })()
	defer stop(nil)
	r.warn(ctx, "take up open batches", r.Store.HurryBatches(time.Now()))
	r.workers.Go(func() { r.keepPlanning(ctx) })

	var d dispatcher
	for timer := time.NewTimer(0); ctx.Err() == nil; timer.Reset(time.Until(d.next)) {
		select {
		case <-timer.C:
		case <-r.dispatch:
		case <-ctx.Done():
			continue
		}
		r.turn(ctx, work, &d)
	}
	idle := make(chan struct{})
	go func() {
		r.workers.Wait()
		close(idle)
	}()
	for {
		select {
		case <-idle:
			return
		case <-time.After(renewEvery):
			r.renewLeases(work)
		}
	}
}

func (r *Runner) keepPlanning(ctx context.Context) {
	ticker := time.NewTicker(planEvery)
	defer ticker.Stop()
	for all := true; ; {
		r.warn(ctx, "plan", r.planner.round(ctx, r.replan.Swap(false) || all, r.dispatch.raise))
		select {
		case <-ticker.C:
			all = true
		case <-r.plan:
			all = false
		case <-ctx.Done():
			return
		}
	}
}

func (r *Runner) lease() store.Lease {
	now := time.Now()
	return store.Lease{Holder: r.holder, Now: now, Until: now.Add(leaseTime)}
}

// renewLeases also cuts off the calls whose jobs or batches are no longer this process's.
func (r *Runner) renewLeases(ctx context.Context) {
	r.mu.Lock()
	lost := maps.Clone(r.running) // first, since a batch may be opened meanwhile
	r.mu.Unlock()
	held, err := r.Store.Renew(r.lease())
	if r.warn(ctx, "renew leases", err); err != nil {
		return
	}
	for _, id := range held {
		delete(lost, id)
	}
	for _, cancel := range lost {
		cancel(upstream.ErrCancelled)
	}
}

// persist repeats a write until it succeeds, since what it holds has been paid for. It gives up when Hourgate stops.
func (r *Runner) persist(work context.Context, what string, write func() error) bool {
	for {
		err := write()
		if r.warn(context.WithoutCancel(work), what, err); err == nil {
			return true
		}
		if pause.For(work, time.Second) != nil {
			return false
		}
	}
}

// warn logs a failure of the store, though not more than twice a minute.
func (r *Runner) warn(ctx context.Context, what string, err error) {
	const quiet = 30
	if err == nil || ctx.Err() != nil {
		return
	}
	if now, last := time.Now().Unix(), r.warnedAt.Load(); (now-last >= quiet || now < last) && r.warnedAt.CompareAndSwap(last, now) {
		r.Log.Warn("jobs are held up, since the store failed", "while_trying_to", what, "error", err)
	}
}

// The rest are for a Desk, whose Runner may be nil.

func (r *Runner) place(ctx context.Context, jobs []*store.Job) {
	if r != nil {
		r.planner.place(ctx, jobs)
	}
}

// added follows an attempt to add jobs.
func (r *Runner) added(err error) {
	switch {
	case r == nil:
	case err == nil:
		r.dispatch.raise()
	case !errors.Is(err, store.ErrConflict) && !errors.Is(err, store.ErrTooMany) && !errors.Is(err, store.ErrRaced) && !errors.Is(err, store.ErrSealed):
		r.warn(context.Background(), "accept a job", err)
	}
}

// cancelled follows the cancelling of jobs.
func (r *Runner) cancelled() {
	if r != nil {
		r.renew.Store(true)
		r.dispatch.raise()
		r.announce()
	}
}

func (r *Runner) announce() {
	if r != nil && r.Ended != nil {
		r.Ended()
	}
}

func (r *Runner) stopping() <-chan struct{} {
	if r == nil {
		return nil
	}
	return r.Stopping
}
