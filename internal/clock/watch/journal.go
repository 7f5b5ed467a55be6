package watch

import (
	"context"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// A Journal keeps what a watcher has seen.
type Journal interface {
	// SaveClock stores events and a state. An event replaces one with the same watcher and number.
	SaveClock(context.Context, []Event, *State) error
	// LastWritten returns what the wall clock read when the journal was last written, or zero.
	LastWritten(context.Context) (time.Time, error)
}

const (
	saveEvery      = time.Minute
	firstSaveAgain = 6 * time.Second // by when there is a rate, and servers have answered
	saveWithin     = 2 * time.Second
	warnEvery      = 10 * time.Minute
	// perHour is the most events of a kind that are logged and kept in an hour. Two daemons
	// that fight over a clock would fill the store, and hide the other kinds.
	perHour = 120
	// maxUnsaved is the most events that wait for a journal that is failing.
	maxUnsaved = 1000
)

// A backlog is the events that the journal has yet to get.
type backlog struct {
	events  []Event
	dropped int64

	hour     time.Duration // the start of the one that is being counted
	inHour   map[Kind]int
	keptSlew int64 // the number of the last slew whose beginning was kept
}

func (b *backlog) add(e Event, now time.Duration) {
	if b.inHour == nil || now-b.hour >= time.Hour {
		b.hour, b.inHour = now, map[Kind]int{}
	}
	switch ends := e.Kind == Slew && !e.Ongoing; {
	case ends && e.Seq != b.keptSlew:
	case !ends && (b.inHour[e.Kind] >= perHour || len(b.events) >= maxUnsaved):
		b.dropped++
	default:
		b.events = append(b.events, e)
		if !ends {
			b.inHour[e.Kind]++
		}
		if e.Ongoing {
			b.keptSlew = e.Seq
		}
	}
}

// keepJournal saves each event soon after it happens, and the state each minute and at the end.
func (w *Watcher) keepJournal(ctx context.Context) {
	w.compareWithStore(ctx)
	timer := time.NewTimer(firstSaveAgain)
	defer timer.Stop()
	var told int // of the backlog's events
	var warned time.Time
	for last := false; ; {
		w.mu.Lock()
		events, state := slices.Clone(w.unsaved.events), w.state()
		waiting := len(events)
		if h := w.detector.slew; h != nil && h.Seq == w.unsaved.keptSlew {
			h.Summary = h.describe()
			events = append(events, h.Event) // as far as it has come
		}
		w.mu.Unlock()
		for ; told < waiting; told++ {
			w.tell(&events[told])
		}
		if err := w.save(ctx, events, state); err == nil {
			w.mu.Lock()
			w.unsaved.events, told = slices.Delete(w.unsaved.events, 0, waiting), 0
			w.mu.Unlock()
		} else if time.Since(warned) >= warnEvery {
			warned = time.Now()
			w.Log.Warn("cannot store what the clocks have done; trying again", "error", err)
		}
		if last {
			return
		}
		select {
		case <-w.news:
		case <-timer.C:
			timer.Reset(saveEvery)
		case <-ctx.Done():
			last = true
		}
	}
}

func (w *Watcher) save(ctx context.Context, events []Event, state *State) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveWithin)
	defer cancel()
	return w.Journal.SaveClock(ctx, events, state)
}

func (w *Watcher) tell(e *Event) {
	if w.Tell != nil {
		w.Tell(*e)
	} else {
		w.Log.Info("clock event", "kind", e.Kind, "summary", e.Summary)
	}
}

// compareWithStore finds a step back that came while nothing watched. One forward passes for time spent stopped.
func (w *Watcher) compareWithStore(ctx context.Context) {
	written, err := w.Journal.LastWritten(ctx)
	if err != nil {
		return // the first save will say what is wrong with the store
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.read()
	now := w.detector.last
	// A step since the start has been told already.
	if ahead := written.Sub(now.Wall.Add(-min(w.health.stepped, 0))); ahead >= time.Duration(w.Settings.MinStep) {
		h := between(StoreAhead, now, now)
		h.ShiftMS = record.Millis(-ahead)
		w.note(h)
		w.judge()
	}
}
