package engine

import (
	"time"

	"github.com/hourgate/hourgate/internal/allowance"
	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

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

const (
	// usualOutput is held for a request that sets no cap.
	usualOutput = 4096
	// mostOutput and mostAnswers are past what any model gives.
	mostOutput, mostAnswers = 1 << 20, 128
)

// mayUse returns what to hold for a request: its prompt and all the output that it allows, at the dearest of targets.
func (e *Engine) mayUse(req *Request, targets []config.Target) (hold allowance.Use) {
	if req.Operation == "" {
		return hold
	}
	input, output := promptcache.EstimateTokens(&req.Request), int64(0)
	if req.Operation != record.Embed {
		output = allowedOutput(&req.Request)
	}
	hold[allowance.Tokens] = float64(input + output)
	bill := catalog.Bill{Usage: record.Usage{InputTokens: record.Some(input), OutputTokens: record.Some(output)}, At: time.Now()}
	for _, t := range targets {
		hold[allowance.USD] = max(hold[allowance.USD], e.opts.Config.Price(t).Cost(bill).V)
	}
	return hold
}

// allowedOutput returns the tokens of all the answers that a request asks for.
func allowedOutput(r *wire.Request) int64 {
	each, answers := dialects.API(r.Dialect).Output(r)
	if each == 0 {
		each = usualOutput
	}
	return min(each, mostOutput) * min(max(answers, 1), mostAnswers)
}
