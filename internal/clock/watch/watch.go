// Package watch follows a host's clocks while Hourgate runs. It finds steps, slews,
// suspends, pauses and changes of clocksource, marks the calls that they touch, and
// says whether the wall clock is to be trusted. It sets nothing, and holds up no call.
package watch

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	// surveyEvery is how often the kernel is asked for its clocksource and its sync state.
	surveyEvery = 2 * time.Second
	// remembered is how many of the latest events calls are matched with.
	remembered = 1024
)

// Options are what a Watcher is built from.
type Options struct {
	Host     Host
	Settings config.Clock
	Node     string
	Journal  Journal
	Log      *slog.Logger
	// Tell, if set, is shown each event before the journal is: a slew when it begins, and again when it ends.
	Tell func(Event)
}

// A Watcher is safe for concurrent use.
type Watcher struct {
	Options
	id    string
	doubt atomic.Pointer[string]
	news  chan struct{} // there is something for the journal

	mu       sync.Mutex
	detector detector
	glanced  glance       // at the last reading
	past     []*happening // that have ended, in that order
	counts   map[Kind]int64
	seq      int64
	unsaved  backlog
	health   health
}

type glance struct {
	wall time.Time
	mono time.Duration
}

// New returns a Watcher that has taken its first reading.
func New(o Options) *Watcher {
	w := &Watcher{Options: o, id: uuid.Must(uuid.NewV7()).String(), news: make(chan struct{}, 1), counts: map[Kind]int64{}}
	w.glanced.wall, w.glanced.mono = o.Host.Glance()
	first := o.Host.Read()
	w.detector = detector{settings: &w.Settings, last: first, spanFrom: first}
	w.health = newHealth(&w.Settings, first.Monotonic)
	w.survey()
	return w
}

// Run watches until ctx is done, and returns once the journal has had the last of it.
func (w *Watcher) Run(ctx context.Context) {
	var beside sync.WaitGroup
	defer beside.Wait()
	// A slow store or server must not delay a reading, which would pass for a pause.
	beside.Go(func() { w.keepJournal(ctx) })
	for i := range w.Settings.NTP {
		beside.Go(func() { w.follow(ctx, i) })
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for n := time.Duration(1); ; n++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		w.mu.Lock()
		w.read()
		w.mu.Unlock()
		if n%(surveyEvery/tick) == 0 {
			w.survey()
		}
	}
}

// read takes a reading. The caller holds the lock.
func (w *Watcher) read() {
	w.glanced.wall, w.glanced.mono = w.Host.Glance()
	found := w.detector.next(w.Host.Read())
	for _, h := range found {
		w.note(h)
	}
	if len(found) > 0 {
		w.judge()
	}
}

// catchUp returns the wall clock and the monotonic one. It takes a reading first if
// something has happened that the next tick would find. The caller holds the lock.
func (w *Watcher) catchUp() (time.Time, time.Duration) {
	wall, mono := w.Host.Glance()
	passed := mono - w.glanced.mono
	if wall.Sub(w.glanced.wall.Add(passed)).Abs() >= time.Duration(w.Settings.MinStep) || passed >= tick+time.Duration(w.Settings.MinPause) {
		w.read()
		return w.detector.last.Wall, w.detector.last.Monotonic
	}
	return wall, w.detector.last.Monotonic + passed
}

// note takes an event that is new, or a slew that has ended. The caller holds the lock.
func (w *Watcher) note(h *happening) {
	if h.Seq == 0 {
		w.seq++
		w.counts[h.Kind]++
		h.Watcher, h.Seq, h.Node, h.Simulated = w.id, w.seq, w.Node, w.Host.Simulated()
	}
	h.Summary = h.describe()
	if !h.Ongoing {
		w.past = append(w.past[max(len(w.past)+1-remembered, 0):], h)
	}
	w.health.note(h)
	w.unsaved.add(h.Event, w.detector.last.Monotonic)
	select {
	case w.news <- struct{}{}:
	default:
	}
}

// survey asks the kernel. What it will not say is unknown, which is no trouble.
func (w *Watcher) survey() {
	source, sourceErr := w.Host.Clocksource()
	kernel, kernelErr := w.Host.Kernel()
	w.mu.Lock()
	defer w.mu.Unlock()
	now, h := w.detector.last, &w.health
	if sourceErr == nil {
		if h.source.Valid && h.source.V != source.Current {
			change := between(Switch, h.surveyed, now)
			change.From, change.To = h.source, record.Some(source.Current)
			w.note(change)
		}
		h.source, h.surveyed = record.Some(source.Current), now
	}
	h.kernel.V, h.kernel.Valid = kernel, kernelErr == nil
	if kernel.Synchronized {
		h.syncedAt, h.everSynced = now.Monotonic, true
	}
	w.judge()
}

// judge brings the doubt up to date. The caller holds the lock.
func (w *Watcher) judge() {
	if d := &w.detector; d.slew == nil || !isSteep(d.ratePPM.V) {
		w.health.levelAt = d.last.Monotonic
	}
	w.doubt.Store(new(w.health.doubt(w.detector.last.Monotonic)))
}

// Doubt says why the wall clock is not to be trusted, or "" if it is. It takes no lock.
// The words hold no figure, since they may join a prompt that is to be cached.
func (w *Watcher) Doubt() string { return *w.doubt.Load() }

// Mark notes in the record of a call that has just ended what happened while it ran.
func (w *Watcher) Mark(r *record.Record) {
	if !r.TotalMS.Valid {
		return // a batch's answer, which has no times to spoil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	wall, end := w.catchUp()
	total := record.FromMillis(r.TotalMS.V)
	start := end - total
	// What the wall clock has gained on the call's own stopwatch, and no event has yet accounted for.
	gained := wall.Sub(r.At.Round(0).Add(total))
	var shift time.Duration
	for _, h := range slices.Backward(w.past) {
		if h.to+slewRest+2*rateSpan < start { // a slew joins the list that long after its end
			break
		}
		if h.touches(start, gained-shift) {
			shift += h.jump
			addKind(r, h.Kind)
		}
	}
	if h := w.detector.slew; h != nil && (h.to > start || w.detector.spanFrom.Monotonic == h.to) {
		addKind(r, Slew)
	}
	if shift != 0 {
		r.ClockShiftMS = record.Millis(shift)
	}
}

// touches reports whether h fell within a call that began at start, and ended after it.
// An event is placed only between two readings, and the call may have begun there too.
func (h *happening) touches(start, gained time.Duration) bool {
	switch {
	case h.Kind == StoreAhead || start >= h.to:
		return false
	case start <= h.from:
		return true
	case h.Kind == Pause: // nothing began during it
		return start <= h.to-record.FromMillis(h.LengthMS.V)
	case h.jump != 0: // the call's own two clocks say on which side of the jump it began
		return (gained - h.jump).Abs() < gained.Abs()
	}
	return true
}

func addKind(r *record.Record, k Kind) {
	if i, has := slices.BinarySearch(r.ClockEvents, string(k)); !has {
		r.ClockEvents = slices.Insert(r.ClockEvents, i, string(k))
	}
}

// settling is how long a step forward is suspected of being a mistake.
const settling = 24 * time.Hour

// Settled returns the time, less what the wall clock has gained by steps in the last
// day. What expires by it is not lost to a clock that is set years ahead, and then put right.
func (w *Watcher) Settled() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	wall, mono := w.catchUp()
	if mono-w.health.steppedAt >= settling {
		return wall
	}
	return wall.Add(-max(w.health.stepped, 0))
}
