package soak

import (
	"context"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/app"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/testkit/memnet"
)

// A day has the mix of the full soak, in far fewer calls, on virtual time and connections in memory.
func TestDay_LevelsOff(t *testing.T) {
	const clients, callsAnHour, busy = 8, 240, 20 * time.Minute
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		g := runInMemory(t, dir, world{url: "http://provider", beat: 100 * time.Millisecond})
		defer g.stop()
		c := &crowd{world: g.world, dial: g.listener.Dial}
		var noon, midnight map[string]int
		for hour := 1; hour <= 24; hour++ {
			ends := time.Now().Add(time.Hour)
			var calling sync.WaitGroup
			calling.Go(func() { c.run(t, clients, callsAnHour, busy*clients/callsAnHour) })
			for _, text := range []string{g.badConfig(hour), g.config(hour)} {
				time.Sleep(busy / 3)
				g.reload(t, text)
			}
			calling.Wait()
			time.Sleep(time.Until(ends))
			if hour%12 == 0 {
				noon, midnight = midnight, g.level(t)
			}
		}
		c.checkMix(t, scrape(t, g.listener.Dial), 0)

		for _, name := range slices.Sorted(maps.Keys(midnight)) {
			if midnight[name] > noon[name]+slack(name, noon[name]) {
				t.Errorf("%s went from %d at noon to %d at midnight", name, noon[name], midnight[name])
			}
		}
		for _, name := range []string{"telemetry.counts.attemptRows", "engine.Engine.breakers", "alert.watcher.paces", "allowance.Book.accounts"} {
			if midnight[name] == 0 {
				t.Errorf("the census did not reach %s", name)
			}
		}
	})
}

// slack is how much may be added to a size. A table that leaks would double, while a rare mix of labels may come late.
func slack(name string, size int) int {
	if strings.HasPrefix(name, "telemetry.") {
		return 2 + size/10
	}
	return 2
}

// An inMemory is the whole gateway, with its providers.
type inMemory struct {
	world
	listener *memnet.Listener
	file     string
	hangups  chan os.Signal
	stop     func()

	server      atomic.Pointer[http.Server]
	connections atomic.Int64 // to providers, that the gateway has not closed
}

func runInMemory(t *testing.T, dir string, w world) *inMemory {
	g := &inMemory{world: w, listener: memnet.Listen(), file: filepath.Join(dir, "hourgate.yaml"), hangups: make(chan os.Signal)}
	must(t, os.WriteFile(g.file, []byte(w.config(0)), 0o600))
	source := config.Options{File: g.file, Data: filepath.Join(dir, "data"), Env: func(string) (string, bool) { return "", false }}
	cfg, err := config.Load(source)
	must(t, err)
	providers := memnet.Listen()
	go w.provide(providers)
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if server, ok := ctx.Value(http.ServerContextKey).(*http.Server); ok {
			g.server.Store(server)
		}
		conn, err := providers.Dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		g.connections.Add(1)
		return counted{conn, sync.OnceFunc(func() { g.connections.Add(-1) })}, nil
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- app.Run(ctx, cfg, app.Options{Listener: g.listener, Dial: dial, Source: &source, Reload: g.hangups, Log: slog.New(slog.DiscardHandler)})
	}()
	g.stop = func() {
		cancel()
		defer providers.Close()
		must(t, <-ended)
	}
	return g
}

type counted struct {
	net.Conn
	closed func()
}

func (c counted) Close() error {
	c.closed()
	return c.Conn.Close()
}

func (g *inMemory) reload(t *testing.T, text string) {
	must(t, os.WriteFile(g.file, []byte(text), 0o600))
	g.hangups <- syscall.SIGHUP
}

// level returns the size of all that could grow.
func (g *inMemory) level(t *testing.T) map[string]int {
	labels := scrape(t, g.listener.Dial).labels()
	synctest.Wait()
	sizes := takeCensus(g.server.Load().Handler)
	sizes["metrics' labels"], sizes["goroutines"], sizes["connections"] = labels, runtime.NumGoroutine(), int(g.connections.Load())
	return sizes
}
