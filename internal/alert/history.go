package alert

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/slo"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store"
)

// recallBudget is about the most records that are read for each stretch of the windows.
const recallBudget = 30_000

// recall fills the windows with the calls from before the start, judged by the
// config of today. The later a stretch, the shorter, and so the less thinly sampled.
func (m *Monitor) recall(ctx context.Context) error {
	var spans []time.Duration
	if m.Watching() {
		spans = append(spans, slo.Fast.Short, slowMemory)
	}
	if len(m.watcher.slos) > 0 {
		spans = append(spans, slo.Medium.Long, burnMemory)
	}
	f := store.Filter{Source: record.Live, Since: m.watcher.started}
	for _, span := range spans {
		// A sample's weights are those of whole quarter-hours.
		f.Since, f.Until = m.watcher.started.Add(-span).Truncate(rollup.Width), f.Since
		if _, err := m.Store.Sample(ctx, f, recallBudget, m.watcher.observe); err != nil {
			return err
		}
	}
	return nil
}

// learn finds what is usual for each target, if it is time to. Imported calls
// teach it too. The hour that is under way is left out, since it is the one on trial.
func (m *Monitor) learn(ctx context.Context, now time.Time) error {
	if !m.Config.Alerts.Slow || now.Before(m.nextLesson) {
		return nil
	}
	m.nextLesson = now.Add(learnAgain)
	targets, added := pasts{}, 0
	f := store.Filter{Since: now.Add(-profile.Memory), Until: profile.HourStart(now, m.zone()), Traffic: true, Operation: record.Generate}
	for row, err := range m.Store.Rollups(ctx, rollup.Attempts, f) {
		if err != nil {
			return err
		}
		t := pacedTarget{config.Target{Provider: row.Provider, Model: row.Model}, row.Simulated}
		if m.Config.Providers[t.Provider] == nil || row.Outcome(record.OK) == 0 {
			continue
		}
		if targets[t] == nil {
			if added++; added%maxPaced == 0 {
				targets.thin(m.Config)
			}
			targets[t] = &past{streams: profile.NewBuilder(record.FirstToken, m.zone()), plain: profile.NewBuilder(record.Total, m.zone())}
		}
		targets[t].calls += row.Outcome(record.OK)
		if row.Stream || row.Samples(record.FirstToken) > 0 { // an import may not say that it streamed
			targets[t].streams.AddRow(row)
		} else {
			targets[t].plain.AddRow(row)
		}
	}
	targets.thin(m.Config)
	usuals := make(map[pacedTarget]usual, len(targets))
	for t, p := range targets {
		if p.calls > 1 { // a name that came once is not worth a fit
			usuals[t] = usual{p.streams.Build(now), p.plain.Build(now)}
		}
	}
	m.watcher.learn(usuals)
	m.nextLesson = now.Add(learnEvery)
	return nil
}

// maxPaced is how many targets are watched beside those of routes. Clients choose their names, and may never repeat one.
const maxPaced = 200

type past struct {
	streams, plain *profile.Builder
	calls          int64
}

type pasts map[pacedTarget]*past

// thin keeps the routes' targets, and the busiest of the rest.
func (p pasts) thin(cfg *config.Config) {
	routed := map[config.Target]bool{}
	for _, route := range cfg.Routes {
		for _, t := range route.Receivers() {
			routed[t] = true
		}
	}
	rest := slices.DeleteFunc(slices.Collect(maps.Keys(p)), func(t pacedTarget) bool { return routed[t.Target] })
	slices.SortFunc(rest, func(a, b pacedTarget) int {
		return cmp.Or(cmp.Compare(p[b].calls, p[a].calls), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Model, b.Model))
	})
	for _, t := range rest[min(maxPaced, len(rest)):] {
		delete(p, t)
	}
}
