// Package reshape turns a stream into the plain reply of the same dialect, and
// a plain reply into its stream. Unlike a translation, it keeps the fields that
// it does not know.
package reshape

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/jsonbuild"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
	"github.com/hourgate/hourgate/internal/wire/sse"
)

var errNotJSON = errors.New("an event is not a JSON object")

// MaxStream bounds the data of a stream that is assembled.
const MaxStream = 256 << 20

// An assembly is the translation of a stream into a plain reply.
type assembly struct {
	wire.Assembler
	reply *wire.Reply
	then  wire.Translation
	size  int
	ended bool
	stuck bool // the fault is that it could not be assembled
}

// Assemble returns the translation of a stream that answers req, and which the
// dialect's reader is putting into reply. For a client of another dialect, then
// takes the plain reply as if the provider had sent that; otherwise it is nil.
// The dialect must have a Reshaper.
func Assemble(req *wire.Request, reply *wire.Reply, then wire.Translation) wire.Translation {
	return &assembly{Assembler: dialects.API(req.Dialect).Reshaper.NewAssembler(req), reply: reply, then: then}
}

func (*assembly) Streams() bool       { return false }
func (*assembly) ContentType() string { return "application/json" }

func (a *assembly) Event(dst []byte, ev sse.Event) []byte {
	data := bytes.TrimSpace(ev.Data)
	switch a.size += len(ev.Data); {
	case a.ended, a.reply.Fault != nil, len(data) == 0:
	case a.size > MaxStream:
		a.fail(fmt.Errorf("it is over the limit of %d MiB", MaxStream>>20))
	case string(data) == "[DONE]":
		if a.reply.Finished {
			return a.End(dst)
		}
	case data[0] != '{' || jsonscan.Check(data) != nil:
		a.fail(errNotJSON)
	default:
		event := wire.Peek(data)
		kind := event.Get("type").Str
		if kind == "" {
			kind = string(ev.Name)
		}
		if a.Add(kind, event) {
			return a.End(dst)
		}
	}
	return dst
}

func (a *assembly) End(dst []byte) []byte {
	if a.ended || a.reply.Fault != nil {
		return dst
	}
	a.ended = true
	reply, err := a.Whole(a.reply)
	if err != nil {
		a.fail(err)
		return dst
	}
	if a.then != nil {
		return a.then.Body(dst, reply.Append(nil))
	}
	return reply.Append(dst)
}

func (a *assembly) fail(err error) {
	a.reply.Fault, a.stuck = &wire.Fault{Message: "the provider's stream cannot be assembled: " + err.Error()}, true
}

func (a *assembly) Fault() *wire.Error {
	f := a.reply.Fault
	if a.stuck {
		return wire.Errorf(http.StatusBadGateway, "bad_reply", "%s", f.Message)
	}
	if a.then != nil {
		return a.then.Fault()
	}
	return Relay(f.HTTPStatus(), f)
}

// An assembly is made only once a stream has begun, and sends nothing of one that fails.

func (*assembly) Body(dst, body []byte) []byte                  { return append(dst, body...) }
func (*assembly) Fail(dst []byte, _ *wire.Error) []byte         { return dst }
func (*assembly) Refusal(status int, body []byte) (int, []byte) { return status, body }

// Relay returns a provider's error, for a client of the same dialect that cannot
// be given it in the form in which it came.
func Relay(status int, f *wire.Fault) *wire.Error {
	e := &wire.Error{Status: status, Code: f.Kind[strings.LastIndexByte(f.Kind, ' ')+1:], Message: f.Message, Relayed: true}
	if e.Code == "" {
		e.Code = "provider_error"
	}
	if e.Message == "" {
		e.Message, e.Relayed = fmt.Sprintf("the provider answered HTTP %d %s", status, http.StatusText(status)), false
	}
	return e
}

// Unfold returns the server-sent events of a plain reply, which must be a valid JSON object.
// It returns nil if the dialect has no Reshaper.
func Unfold(d record.Dialect, body []byte) []byte {
	var w jsonbuild.Events
	if reshaper := dialects.API(d).Reshaper; reshaper != nil {
		reshaper.Unfold(&w, wire.Peek(body))
	}
	return w.Out
}
