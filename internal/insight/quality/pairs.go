package quality

import (
	"cmp"
	"math"
	"slices"

	"github.com/hourgate/hourgate/internal/record"
)

// A pair is the results that two variants have for one case under the same conditions.
type pair struct {
	point // the baseline's place
	sides [2][]observation
}

// A pairing is the pairs of a match.
type pairing struct {
	pairs []pair
	// across is set if the sides met different sittings, and unlike if they met different cells too.
	across, unlike bool
	unpaired       int // results
	luck           [2]luck
}

// pairUp pairs results by case, and within a run by sitting and forced cache state, or across runs by cell. Runs that
// have few cells in common are paired by case alone.
func pairUp(m match, across bool) *pairing {
	p := &pairing{across: across}
	if !across {
		p.pairs, p.unpaired = m.pairBy(func(o observation) pairKey { return pairKey{o.item, o.pass, o.Conditions.Want} })
		p.luck[0] = luckOf(differences(p.pairs, meanScore))
		return p
	}

	p.pairs, p.unpaired = m.pairBy(func(o observation) pairKey { return pairKey{o.item, o.stratum, o.Conditions.Want} })
	cases := len(groups(p.pairs, func(one pair) int { return one.item }))
	if loose, unpaired := m.pairBy(func(o observation) pairKey { return pairKey{item: o.item} }); len(loose) > 2*cases {
		p.pairs, p.unpaired, p.unlike = loose, unpaired, true
		for i := range loose {
			loose[i].cell = cell{}
		}
	}
	p.luck = [2]luck{luckOf(pointsOf(m.baseline)), luckOf(pointsOf(m.candidate))}
	for side, l := range p.luck {
		if l.freedom == 0 {
			p.luck[side] = p.luck[1-side]
		}
	}
	return p
}

// A pairKey is what the results of a pair have in common.
type pairKey struct {
	item, place int
	forced      record.Cache
}

// pairBy also counts the results whose key only one side has.
func (m match) pairBy(keyOf func(observation) pairKey) (pairs []pair, unpaired int) {
	all, numbers := make([]pair, 0, len(m.baseline)), make(numbering[pairKey], len(m.baseline))
	for side, own := range [2][]observation{m.baseline, m.candidate} {
		for _, o := range own {
			k := keyOf(o)
			i := numbers.of(k)
			if i == len(all) {
				o.cache = k.forced
				all = append(all, pair{point: o.point})
			}
			all[i].sides[side] = append(all[i].sides[side], o)
		}
	}
	pairs = all[:0]
	for _, one := range all {
		if len(one.sides[0]) > 0 && len(one.sides[1]) > 0 {
			pairs = append(pairs, one)
		} else {
			unpaired += len(one.sides[0]) + len(one.sides[1])
		}
	}
	return pairs, unpaired
}

// A measure is a figure of one side of a pair, if it has one.
type measure func([]observation) (float64, bool)

func meanScore(side []observation) (float64, bool) {
	var sum, n float64
	for _, o := range side {
		if o.graded {
			sum, n = sum+o.y, n+1
		}
	}
	return sum / n, n > 0
}

func errorRate(side []observation) (float64, bool) {
	return float64(countOf(side).Errors) / float64(len(side)), true
}

// measured returns a point for each pair that has the measure on both sides.
func measured(pairs []pair, of measure, value func(baseline, candidate float64) float64) []point {
	points := make([]point, 0, len(pairs))
	for _, one := range pairs {
		baseline, ok := of(one.sides[0])
		if candidate, both := of(one.sides[1]); ok && both {
			one.y = value(baseline, candidate)
			points = append(points, one.point)
		}
	}
	return points
}

func differences(pairs []pair, of measure) []point {
	return measured(pairs, of, func(baseline, candidate float64) float64 { return candidate - baseline })
}

// fitOfDifferences adds a pair that differs each way to the variance, as Agresti and Min do, since a few pairs that
// all agree would otherwise claim certainty.
func fitOfDifferences(weighted []point) fit {
	f := fitOf(weighted)
	if f.points > 0 {
		size := cmp.Or(tidy(f.largest), 1)
		onePair, oneCase := size*size/(f.points*f.points), size*size/(f.cases*f.cases)
		// Repeats may all be alike, so it is a whole case each way until a few cases differ.
		f.variance = max(f.variance+2*onePair, min(f.variance+2*oneCase, 6*oneCase))
	}
	return f
}

// addLuck widens the fit of some pairs' weighted differences.
func (p *pairing) addLuck(f *fit, pairs []pair, weighted []point) {
	if !p.across {
		f.addLuck(p.luck[0], weighted)
		return
	}
	// Each side has sittings of its own, among which its stratum's weight is shared.
	var shares [strata]float64
	for _, pt := range weighted {
		shares[pt.stratum] += pt.weight
	}
	for side, l := range p.luck {
		var points []point
		for _, in := range groups(pairs, func(one pair) int { return one.stratum }) {
			from := len(points)
			for _, one := range in {
				points = append(points, pointsOf(one.sides[side])...)
			}
			for i := from; i < len(points); i++ {
				points[i].weight = shares[in[0].stratum] / float64(len(points)-from)
			}
		}
		f.addLuck(l, points)
	}
}

// cells returns those that are tested apart: each that has pairs, after its whole stratum if that is split and there
// are others.
func (p *pairing) cells() (cells []cell) {
	if p.unlike {
		return nil
	}
	byStratum := groups(p.pairs, func(one pair) int { return one.stratum })
	slices.SortFunc(byStratum, func(a, b []pair) int { return cmp.Compare(a[0].stratum, b[0].stratum) })
	for _, in := range byStratum {
		states := where(cacheStates, func(state record.Cache) bool {
			return slices.ContainsFunc(in, func(one pair) bool { return one.cache == state })
		})
		if len(states) == 0 || len(states) > 1 && len(byStratum) > 1 {
			cells = append(cells, cell{stratum: in[0].stratum})
		}
		for _, state := range states {
			cells = append(cells, cell{in[0].stratum, state})
		}
	}
	return cells
}

// detectable returns the drop that a test at alpha catches nine times in ten, unless even a total one would not do.
// A drop makes pairs differ, so it brings variance of its own.
func (f *fit) detectable(alpha, tolerance float64) record.Opt[float64] {
	t := f.student()
	reach, drop := t.Quantile(1-alpha)+t.Quantile(0.9), 0.0
	for range 20 {
		drop = tolerance + reach*math.Sqrt(f.variance+max(drop+min(f.mean, 0), 0)/f.points)
	}
	if drop > 1 {
		return record.Opt[float64]{}
	}
	return record.Some(tidy(drop))
}
