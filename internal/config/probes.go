package config

import (
	"cmp"
	"slices"
	"time"
)

// Probes are fixed prompts that Hourgate sends itself.
type Probes struct {
	// Enabled is set once the config is loaded: by default, to whether it has probes at all.
	Enabled *bool `yaml:"enabled"`

	// The caps are for all targets together, on the days of the config's zone. 0 is none.
	DailyUSD    float64 `yaml:"daily_usd"`
	DailyTokens int64   `yaml:"daily_tokens"`

	Targets      []Target          `yaml:"targets"`
	RoundsPerDay int64             `yaml:"rounds_per_day"` // for each target
	Prompts      map[string]string `yaml:"prompts"`        // by name; none means the built-in one
	PrefixTokens int64             `yaml:"prefix_tokens"`
	MaxTokens    int64             `yaml:"max_tokens"` // of output, thinking included
	Timeout      Duration          `yaml:"timeout"`    // of each call
}

// On reports whether probes are to be sent.
func (p *Probes) On() bool { return p.Enabled != nil && *p.Enabled }

const (
	maxProbeTargets = 100
	maxProbePrompts = 20
	maxProbePrompt  = 100_000 // bytes
)

func (c *Config) checkProbes(src *source) {
	p := &c.Probes
	if p.Enabled = cmp.Or(p.Enabled, new(src.has("probes"))); !p.On() {
		return
	}
	for _, n := range []struct {
		key              string
		value            *int64
		usual, low, high int64
	}{
		{"probes.rounds_per_day", &p.RoundsPerDay, 24, 1, 1440},
		{"probes.prefix_tokens", &p.PrefixTokens, 4200, 100, 100_000},
		{"probes.max_tokens", &p.MaxTokens, 1024, 16, 32_000},
	} {
		if !src.has(n.key) {
			*n.value = n.usual
		} else if *n.value < n.low || *n.value > n.high {
			src.fail(n.key, "want a number from %d to %d", n.low, n.high)
		}
	}
	if !src.has("probes.timeout") {
		p.Timeout = Duration(2 * time.Minute)
	} else if limit := time.Duration(p.Timeout); limit < time.Second || limit > 15*time.Minute {
		src.fail("probes.timeout", "want a duration from 1s to 15m")
	}
	p.checkCaps(src)
	p.checkPrompts(src)
	c.checkProbeTargets(src)
}

func (p *Probes) checkCaps(src *source) {
	const zero = "a cap of 0 allows nothing; write `enabled: false` to stop probes"
	switch {
	case src.has("probes.daily_usd") && p.DailyUSD == 0:
		src.fail("probes.daily_usd", zero)
	case src.has("probes.daily_tokens") && p.DailyTokens == 0:
		src.fail("probes.daily_tokens", zero)
	case p.DailyUSD == 0 && p.DailyTokens == 0:
		src.fail("probes", "probes cost money, so they need a cap: set daily_usd, daily_tokens or both")
	}
}

func (p *Probes) checkPrompts(src *source) {
	if len(p.Prompts) > maxProbePrompts {
		src.fail("probes.prompts", "there may be at most %d", maxProbePrompts)
	}
	for name, text := range sorted(p.Prompts) {
		switch path := "probes.prompts." + name; {
		case !plainName.MatchString(name):
			src.fail(path, "a prompt's name is "+nameRule)
		case text == "" || len(text) > maxProbePrompt:
			src.fail(path, "want a prompt of 1 to %d bytes", maxProbePrompt)
		}
	}
}

func (c *Config) checkProbeTargets(src *source) {
	const path = "probes.targets"
	p := &c.Probes
	if !src.has(path) {
		for _, r := range c.Routes {
			p.Targets = append(p.Targets, r.All()...)
		}
		p.Targets = slices.DeleteFunc(p.Targets, Target.embeds)
	}
	slices.SortFunc(p.Targets, func(a, b Target) int { return cmp.Compare(a.String(), b.String()) })
	if p.Targets = slices.Compact(p.Targets); len(p.Targets) == 0 || len(p.Targets) > maxProbeTargets {
		src.fail(path, "want 1 to %d targets, such as [openai/gpt-5-mini]; by default they are those of the routes", maxProbeTargets)
	}
	for _, t := range p.Targets {
		switch provider, price := c.Providers[t.Provider], c.Price(t); {
		case provider == nil:
			if src.has(path) { // a route's is reported there
				c.checkProviderName(src, path, t.Provider)
			}
		case provider.Credential == ClientKey:
			src.fail(path, "%s cannot be probed, since its provider has only its clients' keys (passthrough); list the other targets here", t)
		case price != nil && !price.InDollars() && p.DailyTokens == 0 && p.DailyUSD > 0:
			src.fail(path, "%s is priced in %s, so daily_usd cannot cap it; add %[2]s under currencies, or set probes.daily_tokens too", t, price.Currency)
		case !price.Bounded() && p.DailyTokens == 0 && p.DailyUSD > 0:
			src.fail(path, "the price of %s is unknown, so daily_usd cannot cap it; give it a price under models, or set probes.daily_tokens too", t)
		}
	}
}
