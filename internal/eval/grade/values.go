package grade

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/hourgate/hourgate/internal/wire/neutral"
)

func starts(v json.RawMessage, c byte) bool {
	v = bytes.TrimSpace(v)
	return len(v) > 0 && v[0] == c
}

func isString(v json.RawMessage) bool { return starts(v, '"') }
func isList(v json.RawMessage) bool   { return starts(v, '[') }
func isObject(v json.RawMessage) bool { return starts(v, '{') }

// textOf returns a string's text, and any other value as compact JSON.
func textOf(v json.RawMessage) string {
	var text string
	if isString(v) && json.Unmarshal(v, &text) == nil {
		return text
	}
	var b bytes.Buffer
	if json.Compact(&b, v) != nil {
		return string(v)
	}
	return b.String()
}

func quote(text string) json.RawMessage { return encode(text) }

func encode(v any) json.RawMessage { return neutral.Encode(v) }

// maxReason bounds a reason, in bytes, since scripts and judges write some.
const maxReason = 1000

func brief(reason string) string {
	if len(reason) > maxReason {
		reason = reason[:maxReason] + "…"
	}
	return strings.ToValidUTF8(reason, "")
}

// maxRereads bounds the search for JSON, which can be quadratic: false starts may cover a text so many times over.
const maxRereads = 100

// objects returns the outermost JSON objects in a text, and whether the text ends inside one.
func objects(text string) (list []json.RawMessage, cut bool, err error) {
	budget := maxRereads * int64(len(text))
	for {
		i := strings.IndexByte(text, '{')
		if i < 0 {
			return list, cut, nil
		}
		text = text[i:]
		var object json.RawMessage
		err := json.NewDecoder(strings.NewReader(text)).Decode(&object)
		if err == nil {
			list, text = append(list, object), text[len(object):]
			continue
		}
		read := int64(len(text))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			read = syntax.Offset
		}
		if budget -= read; budget < 0 {
			return nil, false, errors.New("the text has too many unclosed objects to search")
		}
		cut, text = cut || errors.Is(err, io.ErrUnexpectedEOF), text[1:]
	}
}
