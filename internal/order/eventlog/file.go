package eventlog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/ingest"
	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/ingest/rows"
)

const (
	maxReasons = 5
	maxNames   = 4096 // whose meanings are remembered
	maxListed  = 20   // names in a message
)

// A file is one reading of one input. It is a [rows.Sink].
type file struct {
	*log
	ctx     context.Context
	summary *ingest.Summary
	style   cell.Style

	zones   map[string]*time.Location // by offset, as written
	names   map[string]meaning
	has     [numFields]bool // some row has a column for it
	header  []string
	columns []meaning
	quoted  []string // the header's names, as JSON
	serial  bool     // times may be a workbook's numbers

	first     int       // its first event in the log
	placed    int       // spans before this one have their node
	undated   []undated // times that wait for the order of day and month
	notEvents int64
	unnamed   int
	badStamps int
}

func newFile(ctx context.Context, l *log, path string, style cell.Style) *file {
	style.Zone, style.ZoneIsSet = cmp.Or(l.options.InputZone, l.options.Zone, time.UTC), l.options.InputZone != nil
	style.Point = cell.PointCertain
	return &file{
		log: l, ctx: ctx, style: style, first: l.count, placed: len(l.spans),
		names: map[string]meaning{}, zones: map[string]*time.Location{},
		summary: &ingest.Summary{File: path, Format: "event log"},
	}
}

func (f *file) meaning(name string) meaning {
	m, ok := f.names[name]
	if !ok {
		m = meaningOf(name, f.chosen)
		if len(f.names) < maxNames {
			f.names[strings.Clone(name)] = m
		}
	}
	return m
}

func (f *file) Score(names []string) (score int) {
	var has [numFields]bool
	for _, name := range names {
		if m := meaningOf(name, f.chosen); m.field != noField && !has[m.field] {
			has[m.field] = true
			score++
		}
	}
	return score
}

func (f *file) Header(names []string, table rows.Table) error {
	f.header = slices.Clone(names)
	for _, name := range names {
		m := f.meaning(name)
		f.columns, f.quoted, f.has[m.field] = append(f.columns, m), append(f.quoted, quote(name)), true
	}
	f.style.SerialDay, f.style.Point = table.DayZero(), cell.PointLikely
	f.serial = table.Separator == 0
	if len(table.Others) > 0 {
		f.warn("only the sheet %q is read", table.Sheet)
	}
	return f.checkColumns()
}

func (f *file) Cells(line int, cells []string) error {
	blank := func(cells []string) bool {
		return !slices.ContainsFunc(cells, func(c string) bool { return strings.TrimSpace(c) != "" })
	}
	width := len(f.header)
	switch {
	case blank(cells), len(cells) == width && width > 1 && slices.Equal(cells[1:], f.header[1:]): // files joined end to end
		return nil
	case len(cells) > width && !blank(cells[width:]):
		f.Broken(line, 1, fmt.Sprintf("it has %s, and the header %d", english.Plural(len(cells), "cell", ""), width))
		return nil
	}
	r := row{line: line}
	var members []string
	for i, text := range cells[:min(width, len(cells))] {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		r.put(f.columns[i], text, false)
		if m := f.columns[i]; f.serial && (m.field == fAt || m.field == fEnd) && !strings.Contains(text, ":") {
			if t, err := f.style.Time(text, m.unit); err == nil { // a count of days means nothing outside its workbook
				text = t.Format(time.RFC3339Nano)
			}
		}
		members = append(members, f.quoted[i]+":"+quote(text))
	}
	r.object = "{" + strings.Join(members, ",") + "}"
	return f.take(&r)
}

func quote(text string) string {
	b, _ := json.Marshal(text) // a string always can be
	return string(b)
}

// IsRow wants more than a time, which the object around a list of events may have too.
func (f *file) IsRow(object string) bool {
	if isSpan(object) {
		return true
	}
	r := f.members(object)
	return (r.has(fAt) || r.has(fDate)) && (r.has(fID) || r.has(fNode) || r.has(fText)) && !holdsEvents(object)
}

// holdsEvents tells a run with its own id and time, and a list of events, from an event.
func holdsEvents(object string) bool {
	return gjson.Get(object, "events.0").IsObject() && !gjson.Get(object, "node").Exists()
}

func (f *file) Object(line int, object string) error {
	if isSpan(object) {
		return f.takeSpan(line, object)
	}
	r := f.members(object)
	r.line = line
	return f.take(&r)
}

func (f *file) members(object string) row {
	r := row{object: object}
	put := func(m meaning, v gjson.Result) {
		if m.field == noField {
			return
		}
		f.has[m.field] = true
		if v.Type == gjson.String {
			r.put(m, strings.TrimSpace(v.Str), false)
		} else if v.Type != gjson.Null {
			r.put(m, v.Raw, v.Type == gjson.JSON)
		}
	}
	for key, v := range gjson.Parse(object).ForEach {
		put(f.meaning(key.Str), v)
	}
	for _, ch := range f.chosen {
		if strings.Contains(ch.name, ".") {
			if v := lookUp(object, ch.name); v.Exists() {
				put(ch.meaning, v)
			}
		}
	}
	return r
}

// lookUp follows a path of names with dots between, in which nothing else is special.
func lookUp(object, path string) gjson.Result {
	v := gjson.Parse(object)
	for name := range strings.SplitSeq(path, ".") {
		v = v.Get(gjson.Escape(name))
	}
	return v
}

func (f *file) Broken(line, n int, why string) {
	f.summary.Skipped += int64(n)
	if len(f.summary.Reasons) < maxReasons {
		f.summary.Reasons = append(f.summary.Reasons, fmt.Sprintf("line %d: %s", line, why))
	}
}

func (f *file) warn(format string, args ...any) {
	f.summary.Warnings = append(f.summary.Warnings, fmt.Sprintf(format, args...))
}

func (f *file) checkColumns() error {
	names := slices.Sorted(maps.Keys(f.names))
	for i, name := range names {
		names[i] = fmt.Sprintf("%.40q", name)
	}
	if len(names) > maxListed {
		names = append(names[:maxListed], "…")
	}
	listed := strings.Join(names, ", ")
	for _, ch := range f.chosen {
		if ch.name != "" && !f.has[ch.field] {
			return fmt.Errorf("--column names %q, but it has only %s", ch.name, listed)
		}
	}
	if !f.has[fAt] && !f.has[fDate] {
		return fmt.Errorf("found no time of an event among %s; name one with --column at=NAME", listed)
	}
	return nil
}

// finish ends a reading that gave err, and says what was assumed.
func (f *file) finish(err error) error {
	if err = cmp.Or(err, f.settleDates()); err != nil {
		return err
	}
	s := f.summary
	s.Records = int64(f.count - f.first)
	if f.notEvents > 0 {
		s.LeftOut = []ingest.LeftOut{{Kind: "with no id and no time, so not events", Rows: f.notEvents}}
	}
	if s.Format != otlp && len(f.names) > 0 {
		if err := f.checkColumns(); err != nil {
			return err
		}
	}
	switch {
	case s.Records == 0 && s.Skipped > 0:
		return fmt.Errorf("no row is usable: %s", strings.Join(s.Reasons, "; "))
	case s.Records == 0:
		return errors.New("it holds no events; want OTLP spans, or rows with an id, a node and a time")
	case s.Format != otlp && !f.has[fNode]:
		f.warn("no column names the node, so nothing is known of its clocks; if one does, name it with --column node=NAME")
	}
	if f.style.Zoneless {
		f.warn("its times name no zone, and are read in %s; --input-tz names another", f.style.Zone)
	}
	if f.unnamed > 0 {
		f.warn("the line stands for the id of %s that had none; if a column holds ids, name it with --column id=NAME", english.Plural(f.unnamed, "event", ""))
	}
	if f.badStamps > 1 {
		f.warn("%d stamps in all are left out", f.badStamps)
	}
	return nil
}
