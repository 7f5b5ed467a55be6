package suite

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/testkit"
	"github.com/hourgate/hourgate/internal/wire"
)

const (
	oneProvider = "providers: {sim: {base_url: 'http://127.0.0.1:1/v1'}}"
	weather     = `"tools":[{"type":"function","function":{"name":"weather","description":"d","parameters":{"type":"object","properties":{}}}}]`
	chat        = `[{"role":"system","content":"S"},{"role":"user","content":"U"}]`
)

func parseConfig(t *testing.T, text string) *config.Config {
	t.Helper()
	cfg, err := config.Parse([]byte(text), config.Options{File: "hourgate.yaml", Env: testEnv})
	must(t, err)
	return cfg
}

func bind(t *testing.T, id, settings string) *Model {
	t.Helper()
	m, err := (&Provider{ID: id, Config: []byte("{" + settings + "}")}).Bind(parseConfig(t, oneProvider), false)
	must(t, err)
	return m
}

// send returns the simulator's reply to a request, which it must accept.
func send(t *testing.T, r *wire.Request) []byte {
	t.Helper()
	path := "/v1" + r.Path
	if r.Dialect == record.Gemini {
		path = "/v1beta/models/" + r.Model + r.Path
	}
	request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, bytes.NewReader(r.Body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Anthropic-Version", wire.AnthropicVersion)
	if sim.New(sim.Instant()).ServeHTTP(reply, request); reply.Code != http.StatusOK {
		t.Errorf("%s %s: %d %s", r.Model, r.Body, reply.Code, reply.Body)
	}
	return reply.Body.Bytes()
}

func TestBind(t *testing.T) {
	cfg := parseConfig(t, `
providers:
  openai: {base_url: 'http://127.0.0.1:1/v1'}
  claude: {kind: anthropic, base_url: 'http://127.0.0.1:1/v1'}
  local: {base_url: 'http://127.0.0.1:1/v1'}
routes: {assistant: {targets: [local/qwen], match: ['gemini-*']}}`)
	for _, c := range []struct{ id, local, remote string }{
		{"openai:gpt-5", "chat openai/gpt-5", "chat gpt-5"},
		{"openai:chat:ft:gpt-4o:acme", "chat openai/ft:gpt-4o:acme", "chat ft:gpt-4o:acme"},
		{"openai:responses:o3", "responses openai/o3", "responses o3"},
		{"anthropic:messages:claude-x", "messages claude/claude-x", "messages claude-x"},
		{"google:gemini-2.5-pro", "gemini gemini-2.5-pro", "gemini gemini-2.5-pro"},
		{"hourgate:assistant", "chat assistant", "chat assistant"},
		{"local/qwen3:8b", "chat local/qwen3:8b", "chat local/qwen3:8b"},
		{"ollama:chat:llama3:8b", "config has no provider ollama", "chat ollama/llama3:8b"},
		{"opnai:gpt-5", `did you mean "openai"?`, "chat opnai:gpt-5"},
		{"openai:image:dall-e-3", `kind "openai:image"`, `kind "openai:image"`},
		{"openai:chat", "names no model", "names no model"},
	} {
		for remote, want := range map[bool]string{false: c.local, true: c.remote} {
			if m, err := (&Provider{ID: c.id}).Bind(cfg, remote); err == nil {
				equal(t, string(m.Dialect)+" "+m.Name, want)
			} else if !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", c.id, err, want)
			}
		}
	}
}

func TestRequest(t *testing.T) {
	const user = `"messages":[{"role":"user","content":"U"}]`
	for _, c := range []struct {
		id, config, prompt string
		settings           Settings
		want               string
	}{
		{"openai:gpt-4.1", `"reasoning_effort":"low"`, "U", Settings{Effort: "high", Mark: true}, `"temperature":0,"max_tokens":1024,` + user},
		{"openai:gpt-4.1", `"omitDefaults":true,"passthrough":{"seed":1,"stream":true}`, "- role: user\n  content: U", Settings{}, user + `,"seed":1`},
		{"openai:gpt-4.1", `"temperature":null`, "[1]", Settings{Nonce: "n", Primer: true}, `"max_tokens":16,"messages":[{"role":"user","content":"[n]\n[1]"}]`},
		{"openai:gpt-5", `"temperature":0.2,"max_tokens":5,"stop":["x"]`, "U", Settings{Effort: "max"}, user + `,"reasoning_effort":"high"`},
		{"openai:gpt-5.1", `"max_completion_tokens":99`, "U", Settings{Effort: "none"}, `"temperature":0,"max_completion_tokens":99,"reasoning_effort":"none",` + user},
		{"some-model", "", "U", Settings{}, user},
		{
			"openai:responses:o3", `"reasoning_effort":"low","response_format":{"type":"json_schema","json_schema":{"name":"a","schema":{"type":"object"},"strict":false}}`, "U", Settings{},
			`"reasoning":{"effort":"low"},"text":{"format":{"type":"json_schema","name":"a","schema":{"type":"object"},"strict":false}},"input":[{"role":"user","content":"U"}]`,
		},
		{
			"anthropic:claude-sonnet-4-5", weather + `,"top_p":0.5,"tool_choice":"required"`, chat, Settings{Nonce: "n", Mark: true},
			`"top_p":0.5,"max_tokens":1024,"tool_choice":{"type":"any"},"tools":[{"name":"weather","description":"[n]\nd","input_schema":{"type":"object","properties":{}}}],` +
				`"system":[{"type":"text","text":"[n]\n"},{"type":"text","text":"S"}],` +
				`"messages":[{"role":"user","content":[{"type":"text","text":"U","cache_control":{"type":"ephemeral"}}]}]`,
		},
		{"anthropic:claude-sonnet-4-5", "", "U", Settings{Effort: "medium"}, `"max_tokens":9216,"thinking":{"type":"enabled","budget_tokens":8192},` + user},
		{"anthropic:claude-opus-4-7", "", "U", Settings{Effort: "low"}, `"max_tokens":2048,"thinking":{"type":"adaptive"},"output_config":{"effort":"low"},` + user},
		{
			"google:gemini-2.5-flash", `"temperature":0.1,"generationConfig":{"maxOutputTokens":50}`, chat, Settings{Effort: "none"},
			`"generationConfig":{"temperature":0.1,"maxOutputTokens":50,"thinkingConfig":{"thinkingBudget":0}},` +
				`"systemInstruction":{"parts":[{"text":"S"}]},"contents":[{"role":"user","parts":[{"text":"U"}]}]`,
		},
	} {
		r, err := bind(t, c.id, c.config).Request(c.prompt, c.settings)
		must(t, err)
		got := body{json: string(r.Body)}
		got.remove("model")
		equal(t, gjson.Parse(got.json).Value(), gjson.Parse("{"+c.want+"}").Value())
		send(t, r)
	}
}

func TestSimulatorTakesEverySetting(t *testing.T) {
	for id := range strings.FieldsSeq(`openai:gpt-4o openai:gpt-5 openai:gpt-5.1 openai:o4-mini openai:responses:gpt-5 openai:responses:gpt-4.1
		anthropic:claude-sonnet-4-5 anthropic:claude-sonnet-4-6 anthropic:claude-opus-5-5 google:gemini-2.5-pro google:gemini-3-pro sim-reasoner`) {
		m := bind(t, id, weather+`,"temperature":0.3,"top_p":0.9`)
		for _, s := range []Settings{{}, {Effort: "none"}, {Effort: "minimal", Nonce: "n"}, {Effort: "max", Mark: true}, {Effort: "low", Primer: true}} {
			r, err := m.Request(chat, s)
			must(t, err)
			_, err = m.Output(send(t, r))
			must(t, err)
		}
	}
}

func TestExportedSuitesRunAsTheyAre(t *testing.T) {
	dir := os.Getenv("HOURGATE_TEST_DATA")
	if dir == "" {
		testkit.Missing(t, "HOURGATE_TEST_DATA is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "exports", "promptfoo", "*.yaml"))
	calls := 0
	for _, path := range paths {
		s, err := Load(path, testEnv, testTypes)
		must(t, err)
		equal(t, append(s.Unsupported, s.Notes...), nil)
		for _, p := range s.Providers {
			m, err := p.Bind(parseConfig(t, oneProvider), false)
			must(t, err)
			for _, prompt := range s.Prompts {
				for _, test := range s.Tests {
					text, err := prompt.Render(&test)
					must(t, err)
					r, err := m.Request(text, Settings{})
					must(t, err)
					_, err = m.Output(send(t, r))
					must(t, err)
					calls++
				}
			}
		}
	}
	equal(t, []int{len(paths), calls}, []int{4, 54})
}

func TestOutput(t *testing.T) {
	const calls, schema = `[{"function":{"name":"f"}}]`, `"response_format":{"type":"json_schema"}`
	message := func(members string) string { return `{"choices":[{"message":{` + members + `}}]}` }
	for _, c := range []struct{ id, config, reply, output, text string }{
		{"m", "", message(`"content":" a ","reasoning_content":"t"`), `" a "`, " a "},
		{"m", "", message(`"content":"<think>t</think>\na"`), `"a"`, "a"},
		{"m", "", message(`"content":"{}"`), `"{}"`, "{}"},
		{"m", schema, message(`"content":"{}"`), `{}`, "{}"},
		{"m", schema, message(`"content":null,"refusal":"no"`), `"no"`, "no"},
		{"m", "", message(`"content":null,"tool_calls":` + calls), calls, ""},
		{"m", "", message(`"content":"a","tool_calls":` + calls), `{"role":"assistant","content":"a","tool_calls":` + calls + "}", "a"},
		{"m", "", `{"error":{}}`, "", ""},
		{"openai:responses:m", "", `{"output":[{"type":"reasoning"},{"type":"message","content":[{"type":"output_text","text":"a"}]}]}`, `"a"`, "a"},
		{"anthropic:m", "", `{"content":[{"type":"thinking","thinking":"t"},{"type":"text","text":"a"},{"type": "tool_use"}]}`, `"a\n\n{\"type\":\"tool_use\"}"`, "a"},
		{"google:m", "", `{"candidates":[{"content":{"parts":[{"text":"t","thought":true},{"text":"a"}]}}]}`, `"a"`, "a"},
		{"google:m", "", `{"candidates":[{"content":{"parts":[{"functionCall":{},"thoughtSignature":"s"}]}}]}`, `[{"functionCall":{}}]`, ""},
	} {
		m := bind(t, c.id, c.config)
		output, err := m.Output([]byte(c.reply))
		equal(t, []any{string(output), m.Text([]byte(c.reply)), err != nil}, []any{c.output, c.text, c.output == ""})
	}
}

func TestEmbedding(t *testing.T) {
	for id, want := range map[string]struct{ request, reply string }{
		"openai:embedding:e": {`/embeddings e {"model":"e","input":"a"}`, `{"data":[{"embedding":[1,2]}]}`},
		"google:embedding:e": {`:embedContent e {"content":{"parts":[{"text":"a"}]}}`, `{"embedding":{"values":[1,2]}}`},
	} {
		m := bind(t, id, "")
		r, err := m.EmbedRequest("a")
		must(t, err)
		equal(t, r.Path+" "+r.Model+" "+string(r.Body), want.request)
		vector, err := m.Vector([]byte(want.reply))
		must(t, err)
		equal(t, vector, []float64{1, 2})
		if _, err := m.Vector([]byte("{}")); err == nil {
			t.Error("a reply with no vector was taken")
		}
	}
}

func TestPromptRender(t *testing.T) {
	vars := Vars{"q": []byte(`"a \"<b>\"\n"`), "both": []byte(`"{{q}} {{ other }}"`)}
	for _, c := range []struct{ raw, prefix, want string }{
		{"{{q}}|{{both}}", "P ", `P a "<b>"|a "<b>" {{ other }}`},
		{`[{"role":"user","content":"{{q}}{{ \"!\" }}"}]`, "", `[{"role":"user","content":"a \"<b>\"!"}]`},
		{chat, "P ", `[{"role":"system","content":"S"},{"role":"user","content":"P U"}]`},
		{`[{"role":"user","content":{{ q | dump }}}]`, "", `[{"role":"user","content":"a \"<b>\""}]`},
	} {
		got, err := (&Prompt{Raw: c.raw}).Render(&Test{Vars: vars, Prefix: c.prefix})
		must(t, err)
		equal(t, got, c.want)
	}
}
