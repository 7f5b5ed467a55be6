package prewarm

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/testkit/memnet"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/wire"
)

// manual is a system prompt of about 10,000 tokens.
var manual = strings.Repeat("Pelicans nest in colonies near the shore. ", 950)

// A setup is a route over the providers a and b, each a simulator of its own.
type setup struct {
	client, speaks record.Dialect
	model          string
	targets        string // "a" or "ab"
	cache          string
	price          string // "none" leaves it unknown
	provider       string // further keys
	extra          string // further members of each request
}

var claude = setup{client: record.Messages, speaks: record.Messages, model: "claude-sonnet-4-5", targets: "a",
	cache: "{mark: true, prewarm: true}", price: "{input: 2, cached: 0.1, cache_write: 2.5, cache_write_1h: 4, output: 10}"}

func (s setup) but(change func(*setup)) setup {
	change(&s)
	return s
}

func (s setup) config() string {
	var providers, models, targets string
	for _, p := range s.targets {
		providers += fmt.Sprintf("  %c: {base_url: 'http://%[1]c', speaks: %s, %s}\n", p, s.speaks, s.provider)
		if targets += fmt.Sprintf("%c/%s, ", p, s.model); s.price != "none" {
			models += fmt.Sprintf("  %c/%s: {price: %s}\n", p, s.model, s.price)
		}
	}
	return fmt.Sprintf("timezone: UTC\nproviders:\n%smodels:\n%sroutes:\n  r: {strategy: ordered, targets: [%s], cache: %s}\n", providers, models, targets, s.cache)
}

// A rig is the real engine before the strict simulator, in memory and on virtual
// time. That starts on a Saturday, at midnight.
type rig struct {
	*testing.T
	setup
	cfg       *config.Config
	transport http.RoundTripper
	engine    *engine.Engine
	warmer    *Warmer
	stop      func()
	log       bytes.Buffer
	system    string
	header    http.Header

	mu      sync.Mutex
	asked   int
	down    string                 // the provider that answers 503
	refuses func(body string) bool // with a 400
	warmUps []*record.Record
	bodies  []string // of those
}

func with(t *testing.T, s setup, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, setup: s, system: manual, header: http.Header{}, refuses: func(string) bool { return false }}
		var err error
		noEnv := func(string) (string, bool) { return "", false }
		if r.cfg, err = config.Parse([]byte(s.config()), config.Options{File: "hourgate.yaml", Data: t.TempDir(), Env: noEnv}); err != nil {
			t.Fatal(err)
		}
		providers := map[string]http.Handler{"a": sim.New(sim.Instant()), "b": sim.New(sim.Instant())}
		listener, server := memnet.Listen(), &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if status := r.receive(req); status != 0 {
				http.Error(w, "{}", status)
			} else {
				providers[req.Host].ServeHTTP(w, req)
			}
		})}
		defer server.Close()
		go func() { _ = server.Serve(listener) }()
		transport := upstream.NewTransport(listener.Dial)
		defer transport.CloseIdleConnections()
		r.transport = transport
		r.start()
		defer func() { r.stop() }()
		test(r)
	})
}

func (r *rig) receive(req *http.Request) (status int) {
	body, _ := io.ReadAll(req.Body)
	req.Body = io.NopCloser(bytes.NewReader(body))
	r.mu.Lock()
	defer r.mu.Unlock()
	if req.UserAgent() == "hourgate-warmup" {
		r.bodies = append(r.bodies, strings.ReplaceAll(string(body), manual, "MANUAL"))
	}
	switch {
	case req.Host == r.down:
		return http.StatusServiceUnavailable
	case r.refuses(string(body)):
		return http.StatusBadRequest
	}
	return 0
}

func (r *rig) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

// start is one start of Hourgate.
func (r *rig) start() {
	r.engine = engine.New(engine.Options{Config: r.cfg, Transport: r.transport, Record: func(rec *record.Record) {
		if rec.Source == record.Warmup {
			r.locked(func() { r.warmUps = append(r.warmUps, rec) })
		}
	}})
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	if r.warmer = New(r.cfg, r.engine, slog.New(slog.NewTextHandler(&r.log, nil))); r.warmer != nil {
		running.Go(func() { r.warmer.Run(ctx) })
	}
	r.stop = func() { cancel(); running.Wait() }
}

// ask makes a real call with a new question, and returns its record.
func (r *rig) ask() (rec *record.Record) {
	r.Helper()
	r.asked++
	form := map[record.Dialect][2]string{
		record.Messages:  {"/messages", `{"model":"r",%s"max_tokens":4000,"system":%q,"messages":[{"role":"user","content":"secret %d"}]}`},
		record.Chat:      {"/chat/completions", `{"model":"r",%s"messages":[{"role":"system","content":%q},{"role":"user","content":"secret %d"}]}`},
		record.Responses: {"/responses", `{"model":"r",%s"instructions":%q,"input":"secret %d"}`},
		record.Gemini:    {":generateContent", `{%s"systemInstruction":{"parts":[{"text":%q}]},"contents":[{"role":"user","parts":[{"text":"secret %d"}]}]}`},
	}[r.client]
	req := &engine.Request{Arrived: time.Now(), Source: record.Live, Header: r.header, Annotate: func(done *record.Record) { rec = done }}
	req.Endpoint, req.Model = wire.Endpoint{Dialect: r.client, Operation: record.Generate, Path: form[0]}, "r"
	body := fmt.Appendf(nil, form[1], r.extra, r.system, r.asked)
	if err := req.Parse(body); err != nil {
		r.Fatal(err)
	}
	r.engine.Do(r.Context(), req, &engine.Buffer{Discard: true})
	if clear(body); rec.Outcome != record.OK { // as the server reuses it
		r.Fatalf("a call ended as %s: %s", rec.Outcome, rec.Error)
	}
	return rec
}

// traffic makes n calls, each followed by a gap, and returns how many were cold and what all cost.
func (r *rig) traffic(n int, gap time.Duration) (cold int, usd float64) {
	for range n {
		rec := r.ask()
		if usd += rec.CostUSD.V; rec.Cache != record.Warm {
			cold++
		}
		time.Sleep(gap)
	}
	return cold, usd
}

// sent returns the warm-ups since it was last asked, and their cost.
func (r *rig) sent() (records []*record.Record, usd float64) {
	synctest.Wait()
	r.locked(func() { records, r.warmUps = slices.Clone(r.warmUps), nil })
	for _, rec := range records {
		usd += rec.CostUSD.V
	}
	return records, usd
}

func (r *rig) wantNone(when string) {
	r.Helper()
	if sent, _ := r.sent(); len(sent) > 0 {
		r.Errorf("%s: %d warm-ups, the first at %v: %s", when, len(sent), sent[0].At.UTC(), sent[0].Reason)
	}
}

func (r *rig) wantWarm(when string) *record.Record {
	r.Helper()
	rec := r.ask()
	if rec.Cache != record.Warm {
		r.Errorf("%s: the call is %q; the log has %s", when, rec.Cache, &r.log)
	}
	return rec
}
