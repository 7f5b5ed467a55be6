package store

import (
	"context"
	"time"

	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store/ch"
)

// A walk is a run under way.
type walk struct {
	*run
	left   []span
	stride int64 // microseconds to look at next
}

// draw takes the same records as it would from SQLite. A query costs too much to have one for each
// run, so all advance together, by strides that grow, and only the chosen records are read whole.
func (c *clickHouse) draw(ctx context.Context, f Filter, runs []*run) error {
	walks := map[rollup.Slot]*walk{}
	for _, r := range runs {
		// The first stride is as long as it takes, at an even pace, to see all that may be looked at.
		share := min(1, 1.5*float64(r.look)/float64(max(r.calls, 1)))
		walks[r.slot] = &walk{r, r.parts[:], int64(share*float64(rollup.Width.Microseconds())) + 1}
	}
	var chosen []ch.Position
	var takers []func(*storedRecord) error
	where := (&RecordQuery{Filter: f}).condition()
	for {
		var windows []ch.Window
		var most int64
		for _, r := range runs {
			if w, ok := walks[r.slot].next(); ok {
				windows, most = append(windows, w), max(most, r.look)
			}
		}
		if len(windows) == 0 {
			break
		}
		err := c.db.Heads(ctx, windows, where, most, func(h *ch.Head) {
			w := walks[rollup.Slot{Quarter: time.UnixMicro(h.At).Truncate(rollup.Width).Unix(), Imported: h.Imported}]
			if w.done() {
				return
			}
			if take := w.offer(series{h.Route, h.Provider, h.Model}); take != nil {
				chosen, takers = append(chosen, h.Position), append(takers, take)
			}
		})
		if err != nil {
			return err
		}
	}
	bodies, err := c.db.Bodies(ctx, chosen)
	for i, p := range chosen {
		if json, found := bodies[p]; found && err == nil { // or it has just expired
			err = takers[i](stored(p, json))
		}
	}
	return err
}

func (w *walk) next() (_ ch.Window, ok bool) {
	for len(w.left) > 0 && w.left[0].from >= w.left[0].to {
		w.left = w.left[1:]
	}
	if len(w.left) == 0 || w.done() {
		return ch.Window{}, false
	}
	part := &w.left[0]
	window := ch.Window{From: part.from, To: min(part.to, part.from+w.stride), Imported: w.slot.Imported}
	part.from, w.stride = window.To, min(4*w.stride, rollup.Width.Microseconds())
	return window, true
}
