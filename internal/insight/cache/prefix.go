package cache

import (
	"cmp"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

type prefixID struct{ route, hash string }

// A prefix gathers the calls that share one.
type prefix struct {
	prefixID
	key, example string
	figure.Extent
	tally
	hours *day // from its second record on, since most of a caller's may have no second
	early int  // the hour of its first record, or -1

	leastRead, leastInput int64
	// For its cold calls: the dollars that each further token would have saved if it
	// had been cached, and the same for the tokens that were.
	perToken, alreadySaved float64
	unpriced               bool
}

func (p *prefix) add(r *record.Record, weight float64, hour int, price *catalog.Price) {
	if p.calls == 0 {
		p.key, p.example, p.early = r.Key, r.ID, hour
	} else {
		p.spread()
	}
	p.count(r, weight)
	p.Reach(r.At)
	if hour >= 0 && p.hours != nil {
		p.hours[hour].count(r, weight)
	}
	p.key, p.leastInput = min(p.key, r.Key), leastKnown(p.leastInput, r.InputTokens.V)
	if r.Cache == record.Warm {
		p.leastRead = leastKnown(p.leastRead, r.CachedTokens.V)
	} else {
		p.priceCold(r, weight, price)
	}
}

// priceCold sets what a cold call paid for its input against what it would have paid with all of that cached.
func (p *prefix) priceCold(r *record.Record, weight float64, price *catalog.Price) {
	paid := catalog.Bill{Usage: r.Usage, Tier: r.ServiceTier, At: r.At}
	paid.OutputTokens = record.Some[int64](0)
	ideal := paid
	ideal.CachedTokens, ideal.CacheWriteTokens = r.InputTokens, record.Some[int64](0)
	if cost, uncached := price.Cost(paid), float64(r.InputTokens.V-r.CachedTokens.V); cost.Valid && uncached > 0 {
		rate := weight * (cost.V - price.Cost(ideal).V) / uncached
		p.perToken, p.alreadySaved = p.perToken+rate, p.alreadySaved+rate*float64(r.CachedTokens.V)
	} else {
		p.unpriced = true
	}
}

// spread gives p its hours, with its first record in them.
func (p *prefix) spread() {
	if p.hours != nil {
		return
	}
	p.hours = new(day)
	if p.early >= 0 {
		p.hours[p.early] = p.tally
	}
}

// leastKnown is min, where 0 is unknown.
func leastKnown(a, b int64) int64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// leastCached is the usual minimum. A shorter prompt is cold whatever its prefix.
const leastCached = 1024

func (p *prefix) tokens() int64 { return leastKnown(p.leastRead, p.leastInput) }

func (p *prefix) isCacheable() bool { return p.leastRead > 0 || p.leastInput >= leastCached }

func (p *prefix) cold() float64 { return p.calls - p.warm }

func (p *prefix) lost() record.Opt[float64] {
	switch {
	case !p.isCacheable():
		return record.Some(0.0)
	case p.unpriced:
		return record.Opt[float64]{}
	}
	return record.Some(max(p.perToken*float64(p.tokens())-p.alreadySaved, 0))
}

// lostBy is null if any part is, so that a part never passes for the whole.
func lostBy(prefixes []*prefix) record.Opt[float64] {
	sum := 0.0
	for _, p := range prefixes {
		lost := p.lost()
		if !lost.Valid {
			return lost
		}
		sum += lost.V
	}
	return record.Opt[float64]{V: sum, Valid: len(prefixes) > 0}
}

func (p *prefix) result() Prefix {
	p.spread()
	return Prefix{p.hash, p.route, p.key, p.tokens(), p.First, p.Last, p.figures(), p.lost(), p.hours.figures()}
}
