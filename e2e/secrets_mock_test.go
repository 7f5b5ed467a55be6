//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/hourgate/hourgate/internal/wire"
)

// A tongue is how one dialect asks and answers. TEXT stands for a prompt, an answer or an error's message.
type tongue struct {
	name, path, request           string
	whole, opening, rest, failure string
}

func events(payloads ...string) string {
	var all strings.Builder
	for _, p := range payloads {
		var head struct{ Type string }
		if json.Unmarshal([]byte(p), &head) == nil && head.Type != "" {
			all.WriteString("event: " + head.Type + "\n")
		}
		all.WriteString("data: " + p + "\n\n")
	}
	return all.String()
}

const (
	responseWhole = `{"id":"resp_1","object":"response","model":"m","status":"completed","output":[{"type":"message","id":"i","role":"assistant","content":[{"type":"output_text","text":"TEXT"}]}]}`
	geminiWhole   = `{"candidates":[{"content":{"role":"model","parts":[{"text":"TEXT"}]},"finishReason":"STOP"}]}`
)

var tongues = []tongue{{
	name: "chat", path: "/chat/completions", request: `{"model":"MODEL","stream":STREAM,"messages":[{"role":"user","content":"TEXT"}]}`,
	whole:   `{"model":"m","choices":[{"message":{"role":"assistant","content":"TEXT"},"finish_reason":"stop"}]}`,
	opening: events(`{"model":"m","choices":[{"index":0,"delta":{"content":"TEXT"}}]}`),
	rest:    events(`{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`, "[DONE]"),
	failure: `{"error":{"code":"server_error","message":"TEXT"}}`,
}, {
	name: "responses", path: "/responses", request: `{"model":"MODEL","stream":STREAM,"store":false,"input":"TEXT"}`,
	whole: responseWhole,
	opening: events(`{"type":"response.created","response":{"id":"resp_1","model":"m"}}`,
		`{"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"i","role":"assistant","content":[]}}`,
		`{"type":"response.output_text.delta","output_index":0,"item_id":"i","delta":"TEXT"}`),
	rest:    events(`{"type":"response.completed","response":` + responseWhole + `}`),
	failure: `{"type":"error","error":{"code":"server_error","message":"TEXT"}}`,
}, {
	name: "messages", path: "/messages", request: `{"model":"MODEL","stream":STREAM,"max_tokens":9,"messages":[{"role":"user","content":"TEXT"}]}`,
	whole: `{"type":"message","model":"m","role":"assistant","content":[{"type":"text","text":"TEXT"}],"stop_reason":"end_turn"}`,
	opening: events(`{"type":"message_start","message":{"id":"i","model":"m"}}`, `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"TEXT"}}`),
	rest:    events(`{"type":"content_block_stop","index":0}`, `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`),
	failure: `{"type":"error","error":{"type":"api_error","message":"TEXT"}}`,
}, {
	name: "gemini", path: "enerateContent", request: `{"contents":[{"role":"user","parts":[{"text":"TEXT"}]}]}`,
	whole:   geminiWhole,
	opening: events(`{"candidates":[{"content":{"role":"model","parts":[{"text":"TEXT"}]}}],"modelVersion":"m"}`),
	rest:    events(geminiWhole),
	failure: `{"error":{"code":500,"status":"INTERNAL","message":"TEXT"}}`,
}}

// call returns the path and body of a request.
func (d tongue) call(model, prompt string, stream bool) (path, body string) {
	if path = "/v1" + d.path; d.name == "gemini" {
		path = "/v1beta/models/" + model + map[bool]string{false: ":generateContent", true: ":streamGenerateContent?alt=sse"}[stream]
	}
	return path, strings.NewReplacer("MODEL", model, "STREAM", fmt.Sprint(stream), "TEXT", prompt).Replace(d.request)
}

// A gossip is every server that the gateway calls. It repeats whatever it is told.
type gossip struct {
	mu    sync.Mutex
	heard map[string]string // by the first step of the path
}

func (g *gossip) heardAt(step string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.heard[step]
}

// A prompt names how the provider is to behave, and whether it quotes the prompt, its credentials or both.
var scriptedPrompt = regexp.MustCompile(`zq\w+ asks for (\w+), quoting (\w+)`)

func (g *gossip) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	plain, err := wire.Decompress(r.Header.Get("Content-Encoding"), r.Body)
	if err != nil {
		panic(err)
	}
	body, _ := io.ReadAll(plain)
	credentials := strings.Join([]string{r.Header.Get("Authorization"), r.Header.Get("X-Goog-Api-Key"), r.Header.Get("X-Token"), r.URL.RawQuery}, " ")
	step, _, _ := strings.Cut(r.URL.Path[1:], "/")
	g.mu.Lock()
	if g.heard[step] += string(body); step == "provider" {
		g.heard["credentials"] += credentials
	}
	g.mu.Unlock()

	switch script := scriptedPrompt.FindStringSubmatch(string(body)); {
	case step == "hangup":
		panic(http.ErrAbortHandler)
	case step != "provider" || script == nil:
		http.Error(w, credentials+r.URL.Path, http.StatusBadRequest)
	default:
		quote := map[string]string{"keys": credentials, "prompt": script[0], "both": credentials + script[0]}[script[2]]
		perform(w, r, script[1], quote, script[0], strings.Contains(string(body), `"stream":true`) || r.URL.Query().Has("alt"))
	}
}

func perform(w http.ResponseWriter, r *http.Request, act, quote, prompt string, stream bool) {
	d := tongues[0]
	for _, other := range tongues {
		if strings.HasSuffix(r.URL.Path, other.path) {
			d = other
		}
	}
	with := func(form, text string) string { return strings.ReplaceAll(form, "TEXT", text) }
	answer := strings.Fields(prompt)[0] + " is answered"
	failure, reply := with(d.failure, "cannot use "+quote), with(d.whole, answer)
	status := 0
	if _, err := fmt.Sscanf(act, "status%d", &status); err == nil {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Reason", quote)
		w.WriteHeader(status)
		fmt.Fprint(w, failure)
		return
	}
	opening := ""
	if w.Header().Set("Content-Type", "application/json"); stream {
		w.Header().Set("Content-Type", "text/event-stream")
		failure, opening, reply = events(failure), with(d.opening, answer), with(d.opening+d.rest, answer)
	}
	switch act {
	case "early":
		fmt.Fprint(w, failure)
	case "late":
		fmt.Fprint(w, opening)
		_ = http.NewResponseController(w).Flush()
		fmt.Fprint(w, failure)
	case "cut":
		fmt.Fprint(w, reply[:len(reply)*2/3])
	case "page":
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, "<p>"+prompt)
	default:
		fmt.Fprint(w, reply)
	}
}
