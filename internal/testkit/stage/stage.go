// Package stage runs the real gateway in front of named providers, all in memory, so that a test
// inside a testing/synctest bubble can play days of traffic on virtual time.
package stage

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"testing"

	"github.com/hourgate/hourgate/internal/app"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/testkit/memnet"
)

// URL is where a [Gateway]'s client finds it.
const URL = "http://127.0.0.1:8484"

// A Network holds servers by their hosts' names.
type Network map[string]*memnet.Listener

// Serve serves each handler at http://NAME until the test ends.
func Serve(t testing.TB, handlers map[string]http.Handler) Network {
	n := Network{}
	for name, handler := range handlers {
		server, listener := &http.Server{Handler: handler}, memnet.Listen()
		var running sync.WaitGroup
		running.Go(func() { _ = server.Serve(listener) })
		t.Cleanup(func() {
			_ = server.Close()
			running.Wait()
		})
		n[name] = listener
	}
	return n
}

// Dial connects to the server that the address names.
func (n Network) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address)
	if listener, ok := n[host]; ok {
		return listener.Dial(ctx, network, address)
	}
	return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
}

// Client returns a client that reaches the servers with no gateway between.
func (n Network) Client() *http.Client { return client(n.Dial) }

func client(dial func(ctx context.Context, network, address string) (net.Conn, error)) *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: dial, MaxIdleConnsPerHost: 64}}
}

// A Gateway is a running Hourgate.
type Gateway struct {
	Config *config.Config
	Client *http.Client // which reaches it at [URL]
	// Stop returns once open calls have ended and all records are in the store. The test's end calls it too.
	Stop func()
}

// Start runs a gateway whose providers are on n, from the text of a config file, with its store in dir.
// It sees no environment, and its warnings go to the test's output unless log.level is error.
func (n Network) Start(t testing.TB, yaml, dir string) *Gateway {
	t.Helper()
	cfg, err := config.Parse([]byte(yaml), config.Options{
		File: "hourgate.yaml", Data: dir, Env: func(string) (string, bool) { return "", false },
	})
	if err != nil {
		t.Fatal(err)
	}
	listener := memnet.Listen()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		defer listener.Close() // or a client would wait for a gateway that never started
		log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: max(slog.LevelWarn, slog.Level(cfg.Log.Level))}))
		if err := app.Run(ctx, cfg, app.Options{Listener: listener, Dial: n.Dial, Log: log}); err != nil {
			t.Error(err)
		}
	})
	g := &Gateway{Config: cfg, Client: client(listener.Dial), Stop: func() {
		cancel()
		running.Wait()
	}}
	t.Cleanup(g.Stop)
	return g
}
