package anchor

import (
	"cmp"
	"slices"

	"github.com/hourgate/hourgate/internal/order"
)

// none is the index of no event.
const none = -1

// A directory knows a log's ids and nodes, each by its own spelling and in lower case.
type directory struct {
	events     []order.Event
	ids, nodes map[string]int // an event that has it, or none if two spellings fold alike
}

// newDirectory leaves out the rows that repeat an earlier one, as those of a log that was shipped twice do.
func newDirectory(all []order.Event) *directory {
	d := &directory{all, make(map[string]int, len(all)), map[string]int{}}
	kept := 0
	for i := range all {
		e := &all[i]
		j, seen := d.ids[e.ID]
		if seen && d.events[j].Node == e.Node && d.events[j].At.Equal(e.At) && d.events[j].Text == e.Text {
			if kept == i {
				d.events = slices.Clone(all)
			}
			continue
		}
		if !seen {
			d.ids[e.ID] = kept
		}
		d.nodes[e.Node] = kept
		if kept < i {
			d.events[kept] = *e
		}
		kept++
	}
	d.events = d.events[:kept]
	events := d.events
	addFolded := func(names map[string]int, name func(int) string) {
		for i := range events {
			folded := fold(name(i))
			if folded == name(i) {
				continue
			}
			if j, taken := names[folded]; !taken {
				names[folded] = i
			} else if j != none && name(j) != folded && name(j) != name(i) {
				names[folded] = none
			}
		}
	}
	addFolded(d.ids, func(i int) string { return events[i].ID })
	addFolded(d.nodes, func(i int) string { return events[i].Node })
	return d
}

// nameAt finds the longest of some names that starts at a token, and returns its event and the token after it.
func (p *passage) nameAt(i, limit int, names map[string]int) (event, next int) {
	const mostTokens = 6
	if p.is(i, clause) {
		return none, i
	}
	for next = min(limit, i+mostTokens); next > i; next-- {
		from, to := p.tokens[i].start, p.tokens[next-1].end
		event, ok := names[p.shown[from:to]]
		if !ok && p.shown[from:to] != p.folded[from:to] {
			event, ok = names[p.folded[from:to]]
		}
		// "after a timeout" and "after 3 retries" name no event, though "after A" and "after event 3" do.
		common := next == i+1 && (isNumber(p.tokens[i].text) || p.is(i, grammar) && (i == 0 || p.shown[from:to] == p.folded[from:to]))
		if marked := p.is(i-1, label) || p.at(i-1).text == p.at(next).text && p.is(i-1, filler); ok && event != none && (!common || marked) {
			return event, next
		}
	}
	return none, i
}

// idsIn returns the first event that a span names by its id, other than self, and any that are listed with it.
// A choice, as in "e1 or e2", names none.
func (d *directory) idsIn(p *passage, s span, self int) (events []int, found bool) {
	for i := s.from; i < s.to; i++ {
		event, next := p.nameAt(i, s.to, d.ids)
		if event == none || event == self {
			continue
		}
		// Ids after commas count once an "and" closes the list: "After e1, e2 was sent" has no list.
		events = []int{event}
		for sure := 1; ; {
			link := p.at(next)
			if link.text == "," && p.is(next+1, and|or) {
				next++
				link = p.at(next)
			}
			if next++; p.is(next, label) {
				next++
			}
			if link.kind&(and|or) == 0 && link.text != "," || len(events) == maxFindings {
				return events[:sure], true
			}
			if event, next = p.nameAt(next, len(p.tokens), d.ids); event == none {
				return events[:sure], true
			}
			if link.kind&or != 0 {
				return nil, true
			}
			events = append(events, event)
			if link.kind&and != 0 {
				sure = len(events)
			}
		}
	}
	return nil, false
}

// A description points to an event by what that event's own text says.
type description struct {
	node  string // that did it, if the words name one
	terms []term // the surest first
}

func (d *directory) describe(p *passage, s span) (desc description) {
	var name span
	for i := s.from; i < s.to && desc.node == ""; i++ {
		if event, next := p.nameAt(i, s.to, d.nodes); event != none && !p.is(i-1, toward) && (!p.is(i-2, toward) || !p.is(i-1, filler)) {
			desc.node, name = d.events[event].Node, span{i, next}
		}
	}
	add := func(t term) {
		if !slices.Contains(desc.terms, t) {
			desc.terms = append(desc.terms, t)
		}
	}
	if desc.node != "" {
		p.terms(span{s.from, name.from}, add)
		s.from = name.to
	}
	p.terms(s, add)
	slices.SortStableFunc(desc.terms, func(a, b term) int { return int(b.rank) - int(a.rank) })
	return desc
}

// isNamed reports whether the first term is a name, which picks out an event without the others.
func (d description) isNamed() bool { return len(d.terms) > 0 && d.terms[0].rank >= compound }

// thread is what ties the events of one piece of work together, if anything does.
func thread(e *order.Event) string { return cmp.Or(e.Trace, e.Key) }

// predecessors returns the event that a bare "then" follows, for each event. That is its only cause, else the line
// before it of the same trace or key, else its node's event before it, else the line before it. Lines count only in
// a file that keeps each node's own order.
func (d *directory) predecessors() []int {
	events := d.events
	type place struct{ file, name string }
	byNode, inThread, shuffled := map[string][]int{}, map[place]int{}, map[string]bool{}
	for i := range events {
		e := &events[i]
		own := byNode[e.Node]
		if n := len(own); n > 0 && events[own[n-1]].File == e.File && e.At.Before(events[own[n-1]].At) {
			shuffled[e.File] = true
		}
		byNode[e.Node] = append(own, i)
	}
	previous := make([]int, len(events))
	for _, own := range byNode {
		slices.SortStableFunc(own, func(a, b int) int { return events[a].At.Compare(events[b].At) })
		for k, i := range own {
			previous[i] = none
			if k > 0 {
				previous[i] = own[k-1]
			}
		}
	}
	for i := range events {
		e := &events[i]
		if shuffled[e.File] {
			continue
		}
		at := place{e.File, thread(e)}
		if j, ok := inThread[at]; ok && at.name != "" {
			previous[i] = j
		} else if previous[i] == none && i > 0 && events[i-1].File == e.File && (at.name == "" || thread(&events[i-1]) == "") {
			previous[i] = i - 1
		}
		inThread[at] = i
	}
	for i := range events {
		if causes := events[i].Causes; len(causes) == 1 {
			if j, ok := d.ids[causes[0]]; ok {
				previous[i] = j
			}
		}
	}
	return previous
}
