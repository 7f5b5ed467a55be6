package grade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/hourgate/hourgate/internal/eval/suite"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
)

// testOf reads a test from YAML that has the fields of its JSON.
func testOf(t *testing.T, source string) *suite.Test {
	t.Helper()
	var doc any
	test := &suite.Test{Vars: suite.Vars{"city": quote("Paris")}}
	if err := errors.Join(yaml.Unmarshal([]byte(source), &doc), json.Unmarshal(encode(doc), test)); err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return test
}

type models struct {
	reply   string
	err     error
	prompts []string
	used    []*suite.Provider
}

func (m *models) Ask(_ context.Context, p *suite.Provider, prompt string) (string, string, error) {
	m.prompts, m.used = append(m.prompts, prompt), append(m.used, p)
	return m.reply, "p/judge", m.err
}

func (m *models) Embed(_ context.Context, p *suite.Provider, text string) ([]float64, string, error) {
	m.used = append(m.used, p)
	return map[string][]float64{"north": {0, 2}, "east": {1, 0}, "northish": {3, 4}, "long": {1, 1, 1}}[text], "p/embed", m.err
}

// summary is the verdict, then the score if there is one.
func summary(g trial.Grade) string {
	if !g.Score.Valid {
		return string(g.Verdict)
	}
	return fmt.Sprintf("%s %.2g", g.Verdict, g.Score.V)
}

const (
	pass, fail, unknown = "pass 1", "fail 0", "error"

	weather  = `[{"type":"function","function":{"name":"weather","parameters":{"type":"object","required":["city"]}}}]`
	goodCall = `[{"type":"function","function":{"name":"weather","arguments":"{\"city\":\"Paris\"}"}}]`
)

// answer takes output for text, unless it starts with "json:".
func answer(output string) *Answer {
	a := &Answer{
		Prompt: "Where?", Output: quote(output), Tools: json.RawMessage(weather), FinishReason: "stop",
		Conditions: &trial.Conditions{
			Hour: 9, TotalMS: record.Some(900.0), FirstTokenMS: record.Some(200.0), FirstAnswerMS: record.Some(500.0),
			MaxGapMS: record.Some(50.0), CostUSD: record.Some(0.002),
		},
	}
	if raw, ok := strings.CutPrefix(output, "json:"); ok {
		a.Output = json.RawMessage(raw)
	}
	return a
}

func TestAssertions(t *testing.T) {
	covered := map[string]bool{"llm-rubric": true}
	for _, c := range []struct{ kind, rest, output, want string }{
		{"equals", `value: "{{city}}"`, "Paris", pass},
		{"equals", `value: Paris`, "Paris ", fail},
		{"equals", `value: 42`, "42", pass},
		{"equals", `value: ""`, "", pass},
		{"equals", `value: {a: 1, b: [2]}`, `{"b": [2.0], "a": 1}`, pass},
		{"equals", `value: {a: 1}`, `no`, fail},
		{"contains", `value: paris`, "Paris", fail},
		{"contains", `value: "a, b"`, "b a", fail},
		{"contains", `value: '"a":"<"'`, `json:{"a": "<"}`, pass},
		{"icontains", `value: DÓNDE`, "¿Dónde?", pass},
		{"contains-any", `value: [x, "{{city}}"]`, "Paris", pass},
		{"contains-any", `value: '"a, b", c,'`, "a b", fail},
		{"contains-all", `value: "a, b"`, "b a", pass},
		{"contains-all", `value: [a, 7]`, "a", fail},
		{"icontains-any", `value: [X, A]`, "a", pass},
		{"icontains-all", `value: [X, A]`, "a", fail},
		{"starts-with", `value: Pa`, "Paris", pass},
		{"starts-with", `value: Pa`, " Paris", fail},
		{"regex", `value: '(?<=\$)(\d)\1(?!x)'`, "$44", pass},
		{"regex", `value: '^a$'`, "a\n", fail},
		{"levenshtein", `value: kitten, threshold: 3`, "sitting", pass},
		{"levenshtein", `value: kitten, threshold: 2`, "sitting", fail},
		{"levenshtein", `value: a`, strings.Repeat("a", 1<<16+1), fail},
		{"finish-reason", `value: STOP`, "", pass},
		{"finish-reason", `value: length`, "", fail},

		{"is-json", ``, ` [1] `, pass},
		{"is-json", ``, `{} x`, fail},
		{"is-json", ``, ``, fail},
		{"is-json", ``, "json:" + goodCall, pass},
		{"is-json", `value: {required: [a]}`, `{"b":1}`, fail},
		{"is-json", `value: "required: [a]"`, `{"a":1}`, pass},
		{"is-json", `value: {format: email}`, `"no"`, fail},
		{"is-json", `value: {pattern: "^(?!x)"}`, `"y"`, pass},
		{"is-json", `value: {$ref: "#/definitions/n", definitions: {n: {type: number}}}`, `true`, fail},
		{"contains-json", ``, "a {b} ```json\n{\"a\":\"}\"}\n```", pass},
		{"contains-json", ``, `{"a":`, fail},
		{"contains-json", `value: {required: [b]}`, `{"a":1} {"b":1}`, pass},
		{"contains-json", `value: {required: [b]}`, `{"a":{"b":1}}`, fail},
		{"contains-json", ``, strings.Repeat(`{"a":`, 1000), unknown},
		{"is-valid-openai-tools-call", ``, "json:" + goodCall, pass},
		{"is-valid-openai-tools-call", ``, `json:{"content":"a","tool_calls":` + goodCall + `}`, pass},
		{"is-valid-openai-tools-call", ``, "json:" + strings.Replace(goodCall, "city", "town", 1), fail},
		{"is-valid-openai-tools-call", ``, "json:" + strings.Replace(goodCall, "weather", "news", 1), fail},
		{"is-valid-openai-tools-call", ``, "Sunny", fail},
		{"is-valid-openai-function-call", ``, `json:{"name":"weather","arguments":"{\"city\":1}"}`, pass},
		{"is-valid-function-call", ``, `json:{"function_call":{"name":"weather","arguments":"{"}}`, fail},

		{"javascript", `value: "output[0].function.name === 'weather';"`, "json:" + goodCall, pass},
		{"javascript", `value: "output == context.vars.city && context.prompt == 'Where?' // why"`, "Paris", pass},
		{"javascript", `value: "context.conditions.hour == context.config.h", config: {h: 9}`, "", pass},
		{"javascript", `value: "const a = 'x;y'; output == a"`, "x;y", pass},
		{"javascript", `value: "console.log(1)\nif (output) return true\nreturn false"`, "", fail},
		{"javascript", `value: "const n = 2\nmodule.exports = async (o) => o.length == n"`, "ab", pass},
		{"javascript", `value: "export default function (o, c) { return o == c.vars.city }"`, "Paris", pass},
		{"javascript", `value: "(o) => o == 'a'"`, "a", pass},
		{"javascript", `value: "0.3"`, "", "pass 0.3"},
		{"javascript", `value: "0.3", threshold: 0.5`, "", "fail 0.3"},
		{"javascript", `value: "output.length", threshold: 5`, "abc", fail},
		{"javascript", `value: "{pass: false, score: 0.4, reason: 'no'}"`, "", "fail 0.4"},
		{"javascript", `value: "[typeof require, typeof fetch, typeof process].every(t => t == 'undefined')"`, "", pass},
		{"javascript", `value: "globalThis.seen = !globalThis.seen"`, "", pass},
		{"javascript", `value: "function f() { f() }\nf()"`, "", unknown},
		{"javascript", `value: "new Promise(() => {})"`, "", unknown},
		{"equals", `value: Paris, transform: "JSON.parse(output[0].function.arguments).city"`, "json:" + goodCall, pass},
		{"equals", `value: a, transform: "output.a.b"`, "a", unknown},
		{"equals", `value: a, transform: "output.a"`, "a", unknown},

		{"similar", `value: north`, "northish", "pass 0.8"},
		{"similar", `value: [east, north], threshold: 0.9`, "northish", "fail 0.8"},
		{"similar", `value: long`, "north", unknown},
		{"similar", `value: north`, "", fail},
		{"cost", `threshold: 0.002`, "", pass},
		{"cost", `threshold: 0.001`, "", fail},
		{"latency", `threshold: 899`, "", fail},
		{"first-token", `threshold: 200`, "", pass},
		{"first-answer", `threshold: 400`, "", fail},
		{"max-gap", `threshold: 50`, "", pass},
	} {
		covered[c.kind] = true
		source := fmt.Sprintf("assert: [{type: %s, %s}]", c.kind, c.rest)
		test := testOf(t, source)
		g := Grade(t.Context(), test, answer(c.output), &models{})
		if summary(g) != c.want || g.Checks[0].Reason == "" {
			t.Errorf("%s of %.80q = %s (%s), want %s", source, c.output, summary(g), g.Checks[0].Reason, c.want)
		}
		test.Assert[0].Type = "not-" + c.kind
		not := Grade(t.Context(), test, answer(c.output), &models{})
		want := map[trial.Verdict]trial.Verdict{trial.Pass: trial.Fail, trial.Fail: trial.Pass, trial.Error: trial.Error}[g.Verdict]
		if not.Verdict != want || not.Score.Valid && math.Abs(not.Score.V+g.Score.V-1) > slack {
			t.Errorf("not- %s = %s, and without it %s", source, summary(not), summary(g))
		}
	}
	page, err := os.ReadFile("../../../docs/assertions.md")
	for name := range kinds {
		if !covered[name] || !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("%s lacks a test, or a place in the manual (%v)", name, err)
		}
	}
}

func TestScript_ThatMisbehavesFailsEitherWayRound(t *testing.T) {
	for _, kind := range []string{"javascript", "not-javascript"} {
		for _, code := range []string{"JSON.parse(output)", "'yes'", "undefined", "NaN", "({score: 1})", "Promise.reject(1)"} {
			g := Grade(t.Context(), testOf(t, fmt.Sprintf("assert: [{type: %s, value: %q}]", kind, code)), answer("a"), nil)
			if summary(g) != fail {
				t.Errorf("%s %s = %s", kind, code, summary(g))
			}
		}
	}
}

func TestScript_ThatNeverEndsIsStopped(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	g := Grade(ctx, testOf(t, `assert: [{type: javascript, value: "for (;;) try { for (;;); } catch {}"}]`), answer(""), nil)
	if summary(g) != unknown || !strings.Contains(g.Reason, "stopped") {
		t.Errorf("got %s: %s", summary(g), g.Reason)
	}
}

func TestFiles_AreOutOfReach(t *testing.T) {
	path := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(path, []byte(`{"type":"object"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := compileSchema(encode(map[string]string{"$ref": "file://" + path})); !strings.Contains(fmt.Sprint(err), "within the schema") {
		t.Errorf("a $ref to a file: %v", err)
	}
	// That file is no source map, so reading it would be an error.
	comment := "\n//# sourceMappingURL=file://" + path
	for _, code := range []string{"true" + comment, fmt.Sprintf("eval(%q)", "true"+comment)} {
		test := &suite.Test{Assert: []suite.Assertion{{Type: "javascript", Value: quote(code)}}}
		if g := Grade(t.Context(), test, answer(""), nil); summary(g) != pass {
			t.Errorf("%s: %s", code, g.Reason)
		}
	}
}

func TestUnmeasured_IsAnError(t *testing.T) {
	for _, kind := range []string{"cost", "not-cost", "latency", "first-token", "first-answer", "max-gap", "is-valid-openai-tools-call"} {
		a := &Answer{Output: json.RawMessage(goodCall), Conditions: &trial.Conditions{}}
		if g := Grade(t.Context(), testOf(t, "assert: [{threshold: 1, type: "+kind+"}]"), a, nil); summary(g) != unknown {
			t.Errorf("%s = %s", kind, summary(g))
		}
	}
}

func TestCombining(t *testing.T) {
	expand := strings.NewReplacer("YES", "type: equals, value: a", "NO", "type: equals, value: b", "ERR", "type: llm-rubric, value: c")
	for source, want := range map[string]string{
		`assert: []`:                       pass,
		`assert: [{YES, weight: 3}, {NO}]`: "fail 0.75",
		`assert: [{YES}, {NO, weight: 0}, {ERR, weight: 0}]`: pass,
		`assert: [{YES}, {ERR}]`:                             unknown,
		`assert: [{ERR}, {NO}, {YES}]`:                       "fail 0.5",
		`{threshold: 0.5, assert: [{YES}, {NO}]}`:            "pass 0.5",
		`{threshold: 0, assert: [{NO}]}`:                     "pass 0",
		`{threshold: 0.5, assert: [{ERR}, {NO}]}`:            unknown,
		`{threshold: 0.6, assert: [{ERR}, {NO}]}`:            fail,

		`{threshold: 0.8, assert: [{YES, weight: 0.1}, {YES, weight: 0.7}, {NO, weight: 0.2}]}`: "pass 0.8",
		`assert: [{YES}, {type: assert-set, threshold: 0.5, assert: [{YES}, {NO}]}]`:            "pass 0.75",
		`assert: [{YES}, {type: assert-set, assert: [{YES}, {ERR}]}]`:                           unknown,
		`assert: [{NO, transform: "'b'"}, {YES}]`:                                               pass,
	} {
		if g := Grade(t.Context(), testOf(t, expand.Replace(source)), answer("a"), &models{}); summary(g) != want {
			t.Errorf("%s = %s (%s), want %s", source, summary(g), g.Reason, want)
		}
	}
}

func TestTransforms_RunFromProviderToAssertion(t *testing.T) {
	a := answer("a")
	a.Transform = "output + 'p'"
	g := Grade(t.Context(), testOf(t, `{transform: "output + 't'",
  assert: [{type: equals, value: apts, transform: "output + 's'", metric: "in {{city}}", weight: 2}]}`), a, nil)
	want := []trial.Check{{
		Type: "equals", Metric: "in Paris", Weight: 2, Verdict: trial.Pass, Score: record.Some(1.0), Reason: `the output equals "apts"`,
	}}
	if diff := cmp.Diff(want, g.Checks); diff != "" {
		t.Error(diff)
	}
}

func TestUnsupported(t *testing.T) {
	for source, want := range map[string]string{
		`type: contaxns, value: a`:                             `false there is no such type; did you mean "contains"?`,
		`type: not-python, value: a`:                           "false Hourgate does not have",
		`type: equals, value: "file://a.py"`:                   "false Hourgate cannot run",
		`type: is-json, transform: "file://a.py"`:              "false its transform",
		`type: javascript, value: "require('fs')"`:             "false a script cannot load",
		`type: javascript, value: "a\nb +* c"`:                 "true line 2 of the script",
		`type: regex, value: "("`:                              "true its pattern: SyntaxError",
		`type: is-json, value: {type: thing}`:                  "true its schema",
		`type: contains`:                                       "true it needs a value",
		`type: contains, value: [a]`:                           "true its value must be text",
		`type: contains, value: "{{ city"`:                     "true its value",
		`type: contains-any, value: []`:                        "true it needs one value",
		`type: llm-rubric`:                                     "true it needs a value",
		`type: llm-rubric, value: a, rubric_prompt: "{{ a"`:    "true its rubricPrompt",
		`type: latency`:                                        "true it needs a threshold",
		`type: cost`:                                           "true it needs a threshold",
		`type: is-json, weight: -1`:                            "true its weight",
		`type: is-json, weight: 1.0e+308`:                      "true its weight",
		`type: assert-set`:                                     "true it needs a list",
		`type: assert-set, assert: [{type: bleu, where: "x"}]`: "false Hourgate does not have",
	} {
		test := testOf(t, "assert: [{type: is-json}, {where: x, "+source+"}]")
		s := &suite.Suite{Tests: []suite.Test{*test, *test}}
		problems := Unsupported(s)
		if len(problems) != 1 || problems[0].Where != "x" || !strings.HasPrefix(fmt.Sprint(problems[0].Invalid, " ", problems[0].Why), want) {
			t.Errorf("%s: got %v, want %s", source, problems, want)
			continue
		}
		Strip(s)
		for _, test := range s.Tests {
			want := map[bool]string{false: pass, true: unknown}[problems[0].Invalid]
			if g := Grade(t.Context(), &test, answer("1"), nil); summary(g) != want {
				t.Errorf("%s, stripped = %s, want %s", source, summary(g), want)
			}
		}
	}
}

func TestGrade_OfASuiteOnDisk(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"named.js":  "exports.short = (output) => output.length < 9 && '{{' != ''",
		"named.mjs": "export const most = 9\nexport async function short(output) { return output.length < most }",
		"suite.yaml": `defaultTest: {assert: [{type: javascript, value: "file://named.js:short"}, {type: javascript, value: "file://named.mjs:short"},
  {type: first-token, threshold: 0.2s}, {type: not-max-gap, threshold: 49ms}]}`,
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s, err := suite.LoadDefault("suite.yaml", os.LookupEnv, Traits)
	if err != nil {
		t.Fatal(err)
	}
	if g := Grade(t.Context(), &s.Tests[0], answer("Paris"), nil); summary(g) != pass || len(g.Checks) != 4 {
		t.Errorf("got %+v", g)
	}
}

func TestKinds_AreEachReadFromATable(t *testing.T) {
	t.Chdir(t.TempDir())
	kinds["brand-new"] = kind{build: equals}
	defer delete(kinds, "brand-new")
	table := []byte("q,__expected\n")
	for name := range kinds {
		table = fmt.Appendf(table, "%s,not-%[1]s: x\n", name)
	}
	if err := errors.Join(os.WriteFile("t.csv", table, 0o600), os.WriteFile("s.yaml", []byte("{prompts: ['{{q}}'], tests: t.csv}"), 0o600)); err != nil {
		t.Fatal(err)
	}
	s, err := suite.Load("s.yaml", os.LookupEnv, Traits)
	if err != nil || len(s.Tests) != len(kinds) {
		t.Fatalf("got %+v and %v", s, err)
	}
	for _, test := range s.Tests {
		if got, want := test.Assert[0].Type, "not-"+textOf(test.Vars["q"]); got != want {
			t.Errorf("read %s as %s", want, got)
		}
	}
}

func TestCalls_AreThoseThatGradingMakes(t *testing.T) {
	test := testOf(t, `{judge: {id: test}, assert: [{type: llm-rubric, value: a, provider: {id: own}},
  {type: assert-set, assert: [{type: not-llm-rubric, value: a}]}, {type: similar, value: [north, east]}, {type: is-json}]}`)
	m := &models{}
	Grade(t.Context(), test, answer("north"), m)
	judges, embedders := Calls(test)
	want := []*suite.Provider{{ID: "own"}, {ID: "test"}, nil, nil, nil}
	if diff := cmp.Diff(want, m.used) + cmp.Diff(want[:2], judges) + cmp.Diff(want[2:], embedders); diff != "" {
		t.Error(diff)
	}
}
