package stability

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hourgate/hourgate/internal/record"
)

// falseAlarms is the chance that a subject is said to follow load when it does not.
const falseAlarms = 0.05

// A trial says how some hours are to be tested against load.
type trial struct {
	least  float64 // the smallest difference that counts
	show   func(float64) float64
	rivals int // how many values of the subject are tested, and share falseAlarms
}

// A driver gives the figures of an hour that points are correlated with, or nil.
type driver struct {
	name Driver
	at   func(hour) []float64
}

// harmonics are the sines and cosines of an hour at one, two and three cycles a
// day. The faster count for less, since a rhythm is mostly the first.
func harmonics(h hour) []float64 {
	var all []float64
	for k := 1.0; k <= 3; k++ {
		sin, cos := math.Sincos(2 * math.Pi * k * float64(h.ofDay()) / 24)
		all = append(all, sin/k, cos/k)
	}
	return all
}

// loads tests points against each sign of load. Slow has the provider's waits by
// the hour, if they are to be one.
func (h *history) loads(points []point, slow map[hour]float64, t trial) []Load {
	drivers := []driver{{HourOfDay, harmonics}}
	if len(slow) > 0 {
		// An hour is judged by those beside it, or a value that is slow in itself
		// would make its own hours slow.
		drivers = append(drivers, driver{SlowHours, func(at hour) []float64 {
			var beside mean
			for _, other := range []hour{at - 1, at + 1} {
				if y, ok := slow[other]; ok {
					beside.add(y, 1)
				}
			}
			if beside.weight == 0 {
				return nil
			}
			return []float64{beside.value()}
		}})
	}
	if !h.probes {
		drivers = append(drivers, driver{OwnVolume, func(at hour) []float64 {
			return []float64{math.Log1p(h.volume.cells[cell{hour: at}].weight)}
		}})
	}
	days, level := byDay(points), detrended(points)
	var all []Load
	for _, d := range drivers {
		// A trend tilts all days one way, and so does taking out one that is not
		// there. Days must agree both with it and without.
		alpha := falseAlarms / float64(len(drivers)*t.rivals)
		l := t.run(days, d, alpha)
		if l.Verdict == Follows {
			if second := t.run(level, d, alpha); second.PValue.Valid {
				l.Verdict, l.PValue.V = second.Verdict, max(l.PValue.V, second.PValue.V)
			}
		}
		all = append(all, l)
	}
	return all
}

// detrended splits points into days, and takes from each the usual slope between days.
func detrended(points []point) [][]point {
	days := byDay(slices.Clone(points))
	at := map[hour]float64{}
	for _, p := range points {
		at[p.hour] = p.y
	}
	var slopes []float64
	for _, hours := range days {
		var rise mean
		for _, p := range hours {
			if next, ok := at[p.hour+24]; ok {
				rise.add(next-p.y, 1)
			}
		}
		if rise.weight > 0 && varies(hours) {
			slopes = append(slopes, rise.value()/24)
		}
	}
	slope := median(slopes)
	for _, hours := range days {
		if varies(hours) {
			for i, p := range hours {
				hours[i].y -= slope * (float64(p.hour.ofDay()) - 11.5)
			}
		}
	}
	return days
}

func varies(hours []point) bool {
	return slices.ContainsFunc(hours, func(p point) bool { return math.Abs(p.y-hours[0].y) > 1e-9 })
}

// A contrast is one day's say on a driver.
type contrast struct {
	score     []float64 // the covariance of the day's hours with the driver's figures
	high, low mean      // of its hours above and below the driver's mean
}

func contrastOf(hours []point, d driver) (c contrast) {
	var known []point
	var xs [][]float64
	var level, middle mean
	for _, p := range hours {
		if x := d.at(p.hour); x != nil {
			known, xs = append(known, p), append(xs, x)
			level.add(p.y, p.weight)
			middle.add(x[0], p.weight)
		}
	}
	if len(known) == 0 {
		return c
	}
	c.score = make([]float64, len(xs[0]))
	for i, p := range known {
		floats.AddScaled(c.score, p.weight*(p.y-level.value()), xs[i])
		if xs[i][0] > middle.value() {
			c.high.add(p.y, p.weight)
		} else {
			c.low.add(p.y, p.weight)
		}
	}
	return c
}

func (t trial) run(days [][]point, d driver, alpha float64) Load {
	var scores [][]float64
	var high, low mean
	for _, hours := range days {
		if c := contrastOf(hours, d); floats.Norm(c.score, 2) > 1e-9 {
			scores = append(scores, c.score)
			weight := min(c.high.weight, c.low.weight)
			high.add(c.high.value(), weight)
			low.add(c.low.value(), weight)
		}
	}
	l := Load{Driver: d.name, Verdict: TooFewDays, Days: len(scores)}
	if math.Pow(2, float64(1-l.Days)) > alpha {
		return l // even if all of them agreed
	}
	if d.name == HourOfDay {
		var highHour, lowHour int
		high, low, highHour, lowHour = extremes(days)
		l.HighHour, l.LowHour = record.Some(highHour), record.Some(lowHour)
	}
	p := agreement(scores)
	l.Verdict, l.PValue, l.High, l.Low = NoSign, record.Some(round(p)), high.figure(t.show), low.figure(t.show)
	if p <= alpha && math.Abs(high.value()-low.value()) >= t.least {
		l.Verdict = Follows
	}
	return l
}

// extremes returns the mean of the three hours at the day's peak and at its trough,
// of those that have a fair part of the calls.
func extremes(days [][]point) (high, low mean, highHour, lowHour int) {
	var around [24]mean
	var total float64
	for _, hours := range days {
		for _, p := range hours {
			for _, step := range []int{0, 1, 23} {
				around[(p.hour.ofDay()+step)%24].add(p.y, p.weight)
			}
			total += p.weight
		}
	}
	for h, m := range around {
		if m.weight < total/100 {
			continue
		}
		if high.weight == 0 || m.value() > high.value() {
			high, highHour = m, h
		}
		if low.weight == 0 || m.value() < low.value() {
			low, lowHour = m, h
		}
	}
	// The very highest hour is partly chance, so take the middle of those near it.
	middle := func(h int) int {
		near := func(other int) bool {
			m := around[(other+24)%24]
			return m.weight > 0 && math.Abs(m.value()-around[h].value()) < (high.value()-low.value())/4
		}
		from, to := h, h
		for to-from < 23 && near(from-1) {
			from--
		}
		for to-from < 23 && near(to+1) {
			to++
		}
		return (from + to + 48) / 2 % 24
	}
	highHour, lowHour = middle(highHour), middle(lowHour)
	return around[highHour], around[lowHour], highHour, lowHour
}

// agreement returns the chance that days would point the same way as much as
// these do, if each were as likely to point the other way.
func agreement(scores [][]float64) float64 {
	// Scores are clipped, so that an incident is one day among others. Scaling all to
	// one length would bias a rare value's, which is mostly small and seldom large.
	lengths := make([]float64, len(scores))
	for i, s := range scores {
		lengths[i] = floats.Norm(s, 2)
	}
	most := 4 * median(lengths)
	sum := make([]float64, len(scores[0]))
	length := func(sign func() float64) float64 {
		clear(sum)
		for i, s := range scores {
			floats.AddScaled(sum, sign()*min(1, most/lengths[i]), s)
		}
		return floats.Norm(sum, 2)
	}
	seen := length(func() float64 { return 1 })
	// Drawing stops once the answer is plain (Besag and Clifford's sequential test).
	const draws, enough = 1999, 50
	rng, asLong := rand.New(rand.NewPCG(1, 1)), 0
	randomSign := func() float64 { return float64(2*rng.IntN(2) - 1) }
	for n := 1; n <= draws; n++ {
		if length(randomSign) >= seen*(1-1e-9) {
			asLong++
		}
		if asLong == enough {
			return enough / float64(n)
		}
	}
	return float64(asLong+1) / (draws + 1)
}
