package messages

import (
	"bytes"

	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// readToken returns the text or thinking of a delta that is laid out as Anthropic
// writes it. Nearly every event is one, and comparing is far cheaper than parsing.
// The text may share the event's memory.
func readToken(event []byte) (text string, thinking, ok bool) {
	index, ok := bytes.CutPrefix(event, []byte(`{"type":"content_block_delta","index":`))
	if !ok {
		return "", false, false
	}
	delta := bytes.TrimLeft(index, "0123456789")
	rest, ok := bytes.CutPrefix(delta, []byte(`,"delta":{"type":"text_delta","text":`))
	if !ok {
		rest, thinking = bytes.CutPrefix(delta, []byte(`,"delta":{"type":"thinking_delta","thinking":`))
	}
	n := jsonscan.StringLength(rest)
	padded, closed := bytes.CutPrefix(rest[n:], []byte("}"))
	if n == 0 || !closed || string(bytes.TrimLeft(padded, " ")) != "}" || !ok && !thinking {
		return "", false, false
	}
	return jsonscan.Unquote(rest[:n]), thinking, true
}
