package allowance

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/wire"
)

// An Account counts for one key. It is safe for concurrent use.
type Account struct {
	name string

	mu     sync.Mutex
	limits [measures]config.Allowance
	slots  int64
	zone   *time.Location

	open  int64         // calls
	held  Use           // for them
	ended chan struct{} // closed as the next one ends; nil while nobody waits for that

	// A limit for each second or minute is a leaky bucket, which has no edge at which it could be used twice.
	level   Use
	drained time.Time

	// Every period is counted, so that a limit can move to another without starting afresh.
	windows [config.Monthly - config.Hourly + 2]window // the last is ever
	learnt  time.Time
}

func (a *Account) limit(key *config.Key, zone *time.Location) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.zone == nil {
		a.windows[len(a.windows)-1] = ever
	} else {
		a.advance(time.Now())
	}
	// A bucket that shrinks is left full at worst, or with a debt that drains no later than it would have.
	for m, next := range key.Allowances() {
		if before := perSecond(a.limits[m]); before > 0 {
			debt := max(0, a.level[m]-a.limits[m].Amount)
			a.level[m] = min(a.level[m], next.Amount+debt*perSecond(next)/before)
		}
	}
	a.limits, a.slots, a.zone = key.Allowances(), key.MaxConcurrent, zone
}

// perSecond returns how fast a limit's bucket drains, or 0 if it has none.
func perSecond(l config.Allowance) float64 {
	switch l.Per { //nolint:exhaustive // the rest follow the calendar
	case config.PerSecond:
		return l.Amount
	case config.PerMinute:
		return l.Amount / 60
	}
	return 0
}

// advance drains the buckets by the monotonic clock, and turns the calendar by the wall clock.
func (a *Account) advance(now time.Time) {
	passed := now.Sub(a.drained).Seconds()
	for m, l := range a.limits {
		if rate := perSecond(l); rate == 0 {
			a.level[m] = 0
		} else {
			a.level[m] = max(0, a.level[m]-rate*max(passed, 0))
		}
	}
	a.drained = now
	for p := config.Hourly; p <= config.Monthly; p++ {
		if w, at := a.window(p), now.Unix(); at < w.starts || at >= w.ends {
			if starts, ends := Bounds(p, now, a.zone); starts.Unix() != w.starts {
				*w = window{starts: starts.Unix(), ends: ends.Unix()}
			}
		}
	}
}

func (a *Account) window(p config.Period) *window { return &a.windows[p-config.Hourly] }

func (a *Account) add(u Use) {
	a.level = a.level.plus(u)
	for i := range a.windows {
		a.windows[i].unsent = a.windows[i].unsent.plus(u)
	}
}

// Admit counts a call, and holds what it may use until [Account.Settle]. It is admitted while
// anything is left, so a limit can be used in full, and is passed by one call at most.
func (a *Account) Admit(hold Use) *Refusal { return a.admit(hold, USD, Tokens, Calls) }

// Pass is [Account.Admit] for a request that uses no tokens.
func (a *Account) Pass() *Refusal { return a.admit(Use{}, Calls) }

// IsSpent reports whether nothing is left of a limit that starts again with the calendar.
func (a *Account) IsSpent() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	a.advance(now)
	return slices.ContainsFunc([]Measure{USD, Tokens, Calls}, func(m Measure) bool {
		r := a.check(m, now)
		return r != nil && r.Final
	})
}

// grace is how long a call waits for open ones to make room. A client has its whole answer, or
// has hung up, a moment before that call is settled, and must not be refused for it.
const grace = 25 * time.Millisecond

func (a *Account) admit(hold Use, checked ...Measure) *Refusal {
	a.mu.Lock()
	defer a.mu.Unlock()
	r := a.try(hold, checked)
	for until := time.Now().Add(grace); r != nil && r.crowded && time.Now().Before(until); r = a.try(hold, checked) {
		a.awaitEnd(until)
	}
	return r
}

// awaitEnd lets go of the lock until a call ends, or it is time.
func (a *Account) awaitEnd(until time.Time) {
	if a.ended == nil {
		a.ended = make(chan struct{})
	}
	ended := a.ended
	a.mu.Unlock()
	defer a.mu.Lock()
	select {
	case <-ended:
	case <-time.After(time.Until(until)):
	}
}

func (a *Account) try(hold Use, checked []Measure) *Refusal {
	now := time.Now()
	a.advance(now)
	// What will not pass soon is said first.
	var first *Refusal
	for _, m := range checked {
		if r := a.check(m, now); r != nil && r.Final {
			return r
		} else if r != nil && (first == nil || r.Wait > first.Wait) {
			first = r
		}
	}
	if first != nil {
		return first
	}
	if a.slots > 0 && a.open >= a.slots {
		return &Refusal{Wait: forOpenCalls, crowded: true, Why: wire.Errorf(http.StatusTooManyRequests, "key_concurrency_limit",
			"key %q has as many calls open as it may (max_concurrent: %d)", a.name, a.slots)}
	}
	a.open, a.held = a.open+1, a.held.plus(hold)
	a.add(Use{Calls: 1})
	return nil
}

// Settle ends an admitted call: it gives back the hold, and counts what was used.
func (a *Account) Settle(hold, used Use) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.advance(time.Now())
	if a.open, a.held = a.open-1, a.held.minus(hold); a.open == 0 {
		a.held = Use{} // so that rounding does not build up
	}
	if a.ended != nil {
		close(a.ended)
		a.ended = nil
	}
	a.add(used)
}

// Charge counts what was used by a call that was not admitted here.
func (a *Account) Charge(used Use) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.advance(time.Now())
	a.add(used)
}
