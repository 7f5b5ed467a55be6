package engine

import (
	"cmp"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/hourgate/hourgate/internal/allowance"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/upstream"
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

var errLimited = errors.New("its key's limits keep it out of a batch")

func (e *Engine) checkPacking(req *Request) error {
	if account := e.Account(req.Key); e.Permit(req) != nil || !e.MayBatch(req.Key) || account != nil && account.IsSpent() {
		return errLimited
	}
	return nil
}

// chargeBatched counts a call that a provider's batch has answered.
func (e *Engine) chargeBatched(r *record.Record) {
	if account := e.Account(r.Key); account != nil {
		account.Charge(allowance.Use{allowance.Calls: 1, allowance.Tokens: float64(r.InputTokens.V + r.OutputTokens.V), allowance.USD: r.CostUSD.V})
	}
}

// A tab is a call's claim on its key's account.
type tab struct {
	account *allowance.Account
	hold    allowance.Use
}

// admit holds the call to its key's limits, if that has any. If it passes, [call.settleTab] must follow.
func (c *call) admit(to route.Decision) *wire.Error {
	key := c.keys[c.req.Key]
	if key == nil {
		return nil
	}
	if c.rec.Route = to.Route; c.providers[to.Provider] != nil {
		c.rec.Simulated = c.providers[to.Provider].Simulated() // or a refusal would pass for a real call among simulated ones
	}
	if refusal := c.permit(key, c.req, to); refusal != nil || key.account == nil {
		return refusal
	}
	t := &tab{account: key.account}
	if key.Metered() {
		t.hold = c.mayUse(c.req, to.Receivers())
	}
	if refusal := t.account.Admit(t.hold); refusal != nil {
		refusal.Advise(c.Header())
		return refusal.Why
	}
	c.tab = t
	return nil
}

// settleTab charges for every attempt. One that was answered, but not counted or priced, costs what was held.
func (c *call) settleTab() {
	if c.tab == nil {
		return
	}
	var used allowance.Use
	for _, l := range c.legs {
		r := l.result
		if r == nil || c.req.Operation == "" {
			continue
		}
		tokens, usd := float64(r.InputTokens.V+r.OutputTokens.V), r.CostUSD.V
		if c.runsOn(r) {
			tokens, usd = max(tokens, c.tab.hold[allowance.Tokens]), max(usd, c.tab.hold[allowance.USD])
		} else if answered := l.trouble == upstream.Untroubled && r.Refusal == nil || r.Reply.Seen != 0; answered {
			if !r.InputTokens.Valid || !r.OutputTokens.Valid && c.req.Operation != record.Embed {
				tokens = max(tokens, c.tab.hold[allowance.Tokens])
			}
			if !r.CostUSD.Valid {
				usd = c.tab.hold[allowance.USD]
			}
		}
		used[allowance.Tokens] += max(tokens, 0)
		used[allowance.USD] += max(usd, 0)
	}
	c.tab.account.Settle(c.tab.hold, used)
}

// runsOn reports whether the provider may finish an attempt in the background, for the client to fetch later.
func (c *call) runsOn(r *upstream.Result) bool {
	return r.Refusal == nil && (r.TokensEstimated || !r.OutputTokens.Valid || r.OutputTokens.V == 0) && c.req.Get("background").Bool()
}
