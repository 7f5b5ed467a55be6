package allowance

import (
	"net/http"
	"strconv"
	"time"

	"github.com/hourgate/hourgate/internal/wire"
)

// A Refusal says which limit a call met.
type Refusal struct {
	Why  *wire.Error
	Wait time.Duration // until it may pass
	// Final is set if a client should not retry by itself.
	Final bool

	crowded bool // the end of an open call may make room
}

// Advise tells a client's SDK whether to retry, and when.
func (r *Refusal) Advise(h http.Header) {
	h.Set("Retry-After", strconv.FormatInt(int64((r.Wait+time.Second-1)/time.Second), 10))
	if r.Final {
		h.Set("X-Should-Retry", "false")
	} else {
		h.Set("Retry-After-Ms", strconv.FormatInt(r.Wait.Milliseconds()+1, 10))
	}
}

// forOpenCalls is the wait that is advised when only the end of another call can make room.
const forOpenCalls = time.Second

var codes = [measures]string{"key_rate_limit", "key_token_limit", "key_spend_limit"}

func (a *Account) check(m Measure, now time.Time) *Refusal {
	l := a.limits[m]
	if l.Amount == 0 {
		return nil
	}
	// A whole call must fit. Of the rest, more than rounding must be left.
	room := l.Amount * (1 - 1e-9)
	if m == Calls {
		room = l.Amount - 1 + 1e-6
	}
	used, rate := a.level[m], perSecond(l)
	if rate == 0 {
		w := a.window(l.Per)
		used = w.stored[m] + w.unsent[m]
	}
	if used+a.held[m] < room {
		return nil
	}
	r, when := &Refusal{Wait: forOpenCalls, Final: m == USD, crowded: used < room}, "its open calls may use all that is left"
	switch {
	case used < room:
	case rate > 0:
		r.Wait = time.Duration(min((used-room)/rate, 1e6)*float64(time.Second)) + 1
		when = "try again in " + (r.Wait + time.Millisecond).Truncate(time.Millisecond).String()
	default:
		ends := time.Unix(a.window(l.Per).ends, 0)
		r.Wait, r.Final, when = ends.Sub(now), true, "it starts again at "+ends.In(a.zone).Format(time.RFC3339)
	}
	r.Why = wire.Errorf(http.StatusTooManyRequests, codes[m],
		"key %q has reached its limit (%s: %v); %s", a.name, m.Setting(), l, when)
	return r
}
