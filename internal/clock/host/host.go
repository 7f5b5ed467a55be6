// Package host reads this machine's clocks, and what its kernel knows of them.
// It sets nothing. Most of it is Linux's: elsewhere the error is ErrUnsupported.
package host

import (
	"errors"
	"runtime"
	"slices"
	"time"
)

// ErrUnsupported means that this operating system does not show what was asked for.
var ErrUnsupported = errors.New("not visible on " + runtime.GOOS)

// A Source is the counter from which the kernel derives every clock.
type Source struct {
	Current   string
	Available []string
}

// IsSlow reports whether a clocksource is one that x86 kernels fall back to, each read of which is a system call.
func IsSlow(source string) bool {
	return slices.Contains([]string{"hpet", "acpi_pm", "pit", "jiffies", "refined-jiffies"}, source)
}

// A Kernel is what a time daemon has told the kernel.
type Kernel struct {
	Synchronized bool
	// MaxError bounds the wall clock's error. It grows by 500 µs a second until
	// a daemon renews it, and stops at NoBound.
	MaxError time.Duration
	// FrequencyPPM is the correction to the raw clock's rate, with the tick's
	// length counted in: that is how chrony slews by more than 500 ppm.
	FrequencyPPM float64
	// Pending is the offset that the kernel's own loop has yet to slew away. It
	// is zero under chrony, which slews through the frequency.
	Pending time.Duration
	// TAIOffset is TAI less UTC, or zero if no daemon has said.
	TAIOffset time.Duration
	// Leap is 1 if a second will be inserted at midnight UTC, and -1 if one will be deleted.
	Leap int
}

// NoBound is the MaxError of a kernel that has none.
const NoBound = 16 * time.Second

// A Reading is every clock at one moment. The durations count from origins of
// their own, so only their differences mean anything.
type Reading struct {
	Wall      time.Time     // steps and is slewed; it has no monotonic reading
	Monotonic time.Duration // never steps, but is slewed
	Raw       time.Duration // neither steps nor is slewed
	Boot      time.Duration // Monotonic, plus the time spent suspended
	// Spread is how long the reading took, and so how far its clocks may be from one moment.
	Spread time.Duration
	// Partial means that the system shows no raw or boot clock. Both then repeat Monotonic.
	Partial bool
}

// Read returns the tightest of a few readings, as any one may be interrupted.
func Read() Reading {
	best := readOnce()
	for range 4 {
		if r := readOnce(); r.Spread < best.Spread {
			best = r
		}
	}
	return best
}

// RatePPM returns how much faster than the raw clock the monotonic clock ran
// between two readings, and the most by which that may be wrong.
func RatePPM(from, to Reading) (ppm, within float64) {
	raw := float64(to.Raw - from.Raw)
	if raw <= 0 {
		return 0, 0
	}
	return (float64(to.Monotonic-from.Monotonic) - raw) / raw * 1e6, float64(from.Spread+to.Spread) / 2 / raw * 1e6
}

// A Namespace is what a time namespace adds to two of the clocks. It changes no
// rate, and not the wall clock.
type Namespace struct{ Monotonic, Boot time.Duration }

// A PTPClock is a hardware clock, such as a network card's or a hypervisor's.
type PTPClock struct {
	Device, Name string
	// Ahead is how far it was read to be ahead of the wall clock. One that keeps
	// TAI is ahead by the leap seconds.
	Ahead time.Duration
	Err   error // why it could not be read
}

// An Interface says how a network interface can stamp packets, as `ethtool -T` does.
type Interface struct {
	Name     string
	Hardware bool   // both those sent and those received
	Clock    string // the PTP device that stamps them, if any
}
