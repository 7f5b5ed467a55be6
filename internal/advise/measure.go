package advise

import (
	"cmp"
	"math"
	"slices"

	"github.com/hourgate/hourgate/internal/record"
)

// A point is a figure of one call, or of what that call would have been.
type point struct {
	value, weight float64
	moment
	block int // with which it is drawn; see divide
}

func (c *call) point(value float64) point {
	return point{value: value, weight: c.weight, moment: c.moment}
}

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

func total(all points) float64 { return all.drawn(nil) }

// drawn returns the weight of the points in a draw.
func (all points) drawn(d draw) (weight float64) {
	for _, p := range all {
		weight += p.weight * d.times(p.block)
	}
	return weight
}

// at returns a quantile, or 0 if there are no points.
func (all points) at(q float64) float64 { return all.drawnAt(q, nil) }

// drawnAt is NaN if the draw holds none of the points.
func (all points) drawnAt(q float64, d draw) float64 {
	sum := all.drawn(d)
	if sum == 0 && d != nil {
		return math.NaN()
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
