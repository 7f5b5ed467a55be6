package quality

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hourgate/hourgate/internal/record"
)

const (
	// A cache state gets production's weight if it has this many of a stratum's results, or this share of them. Fewer
	// are the first calls of a run, which happened to be cold.
	minState      = 10
	minStateShare = 0.25
	// spareFreedom is added to that of the luck of sittings. Without it, a second sitting would bring Student's
	// quantile for one degree of freedom, and hide a drop that the first had shown.
	spareFreedom = 3
)

// A cell is a stratum in a cache state, which is empty for any.
type cell struct {
	stratum int
	cache   record.Cache
}

// A point is a score, or the difference within a pair.
type point struct {
	cell
	y             float64
	item, sitting int // numbers of its case and its sitting
	weight        float64
}

func (p point) inCell() cell   { return p.cell }
func (p point) inStratum() int { return p.stratum }
func (p point) ofItem() int    { return p.item }
func (p point) inSitting() int { return p.sitting }

func meanOf(points []point) (mean float64) {
	for _, p := range points {
		mean += p.y
	}
	return mean / float64(len(points))
}

// weigh returns points with the weights that give each stratum and cache state its share of production, and the share
// that those strata hold. Points of a stratum that is not weighted by cache state lose theirs.
func (p *Production) weigh(points []point) (weighted []point, covered float64) {
	weighted = make([]point, 0, len(points))
	parts := groups(points, point.inStratum)
	for _, own := range parts {
		covered += p.Strata[own[0].stratum].Share
	}
	for _, own := range parts {
		s, n := p.Strata[own[0].stratum], float64(len(own))
		share := n / float64(len(points))
		if covered > 0 {
			share = s.Share / covered
		}
		var states load
		for _, pt := range own {
			states.add(loadOf(pt.cache, 1))
		}
		rarer, known := min(states.warm, states.cold), states.warm+states.cold
		split := s.Warm.Valid && rarer > 0 && (rarer >= minState || rarer >= minStateShare*n)
		for _, pt := range own {
			pt.weight = share / n
			switch {
			case !split:
				pt.cache = ""
			case pt.cache == record.Warm:
				pt.weight *= s.Warm.V * known / states.warm
			case pt.cache == record.Cold:
				pt.weight *= (1 - s.Warm.V) * known / states.cold
			}
			weighted = append(weighted, pt)
		}
	}
	return weighted, min(covered, 1)
}

// A fit is a weighted mean, and what its interval needs.
type fit struct {
	mean     float64
	variance float64
	// doubt sums each part of the variance squared over its degrees of freedom, for Satterthwaite's formula.
	doubt float64
	// These are Kish's: as many as would weigh the same if they were equal. They are 0 with no points.
	points, cases float64
	largest       float64 // the mean of any case that is furthest from 0
}

// fitOf takes points whose weights add up to 1. Its variance is that of drawing other cases.
func fitOf(points []point) (f fit) {
	if len(points) == 0 {
		return f
	}
	var squares, caseSquares float64
	for _, p := range points {
		f.mean, squares = f.mean+p.weight*p.y, squares+p.weight*p.weight
	}
	type sums struct{ weight, y, deviation float64 }
	var items []sums
	numbers := numbering[int]{}
	for _, own := range groups(points, point.inCell) {
		centre, cases := f.mean, groups(own, point.ofItem)
		correction := 1.0
		if c := float64(len(cases)); c > 1 {
			centre, correction = meanOf(own), math.Sqrt(c/(c-1))
		}
		for _, p := range own {
			i := numbers.of(p.item)
			if i == len(items) {
				items = append(items, sums{})
			}
			s := &items[i]
			s.weight, s.y, s.deviation = s.weight+p.weight, s.y+p.weight*p.y, s.deviation+p.weight*(p.y-centre)*correction
		}
	}
	for _, s := range items {
		if s.weight > 0 {
			f.variance, caseSquares = f.variance+s.deviation*s.deviation, caseSquares+s.weight*s.weight
			f.largest = max(f.largest, math.Abs(s.y/s.weight))
		}
	}
	f.points, f.cases = 1/squares, 1/caseSquares
	f.doubt = f.variance * f.variance / max(f.cases-1, 1)
	return f
}

// A luck is the variance of sittings about their strata, beyond what their results' own noise explains.
type luck struct {
	variance float64
	gross    float64 // with that noise
	freedom  float64 // 0 if it is not known
	// own is what each stratum's sittings say alone.
	own [strata]float64
}

// luckOf pools an analysis of variance over the strata, since none has enough sittings of its own.
func luckOf(points []point) (l luck) {
	var between, noise, size float64
	for _, own := range groups(points, point.inStratum) {
		units, spent := unitsOf(own)
		sittings := groups(units, point.inSitting)
		n, m, mean := float64(len(units)), float64(len(sittings)), meanOf(units)
		if m < 2 || n-m-spent < 1 {
			continue
		}
		var within, apart, weight float64
		for _, sitting := range sittings {
			k, centre := float64(len(sitting)), meanOf(sitting)
			apart, weight = apart+k*(centre-mean)*(centre-mean), weight+k-k*k/n
			for _, u := range sitting {
				within += (u.y - centre) * (u.y - centre)
			}
		}
		chance := (m - 1) * within / (n - m - spent)
		between, noise, size, l.freedom = between+apart, noise+chance, size+weight, l.freedom+m-1
		l.own[own[0].stratum] = (apart - chance) / weight
	}
	if l.freedom > 0 {
		l.variance, l.gross = max(between-noise, 0)/size, between/size
	}
	return l
}

// unitsOf returns one point for each case in each sitting, less the means of its cell and of a case that recurs, and
// the degrees of freedom that the cases' means took.
func unitsOf(points []point) (units []point, spent float64) {
	rest := make([]point, 0, len(points))
	for _, own := range groups(points, point.inCell) {
		rest = append(rest, centred(own)...)
	}
	for _, item := range groups(rest, point.ofItem) {
		var own []point
		for _, repeats := range groups(item, point.inSitting) {
			own = append(own, point{y: meanOf(repeats), sitting: repeats[0].sitting})
		}
		if len(own) > 1 {
			own, spent = centred(own), spent+1
		}
		units = append(units, own...)
	}
	return units, max(spent-1, 0)
}

func centred(points []point) []point {
	mean, out := meanOf(points), slices.Clone(points)
	for i := range out {
		out[i].y -= mean
	}
	return out
}

// exposureTo returns how much of the variance of a sitting reaches the mean of some weighted points.
func exposureTo(points []point) (sum float64) {
	for _, sitting := range groups(points, point.inSitting) {
		var weight float64
		for _, p := range sitting {
			weight += p.weight
		}
		sum += weight * weight
	}
	return sum
}

// addLuck widens f by the luck of the sittings of some weighted points.
func (f *fit) addLuck(l luck, points []point) {
	if l.freedom > 0 {
		k := exposureTo(points)
		f.variance += k * l.variance
		f.doubt += k * k * l.variance * l.gross / (l.freedom + spareFreedom)
	}
}

// addWorstLuck is addLuck for a score, whose luck is not shared with a partner, and is greater in a busy stratum.
// So a stratum keeps its own where that is more than the pool's.
func (f *fit) addWorstLuck(l luck, points []point) {
	if l.freedom == 0 {
		return
	}
	var added float64
	for _, own := range groups(points, point.inStratum) {
		added += exposureTo(own) * max(l.variance, l.own[own[0].stratum])
	}
	f.variance += added
	f.doubt += added * max(added, exposureTo(points)*l.gross) / (l.freedom + spareFreedom)
}

func (f *fit) student() distuv.StudentsT {
	freedom := max(f.cases-1, 1)
	if f.doubt > 0 {
		freedom = min(freedom, max(f.variance*f.variance/f.doubt, 1))
	}
	return distuv.StudentsT{Sigma: 1, Nu: freedom}
}

// score gives Wilson's interval, at the number of independent results that would vary as much (Korn and Graubard).
func (f *fit) score() Estimate {
	if f.points == 0 {
		return Estimate{}
	}
	p, n := min(max(f.mean, 0), 1), f.cases
	if spread := p * (1 - p); f.variance > 1e-12 && spread > 1e-12 {
		// Near full marks, the hard cases may all have been missed, so one more that passes half the time is allowed for.
		missed := (p - 0.5) / f.cases
		n = max(min(spread/(f.variance+missed*missed), f.points), min(f.cases, spread/f.variance))
	}
	t := f.student().Quantile(0.975)
	centre, half, scale := p+t*t/(2*n), t*math.Sqrt(p*(1-p)/n+t*t/(4*n*n)), 1+t*t/n
	return estimate(p, max((centre-half)/scale, 0), min((centre+half)/scale, 1))
}

func estimate(value, low, high float64) Estimate {
	return Estimate{record.Some(tidy(value)), record.Some([2]float64{tidy(low), tidy(high)})}
}
