package order

import (
	"slices"
	"time"
)

// A Basis is what orders the events that proof and hints leave open.
type Basis string

// The bases of a repaired order.
const (
	OnTimes  Basis = "times" // less each node's offset
	OnStamps Basis = "stamps"
)

// A Placed is an event in the repaired order.
type Placed struct {
	*Event
	// Repaired is its time less its node's offset, or that of the latest event known or hinted to precede it.
	Repaired time.Time
	// Hint is the one that moved it later than its time or stamp would have it, if any did.
	Hint *Hint
}

// Hints says what became of the hints that order two events.
type Hints struct {
	ByRule  int       `json:"by_rule"` // kept
	ByModel int       `json:"by_model"`
	Dropped []Dropped `json:"dropped"`
}

// A Dropped is a hint that the repaired order does not follow.
type Dropped struct {
	Hint
	Why string `json:"why"`
}

const (
	againstProof = "the log proves the opposite"
	againstHints = "it conflicts with other hints"
	noSuchEvent  = "it does not name two events of the log"
)

// A repair is the making of the order.
type repair struct {
	*graph
	corrected []int64 // the time of each point
	stamps    []int64 // of each point; nil unless they are the basis

	dropped []Dropped
	kept    []*Hint
	// joined has the proof and an edge for each hint that is kept.
	joined    *index
	hintEdges []edge // of those hints, in their order
}

// keys returns what orders the points where edges do not.
func (r *repair) keys() []int64 {
	if r.stamps != nil {
		return r.stamps
	}
	return r.corrected
}

// chooseBasis prefers corrected times, which are nearer the truth than a hybrid stamp: that runs with the fastest
// clock that it has heard of. But stamps also keep the order of messages that the log does not name, so where they
// show such a message, they decide, and it returns them.
func (g *graph) chooseBasis() (Basis, []int64) {
	// These give the most that an event's stamp can be, if the largest that it has heard of is known.
	hybridAlone := func(event int32, known int64) int64 { return max(known, g.times[event]) + int64(stampLag) }
	lamportAlone := func(_ int32, known int64) int64 { return known + 1 }
	stamps := g.hybrid
	if !g.showsUnnamed(stamps, hybridAlone) {
		if stamps = g.lamport; !g.showsUnnamed(stamps, lamportAlone) {
			return OnTimes, nil
		}
	}
	// An end or a junction has no stamp, and goes as early as it can.
	return OnStamps, slices.Concat(stamps, make([]int64, len(g.owner)-len(stamps)))
}

// stampLag is how long after an event's time its stamp may have been taken.
const stampLag = 2 * time.Millisecond

// showsUnnamed reports whether every event has a stamp, and one is larger than its known causes can have made it.
func (g *graph) showsUnnamed(stamps []int64, alone func(event int32, known int64) int64) bool {
	if slices.Contains(stamps, 0) {
		return false
	}
	for event := range int32(len(stamps)) {
		var known int64
		for _, e := range g.proof.into(event) {
			if cause := g.owner[e.from]; cause != none {
				known = max(known, stamps[cause])
			}
		}
		// A node's first event may follow what came before the log began.
		if known != 0 && stamps[event] > alone(event, known) {
			return true
		}
	}
	return false
}

// admit keeps those hints of one source that fit the proof, the hints kept so far, and each other.
func (r *repair) admit(hints []Hint, source Source) (kept int) {
	offered, edges := make([]*Hint, 0, len(hints)), make([]edge, 0, len(hints))
	for i := range hints {
		h := &hints[i]
		if (h.Source == ByRule) != (source == ByRule) || h.Before == "" && h.After == "" {
			continue
		}
		before, _ := r.find(h.Before)
		after, _ := r.find(h.After)
		if before == none || after == none || before == after {
			r.dropped = append(r.dropped, Dropped{*h, noSuchEvent})
			continue
		}
		offered, edges = append(offered, h), append(edges, edge{before, after, hinted})
	}
	if len(edges) == 0 {
		return 0
	}
	join := func() *index { return newIndex(len(r.owner), r.edges, r.hintEdges, edges) }
	x := join()
	if x.hasCycle() {
		// Each cycle has a hint that runs against the order so far. Dropping first those that proof refutes saves
		// the sound ones that only shared a cycle with them.
		rank := r.joined.ranks(r.joined.raise(r.keys()))
		s := newSearch(r.proof, rank)
		drop := func(why string, bad func(edge) bool) {
			n := 0
			for i, e := range edges {
				if x.onCycle(e) && rank[e.from] > rank[e.to] && bad(e) {
					r.dropped = append(r.dropped, Dropped{*offered[i], why})
					continue
				}
				offered[n], edges[n] = offered[i], e
				n++
			}
			offered, edges = offered[:n], edges[:n]
			x = join()
		}
		drop(againstProof, func(e edge) bool { refuted, _ := s.leads(e.to, e.from, timed); return refuted })
		drop(againstHints, func(edge) bool { return true })
	}
	r.joined, r.kept, r.hintEdges = x, append(r.kept, offered...), append(r.hintEdges, edges...)
	return len(edges)
}

// hintsShowSkew reports whether some hint goes against the corrected times. What it says of two clocks then holds for
// their other events too, so the offsets of the repaired order learn from it. The bounds that are reported do not.
func (r *repair) hintsShowSkew() bool {
	return slices.ContainsFunc(r.hintEdges, func(e edge) bool { return r.corrected[e.from] > r.corrected[e.to] })
}

// place ranks all points, and returns the events in that order.
func (r *repair) place() []Placed {
	keys := r.joined.raise(r.keys())
	r.rank = r.joined.ranks(keys)
	times := keys
	if r.stamps != nil {
		times = r.joined.raise(r.corrected)
	}
	moved := make([]*Hint, len(r.events))
	if len(r.hintEdges) > 0 {
		proven := r.proof.raise(r.keys())
		for i, e := range r.hintEdges {
			if keys[e.from] == keys[e.to] && keys[e.to] > proven[e.to] && moved[e.to] == nil {
				moved[e.to] = r.kept[i]
			}
		}
	}
	placed := make([]Placed, 0, len(r.events))
	for _, p := range inOrder(r.rank) {
		if r.owner[p] == p {
			placed = append(placed, Placed{r.events[p], time.Unix(0, times[p]).UTC(), moved[p]})
		}
	}
	return placed
}
