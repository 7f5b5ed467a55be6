package rhythm

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hourgate/hourgate/internal/insight/week"
)

// A shape is the usual day of a table.
type shape struct {
	days     table     // tamed, and each less its own level
	dayLevel []float64 // which is this
	total    hourSums
	reach    int // of the smoothing, in hours to each side
}

// hourSums are the weighted sums of some days.
type hourSums struct{ level, weight profile }

func (s *hourSums) add(d *day, times float64) {
	for h := range week.Hours {
		s.level[h] += times * d.weight[h] * d.level[h]
		s.weight[h] += times * d.weight[h]
	}
}

// smooth returns the mean of each hour and its neighbours, with the nearer
// weighing more. It is NaN where nothing was measured.
func (s *hourSums) smooth(reach int) (p profile) {
	for h := range p {
		var sum, weights float64
		for step := -reach; step <= reach; step++ {
			near, nearness := (h+step+week.Hours)%week.Hours, float64(reach+1-max(step, -step))
			sum, weights = sum+nearness*s.level[near], weights+nearness*s.weight[near]
		}
		p[h] = sum / weights
	}
	return p
}

func shapeOf(t table) *shape {
	p := polish(t)
	s := &shape{days: p.tamed(), dayLevel: make([]float64, len(t))}
	// With hours missing, a day's level depends on the shape, and the shape on the levels.
	usual := p.hourLevel
	for range 4 {
		s.total = hourSums{}
		for i := range s.days {
			d := &s.days[i]
			var sum, weights float64
			for h, level := range d.measured() {
				sum, weights = sum+d.weight[h]*(level-usual[h]), weights+d.weight[h]
			}
			for h := range d.measured() {
				d.level[h] -= sum / weights
			}
			if weights > 0 {
				s.dayLevel[i] += sum / weights
			}
			s.total.add(d, 1)
		}
		usual = s.total.smooth(0)
	}
	s.reach = s.bestReach()
	return s
}

func (s *shape) has(hour int) bool { return s.total.weight[hour] > 0 }

// bestReach smooths over five hours, unless fewer clearly foretell a day better
// from the others. So noise is not taken for a peak, nor a sharp peak blunted.
func (s *shape) bestReach() int {
	best, least := 0, math.Inf(1)
	for reach := 2; reach >= 0; reach-- {
		var misses float64
		for i := range s.days {
			d, others := &s.days[i], s.total
			others.add(d, -1)
			foretold := others.smooth(reach)
			for h, level := range d.measured() {
				misses += d.weight[h] * (level - foretold[h]) * (level - foretold[h])
			}
		}
		if misses < 0.95*least {
			best, least = reach, misses
		}
	}
	return best
}

// gain returns the share of a daily wave's height that the smoothing leaves.
func (s *shape) gain() float64 {
	var wave hourSums
	for h := range wave.level {
		wave.level[h], wave.weight[h] = waves[h][1], 1
	}
	return wave.smooth(s.reach)[0]
}

// A swing is the distance from a shape's trough to its peak.
type swing struct {
	peak, trough    int
	size, low, high float64
}

func (s *shape) swing() swing { return s.swingOf(s.total.smooth(s.reach)) }

func (s *shape) swingOf(p profile) swing {
	var w swing
	top, bottom := math.Inf(-1), math.Inf(1)
	for h, level := range p {
		if s.has(h) && level > top {
			w.peak, top = h, level
		}
		if s.has(h) && level < bottom {
			w.trough, bottom = h, level
		}
	}
	w.size = max(top-bottom, 0)
	return w
}

// centred returns the smoothed sums against their own average.
func (s *shape) centred(sums *hourSums) profile {
	p := sums.smooth(s.reach)
	var sum, hours float64
	for h, level := range p {
		if s.has(h) && !math.IsNaN(level) {
			sum, hours = sum+level, hours+1
		}
	}
	for h := range p {
		p[h] -= sum / hours
	}
	return p
}

// resample returns the swing and each hour's factor, with intervals from drawing
// whole days at random.
func (s *shape) resample() (swing, [week.Hours]*Estimate) {
	const draws = 400
	n := float64(len(s.days))
	// Resampling understates the error of a few days, as a normal does Student's t.
	widen := math.Sqrt(n/(n-1)) * tQuantile(n-1) / normalQuantile
	usual, w := s.centred(&s.total), s.swing()

	random := rand.New(rand.NewPCG(2, 2))
	sizes := make([]float64, draws)
	var squares profile
	for i := range sizes {
		var sums hourSums
		for range s.days {
			sums.add(&s.days[random.IntN(len(s.days))], 1)
		}
		drawn := s.centred(&sums)
		for h := range drawn {
			if math.IsNaN(drawn[h]) {
				drawn[h] = usual[h]
			}
			miss := widen * (drawn[h] - usual[h])
			drawn[h], squares[h] = usual[h]+miss, squares[h]+miss*miss
		}
		sizes[i] = s.swingOf(drawn).size
	}
	// Noise only ever widens the gap between the highest and the lowest, so the
	// draws' upper margin is the larger, and it is used on both sides.
	slices.Sort(sizes)
	margin := max(stat.Quantile(0.975, stat.Empirical, sizes, nil)-w.size, 0)
	w.low, w.high = max(w.size-margin, 0), (w.size+margin)/s.gain()

	var hours [week.Hours]*Estimate
	var margins profile
	for h := range hours {
		margins[h] = normalQuantile * math.Sqrt(squares[h]/draws)
		if s.has(h) {
			hours[h] = estimate(usual[h], margins[h])
		}
	}
	w.peak = s.middle(&usual, w.peak, min(margins[w.peak], w.size/4))
	w.trough = s.middle(&usual, w.trough, min(margins[w.trough], w.size/4))
	return w, hours
}

// middle returns the middle of the run of hours around an extreme that are
// within margin of it. On a plateau, the extreme itself is where noise put it.
func (s *shape) middle(p *profile, extreme int, margin float64) int {
	hourAt := func(step int) int { return (extreme + step + week.Hours) % week.Hours }
	run := func(direction int) (n int) {
		for n < week.Hours/2 {
			if h := hourAt(direction * (n + 1)); !s.has(h) || math.Abs(p[h]-p[extreme]) > margin {
				break
			}
			n++
		}
		return n
	}
	return hourAt((run(1) - run(-1)) / 2)
}

// normalQuantile and tQuantile are the standard errors to each end of a 95% interval.
const normalQuantile = 1.96

func tQuantile(freedom float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(0.975)
}

func estimate(log, margin float64) *Estimate {
	return &Estimate{factor(log), Interval{factor(log - margin), factor(log + margin)}}
}
