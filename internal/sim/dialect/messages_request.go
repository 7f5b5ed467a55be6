package dialect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim/llm"
	"github.com/hourgate/hourgate/internal/sim/schema"
)

// The versions of the API. The newer has no sampling.
const (
	oldVersion = "2023-06-01"
	newVersion = "2026-10-21"
)

var (
	anthropicToolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,128}$`)
	anthropicStrict   = &schema.Strictness{Recursion: true, Bounds: true}
)

type messagesRequest struct {
	Model         string                 `json:"model"`
	MaxTokens     *int                   `json:"max_tokens"`
	System        textOr[[]messageBlock] `json:"system"`
	Messages      []message              `json:"messages"`
	Stream        bool                   `json:"stream"`
	StopSequences []string               `json:"stop_sequences"`
	Temperature   *float64               `json:"temperature"`
	TopP          *float64               `json:"top_p"`
	TopK          *float64               `json:"top_k"`
	CacheControl  *cacheControl          `json:"cache_control"`

	Tools []struct {
		function
		Type         string          `json:"type"`
		InputSchema  json.RawMessage `json:"input_schema"`
		CacheControl *cacheControl   `json:"cache_control"`
	} `json:"tools"`
	ToolChoice *struct {
		Type   string `json:"type"`
		Name   string `json:"name"`
		Serial bool   `json:"disable_parallel_tool_use"`
	} `json:"tool_choice"`

	Thinking *struct {
		Type         string `json:"type"`
		BudgetTokens *int   `json:"budget_tokens"`
		Display      string `json:"display"`
		BlockBinding struct {
			OnMismatch string `json:"prefix_mismatch_behavior"`
		} `json:"block_binding"`
	} `json:"thinking"`
	OutputConfig struct {
		Effort     string  `json:"effort"`
		Format     *format `json:"format"`
		TaskBudget struct {
			Total *int `json:"total"`
		} `json:"task_budget"`
	} `json:"output_config"`

	N                   foreign `json:"n"`
	Seed                foreign `json:"seed"`
	Stop                foreign `json:"stop"`
	Logprobs            foreign `json:"logprobs"`
	LogitBias           foreign `json:"logit_bias"`
	FrequencyPenalty    foreign `json:"frequency_penalty"`
	PresencePenalty     foreign `json:"presence_penalty"`
	StreamOptions       foreign `json:"stream_options"`
	ResponseFormat      foreign `json:"response_format"`
	ReasoningEffort     foreign `json:"reasoning_effort"`
	ParallelToolCalls   foreign `json:"parallel_tool_calls"`
	MaxCompletionTokens foreign `json:"max_completion_tokens"`
}

type messages struct {
	in      messagesRequest
	req     llm.Request
	version string
	callIDs map[string]bool
}

// Messages reads a request to /v1/messages.
func Messages(r *http.Request, body []byte) (Exchange, *llm.Error) {
	m, err := readMessages(r, body)
	if err != nil {
		return nil, err
	}
	return m, m.readCap()
}

// MessagesCount reads a request to /v1/messages/count_tokens, which has no output cap.
func MessagesCount(r *http.Request, body []byte) (Exchange, *llm.Error) {
	m, err := readMessages(r, body)
	if err == nil && m.in.MaxTokens != nil {
		err = llm.Invalid("max_tokens", "this API has no such parameter")
	}
	return m, err
}

func readMessages(r *http.Request, body []byte) (*messages, *llm.Error) {
	m := &messages{version: cmp.Or(r.Header.Get("Anthropic-Version"), oldVersion), callIDs: map[string]bool{}}
	if err := decode(body, &m.in); err != nil {
		return nil, err
	}
	m.req = llm.Request{
		Dialect: record.Messages, Model: m.in.Model, Stream: m.in.Stream, Stops: m.in.StopSequences,
		Sampling: llm.Sampling{Temperature: m.in.Temperature, TopP: m.in.TopP, TopK: m.in.TopK},
		Caching:  llm.Caching{Marked: true},
	}
	return m, firstError(m.readSettings, m.readKnobs, m.readFormat, m.readTools, m.readChoice, m.readConversation)
}

func (m *messages) Request() *llm.Request { return &m.req }

func (m *messages) readSettings() *llm.Error {
	in := &m.in
	switch {
	case m.version != oldVersion && m.version != newVersion:
		return unknownValue("anthropic-version", m.version)
	case in.Model == "":
		return missing("model")
	case len(in.Messages) == 0:
		return missing("messages")
	case m.version == newVersion && cmp.Or(in.Temperature, in.TopP, in.TopK) != nil:
		return llm.Invalid("", "version %s has no temperature, top_p or top_k", newVersion)
	case slices.ContainsFunc(in.StopSequences, blank):
		return llm.Invalid("stop_sequences", "each must hold more than white space")
	}
	return cmp.Or(checkSampling(m.req.Sampling, 1),
		within("output_config.task_budget.total", in.OutputConfig.TaskBudget.Total, 20000, maxCount))
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func (m *messages) readCap() *llm.Error {
	req := &m.req
	if m.in.MaxTokens == nil {
		return missing("max_tokens")
	}
	req.MaxTokens, req.Prewarm = *m.in.MaxTokens, *m.in.MaxTokens == 0
	switch {
	case req.Prewarm && (req.Stream || req.Knobs.Mode == llm.Enabled || req.Schema != nil || req.Choice.Forced):
		return llm.Invalid("max_tokens", "0 does not go with streaming, a thinking budget, an output format or a forced tool")
	case req.Knobs.Budget != nil && *req.Knobs.Budget >= req.MaxTokens:
		return llm.Invalid("max_tokens", "this must be greater than thinking.budget_tokens")
	}
	return within("max_tokens", m.in.MaxTokens, 0, maxCount)
}

func (m *messages) readKnobs() *llm.Error {
	k, t := &m.req.Knobs, m.in.Thinking
	*k = llm.Knobs{
		Effort:    m.in.OutputConfig.Effort,
		ModeField: "thinking.type", EffortField: "output_config.effort", BudgetField: "thinking.budget_tokens",
	}
	if k.Effort == "none" || k.Effort == "minimal" {
		return unknownValue(k.EffortField, k.Effort)
	}
	if t == nil {
		return checkEffort(*k)
	}
	k.Mode, k.Budget = llm.Modes[t.Type], t.BudgetTokens
	if t.Display != "" {
		k.Show = new(t.Display != "omitted")
	}
	if t.BlockBinding.OnMismatch != "" {
		k.Bind = new(t.BlockBinding.OnMismatch != "drop_block")
	}
	switch {
	case k.Mode == 0:
		return unknownValue(k.ModeField, t.Type)
	case k.Mode == llm.Enabled && k.Budget == nil:
		return missing(k.BudgetField)
	case k.Mode != llm.Enabled && k.Budget != nil:
		return llm.Invalid(k.BudgetField, "this goes only with the type \"enabled\"")
	}
	return cmp.Or(checkEffort(*k), within(k.BudgetField, k.Budget, 1024, maxCount))
}

func (m *messages) readFormat() (err *llm.Error) {
	const param = "output_config.format"
	switch f := m.in.OutputConfig.Format; {
	case f == nil:
	case f.Type != "json_schema":
		return unknownValue(param+".type", f.Type)
	case !present(f.Schema):
		return missing(param + ".schema")
	default:
		m.req.Schema, err = readSchema(param+".schema", f.Schema, anthropicStrict)
	}
	return err
}

func (m *messages) readTools() (err *llm.Error) {
	for i, t := range m.in.Tools {
		param := fmt.Sprintf("tools.%d", i)
		tool := llm.Tool{Name: t.Name, Definition: t.Type}
		switch t.Type {
		case "function":
			return unknownValue(param+".type", t.Type)
		case "", "custom":
			t.Parameters = t.InputSchema
			if tool, err = t.tool(param, anthropicToolName, anthropicStrict); err != nil {
				return err
			}
			if !present(t.InputSchema) || !tool.Schema.IsObject() {
				return llm.Invalid(param+".input_schema", "this is required, and must be of type object")
			}
		}
		if tool.Mark, err = t.CacheControl.mark(param); err != nil {
			return err
		}
		m.req.Tools = append(m.req.Tools, tool)
	}
	return nil
}

func (m *messages) readChoice() *llm.Error {
	in := m.in.ToolChoice
	if in == nil {
		return nil
	}
	m.req.Choice = llm.Choice{None: in.Type == "none", Forced: in.Type == "any" || in.Type == "tool", Serial: in.Serial}
	switch in.Type {
	case "auto", "none", "any":
	case "tool":
		m.req.Choice.Names = []string{in.Name}
	default:
		return unknownValue("tool_choice.type", in.Type)
	}
	return nil
}
