// Package jsonscan checks JSON and finds its parts in one pass, without
// decoding it. A prompt is nearly all string, so strings are what it is fast
// at; gjson's validator is slower and has no bound on nesting.
package jsonscan

import (
	"bytes"
	"errors"
	"fmt"
)

// MaxDepth is the deepest nesting that is accepted.
const MaxDepth = 512

// A Part is a member of an object or an element of an array.
type Part struct {
	Name       []byte // as written, with its quotes; nil in an array
	Start, End int    // of its value
}

// Check reports whether data is one JSON value.
func Check(data []byte) error {
	return Parts(data, func(Part) bool { return true })
}

// Parts checks data, and calls yield for each part of its outermost value.
// Once yield returns false the rest is not looked at. An error holds a position,
// and nothing of the text.
func Parts(data []byte, yield func(Part) bool) error {
	return (&scanner{data: data}).parts(yield)
}

// Parts is the function [Parts], and also makes x the index of data.
func (x *Index) Parts(data []byte, yield func(Part) bool) error {
	*x = Index{doc: data}
	return (&scanner{data: data, index: x}).parts(yield)
}

func (s *scanner) parts(yield func(Part) bool) error {
	data := s.data
	s.space()
	ok := s.value(0, yield)
	if s.space(); s.stopped || ok && s.pos == len(data) {
		return nil
	}
	switch {
	case s.tooDeep:
		return fmt.Errorf("it is nested more than %d deep", MaxDepth)
	case s.pos >= len(data):
		return fmt.Errorf("it ends too early, after %d bytes", len(data))
	case bytes.HasPrefix(data, []byte("\ufeff")), bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return errors.New("it starts with a byte order mark; send it as UTF-8 without one")
	}
	return fmt.Errorf("unexpected character at byte %d", s.pos+1)
}

// StringLength returns the length of the JSON string that starts data, with its
// quotes, or 0 if none does.
func StringLength(data []byte) int {
	if s := (scanner{data: data}); s.peek() == '"' && s.text() {
		return s.pos
	}
	return 0
}

// A scanner's methods each step over one thing, and report whether it was valid.
type scanner struct {
	data             []byte
	pos              int
	tooDeep, stopped bool
	index            *Index // may be nil
}

// peek returns the next byte, or 0 at the end, which no rule accepts.
func (s *scanner) peek() byte {
	if s.pos < len(s.data) {
		return s.data[s.pos]
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

func (s *scanner) space() {
	for c := s.peek(); c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'); c = s.peek() {
		s.pos++
	}
}

func (s *scanner) value(depth int, yield func(Part) bool) bool {
	switch s.peek() {
	case '"':
		start := s.pos
		ok := s.text()
		if s.pos-start >= longText && s.index != nil {
			s.index.long = append(s.index.long, span{start, s.pos})
		}
		return ok
	case '{':
		return s.container('}', depth+1, yield)
	case '[':
		return s.container(']', depth+1, yield)
	case 't':
		return s.word("true")
	case 'f':
		return s.word("false")
	case 'n':
		return s.word("null")
	}
	return s.number()
}

func (s *scanner) container(closer byte, depth int, yield func(Part) bool) bool {
	if s.tooDeep = depth > MaxDepth; s.tooDeep {
		return false
	}
	s.pos++
	if s.space(); s.take(closer) {
		return true
	}
	for {
		var name []byte
		if start := s.pos; closer == '}' {
			if s.peek() != '"' || !s.text() {
				return false
			}
			name = s.data[start:s.pos]
			if s.space(); !s.take(':') {
				return false
			}
			s.space()
		}
		start := s.pos
		if !s.value(depth, nil) {
			return false
		}
		if s.stopped = yield != nil && !yield(Part{name, start, s.pos}); s.stopped {
			return false
		}
		if s.space(); !s.take(',') {
			return s.take(closer)
		}
		s.space()
	}
}

func (s *scanner) word(w string) bool {
	if !bytes.HasPrefix(s.data[s.pos:], []byte(w)) {
		return false
	}
	s.pos += len(w)
	return true
}

func (s *scanner) number() bool {
	s.take('-')
	if !s.take('0') && !s.digits() || s.take('.') && !s.digits() {
		return false
	}
	if s.take('e') || s.take('E') {
		_ = s.take('+') || s.take('-')
		return s.digits()
	}
	return true
}

func (s *scanner) digits() bool {
	start := s.pos
	for s.peek()-'0' <= 9 {
		s.pos++
	}
	return s.pos > start
}
