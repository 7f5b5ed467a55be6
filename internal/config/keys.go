package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/match"
)

// A Key lets a client use the gateway. A limit that is zero is not set.
type Key struct {
	Secret string `yaml:"secret"`
	// OldSecret is accepted too, while clients change over.
	OldSecret string `yaml:"old_secret"`

	Rate          Allowance `yaml:"rate"`
	Tokens        Allowance `yaml:"tokens"`
	SpendUSD      Allowance `yaml:"spend_usd"`
	MaxConcurrent int64     `yaml:"max_concurrent"`
	Routes        []string  `yaml:"routes"` // names of routes, and patterns of provider/model; nil allows all
	// Batch lets its jobs go to providers' batches, though their use is known only afterwards.
	Batch bool `yaml:"batch"`
}

// Allowances returns the limits on calls, tokens and dollars.
func (k *Key) Allowances() [3]Allowance { return [...]Allowance{k.Rate, k.Tokens, k.SpendUSD} }

// Metered reports whether the key's limits depend on what its calls use.
func (k *Key) Metered() bool { return k.Tokens.Amount > 0 || k.SpendUSD.Amount > 0 }

// Counted reports whether the key has a limit that needs a counter.
func (k *Key) Counted() bool { return k.Metered() || k.Rate.Amount > 0 || k.MaxConcurrent > 0 }

// Allows reports whether the key may use a route or, if that is "", a target that no route chose.
func (k *Key) Allows(route string, t Target) bool {
	if k.Routes == nil || route != "" {
		return k.Routes == nil || slices.Contains(k.Routes, route)
	}
	return slices.ContainsFunc(k.Routes, func(entry string) bool {
		provider, model, _ := strings.Cut(entry, "/")
		return provider == t.Provider && match.Match(t.Model, model)
	})
}

// AllowsProvider reports whether the key may use all of a provider.
func (k *Key) AllowsProvider(name string) bool {
	return k.Routes == nil || slices.Contains(k.Routes, name+"/*")
}

func (c *Config) checkKeys(src *source) {
	owners := map[string]string{}
	own := func(path, secret string, needed bool) {
		if secret == "" {
			if needed {
				src.fail(path, "is empty")
			}
		} else if other, taken := owners[secret]; taken {
			src.fail(path, "is the same as %s; each needs its own", other)
		}
		owners[secret] = path
	}
	own("admin_token", c.AdminToken, src.has("admin_token"))
	own("metrics_token", c.MetricsToken, src.has("metrics_token"))
	for name, key := range sorted(c.Keys) {
		path := "keys." + name + "."
		own(path+"secret", key.Secret, true)
		own(path+"old_secret", key.OldSecret, false)
		for _, limit := range []string{"rate", "tokens", "spend_usd", "max_concurrent", "routes"} {
			if src.blank[path+limit] {
				src.fail(path+limit, "has no value; give it one, or leave it out for no limit")
			}
		}
		if key.Rate.Amount > 0 && key.Rate.Amount < 1 {
			src.fail(path+"rate", "want at least one call, in a longer period if need be")
		}
		if key.SpendUSD.Amount > 0 && key.SpendUSD.Per < Hourly {
			src.fail(path+"spend_usd", "want an amount for each h, d, w or mo; /m is a minute, and /mo a month")
		}
		if src.has(path+"max_concurrent") && key.MaxConcurrent == 0 && !src.blank[path+"max_concurrent"] {
			src.fail(path+"max_concurrent", "want 1 or more; leave it out for no limit")
		}
		c.checkKeyRoutes(src, path+"routes", key.Routes)
	}
}

func (c *Config) checkKeyRoutes(src *source, path string, entries []string) {
	if entries != nil && len(entries) == 0 {
		src.fail(path, "is empty; name a route, or leave it out to allow all")
	}
	for _, entry := range entries {
		if _, isRoute := c.Routes[entry]; isRoute {
			continue
		}
		if provider, model, _ := strings.Cut(entry, "/"); model != "" {
			c.checkProviderName(src, path, provider)
		} else {
			src.fail(path, "want a route, provider/model or provider/*; %q is not a route%s", entry, Suggest(entry, maps.Keys(c.Routes)))
		}
	}
}
