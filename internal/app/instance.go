package app

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/allowance"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/front"
	"github.com/hourgate/hourgate/internal/store"
)

// An instance is the part of a running Hourgate that no reload replaces.
type instance struct {
	Options
	node      string
	db        *store.Store
	writer    *store.Writer
	book      *allowance.Book
	commons   *front.Commons
	transport http.RoundTripper
	clocks    clocks
	refused   refusedStamps
	notes     *noteKeeper
	reloads   reloads

	current    atomic.Pointer[generation]
	stopping   <-chan struct{} // closed by the signal to stop
	overdue    context.Context // done when the drain that follows is over
	background sync.WaitGroup
	retiring   sync.WaitGroup // generations that have been replaced
}

// run serves cfg and its successors until ctx is done, and returns when the last has retired.
func (in *instance) run(ctx context.Context, cfg *config.Config) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	overdue, cutJobs := context.WithCancel(context.WithoutCancel(ctx))
	defer cutJobs()
	in.stopping, in.overdue = ctx.Done(), overdue
	if err := in.apply(ctx, cfg); err != nil {
		return err
	}
	var steering sync.WaitGroup
	defer func() {
		cancel()
		steering.Wait()
		in.current.Load().retire()
		in.retiring.Wait()
	}()
	steering.Go(func() { in.followConfig(ctx) })
	taking, stopTaking := context.WithCancel(context.WithoutCancel(ctx))
	in.background.Go(func() { in.countDown(stopTaking, cutJobs) })
	o := in.Options
	o.drain = func() time.Duration { return time.Duration(in.shutdown().Drain - in.shutdown().Delay) }
	if o.Ready != nil {
		o.Ready()
	}
	return serveAll(taking, in, o)
}

// ServeHTTP gives a request to the current generation, which then lasts until it is answered.
func (in *instance) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case <-in.stopping:
		w.Header().Set("Connection", "close") // so that the client's next call goes to another replica
		if r.URL.Path == "/readyz" {
			http.Error(w, "stopping", http.StatusServiceUnavailable)
			return
		}
	default:
	}
	g := in.current.Load()
	for !g.enter() { // it has just been replaced
		g = in.current.Load()
	}
	defer g.requests.Done()
	g.handler.ServeHTTP(w, r)
}

// countDown waits for the signal to stop, and then marks the ends of the delay and of the drain.
func (in *instance) countDown(delayed, drained func()) {
	<-in.stopping
	times := in.shutdown()
	after := func(d config.Duration, mark func()) {
		select {
		case <-time.After(time.Duration(d)):
		case <-in.Hurry:
		case <-in.overdue.Done(): // nothing is left to wait for
		}
		mark()
	}
	after(times.Delay, delayed)
	after(times.Drain-times.Delay, drained)
}

func (in *instance) shutdown() config.Shutdown { return in.current.Load().cfg.Shutdown }
