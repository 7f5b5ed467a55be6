package neutral

import (
	"net/http"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// An API is a dialect as its own package describes it. Package dialects lists them.
type API struct {
	Name  record.Dialect
	Owner string // the well-known provider whose API it is, if any
	Code  Code

	// Version starts the paths of its SDKs, as "/v1" does. Any dialect is served under any's.
	Version string
	// Generator is the path at which a conversation is continued. A body names its "model" and may set "stream",
	// unless its path starts with a colon: that is a method of "/models/NAME".
	Generator string
	// StreamGenerator and StreamQuery ask for a stream, if Generator is such a method.
	StreamGenerator, StreamQuery string
	// Others are the other paths that name a model, with what runs there: "" for a count of tokens.
	Others map[string]record.Operation

	// Output returns a request's cap on each answer's tokens and how many answers it asks for, or 0 for what it leaves open.
	Output func(*wire.Request) (each, answers int64)

	Headers Headers
	Terms   Terms

	// The rest may be left out.

	// Folders hold paths that name no model, and that only this dialect has.
	Folders []string
	Prompt  Prompt
	// TokenCount is the format of the reply to a count of tokens. With it, Hourgate estimates one that no target can give.
	TokenCount string
	// Models spells the lists of models that Hourgate gives. Without it, a request for one is refused.
	Models *Models
	// Reshaper lets a plain request be streamed from the provider.
	Reshaper wire.Reshaper
	// Keepalive returns the event that fills a silence. Where there is none, an SSE comment does.
	Keepalive func(*Silence) []byte
	// Sequence is the member that numbers a stream's events, with its quotes and colon.
	Sequence string
}

// Code is all that a dialect's package does: it relays its own calls, and translates requests and replies.
type Code interface {
	Codec
	// ReadRequest notes what does not translate in what it returns.
	ReadRequest(*wire.Request) *Request
	WriteRequest(*Request, *Target) []byte
}

// Terms are what a dialect's requests have a place for and what they refuse, whatever the model.
// Package translate fits a request to them.
type Terms struct {
	NeedsCap bool // on its output
	LeastCap int64

	// Thinking is set if it has knobs for that. Without Formats, an answer in JSON is asked for as a tool's call.
	Thinking, Formats bool

	TopK, Seed, Penalties bool
	MaxTemperature        float64 // 0 leaves it to the provider
	MaxStops              int     // 0 if it takes no stop strings

	RefusesBlank  bool // a text or a stop string that is only white space
	NeedsUserTurn bool // a system message cannot stand alone

	// A tool's result may be marked as an error, hold media, or be paired with its call by order.
	ResultErrors, ResultMedia, ResultsByOrder bool

	MaxCallID     int  // in bytes; 0 for any length
	PlainCallIDs  bool // of letters, digits, _ and - only
	UniqueCallIDs bool // over the whole conversation
	// ToolsStartWithLetter is set if a tool's name may not start with a digit or a hyphen.
	ToolsStartWithLetter bool
}

// A Prompt says where a request has its text. Without it, a conversation is followed only by its session.
type Prompt struct {
	List   string   // the member that holds the messages, each with a "role"
	System []string // the names of the member for the system prompt, if there is one
	// TextBlock is a block of a message's "content", up to its text. Without it, no note of the time is added.
	TextBlock string
}

// Models spells a dialect's descriptions of models, as values for encoding/json.
type Models struct {
	One  func(name string) any
	List func(models []any) any
}

// A Silence is a pause in a client's stream.
type Silence struct {
	Client    http.Header
	Begun     bool   // one of the provider's events has gone
	BlankLine string // how the provider ends an event
	Sequence  int64  // the number of its latest, if the API has a Sequence
}
