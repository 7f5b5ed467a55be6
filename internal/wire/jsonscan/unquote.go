package jsonscan

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unsafe"
)

// Unquote returns the text of a valid JSON string, as gjson would, but copies what lies between
// two escapes at once. If there is none, the text shares the memory of quoted.
func Unquote(quoted []byte) string {
	if len(quoted) <= 2 {
		return ""
	}
	rest := unsafe.String(&quoted[1], len(quoted)-2)
	next := strings.IndexByte(rest, '\\')
	if next < 0 {
		return rest
	}
	var text strings.Builder
	text.Grow(len(rest))
	for ; next >= 0; next = strings.IndexByte(rest, '\\') {
		text.WriteString(rest[:next])
		var r rune
		r, rest = unescape(rest[next:])
		if utf16.IsSurrogate(r) && strings.HasPrefix(rest, `\u`) {
			low, after := unescape(rest)
			if pair := utf16.DecodeRune(r, low); pair != unicode.ReplacementChar {
				r, rest = pair, after
			}
		}
		text.WriteRune(r)
	}
	text.WriteString(rest)
	return text.String()
}

// unescape reads the escape that starts text.
func unescape(text string) (r rune, rest string) {
	const short, long = len(`\n`), len(`\u0000`)
	if len(text) < short {
		return '\\', ""
	}
	if text[1] == 'u' && len(text) >= long {
		code, _ := strconv.ParseUint(text[short:long], 16, 16) // the string is valid
		return rune(code), text[long:]
	}
	if i := strings.IndexByte("nrtbf", text[1]); i >= 0 {
		return rune("\n\r\t\b\f"[i]), text[short:]
	}
	return rune(text[1]), text[short:]
}
