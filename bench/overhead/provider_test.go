//go:build bench && linux

package overhead

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// An exchange says what a client sends and how the provider replies.
type exchange struct {
	prompt  int // bytes
	tokens  int
	stream  bool
	chunked bool          // a write for each chunk, not one for all
	gap     time.Duration // after each token, if chunked
	// If translated, Hourgate's client speaks Messages. The plain proxy's still speaks Chat.
	translated bool
}

// A provider plays one exchange, over and over.
type provider struct {
	exchange
	url               string
	messages, request []byte
	rewritten         []byte          // the messages as a translation writes them
	scripts           map[bool]script // by whether usage was asked for
	whole             map[bool][]byte // likewise
	// A client, which does not ask for usage, must get one of these.
	replies [][]byte
	// If set, a chunked stream calls this between its last token and its end.
	beforeEnd atomic.Pointer[func()]
}

func startProvider(t *testing.T, e exchange) *provider {
	p := &provider{exchange: e, messages: conversation(e.prompt), scripts: map[bool]script{}, whole: map[bool][]byte{}}
	p.request = requestBody(p.messages, e.stream)
	p.rewritten = []byte(strings.NewReplacer(`\u003c`, "<", `\u0026`, "&").Replace(string(p.messages)))
	if e.stream {
		for _, withUsage := range []bool{false, true} {
			s := newScript(e.tokens, withUsage)
			body := slices.Concat(s.opening, slices.Concat(s.tokens...), s.finish)
			p.scripts[withUsage], p.whole[withUsage] = s, slices.Concat(body, s.usage, s.done)
			p.replies = append(p.replies, slices.Concat(body, s.done))
		}
	} else {
		p.replies = [][]byte{plainReply(e.tokens)}
	}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/healthz" {
		return
	}
	body := bytes.NewBuffer(make([]byte, 0, len(p.request)+kb))
	if _, err := io.Copy(body, r.Body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	viaHourgate, messages := r.Header.Get("Authorization") == "Bearer "+providerKey, p.messages
	if viaHourgate && p.translated {
		messages = p.rewritten
	}
	number(body.Bytes(), 0)
	before, after, intact := bytes.Cut(body.Bytes(), messages)
	has := func(field string) bool { return bytes.Contains(slices.Concat(before, after), []byte(field)) }
	if !intact || viaHourgate && !has(`"model":"`+model+`"`) {
		http.Error(w, "the messages were changed, or the model was not", http.StatusBadRequest)
		return
	}

	h := w.Header()
	h.Set("X-Request-Id", "req_7f3c9a1e5b2d4f60a8c7e9d1b3f5a7c2")
	h.Set("Openai-Processing-Ms", "212")
	h.Set("X-Ratelimit-Remaining-Requests", "29999")
	h.Set("X-Ratelimit-Remaining-Tokens", "149998726")
	// A failed write shows at the client, which checks every byte.
	if !p.stream {
		h.Set("Content-Type", "application/json")
		_, _ = w.Write(p.replies[0])
		return
	}
	h.Set("Content-Type", "text/event-stream; charset=utf-8")
	withUsage := has(`"include_usage":true`)
	if p.chunked {
		p.play(w, p.scripts[withUsage])
		return
	}
	send(w, p.whole[withUsage])
}

func (p *provider) play(w http.ResponseWriter, s script) {
	send(w, s.opening)
	next := time.Now()
	for _, token := range s.tokens {
		send(w, token)
		next = next.Add(p.gap)
		time.Sleep(time.Until(next))
	}
	if f := p.beforeEnd.Load(); f != nil {
		(*f)()
	}
	send(w, s.finish)
	send(w, s.usage)
	send(w, s.done)
}

func send(w http.ResponseWriter, b []byte) {
	_, _ = w.Write(b)
	w.(http.Flusher).Flush()
}
