package advise

import (
	"cmp"
	"slices"

	"github.com/hourgate/hourgate/internal/record"
)

// A cut is what some calls would have been spared, had they used other tokens.
type cut struct {
	usd, tokens float64
	prefill     float64 // tokens that the provider need not have worked through
}

// A whatIf compares the input of some calls with the least and the most that a change could make of it.
type whatIf struct {
	calls     []*call
	paid      sums
	low, high cut
	unpriced  float64 // calls
}

func (w *workload) suppose(calls []*call, change func(*call) (least, most record.Usage)) *whatIf {
	x := &whatIf{calls: calls}
	for _, c := range calls {
		paid := w.cost(c, c.Usage)
		x.paid.add(c)
		if !paid.Valid {
			x.unpriced += c.weight
		}
		spare := func(sum *cut, u record.Usage) {
			fewer := float64(c.InputTokens.V - u.InputTokens.V)
			prefill := fewer + float64(u.CachedTokens.V-c.CachedTokens.V)
			sum.tokens, sum.prefill = sum.tokens+c.weight*max(fewer, prefill), sum.prefill+c.weight*prefill
			if paid.V > 0 { // as a share, since a log's own cost may have a discount in it
				sum.usd += c.weight * c.CostUSD.V * (1 - w.cost(c, u).V/paid.V)
			}
		}
		least, most := change(c)
		spare(&x.low, least)
		spare(&x.high, most)
	}
	return x
}

// saving is in dollars, or else in tokens.
func (x *whatIf) saving(assumptions ...string) Saving {
	if x.unpriced > worthwhile*x.paid.calls || x.paid.usd == 0 {
		return Saving{Measure: "input tokens", Unit: Tokens, Before: x.paid.tokens, Low: x.low.tokens, High: x.high.tokens, Assumptions: assumptions}
	}
	return Saving{Measure: "cost", Unit: USD, Before: x.paid.usd, Low: x.low.usd, High: x.high.usd, Assumptions: assumptions}
}

// timeSaving returns what the shorter prefill is worth, if the target's calls show what a token adds.
func (w *workload) timeSaving(x *whatIf) []Saving {
	slow, fast, known := w.msPerToken()
	waits := samples(x.calls, record.FirstToken)
	if !known || total(waits) < x.paid.calls/2 {
		return nil
	}
	var mean float64
	for _, p := range waits {
		mean += p.value * p.weight
	}
	mean /= total(waits)
	s := Saving{
		Measure: "mean first token", Unit: MS, Before: mean, Low: fast * x.low.prefill / x.paid.calls, High: slow * x.high.prefill / x.paid.calls,
		reach: x.paid.calls, Assumptions: []string{"Each uncached token adds as much as it does between this target's short prompts and its long ones."},
	}
	if s.High < worthwhile*mean {
		return nil
	}
	return []Saving{s}
}

// msPerToken compares the first tokens of the shortest quarter of uncached prompts with the longest tenth.
func (w *workload) msPerToken() (slow, fast float64, known bool) {
	const fewest, leastSpread, doubt = 30, 2000, 1.25
	calls := only(w.served[w.series()], func(c *call) bool {
		return answered(c) && c.FirstTokenMS.Valid && c.InputTokens.Valid && c.Thinking != record.HiddenThinking
	})
	if len(calls) < 10*fewest {
		return 0, 0, false
	}
	slices.SortStableFunc(calls, func(a, b *call) int { return cmp.Compare(a.uncached().V, b.uncached().V) })
	short, long := calls[:len(calls)/4], calls[len(calls)*9/10:]
	size := func(c *call) float64 { return float64(c.uncached().V) }
	spread := measured(long, size).at(0.5) - measured(short, size).at(0.5)
	low, high := gain(samples(long, record.FirstToken), samples(short, record.FirstToken), 0.5)
	return doubt * high / spread, low / doubt / spread, spread >= leastSpread && low > 0
}
