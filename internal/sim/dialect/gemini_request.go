package dialect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

var (
	geminiToolName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}$`)
	geminiRoles    = map[string]llm.Role{"": llm.User, "user": llm.User, "function": llm.User, "model": llm.Assistant}
)

type geminiRequest struct {
	Contents          list[geminiContent] `json:"contents"`
	SystemInstruction geminiContent       `json:"systemInstruction"`
	CachedContent     string              `json:"cachedContent"`
	Config            generationConfig    `json:"generationConfig"`
	Tools             list[struct {
		Functions list[geminiFunction] `json:"functionDeclarations"`
		Function  foreign              `json:"function"`
	}] `json:"tools"`
	ToolConfig struct {
		Calling struct {
			Mode    string   `json:"mode"`
			Allowed []string `json:"allowedFunctionNames"`
		} `json:"functionCallingConfig"`
	} `json:"toolConfig"`

	Inner *geminiRequest `json:"generateContentRequest"` // to be counted

	Messages    foreign `json:"messages"`
	Stream      foreign `json:"stream"`
	Temperature foreign `json:"temperature"`
	MaxTokens   foreign `json:"maxTokens"`
}

type geminiFunction struct {
	function
	JSONSchema json.RawMessage `json:"parametersJsonSchema"`
}

type generationConfig struct {
	MaxOutputTokens    *int            `json:"maxOutputTokens"`
	CandidateCount     *int            `json:"candidateCount"`
	StopSequences      []string        `json:"stopSequences"`
	Temperature        *float64        `json:"temperature"`
	TopP               *float64        `json:"topP"`
	Seed               *int64          `json:"seed"`
	ResponseMIMEType   string          `json:"responseMimeType"`
	ResponseSchema     json.RawMessage `json:"responseSchema"`
	ResponseJSONSchema json.RawMessage `json:"responseJsonSchema"`
	Thinking           struct {
		Include bool   `json:"includeThoughts"`
		Budget  *int   `json:"thinkingBudget"`
		Level   string `json:"thinkingLevel"`
	} `json:"thinkingConfig"`
}

type geminiContent struct {
	Parts list[geminiPart] `json:"parts,omitempty"`
	Role  string           `json:"role"`
}

type geminiPart struct {
	Text             *string         `json:"text,omitempty"`
	Thought          bool            `json:"thought,omitempty"`
	FunctionCall     *geminiCall     `json:"functionCall,omitempty"`
	FunctionResponse *geminiCall     `json:"functionResponse,omitempty"`
	InlineData       json.RawMessage `json:"inlineData,omitempty"`
	FileData         json.RawMessage `json:"fileData,omitempty"`
	ExecutableCode   json.RawMessage `json:"executableCode,omitempty"`
	CodeResult       json.RawMessage `json:"codeExecutionResult,omitempty"`
	Signature        string          `json:"thoughtSignature,omitempty"`
}

type geminiCall struct {
	Name     string          `json:"name"`
	Args     json.RawMessage `json:"args,omitempty"`
	Response json.RawMessage `json:"response,omitempty"`
}

type gemini struct {
	in  geminiRequest
	req llm.Request
	sse bool // else a stream is one JSON array
}

// GeminiMethod splits a path such as /v1beta/models/M:generateContent.
func GeminiMethod(path string) (model, method string) {
	_, rest, _ := strings.Cut(path, "/models/")
	if i := strings.LastIndexByte(rest, ':'); i > 0 {
		return rest[:i], rest[i+1:]
	}
	return "", ""
}

// Gemini reads a request to generateContent, streamGenerateContent or countTokens.
func Gemini(r *http.Request, body []byte) (Exchange, *llm.Error) {
	model, method := GeminiMethod(r.URL.Path)
	g := &gemini{sse: r.URL.Query().Get("alt") == "sse"}
	if err := decode(unsnake(body), &g.in); err != nil {
		return nil, err
	}
	if g.in.Inner != nil && method == "countTokens" {
		g.in = *g.in.Inner
	}
	g.req = llm.Request{Dialect: record.Gemini, Model: model, Stream: method == "streamGenerateContent"}
	return g, firstError(g.readSettings, g.readKnobs, g.readFormat, g.readTools, g.readContents)
}

func (g *gemini) Request() *llm.Request { return &g.req }

func (g *gemini) readSettings() *llm.Error {
	c := &g.in.Config
	switch {
	case len(g.in.Contents) == 0:
		return missing("contents")
	case g.in.CachedContent != "":
		return notStored("cachedContent")
	case len(c.StopSequences) > 5:
		return llm.Invalid("generationConfig.stopSequences", "at most 5 stop sequences are allowed")
	}
	g.req.MaxTokens, g.req.Stops = orZero(c.MaxOutputTokens), c.StopSequences
	g.req.Sampling = llm.Sampling{Temperature: c.Temperature, TopP: c.TopP, Seed: c.Seed}
	return cmp.Or(checkSampling(g.req.Sampling, 2), within("generationConfig.candidateCount", c.CandidateCount, 1, 1),
		within("generationConfig.maxOutputTokens", c.MaxOutputTokens, 1, maxCount))
}

func (g *gemini) readKnobs() *llm.Error {
	k, t := &g.req.Knobs, g.in.Config.Thinking
	*k = llm.Knobs{
		Budget: t.Budget, BudgetField: "thinkingConfig.thinkingBudget", ModeField: "thinkingConfig.thinkingBudget",
		EffortField: "thinkingConfig.thinkingLevel",
	}
	if t.Level != "THINKING_LEVEL_UNSPECIFIED" {
		k.Effort = strings.ToLower(t.Level)
	}
	if t.Include {
		k.Show = &t.Include
	}
	if orZero(t.Budget) == -1 {
		k.Budget, k.Mode = nil, llm.Adaptive
	}
	switch {
	case k.Effort != "" && t.Budget != nil:
		return llm.Invalid("thinkingConfig", "this takes a thinking budget or a level, not both")
	case k.Effort == "none" || k.Effort == "max":
		return unknownValue(k.EffortField, t.Level)
	}
	return checkEffort(*k)
}

func (g *gemini) readFormat() (err *llm.Error) {
	c := &g.in.Config
	g.req.JSON = c.ResponseMIMEType == "application/json"
	raw := either(c.ResponseJSONSchema, c.ResponseSchema)
	switch {
	case !present(raw):
	case !g.req.JSON:
		return llm.Invalid("generationConfig.responseMimeType", "with a schema, this must be application/json")
	default:
		g.req.Schema, err = readSchema("generationConfig.responseSchema", raw, nil)
	}
	return err
}

func either(a, b json.RawMessage) json.RawMessage {
	if present(a) {
		return a
	}
	return b
}

func (g *gemini) readTools() *llm.Error {
	for i, t := range g.in.Tools {
		for j, f := range t.Functions {
			f.Parameters = either(f.JSONSchema, f.Parameters)
			tool, err := f.tool(fmt.Sprintf("tools[%d].functionDeclarations[%d]", i, j), geminiToolName, nil)
			if err != nil {
				return err
			}
			g.req.Tools = append(g.req.Tools, tool)
		}
	}
	calling := g.in.ToolConfig.Calling
	switch mode := strings.ToUpper(calling.Mode); mode {
	case "", "MODE_UNSPECIFIED", "AUTO", "VALIDATED", "ANY", "NONE":
		g.req.Choice = llm.Choice{None: mode == "NONE", Forced: mode == "ANY", Names: calling.Allowed}
		return nil
	}
	return unknownValue("toolConfig.functionCallingConfig.mode", calling.Mode)
}

func (g *gemini) readContents() *llm.Error {
	for _, p := range g.in.SystemInstruction.Parts {
		g.req.Parts = append(g.req.Parts, llm.Part{Role: llm.System, Text: orZero(p.Text)})
	}
	for i, content := range g.in.Contents {
		role, known := geminiRoles[content.Role]
		if !known {
			return unknownValue(fmt.Sprintf("contents[%d].role", i), content.Role)
		}
		if len(content.Parts) == 0 {
			return missing(fmt.Sprintf("contents[%d].parts", i))
		}
		for j, p := range content.Parts {
			part, problem := p.part()
			if problem != "" {
				return llm.Invalid(fmt.Sprintf("contents[%d].parts[%d]", i, j), "%s", problem)
			}
			part.Role, part.Turn, part.Signature = role, 1+i, p.Signature
			g.req.Parts = append(g.req.Parts, part)
		}
	}
	return nil
}

// part pairs calls and results by name, as their ids are optional.
func (p *geminiPart) part() (part llm.Part, problem string) {
	media := string(p.InlineData) + string(p.FileData) + string(p.ExecutableCode) + string(p.CodeResult)
	switch call, res := p.FunctionCall, p.FunctionResponse; {
	case call != nil && present(call.Args) && call.Args[0] != '{':
		return part, "a function's args must be an object"
	case call != nil:
		return llm.Part{Kind: llm.Call, ID: call.Name, Text: call.Name + compact(call.Args)}, ""
	case res != nil && (!present(res.Response) || res.Response[0] != '{'):
		return part, "a function's response must be an object"
	case res != nil:
		return llm.Part{Kind: llm.Result, ID: res.Name, Text: compact(res.Response)}, ""
	case p.Thought, p.Text == nil && media == "" && p.Signature != "":
		return llm.Part{Kind: llm.Thought}, ""
	case p.Text != nil:
		return llm.Part{Text: *p.Text}, ""
	case media != "":
		return llm.Part{Kind: llm.Media, Text: media}, ""
	}
	return part, "a part must hold text, data, a call or a response"
}
