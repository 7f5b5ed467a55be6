package explain

import (
	"math"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hourgate/hourgate/internal/insight/figure"
)

const (
	// Calls that come close together share their luck, so the evidence of a change is
	// stretches of time that agree. Each stretch is set against the same one of the
	// other period, which cancels a daily rhythm if the periods line up.
	stretches = 14

	fewestSamples = 5 // in each period, for a verdict
	significance  = 0.05
)

// noise says how sure a change in the mean is.
type noise struct {
	change, margin, p float64
	samples           int // of the smaller period

	// episode is the stretch that holds most of the change, if one does.
	episode Range
}

func (n noise) verdict() Verdict {
	switch {
	case n.samples < fewestSamples:
		return TooLittleData
	case n.p >= significance || figure.Round(n.change, 3) == 0:
		return NoChange
	case n.change > 0:
		return Slower
	}
	return Faster
}

// measureNoise needs each period in order of time.
func measureNoise(samples pair) noise {
	n := noise{samples: min(len(samples[before]), len(samples[after]))}
	mean := compare(samples, valueOf)
	n.change = mean.change
	if n.samples < fewestSamples {
		return n
	}
	t := distuv.StudentsT{Sigma: 1, Nu: float64(len(mean.excess[before]) - 1)}
	n.margin, n.p = mean.stdErr*t.Quantile(1-significance/2), 2*t.Survival(orElse(math.Abs(mean.change)/mean.stdErr, 0))
	// A heavy tail can drown in the mean what is plain in most calls. So logarithms get
	// a test too, and each of the two has half of the significance.
	if logs := compare(samples, func(c *call) float64 { return math.Log1p(c.value) }); logs.change*mean.change > 0 {
		n.p = min(n.p, 2*t.Survival(math.Abs(logs.change)/logs.stdErr))
	}
	n.p = min(1, 2*n.p)

	// A slow stretch raises its own period's mean: that after for a slowdown.
	slow, most := int(oneIf(n.change > 0)), math.Abs(n.change)/2
	for i, excess := range mean.excess[slow] {
		if own := excess - mean.excess[1-slow][i]; own > most && own > 4*mean.independentStdErr/math.Sqrt(stretches) {
			n.episode, most = mean.spans[slow][i], own
		}
	}
	return n
}

// A comparison is the change in the mean of something.
type comparison struct {
	change            float64
	stdErr            float64 // its standard error
	independentStdErr float64 // the same if calls shared no luck

	// For each stretch, what it adds to its period's mean by differing from it.
	excess [2][]float64
	spans  [2][]Range
}

func compare(samples pair, of func(*call) float64) (c comparison) {
	n := min(stretches, len(samples[before]), len(samples[after]))
	means := samples.means(of)
	c.change = means[after] - means[before]
	var independent, paired float64
	for p, cs := range samples {
		c.excess[p], c.spans[p] = make([]float64, n), make([]Range, n)
		all, passed := cs.weight(), 0.0
		for i := range cs {
			stretch := min(n-1, int(float64(n)*(passed+cs[i].weight/2)/all))
			excess := cs[i].weight * (of(&cs[i]) - means[p]) / all
			c.excess[p][stretch] += excess
			independent, passed = independent+excess*excess, passed+cs[i].weight
			span := &c.spans[p][stretch]
			span.Until = time.UnixMicro(cs[i].at)
			if span.Since.IsZero() {
				span.Since = span.Until
			}
		}
	}
	for i := range n {
		gap := c.excess[after][i] - c.excess[before][i]
		paired += gap * gap
	}
	c.independentStdErr = math.Sqrt(independent)
	c.stdErr = math.Sqrt(max(independent, paired) * float64(n) / float64(n-1))
	return c
}
