package promptcache

import (
	"bytes"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// A Stem is a request cut down to its tools and system prompt, the settings that
// bear on their caching, and a message of one character. It shares no memory with
// the request, and holds nothing that a user said.
type Stem struct {
	wire.Request
	Tokens   int64
	Lifetime time.Duration // if it asks for one
}

// stemMembers are what a stem keeps of any dialect. Some say where a prompt may be sent.
var stemMembers = []string{
	"model", "tools", "system", "instructions", "systemInstruction", "system_instruction",
	"max_tokens", "max_completion_tokens", "thinking", "reasoning", "reasoning_effort", "chat_template_kwargs",
	"output_config", "response_format", "text", "parallel_tool_calls",
	"prompt_cache_key", "prompt_cache_options", "prompt_cache_retention", "cache_salt", "inference_geo", "provider",
}

// StemOf returns the stem of a request, or nil if the provider holds a part of its prefix,
// or stemMembers does not cover its dialect.
func StemOf(req *wire.Request) *Stem {
	for _, held := range []string{"cachedContent", "cached_content", "prompt"} {
		if req.Get(held).Exists() && req.Get(held).Raw != "null" {
			return nil
		}
	}
	o, body := outlineOf(req), []byte("{")
	for _, name := range stemMembers {
		if value := req.Raw(name); value != nil {
			body = append(append(append(body, `"`+name+`":`...), value...), ',')
		}
	}
	body = append(body, `"`+o.list+`":[`...)
	for _, m := range o.instructions {
		body = append(append(body, m.raw...), ',')
	}
	s := &Stem{Request: wire.Request{Endpoint: req.Endpoint, Model: req.Model}, Tokens: o.prefixTokens()}
	switch req.Dialect {
	case record.Chat, record.Responses, record.Messages:
		body = append(body, `{"role":"user","content":"."}]}`...)
	case record.Gemini:
		s.Path, body = ":generateContent", append(body, `{"role":"user","parts":[{"text":"."}]}]}`...)
	default:
		return nil
	}
	if s.Parse(bytes.Clone(body)) != nil {
		return nil
	}
	if s.Lifetime = askedLifetime(&s.Request, outlineOf(&s.Request)); req.Dialect == record.Messages {
		if l := layoutOf(&s.Request); l.lastLong > 0 && l.lastLong == l.settle(l.prefix) {
			s.Lifetime = time.Hour
		}
	}
	return s
}

// HasMarks reports whether a Messages or Chat request has any mark.
func HasMarks(req *wire.Request) bool { return layoutOf(req).marks > 0 }
