package suite

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A place is a file, and a line if one is known.
type place struct {
	file string
	line int
}

func (p place) String() string {
	if p.line == 0 {
		return p.file
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

type kind uint8

const (
	literalKind kind = iota // a number, true or false
	textKind
	listKind
	mapKind
	nullKind
)

// A node is a value of YAML, JSON or CSV that knows its place. Its methods take nil for a value that is absent.
type node struct {
	place
	kind  kind
	text  string  // a literal's is JSON
	keys  []*node // of a map
	items []*node // of a list, or a map's values
}

func textAt(p place, text string) *node { return &node{place: p, kind: textKind, text: text} }

func (n *node) is(k kind) bool { return n != nil && n.kind == k }
func (n *node) absent() bool   { return n == nil || n.kind == nullKind }

func (n *node) get(key string) *node {
	for k, v := range n.members() {
		if k.text == key && !v.absent() {
			return v
		}
	}
	return nil
}

func (n *node) members() iter.Seq2[*node, *node] {
	return func(yield func(key, value *node) bool) {
		for i := 0; n != nil && i < len(n.keys) && yield(n.keys[i], n.items[i]); {
			i++
		}
	}
}

// each returns a list's items, or any other value as a list of one.
func (n *node) each() []*node {
	switch {
	case n.absent():
		return nil
	case n.kind == listKind:
		return n.items
	}
	return []*node{n}
}

func (n *node) add(key, value *node) { n.keys, n.items = append(n.keys, key), append(n.items, value) }

// overlay returns a map with the members of all of layers, of which the later win.
func overlay(layers ...*node) *node {
	out, at := &node{kind: mapKind}, map[string]int{}
	for _, layer := range layers {
		for key, value := range layer.members() {
			out.place = layer.place
			if i, seen := at[key.text]; seen {
				out.keys[i], out.items[i] = key, value
			} else {
				at[key.text] = len(out.keys)
				out.add(key, value)
			}
		}
	}
	return out
}

// json keeps the order of members, which is part of a prompt and of a schema.
func (n *node) json() string {
	var b strings.Builder
	n.write(&b)
	return b.String()
}

func (n *node) write(b *strings.Builder) {
	switch {
	case n.absent():
		b.WriteString("null")
	case n.kind == literalKind:
		b.WriteString(n.text)
	case n.kind == textKind:
		b.WriteString(quote(n.text))
	default:
		brackets := "[]"
		if n.kind == mapKind {
			brackets = "{}"
		}
		b.WriteByte(brackets[0])
		for i, item := range n.items {
			if i > 0 {
				b.WriteByte(',')
			}
			if n.kind == mapKind {
				b.WriteString(quote(n.keys[i].text) + ":")
			}
			item.write(b)
		}
		b.WriteByte(brackets[1])
	}
}

func (n *node) set(key string, value *node) { n.add(textAt(n.place, key), value) }

// rebuilt returns a copy of n in which each item has been changed.
func (n *node) rebuilt(change func(*node) *node) *node {
	if n == nil || len(n.items) == 0 {
		return n
	}
	out := *n
	out.items = make([]*node, len(n.items))
	for i, item := range n.items {
		out.items[i] = change(item)
	}
	return &out
}

func (n *node) without(names ...string) *node {
	out := &node{place: n.place, kind: mapKind}
	for key, value := range n.members() {
		if !slices.Contains(names, key.text) {
			out.add(key, value)
		}
	}
	return out
}

func (n *node) say(format string, args ...any) string {
	if n == nil {
		return fmt.Sprintf(format, args...)
	}
	return n.String() + ": " + fmt.Sprintf(format, args...)
}
