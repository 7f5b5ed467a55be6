package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
)

// MaxCalls is the most that a trace may hold.
const MaxCalls = 2_000_000

var errTooLong = errors.New("a trace may hold 2,000,000 calls; choose a part with --since and --until")

// A Trace is traffic that has happened: its times and lengths, and what its prompts shared.
type Trace struct {
	Start     time.Time // of its first call; zero if its times are only offsets
	Simulated bool
	// Filled counts the calls that lacked a length, and were given the trace's median.
	Filled int64
	shots  []Shot // a length of 0 is not known
}

// A Replay says how a trace is sent.
type Replay struct {
	Speed float64 // 2 halves every interval
	// Warmup is taken from the trace's start. A Duration of 0 is all the rest. Both are as sent.
	Warmup, Duration time.Duration
	// Longer prompts and replies are cut to these, unless they are 0.
	ClipInput, ClipOutput int64
}

// Len returns the number of calls.
func (t *Trace) Len() int { return len(t.shots) }

// Schedule returns the shots of a replay.
func (t *Trace) Schedule(r Replay) (Schedule, error) {
	// The last call is followed by an average interval, so that a steady trace has its own rate.
	n := float64(len(t.shots))
	span := cmp.Or(t.shots[len(t.shots)-1].At.Seconds()*n/max(n-1, 1), 1) / r.Speed
	if r.Duration > 0 {
		span = min(span, (r.Warmup + r.Duration).Seconds())
	}
	if span > MaxSpan.Seconds() {
		return Schedule{}, fmt.Errorf("the replay would take %.0f days, and may take 7; give a --duration or a higher --speed", span/(24*60*60))
	}
	end := max(seconds(span), 1)
	if end <= r.Warmup {
		return Schedule{}, fmt.Errorf("the replay takes %v, which leaves nothing after the warm-up", end)
	}
	s := Schedule{Warmup: r.Warmup, Duration: end - r.Warmup}
	s.Shots = func(yield func(Shot) bool) {
		for _, shot := range t.shots {
			at := shot.At.Seconds() / r.Speed
			shot.Input, shot.Output = min(shot.Input, cmp.Or(r.ClipInput, MaxLength)), min(shot.Output, cmp.Or(r.ClipOutput, MaxLength))
			shot.At = seconds(at)
			if at >= span || !yield(shot) {
				return
			}
		}
	}
	for shot := range s.Shots {
		s.Size = Size{s.Size.Requests + 1, s.Size.Input + shot.Input, s.Size.Output + shot.Output}
	}
	return s, nil
}

// finish puts the shots in order from time 0, and gives each its lengths.
func (t *Trace) finish() {
	slices.SortStableFunc(t.shots, func(a, b Shot) int { return cmp.Compare(a.At, b.At) })
	var inputs, outputs []float64
	for _, s := range t.shots {
		if s.Input > 0 {
			inputs = append(inputs, float64(s.Input))
		}
		if s.Output > 0 {
			outputs = append(outputs, float64(s.Output))
		}
	}
	first := t.shots[0].At
	input, output := cmp.Or(int64(figure.Median(inputs)), DefaultInput), cmp.Or(int64(figure.Median(outputs)), DefaultOutput)
	for i := range t.shots {
		s := &t.shots[i]
		if s.Input == 0 || s.Output == 0 {
			t.Filled++
		}
		s.At, s.Input, s.Output = s.At-first, cmp.Or(s.Input, input), cmp.Or(s.Output, output)
	}
}
