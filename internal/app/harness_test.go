package app

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/allowance"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/front"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/testkit/memnet"
	"github.com/hourgate/hourgate/internal/upstream"
)

// These tests run the real server, front and engine between a client and a
// scripted provider, in memory and on virtual time. Every address leads to that
// provider, so times are exact and nothing is dialled.

const oneProvider = `
providers:
  p: {base_url: "http://provider", api_key: provider-secret, region: eu}
models:
  p/m: {price: {input: 1, cached: 0.1, cache_write: 2, output: 10}}
routes:
  assistant: {targets: [p/m]}
`

type gateway struct {
	*testing.T
	cfg      *config.Config
	calls    *engine.Engine
	client   *http.Client
	provider *memnet.Listener
	stop     context.CancelFunc
	// unreachable is an address that never answers a dial.
	unreachable string

	mu       sync.Mutex
	handler  http.HandlerFunc
	records  []*record.Record
	received []received
}

type received struct {
	*http.Request
	body string
}

// with runs test against a gateway with the given config; "" is no file.
func with(t *testing.T, configText string, test func(*gateway)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		o := config.Options{Env: func(name string) (string, bool) { return "env-secret", name == "OPENAI_API_KEY" }}
		if configText != "" {
			o.File = "hourgate.yaml"
		}
		cfg, err := config.Parse([]byte(configText), o)
		if err != nil {
			t.Fatal(err)
		}
		listener := memnet.Listen()
		g := &gateway{T: t, provider: memnet.Listen(), client: &http.Client{
			Transport:     &http.Transport{DialContext: listener.Dial, DisableCompression: true},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}}
		g.answer(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
		provider := &http.Server{Handler: http.HandlerFunc(g.receive)}
		transport := upstream.NewTransport(g.dial)
		transport.Standard.DialTLSContext = g.provider.Dial // well-known providers lead there too
		calls := engine.New(engine.Options{Config: cfg, Transport: transport, Keys: allowance.NewBook(nil), Record: g.add})
		g.cfg, g.calls = cfg, calls
		admin := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "dashboard") })

		var ctx context.Context
		ctx, g.stop = context.WithCancel(t.Context())
		var log bytes.Buffer
		var servers sync.WaitGroup
		servers.Go(func() { _ = provider.Serve(g.provider) })
		servers.Go(func() {
			if err := Serve(ctx, front.New(cfg, front.NewCommons(), calls, nil, nil, admin), Options{Listener: listener, Log: slog.New(slog.NewTextHandler(&log, nil))}); err != nil {
				t.Error(err)
			}
		})
		defer func() {
			g.stop()
			provider.Close()
			if servers.Wait(); log.Len() > 0 {
				t.Errorf("the server logged %s", &log)
			}
		}()
		test(g)
	})
}

func (g *gateway) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	if addr == g.unreachable {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return g.provider.Dial(ctx, network, addr)
}

func (g *gateway) add(r *record.Record) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.records = append(g.records, r)
}

func (g *gateway) receive(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	g.mu.Lock()
	g.received = append(g.received, received{r, string(body)})
	handler := g.handler
	g.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	handler(w, r)
}

func (g *gateway) answer(h http.HandlerFunc) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.handler = h
}

// takeOne returns the only item that has been added to list since it was last called.
func takeOne[T any](g *gateway, list *[]T) T {
	g.Helper()
	synctest.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	items := *list
	if *list = nil; len(items) != 1 {
		g.Fatalf("got %d of %T, want one", len(items), *new(T))
	}
	return items[0]
}

func (g *gateway) record() *record.Record { g.Helper(); return takeOne(g, &g.records) }
func (g *gateway) sent() received         { g.Helper(); return takeOne(g, &g.received) }

func (g *gateway) nothingSent() {
	g.Helper()
	synctest.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.received) > 0 {
		g.Errorf("the provider received %s", g.received[0].URL)
	}
}

// A step is a wait, and what the provider then sends.
type step struct {
	ms   int
	text string
}

// abort as a step's text breaks the connection.
const abort = "<abort>"

// stream has the provider play steps as an event stream, and returns their text.
func (g *gateway) stream(steps ...step) string {
	return g.play("text/event-stream", steps...)
}

func (g *gateway) play(contentType string, steps ...step) (text string) {
	g.answer(playing(contentType, steps...))
	var all strings.Builder
	for _, s := range steps {
		all.WriteString(s.text)
	}
	return all.String()
}

func playing(contentType string, steps ...step) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		for _, s := range steps {
			select {
			case <-r.Context().Done():
				return
			case <-time.After(time.Duration(s.ms) * time.Millisecond):
			}
			if s.text == abort {
				panic(http.ErrAbortHandler)
			}
			fmt.Fprint(w, s.text)
			w.(http.Flusher).Flush()
		}
	}
}

// request builds "METHOD /path", with headers written as "Name: value".
func (g *gateway) request(ctx context.Context, line, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(ctx, method, "http://127.0.0.1:8484"+path, strings.NewReader(body))
	if err != nil {
		g.Fatal(err)
	}
	for _, h := range headers {
		name, value, _ := strings.Cut(h, ": ")
		req.Header.Add(name, value)
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	return req
}

type reply struct {
	status int
	header http.Header
	body   string
	err    error // of sending, or of reading the body
}

func (g *gateway) send(req *http.Request) reply {
	resp, err := g.client.Do(req)
	if err != nil {
		return reply{err: err}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return reply{resp.StatusCode, resp.Header, string(body), err}
}

func (g *gateway) do(line, body string, headers ...string) reply {
	return g.send(g.request(g.Context(), line, body, headers...))
}

func equal[T comparable](g *gateway, what string, got, want T) {
	g.Helper()
	if got != want {
		g.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func contains(g *gateway, text, part string) {
	g.Helper()
	if !strings.Contains(text, part) {
		g.Errorf("%q is not in %q", part, text[:min(len(text), 2000)])
	}
}

var null record.Opt[float64]

func some(v float64) record.Opt[float64] { return record.Some(v) }
func count(n int64) record.Opt[int64]    { return record.Some(n) }
