package config

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hourgate/hourgate/internal/catalog"
)

// maxValues bounds what a file's aliases can unfold to.
const maxValues = 500_000

// decode fills c from text. The YAML library parses; the tree is walked here so
// that variables are expanded, and every fault has its key's path and line.
func (s *source) decode(text []byte, c *Config) {
	dec := yaml.NewDecoder(bytes.NewReader(text))
	w := walker{source: s}
	for {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			s.syntaxFault(err, text)
			return
		case isNull(doc.Content[0]):
		case w.visited > 0:
			s.failAt(doc.Line, "", "a second YAML document starts here; a config is one document")
		default:
			w.value(doc.Content[0], reflect.ValueOf(c).Elem(), "")
		}
	}
}

var yamlPosition = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func (s *source) syntaxFault(err error, file []byte) {
	line := 1 // the library leaves out the first line's number
	if m := yamlPosition.FindStringSubmatch(err.Error()); m != nil && m[1] != "" {
		line, _ = strconv.Atoi(m[1])
	}
	text := "not valid YAML at or after this line: " + yamlPosition.ReplaceAllString(err.Error(), "")
	before, _, pasted := bytes.Cut(file, []byte("\u00a0"))
	switch {
	case strings.Contains(text, "unknown anchor"): // whose name may be a secret
		text = "not valid YAML: a value that starts with * names no anchor; put quotes around it"
	case pasted:
		text += fmt.Sprintf(" (line %d has a no-break space; type a plain one)", 1+bytes.Count(before, []byte("\n")))
	case bytes.Contains(file, []byte("```")):
		text += " (remove the ``` lines)"
	case strings.Contains(text, "expected ','"):
		text += ` (inside { } or [ ], put quotes around "${NAME}")`
	case strings.Contains(text, "cannot start any token"):
		text += " (indent with spaces, not tabs)"
	}
	s.failAt(line, "", text)
}

type walker struct {
	*source
	visited int
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func (w *walker) tooMany(n *yaml.Node) bool {
	if w.visited++; w.visited == maxValues {
		w.failAt(n.Line, "", fmt.Sprintf("the config holds more than %d values", maxValues))
	}
	return w.visited >= maxValues
}

// A textOrKeys is a struct that may also be written as a single value.
type textOrKeys interface{ alsoKeys() }

// value decodes n into v.
func (w *walker) value(n *yaml.Node, v reflect.Value, path string) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if w.tooMany(n) || isNull(n) {
		w.blank[path] = true
		return
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	_, isText := v.Addr().Interface().(encoding.TextUnmarshaler)
	if _, either := v.Addr().Interface().(textOrKeys); either && n.Kind != yaml.ScalarNode {
		isText = false
	}
	switch kind := v.Kind(); {
	case isText || kind != reflect.Struct && kind != reflect.Map && kind != reflect.Slice:
		if err := w.scalar(n, v); err != nil {
			w.failAt(n.Line, path, err.Error())
		}
	case kind == reflect.Slice:
		items := []*yaml.Node{n} // one value stands for a list of one
		if n.Kind == yaml.SequenceNode {
			items = n.Content
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			w.value(item, v.Index(i), w.itemPath(item, v, i, path))
		}
	default:
		w.mapping(n, v, path, 0)
	}
}

// itemPath numbers the bands of a price from 1, since each has keys that are checked later.
func (w *walker) itemPath(item *yaml.Node, list reflect.Value, i int, path string) string {
	if list.Type() == reflect.TypeFor[[]catalog.Band]() {
		path = bandPath(path, i)
		w.lines[path] = item.Line
	}
	return path
}

// mapping decodes n into the struct or map v, after any mappings that it merges.
func (w *walker) mapping(n *yaml.Node, v reflect.Value, path string, merges int) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if n.Kind != yaml.MappingNode || merges > 16 || w.tooMany(n) {
		choices := ""
		if v.Kind() == reflect.Struct {
			choices = "; its keys are " + strings.Join(slices.Sorted(maps.Keys(fieldsOf(v.Type()))), ", ")
		}
		w.failAt(n.Line, path, "want keys with values here, written as `key: value`"+choices)
		return
	}
	for i := 0; i < len(n.Content); i += 2 {
		if n.Content[i].Tag == "!!merge" {
			w.mapping(n.Content[i+1], v, path, merges+1)
		}
	}
	seen := map[string]int{}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if first, twice := seen[key.Value]; twice {
			w.failAt(key.Line, path, fmt.Sprintf("%q is already set on line %d", key.Value, first))
		} else if key.Tag != "!!merge" {
			w.member(key, n.Content[i+1], v, path)
		}
		seen[key.Value] = key.Line
	}
}

func (w *walker) member(key, n *yaml.Node, v reflect.Value, parent string) {
	path := strings.TrimPrefix(parent+"."+key.Value, ".")
	w.lines[path] = key.Line
	if v.Kind() == reflect.Map {
		// In `{Authorization:Bearer abc}` too, all is the key. A model's name may have a colon of its own.
		if name, _, glued := strings.Cut(strings.ReplaceAll(key.Value, "=", ":"), ":"); glued && isNull(n) && parent != "models" {
			w.failAt(key.Line, parent, fmt.Sprintf("put a colon and a space after %q", name))
			return
		}
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		item := reflect.New(v.Type().Elem()).Elem()
		w.value(n, item, path)
		v.SetMapIndex(reflect.ValueOf(key.Value), item)
		return
	}
	fields := fieldsOf(v.Type())
	index, known := fields[key.Value]
	// In `{secret:abc}` the whole of it is the key, and must not be quoted.
	name, _, glued := strings.Cut(strings.NewReplacer("=", ":", " ", ":").Replace(key.Value), ":")
	switch {
	case glued && fields[name] != nil:
		w.failAt(key.Line, parent, fmt.Sprintf("put a colon and a space after %q", name))
	case !known:
		w.failAt(key.Line, parent, fmt.Sprintf("unknown key %q%s", name, Suggest(name, maps.Keys(fields))))
	case w.wants(v.Type(), key.Value):
		w.value(n, v.FieldByIndex(index), path)
	}
}

func fieldsOf(t reflect.Type) map[string][]int {
	fields := map[string][]int{}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("yaml"), ","); name != "" && name != "-" {
			fields[name] = f.Index
		}
	}
	return fields
}

func (w *walker) scalar(n *yaml.Node, v reflect.Value) error {
	if n.Kind != yaml.ScalarNode {
		return errors.New("want a single value")
	}
	text, err := w.expand(n.Value)
	if err != nil {
		return err
	}
	text = strings.TrimSpace(text) // a secret read from a file ends in a newline
	switch p := v.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return p.UnmarshalText([]byte(text))
	case *bool:
		if (&yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(text)}).Decode(p) != nil {
			return errors.New("want true or false")
		}
	case *int64:
		if *p, err = strconv.ParseInt(text, 10, 64); err != nil || *p < 0 {
			return errors.New("want a whole number, 0 or more")
		}
	case *float64:
		if *p, err = strconv.ParseFloat(text, 64); err != nil || !(*p >= 0 && *p <= 1e9) {
			return errors.New("want a number from 0 to 1e9 with a decimal point and no unit, such as 0.25")
		}
	default:
		v.SetString(text)
	}
	return nil
}
