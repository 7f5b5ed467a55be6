package engine

import (
	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/wire"
)

// guessUsage gives a bill to an attempt that Hourgate gave up on: the provider may
// have read the prompt, and never said so.
func (l *leg) guessUsage(serving *leg) {
	r := l.result
	l.guessThinking()
	if !r.GivenUp && !r.TokensEstimated || r.Reply.Finished {
		return
	}
	if !r.InputTokens.Valid {
		r.InputTokens, r.TokensEstimated = record.Some(l.ask.Tokens), true
		if serving.trouble == upstream.Untroubled && serving.result.InputTokens.Valid {
			r.InputTokens = serving.result.InputTokens
		}
	}
	if !r.OutputTokens.Valid {
		r.OutputTokens, r.TokensEstimated = record.Some[int64](0), true
	}
}

func (l *leg) cost() record.Opt[float64] {
	r := l.result
	price := l.opts.Config.Price(l.Target)
	if price == nil && r.ServedModel != "" { // the name asked for may be an alias
		price = l.opts.Config.Price(config.Target{Provider: l.Provider, Model: r.ServedModel})
	}
	if !price.InDollars() && catalog.Providers[l.provider.Kind].StatesCost {
		return r.Reply.StatedCost
	}
	return price.Cost(catalog.Bill{Usage: r.Usage, HourWrites: r.Reply.HourWrites, Tier: r.ServiceTier, At: l.rec.At.Add(l.start)})
}

// guessThinking counts the thinking of an attempt that ended before its answer. What
// was not streamed is worked out from the time, which takes a deadline's pace.
func (l *leg) guessThinking() {
	r, p := l.result, l.pacing
	seen := r.Reply.Seen
	if seen.Has(wire.Answer) || r.Reply.Finished {
		return
	}
	signless := !r.Stream || r.Dialect == record.Chat || r.Dialect == record.Gemini
	switch {
	case seen.Has(wire.Thought):
	case p != nil && (seen.Has(wire.Hiding|wire.Summary) || r.GivenUp && signless && p.Dial.Thinks && !p.Off):
		pace := p.At(0)
		tokens := pace.Buys(record.FromMillis(r.TotalMS.V)) + pace.Answer
		for _, limit := range []int64{p.Dial.Meaning(p.Setting).Budget, p.Dial.Cap} {
			if limit > 0 {
				tokens = min(tokens, limit)
			}
		}
		r.OutputTokens = record.Some(max(tokens, 0))
	default:
		return
	}
	r.ThinkingTokens, r.TokensEstimated = r.OutputTokens, true
}
