package explain

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/hourgate/hourgate/internal/record"
)

// flowTokens returns the tokens that came in c.flow.
func (c *call) flowTokens() float64 {
	if c.shown && !known(c.thought) {
		return c.output
	}
	return c.answer()
}

func hasFlow(c *call) bool { return known(c.flow) }

func (c *call) thinks() bool { return c.shown || c.hidden }

// countThinking gives every call a count of thinking tokens, where a log has none.
func (m *model) countThinking(calls pair) {
	counted := calls.some(func(c *call) bool { return known(c.thinking) })
	if m.hasOutput && calls.enough(hasFlow) && !calls.some(func(c *call) bool { return c.thinking > 0 }) {
		said := calls.some(func(c *call) bool { return c.hidden && !known(c.thinking) })
		if said || !counted && (waitsFollowOutput(calls[before]) || waitsFollowOutput(calls[after])) {
			m.uncoverThinking(calls)
		}
	}
	for _, cs := range calls {
		share := cs.ratio(func(c *call) float64 { return c.thinking }, func(c *call) float64 { return c.output })
		for i := range cs {
			c := &cs[i]
			if c.thinks() && !known(c.thinking) {
				if c.thinking = share * c.output; !known(c.thinking) {
					m.doubt(thinkingOrAnswer, answerFactor)
					if c.hidden || m.metric == record.FirstAnswer {
						m.doubt(thinkingOrWait, waitFactor)
					}
				}
			}
			c.thinking = orElse(c.thinking, 0)
		}
	}
	if !counted && !calls.some(func(c *call) bool { return known(c.thought) || c.thinking > 0 }) {
		m.doubt(mayThink, answerFactor)
	}
}

// waitsFollowOutput reports whether calls with more output wait longer for its first token.
func waitsFollowOutput(cs calls) bool {
	var waits, outputs []float64
	for _, c := range cs {
		if c.first > 0 && c.output > 0 {
			waits, outputs = append(waits, math.Log(c.first)), append(outputs, math.Log(c.output))
		}
	}
	return len(waits) > 2 && stat.Correlation(waits, outputs, nil) > max(0.1, 3/math.Sqrt(float64(len(waits))))
}

// uncoverThinking finds the pace from whole calls. If streams are much too short
// for their output at that pace, the rest of it is hidden thinking.
func (m *model) uncoverThinking(calls pair) {
	whole := *m
	f := whole.regress(calls, 0, func(p int, c *call, r *row) {
		r.y, r.x[colTokens], r.x[colTokensBefore+column(p)] = c.first+orElse(c.thought, 0)+c.flow, c.output, c.output
	})
	for p, cs := range calls {
		pace := f.slopes[colTokens] + f.slopes[colTokensBefore+column(p)]
		seeming := cs.ratio(func(c *call) float64 { return c.flow }, func(c *call) float64 { return c.output })
		if !(pace > 1.25*seeming) {
			continue
		}
		for i := range cs {
			if c := &cs[i]; known(c.flow) {
				c.thinking, c.hidden, c.shown = max(0, c.output-c.flow/pace), true, false
			}
		}
		m.doubt(thinkingInferred, thinkingFactor, answerFactor)
	}
}

// placeThinking decides, for streams with no first answer, whether their thinking
// came before the first token or after. The right answer gives the steadier pace.
func placeThinking(calls pair) {
	open := func(c *call) bool { return c.thinking > 0 && c.flow > 0 && c.answer() > 0 && !known(c.thought) }
	var ifHidden, ifShown []float64
	var room float64 // in the waits, for hidden thinking
	var said, shown bool
	calls.each(func(_ int, c *call) {
		if open(c) {
			ifHidden, ifShown = append(ifHidden, math.Log(c.flow/c.answer())), append(ifShown, math.Log(c.flow/c.output))
			room += c.first - c.thinking*c.flow/c.answer()
			said, shown = said || c.thinks(), shown || c.shown
		}
	})
	const clearly, tie = 1.2, 1e-9
	switch hiddenSpread, shownSpread := stat.Variance(ifHidden, nil)+tie, stat.Variance(ifShown, nil)+tie; {
	case len(ifHidden) >= 10 && max(hiddenSpread, shownSpread) > clearly*min(hiddenSpread, shownSpread):
		shown = shownSpread < hiddenSpread
	case said:
		return
	default:
		shown = room < 0
	}
	calls.each(func(_ int, c *call) {
		if c.thinking > 0 && !known(c.thought) {
			c.shown, c.hidden = shown, !shown
		}
	})
}

// timeLengths is for streams with no count of output. It measures lengths by their
// time. What thinking and answer gained alike may be the provider's speed; what
// one gained over the other is its own length.
func (m *model) timeLengths(calls pair) {
	thought := calls.means(func(c *call) float64 { return orElse(c.thought, 0) })
	flow := calls.means(func(c *call) float64 { return c.flow })
	if !known(flow[before]+flow[after]) && calls.enough(func(c *call) bool { return c.thinking > 0 || c.thought == 0 }) {
		calls.each(func(_ int, c *call) { c.thinking = orElse(c.thinking, 0) })
		return // thinking is all that was timed, and it was counted
	}
	m.timed = true
	pace := [2]float64{1, 1}
	const material = 0.05
	switch a, b := thought[after]/thought[before], flow[after]/flow[before]; {
	case !known(flow[before] + flow[after]):
		m.doubt(lengthOrSpeed, thinkingFactor)
	case thought[before] < material*flow[before] || thought[after] < material*flow[after] || !(b > 0) || math.IsInf(b, 0):
		m.doubt(lengthOrSpeed, answerFactor)
	case a > 1 && b > 1:
		pace[after] = min(a, b)
	case a < 1 && b < 1:
		pace[after] = max(a, b)
	}
	m.doubt(lengthOrSpeed, speedFactor)
	calls.each(func(p int, c *call) {
		if c.hidden && !known(c.thinking) {
			m.doubt(thinkingOrWait, waitFactor)
		}
		c.thinking = orElse(c.thinking, 0)
		if !c.hidden {
			c.thinking = orElse(c.thought/pace[p], c.thinking)
		}
		c.hidden = c.hidden || !known(c.thought) // a count with no time of its own can only show in the wait
		c.output, c.thought = c.thinking+c.flow/pace[p], orElse(c.thought, 0)
	})
}
