package config

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Stable stands in a promise for any one value that never changes.
const Stable = "stable"

// A Promise is what a provider said stays stable. What is not set is not promised.
type Promise struct {
	// These list the values allowed, in which * is any text, or hold only [Stable].
	ServedModel []string `yaml:"served_model"`
	Fingerprint []string `yaml:"fingerprint"`
	ServiceTier []string `yaml:"service_tier"`
	Region      []string `yaml:"region"`

	MaxFirstToken Duration `yaml:"max_first_token"`
	MinTokensPerS float64  `yaml:"min_tokens_per_s"`
	// Percentile is how many calls in a hundred are to meet those two. 0 means 95.
	Percentile Percentile `yaml:"percentile"`

	SameAnswers *bool `yaml:"same_answers"` // to the same prompt, at temperature 0
}

// A Percentile is a number of calls in a hundred.
type Percentile float64

// UnmarshalText reads 95, 95% or p95.
func (p *Percentile) UnmarshalText(text []byte) error {
	v, err := strconv.ParseFloat(strings.TrimLeft(strings.TrimRight(string(text), "% "), "pP"), 64)
	if err != nil || !(v >= 50 && v <= 99.9) {
		return errors.New("want a number from 50 to 99.9, such as 95")
	}
	*p = Percentile(v)
	return nil
}

// PromiseKeys returns the keys of promises that cover t, the most particular first.
func PromiseKeys(t Target) []string {
	return []string{t.String(), "*/" + t.Model, t.Provider, "*"}
}

// Promised returns all that is promised of t. Of two promises about one thing,
// the more particular stands.
func Promised(promises map[string]Promise, t Target) (all Promise) {
	for _, key := range PromiseKeys(t) {
		p := promises[key]
		wider := p.lists()
		for name, list := range all.lists() {
			if *list == nil {
				*list = *wider[name]
			}
		}
		all.MaxFirstToken, all.MinTokensPerS = cmp.Or(all.MaxFirstToken, p.MaxFirstToken), cmp.Or(all.MinTokensPerS, p.MinTokensPerS)
		all.Percentile, all.SameAnswers = cmp.Or(all.Percentile, p.Percentile), cmp.Or(all.SameAnswers, p.SameAnswers)
	}
	all.Percentile = cmp.Or(all.Percentile, 95)
	return all
}

func (p *Promise) lists() map[string]*[]string {
	return map[string]*[]string{
		"served_model": &p.ServedModel, "fingerprint": &p.Fingerprint, "service_tier": &p.ServiceTier, "region": &p.Region,
	}
}

// checkPromises does not ask that a provider be listed: imported calls name their own.
func (c *Config) checkPromises(src *source) {
	for key, p := range sorted(c.Promises) {
		path := "promises." + key
		provider, model, hasModel := strings.Cut(key, "/")
		if provider == "" || hasModel && model == "" || strings.Contains(model, "*") || provider != "*" && strings.Contains(provider, "*") {
			src.fail(path, `want a provider, provider/model, "*/model" or "*"`)
		}
		for name, list := range sorted(p.lists()) {
			checkPromisedValues(src, path+"."+name, *list)
		}
		for name, limit := range map[string]float64{"max_first_token": float64(p.MaxFirstToken), "min_tokens_per_s": p.MinTokensPerS} {
			if src.has(path+"."+name) && limit == 0 {
				src.fail(path+"."+name, "must be above 0")
			}
		}
	}
}

func checkPromisedValues(src *source, path string, list []string) {
	for i, value := range list {
		switch strings.ToLower(value) {
		case Stable:
			list[i] = Stable
		case "true", "false", "yes", "no":
			src.fail(path, "write `stable` for a value that never changes, or list the values allowed")
		}
	}
	switch {
	case src.has(path) && (len(list) == 0 || slices.Contains(list, "")):
		src.fail(path, "is empty; write `stable`, or list the values allowed")
	case len(list) > 1 && slices.Contains(list, Stable):
		src.fail(path, "`stable` allows one value, so it cannot stand in a list of others")
	}
}
