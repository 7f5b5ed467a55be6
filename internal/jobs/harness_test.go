package jobs_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/app"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/testkit/memnet"
)

// These tests run whole gateways, with their store, against the simulator, in memory and on
// virtual time. That starts on Saturday, 1 January 2000, at midnight UTC. Every address leads to the simulator.

const usualConfig = `
timezone: UTC
jobs: {poll: 1m}
providers:
  plain: {base_url: "http://plain"}
  openai: {base_url: "http://openai", api_key: provider-secret}
  anthropic: {base_url: "http://anthropic", api_key: provider-secret}
models:
  plain/m: {price: {input: 1, output: 10}}
  openai/m: {price: {input: 1, output: 10}}
  anthropic/m: {price: {input: 1, output: 10}}
`

// TestMain has the collector run seldom, since many gateways share this process.
func TestMain(m *testing.M) {
	debug.SetGCPercent(800)
	must(0, os.Setenv("GOGC", "800"))
	m.Run()
}

// A world is a simulator and a store, with gateways that come and go.
type world struct {
	*testing.T
	*gateway // the latest
	dir      string
	provider *memnet.Listener
	sim      http.Handler

	mu        sync.Mutex
	intercept func(w http.ResponseWriter, r *http.Request, body string) (answered bool)
	received  []string // "METHOD host/path body"
	log       bytes.Buffer
}

type gateway struct {
	client *http.Client
	stop   func()
}

func with(t *testing.T, configText string, model sim.Config, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, dir: t.TempDir(), provider: memnet.Listen(), sim: sim.New(model)}
		server := &http.Server{Handler: http.HandlerFunc(w.receive)}
		go func() { _ = server.Serve(w.provider) }()
		t.Cleanup(func() { server.Close() })
		w.start(configText)
		test(w)
	})
}

func (w *world) receive(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	w.mu.Lock()
	w.received = append(w.received, r.Method+" "+r.Host+r.URL.Path+" "+string(body))
	intercept := w.intercept
	w.mu.Unlock()
	if intercept == nil || !intercept(out, r, string(body)) {
		w.sim.ServeHTTP(out, r)
	}
}

// on has handler answer the requests that start as "METHOD host/path" does, if it will.
func (w *world) on(prefix string, handler func(http.ResponseWriter, *http.Request, string) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.intercept = func(out http.ResponseWriter, r *http.Request, body string) bool {
		return strings.HasPrefix(r.Method+" "+r.Host+r.URL.Path+" ", prefix) && handler(out, r, body)
	}
}

// sent returns what the providers have received that starts with a prefix.
func (w *world) sent(prefix string) (all []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, line := range w.received {
		if strings.HasPrefix(line, prefix) {
			all = append(all, line)
		}
	}
	return all
}

func (w *world) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(p)
}

// panics is a host that stands for a bug.
const panics = "panics:80"

func (w *world) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if address == panics {
		panic("a bug")
	}
	return w.provider.Dial(ctx, network, address)
}

// start runs another gateway on the world's store.
func (w *world) start(configText string) {
	w.Helper()
	cfg, err := config.Parse([]byte(configText), config.Options{File: "hourgate.yaml", Data: w.dir, Env: func(string) (string, bool) { return "", false }})
	if err != nil {
		w.Fatal(err)
	}
	listener, ready, done := memnet.Listen(), make(chan struct{}), make(chan struct{})
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(done)
		o := app.Options{Listener: listener, Dial: w.dial, Log: slog.New(slog.NewTextHandler(w, nil)), Ready: func() { close(ready) }}
		if err := app.Run(ctx, cfg, o); err != nil {
			w.Error(err)
		}
	}()
	<-ready
	w.gateway = &gateway{&http.Client{Transport: &http.Transport{DialContext: listener.Dial}}, func() { cancel(); <-done }}
	w.Cleanup(w.stop)
}

type reply struct {
	status int
	header http.Header
	body   string
}

// do sends "METHOD /path", with headers written as "Name: value".
func (w *world) do(line, body string, headers ...string) reply {
	w.Helper()
	method, path, _ := strings.Cut(line, " ")
	req, _ := http.NewRequestWithContext(w.Context(), method, "http://127.0.0.1:8484"+path, strings.NewReader(body))
	for _, h := range headers {
		name, value, _ := strings.Cut(h, ": ")
		req.Header.Add(name, value)
	}
	resp, err := w.client.Do(req)
	if err != nil {
		w.Fatal(err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		w.Fatal(err)
	}
	return reply{resp.StatusCode, resp.Header, string(data)}
}

func (w *world) view(r reply, status int) *jobs.View {
	w.Helper()
	v := new(jobs.View)
	if err := json.Unmarshal([]byte(r.body), v); err != nil || r.status != status {
		w.Fatalf("got %d %s, want a job with %d", r.status, r.body, status)
	}
	return v
}

const async, chatPath = "Prefer: respond-async", "POST /v1/chat/completions"

// echo is a Chat or Messages request whose answer is text.
func echo(model, text string) string {
	return fmt.Sprintf(`{"model":%q,"max_tokens":100,"messages":[{"role":"user","content":"Reply exactly: %s"}]}`, model, text)
}

func (w *world) submit(model, text string, headers ...string) *jobs.View {
	w.Helper()
	return w.view(w.do(chatPath, echo(model, text), append(headers, async)...), http.StatusAccepted)
}

// submitMany submits jobs whose answers are their numbers.
func (w *world) submitMany(n int, model string, headers ...string) (all []*jobs.View) {
	w.Helper()
	for i := range n {
		all = append(all, w.submit(model, fmt.Sprint("n", i), headers...))
	}
	return all
}

func (w *world) get(v *jobs.View, headers ...string) *jobs.View {
	w.Helper()
	return w.view(w.do("GET /v1/jobs/"+v.ID, "", headers...), http.StatusOK)
}

// await returns a job once it has ended.
func (w *world) await(v *jobs.View) *jobs.View {
	w.Helper()
	for began := time.Now(); time.Since(began) < 4*24*time.Hour; {
		if v = w.view(w.do("GET /v1/jobs/"+v.ID+"?wait=10m", ""), http.StatusOK); v.EndedAt.Valid {
			return v
		}
	}
	w.Fatalf("the job did not end: %+v", v)
	return nil
}

// answered waits for a Chat job, and checks that it got its own answer in time.
func (w *world) answered(v *jobs.View, text string) *jobs.View {
	w.Helper()
	v = w.await(v)
	if got := gjson.GetBytes(v.Response, "choices.0.message.content").Str; v.Status != jobs.Done || got != text || v.Late.V {
		w.Fatalf("want %q in time, got %s", text, must(json.Marshal(v)))
	}
	return v
}

// allAnswered is answered for submitMany's jobs. It counts them by the lane that served them.
func (w *world) allAnswered(all []*jobs.View) map[string]int {
	w.Helper()
	lanes := map[string]int{}
	for i, v := range all {
		all[i] = w.answered(v, fmt.Sprint("n", i))
		lanes[all[i].Lane.V]++
	}
	return lanes
}

func (w *world) store() *store.Store {
	db := must(store.Open(w.Context(), w.dir))
	w.Cleanup(func() { db.Close() })
	return db
}

func (w *world) records(source record.Source) (all []*record.Record) {
	time.Sleep(time.Second) // for the writer of live records
	for r, err := range w.store().Records(w.Context(), store.RecordQuery{Filter: store.Filter{Source: source}}) {
		all = append(all, must(r, err))
	}
	return all
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T comparable](w *world, what string, got, want T) {
	w.Helper()
	if got != want {
		w.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func contains(w *world, text, part string) {
	w.Helper()
	if !strings.Contains(text, part) {
		w.Errorf("%q is not in %q", part, text)
	}
}

func refuse(status int, body string) func(http.ResponseWriter, *http.Request, string) bool {
	return func(out http.ResponseWriter, _ *http.Request, _ string) bool {
		out.Header().Set("Content-Type", "application/json")
		out.WriteHeader(status)
		fmt.Fprint(out, body)
		return true
	}
}

// slow has the simulator answer after a wait, unless its caller leaves.
func slow(wait time.Duration) func(http.ResponseWriter, *http.Request, string) bool {
	return func(_ http.ResponseWriter, r *http.Request, _ string) bool {
		select {
		case <-time.After(wait):
			return false
		case <-r.Context().Done():
			return true
		}
	}
}
