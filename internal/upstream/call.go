package upstream

import (
	"net/http"
	"strings"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream/cloud"
	"github.com/hourgate/hourgate/internal/wire"
)

// A Call is a request and the model that it is to be put to.
type Call struct {
	*wire.Request
	Header http.Header // the client's
	Query  string
	Model  string
	// Transcript, if set, gets the reply's text.
	Transcript *strings.Builder

	Timeouts config.Timeouts
	// Hold keeps a stream's opening events until its first token or sign of
	// thinking, so that another attempt can take its place.
	Hold bool
	// StreamUpstream asks for a stream even if the client is to have a plain reply.
	StreamUpstream bool
	// KeptAlive is set if the Outlet fills the reply's silences itself.
	KeptAlive bool
	// HoldThinking keeps its thinking too, until the answer begins.
	HoldThinking bool
	// Translate is set if the client speaks another dialect.
	Translate func(*wire.Reply) wire.Translation
	// Answer, if set, is read in place of making the call.
	Answer *Answer
}

// An Answer is a reply that came by another way, as in a batch's results.
type Answer struct {
	Status int
	Body   []byte
}

// A Refusal is a provider's reply with an error's status, in the client's dialect.
type Refusal struct {
	Status int
	Body   []byte
}

// A Result is how an attempt went.
type Result struct {
	record.Attempt
	Reply  wire.Reply
	Edits  []string
	Header http.Header // the provider's, as a client may have it

	// Refusal has not been passed on, since another attempt may follow.
	Refusal *Refusal
	// Failure is what went wrong, if the sink has not heard it from the provider.
	Failure *wire.Error
	// Started is set once the sink has had a head.
	Started bool
	// ErrorEvent is Failure as an event, if a stream was started.
	ErrorEvent []byte

	// GivenUp is set if Hourgate ended it while the provider may have been at work.
	GivenUp bool

	unsent        *cloud.Refusal // why it never left
	callsOwnLimit bool           // it ran out of the time that its caller allowed
}
