package order

import (
	"cmp"
	"math"
	"slices"
)

// A dataCheck looks for stale reads and lost writes.
type dataCheck struct {
	*graph
	search   *search
	accessOf []*access // of each event

	found, suspects []Violation
	unsettled       int
}

func (g *graph) checkData(histories []*history) *dataCheck {
	c := &dataCheck{graph: g}
	if len(histories) == 0 {
		return c
	}
	c.search, c.accessOf = newSearch(g.proof, g.rank), make([]*access, len(g.events))
	for _, h := range histories {
		for _, a := range h.accesses {
			c.accessOf[a.event] = a
		}
		slices.SortFunc(h.accesses, func(a, b *access) int { return cmp.Compare(g.rank[a.event], g.rank[b.event]) })
		if !h.numbered {
			g.placeVersions(h, c.search)
		}
		seen := c.lastSeen(h)
		byVersion(h.accesses)
		c.checkBehind(h, c.checkWrites(h, seen))
	}
	return c
}

func (c *dataCheck) report(list *[]Violation, kind Kind, a, other *access, format string, args ...any) {
	v := c.violation(kind, a.event, c.ids[other.event], format, args...)
	v.Key = c.events[a.event].Key
	*list = append(*list, v)
}

// what says which version of which key an access has.
func (c *dataCheck) what(a *access) string {
	if e := c.events[a.event]; e.Version != "" {
		return e.Key + " version " + e.Version
	}
	return c.events[a.event].Key
}

// lastSeen returns, for each write, its node's access of the key just before. The accesses are by rank.
func (c *dataCheck) lastSeen(h *history) map[*access]*access {
	seen, latest := map[*access]*access{}, map[int32]*access{}
	for _, a := range h.accesses {
		k := c.nodeOf[a.event]
		if a.write && k != none {
			seen[a] = latest[k]
		}
		latest[k] = a
	}
	return seen
}

// checkWrites finds the writes that replaced one that they had not seen, and returns them.
func (c *dataCheck) checkWrites(h *history, seen map[*access]*access) map[*access]bool {
	reported := map[*access]bool{}
	var first *access // to write the version before
	for _, w := range h.accesses {
		if !w.write {
			continue
		}
		n := len(c.found)
		if first != nil && first.version == w.version {
			c.checkTwin(w, first, seen[w])
		} else {
			if first != nil {
				c.checkSuccessor(w, first, seen[w])
			}
			first = w
		}
		if len(c.found) > n {
			reported[w] = true
		}
	}
	return reported
}

// checkTwin is for a further write of one version. It is a copy if it comes of another, or is its node's retry.
func (c *dataCheck) checkTwin(w, first, seen *access) {
	isTwin := func(a *access) bool { return a != nil && a.write && a.history == w.history && a.version == w.version }
	repeats := func(a *access) bool {
		e, other := c.events[w.event], c.events[a.event]
		return e.Node != "" && e.Node == other.Node && slices.Equal(e.Causes, other.Causes)
	}
	isNewer := func(a *access) bool { return a != nil && a.version.newerThan(w.version) }
	base := c.base(w)
	if isNewer(base) || isNewer(seen) { // it takes the key back, which checkBehind reports
		return
	}
	c.search.aim(goal{func(p point) bool { return c.owner[p] == p && isTwin(c.accessOf[p]) }, c.rank[first.event], lasted})
	original, sure := c.search.before(w.event)
	switch {
	case original != none || repeats(first) || isTwin(seen) && repeats(seen):
		w.copied = true
	case !sure:
		c.unsettled++
	default:
		list := &c.found
		if seen == nil || seen.write { // then it may be a replica's, in a log that does not name its cause
			if follows, _ := c.search.leads(first.event, w.event, sequenced); follows && base == nil {
				list, w.copied = &c.suspects, true
			}
		}
		c.report(list, LostWrite, w, first, "wrote %s, as %s did too, so one of the two is lost", c.what(w), c.name(first.event))
	}
}

// checkSuccessor asks whether w knew of the write that it replaced. A blind write is no fault: some evidence must show
// that it did not know.
func (c *dataCheck) checkSuccessor(w, replaced, seen *access) {
	misses := func(a *access) bool { return a != nil && replaced.version.newerThan(a.version) }
	base := c.base(w)
	// A node has seen its own write, unless the two came of different reads, as those of two threads do.
	if !misses(base) || seen != nil && seen.version == replaced.version && (seen != replaced || !c.otherRead(replaced, base)) {
		base = nil
	}
	apart, guess := c.concurrent(replaced.event, w.event), misses(seen) && !seen.write && c.soonBefore(seen.event, w.event)
	if !apart && base == nil && !guess {
		return
	}
	follows, sure := c.search.leads(replaced.event, w.event, sequenced)
	switch {
	case !sure:
		c.unsettled++
	case follows && (base == nil || base.write):
	case apart && !follows:
		c.report(&c.found, LostWrite, w, replaced, "wrote %s over the write of %s, and their vector stamps show that neither knew of the other",
			c.what(w), c.name(replaced.event))
	default:
		list := &c.found
		if follows || base == nil {
			list = &c.suspects
		}
		c.report(list, LostWrite, w, replaced, "wrote %s from version %s, which loses version %s of %s",
			c.what(w), c.events[cmp.Or(base, seen).event].Version, c.events[replaced.event].Version, c.name(replaced.event))
	}
}

// otherRead reports whether w was computed from a read, but not from this one.
func (c *dataCheck) otherRead(w, read *access) bool {
	base := c.base(w)
	return base != nil && !base.write && base != read
}

// maxBaseSteps bounds the events between a read and the write that was computed from it, and maxBaseEdges the edges
// that are looked at on the way, since many writes may come of one event with many causes.
const maxBaseSteps, maxBaseEdges = 32, 1024

// base returns the newest access of its key that w names as a cause, itself or by way of its node's other events.
func (c *dataCheck) base(w *access) (base *access) {
	queue, edges := append(make([]point, 0, maxBaseSteps), w.event), 0
	for i := 0; i < len(queue); i++ {
		if edges += len(c.proof.into(queue[i])); i > 0 && edges > maxBaseEdges {
			return nil // a newer one may be among the rest
		}
		for _, e := range c.proof.into(queue[i]) {
			if e.why != caused {
				continue
			}
			switch a := c.accessOf[e.from]; {
			case a != nil && a.history == w.history:
				if base == nil || a.version.level > base.version.level {
					base = a
				}
			case c.nodeOf[e.from] == c.nodeOf[w.event] && len(queue) < maxBaseSteps:
				queue = append(queue, e.from)
			}
		}
	}
	return base
}

// soonBefore reports whether a is among the last few events on the node of b.
func (c *dataCheck) soonBefore(a, b point) bool {
	queue := append(make([]point, 0, maxBaseSteps), b)
	for i := 0; i < len(queue); i++ {
		for _, e := range slices.Backward(c.proof.into(queue[i])) { // which has those of the sequence last
			if len(queue) == maxBaseSteps || e.why < sequenced {
				break
			}
			if e.why == sequenced {
				queue = append(queue, e.from)
			}
		}
	}
	return slices.Contains(queue, a)
}

// checkBehind finds the reads and writes of a version that come after an access of a newer one had ended.
func (c *dataCheck) checkBehind(h *history, reported map[*access]bool) {
	var earliest *access // to end, among those of newer versions
	floor := int32(math.MaxInt32)
	for rest := h.accesses; len(rest) > 0; {
		v, n := rest[len(rest)-1].version, len(rest)
		for n > 0 && rest[n-1].version == v {
			n--
		}
		if earliest != nil && earliest.version.run != v.run {
			earliest, floor = nil, math.MaxInt32
		}
		c.search.aim(goal{func(p point) bool { return c.endsNewer(p, h, v) }, floor, timed})
		for _, a := range rest[n:] {
			if c.rank[a.event] > floor && !a.copied && !reported[a] {
				c.checkAccess(a, earliest)
			}
		}
		for _, a := range rest[n:] {
			if r := c.rank[c.ends[a.event]]; r < floor {
				earliest, floor = a, r
			}
		}
		rest = rest[:n]
	}
}

func (c *dataCheck) endsNewer(p point, h *history, v version) bool {
	event := c.owner[p]
	if event == none || c.ends[event] != p {
		return false
	}
	a := c.accessOf[event]
	return a != nil && a.history == h && a.version.newerThan(v)
}

// checkAccess is for an access that the repaired order puts after that of a newer version. Only proof makes it a fault.
func (c *dataCheck) checkAccess(a, newer *access) {
	list, when := &c.suspects, "probably after"
	if p, sure := c.search.before(a.event); p != none {
		list, when, newer = &c.found, "after", c.accessOf[c.owner[p]]
	} else if !sure {
		c.unsettled++
	}
	kind, did, had := StaleRead, "read", "read"
	if a.write {
		kind, did = LostWrite, "wrote"
	}
	if newer.write {
		had = "written"
	}
	c.report(list, kind, a, newer, "%s %s %s %s had %s version %s", did, c.what(a), when, c.name(newer.event), had, c.events[newer.event].Version)
}
