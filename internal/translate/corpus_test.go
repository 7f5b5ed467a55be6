package translate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/testkit"
	"github.com/hourgate/hourgate/internal/translate"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

func read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func parse(d record.Dialect, body []byte) (*wire.Request, bool) {
	r := &wire.Request{Endpoint: dialects.Generator(d, false), Model: "r"}
	return r, r.Parse(body) == nil
}

// Each file in testdata is an agent's request in the middle of a tool loop that
// another provider began. KEEP marks what must arrive, and PRIVATE what must not.
func TestAgentsRequestsSuitEveryModel(t *testing.T) {
	cfg := load(t, "")
	for _, from := range sim.Dialects {
		r, _ := parse(from, read(t, "testdata/"+string(from)+".json"))
		for _, to := range models {
			t.Run(fmt.Sprint(from, " to ", to), func(t *testing.T) {
				src := source(r, "bare/first", to)
				plan, err := translate.New(cfg).Fit(src, target(to))
				if err != nil {
					t.Fatal(err)
				}
				accepted(t, plan, to)
				for i := 1; i <= 9; i++ {
					if !regexp.MustCompile(fmt.Sprint("KEEP[-+]", i)).Match(plan.Body) {
						t.Errorf("KEEP-%d is lost", i)
					}
				}
				if bytes.Contains(plan.Body, []byte("PRIVATE")) || bytes.Contains(plan.Body, []byte(neutral.SealPrefix)) {
					t.Errorf("another's thinking is replayed: %s", plan.Body)
				}
				if plan.Reply != nil && bytes.Index(plan.Body, []byte(`"zebra"`)) > bytes.Index(plan.Body, []byte(`"apple"`)) {
					t.Errorf("the schema's order is lost: %s", plan.Body)
				}
				if edits := strings.Join(plan.Edits, "; "); strings.Contains(edits, "KEEP") || !strings.Contains(edits, "earlier thinking") {
					t.Errorf("the edits quote the prompt, or hide a loss: %s", edits)
				}
				for range 5 {
					if again, _ := translate.New(cfg).Fit(src, target(to)); !bytes.Equal(again.Body, plan.Body) {
						t.Fatalf("the bytes vary:\n%s\n%s", plan.Body, again.Body)
					}
				}
			})
		}
	}
}

func TestALongerConversationKeepsItsPrefix(t *testing.T) {
	cfg := load(t, "")
	more := map[record.Dialect]string{
		record.Chat:      `{"role":"assistant","tool_calls":[{"id":"call_0","function":{"name":"look"}}]},{"role":"tool","tool_call_id":"call_0"}`,
		record.Responses: `{"type":"function_call","call_id":"call.1","name":"exec"},{"type":"function_call_output","call_id":"call.1"}`,
		record.Messages:  `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"Read"}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"}]}`,
		record.Gemini:    `{"role":"model","parts":[{"functionCall":{"name":"maps.look"}}]},{"parts":[{"functionResponse":{"name":"maps.look"}}]}`,
	}
	for from, turns := range more {
		body := read(t, "testdata/"+string(from)+".json")
		short, _ := parse(from, body)
		long, _ := parse(from, fmt.Appendf(nil, "%s,%s]}", body[:bytes.LastIndexByte(body, ']')], turns))
		for _, to := range models {
			if target(to).Provider == string(from) {
				continue
			}
			before, _ := translate.New(cfg).Fit(source(short, to), target(to))
			after, err := translate.New(cfg).Fit(source(long, to), target(to))
			if err != nil || len(after.Body) <= len(before.Body) || !bytes.HasPrefix(after.Body, bytes.TrimSuffix(before.Body, []byte("]}"))) {
				t.Fatalf("%s to %s: %v\n%s\n%+v", from, to, err, before.Body, after.Request)
			}
		}
	}
}

// untranslatable has the recorded requests that need what only their own provider has.
var untranslatable = map[string]string{
	"anthropic-server-code-execution": "hosted tool code_execution",
	"gemini-server-url-context":       "hosted tool urlContext",
	"mistral-422":                     "hosted tool web_search",
	"gemini-json-cache-hit":           "cachedContent",
	"openai-responses-text":           "conversation",
	"openai-chat-midstream-error":     "audio output",
}

func TestRecordedRequestsTranslateToEveryOtherDialect(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("HOURGATE_TEST_DATA"), "streams", "*.request.json"))
	if len(files) == 0 {
		testkit.Missing(t, "HOURGATE_TEST_DATA does not name a directory with recorded streams")
	}
	cfg, requests, served, skipped := load(t, ""), 0, 0, 0
	for _, file := range files {
		name, body := strings.TrimSuffix(filepath.Base(file), ".request.json"), read(t, file)
		from := record.Dialect(gjson.GetBytes(read(t, strings.Replace(file, ".request.", ".meta.", 1)), "dialect").Str)
		r, ok := parse(from, body)
		if !ok { // it was not recorded, or is a batch
			continue
		}
		requests++
		for _, to := range models {
			if target(to).Provider == string(from) {
				continue
			}
			plan, err := translate.New(cfg).Fit(source(r, to), target(to))
			reason := untranslatable[name]
			if strings.Contains(to, "claude-sonnet-5-") { // which cannot be forced to call a tool
				reason += map[string]string{
					"qwen-llamacpp-reasoning-tool": "forced", "huggingface-502-html": "output format", "qwen-hf-inline-think": "output format",
				}[name]
			}
			if err == nil && reason == "" {
				t.Run(name, func(t *testing.T) { accepted(t, plan, to) })
				served++
			} else if skipped++; err == nil || reason == "" || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s to %s: got the error %v, want %q", name, to, err, reason)
			}
		}
	}
	t.Logf("%d requests: %d translations sent to the simulator, %d targets skipped with a reason", requests, served, skipped)
}

// FuzzFit sends any body to every dialect, its own included.
func FuzzFit(f *testing.F) {
	for i, d := range sim.Dialects {
		f.Add(uint8(i), read(f, "testdata/"+string(d)+".json"))
		f.Add(uint8(i), []byte(`{"model":"r","messages":[1,[],{"role":"user","content":[null,{}]}],"input":[{}],"contents":[{"parts":[0]}],"tools":[""]}`))
	}
	cfg := load(f, "")
	translator := translate.New(cfg)
	f.Fuzz(func(t *testing.T, dialect uint8, body []byte) {
		r, ok := parse(sim.Dialects[int(dialect)%len(sim.Dialects)], body)
		if !ok {
			return
		}
		original := bytes.Clone(body)
		for _, to := range []string{"chat/deepseek-v4", "chat/gemini-3", "responses/gpt-5.6", "messages/claude-haiku-4-5", "gemini/gemini-2.5-pro"} {
			plan, err := translator.Fit(source(r, "bare/first", to), target(to))
			if err == nil && (!json.Valid(plan.Body) || len(plan.Edits) > 42) || err != nil && len(err.Error()) > 300 {
				t.Errorf("to %s: %v %q", to, err, plan.Edits)
			}
		}
		if !bytes.Equal(body, original) {
			t.Error("the client's bytes were changed")
		}
	})
}
