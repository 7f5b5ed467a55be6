package config

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxFaults = 20

// A source is a config file being read: it knows the line of each key, and
// collects faults. No fault quotes a value that could be a secret.
type source struct {
	Options
	lines  map[string]int  // by path, such as "providers.local.base_url"
	blank  map[string]bool // the paths whose key has no value
	faults []fault
}

type fault struct {
	line int
	text string
}

func newSource(o Options) *source {
	return &source{Options: o, lines: map[string]int{}, blank: map[string]bool{}}
}

// has reports whether the file has a key, even one with no value.
func (s *source) has(path string) bool { return s.lines[path] > 0 }

// beside makes a path in the file relative to the file's directory.
func (s *source) beside(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(s.File), path)
}

// fail notes a fault at path, on the line of its nearest key in the file.
func (s *source) fail(path, format string, args ...any) {
	known := path
	for !s.has(known) && known != "" {
		known = known[:max(0, strings.LastIndexByte(known, '.'))]
	}
	s.failAt(s.lines[known], path, fmt.Sprintf(format, args...))
}

func (s *source) failAt(line int, path, text string) {
	if path != "" {
		text = path + ": " + text
	}
	if line > 0 {
		text = fmt.Sprintf("%s:%d: %s", s.File, line, text)
	}
	if len(s.faults) < maxFaults {
		s.faults = append(s.faults, fault{line, text})
	}
}

func (s *source) err() error {
	slices.SortStableFunc(s.faults, func(a, b fault) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, f := range slices.Compact(slices.Clone(s.faults)) {
		errs = append(errs, errors.New(f.text))
	}
	return errors.Join(errs...)
}

var reference = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)
var variable = regexp.MustCompile(`^\$\{([A-Za-z_]\w*)\}$`)

// expand replaces each ${NAME} in value. What it inserts is not read again.
func (s *source) expand(value string) (string, error) {
	var err error
	value = reference.ReplaceAllStringFunc(value, func(ref string) string {
		if ref == "$${" {
			return "${"
		}
		match := variable.FindStringSubmatch(ref)
		if match == nil {
			err = errors.New("write a variable as ${NAME}, and a literal ${ as $${")
			return ""
		}
		text, set := s.Env(match[1])
		if !set {
			err = fmt.Errorf("the environment variable %s is not set", match[1])
		}
		return text
	})
	return value, err
}

// Suggest returns the end of a message about a name that is none of known:
// the likeliest to have been meant, or else all of them.
func Suggest(name string, known iter.Seq[string]) string {
	names := slices.Sorted(known)
	if len(names) == 0 {
		return ""
	}
	name = strings.ToLower(name)
	best, least := "", 2+len(name)/4
	for _, k := range names {
		d := levenshtein.ComputeDistance(name, strings.ToLower(k))
		if len(name) >= 3 && d > 1 && strings.Contains(k, name) {
			d = 1 // "url" for "base_url"
		}
		if d < least {
			best, least = k, d
		}
	}
	if best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return "; choose from " + strings.Join(names, ", ")
}

// sorted yields m in the order of its keys, so that faults come in one order.
func sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, k := range slices.Sorted(maps.Keys(m)) {
			if !yield(k, m[k]) {
				return
			}
		}
	}
}
