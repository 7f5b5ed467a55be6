package order

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// A point is an instant: the start of an event, whose number it shares; the end of one; or a junction, which belongs
// to no event and saves joining many points to many.
type point = int32

const none = -1

// A Link is the reason why one instant is known to precede another.
type Link string

// The links of which proof is made.
const (
	ByCause    Link = "cause"    // the log names it
	ByReply    Link = "reply"    // a span awaited or linked to the other
	ByVersion  Link = "version"  // a read returned what the write wrote
	ByVector   Link = "vector"   // their vector stamps
	BySequence Link = "sequence" // one node did both
	ByTime     Link = "time"     // they are further apart than any two clocks
)

// A reason is a [Link] in one byte. Those up to vectored carry information from one event to another.
type reason uint8

const (
	caused reason = iota
	awaited
	readFrom
	vectored
	lasted
	sequenced
	timed
	hinted
)

func (r reason) link() Link {
	return [...]Link{ByCause, ByReply, ByVersion, ByVector, BySequence, BySequence, ByTime}[r]
}

type edge struct {
	from, to point
	why      reason
}

// A node is a clock, and all that it timed.
type node struct {
	name   string
	events int
	points []point
	grain  time.Duration // what its times may have lost to truncation
}

// A graph holds the events and what is proven of their order. Events are numbered by time and then by line, so that
// only ties depend on the order of rows, and so that an edge's ends are near each other in memory.
type graph struct {
	rows   []Event
	number []int32          // of each row's event; none if it repeats another
	rowOf  map[string]int32 // by id; none for one that several events have
	nodes  []node

	// These are of each event.
	events          []*Event
	ids             []string
	ends            []point // its start, unless it lasted
	nodeOf          []int32 // none if it names no node
	hybrid, lamport []int64 // zero if it has none
	vectored        []bool

	owner []int32 // of each point, its event or none
	times []int64 // of each point, as logged, in Unix nanoseconds
	edges []edge

	proof *index  // of edges, once they hold no cycle
	rank  []int32 // of each point, in the repaired order
}

// newGraph has no edges yet. It leaves out events that repeat another exactly, and returns those that only reuse an id.
func newGraph(rows []Event) (g *graph, reused []int32) {
	g = &graph{rows: rows, number: make([]int32, len(rows)), rowOf: make(map[string]int32, len(rows))}
	ids := packIDs(rows)
	reused = g.nameRows(ids)
	steps := make([]step, 0, len(rows))
	for i := range rows {
		if g.number[i] != none {
			steps = append(steps, step{rows[i].At.UnixNano(), int32(i)})
		}
	}
	slices.SortFunc(steps, func(a, b step) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		x, y := &rows[a.at], &rows[b.at]
		if c := cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line)); c != 0 {
			return c
		}
		return g.compareRows(a.at, b.at)
	})
	g.events, g.owner, g.times = make([]*Event, len(steps)), make([]int32, len(steps)), make([]int64, len(steps))
	g.ids = make([]string, len(steps))
	for i, s := range steps {
		g.ids[i] = ids[s.at]
		g.events[i], g.number[s.at], g.owner[i], g.times[i] = &rows[s.at], int32(i), int32(i), s.key
	}
	for i, row := range reused {
		reused[i] = g.number[row]
	}
	g.describeEvents()
	g.edges = make([]edge, 0, 2*len(g.owner)) // for a cause and a place in a sequence each
	return g, reused
}

// packIDs copies the ids into one block. Each lies in its own row, and to look them up there misses the cache.
func packIDs(rows []Event) []string {
	ids := make([]string, len(rows))
	for i := range rows {
		ids[i] = rows[i].ID
	}
	block := strings.Join(ids, "")
	for i, id := range ids {
		ids[i], block = block[:len(id)], block[len(id):]
	}
	return ids
}

// nameRows fills rowOf, marks the repeats, and returns the rows that have the id of an earlier event.
func (g *graph) nameRows(ids []string) (reused []int32) {
	namesakes := map[int32][]int32{} // by the first of them
	for i, id := range ids {
		if first, ok := g.rowOf[id]; ok {
			namesakes[first] = append(namesakes[first], int32(i))
		} else {
			g.rowOf[id] = int32(i)
		}
	}
	for first, rows := range namesakes {
		rows = append([]int32{first}, rows...)
		slices.SortStableFunc(rows, g.compareRows)
		id := ids[first]
		g.rowOf[id] = rows[0]
		for i, row := range rows[1:] {
			if same(&g.rows[rows[i]], &g.rows[row]) {
				g.number[row] = none
			} else {
				g.rowOf[id], reused = none, append(reused, row)
			}
		}
	}
	return reused
}

func (g *graph) compareRows(i, j int32) int {
	a, b := &g.rows[i], &g.rows[j]
	if c := cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID)); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Row, b.Row))
}

// asLogged yields the events in the order of their rows, which is the quick way through their text.
func (g *graph) asLogged() iter.Seq2[int32, *Event] {
	return func(yield func(int32, *Event) bool) {
		for row, i := range g.number {
			if i != none && !yield(i, &g.rows[row]) {
				return
			}
		}
	}
}

// same is true of a row that was shipped twice.
func same(a, b *Event) bool {
	return a.Node == b.Node && a.At.Equal(b.At) && a.End.Equal(b.End) && a.Kind == b.Kind && slices.Equal(a.Causes, b.Causes) &&
		a.Stamp == b.Stamp && a.Lamport == b.Lamport && maps.Equal(a.Vector, b.Vector) &&
		a.Key == b.Key && a.Version == b.Version && a.Text == b.Text
}

func (g *graph) describeEvents() {
	n := len(g.events)
	g.ends, g.nodeOf = slices.Clone(g.owner), make([]int32, n)
	g.hybrid, g.lamport, g.vectored = make([]int64, n), make([]int64, n), make([]bool, n)
	named := map[string]int32{"": none}
	for i, e := range g.asLogged() {
		k, ok := named[e.Node]
		if !ok {
			k = int32(len(g.nodes))
			named[e.Node], g.nodes = k, append(g.nodes, node{name: e.Node, grain: time.Millisecond})
		}
		g.nodeOf[i], g.hybrid[i], g.lamport[i], g.vectored[i] = k, int64(e.Stamp), int64(e.Lamport), len(e.Vector) > 0
		if !e.End.IsZero() {
			g.ends[i] = none
		}
		if e.Fine && k != none {
			g.nodes[k].grain = time.Microsecond
		}
	}
	for i, k := range g.nodeOf {
		start := point(i)
		if g.ends[i] == none {
			g.ends[i] = g.addPoint(start, g.events[i].End.UnixNano())
		}
		if k == none {
			continue
		}
		nd := &g.nodes[k]
		nd.events++
		nd.points = append(nd.points, start)
		if g.ends[i] != start {
			nd.points = append(nd.points, g.ends[i])
		}
		for g.times[i]%int64(nd.grain) != 0 {
			nd.grain /= 1000
		}
	}
}

func (g *graph) addPoint(owner int32, at int64) point {
	g.owner, g.times = append(g.owner, owner), append(g.times, at)
	return point(len(g.owner) - 1)
}

func (g *graph) addJunction() point { return g.addPoint(none, math.MinInt64) }

func (g *graph) join(from, to point, why reason) { g.edges = append(g.edges, edge{from, to, why}) }

// extension notes the size of the graph. Calling undo takes away all that was added since.
func (g *graph) extension() (undo func()) {
	points, edges := len(g.owner), len(g.edges)
	return func() { g.owner, g.times, g.edges = g.owner[:points], g.times[:points], g.edges[:edges] }
}

// grain is how much later than its logged time p may have been, on its own clock.
func (g *graph) grain(p point) time.Duration {
	if k := g.nodeOf[g.owner[p]]; k != none {
		return g.nodes[k].grain
	}
	return time.Microsecond
}

// find returns the event that has this id, or none. Known tells an id that several have from one that none has.
func (g *graph) find(id string) (event int32, known bool) {
	row, known := g.rowOf[id]
	if !known || row == none {
		return none, known
	}
	return g.number[row], true
}
