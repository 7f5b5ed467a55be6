// Package wire holds what the providers' APIs have in common. Each dialect has
// a package beneath it. They look into requests and replies without decoding
// them, so that bytes can pass unchanged.
package wire

import (
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
	"github.com/hourgate/hourgate/internal/wire/sse"
)

// A Dialect is one provider API.
type Dialect interface {
	// Describe returns what a record says of a request.
	Describe(*Request) Description
	// Address returns the request as the target must receive it.
	Address(*Request, Target) Outgoing
	// NewReader returns a Reader that puts what it finds into the Reply.
	NewReader(*Reply) Reader
	// ErrorBody returns the body of a reply with which Hourgate refuses or fails.
	ErrorBody(*Error) []byte
}

// A Reader follows one successful reply.
type Reader interface {
	// Event reads the next event of a stream. It keeps none of its bytes.
	Event(sse.Event)
	// Body reads the whole of a reply that was not streamed.
	Body(gjson.Result)
	// ErrorEvent returns the event that ends this stream with an error.
	ErrorEvent(*Error) []byte
}

// A Description is what can be said of a request without keeping its prompt.
type Description struct {
	Effort     string
	PrefixHash string
}

// A Target is what a dialect needs to know of where a request goes.
type Target struct {
	Model    string
	AskUsage bool // its streams count tokens only if asked to
}

// Outgoing is a request on its way to a provider.
type Outgoing struct {
	Path  string   // after the provider's base URL
	Body  [][]byte // in pieces, most of which are the client's own bytes
	Edits []string
	// HideUsage is set if Hourgate asked for a usage chunk and the client did not.
	HideUsage bool
}

// Peek returns a view of JSON that shares its memory. Use [Keep] for any text
// that must outlive data.
func Peek(data []byte) gjson.Result { return gjson.Parse(view(data)) }

func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Bytes returns the JSON that v is a view of, which must not be changed.
func Bytes(v gjson.Result) []byte { return unsafe.Slice(unsafe.StringData(v.Raw), len(v.Raw)) }

// Take steps over a value, and returns a view of it that has its place in what s skims.
func Take(s *jsonscan.Skimmer) (v gjson.Result) {
	raw := s.Skip()
	if len(raw) > 0 && raw[0] == '"' {
		v = gjson.Result{Type: gjson.String, Raw: view(raw), Str: jsonscan.Unquote(raw)}
	} else {
		v = Peek(raw)
	}
	v.Index = s.Pos() - len(raw)
	return v
}

// MaxName bounds a name or label that is stored, in bytes.
const MaxName = 256

// Keep copies v to dst, if it is text and not empty.
func Keep(dst *string, v gjson.Result) {
	if v.Str != "" && v.Str != *dst {
		*dst = Clip(v.Str)
	}
}

// Clip returns a copy of at most MaxName bytes of text, as valid UTF-8.
func Clip(text string) string {
	return strings.ToValidUTF8(strings.Clone(text[:min(len(text), MaxName)]), "")
}

// maxCount is far above any real count, and far below an overflow of sums.
const maxCount = 1e12

// Count copies v to dst, if it is a count of tokens.
func Count(dst *record.Opt[int64], v gjson.Result) {
	if v.Type == gjson.Number && v.Num >= 0 && v.Num < maxCount {
		*dst = record.Some(int64(v.Num))
	}
}
