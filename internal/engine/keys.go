package engine

import (
	"cmp"
	"net/http"
	"sync/atomic"

	"github.com/hourgate/hourgate/internal/allowance"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/wire"
)

// A limitedKey is a client's key that may not do everything.
type limitedKey struct {
	config.Key
	account  *allowance.Account       // nil if only its routes are limited
	refusals map[string]*atomic.Int64 // by code
}

func limitedKeys(o Options, old map[string]*limitedKey) map[string]*limitedKey {
	keys, accounts := map[string]*limitedKey{}, o.Keys.Open(o.Config)
	for name, key := range o.Config.Keys {
		if key.Counted() || key.Routes != nil {
			keys[name] = &limitedKey{key, accounts[name], refusalsOf(&key, old[name])}
		}
	}
	return keys
}

// Account returns what counts for a key, or nil if nothing does.
func (e *Engine) Account(key string) *allowance.Account {
	if k := e.keys[key]; k != nil {
		return k.account
	}
	return nil
}

// Permit says why a request's key may never send it where it asks, or returns nil.
func (e *Engine) Permit(req *Request) *wire.Error {
	key := e.keys[req.Key]
	if key == nil {
		return nil
	}
	to, refusal := e.resolve(req)
	if refusal != nil {
		return refusal
	}
	return e.permit(key, req, to)
}

func (e *Engine) permit(key *limitedKey, req *Request, to route.Decision) *wire.Error {
	if !key.Allows(to.Route, to.Target) {
		return wire.Errorf(http.StatusForbidden, "route_not_allowed", "key %q may not use %q; GET /v1/models lists what it may",
			req.Key, wire.Clip(cmp.Or(to.Route, to.String())))
	}
	if key.SpendUSD.Amount == 0 || req.Operation == "" {
		return nil
	}
	if t, unpriced := e.opts.Config.Unpriced(to.Receivers(), req.Operation != record.Embed); unpriced {
		return wire.Errorf(http.StatusForbidden, "price_unknown",
			"key %q has a spending limit, and %s has no price in dollars; in the gateway's config, %s", req.Key, t, e.opts.Config.HowToPrice(t))
	}
	return nil
}

// MayBatch reports whether a key's jobs may be handed to a provider, out of the reach of its limits.
func (e *Engine) MayBatch(key string) bool {
	k := e.keys[key]
	return k == nil || k.account == nil || k.Batch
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
