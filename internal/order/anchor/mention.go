package anchor

import "time"

// A mention is words that name a time by its distance from the event's own.
type mention struct {
	span
	earliest, latest time.Time // zero if open
}

// How long after or before a thing the vaguest words are taken to reach.
const (
	promptly = time.Minute
	shortly  = time.Hour
	justNow  = 30 * time.Minute
)

// mentions finds the times that a text names, when said at now and in now's zone.
func (p *passage) mentions(now time.Time) (found []mention) {
	for i := 0; i < len(p.tokens) && len(found) < maxFindings; {
		m, ok := p.dateAt(i, now)
		if !ok {
			m, ok = p.distanceAt(i, now)
		}
		if ok && !p.is(m.from-1, negation) { // "not yesterday"
			found = append(found, m)
		}
		i = max(i+1, m.to)
	}
	return found
}

// distanceAt reads "3 hours ago", "in 5 minutes" or "过去两天". Its span passes over an amount that names no time.
func (p *passage) distanceAt(i int, now time.Time) (m mention, ok bool) {
	if p.is(i, recent) {
		return mention{span{i, i + 1}, now.Add(-justNow), now}, true
	}
	if p.is(i, within) {
		a, next, ok := p.amountAt(i + 1)
		if !ok && p.is(i+1, unit) && len(p.at(i+1).text) > 2 && p.at(i+1).text != "second" { // not "the last second retry"
			a, next, ok = amount{most: p.at(i + 1).unit}, i+2, true
		}
		if !ok || a.most == forever || p.at(next).text == "of" {
			return mention{span: span{i, next}}, false
		}
		return mention{span{i, next}, now.Add(-a.most), now}, true
	}
	a, next, ok := p.amountAt(i)
	if !ok {
		for p.is(i, number) || isDigit(first(p.at(i).text)) { // the tail of a number that cannot be read is not a number
			i++
		}
		return mention{span: span{i, i}}, false
	}
	m.span = span{i, next + 1}
	clause := p.around(i, clause)
	switch word := p.at(next); {
	case p.at(i-1).text == "第": // the third day
		return m, false
	case word.kind&ago != 0:
		m.earliest, m.latest = a.from(now, -1)
	case word.kind&hence != 0, word.kind&later != 0 && word.kind&trailing != 0 && p.isAhead(i, next):
		m.earliest, m.latest = a.from(now, +1)
	case p.at(i-1).text == "in" && p.has(span{clause.from, i}, unreal|due): // not "done in 5 minutes"
		m.span = span{i - 1, next}
		m.earliest, m.latest = a.from(now, +1)
	default:
		return mention{span: span{i, next}}, false
	}
	return m, true
}

// isAhead tells 3秒后重试, which counts from now, from 3秒后恢复了 and e17完成3秒后, which count from what was told.
func (p *passage) isAhead(amount, word int) bool {
	sentence := p.around(word, stop)
	for i := word; i < sentence.to; i++ {
		if text := p.at(i).text; text == "了" || text == "已" || text == "已经" {
			return false
		}
	}
	if p.has(sentence, unreal) {
		return true
	}
	return (amount == 0 || p.is(amount-1, clause|opener)) && !p.is(word+1, divider)
}

// from returns the times that lie the amount after a time, or before it if sign is negative. Zero is an open end.
func (a amount) from(t time.Time, sign time.Duration) (earliest, latest time.Time) {
	earliest = t.Add(sign * a.least)
	if a.most != forever {
		latest = t.Add(sign * a.most)
	}
	if sign < 0 {
		earliest, latest = latest, earliest
	}
	// People count days on the calendar too: on Monday morning, Friday night is "3 days ago".
	if a.count > 0 && a.unit >= oneDay {
		start, end := periodOf(t, a.unit, int(sign)*a.count)
		if start.Before(earliest) {
			earliest = start
		}
		if end.After(latest) {
			latest = end
		}
	}
	return earliest, latest
}
