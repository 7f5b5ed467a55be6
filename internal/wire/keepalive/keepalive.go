// Package keepalive has what each dialect's clients can be sent while there is nothing to say.
package keepalive

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
	"github.com/hourgate/hourgate/internal/wire/neutral"
	"github.com/hourgate/hourgate/internal/wire/reshape"
)

// A Filler fills the silences of one reply.
type Filler interface {
	// ContentType is that of a reply which opens with a keepalive.
	ContentType() string
	// Beat returns a keepalive, which may go between any two parts of the reply.
	Beat() []byte
	// Follow takes each part, and returns it as it must be sent after the keepalives so far.
	Follow(part []byte) []byte
	// Fail takes the status and body of an error that came after a keepalive and
	// before any part. It returns what ends the reply, or nil if that must be aborted.
	Fail(status int, body []byte) []byte
}

// For returns the Filler for a client's request.
func For(r *wire.Request, header http.Header, query string) Filler {
	switch {
	case !r.Stream:
		return padding{}
	case (&neutral.Brief{Client: r, Query: query}).WantsArray():
		return &array{}
	}
	return &events{api: dialects.API(r.Dialect), Silence: neutral.Silence{Client: header, BlankLine: "\n\n"}}
}

const (
	jsonType   = "application/json"
	whiteSpace = " \t\r\n"
)

// padding is the white space that JSON allows before a plain reply.
type padding struct{}

func (padding) ContentType() string       { return jsonType }
func (padding) Beat() []byte              { return []byte("\n") }
func (padding) Follow(part []byte) []byte { return part }
func (padding) Fail(int, []byte) []byte   { return nil }

// An array is Gemini's stream in the form of one JSON array.
type array struct {
	opened bool // by a keepalive
	begun  bool // by the provider
}

func (*array) ContentType() string { return jsonType }

// Beat opens the array, since Google's Python clients refuse white space before it.
func (a *array) Beat() []byte {
	if a.opened || a.begun {
		return []byte("\n")
	}
	a.opened = true
	return []byte("[")
}

func (a *array) Follow(part []byte) []byte {
	start := bytes.TrimLeft(part, whiteSpace)
	if a.begun || len(start) == 0 {
		return part
	}
	switch a.begun = true; {
	case a.opened && start[0] == '[':
		return start[1:]
	case a.opened && start[0] == '{':
		return fmt.Appendf(nil, "%s]", start)
	}
	return part
}

func (*array) Fail(status int, body []byte) []byte {
	return append(dialects.For(record.Gemini).ErrorBody(readError(status, body)), ']')
}

// events are a stream of server-sent events.
type events struct {
	neutral.Silence
	api    *neutral.API
	filled bool // a keepalive has gone
}

func (*events) ContentType() string { return "text/event-stream" }

func (e *events) Beat() []byte {
	if e.filled = true; e.api.Keepalive != nil {
		if event := e.api.Keepalive(&e.Silence); event != nil {
			return event
		}
	}
	// With a blank line after it, older SDKs would see an event with no JSON.
	return []byte(": keepalive\n")
}

func (e *events) Follow(part []byte) []byte {
	if start := bytes.TrimLeft(part, whiteSpace); !e.Begun && e.filled && len(start) > 0 && jsonscan.Check(start) == nil {
		part = e.unfold(start)
	}
	e.Begun = e.Begun || bytes.Contains(part, []byte("data:"))
	if bytes.HasSuffix(part, []byte("\r\n")) {
		e.BlankLine = "\r\n\r\n"
	}
	if member := e.api.Sequence; member != "" {
		if i := bytes.LastIndex(part, []byte(member)); i >= 0 {
			e.Sequence = max(e.Sequence, wire.Peek(part[i+len(member):]).Int())
		}
	}
	return part
}

// unfold makes events of the one JSON value with which some servers answer a
// request for a stream, now that the client has been promised them.
func (e *events) unfold(body []byte) []byte {
	var reply wire.Reply
	switch e.api.Code.NewReader(&reply).Body(wire.Peek(body)); {
	case reply.Fault != nil:
		return e.Fail(reply.Fault.HTTPStatus(), body)
	case body[0] != '{':
		return e.errorEvent(wire.Errorf(http.StatusBadGateway, "bad_reply", "the provider's reply is neither a stream nor a JSON object"))
	}
	if events := reshape.Unfold(e.api.Name, body); events != nil {
		return events
	}
	return e.errorEvent(wire.Errorf(http.StatusBadGateway, "bad_reply", "the provider's reply is not a stream, and in %s none can be made of it", e.api.Name))
}

func (e *events) Fail(status int, body []byte) []byte { return e.errorEvent(readError(status, body)) }

func (e *events) errorEvent(why *wire.Error) []byte {
	event := e.api.Code.NewReader(new(wire.Reply)).ErrorEvent(why)
	if e.api.Name == record.Responses && (why.Code == wire.CodeOverflow || why.Code == wire.CodeUnpaid) {
		// Codex acts on these two only in a response that has failed, which is how OpenAI sends them.
		event = fmt.Appendf(event, "event: response.failed\n"+`data: {"type":"response.failed","sequence_number":1,`+
			`"response":{"object":"response","status":"failed","output":[],"error":%s}}`+"\n\n", wire.JSON(why.OpenAI()))
	}
	return event
}

// readError reads a body that is in the client's dialect, or not JSON at all.
func readError(status int, body []byte) *wire.Error {
	f := &wire.Fault{}
	if jsonscan.Check(body) == nil {
		f = wire.ReadFault(wire.Peek(body))
		f.Message = cmp.Or(wire.Peek(body).Get("error.message").Str, f.Message) // which was clipped for the record
	}
	return reshape.Relay(status, f)
}
