package chat

import (
	"bytes"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
	"github.com/hourgate/hourgate/internal/wire/sse"
)

type reader struct {
	*wire.Reply
	begun, ended uint64 // sets of choices, by index
	done         bool   // [DONE] has come

	shape   shape
	current contents
}

// contents are what it takes to learn the shape of the chunk being read.
type contents struct {
	things        int // how many it noted
	kind          wire.Signal
	text, padding gjson.Result
}

func (r *reader) Event(ev sse.Event) {
	if string(ev.Name) == "error" {
		r.Fail(wire.Peek(ev.Data))
	}
	if text, ok := r.shape.match(ev.Data); ok {
		r.write(r.shape.kind, text)
		return
	}
	r.shape.before = r.shape.before[:0]
	if bytes.HasPrefix(ev.Data, []byte("[DONE]")) {
		r.done = true
	} else {
		r.reply(ev.Data)
		if c := &r.current; c.things == 1 && c.text.Exists() {
			r.shape.learn(ev.Data, c.kind, c.text, c.padding)
		}
	}
	r.current = contents{}
	r.Finished = r.done || r.ended != 0 && r.begun == r.ended
}

// text notes a field that holds text of a kind; 0 is ordinary content.
func (r *reader) text(kind wire.Signal, v gjson.Result) {
	if v.Str != "" {
		r.current.things, r.current.kind, r.current.text = r.current.things+1, kind, v
		r.write(kind, v.Str)
	}
}

func (r *reader) write(kind wire.Signal, text string) {
	if kind == 0 {
		r.Text(text)
	} else {
		r.Add(kind, text)
	}
}

// sign notes something that is not text.
func (r *reader) sign(s wire.Signal) {
	r.current.things++
	r.Note(s, 0)
}

// signature notes one that the client may send back.
func (r *reader) signature(v gjson.Result) {
	if v.Str != "" {
		r.sign(0)
		r.Sign(v.Str)
	}
}

func (r *reader) Body(v gjson.Result) { r.reply(wire.Bytes(v)) }

// reply reads a chunk too, since a chunk has a reply's shape. It goes down through data once,
// where gjson would read the text again at each level, and parse what nobody asks for.
func (r *reader) reply(data []byte) {
	var hasChoice, hasUsage bool
	s := new(jsonscan.Skim(data))
	for name := range s.Names {
		switch name {
		case "model":
			wire.Keep(&r.ServedModel, wire.Take(s))
		case "system_fingerprint":
			wire.Keep(&r.Fingerprint, wire.Take(s))
		case "service_tier":
			wire.Keep(&r.ServiceTier, wire.Take(s))
		case "choices":
			for range s.Names {
				hasChoice = r.choice(s) || hasChoice
			}
		case "usage":
			hasUsage = r.usage(s)
		case "x_groq":
			r.usage(new(jsonscan.Skim(wire.Bytes(wire.Take(s).Get("usage")))))
		case "timings": // llama.cpp
			if timings := wire.Take(s); !r.CachedTokens.Valid && r.InputTokens.Valid {
				wire.Count(&r.CachedTokens, timings.Get("cache_n"))
			}
		case "obfuscation":
			r.current.padding = wire.Take(s)
		case "error":
			r.Fail(wire.Take(s))
		case "object":
			if wire.Take(s).Str == "error" {
				r.Fail(wire.Peek(data))
			}
		default:
			s.Skip()
		}
	}
	if hasUsage && !hasChoice && !wire.Peek(data).Get("error").IsObject() {
		r.sign(wire.Trailer)
	}
}

// choice, like message and usage, steps over a value. It reports whether that was an object.
func (r *reader) choice(s *jsonscan.Skimmer) bool {
	if s.Next() != '{' {
		s.Skip()
		return false
	}
	var index int64
	var finish gjson.Result
	for name := range s.Names {
		switch name {
		case "index":
			index = int64(wire.Take(s).Num)
		case "delta", "message":
			r.message(s)
		case "text":
			r.text(0, wire.Take(s))
		case "finish_reason":
			finish = wire.Take(s)
		case "error":
			r.Fail(wire.Take(s))
		case "usage": // Moonshot
			r.usage(s)
		default:
			s.Skip()
		}
	}
	bit := uint64(1) << (index & 63)
	if r.begun |= bit; finish.Str != "" {
		r.ended |= bit
		if r.Finish(finish, "length"); finish.Str == "error" && r.Fault == nil {
			r.Fault = &wire.Fault{Message: "the reply finished with an error"}
		}
	}
	return true
}

func (r *reader) message(s *jsonscan.Skimmer) {
	// Some servers send the same thinking in two fields.
	thinking, thought := wire.Thought, gjson.Result{}
	think := func(v gjson.Result) {
		if v.Str != "" {
			if thought.Exists() {
				r.sign(0)
			}
			thought = v
		}
	}
	for name := range s.Names {
		switch field := wire.Take(s); name {
		case "content":
			r.content(field)
		case "reasoning_content", "reasoning":
			think(field)
		case "reasoning_details": // OpenRouter
			for _, detail := range field.ForEach {
				switch detail.Get("type").Str {
				case "reasoning.encrypted":
					r.sign(wire.Sealed)
					r.signature(detail.Get("data"))
				case "reasoning.summary":
					thinking = wire.Summary
					think(detail.Get("summary"))
				case "reasoning.text":
					think(detail.Get("text"))
					r.signature(detail.Get("signature"))
				}
			}
		case "refusal":
			r.text(wire.Answer, field)
		case "tool_calls":
			for _, call := range field.ForEach {
				r.Called(call, "id")
				r.call(call.Get("function"))
				r.call(call.Get("custom"))
				r.signature(call.Get("extra_content.google.thought_signature"))
			}
		case "function_call":
			r.call(field)
		case "executed_tools": // Groq's own
			if field.Get("0").Exists() {
				r.sign(wire.Filler)
			}
		}
	}
	r.text(thinking, thought)
}

func (r *reader) content(v gjson.Result) {
	if !v.IsArray() {
		r.text(0, v)
		return
	}
	for _, part := range v.ForEach { // Mistral
		r.text(0, part.Get("text"))
		for _, thought := range part.Get("thinking").ForEach {
			r.text(wire.Thought, thought.Get("text"))
		}
	}
}

func (r *reader) call(v gjson.Result) {
	for key, field := range v.ForEach {
		if key.Str == "name" || key.Str == "arguments" || key.Str == "input" {
			r.text(wire.Answer, field)
		}
	}
}

// usage reports whether there was any. Counts are cumulative, so the last stands.
func (r *reader) usage(s *jsonscan.Skimmer) bool {
	if s.Next() != '{' {
		s.Skip()
		return false
	}
	var total record.Opt[int64]
	for name := range s.Names {
		switch field := wire.Take(s); name {
		case "prompt_tokens":
			wire.Count(&r.InputTokens, field)
		case "completion_tokens":
			wire.Count(&r.OutputTokens, field)
		case "total_tokens":
			wire.Count(&total, field)
		case "prompt_cache_hit_tokens", "cached_tokens": // DeepSeek; Moonshot and Together
			wire.Count(&r.CachedTokens, field)
		case "prompt_tokens_details":
			wire.Count(&r.CachedTokens, field.Get("cached_tokens"))
			wire.Count(&r.CacheWriteTokens, field.Get("cache_write_tokens"))
			wire.Count(&r.CacheWriteTokens, field.Get("cache_creation_input_tokens")) // Qwen
		case "completion_tokens_details":
			wire.Count(&r.ThinkingTokens, field.Get("reasoning_tokens"))
		case "reasoning_tokens": // SGLang
			wire.Count(&r.ThinkingTokens, field)
		case "cost":
			r.State(field)
		}
	}
	// xAI and Gemini leave thinking out of completion_tokens, but not out of the total.
	if extra := total.V - r.InputTokens.V - r.OutputTokens.V; extra > 0 && r.InputTokens.Valid && r.OutputTokens.Valid &&
		(!r.ThinkingTokens.Valid || r.ThinkingTokens.V == extra) {
		r.OutputTokens.V += extra
		r.ThinkingTokens = record.Some(extra)
	}
	return true
}
