package grade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/eval/suite"
)

// A check looks at an answer. An error means that it cannot tell.
type check func(context.Context, *subject) (finding, error)

// A finding is what a check saw, before any "not-" turns it round.
type finding struct {
	holds  bool
	score  float64 // from 0 to 1
	reason string  // states the fact, so that it reads the same under "not-"
	judge  string
	final  bool // "not-" does not apply
}

const assertSet = "assert-set"

// maxWeight keeps a sum of weights finite.
const maxWeight = 1e9

func hasSoundWeight(a *suite.Assertion) bool { return a.Weight.V >= 0 && a.Weight.V <= maxWeight }

// isSet reports whether a is a set, and sound in itself.
func isSet(a *suite.Assertion) bool {
	return a.Type == assertSet && len(a.Assert) > 0 && hasSoundWeight(a)
}

// An unsupportedError is about an assertion that may be sound, but cannot run here.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }

func baseType(name string) (base string, negated bool) { return strings.CutPrefix(name, "not-") }

// prepare returns the check for an assertion of t, other than a sound set.
func prepare(t *suite.Test, a *suite.Assertion) (check, error) {
	name, _ := baseType(a.Type)
	k, ok := kinds[name]
	switch {
	case !hasSoundWeight(a):
		return nil, errors.New("its weight must be from 0 to a billion")
	case a.Type == assertSet:
		return nil, errors.New("it needs a list under assert")
	case name == "":
		return nil, errors.New("it needs a type")
	case !ok && slices.ContainsFunc(foreign, func(p string) bool { return strings.HasPrefix(name, p) }):
		return nil, unsupportedError("Hourgate does not have this type")
	case !ok:
		return nil, unsupportedError("there is no such type" + config.Suggest(name, maps.Keys(kinds)))
	}
	s := &spec{Assertion: a, test: t, value: a.Value}
	if err := s.render(); err != nil {
		return nil, err
	}
	return k.build(s)
}

// A spec is an assertion in its test.
type spec struct {
	*suite.Assertion
	test  *suite.Test
	value json.RawMessage // with the test's variables filled in
}

var errNoValue = errors.New("it needs a value")

// render fills in a value that is text, or a list's texts. As in promptfoo, what was read from a file is no template.
func (s *spec) render() error {
	items := s.values()
	for i, item := range items {
		text := textOf(item)
		if !isString(item) || s.File != "" && unread(text) == nil {
			continue
		}
		if err := unread(text); err != nil {
			return err
		}
		text, err := suite.Render(text, s.test.Vars)
		if err != nil {
			return fmt.Errorf("its value: %w", err)
		}
		items[i] = quote(text)
	}
	switch {
	case isList(s.value):
		s.value = encode(items)
	case len(items) == 1:
		s.value = items[0]
	}
	return nil
}

// unread refuses a reference that the suite's reader had to leave, such as one to Python.
func unread(text string) error {
	if strings.HasPrefix(text, "file://") || strings.HasPrefix(text, "package:") {
		return unsupportedError(fmt.Sprintf("Hourgate cannot run %.80q", text))
	}
	return nil
}

// values returns the items of a list, or else the one value, if there is one.
func (s *spec) values() []json.RawMessage {
	var items []json.RawMessage
	if len(s.value) > 0 && json.Unmarshal(s.value, &items) != nil {
		return []json.RawMessage{s.value}
	}
	return items
}

// scalar returns a value that is text or a number.
func (s *spec) scalar() (string, error) {
	switch {
	case isList(s.value) || isObject(s.value):
		return "", errors.New("its value must be text")
	case len(s.values()) == 0 || textOf(s.value) == "":
		return "", errNoValue
	}
	return textOf(s.value), nil
}

// found returns a finding that scores 1 or 0.
func found(holds bool, format string, args ...any) finding {
	return scored(holds, -1, fmt.Sprintf(format, args...))
}

// scored returns a finding with a score. One on some other scale than 0 to 1 gives way to the verdict.
func scored(holds bool, score float64, reason string) finding {
	if score < 0 || score > 1 {
		score = 0
		if holds {
			score = 1
		}
	}
	return finding{holds: holds, score: score, reason: reason}
}

// does returns one wording of a fact or the other.
func does(holds bool, yes, no string) string {
	if holds {
		return yes
	}
	return no
}
