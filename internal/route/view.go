package route

import (
	"math"
	"time"
)

// A view is how one target stands at one moment, for one kind of call on one route.
// Its waits are logarithms, so a difference between two is a ratio.
type view struct {
	slopes
	known   bool
	silent  bool    // it has never answered, and its wait is that of the calls in flight
	wait    point   // expected, with what failures cost
	margin  float64 // the standard error of wait
	excess  float64 // how far wait is certainly above normal
	benefit float64 // of the doubt, which has been taken off excess
	normal  point
	median  point
	spread  float64
	answers int

	failing  float64 // the share of attempts that certainly fail
	misses   float64 // and that certainly miss the route's SLO
	inFlight int

	mending bool // its latest attempts are better than the rest
	rested  bool // it has not been tried for long, given how long it has been unwell
	tried   time.Time
	passed  uint64 // new conversations since then
}

// What passes for normal at a target that has never answered.
const blindFirstToken, blindTotal = 3 * time.Second, 20 * time.Second

// A target that is left alone is tried again after a quarter of the time that its trouble has lasted.
const shortestRest, longestRest = 10 * time.Second, 10 * time.Minute

// failureCost is the power to which the expected number of tries is raised. At 1 it
// would count only the time that failures waste, though some of them reach the user.
const failureCost = 3

func (t *target) view(now time.Time, k Kind, on *Pool) view {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.of(k)
	s.advance(now)
	v := view{slopes: s.slopes, answers: s.answers, failing: t.failures.certain(now), inFlight: t.inFlight, tried: s.tried}
	if s.known {
		median, doubt := s.forecast(now)
		v.known, v.median, v.normal, v.margin = true, median, s.normal.point, math.Sqrt(doubt)
		v.wait, v.spread = median.plus(tailWeight*s.spread()), s.spread()
		v.benefit = s.normal.margin + v.margin
		excess := s.above(v.wait, v.normal) - v.benefit
		v.excess = s.strain.follow(now, excess, math.Log(2), 0.015)
		v.wait.y += v.excess - excess
	} else if p, silent := s.silence(now); silent {
		v.known, v.silent, v.wait, v.median, v.normal = true, true, p, p, point{logMS(blindTotal), p.x}
		if k.Stream {
			v.normal.y = logMS(blindFirstToken)
		}
		v.excess = p.y - v.normal.y
	}
	cost := -failureCost * math.Log1p(-v.failing)
	v.wait.y, v.excess = v.wait.y+cost, max(v.excess, -v.benefit)+cost

	since := s.jumped
	v.mending = s.fall.sum > 1
	troubled := func(by *tally, share float64) {
		if share > 0.05 {
			since, v.mending = by.began, by.mending()
		}
	}
	if p := t.slos[on.name]; p != nil && on.SLO != nil { // or it is that of a later config
		v.misses = p.misses.certain(now)
		troubled(&p.misses, v.misses)
		// Calls that hang have no verdict yet, but the wait already tells of them.
		if limit := p.longestWait(); limit > 0 && v.strain() > 0 && v.median.y-v.margin > math.Log(limit) {
			v.misses = max(v.misses, 1-p.Target.Budget()/2)
		}
	}
	troubled(&t.failures, v.failing)
	v.rested = now.Sub(s.tried) > min(max(now.Sub(since)/4, shortestRest), longestRest)
	return v
}

// longestWait returns the milliseconds past which any call misses, or 0.
func (p *promise) longestWait() float64 {
	if p.FirstAnswer.Cold == 0 && p.Total.PerToken == 0 {
		return p.Total.Base.MS()
	}
	return p.FirstAnswer.Cold.MS()
}

// The normal range ends at the first of these multiples of the normal.
var rangeFrom, rangeTo = math.Log(1.2), math.Log(1.5)

// strain is 0 within the normal range, and 1 well outside it.
func (v *view) strain() float64 { return ramp(v.excess, rangeFrom, rangeTo) }

// room is the most of another's traffic that a target may take, until it has shown that it answers.
func (v *view) room() float64 { return min(0.25+0.15*float64(v.answers), 1) }

func (v *view) p95(x shape) float64 { return v.at(v.median, x) + z95*v.spread }
