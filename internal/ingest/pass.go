package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/ingest/rows"
)

// A pass turns the cells or the objects of a file into rows of fields. It is a [rows.Sink].
type pass struct {
	*file
	each   func(*row) error
	broken func(line, n int, why string)
	row    row

	// These are of a table.
	header  []string
	columns []placed
	needed  int  // cells, up to the last time or duration
	begun   bool // a row has come since the header
}

// A placed column means something, and has its index in the header.
type placed struct {
	*column
	index int
}

func (p *pass) Broken(line, n int, why string) { p.broken(line, n, why) }

func (p *pass) Score(header []string) (score int) {
	l, numbers := newLayout(detect(header), p.chosen), 0
	for _, name := range header {
		if l.member(&l.root, name); name != "" && strings.Trim(name, "0123456789.") == "" {
			numbers++
		}
	}
	if 2*numbers >= len(header) { // a metric's name and its figures, in a summary
		return 0
	}
	for _, has := range l.has[noField+1:] {
		if has {
			score++
		}
	}
	return score
}

func (p *pass) Header(header []string, table rows.Table) error {
	first := p.layout == nil
	if first {
		p.layout = newLayout(detect(header), p.chosen)
	}
	p.header = slices.Clone(header)
	var taken [numFields]*column
	for i, name := range header {
		col := p.layout.member(&p.layout.root, name)
		if col.field != noField || col.nest {
			p.columns = append(p.columns, placed{col, i})
		}
		if col.field.isDuration() || col.field.isInstant() {
			p.needed = i + 1
		}
		if other := taken[col.field]; first && col.field != noField && other == col {
			p.summary.warn("it has two columns named %q, and the first that has a value is read", col.name)
		}
		taken[col.field] = col
	}
	if !first {
		return nil
	}
	return p.begin(&table)
}

func (p *pass) Cells(line int, cells []string) error {
	r := &p.row
	r.reset(line)
	for _, col := range p.columns {
		if col.index < len(cells) {
			r.put(p.layout, col.column, cells[col.index])
		}
	}
	switch width := len(p.header); {
	case len(r.used) == 0 && isBlank(cells), p.repeatsHeader(cells), !p.begun && p.takeUnits():
		return nil
	case len(cells) < p.needed, len(cells) > width && !isBlank(cells[width:]):
		p.broken(line, 1, fmt.Sprintf("it has %s, and the header %d", english.Plural(len(cells), "cell", ""), width))
		return nil
	}
	return p.each(r)
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(c string) bool { return strings.TrimSpace(c) != "" })
}

// repeatsHeader is true where files have been joined end to end, each with its byte order mark.
func (p *pass) repeatsHeader(cells []string) bool {
	last := len(cells) - 1
	return last == len(p.header)-1 && cells[last] == p.header[last] && slices.Equal(cells[1:], p.header[1:]) &&
		strings.TrimPrefix(cells[0], "\ufeff") == p.header[0]
}

// takeUnits reads the row at hand as the units of the header above it, if it is.
func (p *pass) takeUnits() (taken bool) {
	p.begun = true
	for _, f := range p.row.used {
		if v := p.row.values[f]; f.isDuration() && !strings.ContainsAny(v.text, "0123456789") {
			unit := cell.Unit(cell.Squash(v.text))
			if taken = taken || unit != 0; v.from.unit == 0 {
				v.from.unit = unit
			}
		}
	}
	return taken
}

// IsRow settles the format on the first object that is a row.
func (p *pass) IsRow(object string) bool {
	l, parsed := p.layout, gjson.Parse(object)
	if l == nil {
		var keys []string
		for key, v := range parsed.ForEach {
			if keys = append(keys, key.Str); key.Str == "metadata" {
				for inner := range v.ForEach {
					keys = append(keys, "metadata."+inner.Str)
				}
			}
		}
		l = newLayout(detect(keys), p.chosen)
	}
	r := &p.row
	r.reset(0)
	r.putMembers(l, &l.root, parsed)
	isRow := r.hasAny(fFirstByte, fFirstToken, fFirstAnswer, fTotal, fMaxGap, fTokensPerS) || r.hasAny(fAt, fEnd, fDate) &&
		// The summary of a run has a start and an end too, among much else.
		(l.format != usual || r.hasAny(fModel, fFirstAt, fInput, fOutput) || !l.unknown && l.hasDurations())
	if isRow {
		p.layout = l
	} else if len(l.listed) > len(p.strangeKeys) {
		p.strangeKeys = l.listed
	}
	return isRow
}

func (p *pass) Object(line int, object string) error {
	p.row.reset(line)
	p.row.putMembers(p.layout, &p.layout.root, gjson.Parse(object))
	return p.each(&p.row)
}
