package fit

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/ingest/rows"
)

func (f *file) Score(names []string) int {
	if isLog(names) {
		return 1
	}
	l := findColumns(names, &f.chosen)
	return l.score()
}

func (f *file) Header(names []string, table rows.Table) error {
	if f.isChrony = isLog(names); f.isChrony {
		if f.learning {
			return io.EOF // its style is fixed
		}
		return f.readChrony(1, names[0])
	}
	f.style.SerialDay = table.DayZero()
	switch table.Separator {
	case 0:
		f.style.Point = cell.PointMixed
	case ';':
		f.style.Point = cell.PointDoubtful
	}
	if len(table.Others) > 0 && !f.learning {
		f.warn("only the sheet %q was read", table.Sheet)
	}
	return f.setLayout(names)
}

func (f *file) setLayout(names []string) error {
	f.layout, f.width = findColumns(names, &f.chosen), len(names)
	l := &f.layout
	if !l.has(fieldPPM) && !l.has(fieldTemperature) {
		return fmt.Errorf("no column holds a frequency error or a temperature; name one with --column ppm=NAME. The columns are %.30q", names[:min(len(names), maxNamed)])
	}
	for field := range numFields {
		c := l[field]
		if len(c.rivals) > 0 {
			return fmt.Errorf("both %.40q and %.40q could hold %s; choose with --column %[3]s=NAME, or rename one", c.name, c.rivals[0], field)
		}
		f.used[field] = f.used[field] || c.rank == chosenRank
		if c.unit == "utc" && !f.style.ZoneIsSet {
			f.style.Zone = time.UTC
		}
	}
	for _, name := range names {
		if name != "" && len(f.unread) < maxNamed && !slices.Contains(f.unread, name) && !slices.ContainsFunc(l[:], func(c column) bool { return c.name == name }) {
			f.unread = append(f.unread, name)
		}
	}
	return nil
}

func (f *file) IsRow(object string) bool {
	names, _ := members(object)
	l := findColumns(names, &f.chosen)
	return l.has(fieldPPM) || l.has(fieldTemperature)
}

func (f *file) Object(line int, object string) error {
	names, values := members(object)
	f.style.Point = cell.PointCertain
	if !f.IsRow(object) {
		f.Broken(line, 1, "it has no frequency error and no temperature")
		return nil
	}
	if err := f.setLayout(names); err != nil {
		return err
	}
	return f.Cells(line, values)
}

func members(object string) (names, values []string) {
	for key, value := range gjson.Parse(object).ForEach {
		names, values = append(names, key.Str), append(values, value.String())
	}
	return names, values
}

func (f *file) Cells(line int, cells []string) error {
	if f.isChrony {
		return f.readChrony(line, strings.TrimSpace(strings.Join(cells, ",")))
	}
	filled := func(text string) bool { return strings.TrimSpace(text) != "" }
	switch {
	case !slices.ContainsFunc(cells, filled):
		return nil
	case len(cells) > f.width && slices.ContainsFunc(cells[f.width:], filled):
		f.Broken(line, 1, "it has more cells than the header, as when a decimal comma is not quoted")
		return nil
	}
	s, err := f.parse(cells)
	switch {
	case f.learning:
	case errors.Is(err, cell.ErrDateOrder):
		return fmt.Errorf("line %d: %w; say which with --date-order", line, err)
	case errors.Is(err, cell.ErrDecimal):
		return fmt.Errorf("line %d: %w; say which with --decimal", line, err)
	case err != nil:
		f.Broken(line, 1, err.Error())
	default:
		return f.add(line, s)
	}
	return nil
}

// parse reads every cell, even after a fault, so that the style learns from each.
func (f *file) parse(cells []string) (s sample, first error) {
	l := &f.layout
	text := func(field field) string {
		if c := l[field]; c.name != "" && c.index < len(cells) && !cell.IsNull(strings.TrimSpace(cells[c.index])) {
			return strings.TrimSpace(cells[c.index])
		}
		return ""
	}
	blame := func(field field, err error) {
		if first == nil && err != nil {
			first = fmt.Errorf("%.40q in column %.40q %w", text(field), l[field].name, err)
		}
	}
	number := func(field field) float64 {
		if text(field) == "" {
			return math.NaN()
		}
		v, err := f.number(field, text(field))
		blame(field, err)
		return v
	}
	s = blank
	s.ppm, s.celsius = number(fieldPPM), number(fieldTemperature)
	from, when := fieldTime, text(fieldTime)
	if date := text(fieldDate); when == "" && date != "" {
		from, when = fieldDate, date
	} else if date != "" {
		when = cell.Join(date, when)
	}
	// Beside a time, "day" is likelier to be of the week or the month than an age.
	if timed := l.has(fieldTime) || l.has(fieldDate); !timed || l[fieldDays].rank == chosenRank || cell.Squash(l[fieldDays].name) != "day" {
		s.days = number(fieldDays)
	}
	if when != "" {
		at, err := f.style.Time(when, 0)
		s.at = seconds(at)
		if err != nil && strings.Trim(when, "0123456789.") == "" {
			err = fmt.Errorf("%w; if it counts from a start, say in what, as with --column days=NAME:s", err)
		}
		blame(from, err)
	} else if l.has(fieldTime) || l.has(fieldDate) {
		s.days = math.NaN() // so that the row is one with no time, and not one of a file of ages
	}
	return s, first
}

// accountants matches a spreadsheet's other ways to show a negative number.
var accountants = regexp.MustCompile(`^(?:\((.+)\)|(.+)-)$`)

// number reads a value, which may carry its unit.
func (f *file) number(field field, text string) (float64, error) {
	text = accountants.ReplaceAllString(text, "-$1$2")
	units := vocabulary[field].units
	u := units[f.layout[field].unit]
	if end := strings.LastIndexAny(text, "0123456789") + 1; end < len(text) && units[cell.Squash(text[end:])] != (unit{}) {
		u, text = units[cell.Squash(text[end:])], text[:end]
	}
	v, err := f.style.Amount(text)
	if u.scale == 0 {
		return v, err
	}
	return v*u.scale + u.offset, err
}
