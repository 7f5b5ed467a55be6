package advise

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hourgate/hourgate/internal/insight/week"
)

// A moment is when a call came: its hour, and its place among all the calls.
type moment struct {
	hour week.Hour
	nth  int
}

// A draw says how many times each block counts. Nil is once each.
type draw []float64

func (d draw) times(block int) float64 {
	if d == nil {
		return 1
	}
	return d[block]
}

// blockOf returns how to divide some points. Calls of one day share their luck, so a block is a day;
// if the points have few of those, an hour; and else a twentieth of their stretch.
func blockOf(all points) func(moment) int {
	const fewestDays, fewestHours, stretches = 5, 7, 20
	days, hours, first, last := map[int]bool{}, map[week.Hour]bool{}, math.MaxInt, 0
	for _, p := range all {
		days[p.hour.Day()], hours[p.hour], first, last = true, true, min(first, p.nth), max(last, p.nth)
	}
	switch {
	case len(days) >= fewestDays:
		return func(m moment) int { return m.hour.Day() }
	case len(hours) >= fewestHours:
		return func(m moment) int { return int(m.hour) }
	}
	return func(m moment) int { return (m.nth - first) * stretches / (last - first + 1) }
}

// divide numbers the blocks of some sets of points, in the way that suits the first, and counts them.
func divide(sets []points) int {
	key, numbers := blockOf(sets[0]), map[int]int{}
	for _, set := range sets {
		for _, p := range set {
			numbers[key(p.moment)] = 0
		}
	}
	for i, k := range slices.Sorted(maps.Keys(numbers)) {
		numbers[k] = i
	}
	for _, set := range sets {
		for i, p := range set {
			set[i].block = numbers[key(p.moment)]
		}
	}
	return len(numbers)
}

// interval draws the blocks of some sets anew, and returns the range that holds a statistic of
// them in 95% of the draws. A draw for which it is NaN is made again.
func interval(statistic func(draw) float64, sets ...points) (low, high float64) {
	const draws, outside = 80, 2
	seen := statistic(nil)
	if slices.ContainsFunc(sets, func(set points) bool { return len(set) == 0 }) {
		return seen, seen
	}
	luck, d, values := rand.New(rand.NewPCG(1, 1)), make(draw, divide(sets)), make([]float64, 0, draws)
	for tries := 0; len(values) < draws && tries < 10*draws; tries++ {
		clear(d)
		for range d {
			d[luck.IntN(len(d))]++
		}
		if v := statistic(d); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	if len(values) < draws {
		return seen, seen
	}
	slices.Sort(values)
	return min(values[outside-1], seen), max(values[draws-outside], seen)
}

// gain returns the interval of how far a quantile is lower after than before. It is drawn as a share,
// since a long tail's p95 may double from one draw to the next.
func gain(before, after points, q float64) (low, high float64) {
	seen := before.at(q)
	return interval(func(d draw) float64 { return seen * (1 - after.drawnAt(q, d)/max(before.drawnAt(q, d), 1e-9)) }, before, after)
}

// count returns the interval of how many of some calls there are, had all the calls been as many as they were.
func count(some, all []*call) (low, high float64) {
	if len(some) == 0 {
		return 0, 0
	}
	one := func(*call) float64 { return 1 }
	part, whole, n := measured(some, one), measured(all, one), weigh(all)
	return interval(func(d draw) float64 { return n * part.drawn(d) / whole.drawn(d) }, whole, part)
}
