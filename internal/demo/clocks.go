package demo

import (
	"context"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store"
)

// A mishap befalls the simulated host about once in a period.
type mishap struct {
	every time.Duration
	// byCall has it wait for a call to set it off. That is the call after a lull, which is often cold and slow.
	byCall bool
	make   func(*rand.Rand, *watch.Event)
}

// Only the pauses slow any call, so that the dashboard has both answers to show.
var mishaps = []mishap{
	{9 * time.Hour, true, func(r *rand.Rand, e *watch.Event) {
		length := record.FromMillis(4000 + 5000*r.Float64())
		e.Kind, e.LengthMS, e.Until = watch.Pause, record.Millis(length), e.At.Add(length)
	}},
	{16 * time.Hour, false, func(r *rand.Rand, e *watch.Event) {
		length := time.Duration(5+r.IntN(40)) * time.Second
		e.Kind, e.RatePPM, e.Until = watch.Slew, record.Some(500.0*float64(1-2*r.IntN(2))), e.At.Add(length)
		e.LengthMS, e.ShiftMS = record.Millis(length), record.Some(length.Seconds()*e.RatePPM.V/1000)
	}},
	{24 * time.Hour, false, func(r *rand.Rand, e *watch.Event) {
		shift := record.FromMillis(130+600*r.Float64()) * time.Duration(1-2*r.IntN(2))
		e.Kind, e.ShiftMS, e.Until = watch.Step, record.Millis(shift), e.At.Add(shift)
	}},
}

// addMishaps returns the events of the simulated host, and has them touch the calls of history, which is in order.
func addMishaps(history []*record.Record) (events []watch.Event) {
	if len(history) == 0 {
		return nil
	}
	node, _ := os.Hostname()
	from := history[0].At
	random := rand.New(rand.NewPCG(uint64(from.Unix()), 0))
	for _, m := range mishaps {
		wait := func() time.Duration { return time.Duration(float64(m.every) * (0.5 + random.Float64())) }
		due := from.Add(wait())
		for i, r := range history {
			if r.At.Before(due) {
				continue
			}
			e := watch.Event{Watcher: "demo-" + history[0].ID, Seq: int64(len(events) + 1), Node: node, Simulated: true, At: due.UTC()}
			if m.byCall {
				e.At = r.At.Add(time.Millisecond).UTC()
			}
			m.make(random, &e)
			if touch(history[max(i-200, 0):min(i+200, len(history))], &e) {
				e.Summary = e.Describe()
				events, due = append(events, e), r.At.Add(wait())
			}
		}
	}
	return events
}

// touch marks the calls that are open during e. It refuses a pause whose effect would be more than a longer wait.
func touch(calls []*record.Record, e *watch.Event) bool {
	until := e.At.Add(record.FromMillis(e.LengthMS.V))
	open := slices.DeleteFunc(slices.Clone(calls), func(r *record.Record) bool {
		return r.At.After(until) || r.At.Add(record.FromMillis(r.TotalMS.V)).Before(e.At)
	})
	if e.Kind == watch.Pause && slices.ContainsFunc(open, func(r *record.Record) bool {
		return r.At.After(e.At) || r.DeadlineMS.Valid || len(r.Attempts) != 1 || r.Source != record.Live ||
			r.FirstByteMS.V < float64(e.At.Sub(r.At).Milliseconds())
	}) {
		return false
	}
	for _, r := range open {
		r.ClockEvents = append(r.ClockEvents, string(e.Kind))
		switch e.Kind {
		case watch.Step:
			r.ClockShiftMS = e.ShiftMS
		case watch.Pause:
			for _, t := range []*record.Timing{&r.Timing, &r.Attempts[0].Timing} {
				for _, ms := range []*record.Opt[float64]{&t.FirstByteMS, &t.FirstTokenMS, &t.FirstAnswerMS, &t.TotalMS} {
					if ms.Valid {
						ms.V += e.LengthMS.V
					}
				}
			}
		}
	}
	return true
}

// backfillClocks stores events, and an offset that follows the warmth of the day.
func backfillClocks(ctx context.Context, db *store.Store, events []watch.Event, from, now time.Time) error {
	node, _ := os.Hostname()
	random := rand.New(rand.NewPCG(uint64(from.Unix()), 1))
	var states []*watch.State
	for at := from; at.Before(now); at = at.Add(rollup.Width) {
		ms := 2 + 1.5*math.Sin(2*math.Pi*float64(at.Unix())/86400) + 0.4*random.NormFloat64()
		states = append(states, &watch.State{At: at.UTC(), Node: node, Simulated: true, OffsetMS: record.Millis(record.FromMillis(ms))})
	}
	return db.AppendClock(ctx, events, states)
}
