package dialects

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/sse"
)

// FuzzAddress checks that any request which is accepted goes on as valid JSON
// for the right model, and with every byte unchanged if no edit is listed.
func FuzzAddress(f *testing.F) {
	f.Add(`{"model":"a","stream":true,"stream_options":{"x":[1]},"messages":[{"role":"system"},5]}`, "b")
	f.Add(` {"requests":[{"model":"x"},[],1],"generateContentRequest":{}, "model" :"a"} `, `q"`)
	f.Add(`{}`, "a")
	f.Fuzz(func(t *testing.T, body, model string) {
		for _, e := range Endpoints {
			r := wire.Request{Endpoint: e, Model: "a"}
			if r.Parse([]byte(body)) != nil {
				continue
			}
			model = wire.Clip(model)
			For(e.Dialect).Describe(&r)
			out := For(e.Dialect).Address(&r, wire.Target{Model: model, AskUsage: true})
			sent := bytes.Join(out.Body, nil)
			var members map[string]json.RawMessage
			var named string
			if err := json.Unmarshal(sent, &members); err != nil || len(out.Edits) == 0 && string(sent) != body {
				t.Fatalf("%s: sent %s with edits %v: %v", e.Path, sent, out.Edits, err)
			}
			if _ = json.Unmarshal(members["model"], &named); !e.ModelInURL() && named != model {
				t.Fatalf("%s: sent %s, for the model %q", e.Path, sent, model)
			}
		}
	})
}

// FuzzReader checks that whatever a provider sends, counts stay sane, and that
// a reader keeps nothing of a buffer which is used again.
func FuzzReader(f *testing.F) {
	f.Add(`{"model":"m","choices":[{"delta":{"content":"<thi"},"finish_reason":"stop"}],"usage":{"prompt_tokens":1,"completion_tokens":2,"total_tokens":9}}`)
	f.Add(`{"type":"message_start","message":{"model":"m","usage":{"input_tokens":3}}}` + "\n" + `{"type":"error","error":{"type":"x","message":"y"}}`)
	f.Add(`{"type":"response.failed","response":{"id":"r","status":"failed","error":{"code":"c"}}}`)
	f.Add(`{"candidates":[{"content":{"parts":[{"text":"a</th"}]},"finishReason":"STOP"}],"modelVersion":"v"}`)
	f.Fuzz(func(t *testing.T, lines string) {
		for _, d := range Names {
			var reused, fresh wire.Reply
			a, b := For(d).NewReader(&reused), For(d).NewReader(&fresh)
			for line := range strings.SplitSeq(lines, "\n") {
				buffer := []byte(line)
				a.Event(sse.Event{Data: buffer})
				b.Event(sse.Event{Data: []byte(line)})
				clear(buffer)
			}
			if !reflect.DeepEqual(reused, fresh) || min(fresh.InputTokens.V, fresh.OutputTokens.V, fresh.ThinkingTokens.V) < 0 {
				t.Fatalf("%s:\n got %+v\nwant %+v", d, reused, fresh)
			}
			b.Body(wire.Peek([]byte(lines)))
		}
	})
}
