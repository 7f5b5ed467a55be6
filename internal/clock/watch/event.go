package watch

import (
	"fmt"
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/clock/host"
	"github.com/hourgate/hourgate/internal/record"
)

// A Kind is one thing that can happen to a host's clocks.
type Kind string

// The kinds.
const (
	Step       Kind = "step"        // the wall clock was set
	Slew       Kind = "slew"        // the wall and monotonic clocks ran fast or slow
	Switch     Kind = "clocksource" // the kernel went over to another counter
	Suspend    Kind = "suspend"     // the machine slept, and the monotonic clock with it
	Pause      Kind = "pause"       // the process did not run, while every clock did
	StoreAhead Kind = "store_ahead" // the store was last written at a time that had yet to come
)

// Kinds lists every kind.
var Kinds = []Kind{Step, Slew, Switch, Suspend, Pause, StoreAhead}

// An Event is something that happened between two readings of the clocks.
type Event struct {
	// Watcher names one run of a watcher, and Seq counts its events.
	Watcher string `json:"watcher"`
	Seq     int64  `json:"seq"`

	Kind      Kind   `json:"kind"`
	Node      string `json:"node"`
	Simulated bool   `json:"simulated"`

	// At and Until are what the wall clock read before and after, so a step back ends before it begins.
	At    time.Time `json:"at"`
	Until time.Time `json:"until"`
	// Ongoing is set for a slew whose end has not been seen.
	Ongoing bool `json:"ongoing"`

	// ShiftMS is what the wall clock gained by a step or a slew, or at least lost by the store's account.
	ShiftMS record.Opt[float64] `json:"shift_ms"`
	// LengthMS is how long a slew or a suspend lasted, or the least that a pause did.
	LengthMS record.Opt[float64] `json:"length_ms"`
	RatePPM  record.Opt[float64] `json:"rate_ppm"` // of a slew, at its fastest
	From     record.Opt[string]  `json:"from"`     // clocksources
	To       record.Opt[string]  `json:"to"`

	Summary string `json:"summary"`
}

// A happening is an event with its place on the monotonic clock, by which calls are matched with it.
type happening struct {
	Event
	from, to time.Duration
	jump     time.Duration // of the wall clock against the monotonic one
	maySleep bool          // it is a step that this system cannot tell from a suspend
}

func (h *happening) describe() string {
	if h.maySleep {
		return fmt.Sprintf("The wall clock was set forward by %s, or the machine slept for that long.", brief(h.jump))
	}
	return h.Describe()
}

// Describe tells e in a sentence, which is its Summary.
func (e *Event) Describe() string {
	shift, length := record.FromMillis(e.ShiftMS.V), record.FromMillis(e.LengthMS.V)
	switch {
	case e.Kind == Step:
		return fmt.Sprintf("The wall clock was set %s by %s.", bySign(e.ShiftMS.V, "forward", "back"), brief(shift))
	case e.Kind == Slew && e.Ongoing:
		return fmt.Sprintf("The clocks began to run %s, by up to %s.", bySign(e.RatePPM.V, "fast", "slow"), rate(e.RatePPM.V))
	case e.Kind == Slew:
		return fmt.Sprintf("The clocks ran %s for %s, by up to %s, and %s %s.",
			bySign(e.RatePPM.V, "fast", "slow"), brief(length), rate(e.RatePPM.V), bySign(e.ShiftMS.V, "gained", "lost"), brief(shift))
	case e.Kind == Switch && host.IsSlow(e.To.V):
		return fmt.Sprintf("The clocksource changed from %s to %s, with which each read of a clock is a system call.", e.From.V, e.To.V)
	case e.Kind == Switch:
		return fmt.Sprintf("The clocksource changed from %s to %s.", e.From.V, e.To.V)
	case e.Kind == Suspend:
		return fmt.Sprintf("The machine was suspended for %s.", brief(length))
	case e.Kind == Pause:
		return fmt.Sprintf("The process did not run for at least %s: it was stopped or starved, or its machine was paused.", brief(length))
	}
	return fmt.Sprintf("The store was last written %s ahead of this clock. The clock has been set back since, or another one wrote it.", brief(shift))
}

func bySign(v float64, positive, negative string) string {
	if v < 0 {
		return negative
	}
	return positive
}

// brief writes the size of d to about three figures.
func brief(d time.Duration) string {
	d = d.Abs()
	switch {
	case d < 999500*time.Microsecond:
		return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
	case d < 10*time.Minute:
		return fmt.Sprintf("%.3g s", d.Seconds())
	case d < 3*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 72*time.Hour:
		return fmt.Sprintf("%.3g h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

func rate(ppm float64) string {
	if ppm = math.Abs(ppm); ppm >= 1000 {
		return fmt.Sprintf("%.3g%%", ppm/1e4)
	}
	return fmt.Sprintf("%.0f ppm", ppm)
}
