package order

import (
	"cmp"
	"slices"
	"time"
)

// A step is a point, or the index of something else, with the key that it is sorted by.
type step struct {
	key int64
	at  point
}

func (s step) compare(other step) int {
	if s.key != other.key {
		return cmp.Compare(s.key, other.key)
	}
	return cmp.Compare(s.at, other.at)
}

// counters returns the stamps that go up with each event of a node, whatever its wall clock does. Zero is no stamp.
func (g *graph) counters() []func(point) int64 {
	return []func(point) int64{
		func(p point) int64 { return int64(g.events[p].Vector[g.events[p].Node]) },
		func(p point) int64 { return g.hybrid[p] },
		func(p point) int64 { return g.lamport[p] },
	}
}

// sequence sorts a node's points: by a stamp, if each has its own, and else by time.
func (g *graph) sequence(nd *node) []step {
	steps := make([]step, len(nd.points))
	sortBy := func(key func(point) int64) {
		for i, p := range nd.points {
			steps[i] = step{key(p), p}
		}
		slices.SortFunc(steps, step.compare)
	}
	for _, counter := range g.counters() {
		if len(nd.points) > nd.events || counter(nd.points[0]) == 0 { // an end has no stamp
			continue
		}
		sortBy(counter)
		distinct := steps[0].key != 0
		for i := 1; i < len(steps) && distinct; i++ {
			distinct = steps[i].key != steps[i-1].key // as after a restart
		}
		if distinct {
			return steps
		}
	}
	sortBy(func(p point) int64 { return g.times[p] })
	return steps
}

// joinSequences adds each node's own order, and indexes the proof. Where that order goes against the causes, some
// clock went back, and there is no telling which: the points on the cycle then count as ties. It returns their number.
func (g *graph) joinSequences() (doubted int) {
	undo := g.extension()
	runs := make([][][]step, len(g.nodes))
	for k := range g.nodes {
		runs[k] = ties(g.sequence(&g.nodes[k]))
		g.joinRuns(runs[k])
	}
	if g.proof = newIndex(len(g.owner), g.edges); !g.proof.hasCycle() {
		return 0
	}
	undo()
	for _, list := range runs {
		merged, n := mergeCycles(list, g.proof.group)
		g.joinRuns(merged)
		doubted += n
	}
	g.proof = newIndex(len(g.owner), g.edges)
	return doubted
}

// ties parts sorted steps into runs with one key.
func ties(steps []step) [][]step {
	runs := make([][]step, 0, len(steps))
	for start, i := 0, 1; i <= len(steps); i++ {
		if i == len(steps) || steps[i].key != steps[start].key {
			runs, start = append(runs, steps[start:i]), i
		}
	}
	return runs
}

// mergeCycles makes one run of neighbours that share a cycle, and counts the steps that it moved. Runs lie end to end
// in one array.
func mergeCycles(runs [][]step, group []int32) (merged [][]step, moved int) {
	met := map[int32]bool{}
	for _, run := range runs {
		if slices.ContainsFunc(run, func(s step) bool { return met[group[s.at]] }) {
			last := &merged[len(merged)-1]
			*last, moved = (*last)[:len(*last)+len(run)], moved+len(run)
		} else {
			merged = append(merged, run)
		}
		for _, s := range run {
			met[group[s.at]] = true
		}
	}
	return merged, moved
}

// joinRuns puts all of each run before all of the next.
func (g *graph) joinRuns(runs [][]step) {
	for i := 1; i < len(runs); i++ {
		before, after := runs[i-1], runs[i]
		if len(before) > 1 && len(after) > 1 {
			junction := g.addJunction()
			for _, s := range before {
				g.join(s.at, junction, sequenced)
			}
			before = []step{{at: junction}}
		}
		for _, a := range before {
			for _, b := range after {
				g.join(a.at, b.at, sequenced)
			}
		}
	}
}

// joinTimes puts each point before all that were logged over maxSkew later, through a line of junctions. If the rest
// of the proof shows that clocks were further apart than that, it adds nothing and returns false.
func (g *graph) joinTimes(maxSkew time.Duration) bool {
	undo := g.extension()
	var steps []step
	for p, owner := range g.owner {
		if owner != none {
			steps = append(steps, step{g.times[p], point(p)})
		}
	}
	slices.SortFunc(steps, step.compare)
	line := point(len(g.owner))
	for i, s := range steps {
		junction := g.addJunction()
		g.join(junction, s.at, timed)
		if i > 0 {
			g.join(junction-1, junction, timed)
		}
	}
	for _, s := range steps {
		later, _ := slices.BinarySearchFunc(steps, maxSkew+g.grain(s.at), func(t step, gap time.Duration) int {
			return cmp.Compare(t.key-s.key, int64(gap))
		})
		if later < len(steps) {
			g.join(s.at, line+point(later), timed)
		}
	}
	x := newIndex(len(g.owner), g.edges)
	if x.hasCycle() {
		undo()
		return false
	}
	g.proof = x
	return true
}
