package config

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

//go:embed schema_keys.yaml
var keysYAML []byte

// A note is what the schema says of a key, beyond what its Go type does.
type note struct {
	Says     string    `yaml:"says"`
	Form     string    `yaml:"form"` // of a plain string that is checked later
	Range    []float64 `yaml:"range"`
	Required bool      `yaml:"required"`
	Needs    []string  `yaml:"needs"` // beside it
}

// UnmarshalYAML takes a bare description too.
func (n *note) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&n.Says)
	}
	type plain note
	return node.Decode((*plain)(n))
}

// A shape is a JSON Schema, of draft 7, which editors know best.
type shape struct {
	Draft       string              `json:"$schema,omitempty"`
	Title       string              `json:"title,omitempty"`
	Description string              `json:"description,omitempty"`
	Ref         string              `json:"$ref,omitempty"`
	AllOf       []*shape            `json:"allOf,omitempty"`
	AnyOf       []*shape            `json:"anyOf,omitempty"`
	Type        []string            `json:"type,omitempty"`
	Enum        []string            `json:"enum,omitempty"`
	Examples    []string            `json:"examples,omitempty"`
	Pattern     string              `json:"pattern,omitempty"`
	Minimum     *float64            `json:"minimum,omitempty"`
	Maximum     *float64            `json:"maximum,omitempty"`
	Items       *shape              `json:"items,omitempty"`
	Required    []string            `json:"required,omitempty"`
	Needs       map[string][]string `json:"dependencies,omitempty"`
	Others      json.RawMessage     `json:"additionalProperties,omitempty"`
	Properties  map[string]*shape   `json:"properties,omitempty"`
	Definitions map[string]*shape   `json:"definitions,omitempty"`
}

// Schema returns a JSON Schema of the config, for editors. It follows the types that [Parse]
// fills, as Parse does, so it knows each key's shape but not how keys bear on each other.
func Schema() ([]byte, error) {
	s := schemaWriter{forms: forms(), defined: map[string]*shape{}}
	if err := yaml.Unmarshal(keysYAML, &s.notes); err != nil {
		return nil, fmt.Errorf("schema_keys.yaml: %w", err)
	}
	root := s.object(reflect.TypeFor[Config]())
	root.Draft, root.Title, root.Definitions = "http://json-schema.org/draft-07/schema#", "Hourgate's config", s.defined
	for owner, notes := range sorted(s.notes) {
		for key := range sorted(notes) {
			if !slices.Contains(s.noted, owner+"."+key) {
				s.fail("schema_keys.yaml describes %s.%s, which is no key", owner, key)
			}
		}
	}
	return layOut(root), errors.Join(s.faults...)
}

type schemaWriter struct {
	notes   map[string]map[string]note // by Go type, and then by key
	noted   []string
	forms   map[string]*shape
	defined map[string]*shape
	faults  []error
}

func (s *schemaWriter) fail(format string, args ...any) {
	s.faults = append(s.faults, fmt.Errorf(format, args...))
}

func (s *schemaWriter) define(name string, as *shape) *shape {
	s.defined[name] = as
	return &shape{Ref: "#/definitions/" + name}
}

// value has the cases of [walker.value].
func (s *schemaWriter) value(t reflect.Type, n note) *shape {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return s.value(t.Elem(), n)
	case reflect.PointerTo(t).Implements(reflect.TypeFor[textOrKeys]()):
		return &shape{AnyOf: []*shape{s.form(cmp.Or(n.Form, t.Name())), s.define(t.Name(), s.object(t))}}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return s.form(t.Name())
	case kind == reflect.Struct:
		return s.define(t.Name(), s.object(t))
	case kind == reflect.Map:
		return &shape{Type: []string{"object", "null"}, Others: compact(s.value(t.Elem(), n))}
	case kind == reflect.Slice:
		item := s.value(t.Elem(), n)
		return &shape{AnyOf: []*shape{{Type: []string{"array"}, Items: item}, item}}
	case n.Range != nil:
		limited := *s.forms[kind.String()]
		limited.Minimum, limited.Maximum = &n.Range[0], &n.Range[1]
		return &limited
	default:
		return s.form(cmp.Or(n.Form, kind.String()))
	}
}

func (s *schemaWriter) form(name string) *shape {
	if s.forms[name] == nil {
		s.fail("schema_forms.go does not say how a %s is written", name)
	}
	return s.define(name, s.forms[name])
}

func (s *schemaWriter) object(t reflect.Type) *shape {
	object := &shape{Type: []string{"object", "null"}, Others: json.RawMessage("false"), Properties: map[string]*shape{}, Needs: map[string][]string{}}
	for key, index := range sorted(fieldsOf(t)) {
		owner := t
		if len(index) > 1 {
			owner = t.FieldByIndex(index[:len(index)-1]).Type
		}
		n := s.notes[owner.Name()][key]
		if s.noted = append(s.noted, owner.Name()+"."+key); n.Says == "" {
			s.fail("schema_keys.yaml does not describe %s.%s", owner.Name(), key)
		}
		property := s.value(t.FieldByIndex(index).Type, n)
		if property.Ref != "" { // draft 7 ignores what stands beside a reference
			property = &shape{AllOf: []*shape{property}}
		}
		property.Description, object.Properties[key] = n.Says, property
		if n.Needs != nil {
			object.Needs[key] = n.Needs
		}
		if n.Required && (owner == t || t.Name() != "Band") { // a band may have a factor in place of rates
			object.Required = append(object.Required, key)
		}
	}
	return object
}

func compact(s *shape) []byte {
	text, _ := json.Marshal(s) // its numbers are finite
	return text
}

// layOut gives each key and each form a line.
func layOut(s *shape) []byte {
	own := *s
	own.Properties, own.Definitions = nil, nil
	text := bytes.TrimSuffix(compact(&own), []byte("}"))
	for _, group := range []struct {
		name    string
		members map[string]*shape
	}{{"properties", s.Properties}, {"definitions", s.Definitions}} {
		var lines [][]byte
		for _, name := range slices.Sorted(maps.Keys(group.members)) {
			line := fmt.Appendf(nil, "%q: %s", name, layOut(group.members[name]))
			lines = append(lines, bytes.ReplaceAll(line, []byte("\n"), []byte("\n  ")))
		}
		if lines != nil {
			text = fmt.Appendf(text, ",%q:{\n  %s\n}", group.name, bytes.Join(lines, []byte(",\n  ")))
		}
	}
	return append(text, '}')
}
