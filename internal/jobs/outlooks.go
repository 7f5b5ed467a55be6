package jobs

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/plan"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store"
)

// How long what has been read of a target's weeks, and of its last minutes, is used.
const historyLife, outlookLife = 30 * time.Minute, 55 * time.Second

// outlooks reads what the store and the engine know of targets, as jobs need it.
type outlooks struct {
	*Options
	mu    sync.Mutex
	known *lru.Cache[subject, *knowledge]
}

type subject struct {
	config.Target
	record.Operation
}

type knowledge struct {
	*plan.Outlook
	source         record.Source // of the calls in its profile
	readAt, seenAt time.Time
}

func newOutlooks(o *Options) *outlooks {
	known, _ := lru.New[subject, *knowledge](1024) // fails only for a size under 1
	return &outlooks{Options: o, known: known}
}

// of returns the outlook for a target. If the store cannot be read, that is the last one, or one that knows only prices.
func (o *outlooks) of(ctx context.Context, t config.Target, op record.Operation) *plan.Outlook {
	o.mu.Lock()
	defer o.mu.Unlock()
	now, s := time.Now(), subject{t, op}
	k, ok := o.known.Get(s)
	if ok && now.Sub(k.seenAt) < outlookLife {
		return k.Outlook
	} else if !ok {
		k = &knowledge{Outlook: &plan.Outlook{
			Target: t.String(), Price: o.Config.Price(t), Zone: o.Config.Timezone.Location, Slots: o.Config.Providers[t.Provider].MaxConcurrent,
		}}
		o.known.Add(s, k)
	}
	k.Outlook, k.seenAt = new(*k.Outlook), now
	k.CallsPerMinute, k.TokensPerMinute = o.Engine.Allowance(t)
	k.Concurrency = max(min(o.Config.Jobs.Concurrency, o.Engine.SpareSlots(t.Provider)), 1)
	var err error
	ctx = context.WithoutCancel(ctx) // others will use what is read
	if now.Sub(k.readAt) >= historyLife || k.CallTime == 0 {
		err = k.readHistory(ctx, o.Store, s, now)
	}
	if err == nil {
		err = k.readSag(ctx, o.Store, s, now)
	}
	if err != nil {
		o.Log.Warn("could not read a target's history for planning", "target", t.String(), "error", err)
	}
	return k.Outlook
}

// telling are the sources that say how a target does at each hour, the best first. Jobs come
// last, since the planner itself decides which of them run when.
var telling = []record.Source{record.Live, record.Probe, record.Job}

func sourceOf(row *rollup.Row) record.Source {
	if row.Source.IsTraffic() {
		return record.Live
	}
	return row.Source
}

func (s subject) since(t time.Time) store.Filter {
	return store.Filter{Since: t, Provider: s.Provider, Model: s.Model, Operation: s.Operation}
}

// A past is one source's calls to a target.
type past struct {
	*profile.Builder
	all rollup.Stats
}

func (k *knowledge) readHistory(ctx context.Context, db *store.Store, s subject, now time.Time) error {
	pasts, live := map[record.Source]*past{}, liveWeek{zone: k.Zone, since: now}
	for _, source := range telling {
		pasts[source] = &past{Builder: profile.NewBuilder(record.Total, k.Zone)}
	}
	for row, err := range db.Rollups(ctx, rollup.Attempts, s.since(now.Add(-profile.Memory))) {
		if err != nil {
			return err
		}
		if p := pasts[sourceOf(row)]; p != nil {
			p.AddRow(row)
			p.all.Merge(&row.Stats, record.Total)
		}
		if row.Source.IsTraffic() {
			live.add(row.Quarter, float64(row.Count()))
		}
	}
	k.readAt, k.Live, k.Profile = now, live.perSlot(now), nil
	for _, source := range telling {
		const enough = 60
		if p := pasts[source]; p.all.Samples(record.Total) >= enough {
			k.Profile, k.source = p.Build(now), source
			break
		}
	}
	for _, source := range []record.Source{record.Live, record.Job} { // jobs are best measured by jobs
		all := &pasts[source].all
		if ms, measured := all.Quantile(record.Total, 0.75); measured { // near the mean of a long tail
			k.CallTime, k.OutputTokens = max(record.FromMillis(ms), time.Millisecond), all.Tokens().Output/max(all.Outcome(record.OK), 1)
		}
	}
	return nil
}

// readSag goes by this quarter-hour and the one before.
func (k *knowledge) readSag(ctx context.Context, db *store.Store, s subject, now time.Time) error {
	const enough, failing, slow = 10, 0.5, 2
	var alike rollup.Stats
	var calls, failures int64
	for row, err := range db.Rollups(ctx, rollup.Attempts, s.since(now.Truncate(rollup.Width).Add(-rollup.Width))) {
		if err != nil {
			return err
		}
		if sourceOf(row) == k.source {
			alike.Merge(&row.Stats, record.Total)
		}
		for _, o := range record.Outcomes {
			// A limit is met by pacing, and a slower tier that is full says so in the same way.
			if counts, failed := profile.Judge(o); counts && o != record.RateLimited {
				if calls += row.Outcome(o); failed {
					failures += row.Outcome(o)
				}
			}
		}
	}
	k.Sag = plan.Sag{Failing: calls >= enough && float64(failures) > failing*float64(calls)}
	median, _ := alike.Quantile(record.Total, 0.5)
	if usual := k.Profile.Usual(now); !usual.Thin() && usual.P50.V > 0 && alike.Samples(record.Total) >= enough && median >= slow*usual.P50.V {
		k.Sag.Slower = median / usual.P50.V
	}
	return nil
}

// A liveWeek counts live calls by the hour of the week.
type liveWeek struct {
	zone  *time.Location
	since time.Time
	calls [week.Slots]float64
}

func (w *liveWeek) add(at time.Time, calls float64) {
	if w.calls[week.SlotAt(at, w.zone)] += calls; at.Before(w.since) {
		w.since = at
	}
}

// perSlot returns the mean of each hour's slots. An hour that has not come round yet is taken to be like that hour on other days.
func (w *liveWeek) perSlot(now time.Time) (mean [week.Slots]float64) {
	var slots [week.Slots]float64
	var dayCalls, daySlots [24]float64
	for at := w.since; at.Before(now); at = at.Add(plan.Slot) {
		slots[week.SlotAt(at, w.zone)]++
	}
	for h := range slots {
		dayCalls[h%24], daySlots[h%24] = dayCalls[h%24]+w.calls[h], daySlots[h%24]+slots[h]
	}
	for h := range slots {
		if mean[h] = dayCalls[h%24] / max(daySlots[h%24], 1); slots[h] > 0 {
			mean[h] = w.calls[h] / slots[h]
		}
	}
	return mean
}
