//go:build bench

package alerts

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/alert"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/store"
)

const (
	day   = 24 * time.Hour
	seeds = 5

	// A run starts on a Monday. Its first week is only stored, and its second is calm.
	watchedFrom = 7 * day
	calmUntil   = 14 * day
	length      = 17 * day

	configText = `
timezone: UTC
providers: {sim: {base_url: "http://127.0.0.1:1"}}
routes: {chat: {targets: [sim/sim-chat], slo: {target: 95%, first_answer: 10s}}}`
)

var incidents = map[string]sim.Fault{
	alert.SlowForHour: {Kind: sim.FaultSlow, Factor: 3, From: 14*day + 9*time.Hour, Until: 14*day + 12*time.Hour},
	alert.FastBurn:    {Kind: sim.FaultStatus, Status: 529, From: 16*day + 9*time.Hour, Until: 16*day + 12*time.Hour},
}

func TestAlerts(t *testing.T) {
	for _, perHour := range []float64{20, 120, 600} {
		calm, firings, delays := map[string]int{}, map[string]int{}, map[string][]time.Duration{}
		for seed := range uint64(seeds) {
			for kind, times := range run(t, seed+1, perHour) {
				f, found := incidents[kind], false
				for _, at := range times {
					switch {
					case at < calmUntil:
						calm[kind]++
					case at >= f.From && at < f.Until+time.Hour:
						if firings[kind]++; !found {
							found, delays[kind] = true, append(delays[kind], (at-f.From).Round(time.Minute))
						}
					}
				}
			}
		}
		t.Logf("%v calls an hour at the busiest; in %d calm weeks: %v", perHour, seeds, calm)
		for _, kind := range []string{alert.SlowForHour, alert.FastBurn} {
			slices.Sort(delays[kind])
			t.Logf("  %s: %d firings for %d incidents, after %v", kind, firings[kind], seeds, delays[kind])
			if calm[kind] > 0 || firings[kind] > len(delays[kind]) || perHour > 100 && len(delays[kind]) < seeds {
				t.Errorf("%s fired for nothing, flapped, or missed an incident", kind)
			}
		}
	}
}

// run returns when each kind of alert fired, from the start and in order.
func run(t *testing.T, seed uint64, perHour float64) map[string][]time.Duration {
	fired := map[string][]time.Duration{}
	synctest.Test(t, func(t *testing.T) {
		cfg, err := config.Parse([]byte(configText), config.Options{File: "bench", Env: func(string) (string, bool) { return "", false }})
		check(t, err)
		db, err := store.Open(t.Context(), t.TempDir())
		check(t, err)
		defer db.Close()
		var running sync.WaitGroup
		defer running.Wait()
		ctx, stop := context.WithCancel(t.Context())
		defer stop()

		model, start := sim.DefaultConfig(), time.Now().Add(2*day)
		model.Seed, model.Faults = seed, []sim.Fault{incidents[alert.SlowForHour], incidents[alert.FastBurn]}
		traffic := sim.Traffic{Route: "chat", Provider: "sim", Model: "sim-chat", PerHour: perHour}
		records := slices.SortedFunc(sim.History(model, traffic, start, start.Add(length)), func(a, b *record.Record) int { return ended(a).Compare(ended(b)) })
		var monitor *alert.Monitor
		saved := 0
		for i, r := range records {
			time.Sleep(time.Until(ended(r)))
			if ended(r).Sub(ended(records[saved])) > 30*time.Minute {
				check(t, db.Append(ctx, records[saved:i]))
				check(t, db.Maintain(ctx, time.Now(), store.Retention{Records: 45 * 24 * time.Hour}))
				if saved = i; monitor == nil && time.Since(start) > watchedFrom {
					monitor = alert.New(alert.Options{Config: cfg, Store: db, Log: slog.New(slog.DiscardHandler)})
					running.Go(func() { monitor.Run(ctx) })
				}
			}
			if monitor != nil {
				monitor.Observe(r)
			}
		}
		alerts, err := db.Alerts(ctx, time.Time{})
		check(t, err)
		for _, a := range alerts {
			fired[a.Kind] = append(fired[a.Kind], a.FiredAt.Sub(start))
			slices.Sort(fired[a.Kind])
		}
	})
	return fired
}

func ended(r *record.Record) time.Time {
	return r.At.Add(time.Duration(r.TotalMS.V * float64(time.Millisecond)))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
