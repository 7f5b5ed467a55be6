package stability

import (
	"maps"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/hourgate/hourgate/internal/record"
)

// timings sum the logarithms of one measure, by the hour and the kind of call.
type timings struct {
	cells map[cell]timing
	all   timing
}

type timing struct {
	count
	sum float64 // weighted
}

func (t *timing) add(y, weight float64) {
	t.count.add(count{1, weight})
	t.sum += y * weight
}

// kindOf gives the same number to calls that should take about as long.
func kindOf(measure Subject, route string, a *record.Result) uint32 {
	size := func(tokens record.Opt[int64], perOctave float64) uint64 {
		return uint64(perOctave * math.Log2(float64(max(tokens.V, 0))+1))
	}
	words := scramble(scramble(xxhash.Sum64String(route))^xxhash.Sum64String(a.Effort)) ^ xxhash.Sum64String(string(a.Cache))
	var input, output uint64
	switch measure {
	case FirstToken:
		input = size(a.InputTokens, 2)
		if a.Thinking != record.ShownThinking {
			output = size(a.ThinkingTokens, 2) // it lies inside the first wait
		}
	case TokensPerS:
		input, output = size(a.InputTokens, 0.5), size(a.OutputTokens, 1)
	default:
		input, output = size(a.InputTokens, 1), size(a.OutputTokens, 2)
	}
	return uint32(scramble(words ^ input<<8 ^ output))
}

// scramble is a multiplicative hash, with its high half folded into the low.
func scramble(x uint64) uint64 {
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	return x ^ x>>32
}

// A thinner keeps all timings within maxTimings by halving them when they reach
// it. A hash chooses the cells that stay, so the order of the calls has no say.
type thinner struct {
	all   []*timings
	cells int
	mask  uint64
}

func (t *thinner) keeps(c cell) bool { return scramble(uint64(c.hour)<<32|uint64(c.id))&t.mask == 0 }

func (t *thinner) add(to *timings, c cell, y, weight float64) {
	to.all.add(y, weight)
	if c.hour == untimed || !t.keeps(c) {
		return
	}
	if to.cells == nil {
		to.cells, t.all = map[cell]timing{}, append(t.all, to)
	}
	sum, seen := to.cells[c]
	sum.add(y, weight)
	to.cells[c] = sum
	if !seen {
		t.cells++
	}
	if t.cells > maxTimings {
		t.halve()
	}
}

func (t *thinner) halve() {
	t.mask, t.cells = t.mask<<1|1, 0
	for _, each := range t.all {
		maps.DeleteFunc(each.cells, func(c cell, _ timing) bool { return !t.keeps(c) })
		t.cells += len(each.cells)
	}
}

// A fit explains the logarithm of a measure as the sum of three terms: the kind of
// call, the hour of a weekday or of a weekend's day, and the date.
type fit struct {
	entries []entry // in order of time
	terms   [3][]float64
}

// The terms of a fit.
const (
	kindTerm = iota
	rhythmTerm
	dateTerm
)

type entry struct {
	point
	levels [3]int // of each term
}

// fitRounds is enough for the terms to settle, unless calls of different days
// have almost no kind in common. The difference then stays with the kinds.
const fitRounds = 20

// fit finds the terms by alternating means. Unless byKind, all calls are of one kind.
func (t *timings) fit(c calendar, byKind bool) *fit {
	f := &fit{}
	kinds := map[uint32]int{}
	for _, at := range slices.SortedFunc(maps.Keys(t.cells), inOrder) {
		if !c.holds(at.hour) {
			continue
		}
		sum := t.cells[at]
		e := entry{point: point{at.hour, sum.sum / sum.weight, sum.count}}
		if _, known := kinds[at.id]; !known && byKind {
			kinds[at.id] = len(kinds)
		}
		e.levels[kindTerm], e.levels[rhythmTerm] = kinds[at.id], at.hour.ofDay()
		e.levels[dateTerm], _ = slices.BinarySearch(c, at.hour.day())
		if at.hour.day().weekend() {
			e.levels[rhythmTerm] += 24
		}
		f.entries = append(f.entries, e)
	}
	f.terms = [3][]float64{make([]float64, max(len(kinds), 1)), make([]float64, 48), make([]float64, len(c))}
	for range fitRounds {
		for term, effects := range f.terms {
			means := make([]mean, len(effects))
			for i := range f.entries {
				e := &f.entries[i]
				means[e.levels[term]].add(f.less(e, kindTerm, rhythmTerm, dateTerm), e.rows)
			}
			for i, m := range means {
				effects[i] += m.value()
			}
		}
	}
	return f
}

func (f *fit) less(e *entry, terms ...int) float64 {
	y := e.y
	for _, term := range terms {
		y -= f.terms[term][e.levels[term]]
	}
	return y
}

// hours returns the mean of each hour, with some terms held at their average.
func (f *fit) hours(held ...int) (points []point) {
	var taken mean
	for i := range f.entries {
		e := &f.entries[i]
		if len(points) == 0 || points[len(points)-1].hour != e.hour {
			points = append(points, point{hour: e.hour})
		}
		p, y := &points[len(points)-1], f.less(e, held...)
		p.add(e.count)
		p.y += y * e.weight
		taken.add(e.y-y, e.weight)
	}
	for i := range points {
		points[i].y = points[i].y/points[i].weight + taken.value()
	}
	return points
}

// overlap returns the share of calls that the week before an hour and the week
// after it have in common, by kind.
func (f *fit) overlap(at hour) (common float64) {
	var sides [2][]float64
	var totals [2]float64
	for i := range sides {
		sides[i] = make([]float64, len(f.terms[kindTerm]))
	}
	for _, e := range f.entries {
		if side := oneIf(e.hour >= at); e.hour >= at-7*24 && e.hour < at+7*24 {
			sides[side][e.levels[kindTerm]] += e.weight
			totals[side] += e.weight
		}
	}
	if totals[0] == 0 || totals[1] == 0 {
		return 1 // a gap in the calls, and no sign of a new mix
	}
	for kind := range sides[0] {
		common += min(sides[0][kind]/totals[0], sides[1][kind]/totals[1])
	}
	return common
}
