package openapi

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/alert"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/jobs/openaibatch"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// named has the types that the written part of the file refers to. The rest are named for their packages.
var named = map[reflect.Type]string{
	reflect.TypeFor[record.Record]():                        "Record",
	reflect.TypeFor[record.Attempt]():                       "Attempt",
	reflect.TypeFor[jobs.View]():                            "Job",
	reflect.TypeFor[jobs.SetView]():                         "JobSet",
	reflect.TypeFor[openaibatch.File]():                     "File",
	reflect.TypeFor[openaibatch.List[*openaibatch.File]]():  "FileList",
	reflect.TypeFor[openaibatch.Deletion]():                 "FileDeletion",
	reflect.TypeFor[openaibatch.Batch]():                    "Batch",
	reflect.TypeFor[openaibatch.List[*openaibatch.Batch]](): "BatchList",
	reflect.TypeFor[alert.Data]():                           "AlertData",
	reflect.TypeFor[wire.OpenAIError]():                     "OpenAIError",
}

// A components is the schemas that have been asked for, as lines of YAML.
type components struct {
	t     *testing.T
	types map[string]reflect.Type
	text  map[string]string
}

func enum[T ~string](words ...T) string {
	return " {type: string, enum: [" + strings.Join(strings.Fields(strings.Trim(fmt.Sprint(words), "[]")), ", ") + "]}\n"
}

func newComponents(t *testing.T) *components {
	c := &components{t: t, types: map[string]reflect.Type{}, text: map[string]string{
		"Lane": enum(record.Lanes...), "Metric": enum(record.Metrics...), "Operation": enum(record.Operations...),
		"Outcome": enum(record.Outcomes...), "Source": enum(record.Sources...),
		"JobStatus": enum(jobs.Waiting, jobs.Running, jobs.Done, jobs.Failed, jobs.Cancelled),
	}}
	for t := range named {
		c.schema(t, false)
	}
	c.text["EndedJob"] = c.object(reflect.TypeFor[jobs.View](), "response", "expired")
	return c
}

func (c *components) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c.text)) {
		text.WriteString("    " + name + ":" + c.text[name])
	}
	return text.String()
}

func ref(kind, name string) string { return `{$ref: "#/components/` + kind + "/" + name + `"}` }

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// schema follows encoding/json, which writes a nil pointer, slice or map as null.
func (c *components) schema(t reflect.Type, null bool) string {
	typed := func(name, rest string) string {
		if null {
			name = "[" + name + `, "null"]`
		}
		return "{type: " + name + rest + "}"
	}
	element := func() string { // an hour with no figures may be nil, but a record or a job never is
		if t.Elem().Kind() == reflect.Pointer && named[t.Elem().Elem()] != "" {
			return c.schema(t.Elem().Elem(), false)
		}
		return c.schema(t.Elem(), false)
	}
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[json.RawMessage]():
		return "{}"
	case t == reflect.TypeFor[time.Time]():
		return typed("string", ", format: date-time")
	case t == reflect.TypeFor[jobs.Status]():
		return ref("schemas", "JobStatus")
	case t.Kind() == reflect.Pointer:
		return c.schema(t.Elem(), true)
	case strings.HasPrefix(t.String(), "record.Opt["):
		return c.schema(t.Field(0).Type, true)
	case t.Kind() == reflect.String, t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return typed("string", "")
	case t.Kind() == reflect.Bool:
		return typed("boolean", "")
	case zero.CanInt(), zero.CanUint():
		return typed("integer", "")
	case zero.CanFloat():
		return typed("number", "")
	case t.Kind() == reflect.Array:
		return typed("array", fmt.Sprintf(", minItems: %d, maxItems: %[1]d, items: %s", t.Len(), element()))
	case t.Kind() == reflect.Slice:
		null = true
		return typed("array", ", items: "+element())
	case t.Kind() == reflect.Map:
		null = true
		return typed("object", ", additionalProperties: "+element())
	case t.Kind() != reflect.Struct || t.Name() == "":
		c.t.Fatalf("%v has no schema", t)
	case null:
		return "{anyOf: [" + c.schema(t, false) + `, {type: "null"}]}`
	}
	return ref("schemas", c.define(t))
}

func (c *components) define(t reflect.Type) (name string) {
	home, own := capital(path.Base(t.PkgPath())), capital(t.Name())
	name = cmp.Or(named[t], home+strings.TrimPrefix(own, home))
	if other := c.types[name]; other == nil {
		c.types[name] = t
		c.text[name] = c.object(t)
	} else if other != t {
		c.t.Fatalf("%v and %v are both %s", t, other, name)
	}
	return name
}

func (c *components) object(t reflect.Type, without ...string) string {
	// A record writes itself, with null for empty text.
	isRecord := t == reflect.TypeFor[record.Record]() || t == reflect.TypeFor[record.Attempt]()
	var required, lines []string
	for _, f := range fieldsOf(t) {
		if slices.Contains(without, f.name) {
			continue
		}
		if !f.optional {
			required = append(required, f.name)
		}
		lines = append(lines, fmt.Sprintf("        %s: %s\n", f.name, c.schema(f.of, isRecord && f.of.Kind() == reflect.String && f.name != "id")))
	}
	return fmt.Sprintf("\n      type: object\n      required: [%s]\n      properties:\n%s", strings.Join(required, ", "), strings.Join(lines, ""))
}

type field struct {
	name     string
	of       reflect.Type
	optional bool
	depth    int
}

// fieldsOf lists a struct's members in JSON, where one hides any of its name that is embedded deeper.
func fieldsOf(t reflect.Type) (fields []field) {
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch inner := f.Type; {
		case f.Anonymous && name == "":
			// A nil pointer leaves its members out. The dashboard's own and an analysis's scope are always there.
			mayBeNil := inner.Kind() == reflect.Pointer && path.Base(t.PkgPath()) != "web" && inner != reflect.TypeFor[*source.Scope]()
			if inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			for _, e := range fieldsOf(inner) {
				fields = append(fields, field{e.name, e.of, e.optional || mayBeNil, e.depth + 1})
			}
		case f.IsExported() && name != "-":
			fields = append(fields, field{name: cmp.Or(name, f.Name), of: f.Type, optional: strings.Contains(options, "omit")})
		}
	}
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool {
		return slices.ContainsFunc(fields, func(other field) bool { return other.name == f.name && other.depth < f.depth })
	})
}
