package ingest

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/ingest/cell"
)

// A row holds, for each field, the text of the best column that has any.
type row struct {
	line   int
	values [numFields]value
	used   []field
}

type value struct {
	text string
	from *column
}

func (r *row) reset(line int) {
	for _, f := range r.used {
		r.values[f] = value{}
	}
	r.line, r.used = line, r.used[:0]
}

func (r *row) text(f field) string { return r.values[f].text }
func (r *row) has(f field) bool    { return r.values[f].from != nil }

func (r *row) hasAny(fields ...field) bool { return slices.ContainsFunc(fields, r.has) }

// is reports whether f says yes.
func (r *row) is(f field) bool {
	if !r.has(f) {
		return false
	}
	yes, _ := cell.Bool(r.text(f))
	return yes
}

// put takes a cell, which may hold JSON.
func (r *row) put(l *layout, col *column, text string) {
	if text == "" {
		return
	}
	if !l.format.own || !isText[col.field] {
		if first, last := text[0], text[len(text)-1]; first-'!' > '~'-'!' || last-'!' > '~'-'!' {
			text = strings.TrimSpace(text)
		}
		if text != "" && text[0] == '"' && gjson.Valid(text) { // Langfuse writes every cell as JSON
			text = strings.TrimSpace(gjson.Parse(text).Str)
		}
		if cell.IsNull(text) && (col.field != fThinking && col.field != fEffort || text != "none") {
			return
		}
	}
	if col.nest && (text[0] == '{' || text[0] == '[') {
		if r.putMembers(l, col, gjson.Parse(text)); col.field != fError {
			return
		}
	}
	switch v := &r.values[col.field]; {
	case col.field == noField:
	case v.from == nil:
		*v, r.used = value{text, col}, append(r.used, col.field)
	case col.rank < v.from.rank:
		*v = value{text, col}
	}
}

// putMembers takes an object, or OTLP's list of keys and values.
func (r *row) putMembers(l *layout, parent *column, object gjson.Result) {
	isList := object.IsArray()
	object.ForEach(func(key, v gjson.Result) bool {
		if isList {
			key, v = v.Get("key"), v.Get("value")
		}
		if key.Str == "" {
			return true
		}
		switch col := l.member(parent, key.Str); {
		case col.field == noField && !col.nest:
		case isList, v.Type == gjson.JSON && (!col.nest && !keepsJSON(col.field) || col.field.isDuration() && v.Get("unit").Exists()):
			r.put(l, col, unwrap(v, col.field))
		default:
			r.put(l, col, textOf(v))
		}
		return true
	})
}

func keepsJSON(f field) bool {
	return f == fTags || f == fEdits || f == fClockEvents || f == fAttempts || f == fDetail || f == fError
}

// textOf leaves a number as it is written, since a float64 cannot hold a time in nanoseconds.
func textOf(v gjson.Result) string {
	switch v.Type {
	case gjson.Null:
		return ""
	case gjson.String:
		return v.Str
	}
	return v.Raw
}

// unwrap returns the value inside {"value": 1.2, "unit": "s"}, OTLP's
// {"intValue": 3} or ["stop"]. Other structures are never taken for a label,
// since they may hold a prompt.
func unwrap(v gjson.Result, f field) string {
	var unit string
	for range 4 { // as deep as OTLP's arrays go
		if v.Type != gjson.JSON {
			return textOf(v) + unit
		}
		var inner gjson.Result
		v.ForEach(func(key, member gjson.Result) bool {
			switch name := strings.ToLower(key.Str); {
			case name == "unit" && f.isDuration():
				unit = member.Str
			case !inner.Exists() && (name == "" || name == "values" || name == "$date" || strings.HasSuffix(name, "value")):
				inner = member
			}
			return true
		})
		if !inner.Exists() {
			break
		}
		v = inner
	}
	switch {
	case v.Type != gjson.JSON:
		return textOf(v) + unit
	case f.isDuration() || f.isInstant():
		return v.Raw // which is then reported
	}
	return ""
}

// implied is where a value comes from that a format's other columns imply.
var implied = &column{}

// assume gives f a value, unless it has one.
func (r *row) assume(f field, text string) {
	if !r.has(f) {
		r.values[f], r.used = value{text, implied}, append(r.used, f)
	}
}

func (r *row) drop(f field) {
	r.values[f], r.used = value{}, slices.DeleteFunc(r.used, func(used field) bool { return used == f })
}
