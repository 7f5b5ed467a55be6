package upstream

import (
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/hourgate/hourgate/internal/wire"
)

// A Sink receives a reply as it arrives.
type Sink interface {
	// Header returns the reply's header, to be filled in before Head.
	Header() http.Header
	// Head comes first, and once.
	Head(status int)
	// Send delivers the head and p now. It must not keep p.
	Send(p []byte) error
}

// An Outlet is the sink of one attempt, of which a call may have several.
type Outlet interface {
	Sink
	// Begun, FirstToken and FirstAnswer are called when those come, whether or not they
	// are passed on. An attempt has begun with its first token or sign of thinking.
	Begun()
	FirstToken()
	FirstAnswer()
	// Claim comes before any use of the Sink. It reports whether this attempt is
	// the one that the client gets.
	Claim() bool
	// Ending comes before a Send that may be the reply's last.
	Ending()
}

// ErrLost is the cause with which an attempt is cancelled when another answers first.
var ErrLost = errors.New("another attempt answered first")

// maxHeld bounds a stream's opening events and thinking. Responses opens with the
// instructions and tools, twice, and a token of thinking can be an event of 300 bytes.
const maxHeld = 8 << 20

// pass sends p on, unless the attempt may yet be replaced unseen.
func (a *attempt) pass(p []byte, hasToken bool) error {
	if a.holding {
		releases := wire.Token | wire.Hiding
		if a.call.HoldThinking {
			releases = wire.Answer
		}
		if !a.Reply.Seen.Has(releases) && !a.concluded() && len(a.held)+len(p) <= maxHeld {
			a.held = append(a.held, p...)
			return nil
		}
		a.holding = false
		if a.held != nil {
			p, a.held = append(a.held, p...), nil
		}
	}
	if len(p) == 0 {
		return nil
	}
	a.sentEvent = true
	return a.timers.excusing(func() error { return a.send(p) }, hasToken)
}

// withholds reports whether the provider has reported an error that the client
// need not see. One that blames the request is for the client to read.
func (a *attempt) withholds() bool {
	f := a.Reply.Fault
	if f == nil || a.Started {
		return false
	}
	// A translated error is given the status that the client's dialect has for it.
	return a.translation != nil || a.call.Hold && !f.IsCallers()
}

// A write that returns within minBlocked went straight to the socket, and the
// provider went on generating meanwhile.
const minBlocked = time.Millisecond

// send writes to the client, from when on the attempt cannot be replaced.
func (a *attempt) send(p []byte) error {
	if !a.Started {
		if !a.out.Claim() {
			return ErrLost
		}
		a.Started = true
		maps.Copy(a.out.Header(), a.Header)
		a.out.Head(int(a.Status.V))
	}
	if a.concluded() {
		a.out.Ending()
	}
	before := time.Since(a.start)
	err := a.out.Send(p)
	if took := time.Since(a.start) - before; took >= minBlocked {
		a.blocked += took
	}
	if err != nil {
		return errClientGone
	}
	return nil
}
