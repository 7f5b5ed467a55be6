package jsonscan

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"
)

// An Index knows where the long strings of a checked document end, so that a prompt is read only once
// however often its outline is gone through. The zero Index, like a nil one, knows of none.
type Index struct {
	doc  []byte
	long []span // in order
}

type span struct{ start, end int }

// longText is the shortest string that is worth a place in an Index.
const longText = 256

// Skim returns a Skimmer of value, which is quicker if that is a part of x's document.
func (x *Index) Skim(value []byte) Skimmer {
	if x == nil || len(value) < longText {
		return Skim(value)
	}
	base := uintptr(unsafe.Pointer(unsafe.SliceData(value))) - uintptr(unsafe.Pointer(unsafe.SliceData(x.doc)))
	if base >= uintptr(len(x.doc)) || int(base)+len(value) > len(x.doc) {
		return Skim(value)
	}
	first, _ := slices.BinarySearchFunc(x.long, int(base), func(s span, at int) int { return cmp.Compare(s.start, at) })
	return Skimmer{data: value, base: int(base), long: x.long[first:]}
}

// A Skimmer steps through JSON that has been checked. Having nothing to verify, it jumps
// from quote to quote. Of other text it makes no sense, but it always comes to the end.
type Skimmer struct {
	data []byte
	pos  int
	base int    // where data starts in the document
	long []span // the document's, from pos on
}

// Skim returns a Skimmer of one value.
func Skim(value []byte) Skimmer { return Skimmer{data: value} }

// Parts yields the members of an object, or the elements of an array with the name "". Any other value has none.
func (s Skimmer) Parts(yield func(name string, value []byte) bool) {
	for name := range s.Names {
		if !yield(name, s.Skip()) {
			return
		}
	}
}

// Names is [Skimmer.Parts] for a loop that steps over each value itself. Unless the loop
// is left early, s ends up past the whole, whatever kind of value that is.
func (s *Skimmer) Names(yield func(name string) bool) {
	opener := s.Next()
	if opener != '{' && opener != '[' {
		s.Skip()
		return
	}
	s.pos++
	for c := s.Next(); c != '}' && c != ']' && c != 0; c = s.Next() {
		name := ""
		if opener == '{' {
			name = s.name()
		}
		if !yield(name) {
			return
		}
	}
	s.pos = min(s.pos+1, len(s.data))
}

// name steps over a member's name, and returns it.
func (s *Skimmer) name() string {
	if n := shortText(s.data[s.pos:]); n > 0 {
		s.pos += n
		return unsafe.String(&s.data[s.pos-n+1], n-2)
	}
	return Unquote(s.Skip())
}

// shortText returns the length of the string that starts data, if it is short and has no escape, and else 0.
// Most strings are names, for which a search would take longer to start than this takes to end.
func shortText(data []byte) int {
	const longest = 1 + 3*8
	if i, ended := plainText(data[:min(len(data), longest)], 1); ended && data[0] == '"' {
		return i + 1
	}
	return 0
}

// Next moves to the next name, value or closing bracket, and returns its first byte, or 0 at the end.
func (s *Skimmer) Next() byte {
	for ; s.pos < len(s.data); s.pos++ {
		if c := s.data[s.pos]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
	return 0
}

// Pos returns how far s has come.
func (s *Skimmer) Pos() int { return s.pos }

// Skip steps over a value, and returns it.
func (s *Skimmer) Skip() []byte {
	first := s.Next()
	start := s.pos
	switch first {
	case 0:
	case '"':
		s.skipText()
	case '{', '[':
		s.skipNested()
	default:
		for s.pos++; s.pos < len(s.data) && !endsWord(s.data[s.pos]); {
			s.pos++
		}
	}
	return s.data[start:s.pos]
}

func endsWord(c byte) bool { return c <= ' ' || c == ',' || c == ']' || c == '}' }

func (s *Skimmer) skipText() {
	if len(s.long) > 0 && s.long[0].start == s.base+s.pos {
		s.pos, s.long = min(s.long[0].end-s.base, len(s.data)), s.long[1:]
		return
	}
	if n := shortText(s.data[s.pos:]); n > 0 {
		s.pos += n
		return
	}
	for end := s.pos + 1; ; end++ {
		n := bytes.IndexByte(s.data[end:], '"')
		if n < 0 {
			s.pos = len(s.data)
			return
		}
		end += n
		slash := end
		for s.data[slash-1] == '\\' {
			slash--
		}
		if (end-slash)%2 == 0 {
			s.pos = end + 1
			return
		}
	}
}

func (s *Skimmer) skipNested() {
	for depth := 0; s.pos < len(s.data); {
		switch s.data[s.pos] {
		case '"':
			s.skipText()
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		s.pos++
		if depth == 0 {
			return
		}
	}
}
