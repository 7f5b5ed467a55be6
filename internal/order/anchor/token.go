package anchor

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// MaxText is how many bytes of an event's text are read.
const MaxText = 16 << 10

// A token is a phrase of the lexicon, or else a word, a Chinese character or a mark.
type token struct {
	entry
	text       string // folded
	start, end int
}

// A passage is an event's text in tokens. Their offsets hold in both of its spellings.
type passage struct {
	shown  string // with full-width letters and marks made narrow
	folded string // and in lower case and simplified characters
	tokens []token
}

// at returns a token, or the zero token past either end.
func (p *passage) at(i int) token {
	if i < 0 || i >= len(p.tokens) {
		return token{}
	}
	return p.tokens[i]
}

func (p *passage) is(i int, k kind) bool {
	return i >= 0 && i < len(p.tokens) && p.tokens[i].kind&k != 0
}

// A span is a range of tokens, without its end.
type span struct{ from, to int }

func (p *passage) words(s span) string { return p.shown[p.tokens[s.from].start:p.tokens[s.to-1].end] }

func (p *passage) has(s span, k kind) bool {
	for i := s.from; i < s.to; i++ {
		if p.is(i, k) {
			return true
		}
	}
	return false
}

// reach bounds how far a rule looks from its word, in tokens. It keeps the work linear in the text.
const reach = 40

// around returns the tokens about i, as far as the nearest of some kind on each side.
func (p *passage) around(i int, edge kind) span {
	s := span{i, i + 1}
	for s.from > max(0, i-reach) && !p.is(s.from-1, edge) {
		s.from--
	}
	for s.to < min(len(p.tokens), i+reach) && !p.is(s.to, edge) {
		s.to++
	}
	return s
}

// read replaces the passage with a text, and reuses its memory.
func (p *passage) read(text string) {
	p.shown = narrow(text)
	p.folded = fold(p.shown)
	atoms := split(p.tokens[:0], p.folded)
	p.tokens = atoms[:0]
	for i := 0; i < len(atoms); {
		t, n := atoms[i], 1
		if length := quotation(atoms[i:]); length > 0 {
			t.entry, n = entry{kind: filler}, length
		} else if e, length := lexicon.longest(atoms[i:]); length > 0 {
			e.kind |= t.kind & divider // a dash ends a clause, and may be a range's too
			t.entry, n = e, length
		}
		t.end = atoms[i+n-1].end
		t.text = p.folded[t.start:t.end]
		p.tokens, i = append(p.tokens, t), i+n
	}
}

// quotation returns the length of the quotation that atoms start with, or 0. What it says is not the event's claim, and
// its "yesterday" is another day. One word in quotes is a name, not a quotation.
func quotation(atoms []token) int {
	var closer string
	switch atoms[0].text {
	case `"`, "`", "'":
		closer = atoms[0].text
	case "“":
		closer = "”"
	case "「":
		closer = "」"
	default:
		return 0
	}
	if len(atoms) < 2 || atoms[1].start != atoms[0].end || atoms[1].kind != 0 || atoms[0].kind&closing != 0 {
		return 0
	}
	for i := 1; i < min(len(atoms), 4*reach); i++ {
		if atoms[i].text == closer && (closer != "'" || i+1 == len(atoms) || atoms[i+1].text != "s") {
			if i == 2 || atoms[i].start != atoms[i-1].end {
				return 0
			}
			return i + 1
		}
	}
	return 0
}

var apostrophes = strings.NewReplacer("’", "'", "‘", "'")

func narrow(text string) string {
	if len(text) > MaxText { // half of e17 would name e1
		text = strings.TrimRightFunc(text[:MaxText], func(r rune) bool { return !unicode.IsSpace(r) && !isHan(r) })
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	return apostrophes.Replace(width.Fold.String(strings.ToValidUTF8(text, " ")))
}

// simplified has the traditional characters of the lexicon's words.
var simplified = func() map[rune]rune {
	pairs := []rune("後后時时鐘钟個个週周剛刚來来隨随著着馬马兩两幾几於于據据沒没會会將将緊紧繼继應应響响為为點点間间過过約约" +
		"這这禮礼數数並并與与計计劃划準准備备嗎吗還还無无當当結结畢毕該该說说臺台從从裡里內内級级續续發发觸触導导則则許许號号")
	m := map[rune]rune{}
	for i := 0; i < len(pairs); i += 2 {
		m[pairs[i]] = pairs[i+1]
	}
	return m
}()

// fold keeps each character's length, so that offsets stay true.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(r); lower != r && utf8.RuneLen(lower) == utf8.RuneLen(r) {
			return lower
		}
		if isHan(r) && simplified[r] != 0 {
			return simplified[r]
		}
		return r
	}, text)
}

func isHan(r rune) bool   { return r >= 0x2E80 && unicode.Is(unicode.Han, r) }
func isDigit(r rune) bool { return '0' <= r && r <= '9' }
func inWord(r rune) bool  { return r == '_' || (unicode.IsLetter(r) || isDigit(r)) && !isHan(r) }

func first(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

// split appends a text's words, Chinese characters and marks. A word keeps its inner marks, as in "job-7/a" or "1.5".
func split(atoms []token, text string) []token {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		t := token{start: i, end: i + size}
		switch {
		case inWord(r):
			t.end = i + wordLength(text[i:])
		case isHan(r):
		case strings.ContainsRune(".;!?。\n", r):
			t.kind = stop
		case strings.ContainsRune(",:()[]—|", r), r == '-' && strings.HasPrefix(text[t.end:], " "):
			t.kind = divider
		case unicode.IsSpace(r):
			i = t.end
			continue
		case len(atoms) > 0 && atoms[len(atoms)-1].end == i && inWord(first(atoms[len(atoms)-1].text)):
			t.kind = filler | closing
		default:
			t.kind = filler
		}
		t.text = text[i:t.end]
		atoms, i = append(atoms, t), t.end
	}
	return atoms
}

func wordLength(text string) int {
	var last rune
	for i, r := range text {
		if !inWord(r) {
			next := first(text[i+1:])
			inner := strings.ContainsRune("-./:+@", r) && inWord(next) ||
				r == ',' && isDigit(last) && isDigit(next) ||
				r == '\'' && last == 'n' && next == 't'
			if !inner {
				return i
			}
		}
		last = r
	}
	return len(text)
}
