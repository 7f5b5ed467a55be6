package sim_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
)

func TestServer_BadRequests(t *testing.T) {
	server := sim.New(sim.Instant())
	_, hello := ask(record.Chat, "sim-chat", "Hello", false)
	for name, tc := range map[string]struct {
		path, body string
		headers    []string
		status     int
	}{
		"cut JSON":         {chatPath, hello[:20], nil, 400},
		"no body":          {messagesPath, "", nil, 400},
		"an array":         {responsesPath, "[]", nil, 400},
		"null":             {geminiPath("m"), "null", nil, 400},
		"not UTF-8":        {chatPath, strings.Replace(hello, "Hello", "\xff", 1), nil, 400},
		"deep":             {chatPath, with(hello, `"x":`+strings.Repeat("[", 101)+strings.Repeat("]", 101)), nil, 400},
		"not gzip":         {chatPath, hello, []string{"Content-Encoding", "gzip"}, 400},
		"brotli":           {chatPath, hello, []string{"Content-Encoding", "br"}, 415},
		"another path":     {"/v1/completions", hello, nil, 404},
		"another method":   {"/v1beta/models/m:predict", hello, nil, 404},
		"a POST of a GET":  {"/v1/models", "", nil, 405},
		"nothing to embed": {"/v1/embeddings", `{"model":"m","input":[""]}`, nil, 400},
		"no dimensions":    {"/v1/embeddings", `{"model":"m","input":"a","dimensions":0}`, nil, 400},
		"a cap on a count": {messagesPath + "/count_tokens", with(hello, `"max_tokens":1`), nil, 400},
	} {
		r := post(server, tc.path, tc.body, tc.headers...)
		if r.status != tc.status || r.get("error.message").Str == "" || r.header.Get(sim.Header) != "true" {
			t.Errorf("%s: got %d %s with %v, want a labelled %d", name, r.status, r.body, r.header, tc.status)
		}
	}

	req, w := httptest.NewRequest(http.MethodPost, messagesPath, strings.NewReader(hello)), httptest.NewRecorder()
	req.ContentLength = 64<<20 + 1
	server.ServeHTTP(w, req)
	equal(t, "a body over the limit", gjson.Get(w.Body.String(), "error.type").Str, "request_too_large")
}

func TestServer_Key(t *testing.T) {
	cfg := sim.Instant()
	cfg.APIKey = "open-sesame"
	server := sim.New(cfg)
	path, body := ask(record.Gemini, "sim-chat", "Hello", false)
	equal(t, "no key", post(server, path, body).get("error.status").Str, "UNAUTHENTICATED")
	equal(t, "a wrong key", post(server, path, body, "X-Api-Key", "open").status, 401)
	equal(t, "in the query", post(server, path+"?key=open-sesame", body).status, 200)
	equal(t, "X-Api-Key", post(server, path, body, "X-Api-Key", "open-sesame").status, 200)
	equal(t, "Authorization", post(server, path, body, "Authorization", "Bearer open-sesame").status, 200)
}

func TestServer_CompressedRequests(t *testing.T) {
	path, body := ask(record.Responses, "sim-chat", "Reply exactly: squeezed", false)
	var packed bytes.Buffer
	for encoding, w := range map[string]io.WriteCloser{"gzip": gzip.NewWriter(&packed), "zstd": must(zstd.NewWriter(&packed))(t)} {
		packed.Reset()
		must(io.WriteString(w, body))(t)
		w.Close()
		equal(t, encoding, post(sim.New(sim.Instant()), path, packed.String(), "Content-Encoding", encoding).get("output.0.content.0.text").Str, "squeezed")
	}
}

// Where each dialect has the answer, whole and in a stream, and streamed thinking.
var textPaths = map[record.Dialect]struct{ whole, answer, thinking string }{
	record.Chat: {"choices.0.message.content", "choices.0.delta.content", "choices.0.delta.reasoning_content"},
	record.Responses: {
		`output.#(type=="message").content.0.text`,
		`[@this].#(type=="response.output_text.delta").delta`, `[@this].#(type=="response.reasoning_text.delta").delta`,
	},
	record.Messages: {`content.#(type=="text").text`, "delta.text", "delta.thinking"},
	record.Gemini: {
		"candidates.0.content.parts.#(thought==~false).text",
		"candidates.0.content.parts.#(thought==~false).text", "candidates.0.content.parts.#(thought==true).text",
	},
}

func TestServer_EachFormOfThinkingInEachDialect(t *testing.T) {
	const text = "naïve <b>時間</b> 🕰️ \"quoted\"\non two lines"
	server := sim.New(sim.Instant())
	for d, at := range textPaths {
		for model, shownBytes := range map[string]int{"sim-chat": 0, "sim-reasoner": 64 * 4, "sim-hidden": 0, "sim-inline": 0} {
			what := string(d) + " " + model
			path, body := ask(d, model, "Repeat after me: "+text, false)
			whole := post(server, path, body)
			path, body = ask(d, model, "Repeat after me: "+text, true)
			streamed := post(server, path, body)

			equal(t, what+": label", streamed.header.Get(sim.Header), "true")
			equal(t, what+": bytes of thinking", len(streamed.joined(at.thinking)), shownBytes)
			for _, answer := range []string{whole.get(at.whole).Str, streamed.joined(at.answer)} {
				if model == "sim-inline" {
					thought, rest, _ := strings.Cut(answer, "</think>")
					contains(t, what, thought, "<think>\nThis thinking")
					answer = strings.TrimSpace(rest)
				}
				equal(t, what+": answer", answer, text)
			}
		}
	}
}

func TestServer_ChatStreamsUsageOnlyOnRequest(t *testing.T) {
	server := sim.New(sim.Instant())
	path, body := ask(record.Chat, "sim-chat", "Hello", true)
	equal(t, "usage unasked", strings.Contains(post(server, path, body).body, "usage"), false)

	events := post(server, path, with(body, `"stream_options":{"include_usage":true}`)).events
	equal(t, "first chunk", events[0].data.Get("[choices.0.delta.role,usage]").Raw, `["assistant",null]`)
	equal(t, "last chunk", events[len(events)-2].data.Get("[choices,usage.prompt_tokens,usage.completion_tokens]").Raw, `[[],8,24]`)
	equal(t, "end", events[len(events)-1].data.Raw, "[DONE]\n")
}

func TestServer_GeminiStreamsAnArrayWithoutSSE(t *testing.T) {
	r := post(sim.New(sim.Instant()), "/v1beta/models/llama3:8b:streamGenerateContent",
		`{"system_instruction":{"parts":{"text":"Be brief."}},"contents":{"parts":{"text":"What is 6000 × 7?"}}}`)
	equal(t, "valid JSON", json.Valid([]byte(r.body)), true)
	equal(t, "type", r.header.Get("Content-Type"), "application/json; charset=utf-8")
	equal(t, "chunks", r.get("[#.candidates.0.content.parts.0.text,1.candidates.0.finishReason,1.modelVersion]").Raw, `[["4200","0"],"STOP","llama3:8b"]`)
	equal(t, "prompt tokens, the system's too", r.get("1.usageMetadata.promptTokenCount").Int(), 3+3+5+3+3)
}

func TestServer_GeminiLeavesTheCallersKeysAlone(t *testing.T) {
	r := post(sim.New(sim.Instant()), geminiPath("sim-chat"), `{"contents":[{"parts":[{"text":"a"}]}],"tools":[{"function_declarations":
		[{"parameters":{"properties":{"max_tokens":{"const":1}}},"name":"my_tool"}]}],"tool_config":{"function_calling_config":{"mode":"any"}}}`)
	equal(t, "call", r.get("candidates.0.content.parts.0.functionCall").Raw, `{"name":"my_tool","args":{"max_tokens":1}}`)
}

func TestServer_ToolChoice(t *testing.T) {
	server := sim.New(sim.Instant())
	const tools = `"tools":[{"type":"function","function":{"name":"get_time"}},{"type":"function","function":{"name":"get_weather"}}]`
	for _, tc := range []struct{ text, members, want string }{
		{"Hello", `"tool_choice":"auto"`, `["get_time"]`},
		{"Use get_weather.", `"tool_choice":"auto"`, `["get_weather"]`},
		{twoTools, `"tool_choice":"required"`, `["get_time","get_weather"]`},
		{twoTools, `"parallel_tool_calls":false`, `["get_time"]`},
		{twoTools, `"tool_choice":{"type":"function","function":{"name":"get_weather"}}`, `["get_weather"]`},
		{twoTools, `"tool_choice":"none"`, ``},
	} {
		path, body := ask(record.Chat, "sim-chat", tc.text, false)
		got := post(server, path, with(body, tools+","+tc.members)).get("choices.0.message.tool_calls.#.function.name")
		equal(t, tc.text+" with "+tc.members, got.Raw, tc.want)
	}
}

func TestServer_Embeddings(t *testing.T) {
	embed := func(seed uint64, members string) *reply {
		cfg := sim.Instant()
		cfg.Seed = seed
		return post(sim.New(cfg), "/v1/embeddings", `{"model":"sim-embed","dimensions":8,`+members+`}`)
	}
	floats := embed(1, `"input":"the tide"`).get("data.0.embedding").Array()
	packed := must(base64.StdEncoding.DecodeString(embed(2, `"input":["the tide"],"encoding_format":"base64"`).get("data.0.embedding").Str))(t)
	equal(t, "sizes", [2]int{len(floats), len(packed)}, [2]int{8, 32})
	for i, x := range floats {
		equal(t, "component", math.Float32frombits(binary.LittleEndian.Uint32(packed[4*i:])), float32(x.Num))
	}
	equal(t, "one array of tokens", embed(1, `"input":[1,2,3]`).get("[data.#,usage.total_tokens]").Raw, "[1,3]")
	equal(t, "two arrays of tokens", embed(1, `"input":[[1],[2,3]]`).get("[data.#,usage.total_tokens]").Raw, "[2,3]")
	equal(t, "no words", embed(1, `"input":"?!"`).status, 200)
}

// FuzzServer holds that any body gets a reply of valid JSON, and never a 5xx.
func FuzzServer(f *testing.F) {
	paths := []string{chatPath, responsesPath, messagesPath, geminiPath("sim-reasoner"), "/v1beta/models/m:streamGenerateContent", "/v1/embeddings"}
	const schema = `{"type":"object","properties":{"a":{"type":"array","items":{"$ref":"#"},"minItems":1},"b":{"pattern":"^x+[0-9]{2}$"}}}`
	for i, d := range sim.Dialects {
		_, body := ask(d, "sim-inline", "What is 2+2?", i%2 == 0)
		f.Add(uint8(i), with(body, []string{
			`"max_tokens":70,"tools":[{"type":"function","function":{"name":"f","parameters":` + schema + `}}]`,
			`"tool_choice":{"type":"function","name":"f"},"tools":[{"type":"function","name":"f","parameters":` + schema + `}]`,
			`"thinking":{"type":"adaptive"},"system":[{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}]`,
			`"generation_config":{"response_mime_type":"application/json","response_schema":` + schema + `}`,
		}[i]))
	}
	f.Add(uint8(2), `{"model":"m","max_tokens":9,"messages":[{"role":"assistant","content":[{"type":"tool_use","id":"a","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"b"}]}]}]}`)
	f.Add(uint8(4), `{"contents":[{"role":"model","parts":{"function_call":{"name":"f"}}},{"parts":{"functionResponse":{"name":"f","response":{}}}}]}`)
	f.Add(uint8(5), `{"model":"m","input":["a b",[1]],"dimensions":1}`)

	server := sim.New(sim.Instant())
	f.Fuzz(func(t *testing.T, path uint8, body string) {
		r := post(server, paths[int(path)%len(paths)], body)
		if r.status >= 500 || len(r.events) == 0 && !json.Valid([]byte(r.body)) {
			t.Fatalf("got %d %s", r.status, r.body)
		}
		for _, e := range r.events {
			if e.data.Raw != "[DONE]\n" && !json.Valid([]byte(e.data.Raw)) {
				t.Fatalf("got the event %s", e.data.Raw)
			}
		}
	})
}

func BenchmarkServer(b *testing.B) {
	cfg := sim.Instant()
	cfg.AnswerTokens = 250
	for _, tc := range []struct {
		name   string
		tokens int
		stream bool
	}{{"plain", 250, false}, {"streamed", 250, true}, {"large", 50_000, true}} {
		b.Run(tc.name, func(b *testing.B) {
			server := sim.New(cfg)
			path, body := ask(record.Chat, "sim-chat", filler(tc.tokens), tc.stream)
			b.ReportAllocs()
			for b.Loop() {
				server.ServeHTTP(&httptest.ResponseRecorder{}, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
			}
		})
	}
}
