package dialect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hourgate/hourgate/internal/sim/llm"
	"github.com/hourgate/hourgate/internal/sim/schema"
)

// maxNesting bounds the work of decoding, which reads a value once for each
// union or schema that holds it.
const maxNesting = 100

// decode reads a request's body. Fields that v lacks are ignored, since providers
// add some every month; those of another dialect are declared [foreign].
func decode(body []byte, v any) *llm.Error {
	switch {
	case !utf8.Valid(body):
		return llm.Invalid("", "the body is not UTF-8")
	case nesting(body) > maxNesting:
		return llm.Invalid("", "the body nests deeper than %d levels", maxNesting)
	}
	err := json.Unmarshal(body, v)
	if err == nil {
		return nil
	}
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return llm.Invalid("", "the body is not valid JSON: %v", err)
	case wrong.Field == "":
		return llm.Invalid("", "the body must be a JSON object")
	case wrong.Type == reflect.TypeFor[foreign]():
		return llm.Invalid(wrong.Field, "this API has no such parameter").Coded("unknown_parameter")
	}
	return llm.Invalid(wrong.Field, "a value of type %s does not belong here", wrong.Value).Coded("invalid_type")
}

func nesting(body []byte) int {
	depth, deepest, quoted := 0, 0, false
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest
}

// foreign is the type of a field that belongs to another dialect, and is refused.
type foreign struct{}

func (*foreign) UnmarshalJSON([]byte) error {
	return &json.UnmarshalTypeError{Type: reflect.TypeFor[foreign]()}
}

// A textOr is a string, or else a T.
type textOr[T any] struct {
	text  *string
	other T
}

func (u *textOr[T]) UnmarshalJSON(data []byte) error {
	switch {
	case data[0] != '"':
		return json.Unmarshal(data, &u.other)
	case bytes.IndexByte(data, '\\') >= 0:
		return json.Unmarshal(data, &u.text)
	}
	u.text = new(string(data[1 : len(data)-1])) // which has been checked, and is most of a prompt
	return nil
}

// A list is an array, or one item alone.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' || data[0] == 'n' {
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make(list[T], 1)
	return json.Unmarshal(data, &(*l)[0])
}

func present(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

// compact drops the spaces between a value's tokens, and keeps its order.
func compact(raw json.RawMessage) string {
	var buf bytes.Buffer
	_ = json.Compact(&buf, raw) // fails only if raw is empty
	return buf.String()
}

// firstError runs checks until one fails.
func firstError(checks ...func() *llm.Error) *llm.Error {
	for _, check := range checks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func missing(param string) *llm.Error {
	return llm.Invalid(param, "this field is required, and must not be empty").Coded("missing_required_parameter")
}

func unknownValue(param, value string) *llm.Error {
	return llm.Invalid(param, "%.80q is not a value that this field takes", value).Coded("invalid_value")
}

// within refuses a number that was sent and is out of its range.
func within[T int | float64](param string, value *T, low, high T) *llm.Error {
	if value != nil && (*value < low || *value > high) {
		return llm.Invalid(param, "%v is out of the range from %v to %v", *value, low, high).Coded("invalid_value")
	}
	return nil
}

const maxCount = 1<<31 - 1

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// lifetime reads the ttl of a cache entry or a window, which must be one of those allowed.
func lifetime(param, ttl string, allowed ...string) (time.Duration, *llm.Error) {
	if ttl != "" && !slices.Contains(allowed, ttl) {
		return 0, unknownValue(param, ttl)
	}
	d, _ := time.ParseDuration(ttl) // 0 if there is none
	return d, nil
}

// readSchema parses a schema, and holds it to strict if that is not nil.
func readSchema(param string, raw json.RawMessage, strict *schema.Strictness) (*schema.Schema, *llm.Error) {
	s, err := schema.Parse(raw)
	if err == nil && strict != nil && present(raw) {
		err = s.CheckStrict(*strict)
	}
	if err != nil {
		return nil, llm.Invalid(param, "invalid schema: %v", err).Coded("invalid_json_schema")
	}
	return s, nil
}

// A function is a tool that the model can call, as all dialects describe one.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"`
}

// tool checks a function against its dialect's rules for names and strict schemas.
func (f *function) tool(param string, name *regexp.Regexp, strict *schema.Strictness) (llm.Tool, *llm.Error) {
	if !name.MatchString(f.Name) {
		return llm.Tool{}, llm.Invalid(param+".name", "a tool's name must match %s", name).Coded("invalid_value")
	}
	if !f.Strict {
		strict = nil
	}
	s, err := readSchema(param, f.Parameters, strict)
	return llm.Tool{Name: f.Name, Definition: f.Description + compact(f.Parameters), Schema: s}, err
}

// result joins the text and marks of a tool's result into one part.
func result(id string, content []llm.Part) llm.Part {
	joined := llm.Part{Role: llm.User, Kind: llm.Result, ID: id}
	var text strings.Builder
	for _, p := range content {
		if p.Kind == llm.Text {
			text.WriteString(p.Text)
		}
		joined.Mark = cmp.Or(p.Mark, joined.Mark)
	}
	joined.Text = text.String()
	return joined
}
