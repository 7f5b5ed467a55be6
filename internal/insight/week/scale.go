package week

import (
	"math"
	"slices"

	"github.com/hourgate/hourgate/internal/record"
)

// Steps is the number of shades in a heat map.
const Steps = 8

// A Scale divides the values of a heat map into steps of equal ratio.
type Scale struct{ Fast, Slow float64 }

// least keeps logarithms finite. Nothing below it is worth telling apart.
const least = 0.01

// Scale fits a scale to percentile p of m in the week's cells, and reports whether any has a value.
// It leaves out those that are thin, unless the rest are too few to stand for the week.
func (g *Grid) Scale(m record.Metric, p Percentile) (Scale, bool) {
	var solid, all []float64
	for i := range g.Week {
		if v, ok := g.Week[i].Value(m, p).Get(); ok {
			all = append(all, v)
			if !g.Week[i].Thin(m, p) {
				solid = append(solid, v)
			}
		}
	}
	switch {
	case len(all) == 0:
		return Scale{}, false
	case 2*len(solid) < len(all):
		return fit(m, all), true
	}
	return fit(m, solid), true
}

// fit leaves out the outer 2% at each end, so that one incident does not pale the
// week, and spans at least a factor of two, so that a flat week looks flat.
func fit(m record.Metric, values []float64) Scale {
	slices.Sort(values)
	trim := len(values) / 50
	low, high := max(values[trim], least), max(values[len(values)-1-trim], least)
	if m == record.TokensPerS {
		return Scale{Fast: high, Slow: min(low, high/2)}
	}
	return Scale{Fast: low, Slow: max(high, low*2)}
}

// Step returns the shade of v, from 0, the fastest, to Steps-1.
func (s Scale) Step(v float64) int {
	share := math.Log(max(v, least)/s.Fast) / math.Log(s.Slow/s.Fast)
	return int(min(max(share*Steps, 0), Steps-1))
}
