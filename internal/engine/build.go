package engine

import (
	"cmp"
	"reflect"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hourgate/hourgate/causal"
	"github.com/hourgate/hourgate/internal/admit"
	"github.com/hourgate/hourgate/internal/budget"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/translate"
	"github.com/hourgate/hourgate/internal/upstream"
)

// maxOrigins is how many stored responses' providers are remembered.
const maxOrigins = 100_000

// New returns an Engine.
func New(o Options) *Engine {
	e := &Engine{
		opts: o, table: route.NewTable(o.Config), translator: translate.New(o.Config),
		conversations: promptcache.NewConversations(o.Config), marker: promptcache.NewMarker(o.Config), learner: budget.NewLearner(o.Config),
		quotas: admit.NewQuotas(), gauging: new(atomic.Bool), holdings: budget.NewHoldings(), clock: new(causal.Clock),
	}
	e.origins, _ = lru.New[string, string](maxOrigins) // fails only for a size under 1
	e.equip(new(Engine))
	return e
}

// Successor returns an Engine for another config. The two share all that they learn and
// count, so that e can finish its calls beside it, within the same limits.
func (e *Engine) Successor(o Options) *Engine {
	next := &Engine{
		opts: o, translator: e.translator.With(o.Config),
		conversations: e.conversations.With(o.Config), marker: e.marker.With(o.Config), learner: e.learner.With(o.Config),
		quotas: e.quotas, gauging: e.gauging, holdings: e.holdings, clock: e.clock, origins: e.origins,
	}
	next.table = e.table.With(o.Config, func(t config.Target) bool { return e.reaches(o.Config.Providers[t.Provider]) })
	next.equip(e)
	return next
}

// reaches reports whether e has a provider of p's name at p's addresses. One that has moved starts with a clean slate.
func (e *Engine) reaches(p *config.Provider) bool {
	own := e.providers[p.Name]
	return own != nil && reflect.DeepEqual(own.URLs, p.URLs)
}

// equip makes what each key, provider and route needs, or takes it over from old.
func (e *Engine) equip(old *Engine) {
	e.origin, e.keys = e.Origin, limitedKeys(e.opts, old.keys)
	e.equipProviders(old)
	e.equipRoutes(old)
}

func (e *Engine) equipProviders(old *Engine) {
	e.providers, e.accounts = map[string]*upstream.Provider{}, map[string]string{}
	e.gates, e.demands = map[string]*admit.Gate{}, map[string]*admit.Demand{}
	for name, p := range e.opts.Config.Providers {
		provider := old.providers[name]
		// A cloud's credentials are looked up afresh, since they lie outside the config.
		if provider == nil || p.IsCloud() || !reflect.DeepEqual(provider.Provider, p) {
			provider = upstream.NewProvider(p, e.opts.Transport)
		}
		e.providers[name], e.accounts[name] = provider, accountOf(p)
		if p.MaxConcurrent > 0 {
			e.gates[name], e.demands[name] = cmp.Or(old.gates[name], new(admit.Gate)), cmp.Or(old.demands[name], new(admit.Demand))
			e.gates[name].Resize(p.MaxConcurrent, int(p.MaxQueue))
		}
	}
}

func (e *Engine) equipRoutes(old *Engine) {
	cfg := e.opts.Config
	e.notebooks, e.hedging, e.breakers = map[string]*promptcache.Notebook{}, map[string]*admit.Ration{}, map[config.Target]*admit.Breaker{}
	for name, r := range cfg.Routes {
		if r.Now {
			if e.notebooks[name] = old.notebooks[name]; e.notebooks[name] == nil {
				e.notebooks[name] = promptcache.NewNotebook()
			}
		}
		if ration := old.hedging[name]; ration != nil && ration.Share == float64(r.Hedge) {
			e.hedging[name] = ration
		} else if r.Hedge > 0 {
			e.hedging[name] = &admit.Ration{Share: float64(r.Hedge)}
		}
		if all := r.All(); len(all) > 1 {
			for _, t := range all {
				if e.breakers[t] = old.breakers[t]; e.breakers[t] == nil || !old.reaches(cfg.Providers[t.Provider]) {
					e.breakers[t] = new(admit.Breaker)
				}
			}
		}
	}
}
