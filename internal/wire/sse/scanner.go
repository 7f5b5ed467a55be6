// Package sse cuts a streamed reply into events without changing a byte of it,
// so that a relay can look at each event and still pass on what it received.
package sse

import (
	"fmt"
	"io"
	"sync"
)

// MaxEvent is the size of the largest event.
const MaxEvent = 64 << 20

// ErrTooLong means that an event is larger than MaxEvent.
var ErrTooLong = fmt.Errorf("an event is over the limit of %d MiB", MaxEvent>>20)

// An Event is a piece of a stream. Joined, the Raw of all events is the stream.
type Event struct {
	Raw  []byte
	Name []byte
	Data []byte // nil for a comment or a blank line
	// Tail marks an LF that completes the CRLF which ended the previous event.
	// An event is not kept waiting for it, since CR alone also ends a line.
	Tail bool
}

// A framer finds the event at the start of pending. It is given the same bytes
// again, and more, until it finds one, and remembers how far it has looked.
type framer interface {
	next(pending []byte, atEOF bool) (Event, bool)
}

// A stream spends most of its life waiting for a token, so it holds a large
// buffer only while its reads fill a small one.
const smallSize, largeSize = 4 << 10, 64 << 10

var (
	smallBuffers = sync.Pool{New: func() any { return new([smallSize]byte) }}
	largeBuffers = sync.Pool{New: func() any { return new([largeSize]byte) }}
)

func newBuffer(size int) []byte {
	switch size {
	case smallSize:
		return smallBuffers.Get().(*[smallSize]byte)[:]
	case largeSize:
		return largeBuffers.Get().(*[largeSize]byte)[:]
	}
	return make([]byte, size)
}

func release(buf []byte) {
	switch len(buf) {
	case smallSize:
		smallBuffers.Put((*[smallSize]byte)(buf))
	case largeSize:
		largeBuffers.Put((*[largeSize]byte)(buf))
	}
}

// A Scanner alternates between one read and the events that it completed, so
// that a caller can stamp and flush once for each read.
type Scanner struct {
	r          io.Reader
	framer     framer
	buf        []byte
	start, end int // buf[start:end] is not yet part of an event
	behind     bool
	atEOF      bool
}

// NewScanner returns a Scanner of server-sent events.
func NewScanner(r io.Reader) *Scanner { return newScanner(r, new(lineFramer)) }

// NewArrayScanner returns a Scanner whose events are the objects of a JSON
// array, which is how Gemini streams unless it is asked for server-sent events.
func NewArrayScanner(r io.Reader) *Scanner { return newScanner(r, new(arrayFramer)) }

func newScanner(r io.Reader, f framer) *Scanner {
	return &Scanner{r: r, framer: f, buf: newBuffer(smallSize)}
}

// Expect says that n bytes are waiting. If they would fill most of a small buffer, the
// stream is ahead of its reader, and the next read has a large one.
func (s *Scanner) Expect(n int) { s.behind = n > smallSize/2 }

// Fill reads once, and invalidates earlier events. Even with an error, that
// read may have completed some.
func (s *Scanner) Fill() error {
	pending := s.buf[s.start:s.end]
	if len(pending) >= MaxEvent {
		return ErrTooLong
	}
	if size := s.nextSize(); size != len(s.buf) {
		old := s.buf
		s.buf = newBuffer(size)
		copy(s.buf, pending)
		release(old)
	} else if s.start > 0 {
		copy(s.buf, pending)
	}
	n, err := s.r.Read(s.buf[len(pending):])
	s.start, s.end = 0, len(pending)+n
	s.behind = s.end >= smallSize
	return err
}

// nextSize returns the size of the buffer for the next read.
func (s *Scanner) nextSize() int {
	switch pending := s.end - s.start; {
	case !s.behind:
		return smallSize
	case pending < largeSize:
		return largeSize
	case pending == len(s.buf):
		return min(4*pending, MaxEvent)
	}
	return len(s.buf)
}

// Next returns the next complete event among those read.
func (s *Scanner) Next() (Event, bool) {
	if s.start == s.end {
		return Event{}, false
	}
	ev, ok := s.framer.next(s.buf[s.start:s.end], s.atEOF)
	s.start += len(ev.Raw)
	return ev, ok
}

// Rest returns what the stream ended with after its last complete event, read
// as if it were one. Call it when Fill has failed and Next has no more.
func (s *Scanner) Rest() (Event, bool) {
	s.atEOF = true
	return s.Next()
}

// Close gives up the Scanner's buffer, and with it all events.
func (s *Scanner) Close() {
	release(s.buf)
	*s = Scanner{}
}
