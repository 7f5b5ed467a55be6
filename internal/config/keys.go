package config

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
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

// A Period is what a limit is counted over.
type Period int

// The periods. From Hourly on they are those of the calendar.
const (
	PerSecond Period = iota
	PerMinute
	Hourly
	Daily
	Weekly
	Monthly
)

// periodNames has each period's word, and then its other spellings.
var periodNames = [][]string{
	{"second", "s", "sec"}, {"minute", "m", "min"}, {"hour", "h", "hr"}, {"day", "d"}, {"week", "w", "wk"}, {"month", "mo"},
}

func (p Period) String() string { return periodNames[p][0] }

// An Allowance is an amount in each period, written such as 600/m.
type Allowance struct {
	Amount float64
	Per    Period
}

// UnmarshalText reads a limit.
func (l *Allowance) UnmarshalText(text []byte) error {
	number, unit, _ := strings.Cut(strings.ReplaceAll(string(text), " ", ""), "/")
	if unit == "M" {
		return errors.New("write /m for a minute, or /mo for a month")
	}
	per := slices.IndexFunc(periodNames, func(names []string) bool { return slices.Contains(names, strings.ToLower(unit)) })
	digits := strings.NewReplacer("k", "e3", "K", "e3", "M", "e6").Replace(strings.TrimPrefix(number, "$"))
	amount, err := strconv.ParseFloat(digits, 64)
	if err != nil || !(amount > 0 && amount <= 1e15) || per < 0 {
		return errors.New("want an amount over 0 with no commas, a slash, and one of s, m, h, d, w and mo, such as 600/m, 2M/h or 0.50/d")
	}
	*l = Allowance{amount, Period(per)}
	return nil
}

func (l Allowance) String() string {
	return strconv.FormatFloat(l.Amount, 'f', -1, 64) + "/" + l.Per.String()
}

// TLS names the files with which the listeners speak HTTPS.
type TLS struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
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
	own("admin_token", c.AdminToken, src.lines["admin_token"] > 0)
	own("metrics_token", c.MetricsToken, src.lines["metrics_token"] > 0)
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
		if src.lines[path+"max_concurrent"] > 0 && key.MaxConcurrent == 0 && !src.blank[path+"max_concurrent"] {
			src.fail(path+"max_concurrent", "want 1 or more; leave it out for no limit")
		}
		c.checkAllowed(src, path+"routes", key.Routes)
	}
}

func (c *Config) checkAllowed(src *source, path string, entries []string) {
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

func (c *Config) checkListeners(src *source) {
	if c.AdminListen != "" || src.lines["admin_listen"] > 0 {
		switch valid, loopback := CheckListen(c.AdminListen); {
		case !valid:
			src.fail("admin_listen", "want a host and a port, such as 127.0.0.1:8485")
		case c.AdminListen == c.Listen && !strings.HasSuffix(c.Listen, ":0"):
			src.fail("admin_listen", "is the same as listen; leave it out to serve everything on one port")
		case !loopback && c.AdminToken == "":
			src.fail("admin_listen", "%s is open to other machines, so the config needs an admin_token", c.AdminListen)
		}
	}
	if src.lines["tls"] > 0 && (c.TLS.Cert == "" || c.TLS.Key == "") {
		src.fail("tls", "want both cert and key, each the path of a PEM file")
	}
	for _, file := range []*string{&c.TLS.Cert, &c.TLS.Key} {
		if strings.Contains(*file, "-----BEGIN") { // an error about such a path would print the key
			src.fail("tls", "want the paths of PEM files, not what they hold")
		} else if *file != "" && !filepath.IsAbs(*file) {
			*file = filepath.Join(filepath.Dir(c.File), *file)
		}
	}
}
