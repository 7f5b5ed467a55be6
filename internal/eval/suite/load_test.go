package suite

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

type files map[string]string

const basics = "prompts: ['Say {{q}}']\nproviders: [openai:gpt-4.1]\n"

func testEnv(name string) (string, bool) {
	value, set := map[string]string{"MODEL": "gpt-4o", "OPENAI_API_KEY": "sk-secret"}[name]
	return value, set
}

func testTypes(name string) (Traits, bool) {
	traits, ok := map[string]Traits{"latency": {Timed: true}, "first-token": {Timed: true}, "similar": {Embeds: true}}[name]
	return traits, ok
}

// load reads s.yaml from a new working directory that holds it and the others.
func load(t *testing.T, suite string, others files) (*Suite, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte(text), 0o600))
	}
	write("s.yaml", suite)
	for name, text := range others {
		write(name, text)
	}
	return Load("s.yaml", testEnv, testTypes)
}

func mustLoad(t *testing.T, suite string, others files) *Suite {
	t.Helper()
	s, err := load(t, suite, others)
	must(t, err)
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func encode(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

// outline gives a line for each test: its variables, and its assertions.
func outline(s *Suite) (lines []string) {
	for _, test := range s.Tests {
		words := []string{encode(test.Vars)}
		for _, a := range test.Assert {
			kind := a.Type
			if a.Threshold.Valid {
				kind = fmt.Sprintf("%s(%v)", kind, a.Threshold.V)
			}
			words = append(words, kind+":"+string(a.Value))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func TestPrompts(t *testing.T) {
	s := mustLoad(t, `
prompts:
  - Hi {{q}}
  - Hi {{q}}
  - {id: short, raw: 'Be brief with {{ env.MODEL }}'}
  - {id: 'file://p/one.md', label: notes}
  - file://p/*.txt
  - chat.yaml
  - file://lines.jsonl
  - file://table.csv
  - [{role: user, content: '{{q}}'}]
`, files{
		"p/one.md": "a\n---\nb\n", "p/two.txt": "\ufefffirst\r\n---\r\nsecond --- still\r\n",
		"chat.yaml": "- {role: system, content: 'file://system.txt'}", "system.txt": "Be kind.\n",
		"lines.jsonl": "[{\"role\":\"user\",\"content\":\"x\"}]\n\n", "table.csv": "label;prompt\nL;\"a; b\"\n",
	})
	equal(t, s.Prompts, []Prompt{
		{"Hi {{q}}", "Hi {{q}}"}, {"Hi {{q}} (2)", "Hi {{q}}"}, {"short", "Be brief with gpt-4o"}, {"notes", "a\n---\nb"},
		{"p/two.txt: first", "first"}, {"p/two.txt: second --- still", "second --- still"},
		{"chat.yaml", `[{"role":"system","content":"Be kind."}]`}, {"lines.jsonl", `[{"role":"user","content":"x"}]`}, {"L", "a; b"},
		{`[{"role":"user","content":"{{q}}"}]`, `[{"role":"user","content":"{{q}}"}]`},
	})
	equal(t, outline(s), []string{"{}"})
	equal(t, s.Notes, []string{"no test sets {{q}}, so it is empty"})
}

func TestProviders(t *testing.T) {
	s := mustLoad(t, `
prompts: [a]
targets:
  - 'openai:{{ env.MODEL }}'
  - openai:gpt-4o: {config: {temperature: 0.5}}
  - {id: assistant, label: prod, config: {tools: ['file://tools.yaml'], transform: output.a}}
  - file://more.yaml
`, files{"tools.yaml": "[{z: 1, a: 2}, {b: 3}]", "more.yaml": "- {id: local/qwen, config: 'file://c.json'}", "c.json": `{"seed": 7}`})
	equal(t, s.Providers, []Provider{
		{ID: "openai:gpt-4o", Label: "openai:gpt-4o"},
		{ID: "openai:gpt-4o", Label: "openai:gpt-4o (2)", Config: []byte(`{"temperature":0.5}`)},
		{ID: "assistant", Label: "prod", Config: []byte(`{"tools":[{"z":1,"a":2},{"b":3}]}`), Transform: "output.a"},
		{ID: "local/qwen", Label: "local/qwen", Config: []byte(`{"seed":7}`)},
	})
}

func TestEveryFormOfFileGivesTheSameTests(t *testing.T) {
	const table = "q,__expected\n\"é, \"\"b\"\"\",contains: x\nc,\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(table)
	const first = `{"vars": {"q": "\u00e9, \"b\""}, "assert": [{"type": "contains", "value": "x"}]}`
	for name, text := range (files{
		"plain.csv": table, "pasted.csv": "```csv\n" + strings.Replace(table, "expected", "Expected", 1) + "```\n",
		"bom.csv": "\ufeff" + strings.ReplaceAll(table, "\n", "\r\n"), "wide.csv": wide,
		"title.csv": "My tests, v2, final\n\n" + table + ",\n\n", "semicolon.csv": "q ; __expected;\n\"é, \"\"b\"\"\";contains:x;\nc\n",
		"tabs.tsv": "q\t__expected\né, \"b\"\tcontains:x\nc\t\n", "list.json": "\ufeff[\n\t" + first + `, {"q": "c"}]`,
		"lines.jsonl": first + "\r\n\r\n{\"q\": \"c\"}", "lines.json": first + "\n{\"q\": \"c\"}",
		"list.yaml": "- " + first + "\n- vars: {q: c}", "documents.yml": first + "\n---\nvars: {q: c}\n---\n",
	}) {
		t.Run(name, func(t *testing.T) {
			s := mustLoad(t, basics+"tests: file://**/"+name, files{"a/b/" + name: text})
			equal(t, outline(s), []string{`{"q":"é, \"b\""} contains:"x"`, `{"q":"c"}`})
		})
	}
}

func TestShortAssertions(t *testing.T) {
	for cell, want := range map[string]string{
		"Paris": `equals:"Paris"`, "note: it is": `equals:"note: it is"`, "is-json": "is-json:", "grade": `equals:"grade"`,
		"not-icontains: sorry": `not-icontains:"sorry"`, `contains-any: a, "b,c" ,d`: `contains-any:["a","b,c","d"]`,
		"similar:hi": `similar(0.8):"hi"`, "similar(0.6):hi": `similar(0.6):"hi"`, "latency(500)": "latency(500):",
		"fn:output.length": `javascript:"output.length"`, "grade:Is kind": `llm-rubric:"Is kind"`, "rouge-n:a": `rouge-n:"a"`,
		"file://c.js": `javascript:"exports.f = 1"`, "file://c.py": `python:"file://c.py"`,
	} {
		s := mustLoad(t, basics+"tests: t.csv", files{"t.csv": `__expected2` + "\n\"" + strings.ReplaceAll(cell, `"`, `""`) + `"`, "c.js": "exports.f = 1"})
		equal(t, outline(s), []string{"{} " + want})
	}
}

func TestColumns(t *testing.T) {
	s := mustLoad(t, basics+"tests: [t.csv]", files{
		"t.csv": "q;__expected;__description;__threshold;__metric;__prefix;__suffix;__metadata:x\n{{ env.MODEL }};b;One;0,5;m;<;>;y",
	})
	test := s.Tests[0]
	prompt, err := s.Prompts[0].Render(&test)
	must(t, err)
	equal(t, fmt.Sprint(prompt, test.Description, test.Threshold.V, test.Assert[0].Metric, test.Assert[0].Where), "<Say {{ env.MODEL }}>One0.5mt.csv:2")
}

func TestDefaultsScenariosAndReferences(t *testing.T) {
	s := mustLoad(t, basics+`
x-shared: &shared {a: 1, z: 007}
assertionTemplates: {kind: {type: llm-rubric, value: kind}}
evaluateOptions: {repeat: 3, maxConcurrency: 2, cache: false}
hourgate: {cache: [cold, warm]}
defaultTest: file://default.yaml
tests:
  - vars: {<<: *shared, a: [x, y], q: 'file://q*.txt'}
    assert: [{$ref: '#/assertionTemplates/kind', threshold: 1}]
  - vars: {q: [x, y]}
    options: {disableVarExpansion: true, disableDefaultAsserts: true}
    assert: [{type: is-json, value: 'file://schema.json'}, {type: javascript, value: 'file://c.js:f'}]
scenarios:
  - config: [{vars: {q: s1}}, {vars: {q: s2}}]
    tests: [{vars: {a: [1, 2]}}]
`, files{
		"default.yaml": "vars: {q: d}\nassert: [{type: cost, threshold: 2}]\noptions: {provider: {text: j, embedding: {id: e}}}",
		"q1.txt":       "one\n", "q2.txt": "two", "schema.json": `{"items": {"$ref": "#/$defs/a"}}`, "c.js": "exports.f = 1",
	})
	const graded = `,"z":"007"} cost(2): llm-rubric(1):"kind"`
	equal(t, outline(s), []string{
		`{"a":"x","q":"one"` + graded, `{"a":"y","q":"one"` + graded, `{"a":"x","q":"two"` + graded, `{"a":"y","q":"two"` + graded,
		`{"q":["x","y"]} is-json:{"items":{"$ref":"#/$defs/a"}} javascript:"exports.f = 1\n;module.exports = module.exports.f"`,
		`{"a":[1,2],"q":"s1"} cost(2):`, `{"a":[1,2],"q":"s2"} cost(2):`,
	})
	equal(t, fmt.Sprint(s.Repeat, s.Concurrency, s.Cache, s.Tests[6].Judge.ID, s.Tests[6].Embedder.ID, s.Tests[4].Assert[1].File), "3 2 [cold warm]jec.js:f")
	var again Suite
	must(t, json.Unmarshal([]byte(encode(s)), &again))
	equal(t, &again, s)
}

func TestFilters(t *testing.T) {
	s := mustLoad(t, `
prompts: [{label: 'g:a', raw: a}, {label: 'g:b', raw: b}, {label: c, raw: c}]
providers: [{id: 'openai:x', label: x, prompts: [g]}, y]
tests: [{}, {prompts: ['g:b', c], providers: ['openai:*']}]
`, nil)
	var runs []string
	for i, test := range s.Tests {
		for _, at := range s.Providers {
			for _, prompt := range s.Prompts {
				if test.Runs(&prompt, &at) {
					runs = append(runs, fmt.Sprint(i, at.Label, prompt.Raw))
				}
			}
		}
	}
	equal(t, strings.Join(runs, " "), "0xa 0xb 0ya 0yb 0yc 1xb")
}

func TestCasesPairAcrossSuites(t *testing.T) {
	a := mustLoad(t, basics+"tests: [{vars: {q: a, o: {x: 1, y: 2}}}, {vars: {q: b}}, {vars: {q: b}}]", nil).Tests
	b := mustLoad(t, "prompts: [other]\ntests: [{vars: {q: b}, assert: [{type: is-json}]}, {vars: {o: {y: 2, x: 1}, q: a}}]", nil).Tests
	equal(t, []string{a[0].Case, a[1].Case, a[2].Case}, []string{b[1].Case, b[0].Case, b[0].Case + "-2"})
	equal(t, b[0].Case, "d235bf2e2dc7") // stored results depend on it
}

func TestWhatIsLeftOutIsNamedAndNoSecretIsKept(t *testing.T) {
	s := mustLoad(t, `prompts: [a, 'file://p.py:f', '{{ _conversation[0] }}']
providers:
  - https://example.com/?key=secret
  - id: openai:gpt-4o
    config: {apiKey: secret, apiBaseUrl: 'http://secret', headers: {A: secret}, temprature: 1, user: '{{q}}'}
env: {OPENAI_API_KEY: secret}
extensions: [file://hook.js]
outputPath: out.json
tests:
  - {options: {transformVars: x}, assert: [{type: pi, config: {apiKey: secret}}]}
  - {providerOutput: x}
  - {vars: {q: 'file://q.py'}}
`, nil)
	const why = "; providers and their keys come from Hourgate's config"
	equal(t, s.Unsupported, []string{
		"s.yaml:7: extensions", "s.yaml:1: a prompt that is a function, file://p.py:f", "s.yaml:1: a prompt that uses _conversation in this way",
		`s.yaml:3: a provider of the kind "https"; providers come from Hourgate's config`, "s.yaml:5: apiBaseUrl" + why, "s.yaml:5: headers" + why,
		`s.yaml:5: the setting "temprature"; did you mean "temperature"?`, `s.yaml:5: a test's variables in the setting "user"`,
		"s.yaml:11: providerOutput", "s.yaml:10: transformVars", "s.yaml:12: a test with a variable that comes from file://q.py",
	})
	equal(t, s.Notes, []string{"s.yaml:6: env.OPENAI_API_KEY is not used" + why, "s.yaml:5: apiKey is not used" + why})
	equal(t, []int{len(s.Prompts), len(s.Providers), len(s.Tests)}, []int{1, 1, 1})
	if text := encode(s); strings.Contains(text, "secret") {
		t.Errorf("a secret is kept: %s", text)
	}
}

func TestFaults(t *testing.T) {
	bomb := []string{"x-0: &a0 " + strings.Repeat("x", 1<<16)}
	for i := range 20 {
		bomb = append(bomb, fmt.Sprintf("x-%d: &a%d [*a%d, *a%[3]d, *a%[3]d]", i+1, i+1, i))
	}
	choices := "[" + strings.Repeat("a,", 400) + "]"
	for _, c := range []struct{ suite, other, want string }{
		{"", "", "s.yaml: the file is empty"},
		{"[a]", "", "s.yaml:1: a suite is a map"},
		{"a: b\n  c: d", "", "s.yaml:2: mapping values"},
		{"tests: []", "", "s.yaml:1: the suite has no prompts"},
		{"prompts:\n- {{q}}", "", "s.yaml:2: a key must be text; put quotes"},
		{"prompts:\n- '{{q|uper}}'", "", `s.yaml:2: the prompt's template: line 1: the filter "uper" is not supported; did you mean "upper"?`},
		{"prompts: [p.py]", "", "no prompt is supported"},
		{"prompts: ['{{env.NONE}}']", "", "s.yaml:1: the environment has no NONE"},
		{"prompts: ['{{env.OPENAI_API_KEY}}']", "", "looks like a secret"},
		{basics + "prompts: [b]", "", `s.yaml:3: "prompts" is given twice`},
		{basics + "tests:\n- asert: []", "", `s.yaml:4: unknown key "asert"; did you mean "assert"?`},
		{basics + "tests: [{assert: [{value: a}]}]", "", "s.yaml:3: an assertion needs a type"},
		{basics + "tests: [{assert: [{$ref: '#/assertionTemplates/a'}]}]", "", "points to nothing"},
		{basics + "tests: [{threshold: high}]", "", "s.yaml:3: want a number"},
		{basics + "tests: [{providers: [openai:gpt-4.2]}]", "", `did you mean "openai:gpt-4.1"?`},
		{basics + "hourgate: {cache: hot}", "", "cold or warm"},
		{basics + "tests: file://none.csv", "", "s.yaml:3: there is no file none.csv"},
		{basics + "tests: t.csv", "q,_expected\na,b", "needs two underscores"},
		{basics + "tests: t.csv", "q\n", "t.csv holds no tests"},
		{basics + "tests: t.csv", "q,b\na,b\na,b,c\n", "t.csv:3: the row has 3 cells and the header 2"},
		{basics + "tests: t.csv", "q,b\n\"a,b\n", "t.csv:2: "},
		{basics + "tests: t.csv", "q,__expcted\na,b\n", `did you mean "__expected"?`},
		{basics + "tests: t.csv", "q\ncaf\xe9\nb\n", "t.csv: line 2 is not UTF-8; save the file as UTF-8"},
		{basics + "tests: t.csv", "q,--encoding,--encoding\na,b,c\n", `two columns are named "--encoding"`},
		{basics + "tests: t.csv", "q\nb\ncaf\xe9", "t.csv: line 3 is not UTF-8"},
		{basics + "tests: t.jsonl", "{}\n{\"q\": a}\n", "t.jsonl:2: not valid JSON"},
		{basics + "tests: t.json", "[\n{},\n{\"vars\": {}, \"x\": 1}]", `t.json:3: unknown key "x"`},
		{basics + "tests: t.yaml", "- vars: {q: caf\xe9}", "t.yaml:1: this is not UTF-8"},
		{basics + "tests: t.yaml", "- file://t.yaml", "does one name itself?"},
		{basics + "x-a: [{$ref: '#/x-a'}, {$ref: '#/x-a'}]", "", "refers to itself"},
		{basics + "x-a: &a [*a]", "", "s.yaml"},
		{strings.Join(bomb, "\n"), "", "is over 256 MiB"},
		{basics + "tests: [{vars: {a: " + choices + ", b: " + choices + "}}]", "", "over 100000 tests"},
	} {
		_, err := load(t, c.suite, files{"t.csv": c.other, "t.json": c.other, "t.jsonl": c.other, "t.yaml": c.other})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80q with %q: got %v, want %s", c.suite, c.other, err, c.want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(basics+"tests: [t.csv]", "q,__expected\na,contains-all:b\n")
	f.Add("prompts: [t.txt, t.csv]\ndefaultTest: {vars: {a: [x, y]}, options: {provider: {text: a}}}", "prompt\n---\n{{a}}")
	f.Add("prompts: {t.yaml: a}\nproviders: [{a: {config: {tools: 'file://t.yaml'}}}]", "- {role: user, content: a}")
	f.Add(basics+"x-a: &a {assert: [{type: a, value: 'file://t.jsonl'}]}\nscenarios: [{config: [*a, {$ref: '#/x-a'}], tests: t.jsonl}]", `{"q": 1}`)
	f.Fuzz(func(t *testing.T, suite, other string) {
		if strings.Contains(strings.NewReplacer("file://t.", "", "#/", "").Replace(suite+other), "/") || strings.Contains(suite+other, `\`) || strings.Contains(suite+other, "..") {
			t.Skip("it might name a file outside the test's directory")
		}
		s, err := load(t, suite, files{"t.csv": other, "t.txt": other, "t.yaml": other, "t.jsonl": other})
		if err != nil {
			return
		}
		data, err := json.Marshal(s)
		must(t, err)
		must(t, json.Unmarshal(data, new(Suite)))
		if text, err := s.Prompts[0].Render(&s.Tests[0]); err == nil && isJSON(s.Prompts[0].Raw) && s.Prompts[0].Raw[0] == '[' &&
			s.Tests[0].Prefix+s.Tests[0].Suffix == "" && !isJSON(text) {
			t.Errorf("a variable broke the prompt's JSON: %s", text)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("a: &a {b: [1, 0x1f, .inf, ~, 'c']}\nd: {<<: *a}\n---\n- !!int x")
	f.Add(`{"a": [1e3, null, "\ud83d\ude00"], "b": {}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := parse("f", []byte(text)); err == nil && !isJSON(n.json()) {
			t.Errorf("not JSON: %s", n.json())
		}
	})
}
