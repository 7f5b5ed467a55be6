package slo

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/match"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

const (
	// maxStrays is how many models and former routes are kept apart, beside the config's routes.
	maxStrays = 100
	// maxRemembered is how many kinds of call have their group remembered.
	maxRemembered = 10_000
)

// The names of calls that have none, and of those past maxStrays.
const (
	unnamed = "(no model)"
	others  = "(others)"
)

// A label names a group of calls.
type label struct {
	name   string
	routed bool
}

// A Group is the calls of one route, or else of one model that fits no route. Calls that are not told apart have no name.
type Group struct {
	Name   string
	Routed bool
}

// Groups returns a function that sorts calls as a [Result] does.
func Groups(routes map[string]config.Route) func(*record.Record) Group {
	s := newSorter(Options{Routes: routes}, "")
	return func(r *record.Record) Group {
		if l := s.of(r).label; l != (label{name: others}) && l != (label{name: unnamed}) {
			return Group{l.name, l.routed}
		}
		return Group{}
	}
}

// A sorter finds the group of each call.
type sorter struct {
	routes   map[string]config.Route
	names    []string // of the routes: those with an SLO first, which so win a tie
	override config.SLO
	only     string // the one route that is wanted, if any

	groups map[label]*group
	strays int
	known  map[callNames]*group
}

type callNames struct{ route, requested, provider, model string }

func newSorter(o Options, only string) *sorter {
	s := &sorter{routes: o.Routes, override: o.Override, only: only, groups: map[label]*group{}, known: map[callNames]*group{}}
	s.names = slices.SortedFunc(maps.Keys(o.Routes), func(a, b string) int {
		return cmp.Or(firstIf(o.Routes[a].SLO != nil)-firstIf(o.Routes[b].SLO != nil), cmp.Compare(a, b))
	})
	for _, name := range s.names {
		if o.Routes[name].SLO != nil { // it is shown even if it had no calls
			s.group(label{name, true})
		}
	}
	return s
}

func firstIf(yes bool) int {
	if yes {
		return 0
	}
	return 1
}

// of returns the group of r, or nil if r is not wanted.
func (s *sorter) of(r *record.Record) *group {
	g, ok := s.known[callNames{r.Route, r.RequestedModel, r.Provider, r.Model}]
	if !ok {
		if len(s.known) == maxRemembered {
			clear(s.known)
		}
		keep := func(name string) string { return strings.Clone(rollup.Label(name)) }
		c := callNames{keep(r.Route), keep(r.RequestedModel), keep(r.Provider), keep(r.Model)}
		g = s.group(s.label(c))
		s.known[c] = g
	}
	return g
}

func (s *sorter) group(l label) *group {
	if s.only != "" && l != (label{s.only, true}) {
		return nil
	}
	if g := s.groups[l]; g != nil {
		return g
	}
	var own *config.SLO
	if route, configured := s.routes[l.name]; configured && l.routed {
		own = route.SLO
	} else if s.strays >= maxStrays && l != (label{name: others}) {
		return s.group(label{name: others})
	} else {
		s.strays++
	}
	s.groups[l] = &group{label: l, slo: own.With(s.override)}
	return s.groups[l]
}

func (s *sorter) label(c callNames) label {
	if route := cmp.Or(c.route, s.fit(c)); route != "" {
		return label{route, true}
	}
	return label{name: cmp.Or(story.Target(c.provider, cmp.Or(c.model, c.requested)), unnamed)}
}

// fit returns the route that a call with none belongs to, or "". As in the gateway,
// a name beats a pattern; failing both, it is a route that leads to the same model.
func (s *sorter) fit(c callNames) string {
	for _, model := range []string{c.requested, c.model} {
		if _, named := s.routes[model]; named {
			return model
		}
		if route := s.matching(model); route != "" {
			return route
		}
	}
	model := cmp.Or(c.model, c.requested)
	exact := func(t config.Target) bool { return t.Provider == c.provider && t.Model == model || t.String() == model }
	// Another tool's log has its own names for providers, or none.
	anywhere := func(t config.Target) bool { return t.Model == model }
	for _, leads := range []func(config.Target) bool{exact, anywhere} {
		for _, name := range s.names {
			if slices.ContainsFunc(s.routes[name].All(), leads) {
				return name
			}
		}
	}
	return ""
}

// matching returns the route with the most specific pattern that model fits, or "".
func (s *sorter) matching(model string) (route string) {
	most := -1
	for _, name := range s.names {
		for _, glob := range s.routes[name].Match {
			literal := len(glob) - strings.Count(glob, "*") - strings.Count(glob, "?")
			if literal > most && model != "" && match.Match(model, glob) {
				route, most = name, literal
			}
		}
	}
	return route
}
