package neutral

import (
	"bytes"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/wire"
)

// nesting follows JSON that comes in pieces, to see its outermost value close.
type nesting struct {
	depth                     int
	inString, escaped, closed bool
}

func (n *nesting) read(text string) {
	for i := range len(text) {
		switch c := text[i]; {
		case n.escaped:
			n.escaped = false
		case n.inString:
			n.escaped, n.inString = c == '\\', c != '"'
		case c == '"':
			n.inString = true
		case c == '{', c == '[':
			n.depth, n.closed = n.depth+1, false
		case c == '}', c == ']':
			n.depth--
			n.closed = n.depth == 0
		}
	}
}

// A wrapper takes a custom tool's free text out of {"input":"…"} as that comes.
type wrapper struct {
	pending       []byte
	inside, ended bool // of the string
}

var wrapperStart = regexp.MustCompile(`^\s*\{\s*"` + CustomInput + `"\s*:\s*"`)

// maxWrapperStart is how far the string is looked for. Arguments of another form
// wait for their end.
const maxWrapperStart = 128

// unwrap appends to dst what text adds to the string.
func (w *wrapper) unwrap(dst []byte, text string) []byte {
	if w.ended {
		return dst
	}
	if w.pending = append(w.pending, text...); !w.inside {
		start := wrapperStart.Find(w.pending[:min(len(w.pending), maxWrapperStart)])
		if start == nil {
			return dst
		}
		w.pending, w.inside = w.pending[len(start):], true
	}
	for len(w.pending) > 0 {
		plain := bytes.IndexAny(w.pending, `"\`)
		if plain < 0 {
			plain = len(w.pending)
		}
		dst, w.pending = append(dst, w.pending[:plain]...), w.pending[plain:]
		n := escapeLength(w.pending)
		if n == 0 {
			w.ended = bytes.HasPrefix(w.pending, []byte(`"`))
			break
		}
		dst, w.pending = append(dst, gjson.Parse(`"`+string(w.pending[:n])+`"`).Str...), w.pending[n:]
	}
	return dst
}

// escapeLength returns the length of the escape that starts p, or 0 if no whole
// one does. Both halves of a surrogate pair are one escape.
func escapeLength(p []byte) int {
	n := 2
	switch {
	case len(p) < n || p[0] != '\\':
		return 0
	case p[1] != 'u':
	case len(p) >= 6 && mayBeSurrogate(p, "89abAB") && mayBeSurrogate(p[6:], "cdefCDEF"):
		n = 12
	default:
		n = 6
	}
	if len(p) < n {
		return 0
	}
	return n
}

// mayBeSurrogate reports whether p, as far as it has come, escapes a surrogate whose second digit is one of digits.
func mayBeSurrogate(p []byte, digits string) bool {
	for i, allowed := range [...]string{`\`, "u", "dD", digits} {
		if i < len(p) && !bytes.ContainsAny(p[i:i+1], allowed) {
			return false
		}
	}
	return true
}

// rest appends the text of arguments that did not start as asked. Models put other
// members first, or write the text bare.
func (w *wrapper) rest(dst []byte) []byte {
	if w.inside {
		return dst
	}
	if input := wire.Peek(w.pending).Get(CustomInput); input.Type == gjson.String {
		return append(dst, input.Str...)
	}
	return append(dst, w.pending...)
}
