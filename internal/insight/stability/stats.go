package stability

import (
	"math"
	"slices"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

type mean struct{ sum, weight float64 }

func (m *mean) add(y, weight float64) { m.sum, m.weight = m.sum+y*weight, m.weight+weight }

// value is 0 for a mean of nothing.
func (m mean) value() float64 {
	if m.weight == 0 {
		return 0
	}
	return m.sum / m.weight
}

func (m mean) figure(show func(float64) float64) record.Opt[float64] {
	if m.weight == 0 {
		return record.Opt[float64]{}
	}
	return record.Some(show(m.value()))
}

// round keeps four figures.
func round(x float64) float64 { return figure.Significant(x, 4) }

// unlog returns the speed of which y is the logarithm.
func unlog(y float64) float64 { return round(math.Exp(min(y, 700))) }

// median is 0 for no values.
func median(values []float64) float64 { return figure.Median(slices.Clone(values)) }

// A sample is one day's figures, with the inverse of their variance.
type sample struct {
	y      []float64
	weight float64
}

// partition splits days into runs of at least shortest, and returns their bounds,
// from 0 to len(days). It minimises the weighted squared error about each run's
// mean, plus a penalty for each run (Jackson and others' optimal partitioning).
func partition(days []sample, shortest int, penalty float64) []int {
	n := len(days)
	if n < 2*shortest {
		return []int{0, n}
	}
	// The sum of squares is the same for every partition, so only the means count.
	best, from := make([]float64, n+1), make([]int, n+1)
	sums := make([]float64, len(days[0].y))
	for end := 1; end <= n; end++ {
		best[end] = math.Inf(-1)
		clear(sums)
		var weight float64
		for start := end - 1; start >= 0; start-- {
			var square float64
			for i, y := range days[start].y {
				sums[i] += y * days[start].weight
				square += sums[i] * sums[i]
			}
			weight += days[start].weight
			if gain := best[start] + square/weight - penalty; end-start >= shortest && gain > best[end] {
				best[end], from[end] = gain, start
			}
		}
	}
	bounds := []int{n}
	for end := n; end > 0; end = from[end] {
		bounds = append(bounds, from[end])
	}
	slices.Reverse(bounds)
	return bounds
}

// centre returns the weighted mean of some days.
func centre(days []sample) []float64 {
	all := make([]float64, len(days[0].y))
	for i := range all {
		var m mean
		for _, d := range days {
			m.add(d.y[i], d.weight)
		}
		all[i] = m.value()
	}
	return all
}

// prune joins the runs that differ least, until all that meet differ by least or more.
func prune(days []sample, bounds []int, least float64, differ func(a, b []float64) float64) []int {
	for {
		weakest, smallest := 0, least
		for i := 1; i < len(bounds)-1; i++ {
			if d := differ(centre(days[bounds[i-1]:bounds[i]]), centre(days[bounds[i]:bounds[i+1]])); d < smallest {
				weakest, smallest = i, d
			}
		}
		if weakest == 0 {
			return bounds
		}
		bounds = slices.Delete(bounds, weakest, weakest+1)
	}
}

// turning returns the hour at which a change came, given a day on either side of
// it. Each point's y is how much better what came after fits it than what came before.
func turning(points []point, before, after day) hour {
	at, best, sum := after.start(), 0.0, 0.0
	for _, p := range slices.Backward(points) {
		if d := p.hour.day(); d >= before && d <= after {
			if sum += p.y; sum > best {
				at, best = p.hour, sum
			}
		}
	}
	return at
}

func oneIf(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
