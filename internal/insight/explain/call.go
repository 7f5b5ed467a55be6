package explain

import (
	"math"
	"unique"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// The places of the periods in a pair.
const (
	before = iota
	after
)

// A call is what the arithmetic needs of a record. What was not observed is NaN.
type call struct {
	at     int64 // Unix microseconds
	weight float64
	target unique.Handle[string]

	// The metric, and the parts of it that were not the serving attempt's.
	value, gateway, retries float64
	// When the first attempt and the serving one began, and the samples of the standIns.
	sent, served float64
	early        [len(standIns)]float64
	// The serving attempt's phases: to its first token, to its first answer, and on to its end.
	first, thought, flow float64

	input, cached, output, thinking float64 // tokens
	hit                             float64 // 1 if any of the prompt was cached, else 0

	failed, imported bool
	// What the record says of its thinking, or else what its phases show.
	shown, hidden bool
}

var unknown = math.NaN()

func known(v float64) bool { return !math.IsNaN(v) }

// orElse returns v if it is known.
func orElse(v, otherwise float64) float64 {
	if known(v) {
		return v
	}
	return otherwise
}

// measure leaves out what no stopwatch or tokenizer can give.
func measure[T int64 | float64](o record.Opt[T]) float64 {
	if v := float64(o.V); o.Valid && v >= 0 && v < 1e12 {
		return v
	}
	return unknown
}

// positive is for counts that loggers write as 0 when the provider gave none.
func positive(v float64) float64 {
	if v > 0 {
		return v
	}
	return unknown
}

func oneIf(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

func targetName(r *record.Result) string {
	return rollup.Label(story.Target(r.Provider, r.Model))
}

func observe(r *record.Record, weight float64, m record.Metric) call {
	c := call{
		at: r.At.UnixMicro(), weight: weight, target: unique.Make(targetName(&r.Result)),
		value: measure(optional(r.Sample(m))), failed: r.Outcome != record.OK && !r.Outcome.Abandoned(),
	}
	c.imported = r.Source == record.Import
	for i, standIn := range standIns {
		c.early[i] = measure(optional(r.Sample(standIn)))
	}
	c.readTimes(r, m)
	c.readTokens(r)
	return c
}

func optional(v float64, ok bool) record.Opt[float64] { return record.Opt[float64]{V: v, Valid: ok} }

func (c *call) readTimes(r *record.Record, m record.Metric) {
	total := measure(r.TotalMS)
	// A flat log has the queue and no attempts of its own.
	sent := orElse(measure(r.QueueMS), 0)
	served, afterward := sent, 0.0
	for _, a := range r.Attempts {
		if a.Outcome == record.OK {
			sent = max(sent, orElse(measure(record.Some(r.Attempts[0].StartMS)), 0))
			served = max(sent, orElse(measure(record.Some(a.StartMS)), 0))
			// An attempt's clock stops while the client is slow to read.
			afterward = max(0, orElse(total-served-measure(a.TotalMS), 0))
		}
	}
	token, answer, end := measure(r.FirstTokenMS), measure(r.FirstAnswerMS), total-afterward
	token = orElse(token, answer)
	c.first, c.thought, c.flow = max(0, token-served), max(0, answer-token), max(0, end-orElse(answer, token))
	if token >= total {
		c.first, c.thought, c.flow = unknown, unknown, unknown // the reply came whole
	}

	c.sent, c.served = sent, served
	switch m {
	case record.TokensPerS:
		c.value = measure(record.Some(1000 / c.value))
	case record.Total:
		c.divide(c.value, afterward)
	case record.FirstToken, record.FirstAnswer:
		c.divide(c.value, 0)
	}
}

// divide sets the value of a time that counts from the call's arrival, and its parts.
func (c *call) divide(value, afterward float64) {
	c.value, c.gateway = value, min(c.sent+afterward, value)
	c.retries = min(c.served-c.sent, value-c.gateway)
}

func (c *call) readTokens(r *record.Record) {
	c.input, c.cached = positive(measure(r.InputTokens)), measure(r.CachedTokens)
	c.output, c.thinking = positive(measure(r.OutputTokens)), measure(r.ThinkingTokens)
	const fastest = 50 // tokens a millisecond, far beyond any model
	if c.output > fastest*measure(r.TotalMS) {
		c.output, c.thinking = unknown, unknown
	}
	switch {
	case known(c.cached):
		c.hit, c.cached = oneIf(c.cached > 0), min(c.cached, c.input)
	case r.Cache != "":
		c.hit = oneIf(r.Cache == record.Warm)
		c.cached = c.hit * c.input
	default:
		c.hit = unknown
	}

	c.shown = r.Thinking == record.ShownThinking || r.Thinking != record.HiddenThinking && c.thought >= 1
	c.hidden = r.Thinking == record.HiddenThinking || !c.shown && known(c.thought) && c.thinking > 0
	streaming := orElse(c.thought, 0) + c.flow
	streamed := positive(measure(r.TokensPerS) * streaming / 1000)
	switch {
	case r.Operation == record.Embed:
		c.output = 0
	case known(c.output):
	case c.shown && c.thought > 0 && c.thinking > 0:
		c.output = c.thinking * streaming / c.thought
	case c.shown:
		c.output = streamed
	default:
		c.output = streamed + orElse(c.thinking, 0)
	}
	switch {
	case c.thinking > 0:
	case c.shown && c.thought > 0: // inline thinking is seldom counted, but it is timed
		c.thinking = c.output * c.thought / streaming
	case c.hidden && !known(c.thinking):
		c.thinking = max(0, c.output-streamed)
	}
}

func (c *call) isSample() bool { return known(c.value) }

// own is the part of the metric that the serving attempt took.
func (c *call) own() float64 { return c.value - c.gateway - c.retries }

func (c *call) answer() float64 { return max(0, c.output-c.thinking) }

func (c *call) streamed() float64 { return max(0, c.output-orElse(c.thinking, 0)*oneIf(c.hidden)) }

func valueOf(c *call) float64 { return c.value }
