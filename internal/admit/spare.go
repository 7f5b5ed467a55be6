package admit

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"time"
)

// Unlimited is the number of spare calls where no limit is known.
const Unlimited = math.MaxInt32

// A level is how full one rate limit was when the provider last said.
type level struct {
	left, limit float64
	perSecond   float64 // how fast it refills
	at          time.Time
}

func (lv *level) read(h http.Header, limits []limit, now time.Time) {
	for _, l := range limits {
		left, err := strconv.ParseUint(h.Get(l.left), 10, 63)
		if err != nil {
			continue
		}
		size, _ := strconv.ParseUint(h.Get(l.size), 10, 63) // Azure may not say
		lv.left, lv.at = float64(left), now
		lv.limit = max(cmp.Or(float64(size), lv.limit), lv.left, 1)
		lv.perSecond = lv.limit / 60
		if reset := readWait(h.Get(l.reset), h, now); reset > time.Minute { // so it is not a minute's limit
			lv.perSecond = max(lv.limit-lv.left, 1) / reset.Seconds()
		}
		return
	}
}

// spare returns how many calls of a size fit in the upper half of the limit. The lower is kept for live calls.
func (lv *level) spare(size int64, now time.Time) int64 {
	if lv.limit == 0 {
		return Unlimited
	}
	left := min(lv.left+lv.perSecond*now.Sub(lv.at).Seconds(), lv.limit)
	calls := int64(min(max(left-lv.limit/2, 0)/float64(size), Unlimited))
	if left > 0.95*lv.limit {
		return max(calls, 1) // however large it is
	}
	return calls
}

// Gauge notes how full a reply's header says that q's limits are.
func (qs *Quotas) Gauge(q Quota, h http.Header, now time.Time) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	s := qs.state(q)
	s.requestLevel.read(h, requestLimits, now)
	s.tokenLevel.read(h, tokenLimits, now)
}

// rampStep is how often one more job may run, after a 429 from a provider that does not state its limits.
const rampStep = 5 * time.Second

// Spare returns how many jobs of so many input tokens q can carry at once, and still take a burst of live calls.
func (qs *Quotas) Spare(q Quota, tokens int64, now time.Time) int64 {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	s, known := qs.states.Peek(q)
	switch {
	case qs.check(q, tokens, now) != Standing{}:
		return 0
	case !known:
		return Unlimited
	case s.requestLevel.limit > 0 || s.tokenLevel.limit > 0:
		return min(s.requestLevel.spare(1, now), s.tokenLevel.spare(max(tokens, 1), now))
	case !s.closedUntil.IsZero():
		return min(1+int64(now.Sub(s.closedUntil)/rampStep), Unlimited)
	}
	return Unlimited
}

// PerMinute returns how many calls and input tokens q gets in a minute. A limit that is not known is 0.
func (qs *Quotas) PerMinute(q Quota) (calls, tokens float64) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if s, known := qs.states.Peek(q); known {
		return 60 * s.requestLevel.perSecond, 60 * s.tokenLevel.perSecond
	}
	return 0, 0
}
