package record

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/tidwall/gjson"
)

// encoding/json cannot write an empty string as null, and every call through the
// gateway pays for this code, so records are written here.

// MarshalJSON writes every field, with null for what was not observed.
func (r *Record) MarshalJSON() ([]byte, error) {
	return appendObject(nil, unsafe.Pointer(r), recordFields, true), nil
}

func appendObject(b []byte, base unsafe.Pointer, fields []field, nulls bool) []byte {
	b = append(b, '{')
	for i := range fields {
		start := len(b)
		b = append(b, fields[i].key...)
		named := len(b)
		b = appendValue(b, base, &fields[i], nulls)
		switch {
		case len(b) > named:
			b = append(b, ',')
		case nulls:
			b = append(b, "null,"...)
		default:
			b = b[:start]
		}
	}
	return closeWith(b, '}')
}

// appendValue appends f as JSON, or nothing if it is null.
func appendValue(b []byte, base unsafe.Pointer, f *field, nulls bool) []byte {
	switch f.kind {
	case textKind:
		if text := *member[string](base, f); text != "" {
			return appendText(b, text)
		}
	case boolKind:
		return strconv.AppendBool(b, *member[bool](base, f))
	case floatKind:
		return appendFloat(b, *member[float64](base, f))
	case timeKind:
		return append(member[time.Time](base, f).UTC().AppendFormat(append(b, '"'), timeLayout), '"')
	case optFloatKind:
		if v, ok := member[Opt[float64]](base, f).Get(); ok {
			return appendFloat(b, v)
		}
	case optIntKind:
		if v, ok := member[Opt[int64]](base, f).Get(); ok {
			return strconv.AppendInt(b, v, 10)
		}
	case optBoolKind:
		if v, ok := member[Opt[bool]](base, f).Get(); ok {
			return strconv.AppendBool(b, v)
		}
	case tagsKind:
		if tags := *member[map[string]string](base, f); len(tags) > 0 || nulls {
			return appendTags(b, tags)
		}
	case textsKind:
		if texts := *member[[]string](base, f); len(texts) > 0 || nulls {
			return appendList(b, texts, func(b []byte, s *string) []byte { return appendText(b, *s) })
		}
	case attemptsKind:
		if attempts := *member[[]Attempt](base, f); len(attempts) > 0 || nulls {
			return appendList(b, attempts, func(b []byte, a *Attempt) []byte {
				return appendObject(b, unsafe.Pointer(a), attemptFields, nulls)
			})
		}
	}
	return b
}

// unescaped is the ASCII that a string has as it is.
var unescaped = func() (set [256]bool) {
	for c := ' '; c <= '~'; c++ {
		set[c] = !strings.ContainsRune(`"\<>&`, c)
	}
	return set
}()

// appendText copies names and reasons whole, since they seldom need an escape.
func appendText(b []byte, text string) []byte {
	for i := range len(text) {
		if !unescaped[text[i]] {
			return gjson.AppendJSONString(b, text)
		}
	}
	return append(append(append(b, '"'), text...), '"')
}

// timeLayout is RFC 3339 of a fixed width, so that times sort as text.
const timeLayout = "2006-01-02T15:04:05.000000Z07:00"

func appendFloat(b []byte, f float64) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return b
	}
	return strconv.AppendFloat(b, f, 'f', -1, 64)
}

func appendTags(b []byte, tags map[string]string) []byte {
	b = append(b, '{')
	for _, k := range slices.Sorted(maps.Keys(tags)) {
		b = append(gjson.AppendJSONString(b, k), ':')
		b = append(gjson.AppendJSONString(b, tags[k]), ',')
	}
	return closeWith(b, '}')
}

func appendList[T any](b []byte, items []T, appendItem func([]byte, *T) []byte) []byte {
	b = append(b, '[')
	for i := range items {
		b = append(appendItem(b, &items[i]), ',')
	}
	return closeWith(b, ']')
}

// closeWith ends an object or array, over its trailing comma if it has one.
func closeWith(b []byte, closer byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, closer)
}
