package upstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream/direct"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
	"github.com/hourgate/hourgate/internal/wire/sse"
)

var unbuffered = []string{"no"}

// relayStream sends only whole events, so that an error can follow wherever the
// provider breaks off.
func (a *attempt) relayStream(body io.Reader) error {
	newScanner := sse.NewScanner
	if a.array {
		newScanner = sse.NewArrayScanner
	} else if a.Header["Content-Type"] == nil {
		a.Header.Set("Content-Type", eventStreamType)
	}
	events := newScanner(body)
	defer events.Close()
	events.Expect(direct.Arrived(a.response))
	a.Header["X-Accel-Buffering"] = unbuffered // or nginx holds events back
	a.assemble()
	if a.translation != nil {
		a.Header.Set("Content-Type", a.translation.ContentType())
	}
	if !a.holding && (a.translation == nil || a.translation.Streams()) {
		if err := a.send(nil); err != nil {
			return err
		}
	}
	return a.pump(events)
}

// pump reads, stamps and writes until the stream ends. It returns nil if the
// client has had the provider's last word, whatever became of either after that.
func (a *attempt) pump(events *sse.Scanner) error {
	for {
		told := a.concluded()
		readErr := events.Fill()
		at := a.now()
		var out []byte
		for ev, ok := events.Next(); ok; ev, ok = events.Next() {
			if a.read(ev, at) {
				out = join(out, ev.Raw)
			}
		}
		tooLong := errors.Is(readErr, sse.ErrTooLong)
		if readErr != nil && !tooLong {
			out = join(out, a.rest(events, at))
		}
		if a.translation != nil {
			out = a.takeTranslated(readErr != nil && !tooLong)
		}
		if a.withholds() {
			return nil
		}
		switch err := a.pass(a.discreet(out), a.watch.last == at); {
		case errors.Is(err, errClientGone):
			return unless(told, err)
		case err != nil:
			return err
		case tooLong:
			return readErr
		case readErr != nil:
			return unless(a.concluded(), fmt.Errorf("%w: %w", errCut, readErr))
		}
	}
}

// takeTranslated returns the client's events for those read since it was last called.
func (a *attempt) takeTranslated(atEnd bool) (out []byte) {
	out = a.translated
	if atEnd && a.Reply.Finished && a.Reply.Fault == nil {
		out = a.translation.End(out)
	}
	if len(out) > 0 && !a.translation.Streams() {
		a.Header["Content-Length"] = []string{strconv.Itoa(len(out))}
	}
	a.translated = out[:0]
	return out
}

func (a *attempt) concluded() bool { return a.Reply.Finished || a.Reply.Fault != nil }

func unless(fine bool, err error) error {
	if fine {
		return nil
	}
	return err
}

// join appends raw to out in the scanner's own buffer, where they already lie
// side by side unless an event between them was hidden.
func join(out, raw []byte) []byte {
	if out == nil {
		return raw
	}
	return append(out, raw...)
}

// read reads an event, and reports whether it is to be passed on.
func (a *attempt) read(ev sse.Event, at time.Duration) bool {
	if ev.Tail {
		return !a.hidLast
	}
	a.hidLast = false
	if a.payload(&ev) == nil {
		return true
	}
	before := a.Reply.Seen
	a.reader.Event(ev)
	a.hideFault()
	piece := a.Reply.Take()
	if piece.Has(wire.Token|wire.Hiding) && !before.Has(wire.Token|wire.Hiding) {
		a.out.Begun()
	}
	if piece.Has(wire.Answer) && !before.Has(wire.Answer) {
		a.out.FirstAnswer()
	}
	if piece.Has(wire.Token) && !a.watch.firstToken.Valid {
		a.out.FirstToken()
	}
	a.watch.observe(at, piece)
	a.timers.observe(piece.Signal)
	if a.translation != nil {
		ev.Data = a.discreet(ev.Data) // now, since a translation may spell a secret anew
		a.translated = a.translation.Event(a.translated, ev)
	}
	a.end = at
	a.hidLast = a.hideUsage && piece.Has(wire.Trailer)
	return !a.hidLast
}

// payload returns an event's data. Gemini sends some errors with no "data:".
func (a *attempt) payload(ev *sse.Event) []byte {
	if ev.Data == nil && a.call.Dialect == record.Gemini && bytes.HasPrefix(ev.Raw, []byte("{")) {
		ev.Data = ev.Raw
	}
	return ev.Data
}

// rest returns what is to be sent of an event that the stream ended inside.
func (a *attempt) rest(events *sse.Scanner, at time.Duration) []byte {
	ev, ok := events.Rest()
	framed, faultBefore := ev.Data != nil && !a.array, a.Reply.Fault
	if data := a.payload(&ev); !ok || data != nil && string(data) != "[DONE]" && jsonscan.Check(data) != nil {
		return nil
	}
	switch {
	case !a.read(ev, at) || !a.concluded():
		return nil
	case framed && a.Reply.Fault != faultBefore:
		return append(ev.Raw, "\n\n"...) // or clients would drop it, and see a clean end
	}
	return ev.Raw
}

// errorEvent returns what ends the client's stream with e.
func (a *attempt) errorEvent(e *wire.Error) []byte {
	switch {
	case a.translation != nil:
		return a.translation.Fail(nil, e)
	case !a.array:
		return a.reader.ErrorEvent(e)
	case a.sentEvent:
		return fmt.Appendf(nil, ",\r\n%s]", a.dialect.ErrorBody(e))
	}
	return fmt.Appendf(nil, "[%s]", a.dialect.ErrorBody(e))
}
