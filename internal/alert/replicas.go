package alert

import (
	"context"
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store"
)

const (
	poolEvery = time.Minute
	// poolBudget is about the most records that are read for it.
	poolBudget = 2000
)

// pool counts the other replicas' latest calls too, or thin traffic would be split into shares that each prove nothing.
// A route that is too busy to be read whole needs no help: this replica's own calls are a better sample than the store's.
func (m *Monitor) pool(ctx context.Context, now time.Time) error {
	if !m.Store.Shared() || !m.Watching() || now.Sub(m.pooled) < poolEvery {
		return nil
	}
	m.pooled = now
	var calls []*record.Record
	busy := map[string]bool{}
	f := store.Filter{Source: record.Live, Since: now.Add(-rollup.Width).Truncate(rollup.Width)}
	if _, err := m.Store.Sample(ctx, f, poolBudget, func(r *record.Record, weight float64) {
		calls, busy[r.Route] = append(calls, r), busy[r.Route] || weight > 1
	}); err != nil {
		return err
	}
	all := m.watcher.blank()
	for _, r := range calls {
		if !busy[r.Route] {
			all.observe(r, 1)
		}
	}
	m.watcher.widen(all)
	return nil
}

// blank returns a watcher that judges as w does, and has seen no call.
func (w *watcher) blank() *watcher {
	b := newWatcher(w.cfg, w.started)
	w.mu.Lock()
	defer w.mu.Unlock()
	for t, p := range w.paces {
		b.paces[t] = newPace(p.target, p.factor)
		b.paces[t].usual = p.usual
	}
	return b
}

// widen takes the minutes of which all has seen more. All came from [watcher.blank], and has seen w's own calls too.
func (w *watcher) widen(all *watcher) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for s, b := range all.budgets {
		if w.budgets[s] == nil {
			w.budgets[s] = b
		}
		w.budgets[s].verdicts.widen(b.verdicts)
	}
	for t, p := range all.paces {
		w.paces[t].slow.widen(p.slow)
		w.paces[t].raised.widen(p.raised)
	}
}

// ownTime is how long an alert waits for a replica that has gone silent.
const ownTime = time.Minute

// own returns the changes that are this replica's to make. Each judges its own clocks, and a busy
// route by its own calls, so an alert stays with the one that raised it: another would clear it at once.
func (m *Monitor) own(due []change, now time.Time) (mine []change, _ error) {
	if !m.Store.Shared() {
		return due, nil
	}
	take := func(t topic) (bool, error) {
		return m.Store.TakeLease(fmt.Sprint("alert ", t.kind, " ", t.name, " ", t.simulated), m.holder, now, now.Add(ownTime))
	}
	for t := range m.watcher.firing {
		if _, err := take(t); err != nil {
			return nil, err
		}
	}
	for _, c := range due {
		if taken, err := take(c.topic); err != nil {
			return nil, err
		} else if taken {
			mine = append(mine, c)
		}
	}
	return mine, nil
}
