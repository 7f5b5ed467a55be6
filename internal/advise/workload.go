package advise

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
)

// A workload is the calls of one route, or else those of one model that fit no route.
type workload struct {
	*history
	population
	name   string // "" for calls that have none
	routed bool

	calls []*call // oldest first
	evals []*call // that evals made in its place
	down  []*call // the last of calls, if nearly all of those failed
	sums  sums

	route  config.Route  // zero unless the config has it
	target config.Target // that served most of its calls
	metric record.Metric // the first wait that nearly all of them have
}

func (w *workload) settle() {
	if w.routed {
		w.route = w.Config.Routes[w.name]
	}
	w.target = commonest(w.calls, (*call).target)
	w.down, w.metric = lastFailures(w.calls), record.Total
	for _, m := range []record.Metric{record.FirstAnswer, record.FirstToken} {
		if total(samples(w.calls, m)) >= 0.8*weigh(only(w.calls, answered)) {
			w.metric = m
		}
	}
}

// configured reports whether the config has its route. A log may name one that it has not.
func (w *workload) configured() bool { return len(w.route.Targets) > 0 }

func (w *workload) series() series { return series{w.target, w.population} }

// isOther reports whether s is of like calls, at a known model that is not its own target.
func (w *workload) isOther(s series) bool {
	return s.population == w.population && s.Model != "" && w.known(s.Target) != w.known(w.target)
}

// title is its name in a sentence.
func (w *workload) title() string {
	if w.operation != record.Generate {
		return w.name + " (" + string(w.operation) + ")"
	}
	return w.name
}

// dailyRhythm returns that of its target, or nil.
func (w *workload) dailyRhythm(m record.Metric) *rhythm.Finding {
	if f := w.rhythms[pulse{w.series(), m}]; f != nil && f.Verdict == rhythm.DailyRhythm && f.Shape[f.TroughHour.V] != nil {
		return f
	}
	return nil
}

// atTrough returns what calls would have taken at the best hour of a rhythm, if that is the least and the most that
// it can be. The rhythm is of like calls, so hours with longer prompts do not pass for slow ones.
func (w *workload) atTrough(calls []*call, f *rhythm.Finding, m record.Metric) (least, most points) {
	best := f.Shape[f.TroughHour.V]
	for _, c := range calls {
		if ms, timed := c.Sample(m); timed {
			own := cmp.Or(f.Shape[c.hour.Slot().Hour()], best)
			least, most = append(least, c.point(ms*min(best.High/own.Low, 1))), append(most, c.point(ms*best.Low/own.High))
		}
	}
	return ordered(least), ordered(most)
}

// listedIn returns the targets that a config names: those of its routes, and then those that it describes.
func listedIn(cfg *config.Config) (all []config.Target) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Routes)) {
		all = append(all, cfg.Routes[name].Receivers()...)
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Models)) {
		if t := new(config.Target); t.UnmarshalText([]byte(name)) == nil {
			all = append(all, *t)
		}
	}
	return all
}

// known returns t as the config would name it. If a log named no provider, that is
// the one at which the config has the model, or else the maker of a well-known one.
func (h *history) known(t config.Target) config.Target {
	if t.Provider != "" {
		_, wellKnown := catalog.Providers[strings.ToLower(t.Provider)]
		if wellKnown && !slices.ContainsFunc(h.listed, func(l config.Target) bool { return l.Provider == t.Provider }) {
			t.Provider = strings.ToLower(t.Provider)
		}
		return t
	}
	if i := slices.IndexFunc(h.listed, func(l config.Target) bool { return l.Model == t.Model || l.String() == t.Model }); i >= 0 {
		return h.listed[i]
	}
	if maker := h.Config.Rules(t).Maker; catalog.Lookup(maker, t.Model) != nil {
		t.Provider = maker
	}
	return t
}

func (w *workload) rules() catalog.Rules { return w.Config.Rules(w.known(w.target)) }

// cost returns what c would have cost with another usage.
func (h *history) cost(c *call, u record.Usage) record.Opt[float64] {
	return h.price(c.target()).Cost(catalog.Bill{Usage: u, Tier: c.ServiceTier, At: c.At})
}

func (h *history) price(t config.Target) *catalog.Price {
	price, seen := h.prices[t]
	if !seen {
		price = h.Config.Price(h.known(t))
		h.prices[t] = price
	}
	return price
}

// setOf and eachOf hand some calls to another analysis.
func setOf(calls []*call) *source.Set { return source.Weighted(eachOf(calls)) }

func eachOf(calls []*call) func(source.Visitor) {
	return func(visit source.Visitor) {
		for _, c := range calls {
			visit(&c.Record, c.weight)
		}
	}
}

func answered(c *call) bool { return c.Outcome == record.OK }

// failed reports whether the provider was at fault.
func failed(c *call) bool {
	_, atFault := profile.Judge(c.Outcome)
	return atFault
}

func only(calls []*call, keep func(*call) bool) (kept []*call) {
	for _, c := range calls {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

func weigh(calls []*call) (n float64) {
	for _, c := range calls {
		n += c.weight
	}
	return n
}

// groups splits calls by a key, with the heaviest group first.
func groups[K comparable](calls []*call, key func(*call) K) (all [][]*call) {
	places, weights := map[K]int{}, map[K]float64{}
	for _, c := range calls {
		k := key(c)
		if _, seen := places[k]; !seen {
			places[k], all = len(all), append(all, nil)
		}
		all[places[k]], weights[k] = append(all[places[k]], c), weights[k]+c.weight
	}
	slices.SortStableFunc(all, func(a, b []*call) int { return cmp.Compare(weights[key(b[0])], weights[key(a[0])]) })
	return all
}

// commonest returns the key of the heaviest group. There must be a call.
func commonest[K comparable](calls []*call, key func(*call) K) K {
	return key(groups(calls, key)[0][0])
}
