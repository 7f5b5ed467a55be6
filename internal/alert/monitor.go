// Package alert watches users' calls for a budget that burns and a target that is
// slow for the hour, and the host for a clock in trouble. It tells webhooks once when
// that begins and once when it ends.
// Alerts and their messages are stored together, so a restart changes nothing.
package alert

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/webhook"
)

const (
	checkEvery = 10 * time.Second
	learnEvery = time.Hour
	learnAgain = time.Minute      // after a failure
	warnEvery  = 10 * time.Minute // of a store that goes on failing
)

// Options are what a Monitor is built from.
type Options struct {
	Config    *config.Config
	Store     *store.Store
	Transport http.RoundTripper
	Node      string
	Log       *slog.Logger
	// Clock says how the host's clocks stand. It is nil if they are not watched.
	Clock func() *watch.State
}

// A Monitor raises, clears and delivers alerts.
type Monitor struct {
	Options
	holder   string // of its leases
	watcher  *watcher
	webhooks []string
	couriers []*webhook.Courier

	nextLesson, warned, pooled time.Time
	inStep                     bool // whether the watcher knows the stored alerts
}

// New returns a Monitor. Calls that arrive from now on are to be shown to it; it
// reads earlier ones from the store.
func New(o Options) *Monitor {
	if !o.Config.Alerts.Clock {
		o.Clock = nil
	}
	m := &Monitor{Options: o, holder: uuid.NewString(), watcher: newWatcher(o.Config, time.Now()), webhooks: slices.Sorted(maps.Keys(o.Config.Webhooks))}
	for _, name := range m.webhooks {
		m.couriers = append(m.couriers, newCourier(&o, name, m.holder))
	}
	return m
}

// Watching reports whether calls can raise an alert, so that they are worth showing.
func (m *Monitor) Watching() bool { return len(m.watcher.slos) > 0 || m.Config.Alerts.Slow }

// Observe counts a finished call. It is safe for concurrent use, and quick.
func (m *Monitor) Observe(r *record.Record) { m.watcher.observe(r, 1) }

// Run works until ctx is done. With nothing to watch and nobody to tell, it only
// closes what an earlier config left open.
func (m *Monitor) Run(ctx context.Context) {
	var couriers sync.WaitGroup
	defer couriers.Wait()
	for _, c := range m.couriers {
		couriers.Go(func() { c.Run(ctx) })
	}
	m.warn(ctx, errors.Join(m.dropStrays(ctx), m.learn(ctx, time.Now()), m.recall(ctx)))
	for {
		err := m.check(ctx, time.Now())
		if m.warn(ctx, err); err == nil && !m.Watching() && m.Clock == nil && !m.Store.Shared() {
			return
		}
		if pause.For(ctx, checkEvery) != nil {
			return
		}
	}
}

func (m *Monitor) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && time.Since(m.warned) >= warnEvery {
		m.warned = time.Now()
		m.Log.Warn("alerts may be late, since the store failed", "error", err)
	}
}

func (m *Monitor) dropStrays(ctx context.Context) error {
	n, err := m.Store.DropMessages(ctx, m.webhooks)
	if n > 0 {
		m.Log.Warn("alert messages dropped, since their webhook has left the config", "count", n)
	}
	return err
}

func (m *Monitor) check(ctx context.Context, now time.Time) error {
	return errors.Join(m.learn(ctx, now), m.pool(ctx, now), m.judge(ctx, now)) // burn alerts can do without the first two
}

// judge fires and clears what is due.
func (m *Monitor) judge(ctx context.Context, now time.Time) error {
	if err := m.catchUp(ctx, now); err != nil {
		return err
	}
	var clocks *watch.State
	if m.Clock != nil {
		clocks = m.Clock()
	}
	due, err := m.own(append(m.watcher.changes(now), m.watcher.clockChanges(clocks)...), now)
	if err != nil {
		return err
	}
	for _, c := range due {
		m.inStep = false
		if err := m.commit(ctx, c, now); err != nil {
			return err
		}
		m.wakeCouriers()
	}
	if m.Store.Shared() { // other replicas raise alerts too, and may leave messages unsent
		m.inStep = false
		m.wakeCouriers()
	}
	return nil
}

func (m *Monitor) wakeCouriers() {
	for _, courier := range m.couriers {
		courier.Wake()
	}
}

// catchUp reads the alerts' state from the store, which is the one truth of it.
func (m *Monitor) catchUp(ctx context.Context, now time.Time) error {
	if m.inStep {
		return nil
	}
	alerts, err := m.Store.Alerts(ctx, now.Add(-burnMemory))
	if m.inStep = err == nil; m.inStep {
		m.watcher.know(alerts)
	}
	return err
}

// commit stores a change together with its messages.
func (m *Monitor) commit(ctx context.Context, c change, now time.Time) error {
	now = now.UTC().Truncate(time.Microsecond) // as it is stored
	if c.simulated && isOfClock(c.kind) {
		c.text += " This host is simulated."
	} else if c.simulated {
		c.text += " These calls are simulated."
	}
	if c.reason == "" {
		a := store.Alert{ID: uuid.Must(uuid.NewV7()).String(), Kind: c.kind, Subject: c.name, Simulated: c.simulated, FiredAt: now, Summary: c.text}
		fired, err := m.Store.FireAlert(ctx, &a, encode(firingEvent, now, Data{a, m.Node, c.evidence}), m.Config.Alerts.To)
		if fired {
			m.Log.Warn("alert firing", "kind", a.Kind, "subject", a.Subject, "summary", a.Summary)
		}
		return err
	}
	a := m.watcher.firing[c.topic]
	a.ClearedAt, a.Reason, a.Resolution = record.Some(now), record.Some(c.reason), record.Some(c.text)
	err := m.Store.ClearAlert(ctx, &a, encode(clearedEvent, now, Data{a, m.Node, c.evidence}), m.webhooks)
	if err == nil {
		m.Log.Info("alert cleared", "kind", a.Kind, "subject", a.Subject, "reason", c.reason)
	}
	return err
}

func (m *Monitor) zone() *time.Location { return cmp.Or(m.Config.Timezone.Location, time.UTC) }
