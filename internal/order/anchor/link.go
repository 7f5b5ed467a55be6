package anchor

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/order"
)

// An ordering is a claim, with the events that it is about.
type ordering struct {
	event, subject int
	others         []int
	words          string
	follows, told  bool
	gap            amount
	why            Reason      // it has no others
	sought         description // until the index is filled
}

// appendHints counts each interval from the other event's time, so it is on that node's clock.
func (o ordering) appendHints(hints []order.Hint, events []order.Event, zone *time.Location) []order.Hint {
	for _, other := range o.others {
		h := order.Hint{Event: events[o.event].ID, Words: o.words, Source: order.ByRule, Before: events[other].ID, After: events[o.subject].ID}
		sign := time.Duration(+1)
		if !o.follows {
			h.Before, h.After, sign = h.After, h.Before, -1
		}
		earliest, latest := o.gap.from(events[other].At.In(zone), sign)
		h.Earliest, h.Latest = bound(earliest), bound(latest)
		hints = append(hints, h)
	}
	return hints
}

// link reads every text's claims, and then finds the events that they describe.
func link(log *directory) []ordering {
	var all []ordering
	var p passage
	x, previous := newIndex(log.events), sync.OnceValue(log.predecessors)
	for i := range log.events {
		p.read(log.events[i].Text)
		for _, c := range p.claims() {
			if o, ok := log.orderingOf(i, &p, c, previous); ok {
				x.expect(o.subject, o.sought)
				all = append(all, o)
			}
		}
	}
	x.fill()
	return settle(all, x)
}

// orderingOf says which events a claim of an event's text names, or what to seek them by. It is false if it points to none.
func (d *directory) orderingOf(event int, p *passage, c claim, previous func() []int) (ordering, bool) {
	o := ordering{event: event, subject: event, words: p.words(c.words), follows: c.follows, told: c.told, gap: c.gap, why: c.veto}
	// "e5 ran before e3" is about e5, whoever says it.
	if ids, _ := d.idsIn(p, c.subject, event); len(ids) > 0 {
		o.subject = ids[0]
	}
	switch ids, found := d.idsIn(p, c.target, event); {
	case c.veto != "":
	case found && len(ids) == 0:
		o.why = Ambiguous
	case found:
		o.others = ids
	case c.target.from == c.target.to:
		o.others = []int{previous()[event]}
	default:
		o.sought = d.describe(p, c.target)
		isTime := p.has(c.target, day|period|recent|weekday) && !o.sought.isNamed() // "since yesterday"
		isEmpty := o.sought.node == "" && len(o.sought.terms) == 0                  // "before that"
		if isTime || isEmpty {
			return o, false
		}
	}
	ownWork := o.told && o.others == nil && (o.sought.node == "" || o.sought.node == d.events[event].Node)
	return o, !ownWork
}

// settle finds what was sought, and drops a pair that a text has already ordered.
func settle(all []ordering, x *index) []ordering {
	kept := all[:0]
	for _, o := range all {
		if o.why == "" && o.others == nil {
			var other int
			other, o.why = x.find(o.subject, o.sought, o.follows)
			o.others = []int{other}
		}
		unfit := func(i int) bool { return i == none || i == o.event || x.events[i].ID == x.events[o.subject].ID }
		if o.others = slices.DeleteFunc(o.others, unfit); len(o.others) == 0 {
			o.why = cmp.Or(o.why, NoMatch)
		}
		repeated := false
		for k := len(kept) - 1; k >= 0 && kept[k].event == o.event && o.why == ""; k-- {
			repeated = repeated || kept[k].subject == o.subject && kept[k].follows == o.follows && slices.Equal(kept[k].others, o.others)
		}
		if !repeated && (o.why == "" || !o.told) {
			kept = append(kept, o)
		}
	}
	return kept
}
