package thinking

import (
	"math"

	"github.com/DataDog/sketches-go/ddsketch"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

// A tally adds up to [Figures]. Its zero value holds no calls.
type tally struct {
	requests, costUSD          float64
	tokens, firstAnswer, queue spread
	deadlines                  map[record.Punctuality]float64
	noAnswer, abandoned        loss
	uncounted                  float64 // calls that thought, and did not say for how long
}

func (t *tally) add(c call) {
	t.queue.add(c.QueueMS, c.weight)
	if !c.reasons {
		return
	}
	t.requests += c.weight
	t.costUSD += c.weight * c.CostUSD.V
	if p := c.Punctuality(); p != "" {
		if t.deadlines == nil {
			t.deadlines = map[record.Punctuality]float64{}
		}
		t.deadlines[p] += c.weight
	}
	for i := range c.Attempts {
		if a := &c.Attempts[i]; a.AbandonedThinking() > 0 {
			t.abandoned.add(&a.Result, c.weight)
		}
	}
	switch c.Outcome {
	case record.NoAnswer:
		t.noAnswer.add(&c.Result, c.weight)
	case record.OK:
		t.firstAnswer.add(wait(c.Record), c.weight)
		t.addLength(c)
	}
}

func (t *tally) addLength(c call) {
	switch {
	case c.Choice == record.Degraded: // its own thinking was cut short
	case c.ThinkingTokens.Valid, c.Thinking == record.NoThinking:
		t.tokens.add(record.Some(float64(c.ThinkingTokens.V)), c.weight)
	case thought(&c.Result):
		t.uncounted += c.weight
	}
}

// wait returns when the client had the first of its answer.
func wait(r *record.Record) record.Opt[float64] {
	// Other tools' logs need not say whether a call streamed.
	if r.Stream || r.Source == record.Import && (r.FirstTokenMS.Valid || r.FirstAnswerMS.Valid) {
		return r.FirstAnswerMS
	}
	return r.TotalMS
}

func (t *tally) figures() Figures {
	f := Figures{
		Requests: figure.Whole(t.requests), CostUSD: figure.Round(t.costUSD, 6), Deadlines: Deadlines{},
		ThinkingTokens: t.tokens.spread(), FirstAnswerMS: t.firstAnswer.spread(), QueueMS: t.queue.spread(),
		NoAnswer: t.noAnswer.loss(), Abandoned: t.abandoned.loss(),
	}
	for _, p := range record.Punctualities {
		f.Deadlines[p] = figure.Whole(t.deadlines[p])
	}
	return f
}

type spread struct {
	sketch *ddsketch.DDSketchWithExactSummaryStatistics // whose quantiles never pass its largest value
}

func (s *spread) add(v record.Opt[float64], weight float64) {
	if !v.Valid || v.V < 0 {
		return
	}
	if s.sketch == nil {
		s.sketch, _ = ddsketch.NewDefaultDDSketchWithExactSummaryStatistics(0.01) // fails only outside (0, 1)
	}
	_ = s.sketch.AddWithCount(v.V, weight) // a value that it refuses is no sample
}

// leastForP95 is the fewest samples of which one can be expected past p95.
const leastForP95 = 20

func (s *spread) spread() Spread {
	if s.sketch == nil {
		return Spread{}
	}
	n := figure.Whole(s.sketch.GetCount())
	at := func(q float64, least int64) record.Opt[float64] {
		v, err := s.sketch.GetValueAtQuantile(q)
		if err != nil || n < least {
			return record.Opt[float64]{}
		}
		return record.Some(math.Round(v))
	}
	return Spread{n, at(0.5, 1), at(0.95, leastForP95)}
}

type loss struct{ attempts, tokens, costUSD, unpriced float64 }

func (l *loss) add(r *record.Result, weight float64) {
	tokens := r.ThinkingTokens
	if !tokens.Valid { // no answer came, so all of its output was thinking
		tokens = r.OutputTokens
	}
	l.attempts += weight
	l.tokens += weight * float64(tokens.V)
	l.costUSD += weight * r.CostUSD.V
	if !r.CostUSD.Valid {
		l.unpriced += weight
	}
}

func (l *loss) loss() Loss {
	return Loss{figure.Whole(l.attempts), figure.Whole(l.tokens), figure.Round(l.costUSD, 6), figure.Whole(l.unpriced)}
}
