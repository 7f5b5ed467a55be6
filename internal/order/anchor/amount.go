package anchor

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func addAmountWords(t *trie) {
	for n, words := range strings.Fields("zero|零|〇 one|a|an|一 two|二|两 three|三 four|四 five|五 six|六 seven|七 eight|八 nine|九 ten|十 " +
		"eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen") {
		t.add(entry{kind: number, n: n}, words)
	}
	for i, tens := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
		t.add(entry{kind: number, n: 20 + 10*i}, tens)
		for j, ones := range strings.Fields("one two three four five six seven eight nine") {
			t.add(entry{kind: number, n: 21 + 10*i + j}, tens+"-"+ones, tens+" "+ones)
		}
	}
	t.add(entry{kind: number, n: 100}, "hundred|百")
	t.add(entry{kind: number, n: 1000}, "thousand|千")
	t.add(entry{kind: vague, lo: 2, hi: 3}, "a couple|a couple of|couple of")
	t.add(entry{kind: vague, lo: 2, hi: 9}, "a few|few|several|几|好几|数")
	t.add(entry{kind: vague, lo: 11, hi: 19}, "十几|十多")
	t.add(entry{kind: vague, lo: 20, hi: 99}, "几十|数十|dozens of")
	t.mark(half, "half a|half an|a half|半")
	t.mark(half, "and a half")
	for d, words := range map[time.Duration]string{
		time.Millisecond: "ms|msec|millisecond|milliseconds|毫秒",
		time.Second:      "s|sec|secs|second|seconds|秒|秒钟",
		time.Minute:      "m|min|mins|minute|minutes|分钟|分",
		15 * time.Minute: "刻钟",
		time.Hour:        "h|hr|hrs|hour|hours|小时|钟头",
		oneDay:           "d|day|days|天",
		oneWeek:          "w|wk|wks|week|weeks|周|星期|礼拜",
		oneMonth:         "mo|month|months|月",
		oneYear:          "y|yr|yrs|year|years|年",
	} {
		t.add(entry{kind: unit, unit: d}, words)
	}
	// "Hours ago" is two or more, up to where people would use a larger unit.
	for words, most := range map[string]int{"seconds": 119, "minutes": 119, "hours": 47, "days": 30, "weeks": 12, "months": 23, "years": 49} {
		t.add(entry{lo: 2, hi: most}, words)
	}
	t.mark(counter, "个|多")
	t.mark(rough, "about|around|roughly|approximately|approx|nearly|almost|some|~|or so|大约|大概|约|将近|差不多|左右")
	t.mark(atLeast, "over|more than|at least|no less than|超过|至少")
	t.mark(atMost, "under|less than|at most|no more than|not more than|不到|不足|不超过")
	t.mark(upTo, "to|or|and|-|–|~|到|至")
	t.mark(ago, "ago|ago today|earlier|前|之前|以前")
	t.mark(hence, "from now")
	t.mark(later, "later|later,|afterwards|后|之后|以后|过后")
	t.mark(passed, "过了|又过了")
	t.mark(within, "the last|the past|过去|过去的|最近|近")
	t.mark(due, "retry|retrying|again|due|expires|expiring|starts|resumes|restarts|back")
	t.mark(recent, "just now|a moment ago|moments ago|刚才|刚刚")
}

// An amount is the lengths of time that words such as "about 3 hours" can stand for.
type amount struct {
	least, most time.Duration // most is forever if there is no bound
	unit        time.Duration // the smallest that was named
	count       int           // of that unit, if it is one whole number; else 0
}

const (
	forever time.Duration = math.MaxInt64
	longest               = 100 * oneYear // past it, a number is a date: 2025年前
)

// amountAt reads an amount, and returns the token after it.
//
// People round and programs truncate, so a count stands for half a step less to a whole step more: "3 hours" is 2.5
// to 4 hours. The step is the last digit's.
func (p *passage) amountAt(i int) (a amount, next int, ok bool) {
	var hedge kind
	for ; p.is(i, rough|atLeast|atMost); i++ {
		hedge |= p.at(i).kind
	}
	var sum quantity
	var terms int
	for a.unit = forever; ; terms++ {
		from := i
		if terms > 0 && p.is(i, and) {
			from++
		}
		q, end, ok := p.measureAt(from)
		if !ok || q.unit >= a.unit {
			break
		}
		sum.lo, sum.hi, sum.step, a.unit, i = sum.lo+q.lo, sum.hi+q.hi, q.step, q.unit, end
	}
	if terms == 0 || sum.lo > sum.hi || sum.hi > float64(longest) {
		return amount{}, 0, false
	}
	if p.is(i, rough) {
		hedge, i = hedge|rough, i+1
	}
	if terms == 1 && sum.lo == sum.hi && sum.step == float64(a.unit) && hedge == 0 {
		a.count = int(sum.lo / sum.step)
	}
	a.least, a.most = time.Duration(max(0, sum.lo-sum.step/2)), time.Duration(sum.hi+sum.step)
	switch {
	case hedge&atLeast != 0:
		a.least, a.most = time.Duration(sum.lo), forever
	case hedge&atMost != 0:
		a.least, a.most = 0, time.Duration(sum.hi)
	case hedge&rough != 0:
		a.least, a.most = a.least/4*3, a.most/4*5
	}
	return a, i, true
}

// A quantity is a number or a range. With a unit, it is in nanoseconds.
type quantity struct {
	lo, hi, step float64
	unit         time.Duration
}

func (q quantity) of(u time.Duration) quantity {
	return quantity{q.lo * float64(u), q.hi * float64(u), q.step * float64(u), u}
}

var (
	numeral = regexp.MustCompile(`^(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+))?$`)
	compact = regexp.MustCompile(`^(\d[\d.-]*)([a-z]+)`)
)

// measureAt reads a number with its unit: "3 hours", "两个半小时", "1h30m".
func (p *passage) measureAt(i int) (q quantity, next int, ok bool) {
	if q, ok := compactMeasure(p.at(i).text); ok {
		return q, i + 1, true
	}
	if t := p.at(i); t.kind&unit != 0 && t.hi > 0 && p.is(i+1, ago|later) && !p.is(i-1, number|vague|half) && !strings.ContainsFunc(p.at(i-1).text, isDigit) {
		return quantity{lo: float64(t.lo), hi: float64(t.hi), step: 1}.of(t.unit), i + 1, true
	}
	if q, i, ok = p.numberAt(i); !ok {
		return q, 0, false
	}
	if to, end, ok := p.numberAt(i + 1); ok && p.is(i, upTo) {
		q.hi, i = to.hi, end
	}
	counted := false
	for ; p.is(i, counter|half); i++ {
		counted = true
		if p.is(i, half) {
			q = quantity{lo: q.lo + 0.5, hi: q.hi + 0.5, step: 0.25}
		}
	}
	if !p.is(i, unit) || p.at(i).text == "月" && !counted { // 3月 is March
		return q, 0, false
	}
	u := p.at(i).unit
	if i++; p.is(i, half) {
		q, i = quantity{lo: q.lo + 0.5, hi: q.hi + 0.5, step: 0.25}, i+1
	} else if p.at(i).text == "多" {
		i++
	}
	return q.of(u), i, true
}

func compactMeasure(text string) (sum quantity, ok bool) {
	for isDigit(first(text)) {
		m := compact.FindStringSubmatch(text)
		if m == nil {
			return sum, false
		}
		q, ok := digits(m[1])
		e, _ := lexicon.longest([]token{{text: m[2]}})
		if !ok || e.kind&unit == 0 {
			return sum, false
		}
		q, text = q.of(e.unit), text[len(m[0]):]
		sum = quantity{sum.lo + q.lo, sum.hi + q.hi, q.step, q.unit}
	}
	return sum, sum.unit != 0 && text == ""
}

// digits reads "3", "1.5", "1,000" or "2-3".
func digits(text string) (quantity, bool) {
	from, to, isRange := strings.Cut(text, "-")
	m := numeral.FindStringSubmatch(from)
	if m == nil || isRange && !numeral.MatchString(to) {
		return quantity{}, false
	}
	q := quantity{step: math.Pow10(-len(m[1]))}
	q.lo, _ = strconv.ParseFloat(strings.ReplaceAll(from, ",", ""), 64)
	q.hi = q.lo
	if isRange {
		q.hi, _ = strconv.ParseFloat(strings.ReplaceAll(to, ",", ""), 64)
	}
	return q, true
}

func (p *passage) numberAt(i int) (q quantity, next int, ok bool) {
	switch t := p.at(i); {
	case isDigit(first(t.text)):
		q, ok = digits(t.text)
		return q, i + 1, ok
	case t.kind&vague != 0:
		return quantity{lo: float64(t.lo), hi: float64(t.hi), step: 1}, i + 1, true
	case t.kind&half != 0:
		return quantity{lo: 0.5, hi: 0.5, step: 0.25}, i + 1, true
	case t.kind&number == 0:
		return q, 0, false
	}
	var total, lo, hi int // lo and hi are the digit that waits for its place; 两三 is "two or three"
	var spread int
	for start := i; p.is(i, number) && i < start+8; i++ {
		switch n := p.at(i).n; {
		case n >= 100 || p.at(i).text == "十":
			total, spread, lo, hi = total+max(lo, 1)*n, spread+(hi-lo)*n, 0, 0
			if p.at(i+1).text == "and" && p.is(i+2, number) {
				i++
			}
		case lo == 0:
			lo, hi = n, n
		case n == lo+1:
			hi = n
		default:
			return q, 0, false
		}
	}
	return quantity{lo: float64(total + lo), hi: float64(total + spread + hi), step: 1}, i, true
}
