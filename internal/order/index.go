package order

import (
	"iter"
	"slices"
)

// An index lists the edges that lead into each point.
type index struct {
	first []int32
	edges []edge

	// group is the same for points that lie on a cycle together.
	group []int32
	// sorted has causes before their effects, except within a group, and otherwise goes roughly by time.
	sorted []point
}

func newIndex(points int, lists ...[]edge) *index {
	x := byEffect(points, lists...)
	x.findGroups(points)
	return x
}

// byEffect returns an index that has only its edges.
func byEffect(points int, lists ...[]edge) *index {
	x := &index{first: make([]int32, points+2)}
	for _, edges := range lists {
		for _, e := range edges {
			x.first[e.to+2]++
		}
	}
	for p := range points {
		x.first[p+2] += x.first[p+1]
	}
	x.edges = make([]edge, x.first[points+1])
	for _, edges := range lists {
		for _, e := range edges {
			x.edges[x.first[e.to+1]] = e
			x.first[e.to+1]++
		}
	}
	return x
}

func (x *index) into(p point) []edge { return x.edges[x.first[p]:x.first[p+1]] }

// inCausalOrder yields each edge with the place of its effect among the sorted points.
func (x *index) inCausalOrder() iter.Seq2[int32, edge] {
	return func(yield func(int32, edge) bool) {
		for place, p := range x.sorted {
			for _, e := range x.into(p) {
				if !yield(int32(place), e) {
					return
				}
			}
		}
	}
}

func (x *index) onCycle(e edge) bool { return x.group[e.from] == x.group[e.to] }

func (x *index) hasCycle() bool { return slices.ContainsFunc(x.edges, x.onCycle) }

// A visit is a point, and the next of its edges that a depth-first search will follow.
type visit struct {
	at   point
	next int32
}

// findGroups is Tarjan's algorithm for strongly connected components, with a stack of its own: a chain of causes can
// be as long as the log.
func (x *index) findGroups(points int) {
	x.group, x.sorted = slices.Repeat([]int32{none}, points), make([]point, 0, points)
	met, low := make([]int32, points), make([]int32, points)
	var path []visit
	var open []point
	var count int32
	enter := func(p point) {
		count++
		met[p], low[p], path, open = count, count, append(path, visit{p, x.first[p]}), append(open, p)
	}
	for root := range point(points) {
		if met[root] == 0 {
			enter(root)
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			p := top.at
			if top.next < x.first[p+1] {
				q := x.edges[top.next].from
				if met[q] == 0 {
					enter(q) // and come back to this edge
					continue
				}
				top.next++
				if x.group[q] == none {
					low[p] = min(low[p], low[q])
				}
				continue
			}
			path = path[:len(path)-1]
			for low[p] == met[p] && x.group[p] == none {
				q := open[len(open)-1]
				open, x.group[q], x.sorted = open[:len(open)-1], p, append(x.sorted, q)
			}
		}
	}
}

// raise returns each point's key, raised to the largest key of all that precede it.
func (x *index) raise(keys []int64) []int64 {
	keys = slices.Clone(keys)
	for _, p := range x.sorted {
		for _, e := range x.into(p) {
			keys[p] = max(keys[p], keys[e.from])
		}
	}
	return keys
}

// ranks returns each point's place in an order that keeps every edge, and otherwise goes by keys that it has raised.
// There must be no cycle.
func (x *index) ranks(keys []int64) []int32 {
	places := make([]step, len(x.sorted))
	for place, p := range x.sorted {
		places[place] = step{keys[p], int32(place)}
	}
	slices.SortFunc(places, step.compare)
	rank := make([]int32, len(places))
	for i, place := range places {
		rank[x.sorted[place.at]] = int32(i)
	}
	return rank
}

// inOrder lists the points by rank.
func inOrder(rank []int32) []point {
	points := make([]point, len(rank))
	for p, r := range rank {
		points[r] = point(p)
	}
	return points
}
