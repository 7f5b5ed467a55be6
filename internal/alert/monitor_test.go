package alert

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
)

func TestBurn_GoesOnceOnFiringAndOnceOnClearing(t *testing.T) {
	with(t, func(g *rig) {
		g.start(provider + route + ops)
		g.traffic(2*day, good)
		g.traffic(40*time.Minute, bad)
		g.hears("ops", "")
		g.traffic(5*time.Minute, bad) // 72% of an hour is 43 minutes
		fired := g.hears("ops", FastBurn)[0].Data
		g.traffic(4*time.Hour, bad) // enough for a slow burn as well
		g.hears("ops", "")
		g.traffic(30*time.Minute, good)
		cleared := g.hears("ops", Recovered)[0].Data
		g.traffic(2*day, good)
		g.hears("ops", "")

		equal(g, "id", cleared.ID, fired.ID)
		equal(g, "evidence", *fired.Evidence, Evidence{WindowMS: 3_600_000, Calls: 120, Bad: 87, Target: record.Some(0.95), BurnRate: record.Some(14.5)})
		equal(g, "stored", g.alerts()[0].Alert, cleared.Alert)
	})
}

func TestBurn_SurvivesRestarts(t *testing.T) {
	with(t, func(g *rig) {
		const config = provider + route + ops
		g.traffic(6*time.Hour, good)
		g.traffic(40*time.Minute, bad)
		g.start(config) // without the good hours it would fire at once, and without the bad minutes late
		g.traffic(3*time.Minute, bad)
		g.hears("ops", "")
		g.traffic(2*time.Minute, bad)
		g.hears("ops", FastBurn)
		for range 3 {
			g.start(config)
			g.traffic(5*time.Minute, bad)
		}
		g.hears("ops", "")
		g.traffic(30*time.Minute, good)
		g.hears("ops", Recovered)
		g.start(config)
		g.traffic(time.Hour, good)
		g.hears("ops", "")
	})
}

func TestBurn_CountsUsersCallsAsTheyEnd(t *testing.T) {
	with(t, func(g *rig) {
		g.start(provider + route + ops)
		for _, source := range []record.Source{record.Probe, record.Eval, record.Load, record.Import} {
			g.traffic(10*time.Minute, bad, func(r *record.Record) { r.Source = source })
		}
		g.traffic(10*time.Minute, bad, func(r *record.Record) { r.Outcome = record.ClientError })
		g.start(provider + route + ops)
		g.hears("ops", "")
		g.traffic(4*time.Minute, 40*60_000, func(r *record.Record) { r.Outcome, r.Simulated = record.ClientGone, true })
		if a := g.hears("ops", FastBurn)[0].Data; !a.Simulated || !strings.Contains(a.Summary, "simulated") {
			t.Errorf("%+v is not labelled as simulated", a)
		}
	})
}

func TestAlert_ClearsWhenTrafficStopsButNotForDowntime(t *testing.T) {
	with(t, func(g *rig) {
		g.start(provider + route + ops)
		g.traffic(10*time.Minute, bad)
		g.stop()
		time.Sleep(day)
		g.start(provider + route + ops)
		time.Sleep(10 * time.Minute)
		g.traffic(time.Minute, bad)
		time.Sleep(59 * time.Minute)
		g.hears("ops", FastBurn)
		time.Sleep(3 * time.Minute)
		g.hears("ops", NoTraffic)
	})
}

func TestAlert_WhoseRouteOrWebhookLeftTheConfig(t *testing.T) {
	with(t, func(g *rig) {
		g.answer("second", status(500))
		g.start(provider + route + ops + andSecond)
		g.traffic(5*time.Minute, bad)
		g.take("second")
		g.start(provider + ops)
		g.hears("ops", FastBurn+" "+Unwatched)
		g.hears("second", "")
		var states []string
		for _, m := range g.alerts()[0].Messages {
			states = append(states, m.Webhook+" "+string(m.State))
		}
		equal(g, "messages", strings.Join(states, ", "), "ops delivered, second dropped, ops delivered")
	})
}

// replay acts out a simulated provider's history: a week that is only stored,
// and then days that are watched.
func (g *rig) replay(configText string, perHour float64, days time.Duration, faults ...sim.Fault) (watched time.Time) {
	const past = 7 * day
	model := sim.DefaultConfig()
	model.Swing = 4
	for _, f := range faults {
		f.From, f.Until = f.From+past, f.Until+past
		model.Faults = append(model.Faults, f)
	}
	from := time.Now().Add(2 * day) // a Monday
	watched = from.Add(past)
	records := slices.Collect(sim.History(model, sim.Traffic{Route: "chat", Provider: "acme", Model: "sim-chat", PerHour: perHour, Plain: 0.1}, from, watched.Add(days)))
	ended := func(r *record.Record) time.Time { return r.At.Add(record.FromMillis(r.TotalMS.V)) }
	slices.SortFunc(records, func(a, b *record.Record) int { return ended(a).Compare(ended(b)) })
	for _, r := range records {
		time.Sleep(time.Until(ended(r)))
		if g.monitor == nil && r.At.After(watched) {
			g.start(configText)
		}
		if g.show(r); len(g.unsaved) > 200 {
			g.save()
		}
	}
	return watched
}

func TestSlow_ARhythmDoesNotFireAndAnIncidentDoes(t *testing.T) {
	with(t, func(g *rig) {
		// Three times the usual at 08:00 is still no slower than any afternoon.
		incident := sim.Fault{Kind: sim.FaultSlow, Factor: 3, From: 2*day + 7*time.Hour, Until: 2*day + 10*time.Hour}
		watched := g.replay(provider+ops, 120, 3*day, incident)
		tries := g.hears("ops", SlowForHour+" "+Recovered)
		for i, edge := range []time.Duration{incident.From, incident.Until} {
			if after := tries[i].at.Sub(watched.Add(edge)); after < 0 || after > time.Hour {
				t.Errorf("%s came %v after its cause", tries[i].Type, after)
			}
		}
		equal(g, "subject", tries[0].Data.Subject, "acme/sim-chat")
	})
}

func TestSlow_WatchesABusyTargetAmongEverNewNames(t *testing.T) {
	with(t, func(g *rig) {
		g.traffic(10*day, good)
		g.traffic(6*time.Hour, good, func(r *record.Record) { r.Model = fmt.Sprint("passing-", g.made/2) })
		g.start(provider + ops)
		g.traffic(time.Hour, bad)
		g.hears("ops", SlowForHour)
		equal(g, "targets watched", len(g.monitor.watcher.paces), maxPaced)
	})
}

func TestBurn_ARhythmDoesNotFireAndAnOutageDoes(t *testing.T) {
	with(t, func(g *rig) {
		outage := sim.Fault{Kind: sim.FaultStatus, Status: 529, From: 3*day + 10*time.Hour, Until: 3*day + 12*time.Hour}
		const route = "routes: {chat: {targets: [acme/sim-chat], slo: {target: 90%, first_answer: 8s}}}\nalerts: {slow: false}\n"
		watched := g.replay(provider+route+ops, 40, 5*day, outage)
		if after := g.hears("ops", FastBurn+" "+Recovered)[0].at.Sub(watched.Add(outage.From)); after < 0 || after > time.Hour {
			t.Errorf("it fired %v after the outage began", after)
		}
	})
}

func TestSlow_NeedsAUsualAndCountsCallsThatHang(t *testing.T) {
	with(t, func(g *rig) {
		g.start(provider + ops)
		g.traffic(time.Hour, good)
		g.traffic(time.Hour, bad) // nothing is usual yet
		g.stop()
		g.traffic(10*day, good)
		g.start(provider + ops)
		gone := func(r *record.Record) { r.Outcome, r.FirstTokenMS = record.ClientGone, record.Opt[float64]{} }
		g.traffic(time.Hour, 700)
		g.hears("ops", "")
		g.traffic(20*time.Minute, bad, gone)
		g.hears("ops", SlowForHour)
		g.start(provider + ops)
		g.traffic(time.Hour, 700) // under the threshold, but not halfway back
		g.hears("ops", "")
		g.traffic(20*time.Minute, good)
		g.hears("ops", Recovered)
	})
}
