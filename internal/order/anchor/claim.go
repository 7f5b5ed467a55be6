package anchor

// maxFindings bounds the claims, and the times, that one text gives.
const maxFindings = 16

// A claim is words that put an event after or before something.
type claim struct {
	words   span
	subject span // may name the event that the claim is about, if that is not the text's own
	target  span // names the other; it is empty for a bare "then"
	follows bool
	gap     amount
	// told marks a target that the text only tells of, before a "then" or with a time in the past. That is as often
	// the event's own work, so it counts only if it names an event or another node.
	told bool
	veto Reason
}

var anyGap = amount{most: forever}

// claims finds what a text says of order.
func (p *passage) claims() (found []claim) {
	for i, t := range p.tokens {
		var c claim
		var ok bool
		switch {
		case len(found) == maxFindings:
			return found
		case t.kind&(cue|until) != 0:
			c, ok = p.relationAt(i)
		case t.kind&(sequel|later|passed) != 0:
			c, ok = p.sequelAt(i)
		case t.kind&(ago|recent) != 0, t.kind&(day|period) != 0 && t.n < 0:
			c, ok = p.pastAt(i)
		}
		if ok {
			found = append(found, c)
		}
	}
	return found
}

// gapBefore reads the distance in "3 seconds after" or "shortly after", and returns where its words start.
func (p *passage) gapBefore(i int) (gap amount, from int) {
	for from = max(0, i-8); from < i; from++ {
		if a, next, ok := p.amountAt(from); ok && next == i {
			return a, from
		}
	}
	if !p.is(i, prompt|soon) && p.is(i-1, prompt|soon) {
		from--
	}
	return p.gapOf(from), from
}

func (p *passage) gapOf(i int) amount {
	switch {
	case p.is(i, prompt):
		return amount{most: promptly}
	case p.is(i, soon):
		return amount{most: shortly}
	}
	return anyGap
}

// relationAt reads "after e17" or "在e17之后".
func (p *passage) relationAt(i int) (c claim, ok bool) {
	t, own := p.at(i), p.around(i, clause)
	gap, from := p.gapBefore(i)
	c = claim{follows: t.kind&before == 0, gap: gap}
	if t.kind&trailing == 0 {
		c.subject, c.target = span{own.from, from}, p.targetAfter(i)
		c.words = span{from, c.target.to}
	} else {
		if from < i && t.kind&ago != 0 {
			return p.pastAt(i)
		}
		if from < i && p.isAhead(from, i) {
			return c, false
		}
		c.target = span{min(from, p.around(i, clause|cue|sequel).from), from}
		c.words = span{c.target.from, i + 1}
		for j := c.target.from; j < c.target.to; j++ {
			if p.is(j, opener) {
				c.subject, c.target.from, c.words.from = span{own.from, j}, j+1, j
				break
			}
		}
		if gap == anyGap && p.is(i+1, prompt|soon) {
			c.gap, c.words.to = p.gapOf(i+1), i+2
		}
	}
	if c.target.from >= c.target.to { // "Shortly after, …"
		if t.kind&after == 0 {
			return c, false
		}
		return p.sequelAt(i)
	}
	c.subject = p.subjectIn(c.subject)
	c.veto = p.doubt(i, t.kind&trailing != 0 || from == own.from)
	negated := p.has(span{own.from, c.target.from}, negation)
	if t.kind&until != 0 { // "did not start until e17" is after it, and "ran until e17" is neither
		if !negated {
			return c, false
		}
		negated = false
	}
	if c.veto == "" && (negated || p.has(c.target, negation)) {
		c.veto = Negated
	}
	return c, true
}

// targetAfter returns the words that a cue points forward to.
func (p *passage) targetAfter(i int) span {
	target := span{i + 1, p.around(i, clause|cue|sequel|until).to}
	for j := target.from + 1; j < target.to; j++ { // "After e17 I left" has no comma
		if text := p.tokens[j].text; text == "i" || text == "we" {
			target.to = j
		}
	}
	return target
}

// subjectIn leaves out the words of an earlier claim: in "after e2 and before e3", e2 is no subject.
func (p *passage) subjectIn(s span) span {
	for j := s.from; j < s.to; j++ {
		if p.is(j, trailing) {
			return span{}
		}
		if p.is(j, cue|opener) {
			return span{s.from, j}
		}
	}
	return s
}

// sequelAt reads "then", "立即" or "3 seconds later", which point to what was told last.
func (p *passage) sequelAt(i int) (c claim, ok bool) {
	const opening = 6 // tokens, within which the word still opens the text
	own := p.around(i, clause)
	gap, from := p.gapBefore(i)
	c = claim{words: span{from, i + 1}, follows: true, gap: gap, veto: p.doubt(i, true)}
	if a, next, ok := p.amountAt(i + 1); ok && p.is(i, passed) {
		c.gap, c.words.to = a, next
	}
	switch {
	case !p.is(i, sequel|after) && c.gap == anyGap: // "a later version"
		return c, false
	case p.has(span{own.from, from}, cue|sequel) || p.has(span{i + 1, min(i+2, own.to)}, cue): // the other word says it
		return c, false
	case c.veto == "" && p.has(span{own.from, i}, negation):
		c.veto = Negated
	}
	if c.gap == anyGap && p.is(i+1, prompt|soon) {
		c.gap, c.words.to = p.gapOf(i+1), i+2
	}
	// A logger's prefix, such as "[worker]" or "INFO:", tells of nothing.
	if edge := p.at(own.from - 1).text; own.from == 0 || own.from <= 2*opening && (edge == "]" || edge == ":") {
		return c, from-own.from <= opening && !p.has(span{own.from + 1, from}, and) && !p.has(span{i + 1, own.to}, cue)
	}
	c.target, c.told = p.around(own.from-2, clause), true
	c.words.from = c.target.from
	return c, own.from >= 2 && c.veto == "" && !p.has(c.target, cue|negation|unreal|premise)
}

// pastAt reads "e17 failed an hour ago": what a text puts in the past precedes it.
func (p *passage) pastAt(i int) (c claim, ok bool) {
	own := p.around(i, clause)
	if _, from := p.gapBefore(i); from == i && p.is(i, ago) {
		return c, false
	}
	ok = p.doubt(i, false) == "" && !p.has(own, negation) && !p.has(span{own.from, i}, cue) && !p.has(span{i + 1, own.to}, cue)
	return claim{words: own, target: own, follows: true, gap: anyGap, told: true}, ok
}

// doubt says why the clause that holds a token tells of nothing that has happened. A clause in front, as in
// "After e17, we will retry", takes its mood from the next.
func (p *passage) doubt(i int, inFront bool) Reason {
	sentence, own := p.around(i, stop), p.around(i, clause)
	scope := span{sentence.from, own.to}
	if p.has(span{sentence.from, sentence.to + 1}, asking) || p.has(scope, premise) {
		return NotYet
	}
	if inFront && own.to+1 < sentence.to && !p.is(i, sequel) {
		scope.to = p.around(own.to+1, clause).to
	}
	if p.has(scope, unreal) {
		return NotYet
	}
	return ""
}
