package eventlog

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/order"
)

// A row is the values of one event, whatever held them.
type row struct {
	line   int
	object string
	values [numFields]value
}

type value struct {
	meaning
	text   string
	nested bool // text is a JSON array or object
}

func (r *row) has(f field) bool { return r.values[f].text != "" }

func (r *row) put(m meaning, text string, nested bool) {
	switch m.field {
	case noField:
		return
	case fID, fNode, fKind, fKey, fText: // a node may well be called NA
	default:
		if cell.IsNull(text) {
			return
		}
	}
	if old := &r.values[m.field]; text != "" && (old.text == "" || m.rank < old.rank) {
		*old = value{m, text, nested}
	}
}

// label returns a value that names something.
func (r *row) label(f field) string {
	v := r.values[f]
	if v.nested {
		for _, name := range []string{"id", "name"} {
			if inner := gjson.Get(v.text, name); inner.Exists() {
				return inner.String()
			}
		}
	}
	return whole(v.text)
}

// whole returns 17 for 17.0, as a table library rewrites a column of numbers that has gaps.
func whole(text string) string {
	if n, ok := strings.CutSuffix(text, ".0"); ok && n != "" && strings.Trim(n, "0123456789") == "" {
		return n
	}
	return text
}

// take makes an event of a row, or counts why it cannot.
func (f *file) take(r *row) error {
	if f.count%blockSize == 0 && f.ctx.Err() != nil {
		return f.ctx.Err()
	}
	e := order.Event{
		ID: r.label(fID), Node: r.label(fNode), Kind: r.label(fKind), Key: r.label(fKey), Version: r.label(fVersion),
		Trace: r.label(fTrace), Text: r.values[fText].text, File: f.summary.File, Line: r.line, Row: r.object,
	}
	at := r.values[fAt]
	if date := r.values[fDate].text; at.text == "" {
		at.text = date
	} else if date != "" {
		at.text = cell.Join(date, at.text)
	}
	if at.text == "" && (e.ID == "" || f.header != nil && r.count() == 1) { // such as a note under a table
		f.notEvents++
		return nil
	}
	if err := f.readTimes(&e, at, r.values[fEnd]); err != nil {
		f.Broken(r.line, 1, err.Error())
		return nil
	}
	if e.ID == "" {
		e.ID = f.nameByLine(r.line)
	}
	f.readCauses(&e, r.values[fCauses])
	for _, v := range r.values[fStamp : fVector+1] {
		if err := f.readStamp(&e, v); err != nil {
			if f.badStamps++; f.badStamps == 1 {
				f.warn("line %d: the stamp %.40q is left out: %v", r.line, v.text, err)
			}
		}
	}
	return f.add(&e)
}

func (f *file) nameByLine(line int) string {
	id := "line-" + strconv.Itoa(line)
	f.unnamed++
	if f.count > f.first && f.event(f.count-1).Line == line { // as in an array on one line
		id += "." + strconv.Itoa(f.unnamed)
	}
	if f.several {
		return f.summary.File + ":" + id
	}
	return id
}

func (r *row) count() (n int) {
	for f := range numFields {
		if r.has(f) {
			n++
		}
	}
	return n
}

// An undated is a time of an event that could be either of two days when it was met.
type undated struct {
	event int
	value value
	end   bool
}

func (f *file) readTimes(e *order.Event, at, end value) error {
	if at.text == "" {
		return errors.New("it has no time")
	}
	_, fraction, _ := strings.Cut(at.text[strings.IndexByte(at.text, ':')+1:], ".")
	e.Fine = len(fraction)-len(strings.TrimLeft(fraction, "0123456789")) > 3
	waiting := f.undated
	for i, v := range [...]value{at, end} {
		if v.text == "" {
			continue
		}
		t, err := f.style.Time(v.text, v.unit)
		switch {
		case err == nil:
			setTime(e, f.asLogged(t, v.text), i == 1)
		case errors.Is(err, cell.ErrDateOrder):
			waiting = append(waiting, undated{f.count, v, i == 1})
		case v.unit == 0 && strings.Trim(v.text, "0123456789.") == "":
			return fmt.Errorf("%.40q %w; for a count from any start, give its unit, as in --column at=NAME:ms", v.text, err)
		default:
			return fmt.Errorf("%.40q %w", v.text, err)
		}
	}
	f.undated = waiting
	return nil
}

// asLogged gives t the offset that ends its text, if one does, since "yesterday" depends on it.
func (f *file) asLogged(t time.Time, text string) time.Time {
	sign := strings.LastIndexAny(text, "+-")
	if sign < 0 || len(text)-sign > len("+08:00") || !strings.Contains(text[:sign], ":") {
		return t
	}
	zone, ok := f.zones[text[sign:]]
	if !ok {
		zone = time.UTC
		for _, layout := range []string{"-07:00", "-0700", "-07"} {
			if parsed, err := time.ParseInLocation(layout, text[sign:], time.UTC); err == nil {
				zone = parsed.Location()
			}
		}
		f.zones[text[sign:]] = zone
	}
	return t.In(zone)
}

func setTime(e *order.Event, t time.Time, end bool) {
	if end {
		e.End = t
	} else {
		e.At = t
	}
}

// settleDates reads the times that had to wait for the file's other dates.
func (f *file) settleDates() error {
	for _, u := range f.undated {
		e := f.event(u.event)
		t, err := f.style.Time(u.value.text, u.value.unit)
		if err != nil {
			return fmt.Errorf("line %d: %.40q %w; say which with --date-order dmy, mdy or ymd", e.Line, u.value.text, err)
		}
		setTime(e, f.asLogged(t, u.value.text), u.end)
	}
	return nil
}

const listMarks = ",;|，；、\n"

func (f *file) readCauses(e *order.Event, v value) {
	switch {
	case v.text == "":
	case v.nested && v.text[0] == '{':
		e.Causes = []string{gjson.Get(v.text, "id").String()}
	case v.nested || v.text[0] == '[' && gjson.Valid(v.text):
		for _, item := range gjson.Parse(v.text).ForEach {
			if item.IsObject() {
				item = item.Get("id")
			}
			id := item.Str
			if item.Type == gjson.Number {
				id = item.Raw
			}
			if id = whole(strings.TrimSpace(id)); id != "" {
				e.Causes = append(e.Causes, id)
			}
		}
	default:
		e.Causes = []string{whole(v.text)}
		if strings.ContainsAny(v.text, listMarks+" [{") {
			f.unsplit = append(f.unsplit, f.count)
		}
	}
}

// splitCauses reads texts such as "a;b", "a b" and "['a', 'b']" as lists. That waits until all ids are known, since
// an id may hold any of those marks.
func splitCauses(events []order.Event, unsplit []int) {
	if len(unsplit) == 0 {
		return
	}
	known := make(map[string]bool, len(events))
	for i := range events {
		known[events[i].ID] = true
	}
	isKnown := func(id string) bool { return known[id] }
	for _, i := range unsplit {
		e := &events[i]
		text := e.Causes[0]
		if known[text] {
			continue
		}
		e.Causes = nil
		for part := range strings.FieldsFuncSeq(strings.Trim(text, "[]{}"), func(r rune) bool { return strings.ContainsRune(listMarks, r) }) {
			part = whole(strings.Trim(part, " \t\r'\""))
			if words := strings.Fields(part); !known[part] && slices.ContainsFunc(words, isKnown) {
				e.Causes = append(e.Causes, words...)
			} else if part != "" {
				e.Causes = append(e.Causes, part)
			}
		}
	}
}
