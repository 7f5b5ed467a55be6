package quality

import (
	"maps"
	"slices"

	"github.com/hourgate/hourgate/internal/record"
)

// Parity compares the conditions of an eval's graded results with those of production's calls.
type Parity struct {
	// Untested is the share of production's calls whose stratum, cache state in that stratum, prompt size or target
	// no result met. Latency is left out of it, since an eval cannot choose that.
	Untested float64  `json:"untested"`
	Aspects  []Aspect `json:"aspects"` // those that both sides know
}

// An Aspect is one way to sort calls.
type Aspect struct {
	Name string `json:"name"`
	// Untested is the share of production in the classes that have no result.
	Untested float64 `json:"untested"`
	Classes  []Class `json:"classes"`
}

// A Class has its shares of the calls on each side whose class is known.
type Class struct {
	Name       string  `json:"name"`
	Production float64 `json:"production"`
	Eval       float64 `json:"eval"`
}

func (p *Production) parity(all []observation) Parity {
	var tested mix
	var hours, theirHours shares
	var states [strata]shares
	for _, o := range all {
		if o.graded {
			tested.count(&o.Conditions, 1)
			hours.add(stratumNames[o.stratum], 1)
			states[o.stratum].add(string(o.cache), 1)
		}
	}
	var parity Parity
	for i, s := range p.Strata {
		theirHours.add(s.Name, s.Share)
		if hours[s.Name] == 0 {
			parity.Untested += s.Share
			continue
		}
		var missed, calls float64
		for b, weight := range p.blends[i] {
			calls += weight
			if states[i].lack(string(b.cache)) || tested.size.lack(b.size) || tested.target.lack(b.target) {
				missed += weight
			}
		}
		if missed > 0 {
			parity.Untested += s.Share * missed / calls
		}
	}
	parity.Untested, parity.Aspects = tidy(parity.Untested), []Aspect{}

	targets := slices.Concat(slices.Collect(maps.Keys(p.mix.target)), slices.Collect(maps.Keys(tested.target)))
	slices.Sort(targets)
	parity.compare("hours", stratumNames[:], theirHours, hours)
	parity.compare("cache states", []string{string(record.Cold), string(record.Warm)}, p.mix.cache, tested.cache)
	parity.compare("prompt sizes", sizes.names[:], p.mix.size, tested.size)
	parity.compare("targets", slices.Compact(targets), p.mix.target, tested.target)
	parity.compare("first tokens", latencies.names[:], p.mix.firstToken, tested.firstToken)
	parity.compare("total times", latencies.names[:], p.mix.total, tested.total)
	return parity
}

// lack reports whether s is known to have none of a name.
func (s shares) lack(name string) bool { return name != "" && len(s) > 0 && s[name] == 0 }

func (p *Parity) compare(name string, classes []string, production, eval shares) {
	var theirs, ours float64
	for _, class := range classes {
		theirs, ours = theirs+production[class], ours+eval[class]
	}
	if theirs == 0 || ours == 0 {
		return
	}
	a := Aspect{Name: name}
	for _, class := range classes {
		c := Class{class, tidy(production[class] / theirs), tidy(eval[class] / ours)}
		if c.Eval == 0 {
			a.Untested = tidy(a.Untested + c.Production)
		}
		if c.Production+c.Eval > 0 {
			a.Classes = append(a.Classes, c)
		}
	}
	p.Aspects = append(p.Aspects, a)
}
