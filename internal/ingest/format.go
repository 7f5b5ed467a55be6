package ingest

import (
	"slices"
	"strings"
	"sync"

	"github.com/hourgate/hourgate/internal/ingest/cell"
)

// A format is one tool's way of logging calls.
type format struct {
	name string
	// marks are the names that tell it from others: one of each word's alternatives.
	marks      string
	vocabulary func() *vocabulary
	words      map[string]ending // its own for how a call ended, each a [cell.Code]

	own        bool    // Hourgate wrote it, so values stand as they are
	utc        bool    // times that name no zone are in UTC
	nested     bool    // rows are spans, of which some wrap others
	timeless   bool    // it records no timestamps
	resolution float64 // of its totals, in milliseconds, where that is coarse

	// These may be nil.
	keep        func(*row) error // returns why a row is [unwanted]
	cachedApart func(*row) bool  // whether the input count leaves out cached tokens
	amend       func(*builder, *row)
}

func knows(groups string, lists ...names) func() *vocabulary {
	return sync.OnceValue(func() *vocabulary { return newVocabulary(groups, lists...) })
}

// usual is a log of no known make.
var usual = &format{
	name:       "generic",
	vocabulary: knows(usualGroups, usualNames),
	// Anthropic's names come with its way of counting.
	cachedApart: func(r *row) bool {
		named := func(f field, name string) bool {
			return r.has(f) && strings.HasSuffix(r.values[f].from.bare, name)
		}
		return named(fInput, "inputtokens") && (named(fCached, "cachereadinputtokens") || named(fCacheWrite, "cachecreationinputtokens"))
	},
}

var hourgate = &format{
	name:  "Hourgate",
	marks: "id at node source simulated outcome attempts",
	vocabulary: knows("", usualNames, names{
		fID: "id", fKey: "key", fEdits: "edits", fReason: "reason", fChoice: "choice", fClockEvents: "clock_events", fClockShift: "clock_shift_ms",
	}),
	own: true,
	utc: true,
}

// formats are tried in order.
var formats = slices.Concat([]*format{hourgate}, traces, gateways, benchmarks)

// Importable names the tools whose exports can be stored with no flags.
func Importable() (tools []string) {
	for _, f := range formats {
		if !f.timeless {
			tools = append(tools, f.name)
		}
	}
	return tools
}

// detect returns the format of a header, or of an object's keys.
func detect(columns []string) *format {
	present := map[string]bool{}
	for _, name := range columns {
		if len(name) <= maxName {
			outer, _, _ := strings.Cut(name, ".") // a table may have been flattened from objects
			present[cell.Squash(name)], present[cell.Squash(outer)] = true, true
		}
	}
	lacks := func(word string) bool {
		return !slices.ContainsFunc(strings.Split(word, "|"), func(name string) bool { return present[cell.Squash(name)] })
	}
	for _, f := range formats {
		if !slices.ContainsFunc(strings.Fields(f.marks), lacks) {
			return f
		}
	}
	return usual
}
