package routing

import (
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
)

// A timeline holds sums by Unix minute, since the range is known only at the end.
type timeline map[int64]float64

func (t timeline) add(at time.Time, v float64) { t[at.Unix()/60] += v }

func (t timeline) total() int64 {
	var sum float64
	for _, v := range t {
		sum += v
	}
	return figure.Whole(sum)
}

// maxSteps gives two days a step for each hour. Finer ones hold too few calls to show a wait.
const maxSteps = 120

// steps are in minutes. Each divides the next, or a day.
var steps = []int64{1, 5, 15, 60, 3 * 60, 6 * 60, 24 * 60}

// axis returns the starts of even steps that cover t, on round times of zone.
func (t timeline) axis(zone *time.Location) (starts []time.Time) {
	minutes := slices.Collect(maps.Keys(t))
	first, last := slices.Min(minutes), slices.Max(minutes)
	step := steps[0]
	for i := 1; (last-first)/step >= maxSteps; i++ {
		if i < len(steps) {
			step = steps[i]
		} else {
			step *= 2
		}
	}
	_, offset := time.Unix(60*first, 0).In(zone).Zone()
	for at := first - (first+int64(offset)/60)%step; at <= last; at += step {
		starts = append(starts, time.Unix(60*at, 0).In(zone))
	}
	return starts
}

// along sums t over each step of an axis that covers it.
func (t timeline) along(axis []time.Time) []float64 {
	sums := make([]float64, len(axis))
	for minute, v := range t {
		after := sort.Search(len(axis), func(i int) bool { return axis[i].Unix() > 60*minute })
		sums[max(after-1, 0)] += v
	}
	return sums
}

func (t timeline) counts(axis []time.Time) (counts []int64) {
	for _, sum := range t.along(axis) {
		counts = append(counts, figure.Whole(sum))
	}
	return counts
}
