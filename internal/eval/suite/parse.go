package suite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hourgate/hourgate/internal/ingest/rows"
)

// A budget bounds what aliases and references may expand to.
type budget struct{ size int }

func (b *budget) spend(p place, text string, depth int) error {
	const perValue = 64
	b.size += perValue + len(text)
	switch {
	case depth > maxDepth:
		return fmt.Errorf("%s: values are nested more than %d deep, or one refers to itself", p, maxDepth)
	case b.size > maxExpanded:
		return fmt.Errorf("%s: with its aliases and references written out, the suite is over %d MiB", p, maxExpanded>>20)
	}
	return nil
}

var yamlFault = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// parse reads JSON or YAML. Several documents make a list.
func parse(file string, text []byte) (*node, error) {
	if json.Valid(text) { // YAML's parser refuses some of JSON's escapes
		return parseJSON(place{file, 1}, text)
	}
	all, b := &node{place: place{file, 1}, kind: listKind}, new(budget)
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, errors.New(file + strings.Replace(yamlFault.ReplaceAllString(err.Error(), ":$1: "), "::", ":", 1))
		}
		n, err := b.fromYAML(file, document.Content[0], 0)
		if err != nil {
			return nil, err
		}
		if !n.absent() {
			all.items = append(all.items, n)
		}
	}
	switch len(all.items) {
	case 0:
		return nil, fmt.Errorf("%s: the file is empty", file)
	case 1:
		return all.items[0], nil
	}
	return all, nil
}

func (b *budget) fromYAML(file string, y *yaml.Node, depth int) (*node, error) {
	n := &node{place: place{file, y.Line}, kind: listKind}
	if err := b.spend(n.place, y.Value, depth); err != nil {
		return nil, err
	}
	switch y.Kind {
	case yaml.AliasNode:
		return b.fromYAML(file, y.Alias, depth+1)
	case yaml.ScalarNode:
		return scalar(n.place, y), nil
	}
	for _, child := range y.Content {
		item, err := b.fromYAML(file, child, depth+1)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	if y.Kind == yaml.MappingNode {
		return pair(n)
	}
	return n, nil
}

func scalar(p place, y *yaml.Node) *node {
	switch y.ShortTag() {
	case "!!null":
		return &node{place: p, kind: nullKind}
	case "!!int", "!!float", "!!bool":
		var v any
		if isJSON(y.Value) {
			return &node{place: p, text: y.Value}
		}
		// A leading zero is octal to this parser alone, and more likely starts a code.
		if octal := len(y.Value) > 1 && y.Value[0] == '0' && y.Value[1] >= '0' && y.Value[1] <= '9'; !octal && y.Decode(&v) == nil {
			if text, err := json.Marshal(v); err == nil {
				return &node{place: p, text: string(text)}
			}
		}
	}
	return textAt(p, y.Value)
}

// pair makes a map of a list that has keys and values by turns, with YAML's merges made.
func pair(flat *node) (*node, error) {
	own, seen := &node{place: flat.place, kind: mapKind}, map[string]bool{}
	var bases []*node
	for kv := range slices.Chunk(flat.items, 2) {
		switch key := kv[0]; {
		case key.is(mapKind) || key.is(listKind):
			return nil, fmt.Errorf("%s: a key must be text; put quotes around a value that starts with {{", key.place)
		case key.text == "<<":
			bases = append(bases, kv[1].each()...)
		case seen[key.text]:
			return nil, fmt.Errorf("%s: %q is given twice", key.place, key.text)
		default:
			seen[key.text] = true
			own.add(key, kv[1])
		}
	}
	if bases == nil {
		return own, nil
	}
	slices.Reverse(bases)
	merged := overlay(append(bases, own)...)
	merged.place = own.place
	return merged, nil
}

// parseJSON reads one value that starts at a place.
func parseJSON(start place, text []byte) (*node, error) {
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		start.line += bytes.Count(text[:min(len(text), int(syntax.Offset))], []byte("\n"))
		return nil, fmt.Errorf("%s: not valid JSON: %w", start, syntax)
	}
	r := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(text)), place: start, text: text}
	r.UseNumber()
	return r.value(0)
}

type jsonReader struct {
	*json.Decoder
	place
	budget
	text    []byte
	counted int64 // bytes whose lines are in place
}

func (r *jsonReader) value(depth int) (*node, error) {
	token, err := r.Token()
	r.line += bytes.Count(r.text[r.counted:r.InputOffset()], []byte("\n"))
	r.counted = r.InputOffset()
	if err = cmp.Or(err, r.spend(r.place, "", depth)); err != nil {
		return nil, err
	}
	n := &node{place: r.place}
	switch token := token.(type) {
	case nil:
		n.kind = nullKind
	case string:
		n.kind, n.text = textKind, token
	case json.Delim:
		for n.kind = listKind; r.More(); {
			item, err := r.value(depth + 1)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
		}
		if _, err := r.Token(); err != nil || token == '[' {
			return n, err
		}
		return pair(n)
	default:
		n.text = fmt.Sprint(token)
	}
	return n, nil
}

func parseLines(path string, text []byte) (*node, error) {
	all := &node{place: place{path, 1}, kind: listKind}
	objects, err := rows.NewObjects(bytes.NewReader(text), "tests")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for {
		line, object, err := objects.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, line, err)
		}
		item, err := parseJSON(place{path, line}, object)
		if err != nil {
			return nil, err
		}
		if all.items = append(all.items, item); len(all.items) > maxTests {
			return nil, fmt.Errorf("%s: there are more than %d rows", path, maxTests)
		}
	}
}
