package neutral

import (
	"cmp"
	"encoding/json"
	"strings"
)

// This file holds what requests in Chat and in Responses have in common.

// ReadOpenAI takes the settings that both dialects spell alike.
func (r *Request) ReadOpenAI(o *Object) {
	r.Sampling = Sampling{
		Temperature: o.Number("temperature"), TopP: o.Number("top_p"), TopK: o.Number("top_k"), Seed: o.Number("seed"),
		FrequencyPenalty: o.Number("frequency_penalty"), PresencePenalty: o.Number("presence_penalty"),
	}
	_, r.Choice.Serial = o.Flag("parallel_tool_calls")
	r.User, r.CacheKey, r.Mark = cmp.Or(o.Text("safety_identifier"), o.Text("user")), o.Text("prompt_cache_key"), o.Mark()
	o.Skip("model", "stream", "stream_options")
	o.Usual("store", "false")
	o.Usual("service_tier", `"auto"`, `"default"`)
	o.Usual("top_logprobs", "0")
}

// ReadEffort takes a level of effort, which also says whether to think.
func (r *Request) ReadEffort(effort string) {
	if effort = strings.ToLower(effort); effort == "none" {
		r.Thinking.Off = true
	} else if effort != "" {
		r.Thinking.On, r.Thinking.Effort = true, effort
	}
}

// ReadFormat takes a format of some type, whose details are in o.
func (r *Request) ReadFormat(kind string, o *Object) {
	switch kind {
	case "", "text":
	case "json_object":
		r.Format = &Format{}
	case "json_schema":
		r.Format = &Format{Name: o.Text("name"), Description: o.Text("description"), Schema: o.Schema("schema"), Strict: o.True("strict")}
	default:
		r.Refuse("the output format %s does not translate", Word(kind))
	}
}

// ReadTool takes a function or a custom tool.
func ReadTool(o *Object, custom bool) Tool {
	t := Tool{ToolName: ToolName{Name: o.Text("name")}, Description: o.Text("description"), Custom: custom}
	if custom {
		format := o.Get("format")
		t.Grammar = cmp.Or(format.Get("definition").Str, format.Get("grammar.definition").Str)
	} else {
		t.Schema, t.Strict = o.Schema("parameters"), o.True("strict")
	}
	return t
}

// ReadFile takes a document.
func (r *Request) ReadFile(o *Object) Part {
	m := Media{Name: o.Text("filename")}
	m.Type = TypeOf(m.Name, PDF)
	if o.Has("file_id") {
		r.Held("file_id")
	}
	link := cmp.Or(o.Text("file_url"), o.Text("file_data"))
	if strings.Contains(link[:min(len(link), 8)], ":") {
		return r.Linked(link, m)
	}
	m.Data = link
	return r.Inline(m)
}

// An OpenAIFunction is a tool as both dialects describe it.
type OpenAIFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Strict      *bool           `json:"strict,omitempty"`
}

// An OpenAISchema is the schema of an answer as both dialects describe it.
type OpenAISchema struct {
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema,omitempty"`
	Strict      bool            `json:"strict,omitempty"`
}

// OpenAI returns f's type, and its schema if it has one.
func (f *Format) OpenAI() (string, OpenAISchema) {
	if f.Schema == nil {
		return "json_object", OpenAISchema{}
	}
	return "json_schema", OpenAISchema{cmp.Or(f.Name, "response"), f.Description, f.Schema, f.Strict}
}

// A WrittenMark is a cache mark, in the form of one maker or the other.
type WrittenMark struct {
	Control    *cacheControl `json:"cache_control,omitempty"`
	Breakpoint *breakpoint   `json:"prompt_cache_breakpoint,omitempty"`
}

type cacheControl struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitempty"`
}

type breakpoint struct {
	Mode string `json:"mode"`
}

// Control returns m, which may be nil, as Anthropic writes it.
func (m *Mark) Control() WrittenMark {
	if m == nil {
		return WrittenMark{}
	}
	return WrittenMark{Control: &cacheControl{"ephemeral", m.TTL}}
}

// Breakpoint returns m, which may be nil, as OpenAI writes it.
func (m *Mark) Breakpoint() WrittenMark {
	if m == nil {
		return WrittenMark{}
	}
	return WrittenMark{Breakpoint: &breakpoint{"explicit"}}
}

// JoinText returns the text of parts as one, with blank lines between.
func JoinText(parts []Part) string {
	var texts []string
	for _, p := range parts {
		if p.Kind == TextPart {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// OpenAIHeaders are those of Chat and Responses.
var OpenAIHeaders = Headers{Own: []string{"Openai-", "X-Openai-", "Chatgpt-", "X-Codex-", "X-Stainless-"}}

// OpenAIModels are the descriptions that Chat and Responses share.
var OpenAIModels = Models{
	One: func(name string) any {
		return struct {
			ID      string `json:"id"`
			Object  string `json:"object"`
			Created int64  `json:"created"`
			OwnedBy string `json:"owned_by"`
		}{ID: name, Object: "model", OwnedBy: "hourgate"}
	},
	List: func(models []any) any {
		return struct {
			Object  string `json:"object"`
			Data    []any  `json:"data"`
			HasMore bool   `json:"has_more"`
		}{Object: "list", Data: models}
	},
}
