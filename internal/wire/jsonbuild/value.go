// Package jsonbuild puts JSON together from the pieces of a stream, and writes the events of one.
package jsonbuild

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A Value is JSON that is being put together. It stays as the provider wrote it
// until something is added, so unknown fields, numbers and escapes are kept exactly.
// The zero value is null.
type Value struct {
	form form
	raw  string

	text    []byte   // of a string, still escaped: a surrogate pair may come in two pieces
	items   []*Value // of an array
	names   []string // of an object, in order
	members map[string]*Value
}

type form uint8

const (
	asWritten form = iota
	asText
	asArray
	asObject
)

// Of returns a copy of r.
func Of(r gjson.Result) *Value { return &Value{raw: strings.Clone(r.Raw)} }

// Raw returns the value that json spells.
func Raw(json string) *Value { return &Value{raw: json} }

// Set makes v a copy of r.
func (v *Value) Set(r gjson.Result) { *v = Value{raw: strings.Clone(r.Raw)} }

// SetRaw makes v the value that json spells.
func (v *Value) SetRaw(json string) { *v = Value{raw: json} }

// Written returns v's JSON if nothing has been added to it, and else "".
func (v *Value) Written() string { return v.raw }

// IsNull reports whether v is null.
func (v *Value) IsNull() bool { return v.form == asWritten && (v.raw == "" || v.raw == "null") }

// IsArray reports whether v is an array.
func (v *Value) IsArray() bool { return v.form == asArray || strings.HasPrefix(v.raw, "[") }

// Is reports whether v is the string r, written the same way.
func (v *Value) Is(r gjson.Result) bool {
	if v.form == asText {
		return r.Type == gjson.String && string(v.text) == r.Raw[1:len(r.Raw)-1]
	}
	return v.raw == r.Raw && v.raw != ""
}

// IsBlank reports whether v is null or the empty string.
func (v *Value) IsBlank() bool {
	return v.IsNull() || v.raw == `""` || v.form == asText && len(v.text) == 0
}

// Object makes v an object, and returns it.
func (v *Value) Object() *Value { return v.open(asObject) }

// Array makes v an array, and returns it.
func (v *Value) Array() *Value { return v.open(asArray) }

// Names lists the members of an object that has been put together.
func (v *Value) Names() []string { return v.names }

// Items lists those of an array that has been put together.
func (v *Value) Items() []*Value { return v.items }

// open gives v a form. What it held is kept, if it was of that kind.
func (v *Value) open(f form) *Value {
	if v.form == f {
		return v
	}
	held := gjson.Parse(v.raw)
	switch *v = (Value{form: f}); {
	case f == asText && held.Type == gjson.String:
		v.text = []byte(held.Raw[1 : len(held.Raw)-1])
	case f == asArray:
		for _, item := range Elements(held) {
			v.items = append(v.items, &Value{raw: item.Raw})
		}
	case f == asObject:
		v.members = map[string]*Value{}
		for name, member := range Members(held) {
			v.At(name).SetRaw(member.Raw)
		}
	}
	return v
}

// At returns a member, which it adds as null if there is none.
func (v *Value) At(name string) *Value {
	member := v.open(asObject).members[name]
	if member == nil {
		member, name = new(Value), strings.Clone(name)
		v.members[name], v.names = member, append(v.names, name)
	}
	return member
}

// Get returns a member, or a null that is no part of v.
func (v *Value) Get(name string) *Value {
	if member := v.open(asObject).members[name]; member != nil {
		return member
	}
	return new(Value)
}

// Push adds an item to an array, and returns the item.
func (v *Value) Push(item *Value) *Value {
	v.open(asArray)
	v.items = append(v.items, item)
	return item
}

// Last returns an array's last item, or nil.
func (v *Value) Last() *Value {
	if n := len(v.open(asArray).items); n > 0 {
		return v.items[n-1]
	}
	return nil
}

// Update takes r as the latest word on v. Chunks give null or "" for what they
// do not know, so those replace nothing.
func (v *Value) Update(r gjson.Result) {
	switch {
	case v.IsNull():
		v.Set(r)
	case r.IsObject():
		for name, member := range Members(r) {
			v.At(name).Update(member)
		}
	case r.Type != gjson.Null && r.Raw != `""` && r.Raw != "[]" && r.Raw != v.raw:
		v.Set(r)
	}
}

// Extend takes r as the next piece of a string or a list.
func (v *Value) Extend(r gjson.Result) {
	switch {
	case r.Type == gjson.String:
		v.open(asText)
		v.text = append(v.text, r.Raw[1:len(r.Raw)-1]...)
	case r.IsArray():
		v.open(asArray)
		for _, item := range Elements(r) {
			v.Push(Of(item))
		}
	default:
		v.Update(r)
	}
}

// Append appends v as JSON.
func (v *Value) Append(dst []byte) []byte {
	switch v.form {
	case asText:
		return append(append(append(dst, '"'), v.text...), '"')
	case asArray:
		dst = append(dst, '[')
		for i, item := range v.items {
			dst = item.Append(comma(dst, i))
		}
		return append(dst, ']')
	case asObject:
		dst = append(dst, '{')
		for i, name := range v.names {
			dst = v.members[name].Append(append(gjson.AppendJSONString(comma(dst, i), name), ':'))
		}
		return append(dst, '}')
	}
	if v.raw == "" {
		return append(dst, "null"...)
	}
	return append(dst, v.raw...)
}

func (v *Value) String() string { return string(v.Append(nil)) }

func comma(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ',')
	}
	return dst
}

// Members yields nothing unless r is an object, whereas gjson would yield r itself.
func Members(r gjson.Result) func(func(string, gjson.Result) bool) {
	return func(yield func(string, gjson.Result) bool) {
		if r.IsObject() {
			r.ForEach(func(name, member gjson.Result) bool { return yield(name.Str, member) })
		}
	}
}

// Elements returns nothing unless r is an array.
func Elements(r gjson.Result) []gjson.Result {
	if !r.IsArray() {
		return nil
	}
	return r.Array()
}

// An Indexed is a list whose items arrive in pieces, each with its item's index.
type Indexed map[int64]*Value

// At returns an item, which it adds as null if there is none.
func (l *Indexed) At(index gjson.Result) *Value {
	if *l == nil {
		*l = Indexed{}
	}
	i := index.Int()
	if (*l)[i] == nil {
		(*l)[i] = new(Value)
	}
	return (*l)[i]
}

// List returns the items as an array.
func (l Indexed) List() *Value {
	list := &Value{form: asArray}
	for _, i := range slices.Sorted(maps.Keys(l)) {
		list.Push(l[i])
	}
	return list
}

// With returns an object in which some members, given as names and JSON, are
// replaced. It adds none.
func With(object gjson.Result, pairs ...string) *Value {
	v := Of(object)
	for pair := range slices.Chunk(pairs, 2) {
		v.Get(pair[0]).SetRaw(pair[1])
	}
	return v
}
