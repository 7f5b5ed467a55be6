package stability

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	stepDays = 4 // with calls, on each side of a step

	leastStep     = 0.14 // in logarithms: 15%
	leastIncident = 0.3  // 35%
	leastNoise    = 0.02 // from day to day

	stepMargin = 6.0 // the advantage over a line that makes a change a step
)

// A level is where a measure stood on one day.
type level struct {
	day   day
	y     float64
	hours int
}

// levels takes each day's median hour, so that an incident of a few hours has no
// say. Weekends are brought level with the weekdays beside them.
func levels(points []point) (days []level) {
	var weekdays []level
	for _, hours := range byDay(points) {
		ys := make([]float64, len(hours))
		for i, p := range hours {
			ys[i] = p.y
		}
		l := level{hours[0].hour.day(), median(ys), len(hours)}
		days = append(days, l)
		if !l.day.weekend() {
			weekdays = append(weekdays, l)
		}
	}
	var gaps []float64
	for _, l := range days {
		beside := func(w level) bool { return w.day == l.day-1 || w.day == l.day+1 }
		if i := slices.IndexFunc(weekdays, beside); i >= 0 && l.day.weekend() {
			gaps = append(gaps, l.y-weekdays[i].y)
		}
	}
	if len(gaps) < 3 {
		return days // of two, one may span a step
	}
	gap := median(gaps)
	for i := range days {
		if days[i].day.weekend() {
			days[i].y -= gap
		}
	}
	return days
}

// A shift is a [Change] in logarithms and hours.
type shift struct {
	kind          ChangeKind
	at, until     hour
	before, after float64
	sides         [2][]level // of a step or a drift, the days that before and after are from
}

// shifts finds what changed in a measure, given its hours without their rhythm.
func shifts(points []point) []shift {
	days := levels(points)
	if len(days) < stepDays {
		return nil
	}
	found, rest := excursions(days)
	found = append(found, steps(points, rest)...)
	slices.SortFunc(found, func(a, b shift) int { return cmp.Compare(a.at, b.at) })
	return found
}

// noise returns the SD of a day's level, from the differences between one day and
// the next. Those far above their median are steps and incidents, and left out.
func noise(days []level) float64 {
	var sizes []float64
	for i := 1; i < len(days); i++ {
		sizes = append(sizes, math.Abs(days[i].y-days[i-1].y))
	}
	var square mean
	most := 5 * max(median(sizes), leastNoise)
	for _, size := range sizes {
		if size <= most {
			square.add(size*size/2, 1)
		}
	}
	return max(math.Sqrt(square.value()), leastNoise)
}

// variances allows for more noise on a day with fewer hours than most.
func variances(days []level) []float64 {
	hours := make([]float64, len(days))
	for i, l := range days {
		hours[i] = float64(l.hours)
	}
	usual, sd := median(hours), noise(days)
	for i := range hours {
		hours[i] = sd * sd * max(1, usual/hours[i])
	}
	return hours
}

// excursions takes out the days that stand apart from the median of the seven
// around them. That median follows a step, but not a run of three days or fewer.
func excursions(days []level) (found []shift, rest []level) {
	const width = 2*stepDays - 1
	ys, variance := make([]float64, len(days)), variances(days)
	for i, l := range days {
		ys[i] = l.y
	}
	run := 0 // days in the last of found, if it reaches the day before
	for i, l := range days {
		from := max(0, min(i-width/2, len(days)-width))
		usual := median(ys[from:min(from+width, len(days))])
		if math.Abs(l.y-usual) < max(leastIncident, 4*math.Sqrt(variance[i])) {
			rest, run = append(rest, l), 0
			continue
		}
		if run == 0 || (l.y > usual) != (found[len(found)-1].after > usual) {
			found, run = append(found, shift{kind: Incident, at: l.day.start(), before: usual}), 0
		}
		run++
		last := &found[len(found)-1]
		last.until, last.after = l.day.start()+23, median(ys[i+1-run:i+1])
		if i == len(days)-1 {
			last.kind = Recent
		}
	}
	return found, rest
}

// steps finds the lasting changes among days that have no incident.
func steps(points []point, days []level) (found []shift) {
	samples := make([]sample, len(days))
	for i, v := range variances(days) {
		samples[i] = sample{[]float64{days[i].y}, 1 / v}
	}
	// The last term allows for how little a few days say of their own noise.
	n := float64(len(days))
	bounds := partition(samples, stepDays, 2*math.Log(n)+6+100/n)
	bounds = prune(samples, bounds, leastStep, func(a, b []float64) float64 { return math.Abs(a[0] - b[0]) })
	rises := make([]float64, len(bounds))
	for i := 1; i < len(bounds)-1; i++ {
		rises[i] = centre(samples[bounds[i]:bounds[i+1]])[0] - centre(samples[bounds[i-1]:bounds[i]])[0]
	}
	for i := 1; i < len(bounds)-1; i++ {
		from, cut, to := bounds[i-1], bounds[i], bounds[i+1]
		s := shift{kind: Step, before: centre(samples[from:cut])[0], after: centre(samples[cut:to])[0]}
		s.sides = [2][]level{days[from:cut], days[cut:to]}
		margin := stepMargin
		if rises[i-1]*rises[i] > 0 || rises[i+1]*rises[i] > 0 {
			margin *= 3 // a staircase is what a trend is cut into
		}
		if advantage(days[from:to], samples[from:to], cut-from) > margin {
			closer := slices.Clone(points)
			for i, p := range closer {
				closer[i].y = math.Abs(p.y-s.before) - math.Abs(p.y-s.after)
			}
			s.at = turning(closer, days[cut-1].day, days[cut].day)
			found = append(found, s)
			continue
		}
		s.kind, s.at, s.until = Drift, days[from].day.start(), days[to-1].day.start()+23
		if last := len(found) - 1; last >= 0 && found[last].kind == Drift && (found[last].after > found[last].before) == (s.after > s.before) {
			found[last].until, found[last].after, found[last].sides[1] = s.until, s.after, s.sides[1]
		} else {
			found = append(found, s)
		}
	}
	return found
}

// advantage returns how much better a step at cut fits some days than a line
// does, in variances.
func advantage(days []level, samples []sample, cut int) float64 {
	xs, ys, weights := make([]float64, len(days)), make([]float64, len(days)), make([]float64, len(days))
	for i, l := range days {
		xs[i], ys[i], weights[i] = float64(l.day-days[0].day), l.y, samples[i].weight
	}
	start, slope := stat.LinearRegression(xs, ys, weights, false)
	sides := [2]float64{centre(samples[:cut])[0], centre(samples[cut:])[0]}
	var gain float64
	for i, y := range ys {
		offLine, offStep := y-start-slope*xs[i], y-sides[oneIf(i >= cut)]
		gain += weights[i] * (offLine*offLine - offStep*offStep)
	}
	return gain
}
