package wire

import (
	"errors"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/wire/jsonbuild"
)

// A Reshaper turns a dialect's stream into its plain reply, and back. It keeps the fields that it does not know.
type Reshaper interface {
	// DiffersStreamed reports whether the stream of a plain request would not add up to its plain reply.
	DiffersStreamed(*Request, http.Header) bool
	// NewAssembler starts on the stream that answers a request.
	NewAssembler(*Request) Assembler
	// Unfold writes the events of a plain reply, which is a valid JSON object.
	Unfold(*jsonbuild.Events, gjson.Result)
}

// An Assembler puts the events of one stream together.
type Assembler interface {
	// Add takes an event's JSON object, and reports whether no other can follow.
	Add(kind string, event gjson.Result) (last bool)
	// Whole returns the reply, or says what is wrong with it.
	Whole(*Reply) (*jsonbuild.Value, error)
}

// ErrNoReply is what an Assembler says of a stream that gave it nothing.
var ErrNoReply = errors.New("it holds no reply")

// plainOnly are members that a provider refuses in a stream, or answers only in a
// plain reply. The first two it should refuse in a plain request, as it would have.
var plainOnly = []string{"stream", "stream_options", "background", "audio", "best_of", "use_beam_search", "prompt_logprobs", "echo"}

// HasPlainOnly reports whether r sets a member that OpenAI, Anthropic or a server that copies them treats differently in a stream.
func (r *Request) HasPlainOnly() bool {
	return slices.ContainsFunc(plainOnly, func(name string) bool { return IsSet(r.Get(name)) })
}

// IsSet reports whether v is there, and neither null nor false.
func IsSet(v gjson.Result) bool { return v.Type != gjson.Null && v.Type != gjson.False }
