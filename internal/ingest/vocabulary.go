package ingest

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hourgate/hourgate/internal/ingest/cell"
)

// A meaning is what a name stands for.
type meaning struct {
	field     field
	rank      int // of two columns for one field, the lower wins where it has a value
	unit      time.Duration
	needsUnit bool
	zone      *time.Location // that the name of an instant gives; may be nil
}

// A vocabulary is a format's names, squashed for looking up.
type vocabulary struct {
	meanings map[string]meaning
	nests    map[string]bool // objects with a known name inside
	groups   map[string]bool // objects whose members count as the row's own
}

func newVocabulary(groups string, lists ...names) *vocabulary {
	v := &vocabulary{map[string]meaning{}, map[string]bool{}, map[string]bool{}}
	for group := range strings.FieldsSeq(groups) {
		v.groups[cell.Squash(group)] = true
	}
	for _, list := range lists {
		for f, words := range list {
			for i, word := range strings.Fields(words) {
				name, unit, _ := strings.Cut(word, ":")
				v.add(name, meaning{f, i + 1, cell.Unit(unit), unit == "?", nil})
			}
		}
	}
	return v
}

func (v *vocabulary) add(name string, m meaning) {
	v.meanings[cell.Squash(name)] = m
	for i, c := range name {
		if c == '.' {
			v.nests[cell.Squash(name[:i])] = true
		}
	}
}

// The ranks of worse names.
const (
	unitless = 100
	grouped  = 1000
)

// lookUp returns what a column's name or a member's path means, and whether
// there may be more inside it.
func (v *vocabulary) lookUp(path string) (m meaning, nest bool) {
	name := cell.Squash(path)
	nest = v.nests[name] || v.groups[name]
	if m = v.meanings[name]; m.field != noField && !m.needsUnit {
		if m.field.isDuration() && m.unit == 0 {
			m.rank += unitless
		}
		return m, nest
	}
	if stem, unit := cutUnit(path); unit != 0 {
		if m = v.meanings[stem]; m.field.isDuration() || m.field.isInstant() {
			m.unit = unit
			return m, nest
		}
	}
	if stem, zone, ok := cutZone(path); ok {
		if m = v.meanings[cell.Squash(stem)]; m.field.isInstant() {
			m.zone = zone
			return m, nest
		}
	}
	if group, rest, ok := strings.Cut(path, "."); ok && v.groups[cell.Squash(group)] {
		m, inner := v.lookUp(rest)
		if m.field != fTotal || cell.Squash(rest) != "total" { // usage.total is no time
			m.rank += grouped
			return m, nest || inner
		}
	}
	return meaning{}, nest
}

// cutUnit parts a name such as "TTFT (s)" or latencyMs into its squashed stem and its unit.
func cutUnit(path string) (stem string, unit time.Duration) {
	name := cell.Squash(path)
	for i := max(len(name)-len("milliseconds"), 1); i < len(name); i++ {
		if unit = cell.Unit(name[i:]); unit != 0 && (name[i:] != "s" || loneS(path)) {
			if strings.HasSuffix(name[:i], "in") && len(name[:i]) > len("in") {
				i -= len("in")
			}
			return name[:i], unit
		}
	}
	return name, 0
}

// loneS tells the s of latency_s or latencyS from that of durations.
func loneS(path string) bool {
	letters := []rune(strings.TrimRightFunc(path, func(r rune) bool { return !unicode.IsLetter(r) }))
	if len(letters) < 2 {
		return false
	}
	before, s := letters[len(letters)-2], letters[len(letters)-1]
	return !unicode.IsLower(before) && !unicode.IsUpper(before) || unicode.IsLower(before) && unicode.IsUpper(s)
}

var zoneSuffix = regexp.MustCompile(`(?:(?:utc|gmt)(?: ?([+-])(\d\d?):?(\d\d)?)?|(北京时间)|local|本地)[)\]]?$`)

// cutZone parts a name such as "Time (UTC+8)" or start_utc into its stem and its
// zone, which is nil if it is called local.
func cutZone(path string) (stem string, zone *time.Location, ok bool) {
	name := cell.Fold(path)
	match := zoneSuffix.FindStringSubmatch(name)
	if match == nil {
		return "", nil, false
	}
	hours, _ := strconv.Atoi(match[2]) // either may be absent
	minutes, _ := strconv.Atoi(match[3])
	offset := hours*3600 + minutes*60
	switch named := strings.TrimRight(match[0], ")]"); {
	case named == "local" || named == "本地":
	case match[4] != "":
		zone = time.FixedZone("UTC+8", 8*3600)
	case match[1] == "-":
		zone = time.FixedZone(strings.ToUpper(named), -offset)
	case offset > 0:
		zone = time.FixedZone(strings.ToUpper(named), offset)
	default:
		zone = time.UTC
	}
	return strings.TrimSuffix(name, match[0]), zone, true
}
