package profile

import (
	"math"
	"slices"
)

// An incident is a run of hours that were far worse than their day and hour explain.
const (
	incidentSDs   = 3 // of the residuals, estimated from their median size
	incidentSigns = 3 // fewer calls than this may just be the tail
)

// An incident that is still going on is expected to last as long again.
type incident struct {
	excess float64 // of its last hour
	hours  float64 // so far
}

// left returns what remains of the excess, lead hours after the last hour began.
func (in incident) left(lead float64) float64 {
	if in.hours == 0 {
		return 0
	}
	return in.excess * math.Exp2(-max(lead-1, 0)/in.hours)
}

// calm returns s without its incidents, which exceed their hour by least or more,
// and the one that s ends in. If they come on more than one day in four they are
// the target's nature, and stay. s must have been decomposed.
func (s series) calm(least float64) (rest series, ongoing incident) {
	sizes := make([]float64, len(s))
	for i := range s {
		sizes[i] = math.Abs(s[i].residual()) * math.Sqrt(s[i].votes)
	}
	slices.Sort(sizes)
	const sdPerMedian = 1.4826 // of a normal distribution
	bound := incidentSDs * sdPerMedian * median(sizes)
	bad := func(p *point) bool { return p.residual() > max(least, bound/math.Sqrt(p.votes)) }

	days, struck := map[int]bool{}, map[int]bool{}
	for from := 0; from < len(s); {
		to, signs := from, 0.0
		for ; to < len(s) && bad(&s[to]); to++ {
			signs += s[to].signs
		}
		days[s[from].day] = true
		if signs < incidentSigns {
			to = max(to, from+1)
			rest = append(rest, s[from:to]...)
		} else {
			struck[s[from].day] = true
			if last := &s[to-1]; to == len(s) {
				ongoing = incident{last.residual(), last.hoursAfter(s[from].hour) + 1}
			}
		}
		from = to
	}
	if len(rest) == 0 || len(struck) > max(2, len(days)/4) {
		return s, incident{}
	}
	return rest, ongoing
}
