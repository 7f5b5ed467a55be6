package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// text steps over a string. It skips eight bytes at a time up to the first
// escape. Where there is one there are many, so a machine reads the rest.
func (s *scanner) text() bool {
	i, ended := plainText(s.data, s.pos+1)
	if ended {
		s.pos = i + 1
		return true
	}
	n, ok := finishText(s.data[i:])
	s.pos = i + n
	return ok
}

// plainText goes from i through the whole words of data. It returns where it
// stopped, and whether that is at a quote which no escape came before.
func plainText(data []byte, i int) (stop int, ended bool) {
	for ; i+8 <= len(data); i += 8 {
		if m := special(binary.LittleEndian.Uint64(data[i:])); m != 0 {
			i += bits.TrailingZeros64(m) / 8
			return i, data[i] == '"'
		}
	}
	return i, false
}

// special sets the top bit of the first byte of w that is a quote, a backslash
// or a control character. Bytes after that one may be marked wrongly.
func special(w uint64) uint64 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	// Flipping bit 1 puts the quote (0x22) just above the control characters.
	return ((w ^ 2*ones - 0x21*ones) | (w ^ '\\'*ones - ones)) &^ w & tops
}

// The states of the machine. Each is the place, in a word of [moves], of the
// six bits that hold the next. A step is then one shift, with no branch for the
// processor to guess wrong at each escape.
const (
	inText = iota * 6
	inEscape
	inHex4 // four digits to come
	inHex3
	inHex2
	inHex1
	closed // never left, like invalid
	invalid

	stateMask = 63
)

// The machine takes two bytes at a step. A word of moves holds where a pair leads from each state.
var moves [1 << 16]uint64

func init() {
	var single [256]uint64
	for c := range single {
		single[c] = fromEach(func(from uint64) uint64 { return move(from, byte(c)) })
	}
	for pair := range moves {
		first, second := single[pair&0xff], single[pair>>8]
		moves[pair] = fromEach(func(from uint64) uint64 { return second >> (first >> from & stateMask) & stateMask })
	}
}

// fromEach returns a word of where each state leads.
func fromEach(next func(from uint64) uint64) (word uint64) {
	for from := uint64(inText); from <= invalid; from += 6 {
		word |= next(from) << from
	}
	return word
}

func move(from uint64, c byte) uint64 {
	switch from {
	case inText:
		switch {
		case c == '"':
			return closed
		case c == '\\':
			return inEscape
		case c >= ' ':
			return inText
		}
	case inEscape:
		switch c {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			return inText
		case 'u':
			return inHex4
		}
	case inHex4, inHex3, inHex2, inHex1:
		if c-'0' <= 9 || (c|0x20)-'a' <= 5 {
			return (from + 6) % closed // after the last digit, inText
		}
	case closed:
		return closed
	}
	return invalid
}

// finishText returns the length of the rest of a string, with its closing
// quote, or else the place where it goes wrong.
func finishText(data []byte) (n int, ok bool) {
	step := func(state uint64, b []byte) uint64 {
		state = moves[binary.LittleEndian.Uint16(b)] >> (state & stateMask)
		return moves[binary.LittleEndian.Uint16(b[2:])] >> (state & stateMask)
	}
	state := uint64(inText)
	for ; n+16 <= len(data); n += 16 {
		b := (*[16]byte)(data[n:])
		next := step(step(step(step(state, b[0:]), b[4:]), b[8:]), b[12:]) & stateMask
		if next >= closed {
			break
		}
		state = next
	}
	for ; n < len(data); n++ {
		switch state = move(state, data[n]); state {
		case closed:
			return n + 1, true
		case invalid:
			return n, false
		}
	}
	return n, false
}
