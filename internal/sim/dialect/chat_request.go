package dialect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

type chatRequest struct {
	Model         string        `json:"model"`
	Messages      []chatMessage `json:"messages"`
	Stream        bool          `json:"stream"`
	StreamOptions *struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`

	ServiceTier string `json:"service_tier"`

	MaxTokens           *int         `json:"max_tokens"`
	MaxCompletionTokens *int         `json:"max_completion_tokens"`
	N                   *int         `json:"n"`
	Stop                list[string] `json:"stop"`
	Temperature         *float64     `json:"temperature"`
	TopP                *float64     `json:"top_p"`
	Seed                *int64       `json:"seed"`
	Logprobs            bool         `json:"logprobs"`

	Tools             []chatTool        `json:"tools"`
	ToolChoice        textOr[*chatTool] `json:"tool_choice"`
	ParallelToolCalls *bool             `json:"parallel_tool_calls"`
	ResponseFormat    struct {
		Type       string `json:"type"`
		JSONSchema format `json:"json_schema"`
	} `json:"response_format"`

	CacheKey       string       `json:"prompt_cache_key"`
	CacheRetention string       `json:"prompt_cache_retention"`
	CacheOptions   cacheOptions `json:"prompt_cache_options"`

	// Each compatible server has its own knobs for thinking.
	ReasoningEffort string `json:"reasoning_effort"`
	Reasoning       struct {
		Effort    string `json:"effort"`
		MaxTokens *int   `json:"max_tokens"`
		Exclude   bool   `json:"exclude"`
	} `json:"reasoning"`
	Thinking struct {
		Type         string `json:"type"`
		BudgetTokens *int   `json:"budget_tokens"`
	} `json:"thinking"`
	EnableThinking *bool `json:"enable_thinking"`
	Template       struct {
		EnableThinking *bool `json:"enable_thinking"`
	} `json:"chat_template_kwargs"`
	ThinkingBudget        *int `json:"thinking_budget"`
	ThinkingTokenBudget   *int `json:"thinking_token_budget"`
	ThinkingBudgetTokens  *int `json:"thinking_budget_tokens"`
	ReasoningBudgetTokens *int `json:"reasoning_budget_tokens"`

	System          foreign `json:"system"`
	Input           foreign `json:"input"`
	StopSequences   foreign `json:"stop_sequences"`
	MaxOutputTokens foreign `json:"max_output_tokens"`
	OutputConfig    foreign `json:"output_config"`
}

type chatMessage struct {
	Role             string             `json:"role"`
	Content          textOr[[]chatPart] `json:"content"`
	Refusal          string             `json:"refusal"`
	ReasoningContent *string            `json:"reasoning_content"`
	ToolCalls        []chatCall         `json:"tool_calls"`
	ToolCallID       string             `json:"tool_call_id"`
}

type chatPart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Refusal  string `json:"refusal"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
	File       json.RawMessage `json:"file"`
	InputAudio json.RawMessage `json:"input_audio"`
	Breakpoint json.RawMessage `json:"prompt_cache_breakpoint"`
}

// A chatTool is a tool, or a tool_choice that names one or several.
type chatTool struct {
	Type         string    `json:"type"`
	Function     *function `json:"function"`
	Custom       *function `json:"custom"`
	AllowedTools struct {
		Mode  string     `json:"mode"`
		Tools []chatTool `json:"tools"`
	} `json:"allowed_tools"`
}

func (t *chatTool) name() string { return orZero(cmp.Or(t.Function, t.Custom)).Name }

type chat struct {
	in    chatRequest
	req   llm.Request
	rules *llm.Rules
}

// Chat reads a request to /v1/chat/completions.
func Chat(_ *http.Request, body []byte) (Exchange, *llm.Error) {
	c := new(chat)
	if err := decode(body, &c.in); err != nil {
		return nil, err
	}
	c.req = llm.Request{Dialect: record.Chat, Model: c.in.Model, Stream: c.in.Stream, Stops: c.in.Stop, Tier: askedTier(c.in.ServiceTier)}
	c.rules = llm.RulesFor(c.in.Model)
	return c, firstError(c.readSettings, c.readKnobs, c.readTools, c.readChoice, c.readMessages, c.readFormat)
}

func (c *chat) Request() *llm.Request { return &c.req }

func (c *chat) readSettings() (err *llm.Error) {
	in := &c.in
	switch {
	case in.Model == "":
		return missing("model")
	case len(in.Messages) == 0:
		return missing("messages")
	case in.StreamOptions != nil && !in.Stream:
		return llm.Invalid("stream_options", "this is only allowed when stream is true")
	case len(in.Stop) > 4:
		return llm.Invalid("stop", "at most 4 stop strings are allowed").Coded("array_above_max_length")
	case in.MaxTokens != nil && c.rules.NoMaxTokens:
		return llm.Invalid("max_tokens", "this model takes max_completion_tokens instead").Coded("unsupported_parameter")
	case in.N != nil && c.rules.NoN:
		return llm.Invalid("n", "this model does not support n").Coded("unsupported_parameter")
	case in.CacheOptions.Prewarm:
		return llm.Invalid("prompt_cache_options.prewarm", "this is only allowed on /v1/responses")
	}
	c.req.MaxTokens = orZero(cmp.Or(in.MaxCompletionTokens, in.MaxTokens))
	c.req.Sampling = llm.Sampling{Temperature: in.Temperature, TopP: in.TopP, Seed: in.Seed, Logprobs: in.Logprobs}
	c.req.Caching, err = in.CacheOptions.caching(in.CacheKey, in.CacheRetention, "30m")
	return cmp.Or(err, checkSampling(c.req.Sampling, 2), within("n", in.N, 1, 128),
		within("max_tokens", in.MaxTokens, 1, maxCount), within("max_completion_tokens", in.MaxCompletionTokens, 1, maxCount))
}

func (c *chat) readKnobs() *llm.Error {
	in := &c.in
	k := llm.Knobs{
		Effort: cmp.Or(in.ReasoningEffort, in.Reasoning.Effort), EffortField: "reasoning_effort",
		Mode: llm.Modes[in.Thinking.Type], ModeField: "thinking.type",
	}
	if k.Mode == 0 && in.Thinking.Type != "" {
		return unknownValue(k.ModeField, in.Thinking.Type)
	}
	if on := cmp.Or(in.EnableThinking, in.Template.EnableThinking); on != nil {
		k.Mode, k.ModeField = llm.Disabled, "enable_thinking"
		if *on {
			k.Mode = llm.Enabled
		}
	}
	for _, budget := range []struct {
		field  string
		tokens *int
	}{
		{"thinking.budget_tokens", in.Thinking.BudgetTokens},
		{"reasoning.max_tokens", in.Reasoning.MaxTokens},
		{"thinking_budget", in.ThinkingBudget},
		{"thinking_token_budget", in.ThinkingTokenBudget},
		{"thinking_budget_tokens", in.ThinkingBudgetTokens},
		{"reasoning_budget_tokens", in.ReasoningBudgetTokens},
	} {
		if budget.tokens != nil && *budget.tokens != -1 { // -1 is no limit
			k.Budget, k.BudgetField = budget.tokens, budget.field
		}
	}
	if in.Reasoning.Exclude {
		k.Show = new(false)
	}
	c.req.Knobs = k
	return checkEffort(k)
}

func (c *chat) readTools() *llm.Error {
	if len(c.in.Tools) > 128 {
		return llm.Invalid("tools", "at most 128 tools are allowed").Coded("array_above_max_length")
	}
	for i, t := range c.in.Tools {
		param := fmt.Sprintf("tools[%d]", i)
		switch {
		case t.Type == "function" && t.Function != nil:
			tool, err := t.Function.tool(param+".function", openAIToolName, openAIStrict)
			if err != nil {
				return err
			}
			c.req.Tools = append(c.req.Tools, tool)
		case t.Type == "custom" && t.Custom != nil:
			c.req.Tools = append(c.req.Tools, llm.Tool{Name: t.Custom.Name, Definition: t.Custom.Description})
		case t.Type == "function" || t.Type == "custom":
			return missing(param + "." + t.Type)
		default:
			return unknownValue(param+".type", t.Type)
		}
	}
	return nil
}

func (c *chat) readChoice() *llm.Error {
	choice, word, named := &c.req.Choice, c.in.ToolChoice.text, c.in.ToolChoice.other
	choice.Serial = c.in.ParallelToolCalls != nil && !*c.in.ParallelToolCalls
	switch {
	case word != nil:
		return readChoiceWord(*word, choice)
	case named == nil:
	case named.Type == "allowed_tools":
		for _, t := range named.AllowedTools.Tools {
			choice.Names = append(choice.Names, t.name())
		}
		return readChoiceWord(named.AllowedTools.Mode, choice)
	case named.name() == "":
		return missing("tool_choice.function.name")
	default:
		choice.Forced, choice.Names = true, []string{named.name()}
	}
	return nil
}

func (c *chat) readFormat() *llm.Error {
	f := c.in.ResponseFormat.JSONSchema
	f.Type = c.in.ResponseFormat.Type
	return f.read("response_format", &c.req)
}

func (c *chat) readMessages() *llm.Error {
	for turn, m := range c.in.Messages {
		parts, err := m.parts(fmt.Sprintf("messages[%d]", turn))
		if err != nil {
			return err
		}
		for _, p := range parts {
			p.Turn = turn
			c.req.Parts = append(c.req.Parts, p)
		}
	}
	return nil
}

func (m *chatMessage) parts(param string) ([]llm.Part, *llm.Error) {
	const longestID = 40
	role, known := openAIRoles[m.Role]
	if !known && m.Role != "tool" {
		return nil, unknownValue(param+".role", m.Role)
	}
	parts, err := m.content(param+".content", role)
	switch {
	case err != nil:
		return nil, err
	case len(parts) == 0 && len(m.ToolCalls) == 0 && m.Refusal == "":
		return nil, missing(param + ".content")
	case m.ToolCalls != nil && (len(m.ToolCalls) == 0 || role != llm.Assistant):
		return nil, llm.Invalid(param+".tool_calls", "this belongs to the assistant, and must not be empty")
	case m.Role == "tool":
		return []llm.Part{result(m.ToolCallID, parts)}, checkCallID(param+".tool_call_id", m.ToolCallID, longestID)
	case m.ReasoningContent != nil:
		parts = append([]llm.Part{{Role: role, Kind: llm.Thought}}, parts...)
	}
	for i, call := range m.ToolCalls {
		if err := checkCallID(fmt.Sprintf("%s.tool_calls[%d].id", param, i), call.ID, longestID); err != nil {
			return nil, err
		}
		parts = append(parts, llm.Part{
			Role: role, Kind: llm.Call, ID: call.ID, Text: call.Function.Name + call.Function.Arguments,
			Signature: call.Extra.Google.Signature,
		})
	}
	return parts, nil
}

func (m *chatMessage) content(param string, role llm.Role) ([]llm.Part, *llm.Error) {
	if m.Content.text != nil {
		return []llm.Part{{Role: role, Text: *m.Content.text}}, nil
	}
	var parts []llm.Part
	for i, p := range m.Content.other {
		part := llm.Part{Role: role, Text: p.Text + p.Refusal, Mark: breakpoint(p.Breakpoint)}
		switch p.Type {
		case "text", "refusal":
		case "image_url", "file", "input_audio":
			part.Kind, part.Text = llm.Media, p.ImageURL.URL+string(p.File)+string(p.InputAudio)
			if m.Role != "user" {
				return nil, llm.Invalid(fmt.Sprintf("%s[%d]", param, i), "only a user's message may hold %s", p.Type)
			}
			if part.Text == "" {
				return nil, missing(fmt.Sprintf("%s[%d].%s", param, i, p.Type))
			}
		default:
			return nil, unknownValue(fmt.Sprintf("%s[%d].type", param, i), p.Type)
		}
		parts = append(parts, part)
	}
	return parts, nil
}
