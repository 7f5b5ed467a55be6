package wire

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// AnthropicVersion is sent with a Messages request whose maker names none. Later ones refuse any temperature.
const AnthropicVersion = "2023-06-01"

// An Endpoint is a path of a provider's API to which a model's name is sent.
type Endpoint struct {
	Dialect record.Dialect
	// Operation is "" if no model runs, as when tokens are counted.
	Operation record.Operation
	// Path follows the base URL. If it starts with a colon, as ":countTokens" does, it is a method of "/models/NAME".
	Path string
}

// ModelInURL reports whether the URL, and not the body, names the model and asks for a stream.
func (e Endpoint) ModelInURL() bool { return strings.HasPrefix(e.Path, ":") }

// A Request is a client's body, checked, with its outermost members located.
type Request struct {
	Endpoint
	Model  string
	Stream bool
	Body   []byte

	members []member
	texts   jsonscan.Index
}

type member struct {
	name       string
	start, end int
}

const maxMembers = 1024

// Parse checks body and makes it r's. Unless the URL has given them, it also
// reads the model's name and whether to stream.
func (r *Request) Parse(body []byte) *Error {
	r.Body, r.members = body, make([]member, 0, 8)
	err := r.texts.Parts(body, func(p jsonscan.Part) bool {
		r.members = append(r.members, member{jsonscan.Unquote(p.Name), p.Start, p.End})
		return len(r.members) <= maxMembers
	})
	switch {
	case err != nil:
		return BadRequest("invalid_json", "the request body is not valid JSON: %v", err)
	case bytes.TrimSpace(body)[0] != '{':
		return BadRequest("invalid_json", "the request body must be a JSON object")
	case len(r.members) > maxMembers:
		return BadRequest("invalid_json", "the request body has more than %d fields", maxMembers)
	}
	// Parsers differ on which of two wins, so a provider could be sent another
	// model than the one that was routed and priced.
	for _, name := range []string{"model", "stream", "stream_options"} {
		if i := r.index(name); i >= 0 && slices.ContainsFunc(r.members[i+1:], named(name)) {
			return BadRequest("invalid_json", "the request body has %q twice", name)
		}
	}
	if !r.ModelInURL() {
		r.Model = strings.Clone(r.Get("model").Str)
		r.Stream = r.Operation == record.Generate && r.Get("stream").Type == gjson.True
	}
	if size := len(r.Model); size == 0 || size > MaxName || strings.ContainsFunc(r.Model, unicode.IsControl) {
		r.Model = Clip(r.Model)
		return BadRequest("invalid_model", "the request needs a \"model\": one line of 1 to %d bytes", MaxName)
	}
	return nil
}

func named(name string) func(member) bool {
	return func(m member) bool { return m.name == name }
}

func (r *Request) index(name string) int { return slices.IndexFunc(r.members, named(name)) }

// Raw returns the JSON of a member of the body, or nil.
func (r *Request) Raw(name string) []byte {
	if i := r.index(name); i >= 0 {
		return r.Body[r.members[i].start:r.members[i].end]
	}
	return nil
}

// Get returns a view of a member of the body.
func (r *Request) Get(name string) gjson.Result { return Peek(r.Raw(name)) }

// Members yields those of the body, in order.
func (r *Request) Members(yield func(name string, value []byte) bool) {
	for _, m := range r.members {
		if !yield(m.name, r.Body[m.start:m.end]) {
			return
		}
	}
}

// Texts returns the index by which a part of the body is skimmed quickly.
func (r *Request) Texts() *jsonscan.Index { return &r.texts }

// Instructions returns the system and developer messages that open a list.
func (r *Request) Instructions(list string) []byte {
	raw, end := r.Raw(list), 0
	s := r.texts.Skim(raw)
	for range s.Names {
		if role := r.roleOf(s.Skip()); role != "system" && role != "developer" {
			break
		}
		end = s.Pos()
	}
	return raw[:end]
}

func (r *Request) roleOf(message []byte) string {
	for name, value := range r.texts.Skim(message).Parts {
		if name == "role" && value[0] == '"' {
			return jsonscan.Unquote(value)
		}
	}
	return ""
}

// UsualOutput returns the cap on each answer and the number of answers, by the names that OpenAI and Anthropic
// give them. It reads all, since a server that has several dialects may take one's name in another.
func (r *Request) UsualOutput() (each, answers int64) {
	for _, name := range [...]string{"max_tokens", "max_completion_tokens", "max_output_tokens"} {
		each = max(each, r.Get(name).Int())
	}
	return each, r.Get("n").Int()
}

// PrefixHash names the stable start of a prompt, or returns "" if it has none.
func PrefixHash(parts ...[]byte) string {
	var h xxhash.Digest
	h.Reset()
	empty := true
	for _, p := range parts {
		if s := string(p[:min(len(p), 5)]); s != "" && s != "null" && s != "[]" && s != `""` {
			empty = false
			_, _ = h.Write(p)
		}
		_, _ = h.WriteString("\x00")
	}
	if empty {
		return ""
	}
	return hex.EncodeToString(h.Sum(make([]byte, 0, 8)))
}

// An Edit sets one member of a body.
type Edit struct {
	Member string
	Value  []byte
	Label  string // as the record lists it; the member's name if empty
}

// Rename returns the edit that puts model in the body, if one is needed.
func (r *Request) Rename(model string) []Edit {
	if model == r.Model {
		return nil
	}
	return []Edit{{Member: "model", Value: gjson.AppendJSONString(nil, model)}}
}

// Splice returns r with edits made. Every other byte stays as it was, and a new
// member goes last, so the provider's prompt cache sees no difference.
func (r *Request) Splice(edits []Edit) Outgoing {
	out := Outgoing{Path: r.Path, Body: make([][]byte, 0, 2*len(edits)+1)}
	from, end := 0, 0
	for _, m := range r.members {
		if i := slices.IndexFunc(edits, func(e Edit) bool { return e.Member == m.name }); i >= 0 {
			out.Body, from = append(out.Body, r.Body[from:m.start], edits[i].Value), m.end
		}
		end = m.end
	}
	for _, e := range edits {
		if r.index(e.Member) < 0 {
			added := append([]byte(`,"`+e.Member+`":`), e.Value...)
			out.Body, from = append(out.Body, r.Body[from:end], added), end
		}
		out.Edits = append(out.Edits, cmp.Or(e.Label, e.Member))
	}
	out.Body = append(out.Body, r.Body[from:])
	return out
}
