package order

import (
	"fmt"
	"slices"
	"strings"
)

// A Relation is what is proven of two events.
type Relation string

// The relations.
const (
	Before Relation = "before" // the first was over when the second began
	After  Relation = "after"
	// Overlapping events each began before the other ended, or have vector stamps that show that neither knew of the other.
	Overlapping Relation = "overlapping"
	Unknown     Relation = "unknown"
)

// A Pair says how event A stands to event B.
type Pair struct {
	A        string   `json:"a"`
	B        string   `json:"b"`
	Relation Relation `json:"relation"`
	Why      string   `json:"why"`
	// Proof leads from the earlier to the later, if one is before the other.
	Proof []Hop `json:"proof,omitempty"`
}

// A Hop is one step of a proof.
type Hop struct {
	From string `json:"from"`
	To   string `json:"to"`
	By   Link   `json:"by"`
}

// Relate says what is proven of the events with these ids.
func (r *Result) Relate(idA, idB string) (Pair, error) {
	g := r.graph
	var events [2]int32
	for i, id := range []string{idA, idB} {
		var known bool
		if events[i], known = g.find(id); !known {
			return Pair{}, fmt.Errorf("no event has the id %q", id)
		} else if events[i] == none {
			return Pair{}, fmt.Errorf("several events have the id %q", id)
		}
	}
	if idA == idB {
		return Pair{}, fmt.Errorf("want two events, not %q twice", idA)
	}
	return g.relate(events[0], events[1]), nil
}

// Has reports whether any event has this id.
func (r *Result) Has(id string) bool {
	_, known := r.graph.find(id)
	return known
}

// AllPairs relates each event to all that were logged later. It is for small logs.
func (r *Result) AllPairs() (pairs []Pair) {
	n := int32(r.Events)
	for a := range n {
		for b := a + 1; b < n; b++ {
			pairs = append(pairs, r.graph.relate(a, b))
		}
	}
	return pairs
}

func (g *graph) relate(a, b int32) Pair {
	p := Pair{A: g.ids[a], B: g.ids[b], Relation: Before, Proof: g.hops(g.path(g.ends[a], b))}
	if p.Proof == nil {
		p.Relation, p.Proof = After, g.hops(g.path(g.ends[b], a))
	}
	switch {
	case p.Proof != nil:
		p.Why = describe(p.Proof)
	case g.path(a, g.ends[b]) != nil && g.path(b, g.ends[a]) != nil:
		p.Relation, p.Why = Overlapping, "each began before the other ended"
	case g.concurrent(a, b):
		p.Relation, p.Why = Overlapping, "their vector stamps show that neither knew of the other"
	default:
		p.Relation, p.Why = Unknown, g.whyUnknown(a, b)
	}
	return p
}

func (g *graph) whyUnknown(a, b int32) string {
	if g.rank[a] > g.rank[b] {
		a, b = b, a
	}
	if g.path(a, b) != nil {
		return g.ids[a] + " began first, but nothing shows whether it had ended"
	}
	return "nothing links them; the repaired order guesses that " + g.ids[a] + " came first"
}

// path returns the fewest edges of proof that lead from a to b, or nil.
func (g *graph) path(a, b point) (path []edge) {
	onward := map[point]edge{}
	for queue := []point{b}; len(queue) > 0; queue = queue[1:] {
		for _, e := range g.proof.into(queue[0]) {
			if _, met := onward[e.from]; met || g.rank[e.from] < g.rank[a] {
				continue
			}
			onward[e.from], queue = e, append(queue, e.from)
			if e.from != a {
				continue
			}
			for p := a; p != b; p = onward[p].to {
				path = append(path, onward[p])
			}
			return path
		}
	}
	return nil
}

// hops names the events of a path, with a stretch of one node's sequence or of time as a single hop.
func (g *graph) hops(path []edge) (hops []Hop) {
	for _, e := range path {
		by := e.why.link()
		if n := len(hops); n == 0 || hops[n-1].By != by || e.why < lasted {
			hops = append(hops, Hop{From: g.ids[g.owner[e.from]], By: by})
		}
		if event := g.owner[e.to]; event != none {
			hops[len(hops)-1].To = g.ids[event]
		}
	}
	return hops
}

// maxHops is how many a sentence names.
const maxHops = 6

func describe(proof []Hop) string {
	words := make([]string, len(proof))
	for i, h := range proof {
		words[i] = fmt.Sprintf(map[Link]string{
			ByCause:    "%s caused %s",
			ByReply:    "%s began before %s ended",
			ByVersion:  "%s wrote what %s read",
			ByVector:   "%s is known to the vector stamp of %s",
			BySequence: "%s preceded %s on their node",
			ByTime:     "%s preceded %s by more than any skew",
		}[h.By], h.From, h.To)
	}
	if more := len(words) - maxHops; more > 1 {
		words = slices.Replace(words, maxHops/2, maxHops/2+more, fmt.Sprintf("%d more steps", more))
	}
	return strings.Join(words, "; ")
}
