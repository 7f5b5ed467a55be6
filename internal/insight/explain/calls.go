package explain

import (
	"cmp"
	"math"
	"slices"
)

// calls are those of one period.
type calls []call

// sum is weighted, and leaves out what is unknown.
func (cs calls) sum(of func(*call) float64) (total, weight float64) {
	for i := range cs {
		if v := of(&cs[i]); known(v) {
			total, weight = total+cs[i].weight*v, weight+cs[i].weight
		}
	}
	return total, weight
}

func (cs calls) weight() float64 {
	_, weight := cs.sum(func(*call) float64 { return 0 })
	return weight
}

// mean is unknown if every value is.
func (cs calls) mean(of func(*call) float64) float64 {
	total, weight := cs.sum(of)
	return total / weight
}

func (cs calls) share(has func(*call) bool) float64 {
	return cs.mean(func(c *call) float64 { return oneIf(has(c)) })
}

// ratio divides one sum by another, over the calls that have both values.
func (cs calls) ratio(of, per func(*call) float64) float64 {
	// Zero times an unknown is unknown, which leaves the call out of both sums.
	top, _ := cs.sum(func(c *call) float64 { return of(c) + 0*per(c) })
	bottom, _ := cs.sum(func(c *call) float64 { return per(c) + 0*of(c) })
	return top / positive(bottom)
}

// quantiles interpolates between ranks, and takes a call of weight w as w equal calls.
func (cs calls) quantiles(qs ...float64) []float64 {
	type point struct{ value, weight float64 }
	points := make([]point, len(cs))
	for i := range cs {
		points[i] = point{cs[i].value, cs[i].weight}
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.value, b.value) })
	at := func(rank float64) float64 {
		for _, p := range points {
			if rank -= p.weight; rank < 0 {
				return p.value
			}
		}
		return points[len(points)-1].value
	}
	values := make([]float64, len(qs))
	for i, q := range qs {
		rank, fraction := math.Modf(q * (cs.weight() - 1))
		values[i] = at(rank) + fraction*(at(rank+1)-at(rank))
	}
	return values
}

// A pair holds the calls before and after.
type pair [2]calls

// filter returns copies.
func (p pair) filter(keep func(*call) bool) (kept pair) {
	for period, cs := range p {
		kept[period] = slices.DeleteFunc(slices.Clone(cs), func(c call) bool { return !keep(&c) })
	}
	return kept
}

func (p pair) each(visit func(period int, c *call)) {
	for period, cs := range p {
		for i := range cs {
			visit(period, &cs[i])
		}
	}
}

func (p pair) means(of func(*call) float64) [2]float64 {
	return [2]float64{p[before].mean(of), p[after].mean(of)}
}

func (p pair) some(has func(*call) bool) bool {
	return p[before].share(has) > 0 || p[after].share(has) > 0
}

// enough reports whether, in each period, the calls that have something can speak for the rest.
func (p pair) enough(has func(*call) bool) bool {
	const many = 30
	for _, cs := range p {
		if share := cs.share(has); !(share >= 0.5 || share*float64(len(cs)) >= many) {
			return false
		}
	}
	return true
}
