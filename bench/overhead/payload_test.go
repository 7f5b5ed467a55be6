//go:build bench && linux

package overhead

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	kb = 1024

	route       = "assistant"
	model       = "gpt-4.1-mini"
	providerKey = "sk-provider"
	keyName     = "app"
	clientKey   = "sk-client"
	inputTokens = 250
)

var words = strings.Fields(`the a of to and in is that it for when which request
	handler returns error value timeout should because before after function test
	cache stream client server second each every change file line naïve café — → 東京`)

// prose returns about size bytes of text, with the paragraphs, quotes and code
// that make a JSON string full of escapes.
func prose(rng *rand.Rand, size int) string {
	word := func() string { return words[rng.IntN(len(words))] }
	var b strings.Builder
	for b.Len() < size {
		switch rng.IntN(60) {
		case 0:
			fmt.Fprintf(&b, "\n```go\nif n < limit && err != nil {\n\treturn fmt.Errorf(\"%s: %%w\\n\", err)\n}\n```\n", word())
		case 1, 2:
			b.WriteString(word() + ".\n\n")
		case 3:
			b.WriteString(`"` + word() + `" `)
		default:
			b.WriteString(word() + " ")
		}
	}
	return b.String()
}

// conversation returns a JSON array of about size bytes: a system prompt, then
// turns that begin and end with the user's.
func conversation(size int) []byte {
	rng := rand.New(rand.NewPCG(1, 1))
	b := fmt.Appendf(nil, `[{"role":"system","content":%s}`, quote(prose(rng, size/12)))
	for turn := 0; len(b) < size || turn%2 == 0; turn++ {
		role := [...]string{"user", "assistant"}[turn%2]
		length := min(200+rng.IntN(3000), max(size-len(b), 20))
		b = fmt.Appendf(b, `,{"role":%q,"content":%s}`, role, quote(numberMark+unnumbered+" "+prose(rng, length)))
	}
	return append(b, ']')
}

const numberMark, unnumbered = "No. ", "00000000"

// number writes n in a body's first turn and in its last. So no conversation comes twice, and Hourgate has to remember each.
func number(body []byte, n int64) {
	for _, find := range []func(_, _ []byte) int{bytes.Index, bytes.LastIndex} {
		if i := find(body, []byte(numberMark)); i >= 0 {
			copy(body[i+len(numberMark):], fmt.Sprintf("%0*d", len(unnumbered), n))
		}
	}
}

// requestBody orders its keys as OpenAI's SDKs do, so that a proxy must pass
// the whole prompt to find the model.
func requestBody(messages []byte, stream bool) []byte {
	b := fmt.Appendf(nil, `{"messages":%s,"model":%q,"max_completion_tokens":1024,"temperature":0.7`, messages, route)
	if stream {
		b = append(b, `,"stream":true`...)
	}
	return append(b, '}')
}

func replyHead(object string) string {
	return fmt.Sprintf(`"id":"chatcmpl-Hq3vT8mZk1RbW6yNc0LdXe5uPa9Fj","object":%q,"created":1790000000,`+
		`"model":"%s-2025-04-14","system_fingerprint":"fp_4c2851f862"`, object, model)
}

func usage(tokens int) string {
	return fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":0,"audio_tokens":0},`+
		`"completion_tokens_details":{"reasoning_tokens":0,"audio_tokens":0}}`, inputTokens, tokens, inputTokens+tokens)
}

// plainReply returns a whole reply of about 1 KB.
func plainReply(tokens int) []byte {
	text := prose(rand.New(rand.NewPCG(2, 2)), kb/2)
	return fmt.Appendf(nil, `{%s,"choices":[{"index":0,"message":{"role":"assistant","content":%s,"refusal":null},`+
		`"logprobs":null,"finish_reason":"stop"}],%s}`, replyHead("chat.completion"), quote(text), usage(tokens))
}

// A script is a streamed reply, in the pieces that a provider writes.
type script struct {
	opening             []byte
	tokens              [][]byte
	finish, usage, done []byte
}

// newScript returns a reply with a chunk of about 280 bytes for each token.
// Like OpenAI's, each has a null usage if the request asked for usage.
func newScript(tokens int, withUsage bool) script {
	head, null := replyHead("chat.completion.chunk"), ""
	s := script{done: []byte("data: [DONE]\n\n")}
	if withUsage {
		null = `,"usage":null`
		s.usage = fmt.Appendf(nil, `data: {%s,"choices":[],%s}`+"\n\n", head, usage(tokens))
	}
	chunk := func(delta, finish string) []byte {
		return fmt.Appendf(nil, `data: {%s,"choices":[{"index":0,"delta":{%s},"logprobs":null,"finish_reason":%s}]%s}`+"\n\n",
			head, delta, finish, null)
	}
	s.opening = chunk(`"role":"assistant","content":"","refusal":null`, "null")
	for text := range strings.SplitAfterSeq(prose(rand.New(rand.NewPCG(2, 2)), 40*tokens), " ") {
		if len(s.tokens) < tokens {
			s.tokens = append(s.tokens, chunk(`"content":`+quote(text), "null"))
		}
	}
	s.finish = chunk("", `"stop"`)
	return s
}

func quote(text string) string {
	b, _ := json.Marshal(text) // a string always can be
	return string(b)
}
