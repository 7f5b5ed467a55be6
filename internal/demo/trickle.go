package demo

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/wire"
)

// instructions are long enough for a provider to cache.
var instructions = strings.Repeat("Answer briefly, and say so when you do not know. ", 200)

// requests has a path and a body for each dialect that the demo's callers speak. A
// body takes the route, the instructions and a number.
var requests = map[record.Dialect]struct{ path, body string }{
	record.Chat: {"/v1/chat/completions",
		`{"model":%q,"stream":true,"messages":[{"role":"system","content":%q},{"role":"user","content":"Tell me of order %d."}]}`},
	record.Responses: {"/v1/responses",
		`{"model":%q,"stream":true,"instructions":%q,"input":"Find order %d."}`},
	record.Messages: {"/v1/messages",
		`{"model":%q,"stream":true,"max_tokens":16000,"output_config":{"effort":"low"},` +
			`"system":[{"type":"text","text":%q,"cache_control":{"type":"ephemeral"}}],` +
			`"messages":[{"role":"user","content":"Why is order %d late?"}]}`},
}

// trickle is a client of the gateway that pauses between its calls.
func trickle(ctx context.Context, gateway string, t sim.Traffic, gap time.Duration) {
	transport := new(http.Transport)
	defer transport.CloseIdleConnections()
	call := requests[t.Dialect]
	for n := 1; ; n++ {
		post(ctx, transport, gateway+call.path, http.Header{"Anthropic-Version": {wire.AnthropicVersion}}, fmt.Sprintf(call.body, t.Route, instructions, n))
		if pause.For(ctx, gap) != nil {
			return
		}
	}
}

// post reports no error: a call that fails is part of the show, and the gateway records it.
func post(ctx context.Context, transport http.RoundTripper, url string, header http.Header, body string) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return
	}
	req.Header = header
	if resp, err := transport.RoundTrip(req); err == nil {
		_, _ = io.Copy(io.Discard, resp.Body)
		_ = resp.Body.Close()
	}
}
