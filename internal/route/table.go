// Package route decides where a request goes, and says why.
package route

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/match"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// A Decision is where a request goes.
type Decision struct {
	Route string // "" if the model named no route
	Pool  *Pool  // of that route
	// Target and Reason hold unless the route has several targets.
	config.Target
	Reason string
}

// Receivers returns all that may be sent the request, the preferred first. The caller must not change the list.
func (d Decision) Receivers() []config.Target {
	if d.Pool != nil {
		return d.Pool.receivers
	}
	return []config.Target{d.Target}
}

// A Table turns the model that a client asks for into a target.
type Table struct {
	Health *Health

	cfg      *config.Config
	routes   map[string]Decision
	patterns []pattern // the most specific first
	defaults map[record.Dialect]Decision
}

type pattern struct {
	glob string
	Decision
}

// NewTable returns the table of a config.
func NewTable(cfg *config.Config) *Table { return newTable(cfg, map[config.Target]*target{}) }

// With returns the table of another config. It shares with t the health of the targets that are still the same.
func (t *Table) With(cfg *config.Config, same func(config.Target) bool) *Table {
	kept := map[config.Target]*target{}
	for _, r := range cfg.Routes {
		for _, to := range r.All() {
			if known := t.Health.targets[to]; known != nil && same(to) {
				kept[to] = known
			}
		}
	}
	for _, known := range kept {
		known.keepPromises(cfg)
	}
	return newTable(cfg, kept)
}

func newTable(cfg *config.Config, known map[config.Target]*target) *Table {
	t := &Table{Health: &Health{known}, cfg: cfg, routes: map[string]Decision{}, defaults: map[record.Dialect]Decision{}}
	for name, r := range cfg.Routes {
		pool := newPool(name, r, t.Health)
		t.routes[name] = Decision{name, pool, r.Targets[0], "the route's only target"}
		for _, glob := range r.Match {
			reason := fmt.Sprintf("the only target of the route that matches %s", glob)
			t.patterns = append(t.patterns, pattern{glob, Decision{name, pool, r.Targets[0], reason}})
		}
	}
	literal := func(p pattern) int { return len(p.glob) - strings.Count(p.glob, "*") - strings.Count(p.glob, "?") }
	slices.SortFunc(t.patterns, func(a, b pattern) int {
		return cmp.Or(literal(b)-literal(a), cmp.Compare(a.glob, b.glob))
	})
	for _, d := range dialects.Names {
		if provider, reason := defaultFor(cfg, d); provider != "" {
			t.defaults[d] = Decision{Target: config.Target{Provider: provider}, Reason: reason}
		}
	}
	return t
}

// defaultFor chooses who gets a model that names neither route nor provider.
func defaultFor(cfg *config.Config, d record.Dialect) (provider, reason string) {
	var speak, mightSpeak []string
	for name, p := range cfg.Providers {
		if slices.Contains(p.Speaks, d) {
			speak = append(speak, name)
		}
		if p.URLs[d] != nil {
			mightSpeak = append(mightSpeak, name)
		}
	}
	switch {
	case slices.Contains(mightSpeak, cfg.DefaultProvider):
		return cfg.DefaultProvider, "the default provider"
	case len(speak) == 1:
		return speak[0], fmt.Sprintf("the only provider that speaks %s", d)
	case slices.Contains(speak, dialects.API(d).Owner):
		return dialects.API(d).Owner, fmt.Sprintf("the owner of the %s dialect", d)
	case len(mightSpeak) == 1:
		return mightSpeak[0], fmt.Sprintf("the only provider that may speak %s", d)
	}
	return "", ""
}

// Default returns the provider that speaks d and takes its requests that name none, or "".
func (t *Table) Default(d record.Dialect) string { return t.defaults[d].Provider }

// Resolve decides where a request for model goes.
func (t *Table) Resolve(d record.Dialect, model string) (Decision, *wire.Error) {
	if decision, ok := t.route(model); ok {
		return decision, nil
	}
	if provider, rest, _ := strings.Cut(model, "/"); rest != "" && t.cfg.Providers[provider] != nil {
		return Named(config.Target{Provider: provider, Model: rest}), nil
	}
	if provider := t.cfg.DefaultProvider; provider != "" {
		return Decision{Target: config.Target{Provider: provider, Model: model}, Reason: "the default provider"}, nil
	}
	if decision, ok := t.defaults[d]; ok {
		decision.Model = model
		return decision, nil
	}
	for provider := range t.cfg.Providers {
		if len(t.cfg.Providers) == 1 {
			return Decision{Target: config.Target{Provider: provider, Model: model}, Reason: "the only provider"}, nil
		}
	}
	return Decision{}, wire.Errorf(http.StatusNotFound, "model_not_found",
		"no provider is the default for %s requests, so ask for provider/model (providers: %s) or a route; %q is not a route%s",
		d, strings.Join(slices.Sorted(maps.Keys(t.cfg.Providers)), ", "), model, config.Suggest(model, maps.Keys(t.routes)))
}

// Named sends a request to the target that it names.
func Named(target config.Target) Decision {
	return Decision{Target: target, Reason: "the request named the provider"}
}

func (t *Table) route(model string) (Decision, bool) {
	if decision, ok := t.routes[model]; ok {
		return decision, true
	}
	for _, p := range t.patterns {
		if match.Match(model, p.glob) {
			return p.Decision, true
		}
	}
	return Decision{}, false
}
