package anchor

import (
	"slices"

	"github.com/hourgate/hourgate/internal/order"
)

// maxMatches is the most events that a term may be found in and still pick one out. It keeps the work linear.
const maxMatches = 32

// A scope is a term within one node's or one thread's events. An empty name is any.
type scope struct {
	term         int32
	node, thread string
}

// An index finds events by what they say of themselves. It holds only the terms that were asked for before it was filled.
type index struct {
	events  []order.Event
	numbers map[string]int32
	matches map[scope]*[]int
	held    []int32 // each event's terms
	starts  []int   // in held
}

func newIndex(events []order.Event) *index {
	return &index{events: events, numbers: map[string]int32{}, matches: map[scope]*[]int{}}
}

func (x *index) want(t term, node, thread string) {
	n, ok := x.numbers[t.text]
	if !ok {
		n = int32(len(x.numbers))
		x.numbers[t.text] = n
	}
	if s := (scope{n, node, thread}); x.matches[s] == nil {
		x.matches[s] = new([]int)
	}
}

func (x *index) with(t term, node, thread string) []int {
	return *x.matches[scope{x.numbers[t.text], node, thread}]
}

func (x *index) holds(event int, t term) bool {
	_, ok := slices.BinarySearch(x.held[x.starts[event]:x.starts[event+1]], x.numbers[t.text])
	return ok
}

// fill reads every event's text, key and kind.
func (x *index) fill() {
	if len(x.numbers) == 0 {
		return
	}
	var p passage
	add := func(t term) {
		if n, ok := x.numbers[t.text]; ok {
			x.held = append(x.held, n)
		}
	}
	x.starts = make([]int, len(x.events)+1)
	for i := range x.events {
		e := &x.events[i]
		p.read(e.Text)
		p.ownTerms(add)
		add(term{text: fold(e.Key)})
		add(term{text: stem(fold(e.Kind))})
		own := x.held[x.starts[i]:]
		slices.Sort(own)
		own = slices.Compact(own)
		x.starts[i+1] = x.starts[i] + len(own)
		x.held = x.held[:x.starts[i+1]]
		for _, n := range own {
			for _, s := range [...]scope{{n, "", ""}, {n, e.Node, ""}, {n, "", thread(e)}, {n, e.Node, thread(e)}} {
				if list := x.matches[s]; list != nil && len(*list) <= maxMatches && !slices.Contains(*list, i) {
					*list = append(*list, i)
				}
			}
		}
	}
}

// ownTerms leaves out the terms by which a text points to other events.
func (p *passage) ownTerms(visit func(term)) {
	from := 0
	for _, c := range p.claims() {
		if !c.told && from <= c.target.from && c.target.from < c.target.to {
			p.terms(span{from, c.target.from}, visit)
			from = c.target.to
		}
	}
	p.terms(span{from, len(p.tokens)}, visit)
}

// expect asks for what find will need.
func (x *index) expect(self int, d description) {
	for _, t := range d.terms {
		x.want(t, d.node, "")
		if !d.isNamed() {
			x.want(t, d.node, thread(&x.events[self]))
		}
	}
}

// find returns the one event that a description fits, or says why there is none.
func (x *index) find(self int, d description, follows bool) (int, Reason) {
	if own := thread(&x.events[self]); own != "" && !d.isNamed() {
		if event, why := x.findIn(own, self, d, follows); why != NoMatch {
			return event, why
		}
	}
	return x.findIn("", self, d, follows)
}

func (x *index) findIn(thread string, self int, d description, follows bool) (int, Reason) {
	if len(d.terms) == 0 {
		return none, NoMatch
	}
	// A name must be there. Without one, all the plain words must.
	needed := 1
	for !d.isNamed() && needed < len(d.terms) && d.terms[needed].rank == plain {
		needed++
	}
	list := x.with(d.terms[0], d.node, thread)
	for _, t := range d.terms[1:needed] {
		if other := x.with(t, d.node, thread); len(other) < len(list) {
			list = other
		}
	}
	if len(list) > maxMatches {
		return none, Ambiguous
	}
	var best []int
	var most int
	me := &x.events[self]
	for _, i := range list {
		e := &x.events[i]
		if i == self || e.Node == me.Node && !e.At.Equal(me.At) && e.At.After(me.At) == follows {
			continue
		}
		score := x.score(i, d, needed, follows)
		if score > most {
			best, most = best[:0], score
		}
		if score == most && score > 0 {
			best = append(best, i)
		}
	}
	switch {
	case len(best) == 0:
		return none, NoMatch
	case len(best) > 1 && (!d.isNamed() || slices.ContainsFunc(best, func(i int) bool { return x.events[i].Node != x.events[best[0]].Node })):
		return none, Ambiguous
	}
	// Whichever of one node's events was meant, what follows it follows the first, and what precedes it precedes the last.
	byTime := func(a, b int) int { return x.events[a].At.Compare(x.events[b].At) }
	if follows {
		return slices.MinFunc(best, byTime), ""
	}
	return slices.MaxFunc(best, byTime), ""
}

// score counts the terms that an event shares with a description, or is 0 if they are too few to go by.
func (x *index) score(event int, d description, needed int, follows bool) (shared int) {
	for k, t := range d.terms {
		if x.holds(event, t) {
			shared++
		} else if k < needed {
			return 0
		}
	}
	// One shared word is enough beside its node's name, or if it is a name and all that was said. "Before draft-1
	// was published" must not be taken for "wrote draft-1".
	alone := d.isNamed() && len(d.terms) == 1 || d.node != "" && follows ||
		d.isNamed() && follows && len(d.terms) == 2 && d.terms[1].rank == generic
	if shared == 1 && !alone {
		return 0
	}
	return shared
}
