package route

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

// A Status is how one route's targets stand on this replica, for their commonest kind of call.
type Status struct {
	Route     string           `json:"route"`
	Strategy  config.Strategy  `json:"strategy"`
	Operation record.Operation `json:"operation"`
	Metric    record.Metric    `json:"metric"` // first_token for streams, and else total
	Targets   []TargetStatus   `json:"targets"`
}

// A TargetStatus is how one target or fallback stands.
type TargetStatus struct {
	Target   string `json:"target"`
	Fallback bool   `json:"fallback"`
	State    State  `json:"state"`
	Detail   string `json:"detail"` // the state in full, with its figures

	// P50MS and P95MS are of its latest calls, and NormalMS is its median when it is well.
	P50MS       record.Opt[float64] `json:"p50_ms"`
	P95MS       record.Opt[float64] `json:"p95_ms"`
	NormalMS    record.Opt[float64] `json:"normal_ms"`
	InFlight    int                 `json:"in_flight"`
	FailureRate record.Opt[float64] `json:"failure_rate"`
	Share       float64             `json:"share"` // of new conversations, the trickle apart
}

// A State is a target's health in a word or two.
type State string

// The states.
const (
	Unknown    State = "unknown" // it has answered no call of this kind
	Well       State = "well"
	Slow       State = "slow"
	Failing    State = "failing"
	BreaksSLO  State = "breaks the SLO"
	Recovering State = "recovering"
)

// Status returns that of every route, by name.
func (t *Table) Status(now time.Time) []Status {
	all := make([]Status, 0, len(t.routes))
	for _, name := range slices.Sorted(maps.Keys(t.routes)) {
		all = append(all, t.routes[name].Pool.Status(now))
	}
	return all
}

// Status returns how the route's targets stand.
func (p *Pool) Status(now time.Time) Status {
	k := p.commonest()
	s, shares := p.look(now, k), make([]float64, len(p.all))
	shares[0] = 1
	if p.Strategy != config.Ordered {
		p.share(s, s.views[0].median.x, shares)
	}
	status := Status{Route: p.name, Strategy: p.Strategy, Operation: k.Operation, Metric: k.Metric()}
	for i, m := range p.members {
		v := &s.views[i]
		t := TargetStatus{Target: m.name, Fallback: i >= len(p.Targets), State: p.state(v), Detail: v.describe(v.median.x), Share: math.Round(1000*shares[i]) / 1000}
		m.measure(k, &t)
		status.Targets = append(status.Targets, t)
	}
	return status
}

// Metric returns the field of a record that holds such a call's wait.
func (k Kind) Metric() record.Metric {
	if k.Stream {
		return record.FirstToken
	}
	return record.Total
}

func (p *Pool) commonest() Kind {
	answers := make([]int, len(kinds))
	for _, m := range p.members {
		m.mu.Lock()
		for i, s := range m.series {
			if s != nil {
				answers[i] += s.answers
			}
		}
		m.mu.Unlock()
	}
	return kinds[slices.Index(answers, slices.Max(answers))]
}

func (p *Pool) state(v *view) State {
	unwell := v.strain() > 0 || p.broken(v) > 0
	switch {
	case v.failing > 0.05:
		return Failing
	case p.broken(v) > 0:
		return BreaksSLO
	case unwell && v.known && !v.silent && v.above(v.median, v.normal)+tailWeight*v.spread < rangeFrom:
		return Recovering // it is well again, and its traffic is on the way back
	case unwell:
		return Slow
	case !v.known || v.silent:
		return Unknown
	}
	return Well
}

func (t *target) measure(k Kind, status *TargetStatus) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ms := func(y float64) record.Opt[float64] { return record.Some(math.Round(10*math.Exp(y)) / 10) }
	s := t.of(k)
	status.InFlight = t.inFlight
	if t.failures.all > 0 {
		status.FailureRate = record.Some(math.Round(1000*t.failures.share()) / 1000)
	}
	if !s.known {
		return
	}
	x := s.median.x
	status.NormalMS = ms(min(s.slopes.at(s.normal.point, x)-tailWeight*s.spread(), s.median.y))
	if s.window.added > 0 {
		status.P50MS = ms(s.window.quantile(0.5, s.slopes, x))
	}
	if s.window.added >= enoughWaits {
		status.P95MS = ms(s.window.quantile(0.95, s.slopes, x))
	}
}
