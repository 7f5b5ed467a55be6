package route

import (
	"maps"
	"slices"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// Reach says who may receive prompts. It holds no secret.
type Reach struct {
	Routes    []NamedReach    `json:"routes"`
	Providers []ProviderReach `json:"providers"`
}

// NamedReach says who may receive one route's prompts.
type NamedReach struct {
	Name    string        `json:"name"`
	Match   []string      `json:"match"`
	Targets []TargetReach `json:"targets"`
}

// A TargetReach is one of a route's targets.
type TargetReach struct {
	Target   string `json:"target"`
	URL      string `json:"url"`
	Priced   bool   `json:"priced"`
	Fallback bool   `json:"fallback"`
	Degrade  bool   `json:"degrade_to"`
}

// A ProviderReach is a provider that any client can name.
type ProviderReach struct {
	Name       string           `json:"name"`
	URL        string           `json:"url"`
	Speaks     []record.Dialect `json:"speaks"`
	DefaultFor []record.Dialect `json:"default_for"`
	Key        string           `json:"key"` // whose it is sent: own, client, client_or_own, none, or a cloud's `auth`
}

// Reach lists the table's routes and providers by name.
func (t *Table) Reach() Reach {
	reach := Reach{Routes: []NamedReach{}}
	for _, name := range slices.Sorted(maps.Keys(t.cfg.Routes)) {
		route := t.cfg.Routes[name]
		r := NamedReach{Name: name, Match: append([]string{}, route.Match...)}
		for _, target := range route.Receivers() {
			r.Targets = append(r.Targets, TargetReach{
				target.String(), address(t.cfg.Providers[target.Provider]), t.cfg.Price(target).InDollars(),
				slices.Contains(route.Fallbacks, target), target == route.DegradeTo,
			})
		}
		reach.Routes = append(reach.Routes, r)
	}
	for _, name := range slices.Sorted(maps.Keys(t.cfg.Providers)) {
		p := t.cfg.Providers[name]
		defaults := slices.DeleteFunc(slices.Clone(dialects.Names), func(d record.Dialect) bool { return t.Default(d) != name })
		reach.Providers = append(reach.Providers, ProviderReach{name, address(p), p.Speaks, defaults, whoseKey(p)})
	}
	return reach
}

// address leaves out the query, which may hold a key.
func address(p *config.Provider) string {
	u := p.URLs[p.Speaks[0]]
	return u.Scheme + "://" + u.Host + u.Path
}

func whoseKey(p *config.Provider) string {
	switch own := p.APIKey != ""; {
	case p.HasIdentity():
		return p.Auth
	case p.Credential == config.OwnKey && own:
		return "own"
	case p.Credential == config.OwnKey:
		return "none"
	case own:
		return "client_or_own"
	}
	return "client"
}
