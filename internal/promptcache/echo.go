package promptcache

import (
	"strings"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// An echo is what a reply is known by when a client sends it back, in any dialect.
type echo struct {
	text   uint64   // of its answer, or 0
	tokens []uint64 // of its first signatures and IDs
}

const maxTokens = 8

// echoOf returns what a provider's reply will be known by. It must have its transcript.
func echoOf(r *wire.Reply) (e echo) {
	if len(r.Signatures) > 0 {
		e.tokens = append(e.tokens, r.Signatures[0])
	}
	if r.FirstCall != 0 {
		e.tokens = append(e.tokens, r.FirstCall)
	}
	e.text = textSum(r.Transcript.String())
	return e
}

// textSum takes in both ends of an answer, without what clients trim: inline thinking and white space.
func textSum(text string) uint64 {
	text = wire.AnswerIn(text)
	ends := make([]byte, 0, 2*sampled)
	head := 0
	for ; head < len(text) && len(ends) < sampled; head++ {
		if text[head] > ' ' {
			ends = append(ends, text[head])
		}
	}
	for tail := len(text) - 1; tail >= head && len(ends) < 2*sampled; tail-- {
		if text[tail] > ' ' {
			ends = append(ends, text[tail])
		}
	}
	return hash(string(ends))
}

// echoIn reads the messages that make up one reply.
func echoIn(reply []message) (e echo) {
	var text strings.Builder
	for _, m := range reply {
		e.read(m.raw, &text, 0)
	}
	e.text = textSum(text.String())
	return e
}

func (e *echo) read(value []byte, text *strings.Builder, depth int) {
	const deepest = 5 // that of Gemini's signature on a Chat call
	if depth > deepest {
		return
	}
	said, thought := "", false
	for name, value := range jsonscan.Skim(value).Parts {
		switch name {
		case "text", "content":
			if value[0] == '"' {
				said = jsonscan.Unquote(value)
			} else {
				e.read(value, text, depth+1)
			}
		case "", "parts", "tool_calls", "functionCall", "function_call", "extra_content", "google", "reasoning_details":
			e.read(value, text, depth+1)
		case "id", "call_id", "signature", "data", "encrypted_content", "thoughtSignature", "thought_signature":
			if value[0] == '"' && len(e.tokens) < maxTokens {
				e.addToken(jsonscan.Unquote(value))
			}
		case "thought":
			thought = thought || value[0] == 't'
		case "type":
			thought = thought || strings.HasPrefix(string(value), `"reasoning`)
		}
	}
	if !thought {
		text.WriteString(said)
	}
}

// addToken looks through a seal, for the signature or ID that the provider gave.
func (e *echo) addToken(token string) {
	if t, sealed := neutral.Unseal(token); sealed && t.ID != "" {
		token = t.ID
	} else if sealed {
		token = t.Signature
	}
	if token != "" {
		e.tokens = append(e.tokens, wire.HashSignature(token))
	}
}
