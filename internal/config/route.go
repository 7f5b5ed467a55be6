package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
)

// A Route gives clients a model name that is not tied to a provider.
type Route struct {
	Match     []string `yaml:"match"`     // further names, in which * is any text
	Targets   []Target `yaml:"targets"`   // equally acceptable, in order of preference
	Fallbacks []Target `yaml:"fallbacks"` // for when every target fails or breaks the SLO
	Strategy  Strategy `yaml:"strategy"`

	Timeouts    Timeouts   `yaml:"timeouts"`
	MaxAttempts int64      `yaml:"max_attempts"` // for one call, hedges included
	Hedge       Share      `yaml:"hedge"`        // the most extra calls that hedging may add
	Cache       RouteCache `yaml:"cache"`
	Now         bool       `yaml:"now"` // tell the model the time
	SLO         *SLO       `yaml:"slo"`

	Deadline     Limit  `yaml:"deadline"`      // unless a request has its own
	DeadlineCuts bool   `yaml:"deadline_cuts"` // even an answer that is flowing
	MinEffort    Effort `yaml:"min_effort"`    // the least to which a deadline lowers it
	DegradeTo    Target `yaml:"degrade_to"`    // a quicker model, for calls that would be late

	Keepalive      Limit `yaml:"keepalive"`       // the longest silence in a stream
	Pad            bool  `yaml:"pad"`             // keep plain replies alive too
	StreamUpstream bool  `yaml:"stream_upstream"` // even if the client does not stream
}

// All returns the targets, and then the fallbacks.
func (r Route) All() []Target { return slices.Concat(r.Targets, r.Fallbacks) }

// Degrades reports whether the route has a model to degrade to.
func (r Route) Degrades() bool { return r.DegradeTo != Target{} }

// Receivers returns all that may be sent the route's prompts.
func (r Route) Receivers() []Target {
	all := r.All()
	if r.Degrades() && !slices.Contains(all, r.DegradeTo) {
		all = append(all, r.DegradeTo)
	}
	return all
}

// defaultPadding is half of the shortest idle limit that hops commonly have.
const defaultPadding = 15 * time.Second

// KeepaliveEvery returns the longest silence that r allows in a stream or a plain reply, or 0 for any.
func (r Route) KeepaliveEvery(stream bool) time.Duration {
	switch {
	case stream:
		return time.Duration(r.Keepalive)
	case r.Pad:
		return cmp.Or(time.Duration(r.Keepalive), defaultPadding)
	}
	return 0
}

// A Strategy says when a route's traffic leaves its first target.
type Strategy string

// The strategies.
const (
	Adaptive Strategy = "adaptive"
	Ordered  Strategy = "ordered" // only on failure
)

// UnmarshalText reads a strategy.
func (s *Strategy) UnmarshalText(text []byte) error {
	if *s = Strategy(strings.ToLower(string(text))); *s != Adaptive && *s != Ordered {
		return errors.New("want adaptive or ordered")
	}
	return nil
}

// Timeouts bound the parts of one attempt.
type Timeouts struct {
	Connect    Limit `yaml:"connect"`
	FirstToken Limit `yaml:"first_token"` // of a stream
	Stall      Limit `yaml:"stall"`       // between a stream's tokens
	Total      Limit `yaml:"total"`
}

const (
	maxRouteTargets = 32
	defaultAttempts = 3
	maxAttempts     = 10
)

// MinKeepalive is the shortest time between keepalives.
const MinKeepalive = 100 * time.Millisecond

func (c *Config) checkRoutes(src *source) {
	patterns := map[string]string{}
	for name, r := range sorted(c.Routes) {
		path := "routes." + name
		c.checkTargets(src, path, r)
		for _, pattern := range r.Match {
			if other, taken := patterns[pattern]; taken && other != name {
				src.fail(path+".match", "route %q already matches %q", other, pattern)
			}
			patterns[pattern] = name
		}
		if src.has(path+".max_attempts") && (r.MaxAttempts < 1 || r.MaxAttempts > maxAttempts) {
			src.fail(path+".max_attempts", "want from 1 to %d", maxAttempts)
		}
		r.Cache.Prewarm.check(src, path+".cache.prewarm")
		if r.Keepalive > 0 && time.Duration(r.Keepalive) < MinKeepalive {
			src.fail(path+".keepalive", "want at least %v", MinKeepalive)
		}
		r.checkDeadline(src, path)
		r.Strategy, r.MaxAttempts = cmp.Or(r.Strategy, Adaptive), cmp.Or(r.MaxAttempts, defaultAttempts)
		c.Routes[name] = r
	}
}

func (c *Config) checkTargets(src *source, path string, r Route) {
	all := r.Receivers()
	if len(r.Targets) == 0 {
		src.fail(path+".targets", "a route needs a target, such as [openai/gpt-5-mini]")
	}
	if len(r.All()) > maxRouteTargets {
		src.fail(path+".targets", "a route takes up to %d targets and fallbacks", maxRouteTargets)
		return
	}
	for i, t := range all {
		key := path + ".targets"
		if i >= len(r.All()) {
			key = path + ".degrade_to"
		} else if i >= len(r.Targets) {
			key = path + ".fallbacks"
		}
		c.checkProviderName(src, key, t.Provider)
		if slices.Contains(all[:i], t) {
			src.fail(key, "%s is in the route twice", t)
		}
		elsewhere := func(other Target) bool { return other.Provider != t.Provider }
		if p := c.Providers[t.Provider]; p != nil && p.Credential == ClientKey && slices.ContainsFunc(all, elsewhere) {
			src.fail(key, "provider %q is sent the client's own key, so it cannot share a route with another provider", t.Provider)
		}
	}
}

// timerWarnings names the targets whose thinking a first-token timer would take for a hang.
func (c *Config) timerWarnings() (warnings []string) {
	signless := func(d record.Dialect) bool { return d == record.Chat || d == record.Gemini }
	for name, r := range sorted(c.Routes) {
		for _, t := range r.All() {
			rules, p := c.Rules(t), c.Providers[t.Provider]
			hides := rules.Thinking.Default == catalog.Thinks && (rules.Maker == "openai" || rules.Maker == "gemini")
			if r.Timeouts.FirstToken > 0 && hides && p != nil && slices.ContainsFunc(p.Speaks, signless) {
				warnings = append(warnings, fmt.Sprintf(
					"route %q: in Chat or Gemini, %s can think with no sign of it, so timeouts.first_token will cut thinking that lasts over %v",
					name, t, time.Duration(r.Timeouts.FirstToken)))
			}
		}
	}
	return warnings
}
