package dialect

import (
	"cmp"
	"io"
	"slices"

	"github.com/hourgate/hourgate/internal/sim/llm"
)

type geminiResponse struct {
	Candidates   []geminiCandidate `json:"candidates"`
	Usage        geminiUsage       `json:"usageMetadata"`
	ModelVersion string            `json:"modelVersion"`
	ResponseID   string            `json:"responseId"`
}

type geminiCandidate struct {
	Content      geminiContent `json:"content"`
	FinishReason string        `json:"finishReason,omitempty"`
	Index        int           `json:"index"`
}

// Gemini leaves out a count that is 0.
type geminiUsage struct {
	Prompt      int    `json:"promptTokenCount"`
	Candidates  int    `json:"candidatesTokenCount,omitempty"` // leaves out Thoughts
	Total       int    `json:"totalTokenCount"`
	Cached      int    `json:"cachedContentTokenCount,omitempty"`
	Thoughts    int    `json:"thoughtsTokenCount,omitempty"`
	ServiceTier string `json:"serviceTier"`
}

// TotalTokens returns the body that Gemini gives to a count of tokens.
func TotalTokens(n int) any {
	return struct {
		Tokens int `json:"totalTokens"`
	}{n}
}

// response holds parts of a reply, of which so many tokens have been made.
func (g *gemini) response(r *llm.Reply, made int, finish string, parts ...geminiPart) *geminiResponse {
	u := r.Usage
	thoughts := min(made, u.Thinking)
	return &geminiResponse{
		Candidates:   []geminiCandidate{{Content: geminiContent{parts, "model"}, FinishReason: finish}},
		Usage:        geminiUsage{u.Input, made - thoughts, u.Input + made, u.Cached, thoughts, ServiceTier(g.req.Dialect)},
		ModelVersion: r.Served.Model, ResponseID: r.ID,
	}
}

// firstCall returns the block that carries the signature. If nil, the last text does.
func firstCall(r *llm.Reply) *llm.Block {
	if i := slices.IndexFunc(r.Blocks, func(b llm.Block) bool { return b.Kind == llm.Call }); i >= 0 {
		return &r.Blocks[i]
	}
	return nil
}

func newGeminiPart(r *llm.Reply, b *llm.Block, text string) geminiPart {
	if b.Kind != llm.Call {
		return geminiPart{Text: &text, Thought: b.Kind == llm.Thought}
	}
	part := geminiPart{FunctionCall: &geminiCall{Name: b.Name, Args: arguments(b)}}
	if b == firstCall(r) {
		part.Signature = r.Signature
	}
	return part
}

func (g *gemini) Whole(r *llm.Reply) any {
	var parts []geminiPart
	for i := range r.Blocks {
		if b := &r.Blocks[i]; b.Text != "" {
			parts = append(parts, newGeminiPart(r, b, b.Text))
		}
	}
	if len(parts) > 0 && firstCall(r) == nil {
		parts[len(parts)-1].Signature = r.Signature
	}
	return g.response(r, r.Usage.Output, FinishReason(g.req.Dialect, r.Finish), parts...)
}

type geminiStream struct {
	events
	*gemini
	reply   *llm.Reply
	made    int
	started bool
	last    *geminiPart // held back, as the finish comes with it
}

func (g *gemini) Stream(w io.Writer, r *llm.Reply) Stream {
	return &geminiStream{events: events{w: w}, gemini: g, reply: r}
}

func (s *geminiStream) ContentType() string {
	if s.sse {
		return "text/event-stream"
	}
	return "application/json; charset=utf-8"
}

func (s *geminiStream) emit(v any, last bool) {
	before, after := ",\r\n", ""
	switch {
	case s.sse:
		before, after = "data: ", "\r\n\r\n"
	case !s.started:
		before = "["
	}
	if last && !s.sse {
		after = "]"
	}
	s.started = true
	s.frame(before, v, after)
}

// Gemini gives no sign of a reply before its first part.
func (s *geminiStream) Open()            {}
func (s *geminiStream) Begin(*llm.Block) {}

func (s *geminiStream) Delta(b *llm.Block, text string, made int) {
	s.made = made
	if b.Kind != llm.Call {
		s.say(newGeminiPart(s.reply, b, text))
	}
}

// End sends a call, which comes whole.
func (s *geminiStream) End(b *llm.Block) {
	if b.Kind == llm.Call {
		s.say(newGeminiPart(s.reply, b, ""))
	}
}

func (s *geminiStream) say(part geminiPart) {
	if s.made == s.reply.Usage.Output {
		s.last = &part
	} else {
		s.emit(s.response(s.reply, s.made, "", part), false)
	}
}

func (s *geminiStream) Close() {
	r, last := s.reply, cmp.Or(s.last, &geminiPart{Text: new("")})
	if firstCall(r) == nil {
		last.Signature = r.Signature
	}
	s.emit(s.response(r, r.Usage.Output, FinishReason(s.req.Dialect, r.Finish), *last), true)
}

func (s *geminiStream) Fail(e *llm.Error) { s.emit(Google.Error(e, s.reply.ID, 0), true) }
