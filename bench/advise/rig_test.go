//go:build bench

package advise

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hourgate/hourgate/internal/advise"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/testkit/stage"
)

const day = 24 * time.Hour

// monday is the first after virtual time begins.
var monday = time.Date(2000, time.January, 3, 0, 0, 0, 0, time.UTC)

// The provider b peaks eight hours before a. The prices are made up.
const commonConfig = `
timezone: UTC
clock: {watch: false}
alerts: {burn: false, slow: false}
jobs: {poll: 1m}
providers:
  a: {base_url: "http://a"}
  b: {base_url: "http://b"}
  fast: {base_url: "http://fast"}
  openai: {base_url: "http://a", api_key: k}
  anthropic: {base_url: "http://a", api_key: k}
models:
  a/m: {price: {input: 1, cached: 0.1, output: 4}}
  b/m: {same_as: a/m}
  a/banded: {price: {input: 1, output: 4, bands: [{hours: "0:00-6:00", factor: 0.6}]}}
  openai/m: {price: {input: 1, cached: 0.1, output: 4}}
`

// A scene is some traffic with something to gain.
type scene struct {
	name    string
	kind    advise.Kind
	routes  string
	span    time.Duration
	faults  []sim.Fault // of the provider a
	traffic func(*player)
	// concerns picks the calls that the saving is of, if that is not all.
	concerns func(*record.Record, *advise.Advice) bool
}

// A player makes a scene's calls. Its luck does not depend on what is applied.
type player struct {
	*testing.T
	sync.WaitGroup
	seed, streams uint64
	span          time.Duration
	client        *http.Client
	applied       *advise.Advice // nil in the first run
}

// play returns the records that a scene leaves, and the advice on them.
func (s scene) play(t *testing.T, seed uint64, applied *advise.Advice) (records []*record.Record, advice *advise.Result) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(monday))
		a, b, fast := sim.DefaultConfig(), sim.DefaultConfig(), sim.DefaultConfig()
		a.Seed, b.Seed, fast.Seed, a.Faults, b.PeakHour = seed, seed+1000, seed+2000, s.faults, 7
		a.ChunkTokens, b.ChunkTokens, fast.ChunkTokens = 32, 32, 32 // which only spares the CPU
		fast.Queue, fast.DecodeRate = a.Queue/2, 4*a.DecodeRate
		text, dir := commonConfig+"routes:\n  "+s.routes+"\n", t.TempDir()
		if applied != nil && applied.PasteIn == advise.InConfig {
			text = paste(t, text, strings.NewReplacer("OTHER_PROVIDER", "b", "PROVIDER/MODEL", "b/m").Replace(applied.Change))
		}
		gateway := stage.Serve(t, map[string]http.Handler{"a": sim.New(a), "b": sim.New(b), "fast": sim.New(fast)}).Start(t, text, dir)
		p := &player{T: t, seed: seed, span: s.span, client: gateway.Client, applied: applied}
		s.traffic(p)
		if p.Wait(); applied != nil && applied.Kind == advise.Defer {
			time.Sleep(day)
		}
		gateway.Stop()

		db, err := store.OpenReadOnly(t.Context(), dir)
		must(t, err)
		defer db.Close()
		for r, err := range db.Records(t.Context(), store.RecordQuery{}) {
			must(t, err)
			records = append(records, r)
		}
		calls, err := source.FromStore(t.Context(), db, store.Filter{}, 1e6)
		must(t, err)
		advice, err = advise.Run(t.Context(), calls, advise.Options{Config: gateway.Config, Zone: time.UTC})
		must(t, err)
	})
	return records, advice
}

// paste sets the keys of each route that a change names, as a user would.
func paste(t *testing.T, config, change string) string {
	var had, added struct {
		Routes map[string]map[string]yaml.Node
		Rest   map[string]yaml.Node `yaml:",inline"`
	}
	must(t, cmp.Or(yaml.Unmarshal([]byte(config), &had), yaml.Unmarshal([]byte(change), &added)))
	for name, keys := range added.Routes {
		for key, value := range had.Routes[name] {
			if _, replaced := keys[key]; !replaced {
				keys[key] = value
			}
		}
		had.Routes[name] = keys
	}
	text, err := yaml.Marshal(had)
	must(t, err)
	return string(text)
}

func (p *player) newLuck() *rand.Rand {
	p.streams++
	return rand.New(rand.NewPCG(p.seed, p.streams))
}

// A user has a name that no other has, and luck of their own.
type user struct {
	*player
	*rand.Rand
	name string
}

func (p *player) begin(luck *rand.Rand, act func(user)) {
	n := luck.Uint64()
	p.Go(func() { act(user{p, rand.New(rand.NewPCG(n, 0)), fmt.Sprintf("%016x", n)}) })
}

// steadily has users arrive at random through the whole scene.
func (p *player) steadily(perHour float64, act func(user)) {
	luck := p.newLuck()
	p.Go(func() {
		for {
			if time.Sleep(time.Duration(luck.ExpFloat64() / perHour * float64(time.Hour))); time.Since(monday) >= p.span {
				return
			}
			p.begin(luck, act)
		}
	})
}

// daily has some arrive two seconds apart, at 14:00 each day.
func (p *player) daily(n int, act func(user)) {
	luck := p.newLuck()
	p.Go(func() {
		for at := 14 * time.Hour; at < p.span; at += day {
			time.Sleep(time.Until(monday.Add(at)))
			for range n {
				time.Sleep(2*time.Second + time.Duration(luck.IntN(1000))*time.Microsecond)
				p.begin(luck, act)
			}
		}
	})
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type request struct {
	Model     string    `json:"model"`
	Messages  []message `json:"messages"`
	Stream    bool      `json:"stream,omitempty"`
	MaxTokens int       `json:"max_completion_tokens"`
	Effort    string    `json:"reasoning_effort,omitempty"`

	idle time.Duration // the silence after which a proxy in front hangs up
}

// words returns about so many tokens.
func words(opening string, tokens int) string { return opening + strings.Repeat(" and", tokens) }

// send makes a call, with the advised headers if it is of the advised route.
func (u user) send(r request) {
	r.MaxTokens = cmp.Or(r.MaxTokens, 16_000)
	body, _ := json.Marshal(r)
	ctx, hangUp := context.WithCancel(u.Context())
	defer hangUp()
	proxy := time.AfterFunc(cmp.Or(r.idle, day), hangUp)
	defer proxy.Stop()
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, stage.URL+"/v1/chat/completions", strings.NewReader(string(body)))
	req.Header.Set("Hourgate-Session", u.name)
	if a := u.applied; a != nil && a.PasteIn == advise.InHeaders && a.Subject == r.Model {
		for line := range strings.Lines(a.Change) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			req.Header.Set(name, value)
		}
	}
	resp, err := u.client.Do(req)
	if err != nil {
		return
	}
	defer resp.Body.Close()
	for piece := make([]byte, 4096); err == nil; proxy.Reset(cmp.Or(r.idle, day)) {
		_, err = io.ReadAtLeast(resp.Body, piece, 1)
	}
}

func (u user) ask(model string, tokens int) request {
	return request{Model: model, Stream: true, Messages: []message{{"user", words(u.name, tokens)}}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
