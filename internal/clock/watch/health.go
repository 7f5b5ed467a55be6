package watch

import (
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/clock/host"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	// jumpMemory is how long a step is held against the clock.
	jumpMemory = 15 * time.Minute
	// syncPatience is how long a daemon has to take the clock in hand, at a start or a restart.
	syncPatience = 15 * time.Minute
	// steepPatience is how long a steep slew may last. chrony takes out a second in 12 s.
	steepPatience = time.Minute
	// tellable is the least error that matters to someone who is told the time.
	tellable = time.Second
)

// isSteep reports whether a rate puts durations off by more than the 1% to which percentiles are kept.
func isSteep(ppm float64) bool { return math.Abs(ppm) >= 10_000 }

// A Concern is one way in which a clock can be in trouble. It is also the kind of its alert.
type Concern string

// The concerns.
const (
	Jumped         Concern = "clock_step"
	Slewing        Concern = "clock_slew"
	Off            Concern = "clock_offset"
	Unsynchronized Concern = "clock_unsynchronized"
	SlowSource     Concern = "clock_source"
)

// Concerns lists every concern.
var Concerns = []Concern{Jumped, Slewing, Off, Unsynchronized, SlowSource}

// A Verdict says how a concern stands.
type Verdict string

// The verdicts. Unproven neither raises an alert nor clears one, so that a restart does neither.
const (
	Sound     Verdict = "sound"
	Troubled  Verdict = "troubled"
	Unproven  Verdict = "unproven"
	Unwatched Verdict = "unwatched"
)

// A Check is a concern's verdict, and why.
type Check struct {
	Concern Concern `json:"concern"`
	Verdict Verdict `json:"verdict"`
	Summary string  `json:"summary"`
}

// A State is how a host's clocks stand. What its system does not show is null.
type State struct {
	At        time.Time `json:"at"`
	Node      string    `json:"node"`
	Simulated bool      `json:"simulated"`

	Doubt        record.Opt[string]  `json:"doubt"` // null if the wall clock is trusted
	Clocksource  record.Opt[string]  `json:"clocksource"`
	Synchronized record.Opt[bool]    `json:"synchronized"`
	MaxErrorMS   record.Opt[float64] `json:"max_error_ms"` // the kernel's bound
	RatePPM      record.Opt[float64] `json:"rate_ppm"`     // of the monotonic clock against the raw one
	OffsetMS     record.Opt[float64] `json:"offset_ms"`    // the servers' median; positive if they are ahead
	Servers      []Server            `json:"servers"`
	Checks       []Check             `json:"checks"`

	// These count from the watcher's start.
	Counts  map[Kind]int64 `json:"counts"`
	Dropped int64          `json:"dropped"` // events that were counted and not kept
}

// health is what a verdict is drawn from. Its times are the monotonic clock's.
type health struct {
	settings *config.Clock
	started  time.Duration

	source   record.Opt[string]
	surveyed host.Reading // when the source was last read
	fallback *happening   // the switch to a slow source, while that is in use

	kernel     record.Opt[host.Kernel]
	syncedAt   time.Duration
	everSynced bool

	jump         *happening    // the last step past max_offset
	tellableJump *happening    // the last of those that is tellable too
	stepped      time.Duration // the sum of a run of steps, each within a day of the last
	steppedAt    time.Duration // when the latest step forward came
	levelAt      time.Duration // when the rate was last not steep

	witnesses []witness
	epoch     int // counts the times that they were forgotten
}

func newHealth(settings *config.Clock, now time.Duration) health {
	return health{settings: settings, started: now, syncedAt: now, levelAt: now, witnesses: make([]witness, len(settings.NTP))}
}

func (h *health) note(e *happening) {
	switch e.Kind {
	case Switch:
		h.fallback = nil
		if host.IsSlow(e.To.V) {
			h.fallback = e
		}
	case Step:
		h.sumStep(e)
		// A filter follows a small step by itself, and might never settle if each one restarted it.
		if e.jump.Abs() > time.Duration(h.settings.MaxOffset)/2 {
			h.unsettle()
		}
	case Suspend:
		h.unsettle()
	}
	if size := record.FromMillis(e.ShiftMS.V).Abs(); (e.Kind == Step && !e.maySleep || e.Kind == StoreAhead) && size > time.Duration(h.settings.MaxOffset) {
		h.jump = e
		if size >= tellable {
			h.tellableJump = e
		}
	}
}

// sumStep keeps the sum that [Watcher.Settled] takes off. It leaves out a step forward of under a minute,
// which expires nothing much too early, and which would hold expiry back for ever if it came every day.
func (h *health) sumStep(e *happening) {
	if e.jump.Abs() < time.Minute && e.jump > 0 {
		return
	}
	if e.to-h.steppedAt >= settling {
		h.stepped = 0
	}
	h.stepped += e.jump
	if e.jump > 0 || h.steppedAt == 0 {
		h.steppedAt = e.to
	}
}

// doubt lets NTP servers overrule the kernel and a step, since they have seen the clock as it now is.
func (h *health) doubt(now time.Duration) string {
	switch vote := h.vote(now, max(tellable, time.Duration(h.settings.MaxOffset))); {
	case vote == Troubled:
		return "the host's clock disagrees with its time servers"
	case vote == Sound:
	case h.tellableJump != nil && now-h.tellableJump.to < jumpMemory:
		return "the host's clock has just been set"
	case now-h.levelAt >= steepPatience:
		return "the host's clock is being corrected"
	case h.kernel.Valid && !h.kernel.V.Synchronized && h.settings.Sync != config.SyncIgnored:
		return "the host's clock is not known to be synchronised"
	}
	return ""
}

func (h *health) checkJump(now time.Duration) (Verdict, string) {
	limit := brief(time.Duration(h.settings.MaxOffset))
	switch {
	case h.jump != nil && now-h.jump.to < jumpMemory:
		return Troubled, h.jump.Summary + " Times from before and after it cannot be compared. Durations are not affected."
	case now-h.started < jumpMemory:
		return Unproven, fmt.Sprintf("No step of over %s has been seen, in under %s of watching.", limit, brief(jumpMemory))
	}
	return Sound, fmt.Sprintf("There has been no step of over %s in the last %s.", limit, brief(jumpMemory))
}

func (h *health) checkSlew(d *detector) (Verdict, string) {
	ppm, steepFor := d.ratePPM.V, d.last.Monotonic-h.levelAt
	switch {
	case d.last.Partial:
		return Unwatched, "This system shows no raw clock to measure the rate by."
	case !d.ratePPM.Valid:
		return Unproven, "The rate has yet to be measured."
	case steepFor >= steepPatience:
		return Troubled, fmt.Sprintf("The clocks have run %s for %s, now by %s, so measured durations are too %s by as much. A time daemon is working off a large error.",
			bySign(ppm, "fast", "slow"), brief(steepFor), rate(ppm), bySign(ppm, "long", "short"))
	case isSteep(ppm):
		return Unproven, fmt.Sprintf("The clocks have just begun to run %s, by %s.", bySign(ppm, "fast", "slow"), rate(ppm))
	}
	return Sound, fmt.Sprintf("The monotonic clock runs within %s of the raw one.", rate(math.Floor(math.Abs(ppm))+1))
}

func (h *health) checkSync(now time.Duration) (Verdict, string) {
	without, rule := now-h.syncedAt, h.settings.Sync
	switch {
	case rule == config.SyncIgnored:
		return Unwatched, "The config has the kernel's sync state ignored."
	case !h.kernel.Valid:
		return Unwatched, "This system does not show whether its clock is synchronised."
	case h.kernel.V.Synchronized:
		return Sound, "The kernel reports its clock as synchronised, to within " + brief(h.kernel.V.MaxError) + "."
	case without >= syncPatience && (h.everSynced || rule == config.SyncRequired):
		return Troubled, "The kernel has reported its clock as unsynchronised for " + brief(without) + ". See that the time daemon runs, and can reach its servers."
	case h.everSynced || rule == config.SyncRequired:
		return Unproven, "The kernel has reported its clock as unsynchronised for under " + brief(syncPatience) + "."
	}
	return Unproven, "The kernel has not once reported its clock as synchronised. Many containers and virtual machines never do, so this raises no alert."
}

func (h *health) checkSource() (Verdict, string) {
	switch {
	case !h.source.Valid:
		return Unwatched, "This system does not show its clocksource."
	case h.fallback != nil:
		return Troubled, h.fallback.Summary + " The kernel's log says why."
	case host.IsSlow(h.source.V):
		return Unproven, "The clocksource has been " + h.source.V + " from the start, so each read of a clock is a system call."
	}
	return Sound, "The clocksource is " + h.source.V + "."
}

// State returns how the clocks stand now.
func (w *Watcher) State() *State {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.state()
}

func (w *Watcher) state() *State {
	wall, now := w.catchUp()
	h, doubt := &w.health, w.Doubt()
	s := &State{
		At: stamp(wall), Node: w.Node, Simulated: w.Host.Simulated(), Doubt: record.Opt[string]{V: doubt, Valid: doubt != ""},
		Clocksource: h.source, RatePPM: w.detector.ratePPM, Counts: maps.Clone(w.counts), Dropped: w.unsaved.dropped,
	}
	if k, known := h.kernel.Get(); known {
		s.Synchronized = record.Some(k.Synchronized)
		if k.MaxError < host.NoBound {
			s.MaxErrorMS = record.Millis(k.MaxError)
		}
	}
	s.Servers, s.OffsetMS = h.servers(now)
	add := func(c Concern) func(Verdict, string) {
		return func(v Verdict, summary string) { s.Checks = append(s.Checks, Check{c, v, summary}) }
	}
	add(Jumped)(h.checkJump(now))
	add(Slewing)(h.checkSlew(&w.detector))
	add(Off)(h.checkOffset(now, s.OffsetMS))
	add(Unsynchronized)(h.checkSync(now))
	add(SlowSource)(h.checkSource())
	return s
}
