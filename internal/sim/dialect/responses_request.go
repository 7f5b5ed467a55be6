package dialect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

type responsesRequest struct {
	Model         string              `json:"model"`
	Instructions  *string             `json:"instructions"`
	Input         textOr[[]inputItem] `json:"input"`
	Stream        bool                `json:"stream"`
	StreamOptions *struct {
		IncludeUsage foreign `json:"include_usage"`
	} `json:"stream_options"`

	MaxOutputTokens *int     `json:"max_output_tokens"`
	Temperature     *float64 `json:"temperature"`
	TopP            *float64 `json:"top_p"`
	TopLogprobs     int      `json:"top_logprobs"`
	Reasoning       struct {
		Effort  string `json:"effort"`
		Summary string `json:"summary"`
	} `json:"reasoning"`
	Text struct {
		Format format `json:"format"`
	} `json:"text"`

	Tools             []json.RawMessage `json:"tools"`       // raw, as the reply repeats them
	ToolChoice        json.RawMessage   `json:"tool_choice"` // likewise
	ParallelToolCalls *bool             `json:"parallel_tool_calls"`

	CacheKey       string       `json:"prompt_cache_key"`
	CacheRetention string       `json:"prompt_cache_retention"`
	CacheOptions   cacheOptions `json:"prompt_cache_options"`

	PreviousResponseID string          `json:"previous_response_id"`
	Conversation       json.RawMessage `json:"conversation"`
	Background         bool            `json:"background"`
	BackgroundOptions  struct {
		Window string `json:"completion_window"`
	} `json:"background_options"`
	Store       *bool  `json:"store"`
	ServiceTier string `json:"service_tier"`

	Messages            foreign `json:"messages"`
	MaxTokens           foreign `json:"max_tokens"`
	MaxCompletionTokens foreign `json:"max_completion_tokens"`
	ReasoningEffort     foreign `json:"reasoning_effort"`
	ResponseFormat      foreign `json:"response_format"`
	Stop                foreign `json:"stop"`
	Seed                foreign `json:"seed"`
	N                   foreign `json:"n"`
}

type inputItem struct {
	Type    string              `json:"type"`
	Role    string              `json:"role"`
	Content textOr[[]inputPart] `json:"content"`

	CallID    string          `json:"call_id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"` // a string, but not in every hosted tool's call
	Input     string          `json:"input"`
	Output    json.RawMessage `json:"output"`

	Summary          []inputPart `json:"summary"`
	EncryptedContent string      `json:"encrypted_content"`
}

type inputPart struct {
	Type       string          `json:"type"`
	Text       string          `json:"text"`
	Refusal    string          `json:"refusal"`
	ImageURL   string          `json:"image_url"`
	FileData   string          `json:"file_data"`
	FileURL    string          `json:"file_url"`
	FileID     string          `json:"file_id"`
	Breakpoint json.RawMessage `json:"prompt_cache_breakpoint"`
}

type responses struct {
	in    responsesRequest
	req   llm.Request
	rules *llm.Rules
}

// Responses reads a request to /v1/responses.
func Responses(_ *http.Request, body []byte) (Exchange, *llm.Error) {
	x := new(responses)
	if err := decode(body, &x.in); err != nil {
		return nil, err
	}
	x.req = llm.Request{Dialect: record.Responses, Model: x.in.Model, Stream: x.in.Stream, Prewarm: x.in.CacheOptions.Prewarm}
	x.rules = llm.RulesFor(x.in.Model)
	return x, firstError(x.readSettings, x.readTier, x.readTools, x.readChoice, x.readInput,
		func() *llm.Error { return x.in.Text.Format.read("text.format", &x.req) })
}

func (x *responses) Request() *llm.Request { return &x.req }

// notStored is the answer to any reference to the provider's state.
func notStored(param string) *llm.Error {
	return &llm.Error{Status: http.StatusNotFound, Param: param, Message: "not found: the simulator stores nothing"}
}

func (x *responses) readSettings() (err *llm.Error) {
	in := &x.in
	switch {
	case in.Model == "":
		return missing("model")
	case in.PreviousResponseID != "":
		return llm.Invalid("previous_response_id", "not found: the simulator stores nothing").Coded("previous_response_not_found")
	case present(in.Conversation):
		return notStored("conversation")
	case in.Input.text == nil && len(in.Input.other) == 0:
		return missing("input")
	case in.StreamOptions != nil && !in.Stream:
		return llm.Invalid("stream_options", "this is only allowed when stream is true")
	}
	x.req.MaxTokens = orZero(in.MaxOutputTokens)
	x.req.Sampling = llm.Sampling{Temperature: in.Temperature, TopP: in.TopP, Logprobs: in.TopLogprobs > 0}
	x.req.Knobs = llm.Knobs{Effort: in.Reasoning.Effort, EffortField: "reasoning.effort"}
	if in.Reasoning.Summary != "" {
		x.req.Knobs.Show = new(true)
	}
	x.req.Caching, err = in.CacheOptions.caching(in.CacheKey, in.CacheRetention, "30m", "12h")
	return cmp.Or(err, checkSampling(x.req.Sampling, 2), checkEffort(x.req.Knobs),
		within("max_output_tokens", in.MaxOutputTokens, 16, maxCount))
}

func (x *responses) readTier() (err *llm.Error) {
	const param = "background_options.completion_window"
	in := &x.in
	x.req.Tier, x.req.Background = askedTier(in.ServiceTier), in.Background
	if window := in.BackgroundOptions.Window; window != "soonest" {
		x.req.Window, err = lifetime(param, window, "2h", "8h")
	}
	standard := in.ServiceTier == "" || in.ServiceTier == "auto" || in.ServiceTier == "default"
	switch {
	case x.req.Window > 0 && (!in.Background || in.Stream || !standard):
		return llm.Invalid(param, "a window needs background to be true, the standard tier, and no stream")
	case in.Background && in.Stream:
		return llm.Invalid("stream", "the simulator does not stream in the background")
	}
	return err
}

func (x *responses) readTools() *llm.Error {
	for i, raw := range x.in.Tools {
		param := fmt.Sprintf("tools[%d]", i)
		var t struct {
			Type string `json:"type"`
			function
		}
		if json.Unmarshal(raw, &t) != nil || t.Type == "" {
			return llm.Invalid(param, "a tool must be an object with a type").Coded("invalid_type")
		}
		tool := llm.Tool{Name: cmp.Or(t.Name, t.Type), Definition: compact(raw)}
		if t.Type == "function" {
			var err *llm.Error
			if tool, err = t.tool(param, openAIToolName, openAIStrict); err != nil {
				return err
			}
		}
		x.req.Tools = append(x.req.Tools, tool)
	}
	return nil
}

func (x *responses) readChoice() *llm.Error {
	type named struct {
		Type  string  `json:"type"`
		Name  string  `json:"name"`
		Mode  string  `json:"mode"`
		Tools []named `json:"tools"`
	}
	choice := &x.req.Choice
	choice.Serial = x.in.ParallelToolCalls != nil && !*x.in.ParallelToolCalls
	var in textOr[named]
	switch {
	case !present(x.in.ToolChoice):
	case json.Unmarshal(x.in.ToolChoice, &in) != nil:
		return llm.Invalid("tool_choice", "this must be a string or an object").Coded("invalid_type")
	case in.text != nil:
		return readChoiceWord(*in.text, choice)
	case in.other.Type == "allowed_tools":
		for _, t := range in.other.Tools {
			choice.Names = append(choice.Names, cmp.Or(t.Name, t.Type))
		}
		return readChoiceWord(in.other.Mode, choice)
	case in.other.Type == "function" && in.other.Name == "":
		return missing("tool_choice.name")
	default:
		choice.Forced, choice.Names = true, []string{cmp.Or(in.other.Name, in.other.Type)}
	}
	return nil
}

func (x *responses) readInput() *llm.Error {
	if x.in.Instructions != nil {
		x.req.Parts = append(x.req.Parts, llm.Part{Role: llm.System, Text: *x.in.Instructions})
	}
	if x.in.Input.text != nil {
		x.req.Parts = append(x.req.Parts, llm.Part{Role: llm.User, Turn: 1, Text: *x.in.Input.text})
	}
	for i, item := range x.in.Input.other {
		parts, err := item.parts(fmt.Sprintf("input[%d]", i))
		if err != nil {
			return err
		}
		for _, p := range parts {
			p.Turn = 1 + i
			x.req.Parts = append(x.req.Parts, p)
		}
	}
	return nil
}

func (it *inputItem) parts(param string) ([]llm.Part, *llm.Error) {
	const longestID = 64
	switch it.Type {
	case "", "message":
		role, known := openAIRoles[it.Role]
		if !known {
			return nil, unknownValue(param+".role", it.Role)
		}
		return inputParts(param+".content", it.Content, role)
	case "function_call", "custom_tool_call":
		var args string
		if it.Type == "function_call" && json.Unmarshal(it.Arguments, &args) != nil {
			return nil, llm.Invalid(param+".arguments", "this must be a string").Coded("invalid_type")
		}
		call := llm.Part{Role: llm.Assistant, Kind: llm.Call, ID: it.CallID, Text: it.Name + args + it.Input}
		return []llm.Part{call}, checkCallID(param+".call_id", it.CallID, longestID)
	case "function_call_output", "custom_tool_call_output":
		var output textOr[[]inputPart]
		if json.Unmarshal(it.Output, &output) != nil {
			return nil, llm.Invalid(param+".output", "this must be a string or an array").Coded("invalid_type")
		}
		content, err := inputParts(param+".output", output, llm.User)
		return []llm.Part{result(it.CallID, content)}, cmp.Or(err, checkCallID(param+".call_id", it.CallID, longestID))
	case "reasoning":
		if it.Summary == nil {
			return nil, missing(param + ".summary")
		}
		if it.EncryptedContent == "" {
			return nil, notStored(param + ".id")
		}
		return []llm.Part{{Role: llm.Assistant, Kind: llm.Thought, Signature: it.EncryptedContent}}, nil
	case "item_reference":
		return nil, notStored(param + ".id")
	case "tool_use", "tool_result", "text", "input_text":
		return nil, unknownValue(param+".type", it.Type)
	}
	return nil, nil // a hosted tool's item, or one that is newer than this code
}

func inputParts(param string, content textOr[[]inputPart], role llm.Role) ([]llm.Part, *llm.Error) {
	if content.text != nil {
		return []llm.Part{{Role: role, Text: *content.text}}, nil
	}
	if content.other == nil {
		return nil, missing(param)
	}
	var parts []llm.Part
	for i, p := range content.other {
		part := llm.Part{Role: role, Text: p.Text + p.Refusal, Mark: breakpoint(p.Breakpoint)}
		said := p.Type == "output_text" || p.Type == "refusal"
		if role == llm.Assistant && !said || role != llm.Assistant && !strings.HasPrefix(p.Type, "input_") {
			return nil, unknownValue(fmt.Sprintf("%s[%d].type", param, i), p.Type)
		}
		if !said && p.Type != "input_text" {
			part.Kind, part.Text = llm.Media, p.ImageURL+p.FileData+p.FileURL+p.FileID
		}
		parts = append(parts, part)
	}
	return parts, nil
}
