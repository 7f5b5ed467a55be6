package cache

import (
	"cmp"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	// leastChurn is how many prefixes make a habit, and not a few edits.
	leastChurn = 10
	brief      = time.Hour
)

// churnsOf finds the callers whose cold calls come from having many prefixes.
func churnsOf(prefixes []*prefix) []Churn {
	type caller struct{ route, key string }
	byCaller := map[caller][]*prefix{}
	for _, p := range prefixes {
		c := caller{p.route, p.key}
		byCaller[c] = append(byCaller[c], p)
	}
	churns := []Churn{}
	for _, own := range byCaller {
		if c, found := churnOf(own); found {
			churns = append(churns, c)
		}
	}
	slices.SortFunc(churns, func(a, b Churn) int {
		return cmp.Or(cmp.Compare(b.LostUSD.V, a.LostUSD.V), cmp.Compare(b.Cold, a.Cold), cmp.Compare(a.Name(), b.Name()))
	})
	return churns
}

func (p *prefix) isBrief() bool { return p.Last.Sub(p.First) < brief }

// isUnsettled reports whether p is a small part of its caller's calls, and either brief or mostly cold.
func (p *prefix) isUnsettled(allCalls float64) bool {
	if !p.isCacheable() || p.cold() == 0 || p.calls > allCalls/leastChurn {
		return false
	}
	return p.isBrief() || p.cold() > p.warm && p.calls <= allCalls/100
}

// churnOf takes one caller's prefixes.
func churnOf(own []*prefix) (c Churn, found bool) {
	var all, calls, cold float64
	for _, p := range own {
		all += p.calls
	}
	unsettled := slices.DeleteFunc(own, func(p *prefix) bool { return !p.isUnsettled(all) })
	var starts figure.Extent
	briefs := 0
	for _, p := range unsettled {
		calls, cold = calls+p.calls, cold+p.cold()
		starts.Reach(p.First)
		if p.isBrief() {
			briefs++
		}
	}
	if len(unsettled) < leastChurn || cold < all/20 {
		return c, false
	}
	c = Churn{
		Route: unsettled[0].route, Key: unsettled[0].key, Kind: Scattered, Prefixes: int64(len(unsettled)),
		Requests: figure.Whole(calls), Share: calls / all, Cold: figure.Whole(cold), LostUSD: lostBy(unsettled),
	}
	if 2*briefs > len(unsettled) {
		c.Kind = Changing
	}
	if c.Kind == Changing && starts.Last.After(starts.First) {
		c.PerHour = record.Some(float64(len(unsettled)-1) / starts.Last.Sub(starts.First).Hours())
	}
	slices.SortStableFunc(unsettled, func(a, b *prefix) int { return b.First.Compare(a.First) })
	c.Examples = []string{unsettled[1].example, unsettled[0].example}
	slices.SortFunc(unsettled, func(a, b *prefix) int { return cmp.Compare(a.tokens(), b.tokens()) })
	c.Tokens = unsettled[len(unsettled)/2].tokens()
	c.Hashes = make(map[string]bool, len(unsettled))
	for _, p := range unsettled {
		c.Hashes[p.hash] = true
	}
	c.describe()
	return c, true
}
