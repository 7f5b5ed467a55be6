// Package simhost is a machine whose clocks can be stepped, slewed and suspended,
// for the demo and for tests. It follows Go's clock, virtual or real, and sets nothing.
package simhost

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/clock/host"
	"github.com/hourgate/hourgate/internal/clock/offset"
)

// A Host is safe for concurrent use.
type Host struct {
	mu     sync.Mutex
	at     time.Time // as of which the clocks stand
	clocks host.Reading
	ppm    float64
	source string
	kernel host.Kernel

	truth   time.Time
	lies    map[string]time.Duration // by server
	offline bool
}

// New returns a host that is synchronised, uses the TSC, and reads the time that it is.
func New() *Host {
	now := time.Now()
	h := &Host{at: now, source: "tsc", clocks: host.Reading{Wall: now.Round(0), Monotonic: time.Hour, Raw: time.Hour, Boot: time.Hour}}
	h.truth, h.lies = h.clocks.Wall, map[string]time.Duration{}
	h.Synchronize(true)
	return h
}

func (h *Host) change(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	h.run(now.Sub(h.at))
	h.at = now
	do()
}

func (h *Host) run(raw time.Duration) {
	c, slewed := &h.clocks, raw+time.Duration(float64(raw)*h.ppm/1e6)
	c.Wall, c.Monotonic, c.Boot, c.Raw = c.Wall.Add(slewed), c.Monotonic+slewed, c.Boot+slewed, c.Raw+raw
	h.truth = h.truth.Add(raw)
}

// Step sets the wall clock forward, or back.
func (h *Host) Step(by time.Duration) { h.change(func() { h.clocks.Wall = h.clocks.Wall.Add(by) }) }

// Slew has all clocks but the raw one run fast, or slow, from now on.
func (h *Host) Slew(ppm float64) { h.change(func() { h.ppm = ppm }) }

// Suspend has the machine sleep for d, which takes none of Go's time.
func (h *Host) Suspend(d time.Duration) {
	h.change(func() { h.clocks.Wall, h.clocks.Boot, h.truth = h.clocks.Wall.Add(d), h.clocks.Boot+d, h.truth.Add(d) })
}

// Pause has the clocks run for d while the process does not.
func (h *Host) Pause(d time.Duration) { h.change(func() { h.run(d) }) }

// Switch changes the clocksource.
func (h *Host) Switch(source string) { h.change(func() { h.source = source }) }

// Synchronize says whether a daemon keeps the clock.
func (h *Host) Synchronize(kept bool) {
	h.change(func() {
		h.kernel = (host.Kernel{MaxError: host.NoBound})
		if kept {
			h.kernel = host.Kernel{Synchronized: true, MaxError: 12 * time.Millisecond}
		}
	})
}

// Lie has the NTP server on a host run ahead of the true time, or behind it.
func (h *Host) Lie(server string, by time.Duration) { h.change(func() { h.lies[server] = by }) }

// Offline says whether NTP servers are out of reach.
func (h *Host) Offline(offline bool) { h.change(func() { h.offline = offline }) }

// Poller dials nothing. Its samples have 2 ms of noise, and a round trip of 20 ms.
func (h *Host) Poller(server offset.Server) func(context.Context) (offset.Reply, error) {
	random := rand.New(rand.NewPCG(uint64(server.Port), uint64(len(server.Host))))
	return func(context.Context) (r offset.Reply, err error) {
		h.change(func() {
			noise := time.Duration(random.NormFloat64() * float64(2*time.Millisecond))
			r.At, r.Offset, r.RoundTrip = h.at, h.truth.Sub(h.clocks.Wall)+h.lies[server.Host]+noise, 20*time.Millisecond
			if h.offline {
				r, err = offset.Reply{}, offset.ErrSilent
			}
		})
		return r, err
	}
}

// Read returns every clock.
func (h *Host) Read() (r host.Reading) {
	h.change(func() { r = h.clocks })
	return r
}

// Glance returns the wall clock and the monotonic one.
func (h *Host) Glance() (time.Time, time.Duration) {
	r := h.Read()
	return r.Wall, r.Monotonic
}

// Clocksource returns the counter in use.
func (h *Host) Clocksource() (s host.Source, _ error) {
	h.change(func() { s.Current = h.source })
	return s, nil
}

// Kernel returns what the daemon has said.
func (h *Host) Kernel() (k host.Kernel, _ error) {
	h.change(func() { k = h.kernel })
	return k, nil
}

// Simulated returns true.
func (h *Host) Simulated() bool { return true }
