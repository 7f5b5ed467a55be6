package route

import (
	"hash/fnv"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
)

// An Ask is what routing knows of a request.
type Ask struct {
	promptcache.Turn
	Route     string // "" if it named none
	Operation record.Operation
	Stream    bool
}

func (a *Ask) shapeAt(t config.Target) shape {
	if t != a.At {
		return shapeOf(a.Tokens, 0)
	}
	return shapeOf(a.Tokens, a.WarmTokens)
}

// An Order is a route's targets and fallbacks, best first, and why the first is.
type Order struct {
	Targets []config.Target
	Choice  record.Choice
	Reason  string
}

// A Pool shares one route's calls among its targets. It is safe for concurrent use.
type Pool struct {
	config.Route
	name    string
	all     []config.Target
	members []member // in the same order

	receivers []config.Target

	latest   []atomic.Pointer[sighting] // by kind
	opened   atomic.Uint64              // new conversations
	trickled atomic.Uint64              // how many of those have paid for a trickle
	openings openings
}

type member struct {
	*target
	name string
	salt uint64
}

// A sighting is a snapshot, with when it was taken and how many conversations had opened.
type sighting struct {
	snapshot
	at     time.Time
	opened uint64
}

// freshFor is how long a snapshot is used, so that a busy route takes no lock to decide.
const freshFor = 10 * time.Millisecond

func newPool(name string, r config.Route, h *Health) *Pool {
	p := &Pool{Route: r, name: name, all: r.All(), receivers: r.Receivers(), latest: make([]atomic.Pointer[sighting], len(kinds))}
	for _, t := range p.all {
		hash := fnv.New64a()
		hash.Write([]byte(t.String()))
		m := member{h.watch(t), t.String(), hash.Sum64()}
		if r.SLO != nil && len(p.all) > 1 {
			m.promise(name, r.SLO)
		}
		p.members = append(p.members, m)
	}
	if len(p.all) > 1 {
		p.openings = make(openings, 1024)
	}
	return p
}

// Order ranks every target for a request. The caller must not change the result.
func (p *Pool) Order(now time.Time, ask *Ask) Order {
	if len(p.all) == 1 {
		return Order{p.all, record.Only, "the route's only target"}
	}
	s := p.look(now, ask.kind())
	l := p.drawLot(ask)
	v := p.decide(s, ask, l)
	if v.choice == record.Trickle && l.opens && !p.payForTrickle() {
		l.mayTrickle = false
		v = p.decide(s, ask, l)
	}
	return Order{p.rank(s, v.member, p.placeOf(ask)), v.choice, v.reason}
}

func (p *Pool) look(now time.Time, k Kind) *snapshot {
	latest := &p.latest[k.index()]
	last := latest.Load()
	if last != nil && now.Sub(last.at).Abs() < freshFor {
		return &last.snapshot
	}
	s := &sighting{snapshot{views: make([]view, len(p.members))}, now, p.opened.Load()}
	for i, m := range p.members {
		s.views[i] = m.view(now, k, p)
		if last != nil && last.views[i].tried.Equal(s.views[i].tried) {
			s.views[i].passed = last.views[i].passed + s.opened - last.opened
		}
	}
	p.damp(s, last)
	s.calm = whyFirst(&s.views[0])
	latest.Store(s)
	return &s.snapshot
}
