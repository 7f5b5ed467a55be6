// Package app builds a running Hourgate from a Config, reloads it, and stops it.
package app

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/allowance"
	"github.com/hourgate/hourgate/internal/catalog"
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
	warnIfDown(db, o.Log)

	node, _ := os.Hostname() // records of a machine with no name have a null node
	writer := store.NewWriter(db, node, o.Log)
	defer func() { err = errors.Join(err, writer.Close()) }()

	transport := upstream.NewTransport(o.Dial)
	defer transport.CloseIdleConnections()
	in := &instance{Options: o, db: db, writer: writer, node: node, transport: transport, commons: front.NewCommons(), refused: refusedStamps{log: o.Log}}
	// The clocks' watcher outlasts the draining of calls.
	beside, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer in.background.Wait()
	defer stop()
	in.clocks = in.watchClocks(beside, cfg.Clock)
	in.book = allowance.NewBook(db)
	in.background.Go(in.book.Start(beside, cfg, o.Log))
	in.background.Go(func() {
		if db.LeftBehind(beside) {
			o.Log.Warn(store.LeftBehindAdvice)
		}
	})
	in.notes = newNoteKeeper(cfg.Data, o.Log)
	defer func() { in.notes.stop() }()

	return in.run(ctx, cfg)
}

func warnIfDown(db *store.Store, log *slog.Logger) {
	if down := db.Down(); down != nil {
		log.Warn("the store is down; calls are served, and jobs refused until it is up", "error", down)
	}
	if down := db.RecordsDown(); down != nil {
		log.Warn("ClickHouse is down; calls and jobs are served, and their records wait for it", "error", down)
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
	provider := table.Default(record.Chat)
	if provider == "" {
		return "PROVIDER/MODEL"
	}
	return provider + "/" + cmp.Or(catalog.Providers[cfg.Providers[provider].Kind].Example, "MODEL")
}
