package suite

import (
	"net/url"
	"strconv"
	"strings"
)

// resolve returns n with what each $ref points to in its place. Root is the document, or nil if n is.
func (l *loader) resolve(n, root *node, depth int) *node {
	if n == nil {
		return nil
	}
	if l.size > maxExpanded || !l.check(l.spend(n.place, n.text, depth)) {
		l.size = maxExpanded + 1 // or each other branch of a loop would be tried
		return &node{place: n.place, kind: nullKind}
	}
	if root == nil {
		root = n
	}
	if ref := n.get("$ref"); ref.is(textKind) {
		if target, document := l.follow(ref, root); target != nil {
			if target = l.resolve(target, document, depth+1); !target.is(mapKind) {
				return target
			}
			return overlay(target, l.resolve(n.without("$ref"), root, depth))
		}
	}
	return n.rebuilt(func(item *node) *node { return l.resolve(item, root, depth+1) })
}

// follow returns what a reference points to, and its document. One that points within a JSON Schema is the schema's own.
func (l *loader) follow(ref, root *node) (target, document *node) {
	file, pointer, _ := strings.Cut(ref.text, "#")
	switch {
	case strings.Contains(file, "://") && !ref.isFile():
		return nil, nil
	case file != "":
		for _, path := range l.paths(textAt(ref.place, file)) {
			root = l.fileData(ref, path)
		}
	case root.get("prompts") == nil && root.get("assertionTemplates") == nil, pointer == "":
		return nil, nil
	}
	target = root
	for _, step := range strings.Split(pointer, "/")[1:] {
		if plain, err := url.PathUnescape(step); err == nil {
			step = strings.NewReplacer("~1", "/", "~0", "~").Replace(plain)
		}
		if i, err := strconv.Atoi(step); err == nil && target.is(listKind) && i >= 0 && i < len(target.items) {
			target = target.items[i]
		} else {
			target = target.get(step)
		}
	}
	if target == nil && strings.HasPrefix(pointer, "/assertionTemplates/") {
		l.fail(ref, "%s points to nothing", ref.text)
	}
	return target, root
}
