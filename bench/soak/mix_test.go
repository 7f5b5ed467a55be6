package soak

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// A world is where the gateway's providers are, and how quick they are.
type world struct {
	url string
	// beat is the unit of the providers' pauses, and of the timeouts and deadlines that go with them.
	beat time.Duration
	// names is how many sessions, tags, models and IDs there are before they come round again; 0 for no end.
	names int
}

const (
	adminToken = "admin-secret"
	timeout    = 100 // beats
)

// config returns an edition of the config. Each differs from the last in a provider's key, a limit and a price.
func (w world) config(edition int) string {
	return strings.NewReplacer(
		"URL", w.url, "EDITION", fmt.Sprint(edition), "SLOTS", fmt.Sprint(2+edition%3), "TIMEOUT", (timeout * w.beat).String(), "ADMIN", adminToken,
	).Replace(`
log: {format: json}
reload: {watch: false}
admin_token: ADMIN
keys:
  open: {secret: open-secret}
  roomy: {secret: roomy-secret, old_secret: old-EDITION, rate: 1M/m, tokens: 900M/m, max_concurrent: 500, spend_usd: 1000000/d}
  tight: {secret: tight-secret, rate: 20/h, max_concurrent: 1, routes: [chat, messages]}
providers:
  chat: {base_url: URL/first/v1, api_key: key-EDITION, speaks: [chat]}
  responses: {base_url: URL/first/v1, api_key: key-EDITION, speaks: [responses]}
  messages: {base_url: URL/first/v1, api_key: key-EDITION, speaks: [messages]}
  gem: {base_url: URL/first/v1beta, api_key: key-EDITION, speaks: [gemini]}
  narrow: {base_url: URL/first/v1, api_key: narrow, speaks: [chat], max_concurrent: SLOTS, max_queue: 4}
  spare: {base_url: URL/spare/v1, api_key: spare, speaks: [chat, responses, messages, gemini]}
models:
  chat/m: &priced {price: {input: 1.EDITION, cached: 0.1, output: 4}}
  responses/gpt-5-mini: *priced
  messages/m: *priced
  gem/m: *priced
  narrow/m: *priced
  spare/m: *priced
routes:
  chat: {targets: [chat/m], fallbacks: [spare/m], timeouts: &timeouts {first_token: TIMEOUT, stall: TIMEOUT, total: TIMEOUT}, slo: {target: 95%, total: TIMEOUT}}
  responses: {targets: [responses/gpt-5-mini], fallbacks: [spare/m], timeouts: *timeouts, now: true}
  messages: {targets: [messages/m], fallbacks: [spare/m], timeouts: *timeouts, cache: {mark: true, prewarm: true}}
  gemini: {targets: [gem/m], fallbacks: [spare/m], timeouts: *timeouts, stream_upstream: true}
  hedged: {targets: [chat/m, spare/m], timeouts: *timeouts, hedge: 10%}
  narrow: {targets: [narrow/m], timeouts: *timeouts}
jobs: {poll: 1m}
samples: {share: 1%}
probes: {daily_usd: 1, targets: [spare/m]}
webhooks: {ops: {url: URL/hook, secret: whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz}}
observe: {traces: {endpoint: URL/hook, sample: 2%}}
`)
}

// badConfig returns an edition that must be refused, for each reason in turn.
func (w world) badConfig(edition int) string {
	good := w.config(edition)
	cutShort, _, _ := strings.Cut(good, "secret: roomy")
	return []string{good + "timzone: UTC", cutShort, good + "listen: 127.0.0.1:9", ""}[edition%4]
}

// A fate is what providers do with a call. The prompt names it. Only the first provider obeys, unless it is doomed.
type fate string

const (
	answered   fate = "answered"
	late       fate = "late" // enough for a hedge, a queue, or a client to leave
	hung       fate = "hung"
	stalled    fate = "stalled" // after the first token
	hungUp     fate = "hung_up" // before any reply
	cut        fate = "cut"     // after the first token
	broken     fate = "broken"  // an error, after the first token
	garbled    fate = "garbled"
	overloaded fate = "overloaded"
	limited    fate = "limited"
	refused    fate = "refused"
	doomed     fate = "doomed"
)

// A phase is when a client leaves.
type phase int

const (
	never phase = iota
	inHeaders
	inBody
	afterAsking
	whileWaiting
	inReply
)

// A call is one exchange of the mix.
type call struct {
	serial       int
	dialect      record.Dialect
	model, key   string
	stream, job  bool
	deadline     time.Duration
	fate         fate
	leave        phase
	invalid      bool
	mustBeServed bool // unless the machine stalls
}

var dialects = []record.Dialect{record.Chat, record.Responses, record.Messages, record.Gemini}

// draw returns the call with a serial number. The shares are in thousandths.
func (w world) draw(serial int) call {
	if w.names > 0 {
		serial %= w.names
	}
	r := rand.New(rand.NewPCG(9, uint64(serial)))
	c := call{serial: serial, dialect: dialects[r.IntN(4)], stream: r.IntN(2) == 0, fate: answered, key: "open"}
	c.model = string(c.dialect)
	switch n := r.IntN(1000); {
	case n < 330: // so that the tables of stored responses, notes and paced conversations are soon full
		c.dialect, c.model, c.deadline = record.Responses, "responses", 50*timeout*w.beat
	case n < 480:
		c.model = []string{"chat", "messages", "gemini"}[r.IntN(3)] // most are translated
	case n < 560:
		c.model = "hedged"
	case n < 600:
		c.model = "narrow"
	case n < 650:
		c.model = fmt.Sprint("chat/model-", c.serial)
	case n < 660:
		c.model = fmt.Sprint("unknown-", c.serial)
	}
	routed := !strings.Contains(c.model, "-")
	switch n := r.IntN(1000); {
	case n < 300 && routed:
		c.key = "roomy"
	case n >= 990:
		c.key = []string{"tight", fmt.Sprint("wrong-", c.serial)}[n%2]
	}
	switch n := r.IntN(1000); {
	case n < 70:
		c.fate = []fate{hungUp, cut, broken, garbled, overloaded, limited, refused, doomed, late, late}[n%10]
	case n < 72 && routed:
		c.fate = []fate{hung, stalled}[n%2]
	case n < 76:
		c.fate, c.deadline = hung, 5*w.beat
	case n < 116:
		c.leave = phase(1 + n%5)
		c.fate = cmp.Or(map[phase]fate{whileWaiting: hung, inReply: stalled}[c.leave], answered)
		c.stream = c.stream || c.leave == inReply
	case n < 120:
		c.invalid = true
	case n < 124:
		c.job, c.stream, c.deadline = true, false, 0
	default:
		c.mustBeServed = (c.key == "open" || c.key == "roomy") && c.model != "narrow" && !strings.HasPrefix(c.model, "unknown")
	}
	return c
}

// requests take the model, whether to stream, the system prompt and the user's words.
var requests = map[record.Dialect]struct{ path, body string }{
	record.Chat: {"/v1/chat/completions", `{"model":%q,"stream":%t,"messages":[{"role":"system","content":%q},` +
		`{"role":"user","content":%[4]q},{"role":"assistant","content":"Go on."},{"role":"user","content":%[4]q}]}`},
	record.Responses: {"/v1/responses", `{"model":%q,"stream":%t,"instructions":%q,"input":[` +
		`{"role":"user","content":%[4]q},{"role":"assistant","content":"Go on."},{"role":"user","content":%[4]q}]}`},
	record.Messages: {"/v1/messages", `{"model":%q,"stream":%t,"max_tokens":500,"system":%q,"messages":[` +
		`{"role":"user","content":%[4]q},{"role":"assistant","content":"Go on."},{"role":"user","content":%[4]q}]}`},
	record.Gemini: {"/v1beta/models/", `{"systemInstruction":{"parts":[{"text":%[3]q}]},"contents":[` +
		`{"role":"user","parts":[{"text":%[4]q}]},{"role":"model","parts":[{"text":"Go on."}]},{"role":"user","parts":[{"text":%[4]q}]}]}`},
}

// encode returns the call as it is sent, with a system prompt.
func (c call) encode(system string) (head, body string) {
	form := requests[c.dialect]
	if c.dialect == record.Gemini {
		form.path += c.model + map[bool]string{false: ":generateContent", true: ":streamGenerateContent?alt=sse"}[c.stream]
	}
	if body = fmt.Sprintf(form.body, c.model, c.stream, system, fmt.Sprintf("%s%s %d;", fateMark, c.fate, c.serial)); c.invalid {
		body = body[1:]
	}
	head = fmt.Sprintf("POST %s HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: %d\r\nAnthropic-Version: 2023-06-01\r\n"+
		"Hourgate-Key: %s-secret\r\nHourgate-Session: session-%d\r\nHourgate-Tags: user=%[4]d,tag-%[4]d=new\r\n", form.path, len(body), c.key, c.serial)
	if c.deadline > 0 {
		head += fmt.Sprintf("Hourgate-Deadline: %v\r\n", c.deadline)
	}
	if c.job {
		head += "Prefer: respond-async\r\nHourgate-Webhook: ops\r\n"
	}
	return head + "\r\n", body
}
