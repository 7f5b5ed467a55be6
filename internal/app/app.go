// Package app builds a running Hourgate from a Config, reloads it, and stops it.
package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/allowance"
	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/front"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/upstream"
)

// Options are what Run needs beside a Config.
type Options struct {
	Listener net.Listener
	// AdminListener is for a config with admin_listen.
	AdminListener net.Listener
	TLS           *tls.Config     // nil for plain HTTP
	Dial          upstream.Dialer // nil for the real network
	Host          watch.Host      // whose clocks are watched; nil for none
	Log           *slog.Logger
	Version       string
	Demo          bool
	// Ready, if set, is called once the store is open and requests are served.
	Ready func()
	// Hurry cuts short the wait for open calls, once Run's context is done.
	Hurry <-chan struct{}
	// Source is how the config was loaded, so that its file can be read again. With nil it never is.
	Source *config.Options
	// Reload asks for that.
	Reload <-chan os.Signal
	// Level, if set, is kept at the config's log level.
	Level *slog.LevelVar

	drain func() time.Duration // how long open calls have once the listener is closed; nil for the default
}

const maintainEvery = time.Minute

// Run serves until ctx is done. It then lets open calls finish, and returns when
// their records have been written.
func Run(ctx context.Context, cfg *config.Config, o Options) (err error) {
	defer o.Listener.Close()
	if o.AdminListener != nil {
		defer o.AdminListener.Close()
	}
	paceCollector()
	db, err := store.OpenToServe(ctx, cfg.StoreAt())
	if err != nil && ctx.Err() != nil {
		return nil // it was stopped while it started, which is no failure
	}
	if err != nil {
		return fmt.Errorf("open the store: %w", err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if down := db.Down(); down != nil {
		o.Log.Warn("the store is down; calls are served, and jobs refused until it is up", "error", down)
	}
	if down := db.RecordsDown(); down != nil {
		o.Log.Warn("ClickHouse is down; calls and jobs are served, and their records wait for it", "error", down)
	}

	node, _ := os.Hostname() // records of a machine with no name have a null node
	writer := store.NewWriter(db, node, o.Log)
	defer func() { err = errors.Join(err, writer.Close()) }()

	transport := upstream.NewTransport(o.Dial)
	defer transport.CloseIdleConnections()
	in := &instance{Options: o, db: db, writer: writer, node: node, transport: transport, commons: front.NewCommons()}
	// The clocks' watcher outlasts the draining of calls.
	beside, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer in.background.Wait()
	defer stop()
	in.clocks = in.watchClocks(beside, cfg.Clock)
	in.book = allowance.NewBook(db)
	in.background.Go(in.book.Start(beside, cfg, o.Log))
	in.refused.log = o.Log
	in.background.Go(func() {
		if db.LeftBehind(beside) {
			o.Log.Warn(store.LeftBehindAdvice)
		}
	})
	in.notes = newNoteKeeper(cfg.Data, o.Log)
	defer func() { in.notes.stop() }()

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
	in.background.Go(func() { in.countDown(beside, stopTaking, cutJobs) })
	o.drain = func() time.Duration { return time.Duration(in.shutdown().Drain - in.shutdown().Delay) }
	if o.Ready != nil {
		o.Ready()
	}
	return serveAll(taking, in, o)
}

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

// countDown waits for the signal to stop, and then marks the ends of the delay and of the drain, unless ctx is done first.
func (in *instance) countDown(ctx context.Context, delayed, drained func()) {
	<-in.stopping
	times := in.shutdown()
	after := func(d config.Duration, mark func()) {
		select {
		case <-time.After(time.Duration(d)):
		case <-in.Hurry:
		case <-ctx.Done():
		}
		mark()
	}
	after(times.Delay, delayed)
	after(times.Drain-times.Delay, drained)
}

func (in *instance) shutdown() config.Shutdown { return in.current.Load().cfg.Shutdown }

func maintain(ctx context.Context, db *store.Store, cfg *config.Config, expiry func() (time.Time, error), log *slog.Logger) {
	for {
		now, err := expiry()
		if err == nil {
			err = db.Maintain(ctx, now, Retention(cfg))
		}
		if err != nil && ctx.Err() == nil {
			log.Warn("could not compact and expire the store", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(maintainEvery):
		}
	}
}

// ExampleModel returns a model that a first Chat request can ask for.
func ExampleModel(cfg *config.Config) string {
	table := route.NewTable(cfg)
	for _, name := range append(slices.Sorted(maps.Keys(cfg.Routes)), slices.Sorted(maps.Keys(cfg.Models))...) {
		if _, refusal := table.Resolve(record.Chat, name); refusal == nil {
			return name
		}
	}
	switch provider := table.Default(record.Chat); {
	case provider == "":
		return "PROVIDER/MODEL"
	case cfg.Providers[provider].Kind == "openai":
		return provider + "/gpt-5-mini"
	default:
		return provider + "/MODEL"
	}
}
