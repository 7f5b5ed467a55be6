package advise

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/slo"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

const day = 24 * time.Hour

// A history is the calls that were read, sorted in the two ways that advisers need.
type history struct {
	Options
	clock       *week.Clock
	from, until time.Time // of the calls that were asked about
	sums        sums      // of those
	sampled     bool

	traffic   []*call            // users' calls, asked about or not, oldest first
	workloads []*workload        // the busiest first
	served    map[series][]*call // whoever made them, oldest first
	rhythms   map[pulse]*rhythm.Finding
	prices    map[config.Target]*catalog.Price
	listed    []config.Target // in the config
	coined    []string        // the names of routes that advice has made up
}

// A population is calls whose times can be compared.
type population struct {
	operation record.Operation
	simulated bool
}

func (c *call) population() population { return population{c.Operation, c.Simulated} }

func (c *call) target() config.Target { return config.Target{Provider: c.Provider, Model: c.Model} }

type series struct {
	config.Target
	population
}

type sums struct{ calls, usd, tokens float64 }

// witnesses are the calls that no advice is about, but that some rests on.
var witnesses = []record.Source{record.Probe, record.Eval}

// withEvidence returns the readings that give some calls, and as evidence those to other targets and the witnesses.
// A file is read only once. Each part of a store is sampled apart, or a busy one would crowd out the rest.
func withEvidence(calls source.Set, asked store.Filter) (first source.Set, others []source.Set) {
	calls.Budget = min(calls.Budget, mostKept*2/3)
	calls.Widen(asked)
	all := calls
	all.Filter.Route, all.Filter.Provider, all.Filter.Model = "", "", ""
	if calls.Store == nil {
		return all, nil
	}
	if traffic := all; all.Filter != calls.Filter {
		traffic.Filter.Traffic = asked.Source == ""
		others = append(others, traffic)
	}
	if asked.Source == "" {
		calls.Filter.Traffic, all.Budget = true, calls.Budget/8
		for _, all.Filter.Source = range witnesses {
			others = append(others, all)
		}
	}
	return calls, others
}

func recall(ctx context.Context, asked *source.Set, o Options) (*history, error) {
	chosen, subjects, evidence := asked.Filter, newKeeper(mostKept), newKeeper(mostKept/2)
	first, others := withEvidence(*asked, o.Asked)
	for i, part := range slices.Insert(others, 0, first) {
		err := part.Each(ctx, func(r *record.Record, weight float64) {
			switch wanted := r.Source.IsTraffic() || r.Source == chosen.Source; {
			case wanted && chosen.Covers(r):
				if i == 0 { // a later reading meets them again
					subjects.add(r, weight, true)
				}
			case wanted || slices.Contains(witnesses, r.Source):
				evidence.add(r, weight, false)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	asked.Scope.Sampled = asked.Scope.Sampled || subjects.share < 1 || evidence.share < 1
	h := &history{
		Options: o, clock: week.NewClock(o.Zone), listed: listedIn(o.Config), sampled: asked.Scope.Sampled,
		served: map[series][]*call{}, prices: map[config.Target]*catalog.Price{},
	}
	h.sort(sample(subjects, evidence))
	h.findRhythms()
	return h, nil
}

// sort puts each call with its workload, and with the target that served it.
func (h *history) sort(calls []*call) {
	type identity struct {
		slo.Group
		population
	}
	groupOf, workloads := slo.Groups(h.Config.Routes), map[identity]*workload{}
	for i, c := range calls {
		c.moment = moment{h.clock.HourAt(c.At), i}
		if !c.CostUSD.Valid {
			c.CostUSD = h.cost(c, c.Usage)
		}
		if c.Model != "" || c.Source == record.Import { // a log may name only a provider or a route
			s := series{c.target(), c.population()}
			h.served[s] = append(h.served[s], c)
		}
		if c.asked || c.Source.IsTraffic() {
			h.traffic = append(h.traffic, c)
		}
		if !c.asked && c.Source != record.Eval {
			continue
		}
		id := identity{groupOf(&c.Record), c.population()}
		w := workloads[id]
		if w == nil {
			w = &workload{history: h, population: id.population, name: id.Name, routed: id.Routed}
			workloads[id] = w
		}
		if !c.asked {
			w.evals = append(w.evals, c)
			continue
		}
		w.calls = append(w.calls, c)
		w.sums.add(c)
		h.sums.add(c)
		h.from, h.until = cmp.Or(h.from, c.At), c.At
	}
	maps.DeleteFunc(workloads, func(_ identity, w *workload) bool { return w.calls == nil })
	h.workloads = slices.SortedFunc(maps.Values(workloads), func(a, b *workload) int {
		return cmp.Or(cmp.Compare(b.sums.calls, a.sums.calls), cmp.Compare(a.title(), b.title()), a.calls[0].At.Compare(b.calls[0].At))
	})
	for _, w := range h.workloads {
		w.settle()
	}
}

func (s *sums) add(c *call) {
	s.calls, s.usd, s.tokens = s.calls+c.weight, s.usd+c.weight*c.CostUSD.V, s.tokens+c.weight*float64(c.InputTokens.V)
}

// isOver reports whether some calls stopped long before the others did.
func (h *history) isOver(calls []*call) bool {
	last := calls[len(calls)-1].At
	return !last.IsZero() && h.until.Sub(last) > 7*day
}

// stillAnswers reports whether a target is fit to be advised.
func (h *history) stillAnswers(s series) bool {
	working := only(h.served[s], answered)
	return len(working) > 0 && h.until.Sub(working[len(working)-1].At) <= 2*day && lastFailures(h.served[s]) == nil
}

// A pulse is one metric of one target.
type pulse struct {
	series
	metric record.Metric
}

// findRhythms tests the workloads' targets together, so that many of them raise no more false alarms than one.
func (h *history) findRhythms() {
	sampler := rhythm.NewSampler(h.Zone)
	var all []*rhythm.Finding
	h.rhythms = map[pulse]*rhythm.Finding{}
	for _, w := range h.workloads {
		for _, m := range []record.Metric{w.metric, record.Total} {
			p := pulse{w.series(), m}
			if h.rhythms[p] != nil || len(w.calls) < fewestCalls {
				continue
			}
			stream := sampler.Stream(m)
			for _, c := range h.served[p.series] {
				if !c.At.IsZero() {
					stream.Add(c.hour, c.At, c.Route, &c.Result, c.weight)
				}
			}
			h.rhythms[p] = rhythm.Analyze(stream)
			all = append(all, h.rhythms[p])
		}
	}
	rhythm.Judge(all)
}
