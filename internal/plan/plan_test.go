package plan_test

import (
	"flag"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/plan"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
)

// now is a Tuesday, at the peak.
var now = time.Date(2026, 3, 3, 15, 2, 0, 0, time.UTC)

func cycle(hour float64) float64 { return (1 + math.Cos(2*math.Pi*(hour-15)/24)) / 2 }

// rhythm is twice as slow at 15:00 as at 03:00.
var rhythm = sync.OnceValue(func() *profile.Profile {
	b := profile.NewBuilder(record.Total, time.UTC)
	for at := now.AddDate(0, 0, -21); at.Before(now); at = at.Add(5 * time.Minute) {
		ms := 1000 * math.Pow(2, cycle(float64(at.Hour())))
		b.Add(at, &record.Result{Outcome: record.OK, Timing: record.Timing{TotalMS: record.Some(ms)}}, 1)
	}
	return b.Build(now)
})

func price(text string) *catalog.Price {
	cfg, err := config.Parse([]byte("providers: {p: {base_url: 'http://p'}}\nmodels: {p/m: {price: "+text+"}}"), config.Options{Env: func(string) (string, bool) { return "", false }})
	if err != nil {
		panic(err)
	}
	return cfg.Price(config.Target{Provider: "p", Model: "m"})
}

func target(name string) *plan.Outlook {
	return &plan.Outlook{Target: name, Zone: time.UTC, Concurrency: 16, CallTime: 2 * time.Second}
}

func work(count int64, due time.Duration, outlooks ...*plan.Outlook) *plan.Work {
	w := &plan.Work{Count: count, Tokens: 1000, FinishBy: now.Add(due).Truncate(plan.Slot)}
	for _, o := range outlooks {
		w.Options = append(w.Options, plan.Option{Outlook: o})
	}
	return w
}

func TestPlace_TakesTheCheapestThatIsInTime(t *testing.T) {
	const evening = `{input: 1, output: 1, bands: [{hours: ["18:20-20:00"], factor: 0.5}]}`
	for name, c := range map[string]struct {
		due    time.Duration
		change func(*plan.Work)
		want   string
	}{
		"nothing to gain":   {24 * time.Hour, func(*plan.Work) {}, "now p/m  15:02 no hour before"},
		"a trough":          {24 * time.Hour, func(w *plan.Work) { w.Options[0].Profile = rhythm() }, "less time than at once (Tue 15:02 UTC)"},
		"a band's edge":     {24 * time.Hour, func(w *plan.Work) { w.Options[0].Price = price(evening) }, "off_peak p/m  18:30 it is forecast to cost 50% less"},
		"a band too late":   {3 * time.Hour, func(w *plan.Work) { w.Options[0].Price = price(evening) }, "now p/m"},
		"money before time": {24 * time.Hour, func(w *plan.Work) { w.Options[0].Price, w.Options[0].Profile = price(evening), rhythm() }, "off_peak p/m  19:"},
		"yuan":              {24 * time.Hour, func(w *plan.Work) { w.Options[0].Price = price("{currency: CNY, " + evening[1:]) }, "off_peak p/m  18:30"},
		"a batch":           {4 * time.Hour, func(w *plan.Work) { w.Options[0].Batch = true }, "batch p/m batch 15:02"},
		"no time for one":   {2 * time.Hour, func(w *plan.Work) { w.Options[0].Batch = true }, "now p/m"},
		"flex is surer":     {6 * time.Hour, func(w *plan.Work) { w.Options[0].Batch, w.Options[0].Tiers = true, map[string]float64{"flex": 0.5} }, "off_peak p/m flex 15:02"},
		"a batch is as sure": {
			36 * time.Hour, func(w *plan.Work) { w.Options[0].Batch, w.Options[0].Tiers = true, map[string]float64{"flex": 0.5} }, "batch p/m",
		},
		"held":       {24 * time.Hour, func(w *plan.Work) { w.Hold, w.Options[0].Batch = "it was asked", true }, "now p/m  15:02 it was asked"},
		"not before": {24 * time.Hour, func(w *plan.Work) { w.NotBefore = now.Add(time.Hour) }, "now p/m  16:02"},
		"a cheaper target": {time.Hour, func(w *plan.Work) {
			w.Options[0].Price, w.Options[1].Price = price("{input: 2, output: 2}"), price("{input: 1, output: 1}")
		}, "now q/m  15:02 q/m costs 50% less than p/m"},
		"an unknown price is not free": {time.Hour, func(w *plan.Work) { w.Options[0].Price = price("{input: 2, output: 2}") }, "now p/m"},
		"nor is half of it cheaper": {36 * time.Hour, func(w *plan.Work) {
			w.Options[0].Price, w.Options[1].Batch, w.Options[1].Tiers = price("{input: 2, output: 2}"), true, map[string]float64{"flex": 0.5}
		}, "now p/m"},
		"nor half of a known one than it": {36 * time.Hour, func(w *plan.Work) { w.Options[1].Price, w.Options[1].Batch = price(evening), true }, "now p/m"},
		"nothing is cheaper than free": {36 * time.Hour, func(w *plan.Work) {
			w.Options[0].Price, w.Options[1].Price, w.Options[1].Batch = price("{input: 0, output: 0}"), price(evening), true
		}, "now p/m"},
		"an ordered route": {time.Hour, func(w *plan.Work) {
			w.Ordered, w.Options[0].Price, w.Options[1].Price = true, price("{input: 2, output: 2}"), price("{input: 1, output: 1}")
		}, "now p/m"},
		"a sag, with no time":  {10 * time.Minute, func(w *plan.Work) { w.Options[0].Sag.Failing = true }, "now q/m  15:02 it is due too soon to wait; p/m is failing"},
		"a sag, with time":     {24 * time.Hour, func(w *plan.Work) { w.Options = w.Options[:1]; w.Options[0].Sag.Failing = true }, "off_peak p/m  16:00 it has time to wait; p/m is failing"},
		"a sag, with a choice": {24 * time.Hour, func(w *plan.Work) { w.Options[0].Sag.Failing = true }, "much faster; p/m is failing"},
	} {
		w := work(1, c.due, target("p/m"), target("q/m"))
		c.change(w)
		s := plan.NewBoard(now, time.UTC).Place(w)[0]
		if got := strings.Join([]string{string(s.Lane), s.Target, s.Tier, s.Start(0).Format("15:04"), s.Reason}, " "); !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestPlace_MakesNoPeakOfItsOwn(t *testing.T) {
	t.Run("busy", func(t *testing.T) { makesNoPeak(t, 1000, 20_000) })
	t.Run("far under its capacity", func(t *testing.T) { makesNoPeak(t, 50, 1000) })
}

func makesNoPeak(t *testing.T, livePeak float64, jobs int64) {
	o := target("p/m")
	o.Profile = rhythm()
	for h := range o.Live {
		o.Live[h] = livePeak * cycle(float64(h%24))
	}
	for _, atOnce := range []int64{jobs, 1} {
		board, loads, atNight := plan.NewBoard(now, time.UTC), map[time.Time]float64{}, int64(0)
		for range jobs / atOnce {
			for _, s := range board.Place(work(atOnce, 24*time.Hour, o)) {
				if loads[s.Slot] += float64(s.Count); cycle(float64(s.Slot.Hour())) < 0.4 {
					atNight += s.Count
				}
			}
		}
		for slot, load := range loads {
			if total := load + o.Live[week.SlotAt(slot, time.UTC)]; total > livePeak {
				t.Errorf("%d at once: %v has %.0f calls", atOnce, slot, total)
			}
		}
		if 10*atNight < 9*jobs {
			t.Errorf("%d at once: only %d run at night", atOnce, atNight)
		}
	}
}

func TestReview_MovesWorkOnlyForAReason(t *testing.T) {
	o := target("p/m")
	o.Profile = rhythm()
	first := plan.NewBoard(now, time.UTC).Place(work(500, 24*time.Hour, o))
	review := func(at time.Time, o *plan.Outlook) []plan.Share {
		board := plan.NewBoard(at, time.UTC)
		board.Count(first)
		return board.Review(work(500, 24*time.Hour, o), first)
	}
	for at := now; at.Before(first[0].Slot); at = at.Add(7 * time.Minute) {
		if moved := review(at, o); moved != nil {
			t.Fatalf("at %v it was moved to %+v", at, moved)
		}
	}
	sagging := *o
	sagging.Sag.Slower = 5
	at := first[len(first)/2].Slot
	if moved := review(at, &sagging); len(moved) == 0 || moved[0].Slot.Before(at.Add(time.Hour)) || !strings.Contains(moved[0].Reason, "its usual time") {
		t.Errorf("in a sag at %v it was moved to %+v", at, moved)
	}
	if moved := review(now.Add(23*time.Hour+40*time.Minute), o); len(moved) != 1 || !moved[0].Urgent {
		t.Errorf("near its due time it was moved to %+v", moved)
	}
}

func TestPlace_Properties(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		minutes := func(name string, most int) time.Duration {
			return time.Duration(rapid.IntRange(0, most).Draw(t, name)) * time.Minute
		}
		w := work(rapid.Int64Range(1, 200_000).Draw(t, "count"), minutes("due", 30*24*60), target("p/m"), target("q/m"))
		if rapid.Bool().Draw(t, "waits") {
			w.NotBefore = now.Add(minutes("not before", 10*24*60))
		}
		for i := range w.Options {
			o := &w.Options[i]
			o.Profile, o.Batch, o.Sag.Failing = rhythm(), rapid.Bool().Draw(t, "batch"), rapid.Bool().Draw(t, "failing")
			o.CallTime, o.CallsPerMinute = minutes("call", 5), float64(rapid.IntRange(0, 100).Draw(t, "quota"))
			o.Price = price(rapid.SampledFrom([]string{"{input: 0, output: 0}", "{input: 1}", "{input: 1, output: 1}"}).Draw(t, "price"))
		}
		board, earliest, placed := plan.NewBoard(now, time.UTC), now, int64(0)
		if w.NotBefore.After(now) {
			earliest = w.NotBefore
		}
		shares := board.Place(w)
		for _, s := range shares {
			placed += s.Count
			for _, at := range []time.Time{s.Start(0), s.Start(s.Count - 1)} {
				if at.Before(earliest) || at.After(earliest) && at.After(w.FinishBy.Add(-10*time.Minute)) || s.Reason == "" {
					t.Fatalf("%+v starts at %v", s, at)
				}
			}
		}
		if placed != w.Count {
			t.Fatalf("%d were placed", placed)
		}
		if moved := board.Review(w, shares); moved != nil {
			t.Fatalf("a new plan was replaced by %+v", moved)
		}
	})
}

func TestRecall_LeavesTimeForTheWayBack(t *testing.T) {
	finish := now.Add(36 * time.Hour)
	for calls, want := range map[int64]time.Duration{0: 25 * time.Minute, 14_400: 85 * time.Minute, 1e7: 18 * time.Hour} {
		if got := finish.Sub(plan.Recall(now, finish, calls, target("p/m"))).Truncate(time.Minute); got != want {
			t.Errorf("%d calls are left %v, want %v", calls, got, want)
		}
	}
}

func TestPlace_CountsOnlyOnTheSlotsThatLiveCallsLeave(t *testing.T) {
	o := target("p/m")
	o.Concurrency, o.Slots, o.Profile = 8, 8, rhythm()
	for hour := range o.Live {
		o.Live[hour] = 1800 // four at once on average, which leaves jobs one slot: 450 calls in a quarter-hour
	}
	for _, s := range plan.NewBoard(now, time.UTC).Place(work(2500, 4*time.Hour, o)) {
		if s.Count > 450/2 {
			t.Errorf("%d jobs are planned for %s", s.Count, s.Slot)
		}
	}
}
