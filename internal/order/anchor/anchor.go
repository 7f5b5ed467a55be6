// Package anchor reads what the words of events say about time and order, in English and Chinese.
//
// Words give an interval at best, and an order that is a hint and never proof. So nothing here changes an event. Rules
// come first, and would rather give nothing than a wrong order; a model may be asked about what they leave.
package anchor

import (
	"time"

	"github.com/hourgate/hourgate/internal/order"
)

// A Result is what the texts of a log say. Its lists are in the order of the events, with a model's findings last.
type Result struct {
	Hints      []order.Hint
	Unresolved []Unresolved

	log        *directory
	zone       func(*order.Event) *time.Location
	said       []int           // the event of each hint
	found      map[int]finding // by event
	texts, cut int
	asked      *Asked
}

// add keeps the hints of an event's text.
func (r *Result) add(event int, hints ...order.Hint) {
	for _, h := range hints {
		r.Hints, r.said = append(r.Hints, h), append(r.said, event)
	}
}

// A finding is a set of what the rules made of one text.
type finding uint8

const (
	hinted finding = 1 << iota
	timed
	vetoed
	stuck
)

// Unresolved is words of time or order that gave nothing.
type Unresolved struct {
	Event  string `json:"event"`
	Words  string `json:"words"`
	Reason Reason `json:"reason"`
}

// A Reason says why words gave nothing.
type Reason string

// The reasons.
const (
	Negated     Reason = "negated"
	NotYet      Reason = "not_a_fact" // a plan, a condition, a guess or a question
	NoMatch     Reason = "no_match"
	Ambiguous   Reason = "ambiguous"
	UnknownZone Reason = "unknown_zone"
)

// Hints returns only the orderings that the rules find, which is quicker than [ByRules]. Its work is linear in the events' text.
func Hints(events []order.Event) []order.Hint {
	var hints []order.Hint
	log := newDirectory(events)
	for _, l := range link(log) {
		hints = l.appendHints(hints, log.events, time.UTC)
	}
	return hints
}

// ByRules returns all that the rules find. "Yesterday" is a day in the zone that its text names, or else in the one
// that zone gives for its event.
func ByRules(events []order.Event, zone func(*order.Event) *time.Location) *Result {
	r := &Result{Unresolved: []Unresolved{}, log: newDirectory(events), zone: zone, found: map[int]finding{}}
	events = r.log.events
	links, named := link(r.log), zones{}
	var p passage
	for i := range events {
		if events[i].Text == "" {
			continue
		}
		r.texts++
		if len(events[i].Text) > MaxText {
			r.cut++
		}
		for ; len(links) > 0 && links[0].event == i; links = links[1:] {
			r.addLink(links[0])
		}
		p.read(events[i].Text)
		r.addMentions(i, &p, named)
	}
	return r
}

func (r *Result) addLink(l ordering) {
	e := &r.log.events[l.event]
	if l.why != "" {
		r.Unresolved = append(r.Unresolved, Unresolved{e.ID, l.words, l.why})
		if l.why == Negated || l.why == NotYet {
			r.found[l.event] |= vetoed
		} else {
			r.found[l.event] |= stuck
		}
		return
	}
	r.add(l.event, l.appendHints(nil, r.log.events, r.zone(e))...)
	r.found[l.event] |= hinted
}

func (r *Result) addMentions(i int, p *passage, named zones) {
	e := &r.log.events[i]
	usual := r.zone(e)
	found := p.mentions(e.At.In(usual))
	if len(found) == 0 {
		return
	}
	zone := named.in(p.shown, usual)
	if zone != nil && zone != usual {
		found = p.mentions(e.At.In(zone))
	}
	for _, m := range found {
		if zone == nil && p.has(m.span, day|period|weekday) {
			r.Unresolved = append(r.Unresolved, Unresolved{e.ID, p.words(m.span), UnknownZone})
			continue
		}
		r.add(i, order.Hint{
			Event: e.ID, Words: p.words(m.span), Source: order.ByRule, Earliest: bound(m.earliest), Latest: bound(m.latest),
		})
		r.found[i] |= timed
	}
}

// bound leaves an end open if JSON has no spelling for its year.
func bound(t time.Time) time.Time {
	if t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}
