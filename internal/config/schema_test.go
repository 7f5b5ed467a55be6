package config

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

var update = flag.Bool("update", false, "write deploy/hourgate.schema.json")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// compiled also holds the schema to the rules of its draft.
func compiled(t *testing.T) *jsonschema.Schema {
	t.Helper()
	text, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	c := jsonschema.NewCompiler()
	if err := c.AddResource("schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(text)))); err != nil {
		t.Fatal(err)
	}
	return must(c.Compile("schema.json"))
}

// asEditorReads returns a config's values by YAML 1.2, which has no dates.
func asEditorReads(text string) (v any, err error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return nil, err
	}
	var undate func(*yaml.Node)
	undate = func(n *yaml.Node) {
		if n.Tag == "!!timestamp" {
			n.Tag = "!!str"
		}
		for _, child := range n.Content {
			undate(child)
		}
	}
	undate(&doc)
	return v, doc.Decode(&v)
}

func TestSchema_IsTheOneInDeploy(t *testing.T) {
	const file = "../../deploy/hourgate.schema.json"
	compiled(t)
	want := append(must(Schema()), '\n')
	if *update {
		if err := os.WriteFile(file, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(must(os.ReadFile(file)), want) {
		t.Errorf("%s is stale: go test ./internal/config -run Schema -update", file)
	}
}

// configsIn returns the configs that a file is or holds: as YAML, in a Markdown block, or as the value of a manifest's key.
func configsIn(name, text string) (configs []any) {
	blocks := []string{text}
	if filepath.Ext(name) == ".md" {
		blocks = nil
		for _, m := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(text, -1) {
			blocks = append(blocks, m[1])
		}
	}
	for _, block := range blocks {
		for document := range strings.SplitSeq(block, "\n---\n") {
			v, _ := asEditorReads(document)
			top, _ := v.(map[string]any)
			for _, group := range top {
				inside, _ := group.(map[string]any)
				if embedded, ok := inside[DefaultFile].(string); ok {
					configs = append(configs, configsIn(DefaultFile, embedded)...)
				}
			}
			// Suites and manifests share a key or two with a config.
			other := slices.ContainsFunc([]string{"apiVersion", "openapi", "services", "tests", "prompts", "defaultTest"}, func(key string) bool { return top[key] != nil })
			if !other && slices.ContainsFunc(slices.Collect(maps.Keys(fieldsOf(reflect.TypeFor[Config]()))), func(key string) bool { return top[key] != nil }) {
				configs = append(configs, top)
			}
		}
	}
	return configs
}

func TestSchema_TakesEveryConfigInTheRepository(t *testing.T) {
	t.Parallel()
	schema, found, repo := compiled(t), 0, os.DirFS("../..")
	for _, root := range []string{"README.md", "docs", "deploy"} {
		err := fs.WalkDir(repo, root, func(name string, _ fs.DirEntry, err error) error {
			if !slices.Contains([]string{".md", ".yaml", ".yml"}, filepath.Ext(name)) {
				return err
			}
			for _, config := range configsIn(name, string(must(fs.ReadFile(repo, name)))) {
				found++
				if err := schema.Validate(config); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if t.Logf("%d configs", found); found < 25 {
		t.Error("the configs were not found")
	}
}

func anyVariable(string) (string, bool) { return "x", true }

func TestSchema_RefusesWhatCheckRefusesForItsShape(t *testing.T) {
	t.Parallel()
	schema := compiled(t)
	route := func(keys string) string { return "routes: {r: {targets: [openai/m], " + keys + "}}" }
	for _, text := range []string{
		"[listen]", "lisen: x", "listen: [a, b]", "providers: [openai]", "providers: {p: {base_ulr: x}}", "providers: {p: {kind: opnai}}",
		"providers: {p: {base_url: 127.0.0.1}}", "providers: {openai: {speaks: [grpc]}}", "providers: {openai: {max_concurrent: -1}}",
		"keys: {web: secret}", "keys: {web: {rate: 5/m}}", "keys: {web: {secret: s, rate: 600}}", "keys: {web: {secret: s, rate: 5/year}}",
		"routes: {r: {}}", "routes: {r: {targets: [gpt]}}", route("strategy: fast"), route("deadline: 30"), route("deadline: soon"),
		route("now: maybe"), route("hedge: 5"), route("max_attempts: 11"), route(`deadline: "$${X}"`), route("cache: {prewarm: often}"),
		route("slo: {first_answer: {warm: 1s}}"), route("slo: {first_answer: {hot: 1s}}"), route("slo: {first_answer: [1s, 2s]}"),
		"models: {openai/m: {price: {output: 1}}}", "models: {openai/m: {price: {input: $1}}}", "max_body: big", "hops: [apache]",
		"tls: {cert: a.pem}", "log: {level: loud}", "clock: {sync: no}", "webhooks: {ops: {secret: s}}", "samples: {keep: 1d}",
	} {
		if _, err := Parse([]byte(text), Options{File: "f", Env: anyVariable}); err == nil {
			t.Errorf("check takes %s", text)
		}
		if schema.Validate(must(asEditorReads(text))) == nil {
			t.Errorf("the schema takes %s", text)
		}
	}
}

// eachValue calls try at every value below v, with a way to replace it for the time of the call.
func eachValue(v any, path string, try func(path string, was any, set func(any))) {
	visit := func(path string, was any, set func(any)) {
		try(path, was, set)
		set(was)
		eachValue(was, path, try)
	}
	switch v := v.(type) {
	case map[string]any:
		for key, was := range sorted(v) {
			visit(path+"."+key, was, func(to any) { v[key] = to })
		}
	case []any:
		for i, was := range v {
			visit(fmt.Sprint(path, ".", i), was, func(to any) { v[i] = to })
		}
	}
}

var spellings = []any{
	nil, true, 0, 1, -1, 1.5, 7, 60, 2000, "", "Yes", "7", " 7 ", "0.5", "1e3", "nonsense!", "0", "90s", "1h 30m", "1.5D", ".5s", "NONE",
	"10 %", "p99", "3x", "64 kib", "$5 / Day", "1.5k/hr", "a/b/c", "6:30 PM", "9am to 5pm", "sat, Sun", "2027/1/2", "Asia/Kolkata",
	"Etc/GMT+5", "HTTPS://h", "API-Gateway", []any{}, []any{[]any{1}}, map[string]any{}, map[string]any{"unknown": 1},
}

// The schema may leave a value to check, but must never refuse one that check takes.
func TestSchema_AgreesWithCheckOnEveryForm(t *testing.T) {
	t.Parallel()
	schema, o := compiled(t), Options{File: "f", Env: anyVariable}
	var notes map[string]map[string]note
	if err := yaml.Unmarshal(keysYAML, &notes); err != nil {
		t.Fatal(err)
	}
	text := must(os.ReadFile("testdata/wide.yaml"))
	must(Parse(text, o))
	config := must(asEditorReads(string(text))).(map[string]any)
	eachValue(config, "", func(path string, was any, set func(any)) {
		steps := strings.Split(path, ".")
		section := func() any { return map[string]any{steps[1]: config[steps[1]]} }
		tries := append(slices.Clone(spellings), was)
		if word, ok := was.(string); ok {
			tries = append(tries, strings.ToUpper(word))
		}
		for _, keys := range notes {
			for _, bound := range keys[steps[len(steps)-1]].Range {
				tries = append(tries, bound-1, bound, bound+1)
			}
		}
		for _, v := range tries {
			set(v)
			src := newSource(o)
			src.decode(must(json.Marshal(section())), new(Config))
			switch refusal, fault := schema.Validate(section()), src.err(); {
			case refusal != nil && fault == nil:
				if _, err := Parse(must(json.Marshal(config)), o); err == nil {
					t.Errorf("%s: check takes %#v, and the schema says: %v", path, v, refusal)
				}
			case refusal == nil && fault != nil && regexp.MustCompile(`unknown key|want (keys with|a single|true or|a whole)`).MatchString(fault.Error()):
				t.Errorf("%s: the schema takes %#v, and check says: %v", path, v, fault)
			}
		}
		if kind := reflect.TypeOf(was).Kind(); kind != reflect.Map && kind != reflect.Slice {
			if set("${NAME}"); schema.Validate(section()) != nil {
				t.Errorf("%s: the schema takes no variable", path)
			}
		}
	})
}

func TestSchema_OffersEveryConstant(t *testing.T) {
	constant, all, found := regexp.MustCompile(`(?m)^\t\w+ +(\w+) += "(\w+)"`), forms(), 0
	for _, file := range slices.Concat(must(filepath.Glob("*.go")), must(filepath.Glob("../catalog/*.go"))) {
		for _, m := range constant.FindAllStringSubmatch(string(must(os.ReadFile(file))), -1) {
			if form := all[m[1]]; form != nil {
				if found++; !slices.Contains(form.AnyOf[0].Enum, m[2]) {
					t.Errorf("the form %s lacks %q", m[1], m[2])
				}
			}
		}
	}
	if found < 20 {
		t.Errorf("found only %d constants", found)
	}
}
