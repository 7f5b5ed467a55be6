package cron

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/cron/cronfile"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

var now = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

// A world makes a call every ten minutes, which takes a second times the hour's slowness.
type world struct {
	days     int
	slowness func(hour int) float64
	// extra returns the further calls at a time, and how many times longer their answers are.
	extra func(at time.Time) (calls int, length float64)
	seed  uint64
}

func flat(int) float64 { return 1 }

// officeHours is twice as slow from 09:00 to 17:00.
func officeHours(hour int) float64 {
	if hour >= 9 && hour < 17 {
		return 2
	}
	return 1
}

func (w world) calls() *source.Set {
	rng := rand.New(rand.NewPCG(w.seed, 1))
	return source.Of(func(yield func(*record.Record) bool) {
		call := func(at time.Time, length float64) {
			r := record.Result{Provider: "p", Model: "m", Outcome: record.OK}
			length *= math.Exp(0.1 * rng.NormFloat64())
			r.TotalMS = record.Some(1000 * length * w.slowness(at.Hour()) * math.Exp(0.05*rng.NormFloat64()))
			r.InputTokens, r.OutputTokens = record.Some[int64](2000), record.Some(int64(100*length))
			yield(&record.Record{At: at, Source: record.Import, Operation: record.Generate, Result: r, Attempts: []record.Attempt{{Result: r}}})
		}
		for at := now.AddDate(0, 0, -w.days); at.Before(now); at = at.Add(10 * time.Minute) {
			if call(at, 1); w.extra != nil {
				calls, length := w.extra(at)
				for range calls {
					call(at, length)
				}
			}
		}
	}, store.Filter{})
}

// halfPrice is $1 for a million tokens in and $4 out, and half of that in some hours.
func halfPrice(t *testing.T, zone, hours string) Options {
	t.Helper()
	text := fmt.Sprintf("models: {p/m: {price: {input: 1, output: 4, timezone: %s, bands: [{name: cheap, hours: ['%s'], factor: 0.5}]}}}", zone, hours)
	cfg, err := config.Parse([]byte(text), config.Options{StoreOnly: true, Objectives: true, Env: func(string) (string, bool) { return "", false }})
	if err != nil {
		t.Fatal(err)
	}
	return Options{
		Targets: []config.Target{{Provider: "p", Model: "m"}},
		Price:   cfg.Price,
	}
}

func run(t *testing.T, text string, w world, o Options) *Result {
	t.Helper()
	file, err := cronfile.Read("f", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	if o.Now = now; o.Zone == nil {
		o.Zone = time.UTC
	}
	if o.Price == nil {
		o.Price = func(config.Target) *catalog.Price { return nil }
	}
	r, err := Run(t.Context(), file, w.calls(), o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// wants checks each entry's better schedule, or else its verdict.
func wants(t *testing.T, r *Result, want ...string) {
	t.Helper()
	var got []string
	for _, e := range r.Entries {
		if e.Better != nil {
			got = append(got, e.Better.Schedule)
		} else {
			got = append(got, string(e.Verdict))
		}
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func near(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*math.Abs(want)) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func says(t *testing.T, e *Entry, words string) {
	t.Helper()
	if text := e.Summary + strings.Join(e.Notes, " "); !strings.Contains(text, words) {
		t.Errorf("line %d says %q, want %q in it", e.Line, text, words)
	}
}

func TestRun_FindsAPlantedPeak(t *testing.T) {
	r := run(t, "0 10 * * 1-5 a\n0 22 * * * b", world{days: 21, slowness: officeHours}, Options{Calls: record.Some[int64](600)})
	e := r.Entries[0]
	if !e.Slow || e.Dear || e.Better == nil || e.Better.Money != nil || r.Entries[1].Verdict != Keep {
		t.Fatalf("got %+v and %+v", e, r.Entries[1])
	}
	if start := 600 + e.Better.ShiftMinutes; start > 8*60+30 && start < 17*60 {
		t.Errorf("%s is still in the peak", e.Better.Schedule)
	}
	near(t, "share", e.Better.Time.Share, 0.5, 0.08)
	near(t, "ms a run", e.Better.Time.PerRun, 600_000, 0.1)
	near(t, "runs a month", e.Better.Time.PerMonth/e.Better.Time.PerRun, 21.74, 0.002)
}

func TestRun_ClaimsNoPeakWithoutEvidence(t *testing.T) {
	const entry = "0 10 * * * a"
	for seed := range uint64(10) {
		wants(t, run(t, entry, world{days: 14, slowness: flat, seed: seed}, Options{}), "keep")
	}
	wants(t, run(t, entry, world{days: 4, slowness: officeHours}, Options{}), "unknown")
	wants(t, run(t, entry, world{}, Options{}), "unknown")
}

// burst is some long calls at 10:00 each day.
func burst(at time.Time) (int, float64) {
	if at.Hour() == 10 && at.Minute() == 0 {
		return 50, 4
	}
	return 0, 1
}

func TestRun_AJobsOwnLongCallsAreNoPeak(t *testing.T) {
	wants(t, run(t, "0 10 * * * a", world{days: 21, slowness: flat, extra: burst}, Options{}), "keep")

	e := run(t, "0 10 * * * a", world{days: 21, slowness: officeHours, extra: burst}, Options{}).Entries[0]
	near(t, "share in a real peak", e.Better.Time.Share, 0.5, 0.15)
	near(t, "ms a run", e.Better.Time.PerRun, 50*4000, 0.15)
	says(t, e, "the peak will move with it")
}

func TestRun_Size(t *testing.T) {
	size := func(text string, extra func(time.Time) (int, float64)) Size {
		return *run(t, text, world{days: 14, slowness: flat, extra: extra}, Options{}).Entries[0].Size
	}
	got := size("0 10 * * * a", burst)
	if got.Source != Traffic || got.Calls != 50 || got.InputTokens != 2000 || got.Firings != 14 {
		t.Errorf("a daily burst: got %+v", got)
	}
	near(t, "output", float64(got.OutputTokens), 400, 0.03)

	for what, got := range map[string]Size{
		"another hour":      size("0 13 * * * a", burst),
		"two firings":       size("0 10 * * mon a", burst),
		"two entries":       size("0 10 * * * a\n0 10 * * * b", burst),
		"an hourly burst":   size("0 10 * * * a", func(at time.Time) (int, float64) { return max(0, 20-2*at.Minute()), 1 }),
		"the day's traffic": size("0 9 * * * a", func(at time.Time) (int, float64) { return 10 * int(officeHours(at.Hour())-1), 1 }),
	} {
		if got.Source != Nominal || got.Calls != NominalCalls {
			t.Errorf("%s: got %+v, want an unknown size", what, got)
		}
	}
}

func TestRun_PricesAlone(t *testing.T) {
	o := halfPrice(t, "Asia/Shanghai", "00:30-08:30") // 16:30 to 00:30 UTC
	o.Calls, o.InputTokens, o.OutputTokens = record.Some[int64](10_000), record.Some[int64](600), record.Some[int64](100)
	r := run(t, "0 12 * * * a\n0 20 * * * b", world{}, o)
	wants(t, r, "32 16 * * *", "keep")
	if b := r.Entries[0].Better; b.Time != nil || b.Band != "cheap" || *b.Money != (Saving{0.5, 5, 152.1875}) {
		t.Errorf("got %+v with %+v", b, b.Money)
	}
	o.Lasts = 3 * time.Hour
	wants(t, run(t, "0 23 * * * a", world{}, o), "27 21 * * *")
}

func TestRun_MoneyComesFirstAndItsPriceInTimeIsTold(t *testing.T) {
	w, o := world{days: 21, slowness: officeHours}, halfPrice(t, "UTC", "11:00-14:00")
	r := run(t, "0 3 * * * a\n0 12 * * * b", w, o)
	says(t, r.Entries[0], "% to the time")
	says(t, r.Entries[0], "saves 50% of the cost")
	if e := r.Entries[1]; e.Verdict != Stuck || !e.Slow {
		t.Errorf("an entry in the cheap band: got %+v", e)
	}
}

func TestRun_Moves(t *testing.T) {
	for name, c := range map[string]struct {
		text, zone, hours string
		change            func(*Options)
		want              []string
		says              string // of the first entry
	}{
		"spread":                 {text: "0 9 * * * a\n0 9 * * * b\n0 9 * * * c", hours: "02:00-06:00", want: []string{"27 5 * * *", "57 4 * * *", "27 4 * * *"}},
		"chain":                  {text: "0 9 * * * a\n45 9 * * * b", hours: "02:00-06:00", want: []string{"42 4 * * *", "27 5 * * *"}, says: "in sequence with line 2"},
		"no chain on other days": {text: "0 9 * * 1 a\n45 9 * * 2 b", hours: "02:00-06:00", want: []string{"27 5 * * 1", "57 4 * * 2"}},
		"chain over midnight":    {text: "45 23 * * * a\n15 0 * * * b", hours: "02:00-06:00", want: []string{"stuck", "stuck"}},
		"order":                  {text: "0 9 * * * a\n0 5 * * * b", hours: "02:00-05:30", want: []string{"27 4 * * *", "keep"}, says: "changes places in the day with line 2"},
		"minutes":                {text: "0,20 9-10 1,15 * 7 a", hours: "02:00-06:00", want: []string{"0,20 4,5 1,15 * 7"}},
		"same date":              {text: "0 23 * * * a", hours: "00:00-02:00", want: []string{"27 1 * * *"}},
		"within":                 {text: "0 9 * * * a", hours: "02:00-06:00", change: func(o *Options) { o.Within = record.Some(3 * time.Hour) }, want: []string{"stuck"}},
		"by":                     {text: "0 9 * * * a", hours: "02:00-06:00", change: func(o *Options) { o.By = record.Some(180) }, want: []string{"57 2 * * *"}},
		"after":                  {text: "0 7 * * * a", hours: "22:00-06:00", change: func(o *Options) { o.After = record.Some(420) }, want: []string{"2 22 * * *"}},
		"overnight": {
			text: "0 7 * * * a", hours: "22:00-06:00", want: []string{"57 0 * * *"},
			change: func(o *Options) { o.After, o.By = record.Some(23*60), record.Some(60) },
		},
		"only":              {text: "0 9 * * * a\n45 9 * * * b", hours: "02:00-06:00", change: func(o *Options) { o.Only = []string{"b"} }, want: []string{"27 5 * * *"}},
		"clock changes":     {text: "CRON_TZ=America/New_York\n0 9 * * * a", zone: "America/New_York", hours: "00:00-03:00", want: []string{"57 0 * * *"}},
		"not on its days":   {text: "CRON_TZ=America/New_York\n0 9 * * 1-5 a", zone: "America/New_York", hours: "00:00-03:00", want: []string{"27 2 * * 1-5"}},
		"in a skipped hour": {text: "CRON_TZ=Europe/Berlin\n30 2 * * * a", hours: "00:00-06:00", want: []string{"keep"}, says: "Daylight saving"},
		"another day at home": {
			text: "on: {schedule: [{cron: '0 9 * * 1'}]}", hours: "16:00-18:00", want: []string{"2 16 * * 1"}, says: "that is 01:02 on the day after",
			change: func(o *Options) { o.Zone = time.FixedZone("Tokyo", 9*3600) },
		},
		"no time":   {text: "*/5 * * * * a\n0 9-17 * * * b\n@reboot c\n0 9 30 2 * d", hours: "02:00-06:00", want: []string{"all_day", "all_day", "no_set_time", "never"}},
		"suspended": {text: "{kind: CronJob, spec: {schedule: '0 9 * * *', suspend: true}}", hours: "02:00-06:00", want: []string{"suspended"}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.zone == "" {
				c.zone = "UTC"
			}
			o := halfPrice(t, c.zone, c.hours)
			if c.change != nil {
				c.change(&o)
			}
			r := run(t, c.text, world{}, o)
			wants(t, r, c.want...)
			says(t, r.Entries[0], c.says)
		})
	}
}
