package advise

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/hourgate/hourgate/internal/record"
)

// A point is a figure of one call, or of what that call would have been.
type point struct {
	value, weight float64
	block         int
}

func (c *call) point(value float64) point { return point{value, c.weight, c.block} }

// points are in order, the largest first.
type points []point

func ordered(all []point) points {
	slices.SortFunc(all, func(a, b point) int { return cmp.Compare(b.value, a.value) })
	return all
}

func measured(calls []*call, value func(*call) float64) points {
	all := make([]point, len(calls))
	for i, c := range calls {
		all[i] = c.point(value(c))
	}
	return ordered(all)
}

// samples returns a metric of the calls that succeeded and have it.
func samples(calls []*call, m record.Metric) points {
	var all []point
	for _, c := range calls {
		if v, ok := c.Sample(m); ok {
			all = append(all, c.point(v))
		}
	}
	return ordered(all)
}

func total(all points) (weight float64) {
	for _, p := range all {
		weight += p.weight
	}
	return weight
}

// at returns a quantile, or 0 if there are no points.
func (all points) at(q float64) float64 { return all.drawnAt(q, nil) }

// A draw says how many times each block counts. Nil is once each.
type draw []float64

func (d draw) times(block int) float64 {
	if d == nil {
		return 1
	}
	return d[block]
}

func (all points) drawnAt(q float64, d draw) float64 {
	var sum float64
	for _, p := range all {
		sum += p.weight * d.times(p.block)
	}
	above := (1 - q) * sum
	for _, p := range all {
		if above -= p.weight * d.times(p.block); above < 0 {
			return p.value
		}
	}
	if len(all) == 0 {
		return 0
	}
	return all[len(all)-1].value
}

// interval returns the range that holds a statistic in 95 of 100 histories like this one, by drawing its blocks anew.
func (h *history) interval(statistic func(draw) float64) (low, high float64) {
	const draws, outside = 80, 2
	luck, d, values := rand.New(rand.NewPCG(1, 1)), make(draw, h.blocks), make([]float64, draws)
	for i := range values {
		clear(d)
		for range d {
			d[luck.IntN(len(d))]++
		}
		values[i] = statistic(d)
	}
	slices.Sort(values)
	seen := statistic(nil)
	return min(values[outside-1], seen), max(values[draws-outside], seen)
}

// gain returns the interval of how far a quantile is lower after than before. It is drawn as a share,
// since a long tail's p95 may double from one draw to the next.
func (h *history) gain(before, after points, q float64) (low, high float64) {
	seen := before.at(q)
	return h.interval(func(d draw) float64 { return seen * (1 - after.drawnAt(q, d)/max(before.drawnAt(q, d), 1e-9)) })
}

// count returns the interval of how many of some calls there are, had all the calls been as many as they were.
func (h *history) count(some, all []*call) (low, high float64) {
	part, whole := make([]float64, h.blocks), make([]float64, h.blocks)
	for _, c := range some {
		part[c.block] += c.weight
	}
	for _, c := range all {
		whole[c.block] += c.weight
	}
	n := weigh(all)
	return h.interval(func(d draw) float64 {
		var p, w float64
		for block := range part {
			p, w = p+part[block]*d.times(block), w+whole[block]*d.times(block)
		}
		return n * p / max(w, 1)
	})
}
