package engine

import (
	"sync/atomic"

	"github.com/hourgate/hourgate/internal/admit"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/wire"
)

// OpenBreakers says, of each target that has a breaker, whether it is open.
func (e *Engine) OpenBreakers() map[config.Target]bool {
	open := map[config.Target]bool{}
	for t, b := range e.breakers {
		open[t] = b.IsOpen()
	}
	return open
}

// Queues says how full the queue of each provider with a limit is.
func (e *Engine) Queues() map[string]admit.Fill {
	queues := map[string]admit.Fill{}
	for name, gate := range e.gates {
		queues[name] = gate.Fill()
	}
	return queues
}

// refusalsOf returns a counter for each code with which a key can be refused. Those of old go on.
func refusalsOf(key *config.Key, old *limitedKey) map[string]*atomic.Int64 {
	counts := map[string]*atomic.Int64{}
	for code, possible := range map[string]bool{
		"key_rate_limit": key.Rate.Amount > 0, "key_token_limit": key.Tokens.Amount > 0, "key_spend_limit": key.SpendUSD.Amount > 0,
		"key_concurrency_limit": key.MaxConcurrent > 0, "route_not_allowed": key.Routes != nil,
		"price_unknown": key.SpendUSD.Amount > 0, "cost_unknown": key.Metered(),
	} {
		if old != nil && old.refusals[code] != nil {
			counts[code] = old.refusals[code]
		} else if possible {
			counts[code] = new(atomic.Int64)
		}
	}
	return counts
}

// CountRefusal counts a refusal if it is for one of a key's limits. It may be nil.
func (e *Engine) CountRefusal(key string, why *wire.Error) {
	if k := e.keys[key]; k != nil && why != nil && k.refusals[why.Code] != nil {
		k.refusals[why.Code].Add(1)
	}
}

// Refusals returns those counts, by the key's name and then by code.
func (e *Engine) Refusals() map[string]map[string]int64 {
	all := map[string]map[string]int64{}
	for name, k := range e.keys {
		all[name] = map[string]int64{}
		for code, n := range k.refusals {
			all[name][code] = n.Load()
		}
	}
	return all
}
