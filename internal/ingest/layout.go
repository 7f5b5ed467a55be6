package ingest

import (
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/ingest/cell"
)

// A column is one name in a file: in its header, or a path in its objects.
type column struct {
	meaning
	name    string
	bare    string // the name, squashed
	nest    bool
	members map[string]*column // by their keys, as written
}

// The bounds of what a file's keys can make a layout do.
const (
	maxRemembered = 10_000
	maxName       = 256
	maxListed     = 20 // of names, in a message
)

// A layout holds the columns that a file has shown.
type layout struct {
	format *format
	chosen []choice // the user's

	root       column
	remembered int
	listed     []string // the names at the top
	unknown    bool     // one of them means nothing

	has, hasUnit [numFields]bool
	met          []bool // for each of chosen
}

func newLayout(f *format, chosen []choice) *layout {
	return &layout{format: f, chosen: chosen, met: make([]bool, len(chosen))}
}

// member returns the column of a key within parent.
func (l *layout) member(parent *column, key string) *column {
	if known := parent.members[key]; known != nil {
		return known
	}
	if len(key) > maxName {
		return &column{}
	}
	key = strings.Clone(key)
	col := &column{name: strings.TrimSpace(key)}
	if parent != &l.root {
		col.name = parent.name + "." + col.name
	}
	col.bare = cell.Squash(col.name)
	col.meaning, col.nest = l.format.vocabulary().lookUp(col.name)
	l.applyChoices(col)
	l.has[col.field] = true
	l.hasUnit[col.field] = l.hasUnit[col.field] || col.unit != 0
	if parent == &l.root && col.name != "" {
		l.unknown = l.unknown || col.field == noField && !col.nest
		if len(l.listed) < maxListed && !slices.Contains(l.listed, col.name) {
			l.listed = append(l.listed, col.name)
		}
	}
	if l.remembered < maxRemembered {
		if l.remembered++; parent.members == nil {
			parent.members = map[string]*column{}
		}
		parent.members[key] = col
	}
	return col
}

// applyChoices gives a field to the column that the user named for it, and to no other.
func (l *layout) applyChoices(col *column) {
	name, usual := col.bare, col.meaning
	if slices.ContainsFunc(l.chosen, func(ch choice) bool { return ch.field == col.field }) {
		col.meaning = meaning{}
	}
	for i, ch := range l.chosen {
		col.nest = col.nest || slices.Contains(ch.within, name)
		if ch.name == "" || ch.name != name {
			continue
		}
		col.meaning, l.met[i] = meaning{field: ch.field, unit: ch.unit}, true
		if col.unit == 0 && usual.field == ch.field {
			col.unit = usual.unit
		}
		if col.unit == 0 && ch.field.isDuration() {
			_, col.unit = cutUnit(col.name)
		}
		if ch.field.isInstant() {
			_, col.zone, _ = cutZone(col.name)
		}
	}
}

func (l *layout) hasTimes() bool { return l.has[fAt] || l.has[fDate] || l.has[fEnd] }

func (l *layout) hasDurations() bool {
	return slices.Contains(l.has[fFirstByte:fMaxGap+1], true) || l.has[fTokensPerS] ||
		l.has[fAt] && (l.has[fEnd] || l.has[fFirstAt])
}

// ignores reports whether a bare number in a column with no unit need not be
// asked about, because other columns say the same.
func (l *layout) ignores(f field) bool {
	return l.hasUnit[f] || l.has[fAt] && (f == fTotal && l.has[fEnd] || f == fFirstToken && l.has[fFirstAt])
}
