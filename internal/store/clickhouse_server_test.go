package store

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"io"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/testkit"
)

// onlyClickHouseServer needs a network between the store and the engine.
var onlyClickHouseServer = []func(*testing.T){
	testRefusalsHoldNoPassword, testTLS, testLostAnswerCountsOnce, testHangStopsNothing, testLostDatabaseIsMadeAgain, testCrashes,
}

func testRefusalsHoldNoPassword(t *testing.T) {
	const secret = testkit.ClickHousePassword
	for _, c := range []struct{ old, new, want string }{
		{secret, secret + "2", "password"},
		{"//hourgate:", "//nobody:", "nobody"},
		{secret, "/" + secret, "percent-encoded"},
	} {
		_, err := OpenToServe(t.Context(), whole(strings.Replace(place(t), c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q and no password", err, c.want)
		}
	}
}

// A gate stands between a store and ClickHouse.
type gate struct {
	swallows atomic.Bool // the answer to the next large request
	hangs    atomic.Bool
}

func newGate(t *testing.T, listener net.Listener) (g *gate, where string) {
	g = new(gate)
	var relaying sync.WaitGroup
	t.Cleanup(func() { listener.Close(); relaying.Wait() })
	relaying.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			relaying.Go(func() { g.relay(client) })
		}
	})
	return g, strings.Replace(place(t), clickHouseServer.Addr, listener.Addr().String(), 1)
}

func (g *gate) relay(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", clickHouseServer.Addr)
	if err != nil {
		return
	}
	defer server.Close()
	var deaf atomic.Bool
	go func() {
		defer client.Close()
		for buffer := make([]byte, 64<<10); ; {
			n, err := server.Read(buffer)
			if err != nil || deaf.Load() {
				return
			}
			_, _ = client.Write(buffer[:n]) // the other side meets any error too
		}
	}()
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		if len(p) > 2000 && g.swallows.Swap(false) {
			deaf.Store(true)
		}
		if g.hangs.Load() {
			return len(p), nil
		}
		return server.Write(p)
	}), client)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func loopback(t *testing.T) net.Listener { return must(net.Listen("tcp", "127.0.0.1:0"))(t) }

func testTLS(t *testing.T) {
	https := httptest.NewTLSServer(nil) // for its certificate
	defer https.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: https.Certificate().Raw}), 0o600))
	_, where := newGate(t, tls.NewListener(loopback(t), &tls.Config{Certificates: https.TLS.Certificates}))
	for settings, want := range map[string]string{
		"?secure=true":               "unknown authority",
		"?secure=true&ca_file=" + ca: "",
		"?secure=true&skip_verify":   "",
		"?secure=true&tls_server_name=other.test&ca_file=" + ca: "not other.test",
	} {
		s, err := OpenToServe(t.Context(), whole(where+settings))
		if err == nil {
			check(t, s.Append(t.Context(), newMaker(1).calls(3, monday, day)))
			check(t, s.Close())
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func testLostAnswerCountsOnce(t *testing.T) {
	g, where := newGate(t, loopback(t))
	s := openIn(t, where)
	check(t, s.Maintain(t.Context(), monday, Retention{}))
	g.swallows.Store(true)
	b := newBatch("node", newMaker(1).calls(100, monday, time.Minute))
	if err := s.append(t.Context(), b, nil); err == nil {
		t.Fatal("the answer was not lost")
	}
	wantCalls(t, s, 100)
	check(t, s.append(t.Context(), b, nil))
	wantCalls(t, s, 100)
}

func testHangStopsNothing(t *testing.T) {
	g, where := newGate(t, loopback(t))
	where += "?dial_timeout=1s"
	running := openIn(t, where)
	check(t, running.Maintain(t.Context(), monday, Retention{}))
	g.hangs.Store(true)
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(200*time.Millisecond, cancel).Stop()
	if err := running.append(ctx, newBatch("", newMaker(1).calls(1, monday, day)), nil); err == nil {
		t.Error("a write to a server that hangs succeeded")
	}
	late := must(OpenToServe(t.Context(), whole(where)))(t)
	defer late.Close()
	if addWaiting(t, late, "j", testQueue, monday); late.RecordsDown() == nil {
		t.Error("a server that hangs was taken to be up")
	}
}

// A server may come back on an empty volume.
func testLostDatabaseIsMadeAgain(t *testing.T) {
	where, m := place(t), newMaker(1)
	s := openIn(t, where)
	check(t, s.append(t.Context(), newBatch("", m.calls(5, monday, time.Minute)), nil))
	execIn(t, where, `DROP DATABASE $`)
	b := newBatch("", m.calls(3, monday, time.Minute))
	if err := s.append(t.Context(), b, nil); err == nil {
		t.Fatal("a write to no database succeeded")
	}
	check(t, s.append(t.Context(), b, nil))
	wantCalls(t, s, 3)
}

func testCrashes(t *testing.T) {
	where, m := place(t), newMaker(1)
	running := openIn(t, where)
	clickHouseServer.Crash()
	late := must(OpenToServe(t.Context(), whole(where)))(t)
	defer late.Close()
	if err := late.RecordsDown(); err == nil || strings.Contains(err.Error(), testkit.ClickHousePassword) {
		t.Errorf("it is down for the reason %v", err)
	}
	quiet := slog.New(slog.DiscardHandler)
	writers := []*Writer{NewWriter(running, "a", quiet), NewWriter(late, "b", quiet)}
	var added int64
	add := func() {
		for _, w := range writers {
			for _, r := range m.calls(1500, monday, time.Hour, plain) {
				w.Add(r)
				added++
			}
		}
	}
	arrived := func() bool {
		var n int64
		for row, err := range running.Rollups(t.Context(), rollup.Requests, Filter{}) {
			if err == nil {
				n += row.Count()
			}
		}
		return n >= added
	}
	add()
	clickHouseServer.Start()
	await(t, arrived)
	add()
	time.Sleep(linger + 30*time.Millisecond) // so that it is likely to fall within a write
	clickHouseServer.Crash()
	add()
	clickHouseServer.Start()
	await(t, arrived)
	for _, w := range writers {
		check(t, w.Close())
	}
	wantCalls(t, running, added)
}
