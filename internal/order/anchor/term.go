package anchor

import (
	"strings"
	"unicode/utf8"
)

// A term is a word by which one text may point to another.
type term struct {
	text string
	rank rank
}

// A rank says how surely a term picks out one event.
type rank uint8

const (
	generic    rank = iota // "finished"
	plain                  // "payment"
	compound               // "fetch-prices"
	identifier             // "draft-83k", "batch 42"
)

// doneTerm stands for every word that says only that some work has ended.
const doneTerm = "\x00done"

// terms calls visit with each term of a span. Chinese has no spaces, so its terms are
// the pairs of neighbouring characters.
func (p *passage) terms(s span, visit func(term)) {
	pair := -1 // where the last Chinese character starts, if the next may pair with it
	for i := s.from; i < s.to; i++ {
		t := &p.tokens[i]
		r := first(t.text)
		if isHan(r) && t.kind&(grammar|done) == 0 {
			if pair >= 0 && p.tokens[i-1].end != t.start {
				pair = -1
			}
			for at, r := range t.text {
				if pair >= 0 {
					visit(term{p.folded[pair : t.start+at+utf8.RuneLen(r)], plain})
				}
				pair = t.start + at
			}
			continue
		}
		pair = -1
		switch {
		case t.kind&done != 0:
			visit(term{doneTerm, generic})
		case t.kind&grammar != 0 || !inWord(r):
		case isDigit(r) && p.isMeasure(i):
		case isNumber(t.text):
			visit(p.numbered(i, s.from))
		case strings.ContainsFunc(t.text, isDigit):
			visit(term{t.text, identifier})
		case strings.ContainsAny(t.text, "-_./:@"):
			visit(term{t.text, compound})
		default:
			visit(term{stem(t.text), plain})
		}
	}
}

func isNumber(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !isDigit(r) })
}

func (p *passage) isMeasure(i int) bool {
	_, ok := compactMeasure(p.tokens[i].text)
	return ok || p.is(i+1, unit) && p.at(i+1).start-p.at(i).end <= 1 && p.at(i+1).text != "s"
}

// numbered joins a number to the word before it, since 42 alone is anything.
func (p *passage) numbered(i, from int) term {
	noun := i - 1
	if p.at(noun).text == "#" {
		noun--
	}
	if noun < from || p.is(noun, grammar|done) {
		return term{p.tokens[i].text, plain}
	}
	return term{p.tokens[noun].text + " " + p.tokens[i].text, identifier}
}

// stem makes "charge", "charged" and "charging" one term.
func stem(word string) string {
	for _, suffix := range [...]string{"ing", "ed", "es", "s", "e"} {
		if root, ok := strings.CutSuffix(word, suffix); ok && len(root) >= 3 {
			return root
		}
	}
	return word
}
