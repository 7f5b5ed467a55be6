package app

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/front"
	"github.com/hourgate/hourgate/internal/upstream"
)

// partingTime is how long a call that is cut has to say so.
const partingTime = 2 * time.Second

// Serve runs handler on o.Listener until ctx is done, and then drains it.
func Serve(ctx context.Context, handler http.Handler, o Options) error {
	calls, cut := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cut(upstream.ErrStopping)
	var conns connections
	// There is no WriteTimeout, which would cut long streams.
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return calls },
		ConnState:         conns.track,
		ReadHeaderTimeout: 30 * time.Second,
		ReadTimeout:       5 * time.Minute,
		IdleTimeout:       11 * time.Minute, // past load balancers' own, so that they close first
		MaxHeaderBytes:    256 << 10,
		ErrorLog:          slog.NewLogLogger(o.Log.Handler(), slog.LevelWarn),
	}
	stopped := make(chan error, 1)
	listener := front.Listener(server, o.Listener)
	if o.TLS != nil {
		listener = tls.NewListener(listener, o.TLS)
	}
	go func() { stopped <- server.Serve(listener) }()

	var err error
	select {
	case failure := <-stopped:
		err = fmt.Errorf("serve: %w", failure)
	case <-ctx.Done():
		_ = o.Listener.Close()
		<-stopped
	}
	server.SetKeepAlivesEnabled(false) // closes idle connections, and others as their calls end
	ended, drain := conns.ended(), config.DefaultDrain
	if o.drain != nil {
		drain = o.drain()
	}
	select {
	case <-ended:
	case <-o.Hurry:
	case <-time.After(drain):
	}
	cut(upstream.ErrStopping)
	select {
	case <-ended:
	case <-time.After(partingTime):
	}
	_ = server.Close()
	<-ended
	return err
}

// serveAll is [Serve] for both listeners. If one fails, the other is drained.
func serveAll(ctx context.Context, handler http.Handler, o Options) error {
	servers, ctx := errgroup.WithContext(ctx)
	servers.Go(func() error { return Serve(ctx, handler, o) })
	if admin := o; o.AdminListener != nil {
		admin.Listener = o.AdminListener
		servers.Go(func() error { return Serve(ctx, front.AdminPort(handler), admin) })
	}
	return servers.Wait()
}
