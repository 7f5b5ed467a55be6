package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store"
)

const (
	maxMissed   = 1000
	namesListed = 8
)

// A target is the part of a filter that attempts are chosen by.
type target struct{ provider, model, region string }

func targetOf(f store.Filter) target { return target{f.Provider, f.Model, f.Region} }

// missed holds the targets that a filter turned away, to help a user who mistyped one.
type missed map[target]bool

func (m missed) add(t target) {
	if len(m) < maxMissed && !m[t] {
		m[target{strings.Clone(rollup.Label(t.provider)), strings.Clone(rollup.Label(t.model)), strings.Clone(rollup.Label(t.region))}] = true
	}
}

// notes name what there is, for each part of wanted that no call has.
func (m missed) notes(wanted target) (notes []string) {
	for i, what := range [...]string{"provider", "model", "region"} {
		want, have := wanted.parts()[i], map[string]bool{}
		for t := range m {
			have[t.parts()[i]] = true
		}
		delete(have, "")
		if want == "" || len(m) == 0 || have[want] {
			continue
		}
		notes = append(notes, fmt.Sprintf("No call has the %s %q; %s.", what, want, offer(want, slices.Collect(maps.Keys(have)))))
	}
	return notes
}

func (t target) parts() [3]string { return [...]string{t.provider, t.model, t.region} }

// offer lists a few names, and first those that hold want or are held in it.
func offer(want string, names []string) string {
	if len(names) == 0 {
		return "the data names none"
	}
	unlike := func(name string) int {
		switch a, b := strings.ToLower(name), strings.ToLower(want); {
		case strings.Contains(a, b):
			return 0
		case strings.Contains(b, a):
			return 1
		}
		return 2
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(unlike(a)-unlike(b), strings.Compare(a, b)) })
	var words []string
	for _, name := range names[:min(len(names), namesListed)] {
		words = append(words, strconv.Quote(name))
	}
	if len(names) > namesListed {
		words = append(words, "others")
	}
	return "the data has " + list(words)
}
