package reshape

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/testkit"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/sse"
)

var allDialects = []record.Dialect{record.Chat, record.Responses, record.Messages, record.Gemini}

// assemble reads a stream as an attempt does. It returns the plain reply, and what was read of the stream.
func assemble(d record.Dialect, request, stream string) (string, *wire.Reply) {
	req, reply := &wire.Request{Endpoint: dialects.Generator(d, false)}, new(wire.Reply)
	req.Parse([]byte(request))
	reader, assembly := dialects.For(d).NewReader(reply), Assemble(req, reply, nil)
	events := sse.NewScanner(strings.NewReader(stream))
	defer events.Close()
	var out []byte
	for events.Fill() == nil {
		for ev, ok := events.Next(); ok; ev, ok = events.Next() {
			if ev.Data != nil {
				reader.Event(ev)
				out = assembly.Event(out, ev)
			}
		}
	}
	if reply.Finished {
		out = assembly.End(out)
	}
	return string(out), reply
}

// streamOf makes an event of each line.
func streamOf(lines string) (stream string) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		stream += "data: " + strings.TrimSpace(line) + "\n\n"
	}
	return stream
}

func sameJSON(t *testing.T, got, want string) {
	t.Helper()
	var g, w any
	if json.Unmarshal([]byte(got), &g) != nil || json.Unmarshal([]byte(want), &w) != nil || !reflect.DeepEqual(g, w) {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

var cases = map[string]struct {
	dialect            record.Dialect
	events, path, want string
}{
	"choices in turn, with logprobs and unknown fields": {record.Chat, `
		{"id":"","created":0,"choices":[],"prompt_filter_results":[1]}
		{"id":"c","created":5,"obfuscation":"x","usage":null,"choices":[{"index":1,"delta":{"role":"assistant","content":"\ud83d","refusal":""},"logprobs":{"content":[{"token":"a"}],"refusal":null}}]}
		{"id":"c","choices":[{"index":0,"delta":{"content":"no","annotations":[{"url":1}],"musing":"h"},"logprobs":null,"token_ids":[1]}]}
		{"id":"c","choices":[{"index":1,"delta":{"role":"assistant","content":"\ude00"},"logprobs":{"content":[{"token":"b"}]},"finish_reason":"stop"}]}
		{"id":"stub","created":6,"choices":[{"index":0,"delta":{"content":null,"annotations":[{"url":2}],"musing":"m"},"token_ids":[2],"finish_reason":"length"}]}
		{"choices":[{"index":0,"delta":{},"finish_reason":null}],"usage":{"cost":1e-7},"citations":["u"]}
		[DONE]`, "@this",
		`{"id":"c","created":5,"object":"chat.completion","prompt_filter_results":[1],"usage":{"cost":1e-7},"citations":["u"],"choices":[
		{"index":0,"message":{"role":"assistant","content":"no","annotations":[{"url":1},{"url":2}],"musing":"hm"},"logprobs":null,"token_ids":[1,2],"finish_reason":"length"},
		{"index":1,"message":{"role":"assistant","content":"😀","refusal":null},"logprobs":{"content":[{"token":"a"},{"token":"b"}],"refusal":null},"finish_reason":"stop"}]}`},
	"calls that interleave, and repeat their names": {record.Chat, `
		{"choices":[{"delta":{"content":"","tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":"{"}},{"index":1,"id":"b","function":{"name":"g"}}]}}]}
		{"choices":[{"delta":{"tool_calls":[{"index":1,"id":"","function":{"name":"o","arguments":"{}"}},{"index":0,"id":"a","function":{"name":"f","arguments":"}"}}]}}]}
		[DONE]`, "choices.0.message",
		`{"role":"assistant","content":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}},{"id":"b","function":{"name":"go","arguments":"{}"}}]}`},
	"calls with no index": {record.Chat, `
		{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"},"extra_content":{"google":{"thought_signature":"s"}}},{"id":"b","function":{"name":"f","arguments":"{"}}]}}]}
		{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"}"}},{"id":"","function":{"name":"f","arguments":"{}"}}]},"finish_reason":"stop"}]}`,
		"choices.0.message.tool_calls",
		`[{"id":"a","function":{"name":"f","arguments":"{}"},"extra_content":{"google":{"thought_signature":"s"}}},
		{"id":"b","function":{"name":"f","arguments":"{}"}},{"id":"","function":{"name":"f","arguments":"{}"}}]`},
	"signed reasoning details": {record.Chat, `
		{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"a","index":0}]}}]}
		{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"b","signature":"s","index":0},{"type":"reasoning.text","text":"c","index":0}]}}]}
		{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.encrypted","data":"x"},{"type":"reasoning.encrypted","data":"y"}]},"finish_reason":"stop"}]}`,
		"choices.0.message.reasoning_details",
		`[{"type":"reasoning.text","text":"ab","index":0,"signature":"s"},{"type":"reasoning.text","text":"c","index":0},
		{"type":"reasoning.encrypted","data":"x"},{"type":"reasoning.encrypted","data":"y"}]`},
	"content in parts": {record.Chat, `
		{"choices":[{"delta":{"content":"so"}}]}
		{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"h"}]}]}}]}
		{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"m"}]}]}}]}
		{"choices":[{"delta":{"content":"o"}}]}
		{"choices":[{"delta":{"content":"k"},"finish_reason":"stop"}]}`, "choices.0.message.content",
		`[{"type":"text","text":"so"},{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"ok"}]`},
	"citations, signatures and a container": {record.Messages, `
		{"type":"message_start","message":{"id":"m","content":[],"stop_reason":null,"usage":{"input_tokens":7,"output_tokens":1,"service_tier":"s"}}}
		{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}
		{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"sig"}}
		{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"","citations":null}}
		{"type":"content_block_delta","index":1,"delta":{"type":"citations_delta","citation":{"cited_text":"q"}}}
		{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"hi"}}
		{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","input":{},"caller":{"type":"direct"}}}
		{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"a\":"}}
		{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"1}"}}
		{"type":"message_delta","delta":{"stop_reason":"tool_use","container":{"id":"c"}},"usage":{"input_tokens":0,"output_tokens":9},"context_management":{"applied_edits":[]}}
		{"type":"message_stop"}`, "@this",
		`{"id":"m","stop_reason":"tool_use","container":{"id":"c"},"context_management":{"applied_edits":[]},"usage":{"input_tokens":7,"output_tokens":9,"service_tier":"s"},
		"content":[{"type":"thinking","thinking":"","signature":"sig"},{"type":"text","text":"hi","citations":[{"cited_text":"q"}]},{"type":"tool_use","input":{"a":1},"caller":{"type":"direct"}}]}`},
	"an input cut by the cap": {record.Messages, `
		{"type":"message_start","message":{"content":[]}}
		{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","input":{}}}
		{"type":"content_block_delta","index":0,"delta":{"partial_json":"{\"a\":"}}
		{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}`, "content", `[{"type":"tool_use","input":{}}]`},
	"an output that the last event leaves out": {record.Responses, `
		{"type":"response.output_item.done","output_index":1,"item":{"id":"b"}}
		{"type":"response.output_item.done","output_index":0,"item":{"id":"a"}}
		{"type":"response.completed","response":{"status":"completed","output":[]}}`, "@this", `{"status":"completed","output":[{"id":"a"},{"id":"b"}]}`},
	"parts, signatures and sources": {record.Gemini, `
		{"candidates":[{"content":{"role":"model","parts":[{"text":""}]}}],"usageMetadata":{"totalTokenCount":1}}
		{"candidates":[{"content":{"parts":[{"text":"h","thought":true},{"text":"m","thought":true},{"text":"a"}]},"citationMetadata":{"citationSources":[1]}}]}
		{"candidates":[{"content":{"parts":[{"text":"b"},{"text":"","thoughtSignature":"s1"},{"text":"c","thoughtSignature":"s2"}]},"citationMetadata":{"citationSources":[2]}}]}
		{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f"}},{"text":""}]},"finishReason":"STOP"}],"usageMetadata":{"totalTokenCount":9}}`, "@this",
		`{"usageMetadata":{"totalTokenCount":9},"candidates":[{"finishReason":"STOP","citationMetadata":{"citationSources":[1,2]},"content":{"role":"model","parts":[
		{"text":"hm","thought":true},{"text":"ab","thoughtSignature":"s1"},{"text":"c","thoughtSignature":"s2"},{"functionCall":{"name":"f"}}]}}]}`},
	"a blocked prompt": {record.Gemini, `{"promptFeedback":{"blockReason":"SAFETY"}}`, "@this", `{"promptFeedback":{"blockReason":"SAFETY"}}`},
}

func TestAssemble(t *testing.T) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got, _ := assemble(c.dialect, "{}", streamOf(c.events))
			sameJSON(t, gjson.Get(got, c.path).Raw, c.want)
			unfoldsAndAssembles(t, c.dialect, got)
		})
	}
}

func unfoldsAndAssembles(t *testing.T, d record.Dialect, plain string) {
	t.Helper()
	again, _ := assemble(d, "{}", string(Unfold(d, []byte(plain))))
	sameJSON(t, again, plain)
}

func TestAssemble_FailsRatherThanGiveAPart(t *testing.T) {
	const stop = `{"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}`
	for _, c := range []struct {
		dialect               record.Dialect
		request, events, want string
	}{
		{record.Chat, "{}", "[DONE]", "it holds no reply"},
		{record.Chat, "{}", "{\"choices\n" + stop, "not a JSON object"},
		{record.Chat, `{"n":2}`, stop, "1 of 2 choices"},
		{record.Responses, "{}", `{"type":"response.completed"}`, "it holds no reply"},
		{record.Messages, "{}", `{"type":"message_stop"}`, "it holds no reply"},
		{record.Messages, "{}", strings.Replace(cases["an input cut by the cap"].events, "max_tokens", "tool_use", 1), "input is not JSON"},
	} {
		if got, reply := assemble(c.dialect, c.request, streamOf(c.events)); got != "" || reply.Fault == nil || !strings.Contains(reply.Fault.Message, c.want) {
			t.Errorf("%s gave %q, %+v", c.events, got, reply.Fault)
		}
	}
}

func TestAssemble_HasALimit(t *testing.T) {
	var reply wire.Reply
	a := Assemble(&wire.Request{}, &reply, nil).(*assembly)
	a.size = MaxStream - 2
	if a.Event(nil, sse.Event{Data: []byte("{}")}); reply.Fault != nil {
		t.Fatal(reply.Fault)
	}
	if a.Event(nil, sse.Event{Data: []byte("{}")}); reply.Fault == nil || !strings.Contains(a.Fault().Text(), "over the limit of 256 MiB") {
		t.Errorf("got %+v", reply.Fault)
	}
}

// Where a plain reply has the answer's text, and its tool calls.
var (
	textsAt = map[record.Dialect]string{
		record.Chat: `choices.0.message.[content,content.#(type=="text")#.text]`, record.Responses: `output.#(type=="message")#.content.#.text`,
		record.Messages: `content.#(type=="text")#.text`, record.Gemini: `candidates.0.content.parts.#(thought==~false)#.text`,
	}
	callsAt = map[record.Dialect]string{
		record.Chat: "choices.0.message.tool_calls.#.function.arguments", record.Responses: `output.#(type=="function_call")#.arguments`,
		record.Messages: `content.#(type=="tool_use")#.input`, record.Gemini: "candidates.0.content.parts.#.functionCall.args",
	}
)

func TestRecordings(t *testing.T) {
	metas, _ := filepath.Glob(filepath.Join(os.Getenv("HOURGATE_TEST_DATA"), "streams", "*.meta.json"))
	if len(metas) == 0 {
		testkit.Missing(t, "HOURGATE_TEST_DATA does not name a directory with recorded streams")
	}
	for _, file := range metas {
		stem := strings.TrimSuffix(file, ".meta.json")
		meta, want := gjson.Parse(read(t, file)), gjson.Parse(read(t, stem+".expect.json"))
		if meta.Get("status").Int() != 200 || strings.HasSuffix(stem, "-batch-results") {
			continue
		}
		t.Run(filepath.Base(stem), func(t *testing.T) {
			d, stream := record.Dialect(meta.Get("dialect").Str), read(t, filepath.Join(filepath.Dir(file), meta.Get("response_file").Str))
			recorded, failed := "", want.Get("error").Type != gjson.Null
			if !meta.Get("streamed").Bool() {
				recorded, stream = stream, string(Unfold(d, []byte(stream)))
			}
			plain, streamed := assemble(d, "{}", stream)
			switch {
			case failed != (plain == ""):
				t.Fatalf("got %q, %+v", plain, streamed.Fault)
			case failed:
				return
			case recorded != "" && gjson.Get(recorded, "choices.0").Exists() == gjson.Get(recorded, "choices.0.message").Exists():
				sameJSON(t, plain, recorded)
			}
			saysTheSame(t, d, plain, streamed, want)
			unfoldsAndAssembles(t, d, plain)
		})
	}
}

func saysTheSame(t *testing.T, d record.Dialect, plain string, streamed *wire.Reply, want gjson.Result) {
	var whole wire.Reply
	dialects.For(d).NewReader(&whole).Body(gjson.Parse(plain))
	facts := func(r *wire.Reply) string {
		return fmt.Sprint(r.Usage, r.ServedModel, r.Fingerprint, r.ServiceTier, r.FinishReason, r.Thinking())
	}
	if facts(&whole) != facts(streamed) {
		t.Errorf("\n   the reply has %s\nand its stream %s", facts(&whole), facts(streamed))
	}
	for _, signature := range whole.Signatures {
		if !slices.Contains(streamed.Signatures, signature) {
			t.Error("the reply has a signature whose issuer would not be remembered")
		}
	}
	var text strings.Builder
	for _, piece := range gjson.Get(plain, textsAt[d]+`|@flatten:{"deep":true}`).Array() {
		text.WriteString(piece.Str)
	}
	if got := wire.AnswerIn(text.String()); strings.TrimSpace(got) != strings.TrimSpace(want.Get("text").Str) {
		t.Errorf("text:\n got %q\nwant %q", got, want.Get("text").Str)
	}
	calls, wantCalls := gjson.Get(plain, callsAt[d]).Array(), want.Get("tool_calls").Array()
	if len(calls) != len(wantCalls) {
		t.Fatalf("calls: got %v, want %v", calls, wantCalls)
	}
	for i, call := range calls {
		sameJSON(t, call.String(), wantCalls[i].Get("arguments").String())
	}
}

func read(t *testing.T, file string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func FuzzAssemble(f *testing.F) {
	for _, c := range cases {
		f.Add(c.events)
	}
	f.Fuzz(func(t *testing.T, events string) {
		for _, d := range allDialects {
			got, reply := assemble(d, "{}", streamOf(events))
			if got == "" && reply.Finished && reply.Fault == nil || got != "" && (got[0] != '{' || !json.Valid([]byte(got))) {
				t.Fatalf("%s: got %q", d, got)
			}
		}
	})
}

func FuzzUnfold(f *testing.F) {
	for _, c := range cases {
		plain, _ := assemble(c.dialect, "{}", streamOf(c.events))
		f.Add(plain)
	}
	f.Add(`{"output":[{"type":"message","content":[{"type":"output_text","text":"100%"},{"type":"refusal"}]},{"type":"function_call"}]}`)
	f.Fuzz(func(t *testing.T, plain string) {
		if !json.Valid([]byte(plain)) || plain[0] != '{' {
			return
		}
		for _, d := range allDialects {
			for event := range strings.SplitSeq(strings.TrimSuffix(string(Unfold(d, []byte(plain))), "\n\n"), "\n\n") {
				if _, data, _ := strings.Cut(event, "data: "); data != "[DONE]" && !json.Valid([]byte(data)) || strings.ContainsAny(data, "\r\n") {
					t.Fatalf("%s: an event is %q", d, event)
				}
			}
		}
	})
}
