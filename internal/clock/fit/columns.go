package fit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hourgate/hourgate/internal/ingest/cell"
)

// A field is what a column can hold.
type field int

const (
	fieldPPM field = iota
	fieldTemperature
	fieldDays
	fieldTime
	fieldDate // beside a time of day
	numFields
)

// A unit turns a column's numbers into ppm, °C or days.
type unit struct{ scale, offset float64 }

var (
	same       = unit{scale: 1}
	fahrenheit = unit{5.0 / 9, -32 * 5.0 / 9}
	kelvin     = unit{1, -273.15}
	milli      = unit{scale: 1e-3}
)

// vocabulary has, for each field, its names from the best down, and the units that may follow one.
var vocabulary = [numFields]struct {
	names []string
	units map[string]unit
}{
	fieldPPM: {
		[]string{"ppm", "freq", "frequency", "freqerror", "frequencyerror", "freqoffset", "frequencyoffset", "drift", "clockdrift", "driftrate", "频偏", "漂移"},
		map[string]unit{"ppm": same, "ppb": milli},
	},
	fieldTemperature: {
		[]string{"temperature", "temp", "温度"},
		map[string]unit{
			"c": same, "degc": same, "oc": same, "celsius": same, "f": fahrenheit, "degf": fahrenheit, "fahrenheit": fahrenheit,
			"k": kelvin, "kelvin": kelvin, "mc": milli, "millic": milli, "millidegrees": milli,
		},
	},
	fieldDays: {
		[]string{"days", "day", "age", "elapsed", "天数"},
		map[string]unit{"d": same, "days": same, "h": {scale: 1.0 / 24}, "hours": {scale: 1.0 / 24}, "s": {scale: 1.0 / 86400}, "seconds": {scale: 1.0 / 86400}},
	},
	fieldTime: {[]string{"time", "timestamp", "datetime", "at", "ts", "unixtime", "epoch", "unix", "timestamps", "timestampms", "recordedat", "measuredat", "时间"}, map[string]unit{"utc": same}},
	fieldDate: {[]string{"date", "日期"}, map[string]unit{"utc": same}},
}

func (f field) String() string { return vocabulary[f].names[0] }

// A column is where a file has a field.
type column struct {
	name   string // "" if it has none
	index  int
	unit   string // a key of the field's units, or "" if none is named
	rank   int    // of its name; lower is better
	rivals []string
}

// chosenRank is that of a column which --column names.
const chosenRank = -1

// hump matches where a word begins in cpuTempC, or a number in temp1.
var hump = regexp.MustCompile(`([a-z])([A-Z\d])`)

// words parts a name at its humps, and at what is not a letter or a digit.
func words(name string) []string {
	return strings.FieldsFunc(cell.Fold(hump.ReplaceAllString(name, "$1 $2")), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// match says how well a column's name suits a field.
func (f field) match(name string) (c column, ok bool) {
	v, parts := vocabulary[f], words(name)
	whole := strings.Join(parts, "")
	for rank, known := range v.names {
		if rest, ok := strings.CutPrefix(whole, known); ok && (rest == "" || v.units[rest] != unit{}) {
			return column{name: name, unit: rest, rank: rank}, true
		}
	}
	if len(parts) == 0 || f >= fieldTime {
		return c, false
	}
	return f.matchLoosely(name, parts)
}

// matchLoosely is for a name with other words in it. One that ends in what it holds, such as cpu_temp_c, beats one such as temp_sd.
func (f field) matchLoosely(name string, parts []string) (c column, ok bool) {
	v, whole := vocabulary[f], strings.Join(parts, "")
	c = column{name: name, rank: len(v.names)}
	if last := parts[len(parts)-1]; v.units[last] != (unit{}) {
		c.unit, parts = last, parts[:len(parts)-1]
	}
	has := func(words ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(words, part) })
	}
	var best bool
	switch {
	case f == fieldPPM && has("skew"):
	case f == fieldPPM:
		best, ok = c.unit != "", has("ppm")
	case len(parts) == 0:
		best = len(c.unit) > 1
	case f == fieldDays:
		best = parts[0] == "days" || c.unit != "" && c.unit[0] != 's' && len(parts) == 1 && has("t", "time", "uptime")
		ok = has("age", "aging", "ageing", "elapsed") && !has("ppm", "ppb") || strings.HasSuffix(whole, "天数")
	default:
		best = slices.Contains(v.names, parts[len(parts)-1]) || c.unit == "c" && parts[0] == "t" || strings.TrimSpace(name) == "T"
		ok = (c.unit == "c" || has(v.names...) || strings.Contains(whole, "温度")) && !has("ppm", "ppb")
	}
	if !best {
		c.rank++
	}
	return c, best || ok
}

// A layout is where a file has each field.
type layout [numFields]column

// findColumns prefers those that the user has chosen.
func findColumns(names []string, chosen *layout) (l layout) {
	for i, name := range names {
		isChosen := func(c column) bool { return c.name != "" && cell.Squash(c.name) == cell.Squash(name) }
		taken := slices.ContainsFunc(chosen[:], isChosen)
		for f := range numFields {
			c, ok := f.match(name)
			c.index = i
			if taken { // it holds what the user says, and nothing else
				c.name, c.unit, c.rank, ok = name, cmp.Or(chosen[f].unit, c.unit), chosenRank, isChosen(chosen[f])
			}
			switch {
			case !ok:
			case l[f].name == "" || c.rank < l[f].rank:
				l[f] = c
			case c.rank == l[f].rank:
				l[f].rivals = append(l[f].rivals, name)
			}
		}
	}
	return l
}

func (l *layout) has(f field) bool { return l[f].name != "" }

func (l *layout) score() (n int) {
	for f := range numFields {
		if l.has(f) {
			n++
		}
	}
	return n
}

// parseChoices reads the values of --column, each FIELD=NAME[:UNIT].
func parseChoices(texts []string) (l layout, err error) {
	for _, text := range texts {
		key, name, _ := strings.Cut(text, "=")
		f := fieldPPM
		for f < numFields && !slices.Contains(vocabulary[f].names, cell.Squash(key)) {
			f++
		}
		var unitName string
		if i := strings.LastIndexByte(name, ':'); i >= 0 {
			name, unitName = name[:i], name[i:]
		}
		if f == numFields || cell.Squash(name) == "" {
			return l, fmt.Errorf("--column %q: want FIELD=NAME[:UNIT], where FIELD is ppm, temperature, time or days", text)
		}
		l[f].name = name
		if unitName != "" {
			if l[f].unit = cell.Squash(unitName[1:]); vocabulary[f].units[l[f].unit] == (unit{}) {
				return l, fmt.Errorf("--column %q: the units are ppm and ppb; C, F, K and mC; and d, h and s for days", text)
			}
		}
	}
	return l, nil
}
