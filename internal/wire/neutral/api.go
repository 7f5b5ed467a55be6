package neutral

import (
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// An API is a dialect as its own package describes it. Package dialects lists them.
type API struct {
	Name record.Dialect
	Code Code
	// Reshaper may be nil. A plain request is then never streamed from the provider.
	Reshaper wire.Reshaper

	// Generator is the path at which a conversation is continued.
	Generator string
	// StreamGenerator and StreamQuery are set if a stream is asked for in the URL, and not in the body.
	StreamGenerator, StreamQuery string
	// Others are the other paths that name a model, with what runs there: "" for a count of tokens.
	Others map[string]record.Operation
	// TokenCount is the format of the reply to such a count, if the dialect has one.
	TokenCount string

	Terms Terms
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
