package e2e

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
)

// A thinker is a model behind one dialect, whose rules the simulator holds to.
type thinker struct {
	dialect record.Dialect
	model   string
}

func (m thinker) String() string { return m.model + " in " + string(m.dialect) }

// thinkers has each way in which a provider wants its thinking back.
var thinkers = []thinker{
	{record.Chat, "deepseek-reasoner"},     // its words
	{record.Chat, "gemini-3-flash"},        // a signature on the call
	{record.Responses, "gpt-5.5"},          // encrypted
	{record.Messages, "claude-sonnet-4-5"}, // signed, and first in its turn
	{record.Messages, "claude-sonnet-5-6"}, // bound to the prompt before it
	{record.Gemini, "gemini-3-flash"},
}

// A tap is a simulated provider that keeps what it was sent, and what it said.
type tap struct {
	thinker
	target string
	sim    http.Handler

	mu                sync.Mutex
	requests, replies []string
}

func (p *tap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var request bytes.Buffer
	r.Body = io.NopCloser(io.TeeReader(r.Body, &request))
	reply := httptest.NewRecorder()
	p.sim.ServeHTTP(reply, r)
	p.requests, p.replies = append(p.requests, request.String()), append(p.replies, reply.Body.String())
	w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // a failure shows at the client
}

// sent returns the bodies of its requests, of which there must have been n.
func (p *tap) sent(t *testing.T, n int) []string {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.requests) != n {
		t.Fatalf("%s had %d requests, want %d:\n%s\n%s", p, len(p.requests), n, strings.Join(p.requests, "\n"), strings.Join(p.replies, "\n"))
	}
	return p.requests
}

var (
	signatures = regexp.MustCompile(`"(?:signature|thought_signature|thoughtSignature|encrypted_content)": ?"([^"]+)"`)
	reasoning  = regexp.MustCompile(`"reasoning_content": ?"([^"]+)"`)
)

// thought returns what it needs back of its first reply: the signature, or else the words.
func (p *tap) thought(t *testing.T) (thought string) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if all := signatures.FindAllStringSubmatch(p.replies[0], -1); all != nil {
		return all[len(all)-1][1]
	}
	for _, piece := range reasoning.FindAllStringSubmatch(p.replies[0], -1) {
		thought += piece[1]
	}
	if thought == "" {
		t.Fatalf("%s did not think: %s", p, p.replies[0])
	}
	return thought
}

// A fleet is a gateway's config in the making. Each case has providers of its
// own, so that one's failures open no breaker for another.
type fleet struct {
	providers, routes []string
	cases             []func(*server)
}

// provider adds one that speaks a single dialect, and returns its name.
func (f *fleet) provider(t *testing.T, d record.Dialect, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	name := fmt.Sprint("p", len(f.providers))
	f.providers = append(f.providers, fmt.Sprintf("%s: {base_url: %q, speaks: [%s]}", name, server.URL, d))
	return name
}

// tap adds a simulator that can read no other's signatures.
func (f *fleet) tap(t *testing.T, m thinker, cfg sim.Config) *tap {
	cfg.Seed = uint64(len(f.providers) + 1)
	p := &tap{thinker: m, sim: sim.New(cfg)}
	p.target = f.provider(t, m.dialect, p) + "/" + m.model
	return p
}

func (f *fleet) route(first, backup *tap) string {
	name := fmt.Sprint("r", len(f.routes))
	f.routes = append(f.routes, fmt.Sprintf("%s: {targets: [%s, %s], strategy: ordered}", name, first.target, backup.target))
	return name
}

func (f *fleet) add(t *testing.T, name string, s sdk, stream bool, test func(t *testing.T, url string)) {
	name = fmt.Sprintf("%s, stream %t, %s", s.dialect, stream, name)
	f.cases = append(f.cases, func(gateway *server) { t.Run(name, func(t *testing.T) { test(t, gateway.url) }) })
}

// run runs the cases, and returns their records once the gateway has stopped.
func (f *fleet) run(t *testing.T) []record.Record {
	gateway := startGateway(t, "providers: {%s}\nroutes: {%s}", strings.Join(f.providers, ", "), strings.Join(f.routes, ", "))
	for _, run := range f.cases {
		run(gateway)
	}
	t.Logf("%d cases", len(f.cases))
	check(t, gateway.Stop())
	return gateway.records(t)
}

// everyClient yields each SDK, plain and streamed.
func everyClient(yield func(s sdk, stream bool) bool) {
	for _, s := range allSDKs {
		if !yield(s, false) || !yield(s, true) {
			return
		}
	}
}

// toolLoop has a model think, call the tool and answer with its result.
func toolLoop(t *testing.T, url string, s sdk, model string, stream bool) (call, answer reply) {
	t.Helper()
	next := s.ask(t, url, question{model: model, text: "Call set_alarm.", stream: stream, tool: true, think: true})
	call, answer = next.must(t), next.must(t)
	equal(t, "tool", call.tool, toolName)
	equal(t, "type of its argument", gjson.Get(call.arguments, "when").Type, gjson.String)
	equal(t, "text beside the call", call.text, "")
	contains(t, "answer", answer.text, toolResult)
	return call, answer
}

func TestTranslation_ToolLoopWithThinking(t *testing.T) {
	var f fleet
	heard := map[string]reply{}
	for s, stream := range everyClient {
		for _, m := range thinkers {
			if m.dialect == s.dialect {
				continue
			}
			p := f.tap(t, m, sim.Instant())
			f.add(t, m.String(), s, stream, func(t *testing.T, url string) {
				call, answer := toolLoop(t, url, s, p.target, stream)
				heard[call.id], heard[answer.id] = call, answer
				equal(t, "model", answer.model, m.model)
				contains(t, "second request", p.sent(t, 2)[1], p.thought(t))
				// Chat's SDK has no field for thinking, and only DeepSeek shows any in Chat.
				if s.dialect != record.Chat && m != thinkers[1] && call.thinking == "" {
					t.Errorf("no thinking was shown, for the request %s", p.sent(t, 2)[0])
				}
			})
		}
	}
	for _, r := range f.run(t) {
		if got, ok := heard[r.ID]; ok {
			equal(t, "tokens", [2]int64{got.input, got.output}, [2]int64{r.InputTokens.V, r.OutputTokens.V})
			equal(t, "it thought", r.ThinkingTokens.V > 0, true)
			equal(t, "first edit", r.Edits[0], fmt.Sprintf("translated: %s to %s", r.Dialect, r.Attempts[0].Dialect))
			delete(heard, r.ID)
		}
	}
	equal(t, "calls with no record", len(heard), 0)
}

func TestTranslation_FailoverInMidLoop(t *testing.T) {
	failing := sim.Instant()
	failing.Faults = []sim.Fault{{Kind: sim.FaultError, First: 2}}
	var f fleet
	for s, stream := range everyClient {
		for _, from := range thinkers {
			for _, to := range thinkers {
				first, backup := f.tap(t, from, failing), f.tap(t, to, sim.Instant())
				route := f.route(first, backup)
				f.add(t, fmt.Sprint(from, " then ", to), s, stream, func(t *testing.T, url string) {
					call, answer := toolLoop(t, url, s, route, stream)
					equal(t, "models", [2]string{call.model, answer.model}, [2]string{from.model, to.model})
					first.sent(t, 2)
					moved := backup.sent(t, 1)[0]
					for _, foreign := range []string{first.thought(t), cmp.Or(call.thinking, first.thought(t))} {
						if strings.Contains(moved, foreign) {
							t.Errorf("the backup was sent the thinking %q in %s", foreign, moved)
						}
					}
				})
			}
		}
	}
	for _, r := range f.run(t) {
		equal(t, "outcome", r.Outcome, record.OK)
	}
}

// overflowWords are those on which each dialect's agents shorten their history.
var overflowWords = map[record.Dialect]string{
	record.Chat: "maximum context length", record.Responses: "context_length_exceeded",
	record.Messages: "prompt is too long", record.Gemini: "exceeds the maximum number of tokens allowed",
}

func TestTranslation_OverflowIsTheClients400(t *testing.T) {
	small := sim.Instant()
	small.ContextTokens = 5000
	var f fleet
	for s, stream := range everyClient {
		for _, d := range slices.DeleteFunc(slices.Clone(sim.Dialects), func(d record.Dialect) bool { return d == s.dialect }) {
			p := f.tap(t, thinker{d, "sim-chat"}, small)
			f.add(t, string(d), s, stream, func(t *testing.T, url string) {
				wantOverflow(t, url, s, question{model: p.target, stream: stream})
			})
		}
	}
	for _, r := range f.run(t) {
		equal(t, "status", r.Status.V, http.StatusBadRequest)
	}
}

func wantOverflow(t *testing.T, url string, s sdk, q question) {
	t.Helper()
	q.text = strings.Repeat("The tide turns at noon. ", 2000)
	got, err := s.ask(t, url, q)(t.Context())
	equal(t, "status", got.status, http.StatusBadRequest)
	text := fmt.Sprint(err)
	if e, ok := errors.AsType[*openai.Error](err); ok { // its text has only the status
		text = e.Code + " " + e.Message
	}
	contains(t, "error", text, overflowWords[s.dialect])
}
