package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

// The limits of a suite.
const (
	maxFile     = 32 << 20  // bytes
	maxExpanded = 256 << 20 // bytes, with files, aliases and combinations written out
	maxDepth    = 100
	maxTests    = 100_000
	maxListed   = 1000 // prompts, or providers
	maxCount    = 10_000
	maxFaults   = 20
)

// A loader reads one suite. It goes on after a fault, so as to report several.
type loader struct {
	Suite
	budget
	path   string
	dir    string
	env    func(string) (string, bool)
	types  Types
	faults []string
	said   map[string]bool
	cases  map[string]int
	// ids has the ID of each of the prompts that has one, by its label.
	ids map[string]string
}

// Load reads a suite in promptfoo's YAML or JSON. Env reads the environment, as os.LookupEnv does.
// The error lists the faults, each with its file and line.
func Load(path string, env func(string) (string, bool), types Types) (*Suite, error) {
	return loadWith(path, env, types, (*loader).read)
}

// LoadDefault reads only a suite's defaultTest, as its first test. It is for answers that were not asked by the suite.
func LoadDefault(path string, env func(string) (string, bool), types Types) (*Suite, error) {
	return loadWith(path, env, types, func(l *loader, root *node) {
		l.Description = l.text(root.get("description"))
		defaults := l.vet(l.open(root.get("defaultTest")), testKeys)
		if len(defaults.get("assert").each()) > 0 {
			l.test(defaults.without("prompts", "providers", "provider"), nil, &node{place: root.place, kind: mapKind})
		}
		if len(l.Tests) == 0 {
			l.fail(root, "it needs a defaultTest with a list under assert")
		}
	})
}

func loadWith(path string, env func(string) (string, bool), types Types, read func(*loader, *node)) (*Suite, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "promptfooconfig.yaml")
	}
	if hasType(path, codeTypes...) {
		return nil, fmt.Errorf("%s: a suite must be YAML or JSON, and this is code", path)
	}
	l := &loader{path: path, dir: filepath.Dir(path), env: env, types: types, said: map[string]bool{}, cases: map[string]int{}, ids: map[string]string{}}
	if root := l.resolve(l.fileData(nil, path), nil, 0); len(l.faults) == 0 {
		read(l, root)
	}
	if len(l.faults) > 0 {
		return nil, errors.New(strings.Join(l.faults, "\n"))
	}
	return &l.Suite, nil
}

var (
	suiteKeys = keys{
		read:        "description prompts providers targets tests defaultTest scenarios evaluateOptions commandLineOptions hourgate env",
		ignored:     "$schema outputPath sharing tags metadata writeLatestResults assertionTemplates definitions $defs tracing",
		unsupported: "extensions nunjucksFilters derivedMetrics redteam",
	}
	runKeys = keys{
		read: "repeat maxConcurrency",
		ignored: "cache delay showProgressBar generateSuggestions interactiveProviders timeoutMs maxEvalTimeMs eventSource " +
			"verbose table tableCellMaxLength progressBar share write output watch envPath",
		unsupported: "grader filterPattern filterFirstN filterSample filterProviders filterMetadata filterRange var promptPrefix promptSuffix",
	}
)

// anchorKey starts the name of a key that only holds anchors.
var anchorKey = regexp.MustCompile(`^(x-|\.|_)`)

func (l *loader) read(root *node) {
	if !root.is(mapKind) {
		l.fail(root, "a suite is a map, with prompts, providers and tests")
		return
	}
	known := &node{place: root.place, kind: mapKind}
	for key, value := range root.members() {
		if !anchorKey.MatchString(key.text) {
			known.add(key, value)
		}
	}
	l.vet(known, suiteKeys)
	l.Description = l.text(root.get("description"))
	l.environment(root.get("env"))
	for _, name := range []string{"evaluateOptions", "commandLineOptions"} {
		options := l.vet(root.get(name), runKeys)
		l.Repeat = cmp.Or(l.count(options.get("repeat")), l.Repeat)
		l.Concurrency = cmp.Or(l.count(options.get("maxConcurrency")), l.Concurrency)
	}
	for _, n := range l.vet(root.get("hourgate"), keys{read: "cache"}).get("cache").each() {
		if state := record.Cache(n.text); state != record.Cold && state != record.Warm {
			l.fail(n, "a state of the cache is cold or warm")
		} else if !slices.Contains(l.Cache, state) {
			l.Cache = append(l.Cache, state)
		}
	}
	l.prompts(root)
	l.providers(cmp.Or(root.get("providers"), root.get("targets")))
	l.tests(root)
	l.noteUnset()
}

// check notes err, and reports whether there was none.
func (l *loader) check(err error) bool {
	if err != nil && len(l.faults) < maxFaults {
		l.once(&l.faults, err.Error())
	}
	return err == nil
}

// once adds a message to a list, unless a default or an alias has led to it before.
func (l *loader) once(list *[]string, message string) {
	if !l.said[message] {
		l.said[message] = true
		*list = append(*list, message)
	}
}

func (l *loader) fail(n *node, format string, args ...any) {
	l.check(errors.New(n.say(format, args...)))
}

func (l *loader) unsupported(n *node, format string, args ...any) {
	l.once(&l.Unsupported, n.say(format, args...))
}

// keys sorts the keys that a map may have. Each field has names with spaces between.
type keys struct{ read, ignored, unsupported string }

func among(names, name string) bool {
	return !strings.Contains(name, " ") && name != "" && strings.Contains(" "+names+" ", " "+name+" ")
}

// vet checks that n, if it is there, is a map with known keys, and returns it.
func (l *loader) vet(n *node, k keys) *node {
	if !n.absent() && !n.is(mapKind) {
		l.fail(n, "want a map, with keys such as %s", strings.Fields(k.read)[0])
	}
	for key, value := range n.members() {
		switch {
		case among(k.read, key.text), among(k.ignored, key.text):
		case !among(k.unsupported, key.text):
			hint := config.Suggest(key.text, strings.FieldsSeq(k.read+" "+k.ignored+" "+k.unsupported))
			if !strings.HasSuffix(hint, "?") {
				hint = config.Suggest(key.text, strings.FieldsSeq(k.read))
			}
			l.fail(key, "unknown key %q%s", key.text, hint)
		case !value.absent() && value.json() != "[]":
			l.unsupported(key, "%s", key.text)
		}
	}
	return n
}

// environment reports a suite's own variables, of which none is kept.
func (l *loader) environment(n *node) {
	for key := range n.members() {
		l.leaveOut(key, "env."+key.text)
	}
}

// leaveOut reports a setting that says how to reach a provider. Without a key a call is the same; without an address it is not.
func (l *loader) leaveOut(key *node, name string) {
	const why = "providers and their keys come from Hourgate's config"
	if secretName.MatchString(name) || slices.Contains(credentialKeys, name) {
		l.once(&l.Notes, key.say("%s is not used; %s", name, why))
	} else {
		l.unsupported(key, "%s; %s", name, why)
	}
}

// unique returns name, with a number after it if it has been seen.
func unique(seen map[string]int, name, format string) string {
	if seen[name]++; seen[name] > 1 {
		return unique(seen, fmt.Sprintf(format, name, seen[name]), format)
	}
	return name
}

// matching returns the labels that a filter lets through. Names has another name for each label, or "".
func (l *loader) matching(filter *node, names map[string]string) (labels []string) {
	for _, n := range filter.each() {
		pattern, before := l.text(n), len(labels)
		stem, open := strings.CutSuffix(pattern, "*")
		fits := func(name string) bool {
			return name == pattern || strings.HasPrefix(name, pattern+":") || open && strings.HasPrefix(name, stem)
		}
		for _, label := range slices.Sorted(maps.Keys(names)) {
			if fits(label) || fits(names[label]) {
				labels = append(labels, label)
			}
		}
		if len(labels) == before {
			l.fail(n, "nothing is labelled %q%s", pattern, config.Suggest(pattern, maps.Keys(names)))
		}
	}
	if filter.is(listKind) && len(filter.items) == 0 {
		l.unsupported(filter, "a filter that lets nothing through")
	}
	return labels
}
