package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
)

// A Model adds to, or overrides, what the catalogue knows of a target.
type Model struct {
	Price  *catalog.Price `yaml:"price"`
	SameAs Target         `yaml:"same_as"`

	Thinking    *catalog.Thinking `yaml:"thinking"` // replaces all of the catalogue's knobs
	Sampling    catalog.When      `yaml:"sampling"`
	Prefill     catalog.When      `yaml:"prefill"`
	ForcedTools catalog.When      `yaml:"forced_tools"`
	ChatTools   catalog.When      `yaml:"chat_tools"`
	CapField    string            `yaml:"cap_field"`
	Context     int64             `yaml:"context"`
	MaxOutput   int64             `yaml:"max_output"`
	Cache       ModelCache        `yaml:"cache"`
}

// A ModelCache overrides what the catalogue knows of a prompt cache.
type ModelCache struct {
	Kind      catalog.CacheKind `yaml:"kind"`
	MinTokens int64             `yaml:"min_tokens"`
	Lifetime  Duration          `yaml:"lifetime"`
}

func (c *Config) checkModels(src *source) {
	for name, m := range sorted(c.Models) {
		path := "models." + name
		var t Target
		if err := t.UnmarshalText([]byte(name)); err != nil {
			src.fail(path, "%v", err)
			continue
		}
		c.checkProviderName(src, path, t.Provider)
		c.checkSameAs(src, path+".same_as", t, m.SameAs)
		m.checkRules(src, path)
	}
}

// checkSameAs allows one step, which is all that [Config.Original] takes.
func (c *Config) checkSameAs(src *source, path string, t, original Target) {
	if original == (Target{}) {
		return
	}
	if _, known := catalog.Providers[original.Provider]; !known {
		c.checkProviderName(src, path, original.Provider)
	}
	if original == t {
		src.fail(path, "names this very model; name the one at its maker, such as anthropic/claude-sonnet-5-5")
	} else if further := c.Original(original); further != original {
		src.fail(path, "%s is itself the same as %s; name the model at its maker", original, further)
	}
}

// sameAsWarnings finds a misspelt original, which would leave a cloud's calls with no cost.
func (c *Config) sameAsWarnings() (warnings []string) {
	for name, m := range sorted(c.Models) {
		provider, _, _ := strings.Cut(name, "/")
		if p := c.Providers[provider]; p != nil && p.IsCloud() && m.SameAs != (Target{}) && m.Price == nil && c.Price(m.SameAs) == nil {
			warnings = append(warnings, fmt.Sprintf("%s is the same as %s, whose price is not known: check that name, or set a price", name, m.SameAs))
		}
	}
	return warnings
}

var fieldPath = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*){0,3}$`)

func (m *Model) checkRules(src *source, path string) {
	if m.CapField != "" && m.CapField != "max_tokens" && m.CapField != "max_completion_tokens" {
		src.fail(path+".cap_field", "want max_tokens or max_completion_tokens")
	}
	t := m.Thinking
	if t == nil {
		return
	}
	if t.BudgetField != "" && !fieldPath.MatchString(t.BudgetField) {
		src.fail(path+".thinking.budget_field", "want a field's name, such as thinking_token_budget or reasoning.max_tokens")
	}
	if t.MaxBudget > 0 && t.MinBudget > t.MaxBudget {
		src.fail(path+".thinking.min_budget", "is above max_budget")
	}
	t.DefaultEffort, t.OffUpTo = strings.ToLower(t.DefaultEffort), strings.ToLower(t.OffUpTo)
	for i, effort := range t.Efforts {
		t.Efforts[i] = strings.ToLower(effort)
	}
	for key, efforts := range map[string][]string{"efforts": t.Efforts, "default_effort": {t.DefaultEffort}, "off_up_to": {t.OffUpTo}} {
		for _, effort := range efforts {
			if !slices.Contains(catalog.Efforts, effort) && (effort != "" || key == "efforts") {
				src.fail(path+".thinking."+key, "unknown effort %q; choose from %s", effort, strings.Join(catalog.Efforts, ", "))
			}
		}
	}
	slices.SortFunc(t.Efforts, func(a, b string) int { return slices.Index(catalog.Efforts, a) - slices.Index(catalog.Efforts, b) })
}

// Original returns the target that t is the same as, or t.
func (c *Config) Original(t Target) Target {
	if f := c.known[t]; f != nil {
		return f.original
	}
	return cmp.Or(c.Models[t.String()].SameAs, t)
}

// facts are what every call to a target asks for several times.
type facts struct {
	original Target
	rules    catalog.Rules
	price    *catalog.Price
}

func (c *Config) lookUpTargets() {
	known := map[Target]*facts{}
	for _, r := range c.Routes {
		for _, t := range r.Receivers() {
			known[t] = &facts{c.Original(t), c.Rules(t), c.Price(t)}
		}
	}
	c.known = known
}

// Rules returns what t's model accepts: the catalogue's rules for it or for the
// model that it is the same as, and over those what the config says of either.
func (c *Config) Rules(t Target) catalog.Rules {
	if f := c.known[t]; f != nil {
		return f.rules
	}
	original := c.Original(t)
	rules := catalog.RulesFor(c.kindOf(t.Provider), original.Model)
	c.Models[original.String()].override(&rules)
	c.Models[t.String()].override(&rules)
	return rules
}

func (m Model) override(r *catalog.Rules) {
	if m.Thinking != nil {
		returns := cmp.Or(m.Thinking.Returns, r.Thinking.Returns)
		r.Thinking = *m.Thinking
		r.Thinking.Returns = returns
	}
	r.Sampling, r.Prefill = cmp.Or(m.Sampling, r.Sampling), cmp.Or(m.Prefill, r.Prefill)
	r.ForcedTools, r.ChatTools = cmp.Or(m.ForcedTools, r.ForcedTools), cmp.Or(m.ChatTools, r.ChatTools)
	r.CapField = cmp.Or(m.CapField, r.CapField)
	r.Context, r.MaxOutput = cmp.Or(m.Context, r.Context), cmp.Or(m.MaxOutput, r.MaxOutput)
	r.Cache.Kind, r.Cache.MinTokens = cmp.Or(m.Cache.Kind, r.Cache.Kind), cmp.Or(m.Cache.MinTokens, r.Cache.MinTokens)
	r.Cache.Lifetime = cmp.Or(time.Duration(m.Cache.Lifetime), r.Cache.Lifetime)
}
