package capacity

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// size works out the pool of one group, or nil if it has no call.
func (l *ledger) size(ctx context.Context, hours []*hour, group int) (*Pool, error) {
	p := &Pool{Name: l.names[group], Trials: []Trial{}}
	all := replay{Options: l.Options}
	var peak *hour
	var busiest [week.Slots]*hour
	days := map[string]float64{} // the load of each one's busiest hour
	for _, h := range hours {
		load := h.load(group)
		if load.calls == 0 {
			continue
		}
		p.Requests, p.Hours = p.Requests+load.calls, p.Hours+1
		if h.whole {
			all.stretches = append(all.stretches, l.stretch(h, group))
			p.ReplayedRequests, p.ReplayedHours = p.ReplayedRequests+load.calls, p.ReplayedHours+1
		}
		if slot := week.SlotAt(h.start, l.Zone); busiest[slot] == nil || load.held > busiest[slot].load(group).held {
			busiest[slot] = h
		}
		if peak == nil || h.outranks(peak, group) {
			peak = h
		}
		date := h.start.Format(time.DateOnly)
		days[date] = max(days[date], l.inFlight(h, group))
	}
	if peak == nil {
		return nil, nil
	}
	for slot, h := range busiest {
		if h != nil {
			p.Week[slot] = l.sizeHour(h, group)
		}
	}
	p.Peak = l.sizeHour(peak, group)
	p.Workers, p.UsualPeak = p.Peak.Workers, figure.Round(medianOf(days), 2)
	if !peak.whole {
		p.ReplayedRequests, p.ReplayedHours = 0, 0 // without its peak, a replay would only mislead
		return p, nil
	}
	p.replay(all)
	for _, workers := range p.worthTrying(l.Workers) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p.Trials = append(p.Trials, all.try(workers))
	}
	return p, nil
}

// outranks gives an hour whose calls are known the benefit of a rollup's 1% of error.
func (h *hour) outranks(other *hour, group int) bool {
	weigh := func(h *hour) float64 {
		if h.whole {
			return h.load(group).held * 1.02
		}
		return h.load(group).held
	}
	return weigh(h) > weigh(other)
}

// covered returns the part of an hour that was watched, in ticks from its start. That
// is all of it, unless the whole log is shorter than an hour, as a load test's may be.
func (l *ledger) covered(h *hour) (from, to int64) {
	if l.Last.Sub(l.First) >= time.Hour {
		return 0, ticks(time.Hour)
	}
	return ticks(max(l.First.Sub(h.start), 0)), ticks(min(l.Last.Sub(h.start), time.Hour))
}

func (l *ledger) stretch(h *hour, group int) stretch {
	s := stretch{start: h.start.Unix() * ticks(time.Second), calls: h.calls}
	s.from, s.to = l.covered(h)
	if n := int(h.load(group).calls); n < len(h.calls) {
		s.calls = make([]call, 0, n)
		for _, c := range h.calls {
			if int(c.group) == group {
				s.calls = append(s.calls, c)
			}
		}
	}
	return s
}

// rate returns a group's arrivals in each tick of an hour, with growth. Calls that
// came all at once are spread over their own length, so that each counts as one in flight.
func (l *ledger) rate(h *hour, group int) float64 {
	load := h.load(group)
	from, to := l.covered(h)
	length := max(float64(to-from), min(load.held/float64(load.calls), float64(ticks(time.Hour))), 1)
	return l.Growth * float64(load.calls) / length
}

// inFlight is Little's law: the mean in flight is the rate times the mean duration.
func (l *ledger) inFlight(h *hour, group int) float64 {
	load := h.load(group)
	return l.rate(h, group) * load.held / float64(load.calls)
}

// sizeHour takes an hour by itself, with no call left over from the one before.
func (l *ledger) sizeHour(h *hour, group int) *Hour {
	load, rate, inFlight := h.load(group), l.rate(h, group), l.inFlight(h, group)
	sized := &Hour{
		At: h.start, Requests: load.calls, PerSecond: figure.Round(rate*float64(ticks(time.Second)), 4),
		MeanMS: millis(load.held / float64(load.calls)), MeanInFlight: figure.Round(inFlight, 2),
		Workers: Workers{ByMean: atLeast(inFlight)},
	}
	if h.whole {
		s := l.stretch(h, group)
		p95 := s.p95()
		sized.P95MS, sized.ByP95 = record.Some(millis(p95)), record.Some(atLeast(rate*p95))
		sized.replay(replay{[]stretch{s}, l.Options})
	}
	return sized
}

func (w *Workers) replay(r replay) {
	peak := r.peak()
	w.PeakInFlight, w.ByReplay = record.Some(peak), record.Some(r.fewest(peak))
}

// p95 of the durations, interpolated between ranks.
func (s stretch) p95() float64 {
	lengths := make([]uint32, len(s.calls))
	for i, c := range s.calls {
		lengths[i] = c.held
	}
	slices.Sort(lengths)
	rank, part := math.Modf(0.95 * float64(len(lengths)-1))
	below, above := lengths[int(rank)], lengths[min(int(rank)+1, len(lengths)-1)]
	return float64(below) + part*float64(above-below)
}

// worthTrying returns each estimate, and steps between them for a chart. Most steps
// lie below the answer, where the waits are.
func (w *Workers) worthTrying(asked int) []int {
	need, peak := w.ByReplay.V, w.PeakInFlight.V
	counts := []int{w.ByMean, w.ByP95.V, need, need - 1, (need + peak) / 2, peak, asked}
	const steps = 5
	for i := 1; i < steps; i++ {
		counts = append(counts, w.ByMean+(need-w.ByMean)*i/steps)
	}
	counts = slices.DeleteFunc(counts, func(n int) bool { return n < 1 })
	slices.Sort(counts)
	return slices.Compact(counts)
}

// atLeast rounds up, but not for an error in the last digits.
func atLeast(workers float64) int { return max(int(math.Ceil(workers-1e-9)), 1) }

// medianOf takes the upper of two middle days, so that it is a load which some day had.
func medianOf(days map[string]float64) float64 {
	loads := slices.Sorted(maps.Values(days))
	return loads[len(loads)/2]
}
