package probe

import (
	"encoding/json"
	"net/http"

	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// A setting is how a model is asked to sample and to think.
type setting struct {
	greedy bool   // at temperature 0
	effort string // "" leaves it to the model
}

// ladderOf lists the settings to try, best first: temperature 0, so that answers can
// be compared, and little thinking, which is slow, dear and uneven. Models differ
// in what they refuse and change monthly, so each is asked.
func ladderOf(d record.Dialect) []setting {
	switch d {
	case record.Chat, record.Responses:
		return []setting{{true, "none"}, {true, "low"}, {true, ""}, {false, "low"}, {false, ""}}
	case record.Messages:
		return []setting{{true, ""}, {false, "low"}, {false, ""}}
	case record.Gemini:
		return []setting{{true, "none"}, {true, "low"}, {true, leastBudget}, {true, ""}, {false, ""}}
	}
	return []setting{{true, ""}, {false, ""}}
}

// leastBudget is an effort for the Gemini models that take only a count of
// tokens, and must think.
const leastBudget = "128"

// A query is one call, in no dialect yet.
type query struct {
	setting
	model, prefix, question string
	maxTokens               int64
	cached                  bool // the prefix is to be kept
	newCapName              bool // Chat's max_completion_tokens, and not max_tokens
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type effort struct {
	Effort string `json:"effort,omitempty"`
}

func (s setting) temperature() *float64 {
	if s.greedy {
		return new(0.0)
	}
	return nil
}

func (q *query) request(d record.Dialect) (*engine.Request, *wire.Error) {
	api := dialects.API(d)
	req := &engine.Request{Source: record.Probe, Header: http.Header{"User-Agent": {"hourgate-probe"}}, Query: api.StreamQuery}
	req.Endpoint, req.Model, req.Stream = dialects.Generator(d, true), q.model, true
	api.Headers.SetNeeded(req.Header)
	return req, req.Parse(q.body(api))
}

// body has its own spelling for the dialects whose thinking and caching it steers. Any other's writer spells it.
func (q *query) body(api *neutral.API) []byte {
	switch api.Name {
	case record.Chat:
		return wire.JSON(q.chat())
	case record.Responses:
		return wire.JSON(q.responses())
	case record.Messages:
		return wire.JSON(q.messages())
	case record.Gemini:
		return wire.JSON(q.gemini())
	}
	r := &neutral.Request{From: api.Name, Stream: true, MaxTokens: record.Some(q.maxTokens)}
	r.Add(neutral.SystemRole, neutral.Said(q.prefix)...)
	if r.Add(neutral.UserRole, neutral.Said(q.question)...); q.greedy {
		r.Sampling.Temperature = "0"
	}
	return api.Code.WriteRequest(r, &neutral.Target{Model: q.model})
}

func (q *query) chat() any {
	body := struct {
		Model               string    `json:"model"`
		Stream              bool      `json:"stream"`
		Messages            []message `json:"messages"`
		MaxTokens           int64     `json:"max_tokens,omitempty"`
		MaxCompletionTokens int64     `json:"max_completion_tokens,omitempty"`
		Temperature         *float64  `json:"temperature,omitempty"`
		Effort              string    `json:"reasoning_effort,omitempty"`
	}{q.model, true, []message{{"system", q.prefix}, {"user", q.question}}, q.maxTokens, 0, q.temperature(), q.effort}
	if q.newCapName {
		body.MaxTokens, body.MaxCompletionTokens = 0, q.maxTokens
	}
	return body
}

func (q *query) responses() any {
	return struct {
		Model        string    `json:"model"`
		Stream       bool      `json:"stream"`
		Store        bool      `json:"store"`
		Instructions string    `json:"instructions"`
		Input        []message `json:"input"`
		MaxTokens    int64     `json:"max_output_tokens"`
		Temperature  *float64  `json:"temperature,omitempty"`
		Reasoning    effort    `json:"reasoning,omitzero"`
	}{q.model, true, false, q.prefix, []message{{"user", q.question}}, q.maxTokens, q.temperature(), effort{q.effort}}
}

func (q *query) messages() any {
	type block struct {
		Type string `json:"type"`
		Text string `json:"text,omitempty"`
		Mark *block `json:"cache_control,omitempty"`
	}
	system := block{Type: "text", Text: q.prefix}
	if q.cached {
		system.Mark = &block{Type: "ephemeral"}
	}
	return struct {
		Model       string    `json:"model"`
		Stream      bool      `json:"stream"`
		System      []block   `json:"system"`
		Messages    []message `json:"messages"`
		MaxTokens   int64     `json:"max_tokens"`
		Temperature *float64  `json:"temperature,omitempty"`
		Output      effort    `json:"output_config,omitzero"`
	}{q.model, true, []block{system}, []message{{"user", q.question}}, q.maxTokens, q.temperature(), effort{q.effort}}
}

func (q *query) gemini() any {
	type part struct {
		Text string `json:"text"`
	}
	type content struct {
		Role  string `json:"role,omitempty"`
		Parts []part `json:"parts"`
	}
	type thinking struct {
		Budget json.Number `json:"thinkingBudget,omitempty"`
		Level  string      `json:"thinkingLevel,omitempty"`
	}
	type generation struct {
		MaxTokens   int64    `json:"maxOutputTokens"`
		Temperature *float64 `json:"temperature,omitempty"`
		Thinking    thinking `json:"thinkingConfig,omitzero"`
	}
	think := thinking{Level: q.effort}
	switch q.effort {
	case "none":
		think = thinking{Budget: "0"}
	case leastBudget:
		think = thinking{Budget: leastBudget}
	}
	return struct {
		System     content    `json:"systemInstruction"`
		Contents   []content  `json:"contents"`
		Generation generation `json:"generationConfig"`
	}{content{Parts: []part{{q.prefix}}}, []content{{"user", []part{{q.question}}}}, generation{q.maxTokens, q.temperature(), think}}
}
