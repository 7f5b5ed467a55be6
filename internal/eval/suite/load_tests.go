package suite

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

var (
	testKeys = keys{
		read:        "vars assert description threshold options prompts providers",
		ignored:     "metadata $schema",
		unsupported: "provider providerOutput assertScoringFunction",
	}
	optionKeys = keys{
		read:        "transform postprocess prefix suffix provider rubricPrompt disableVarExpansion disableDefaultAsserts",
		ignored:     "disableConversationVar runSerially factuality",
		unsupported: "transformVars storeOutputAs repeat response_format temperature max_tokens tools tool_choice",
	}
	assertionKeys = keys{
		read:    "type value threshold weight metric transform provider rubricPrompt config assert",
		ignored: "description contextTransform", // which only types that are not supported use
	}
)

func (l *loader) tests(root *node) {
	defaults := l.vet(l.open(root.get("defaultTest")), testKeys)
	given, scenarios := root.get("tests"), l.openAll(root.get("scenarios"))
	orEmpty := func(tests []*node, given *node) []*node {
		if len(given.each()) == 0 {
			return []*node{{place: root.place, kind: mapKind}}
		}
		return tests
	}
	tests := l.testList(given, 0)
	if len(scenarios) == 0 {
		tests = orEmpty(tests, given)
	}
	for _, test := range tests {
		l.test(defaults, nil, test)
	}
	for _, scenario := range scenarios {
		l.vet(scenario, keys{read: "config tests description"})
		tests := orEmpty(l.testList(scenario.get("tests"), 0), scenario.get("tests"))
		for _, shared := range orEmpty(l.testList(scenario.get("config"), 0), scenario.get("config")) {
			for i := 0; i < len(tests) && !l.isFull(); i++ {
				l.test(defaults, shared, tests[i])
			}
		}
	}
	if len(l.Tests) == 0 && len(l.faults) == 0 {
		l.fail(given, "%s", strings.Join(append([]string{"there is no test that can be run"}, l.Unsupported...), "\n"))
	}
}

func (l *loader) isFull() bool {
	return len(l.Tests) > maxTests || l.size > maxExpanded || len(l.faults) >= maxFaults
}

// testList returns the tests that are given, or are in the files that are.
func (l *loader) testList(given *node, depth int) (tests []*node) {
	const deepest = 8
	for _, n := range given.each() {
		if path := n.get("path"); path != nil {
			n = path
		}
		switch {
		case l.isFull():
		case depth > deepest:
			l.fail(n, "files of tests name each other more than %d deep; does one name itself?", deepest)
		case n.is(listKind):
			tests = append(tests, l.testList(n, depth+1)...)
		case !n.is(textKind):
			tests = append(tests, l.vet(n, testKeys))
		case !n.isFile() && strings.Contains(n.text, "://"):
			l.unsupported(n, "tests from a URL; save them to a file")
		case hasType(n.text, codeTypes...):
			l.unsupported(n, "tests that come from code, %s", n.text)
		default:
			for _, path := range l.paths(n) {
				tests = append(tests, l.testList(l.testFile(n, path), depth+1)...)
			}
		}
	}
	return tests
}

// testFile returns a list of the tests in a file. A JSON object that is not a test is like a row of CSV.
func (l *loader) testFile(n *node, path string) *node {
	tests, before := &node{place: n.place, kind: listKind}, len(l.faults)
	if hasType(path, dataTypes...) || hasType(path, lineTypes...) {
		data := l.content(n, path)
		for _, row := range cmp.Or(data.get("tests"), data).each() {
			if row.is(mapKind) && !hasType(path, ".yaml", ".yml") && !slices.ContainsFunc(row.keys, isTestKey) {
				row = l.testOfRow(row)
			}
			tests.items = append(tests.items, row)
		}
	} else if data, ok := l.bytes(n, path); ok {
		for _, row := range l.table(path, data) {
			tests.items = append(tests.items, l.testOfRow(row))
		}
	}
	if len(tests.items) == 0 && len(l.faults) == before {
		l.fail(n, "%s holds no tests", path)
	}
	return tests
}

func isTestKey(key *node) bool { return key.text == "vars" || key.text == "assert" }

// test adds a test, once for each combination of its variables. A scenario's shared part may be nil.
func (l *loader) test(defaults, shared, own *node) {
	if l.isFull() {
		return
	}
	var allVars, allOptions []*node
	for _, layer := range []*node{defaults, shared, own} {
		allVars = append(allVars, l.variables(layer.get("vars")))
		allOptions = append(allOptions, l.vet(layer.get("options"), optionKeys))
	}
	merged, options := overlay(defaults, shared, own), overlay(allOptions...)
	if merged.get("provider") != nil || merged.get("providerOutput") != nil {
		return // at the suite's providers it would be another test
	}
	providers := map[string]string{}
	for _, p := range l.Providers {
		providers[p.Label] = p.ID
	}
	t := Test{
		Description: l.plain(cmp.Or(own.get("description"), shared.get("description"))), Threshold: l.number(merged.get("threshold")),
		Prompts: l.matching(merged.get("prompts"), l.ids), Providers: l.matching(merged.get("providers"), providers),
		Prefix: l.text(options.get("prefix")), Suffix: l.text(options.get("suffix")),
		Transform: l.transform(cmp.Or(options.get("transform"), options.get("postprocess"))), RubricPrompt: l.rubricPrompt(options.get("rubricPrompt")),
	}
	t.Judge, t.Embedder = l.graders(options.get("provider"))
	if options.get("disableDefaultAsserts").json() == "true" {
		defaults = nil
	}
	for _, layer := range []*node{defaults, shared, own} {
		t.Assert = append(t.Assert, l.assertions(layer.get("assert"), 0)...)
	}
	l.expand(own, t, overlay(allVars...), options.get("disableVarExpansion").json() != "true")
}

// noteUnset tells of a prompt's variable that no test has, as when a column is misnamed.
func (l *loader) noteUnset() {
	set := map[string]bool{}
	for _, t := range l.Tests {
		for name := range t.Vars {
			set[name] = true
		}
	}
	for _, p := range l.Prompts {
		for _, tag := range hasTag.FindAllStringSubmatch(p.Raw, -1) {
			if !set[tag[1]] && !strings.Contains(p.Raw, "{%") { // which may set it
				l.once(&l.Notes, fmt.Sprintf("no test sets {{%s}}, so it is empty%s", tag[1], config.Suggest(tag[1], maps.Keys(set))))
			}
		}
	}
}

// variables returns a map of them, which may be in files.
func (l *loader) variables(n *node) *node {
	var layers []*node
	for _, layer := range n.each() {
		if layer.is(textKind) && !layer.isFile() && hasType(layer.text, dataTypes...) {
			layer = textAt(layer.place, filePrefix+layer.text)
		}
		if layer = l.open(layer); layer != nil && !layer.is(mapKind) {
			l.fail(layer, "vars is a map of names to values")
		}
		layers = append(layers, layer)
	}
	return overlay(layers...)
}

// expand adds t with each combination of its variables' values. As in promptfoo, a list is of choices if it starts with text.
func (l *loader) expand(at *node, t Test, vars *node, lists bool) {
	combinations, size := []Vars{{}}, len(neutral.Encode(t))
	for key, value := range vars.members() {
		choices := []*node{value}
		if lists && value.is(listKind) && len(value.items) > 0 && value.items[0].is(textKind) {
			choices = value.items
		}
		var values []json.RawMessage
		longest := 0
		for _, choice := range choices {
			for _, v := range l.variable(choice) {
				values = append(values, json.RawMessage(v.json()))
				longest = max(longest, len(values[len(values)-1]))
			}
		}
		const perVariable = 64
		count := len(combinations) * len(values)
		if size += perVariable + longest; len(l.Tests)+count > maxTests || l.size+count*size > maxExpanded {
			l.fail(key, "with each combination of variables, there are over %d tests or %d MiB", maxTests, maxExpanded>>20)
			l.size = maxExpanded + 1
			return
		}
		combinations = combine(combinations, key.text, values)
	}
	for _, t.Vars = range combinations {
		t.Case = unique(l.cases, caseOf(t.Vars), "%s-%d")
		l.Tests = append(l.Tests, t)
	}
	if l.size += len(combinations) * size; len(l.Tests) > maxTests || l.size > maxExpanded {
		l.fail(at, "there are over %d tests or %d MiB", maxTests, maxExpanded>>20)
	}
}

func combine(sets []Vars, name string, values []json.RawMessage) (combined []Vars) {
	for _, set := range sets {
		for _, value := range values {
			if len(values) > 1 {
				set = maps.Clone(set)
			}
			set[name] = value
			combined = append(combined, set)
		}
	}
	return combined
}

// variable returns a value, or one for each file that it names. As in promptfoo, a file's data comes as text.
func (l *loader) variable(n *node) (values []*node) {
	switch {
	case !n.isFile():
		return []*node{l.ownFilled(n)}
	case hasType(n.text, codeTypes...), hasType(n.text, ".pdf"):
		l.unsupported(n, "a test with a variable that comes from %s", n.text)
		return nil
	}
	for _, path := range l.paths(n) {
		if hasType(path, ".json") || hasType(path, lineTypes...) {
			values = append(values, textAt(n.place, strings.TrimSpace(l.plain(l.fileText(n, path)))))
		} else if v := l.content(n, path); v.is(textKind) {
			values = append(values, v)
		} else {
			values = append(values, textAt(n.place, v.json()))
		}
	}
	return values
}

// caseOf is the same for the same variables, in whatever order or format they were written.
func caseOf(vars Vars) string {
	var sorted any
	decoder := json.NewDecoder(bytes.NewReader(neutral.Encode(vars)))
	decoder.UseNumber()
	_ = decoder.Decode(&sorted) // it was encoded just now
	sum := sha256.Sum256(neutral.Encode(sorted))
	return hex.EncodeToString(sum[:6])
}
