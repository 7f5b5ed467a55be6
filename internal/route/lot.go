package route

import (
	"sync/atomic"

	"github.com/hourgate/hourgate/internal/config"
)

// A lot is the chance that enters a decision, drawn beforehand so that the decision is pure.
type lot struct {
	key        uint64
	opens      bool // a new conversation
	mayTrickle bool
}

// drawLot gives a conversation the same lot in every turn and on every replica. But
// unrelated requests that open alike, as in a load test, must not all go one way.
func (p *Pool) drawLot(ask *Ask) lot {
	if ask.Operation == "" || ask.Continues && ask.At != (config.Target{}) {
		return lot{key: ask.Conversation}
	}
	// A later turn follows the trickle only to find a first one that another replica placed.
	shared := p.openings.shared(ask)
	l := lot{key: ask.Conversation, opens: shared || !ask.Continues, mayTrickle: true}
	if l.opens {
		if n := p.opened.Add(1); shared {
			l.key += mix(n)
		}
	}
	return l
}

// openings remembers the latest conversations that had no known target. A word holds
// part of the hash, the size of the last prompt, and how often that has failed to grow.
type openings []atomic.Uint64

// shared notes a request, and reports whether unrelated ones have its hash. A first turn
// that comes twice is two conversations. So are later turns that do not grow, as a real
// conversation's would: they are prompts with the same worked examples.
func (o openings) shared(ask *Ask) bool {
	const sizeBits, countBits, enough = 24, 2, 3
	hash := mix(ask.Conversation + 1)
	slot, name := &o[hash%uint64(len(o))], hash>>(sizeBits+countBits)
	last, size := slot.Load(), uint64(min(max(ask.Tokens, 0), 1<<sizeBits-1))
	seen, count := last>>(sizeBits+countBits) == name, uint64(0)
	if seen {
		count = last & enough
		if size <= last>>countBits&(1<<sizeBits-1) {
			count = min(count+1, enough)
		}
	}
	slot.Store((name<<sizeBits|size)<<countBits | count)
	return seen && (!ask.Continues || count == enough)
}

// payForTrickle holds the trickle to its limit, however the lots fall.
func (p *Pool) payForTrickle() bool {
	const price, mostSaved = 1 / mostTrickle, 5 / mostTrickle
	for {
		paid, opened := p.trickled.Load(), p.opened.Load()
		from := max(paid, opened-min(opened, mostSaved))
		if from+price > opened {
			return false
		}
		if p.trickled.CompareAndSwap(paid, from+price) {
			return true
		}
	}
}
