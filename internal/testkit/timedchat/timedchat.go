// Package timedchat is an in-memory Chat provider whose every wait a test chooses. It
// has no connections, so a week of calls runs in seconds on virtual time.
package timedchat

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// A Reply is how one call goes.
type Reply struct {
	Wait   time.Duration // until the first token
	Output time.Duration // from then to the end
	Status int           // 0 is 200
	Input  int64         // tokens; 0 is a quarter of the body's bytes
	Cached int64
}

// A Provider decides each reply. Its context is that of the call.
type Provider func(*http.Request) Reply

// RoundTrip implements [http.RoundTripper].
func (p Provider) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(req.Body)
	req.Body.Close()
	if err != nil {
		return nil, err
	}
	r, stream := p(req), bytes.Contains(body, []byte(`"stream":true`))
	if r.Input == 0 {
		r.Input = int64(len(body) / 4)
	}
	if !stream {
		r.Wait += r.Output
	}
	if err := pause.For(req.Context(), r.Wait); err != nil {
		return nil, err
	}
	usage := fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":%d}}`, r.Input, r.Cached)
	resp := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, ContentLength: -1, Request: req}
	var reply io.Reader
	switch {
	case r.Status != 0:
		resp.StatusCode, reply = r.Status, strings.NewReader(`{"error":{"message":"no"}}`)
	case stream:
		resp.Header.Set("Content-Type", "text/event-stream")
		reply = io.MultiReader(
			strings.NewReader(`data: {"choices":[{"index":0,"delta":{"content":"ok"}}]}`+"\n\n"), silence{req, r.Output},
			strings.NewReader(`data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}],`+usage+"}\n\ndata: [DONE]\n\n"))
	default:
		reply = strings.NewReader(`{"choices":[{"message":{"content":"ok"},"finish_reason":"stop"}],` + usage + "}")
	}
	resp.Body = io.NopCloser(reply)
	return resp, nil
}

// A silence is a reader that takes its time to end.
type silence struct {
	req *http.Request
	d   time.Duration
}

func (s silence) Read([]byte) (int, error) {
	if err := pause.For(s.req.Context(), s.d); err != nil {
		return 0, err
	}
	return 0, io.EOF
}

// Turn returns a turn of a conversation, counted from 0, with no session header.
func Turn(model string, stream bool, conversation, turn int) wire.Request {
	body := fmt.Appendf(nil, `{"model":%q,"stream":%t,"messages":[{"role":"user","content":"topic %d"}`, model, stream, conversation)
	for i := range turn {
		body = fmt.Appendf(body, `,{"role":"assistant","content":"ok"},{"role":"user","content":"question %d on %d"}`, i, conversation)
	}
	req := wire.Request{Endpoint: wire.Endpoint{Dialect: record.Chat, Operation: record.Generate, Path: "/chat/completions"}}
	if refusal := req.Parse(append(body, "]}"...)); refusal != nil {
		panic(refusal)
	}
	return req
}

// Discard is a client that reads at once and keeps nothing.
type Discard http.Header

// Header implements upstream.Sink.
func (d Discard) Header() http.Header { return http.Header(d) }

// Head implements upstream.Sink.
func (Discard) Head(int) {}

// Send implements upstream.Sink.
func (Discard) Send([]byte) error { return nil }
