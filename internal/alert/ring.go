package alert

import (
	"time"

	"github.com/hourgate/hourgate/internal/insight/slo"
)

// A ring tallies the latest minutes, in constant memory.
type ring []bucket

type bucket struct {
	minute int64
	slo.Tally
}

func newRing(span time.Duration) ring { return make(ring, span/time.Minute+2) }

func minuteOf(t time.Time) int64 { return max(t.Unix(), 0) / 60 }

func (r ring) add(at time.Time, t slo.Tally) {
	minute := minuteOf(at)
	switch b := &r[minute%int64(len(r))]; {
	case b.minute == minute:
		b.Add(t)
	case b.minute < minute:
		*b = bucket{minute, t}
	}
}

// widen takes each minute of a ring of the same size that has all that r has of it. So no call counts
// twice, and none that the store has dropped is forgotten.
func (r ring) widen(more ring) {
	for i, b := range more {
		if own := r[i]; b.minute > own.minute || b.minute == own.minute && b.Judged >= own.Judged && b.Bad >= own.Bad {
			r[i] = b
		}
	}
}

func (r ring) dropAfter(minute int64) {
	for i := range r {
		if r[i].minute > minute {
			r[i] = bucket{}
		}
	}
}

// A window is the minutes that hold its two ends, and all between.
type window struct{ from, to time.Time }

// last returns the part of w that lies within span of its end.
func (w window) last(span time.Duration) window {
	if from := w.to.Add(-span); from.After(w.from) {
		w.from = from
	}
	return w
}

// sum returns the tally of w, and how many of its minutes have a bad call.
func (r ring) sum(w window) (sum slo.Tally, badMinutes int) {
	size, end := int64(len(r)), minuteOf(w.to)
	for minute := max(minuteOf(w.from), end-size+1); minute <= end; minute++ {
		if b := &r[minute%size]; b.minute == minute {
			if sum.Add(b.Tally); b.Bad > 0 {
				badMinutes++
			}
		}
	}
	return sum, badMinutes
}

// last returns the tally of the span at the end of w.
func (r ring) last(span time.Duration, w window) slo.Tally {
	sum, _ := r.sum(w.last(span))
	return sum
}

// sure is the chance under which a count is not put down to luck. It is small
// because the same count is looked at again and again.
const sure = 1e-3

// recovered looks back over ever longer spans, so that heavy traffic shows a
// recovery soon and thin traffic once it has had the time. Every span must be calm
// until one is proven to be, or the last is reached. It returns that span.
func recovered(spans []time.Duration, judge func(time.Duration) (calm, proven bool)) (time.Duration, bool) {
	for _, span := range spans {
		if calm, proven := judge(span); !calm || proven {
			return span, calm
		}
	}
	return spans[len(spans)-1], true
}
