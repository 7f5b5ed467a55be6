package config

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Unpriced returns the first of targets whose cost in dollars is not known for an operation, if there is one.
func (c *Config) Unpriced(targets []Target, generates bool) (Target, bool) {
	for _, t := range targets {
		if p := c.Price(t); !p.InDollars() || generates && !p.Bounded() {
			return t, true
		}
	}
	return Target{}, false
}

var plainYAML = regexp.MustCompile(`^[\w./:@+-]*\w$`)

// HowToPrice says what to add to the config for a target that is [Config.Unpriced].
func (c *Config) HowToPrice(t Target) string {
	name := t.String()
	if !plainYAML.MatchString(name) {
		name = strconv.Quote(name)
	}
	p := c.Price(t)
	if p != nil && !p.InDollars() {
		return fmt.Sprintf("add this under currencies, with the dollars that one is worth in place of the 1: %s: 1", p.Currency)
	}
	if c.Models[t.String()].Price != nil {
		return fmt.Sprintf("give the price of %s under models an output rate, in its long_prompt too if it has one: output: 0, if that is free", name)
	}
	return fmt.Sprintf("add this under models, with the dollars for a million tokens in place of each 0: %s: {price: {input: 0, output: 0}}", name)
}

// keyWarnings tells of the calls that will be refused as price_unknown, as far as the config names their models.
func (c *Config) keyWarnings() (warnings []string) {
	for name, key := range sorted(c.Keys) {
		if key.SpendUSD.Amount == 0 {
			continue
		}
		var told []Target
		warn := func(what string, t Target) {
			told = append(told, t)
			warnings = append(warnings, fmt.Sprintf("key %q has spend_usd, so it cannot use %s a price in dollars; %s", name, what, c.HowToPrice(t)))
		}
		for route, r := range sorted(c.Routes) {
			for _, t := range r.Receivers() {
				if key.Allows(route, t) && c.lacksPrice(t) && !slices.Contains(told, t) {
					warn(fmt.Sprintf("route %q until %s has", route, t), t)
				}
			}
		}
		for _, t := range c.namedTargets(&key) {
			if key.Allows("", t) && c.lacksPrice(t) && !slices.Contains(told, t) {
				warn(t.String()+" until that has", t)
			}
		}
		for provider, p := range sorted(c.Providers) {
			if p.Kind == "" && key.mayName(provider) && !c.pricesAnyOf(provider) && !slices.ContainsFunc(told, func(t Target) bool { return t.Provider == provider }) {
				warn(fmt.Sprintf("a model of provider %q until that has", provider), Target{provider, "MODEL"})
			}
		}
	}
	return warnings
}

// lacksPrice takes a model with no output rate for one that embeds, if its name says so.
func (c *Config) lacksPrice(t Target) bool {
	_, unpriced := c.Unpriced([]Target{t}, !t.embeds())
	return unpriced
}

// namedTargets returns those under models, and those that a key's routes spell out.
func (c *Config) namedTargets(key *Key) (targets []Target) {
	names := slices.Clone(key.Routes)
	for name := range sorted(c.Models) {
		names = append(names, name)
	}
	for _, name := range names {
		var t Target
		if _, isRoute := c.Routes[name]; !isRoute && !strings.ContainsAny(name, "*?") && t.UnmarshalText([]byte(name)) == nil {
			targets = append(targets, t)
		}
	}
	return targets
}

func (k *Key) mayName(provider string) bool {
	return k.Routes == nil || slices.ContainsFunc(k.Routes, func(entry string) bool { return strings.HasPrefix(entry, provider+"/") })
}

func (c *Config) pricesAnyOf(provider string) bool {
	return slices.ContainsFunc(c.namedTargets(&Key{}), func(t Target) bool { return t.Provider == provider && c.Price(t) != nil })
}
