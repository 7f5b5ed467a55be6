package sim

import (
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/sim/llm"
)

// maxPrefixes bounds a pool's cache to some 30 MB, which stands for 33 million
// tokens of unmarked prompts.
const maxPrefixes = 1 << 18

// A cache remembers the prefixes that one pool has read. It keeps them in two
// generations, and drops the older one whole when the younger is full.
type cache struct {
	young, old map[uint64]entry
}

// An entry's times count from the provider's start.
type entry struct {
	ready    time.Duration // when the call that wrote it began to answer
	used     time.Duration
	lifetime time.Duration
}

func (c *cache) get(hash uint64, now time.Duration) (entry, bool) {
	e, ok := c.young[hash]
	if !ok {
		e, ok = c.old[hash]
	}
	return e, ok && now-e.used < e.lifetime
}

func (c *cache) put(hash uint64, e entry) {
	if c.young == nil || len(c.young) >= maxPrefixes/2 {
		c.young, c.old = map[uint64]entry{}, c.young
	}
	c.young[hash] = e
}

// read returns the tokens of the longest prefix held, and renews it. A prefix has
// been evicted if draw, from [0, 1), is below risk × (1 + idle/lifetime) / 2.
func (c *cache) read(prefixes []llm.Prefix, now time.Duration, risk, draw float64) int {
	for _, prefix := range slices.Backward(prefixes) {
		hash := prefix.Hash
		switch e, ok := c.get(hash, now); {
		case !ok || now < e.ready:
		case draw < risk*(1+float64(now-e.used)/float64(e.lifetime))/2:
			delete(c.young, hash)
			delete(c.old, hash)
		default:
			e.used = now
			c.put(hash, e)
			return prefix.Tokens
		}
	}
	return 0
}

// write stores or renews the prefixes that ask for it, and adds to u what is new.
func (c *cache) write(prefixes []llm.Prefix, now, ready, usual time.Duration, u *llm.Usage) {
	for _, p := range prefixes {
		if !p.Write {
			continue
		}
		e, held := c.get(p.Hash, now)
		if !held {
			e = entry{ready: ready}
		}
		c.put(p.Hash, entry{ready: min(e.ready, ready), used: now, lifetime: max(e.lifetime, p.Lifetime, usual)})

		u.Written = max(0, p.Tokens-u.Cached)
		if p.Lifetime != 0 {
			u.WrittenLong = u.Written
		}
	}
}
