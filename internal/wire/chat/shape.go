package chat

import (
	"bytes"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// A shape is a chunk with its text cut out. Nearly every chunk differs from the
// one before only in its text, and in OpenAI's random padding. Such a chunk
// means the same but for that text, and comparing is far cheaper than parsing.
type shape struct {
	kind   wire.Signal // of the text; 0 for ordinary content
	before []byte
	// after follows the text, to the end of the chunk or up to the padding.
	after  []byte
	padded bool
}

// learn makes s the shape of chunk, which says nothing but text.
func (s *shape) learn(chunk []byte, kind wire.Signal, text, padding gjson.Result) {
	end, rest := text.Index+len(text.Raw), len(chunk)
	if s.padded = padding.Type == gjson.String && padding.Index > end && padding.Index+len(padding.Raw) == rest-1; s.padded {
		rest = padding.Index
	}
	s.kind, s.before, s.after = kind, append(s.before[:0], chunk[:text.Index]...), append(s.after[:0], chunk[end:rest]...)
}

// match returns the text of a chunk that has shape s. It may share chunk's memory.
func (s *shape) match(chunk []byte) (text string, ok bool) {
	rest, ok := bytes.CutPrefix(chunk, s.before)
	if !ok || len(s.before) == 0 {
		return "", false
	}
	n := jsonscan.StringLength(rest)
	end, ok := bytes.CutPrefix(rest[n:], s.after)
	if s.padded {
		padding := jsonscan.StringLength(end)
		ok = ok && padding > 0 && string(end[padding:]) == "}"
	} else {
		ok = ok && len(end) == 0
	}
	if n == 0 || !ok {
		return "", false
	}
	return jsonscan.Unquote(rest[:n]), true
}
