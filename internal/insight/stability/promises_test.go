package stability

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/store"
)

type promises = map[string]config.Promise

func TestPromises(t *testing.T) {
	stable, second := []string{config.Stable}, config.Duration(time.Second)
	after := func(days float64, edit func(*record.Record)) func(*record.Record) {
		return func(r *record.Record) {
			if !r.At.Before(at(days)) {
				edit(r)
			}
		}
	}
	renamed := after(3, func(r *record.Record) { r.Fingerprint = "fp_b" })
	for name, tt := range map[string]struct {
		promise config.Promise
		edit    func(*record.Record)
		verdict Verdict
		finding string
	}{
		"stable":         {config.Promise{Fingerprint: stable}, nil, Kept, "It held in all"},
		"switched":       {config.Promise{Fingerprint: stable}, renamed, Broken, "had fp_b on 7 of 10 days, first in the hour from 2026-03-05 00:00"},
		"both allowed":   {config.Promise{Fingerprint: []string{"FP_*"}}, renamed, Kept, ""},
		"never as named": {config.Promise{Fingerprint: []string{"fp_z"}}, nil, Broken, "(100%) had fp_a on 10 of 10 days"},
		"not reported":   {config.Promise{ServiceTier: stable}, nil, CannotTell, "No call reports its service tier"},
		"a few calls":    {config.Promise{Fingerprint: stable}, after(0.1, func(r *record.Record) { r.Fingerprint = "" }), CannotTell, "it takes 20"},
		"logged region":  {config.Promise{Region: []string{"eu"}}, func(r *record.Record) { r.Region = "eu" }, Kept, ""},
		"own region":     {config.Promise{Region: []string{"eu"}}, func(r *record.Record) { r.Region, r.Source = "eu", record.Live }, CannotTell, "your config"},
		"fast":           {config.Promise{MaxFirstToken: 2 * second}, nil, Kept, ""},
		"one bad day":    {config.Promise{MaxFirstToken: 2 * second, Percentile: 80}, after(9, func(r *record.Record) { r.FirstTokenMS.V *= 10 }), Broken, "on 1 of 10 days"},
		"silence": {config.Promise{MaxFirstToken: 2 * second}, after(9, func(r *record.Record) {
			r.Outcome, r.Stream, r.Timing = record.Timeout, true, record.Timing{TotalMS: record.Some(60_000.0)}
		}), Broken, "on 1 of 10 days"},
		"short deadlines": {config.Promise{MaxFirstToken: 2 * second}, after(9, func(r *record.Record) {
			r.Outcome, r.Stream, r.Timing = record.Deadline, true, record.Timing{TotalMS: record.Some(1500.0)}
		}), Kept, ""},
		"slow output": {config.Promise{MinTokensPerS: 50}, func(r *record.Record) { r.TokensPerS = record.Some(49.0) }, Broken, "(100%) missed it"},
		"no rate":     {config.Promise{MinTokensPerS: 50}, nil, CannotTell, "Only streamed calls"},
		"no probes":   {config.Promise{SameAnswers: new(true)}, nil, CannotTell, "No probe"},
	} {
		calls := world{days: 10, fingerprint: either("fp_a", "", constant(0))}.calls()
		if tt.edit != nil {
			calls = edited(calls, tt.edit)
		}
		r := run(t, calls, Options{Promises: promises{"p": tt.promise}})
		if len(r.Promises) != 1 || r.Promises[0].Verdict != tt.verdict {
			t.Fatalf("%s: got %+v, want %s", name, r.Promises, tt.verdict)
		}
		if says(t, []string{r.Promises[0].Finding}, tt.finding); tt.verdict == Broken {
			says(t, asked(r), "You promised")
		}
	}
}

func TestPromises_SpeedThatIsJustMetIsSeldomBlamed(t *testing.T) {
	broken := 0
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		c, limits := collector{}, tally{}
		for i := range 1400 {
			c.note(&limits, limit(rng.Float64() < 0.95), monday, hour(i/4), 1)
		}
		broken += oneIf(checkSpeed(FirstToken, &limits, "", 95, time.UTC).Verdict == Broken)
	}
	if broken > 6 {
		t.Errorf("broken in %d of 300 runs", broken)
	}
}

func TestPromises_TakeProbesAsEvidence(t *testing.T) {
	for backup, want := range map[float64]Verdict{0: Kept, 0.25: Broken} {
		cfg, calls := sim.DefaultConfig(), traffic
		cfg.Backup, calls.PerHour = backup, 0
		r := run(t, slices.Values(simulated(cfg, calls)), Options{Promises: promises{
			"sim/sim-chat": {Fingerprint: []string{config.Stable}, SameAnswers: new(true)}, "smi": {},
		}})
		if len(r.Promises) != 3 || r.Count(want) != 2 || !r.Promises[0].FromProbes || r.Promises[2].Target != "smi" || !r.Simulated {
			t.Errorf("a backup pool of %v: got %+v", backup, r.Promises)
		}
	}
}

func TestQuestions_FollowWhatWasNotSeen(t *testing.T) {
	r := run(t, edited(world{days: 10, fingerprint: either("a", "", constant(0))}.calls(), func(r *record.Record) {
		r.Model = []string{"m", "n"}[oneIf(r.At.Minute() > 40)]
	}), Options{})
	if q := r.Questions[0]; q.Target != "p/m and p/n" {
		t.Errorf("got %+v, want it asked once", q)
	}
	if says(t, asked(r), "no word from you on the served model, service tier or region", "no change in the fingerprint", "compared no answers"); len(r.Questions) != 3 {
		t.Errorf("got %q", asked(r))
	}
}

func TestPromises_AFilterKeepsTheSilencesThatAnotherTargetMadeGood(t *testing.T) {
	calls := edited(world{days: 10}.calls(), func(r *record.Record) {
		if !r.At.Before(at(9)) {
			silence := record.Result{Provider: r.Provider, Model: r.Model, Outcome: record.Timeout, Stream: true}
			silence.TotalMS, r.Provider = record.Some(60_000.0), "backup"
			r.Attempts = []record.Attempt{{Result: silence}, {Result: r.Result}}
		}
	})
	o := Options{Promises: promises{"p": {MaxFirstToken: config.Duration(2 * time.Second)}}}
	r, err := Run(t.Context(), source.Of(calls, store.Filter{Provider: "p"}), o)
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Targets) != 1 || len(r.Promises) != 1 || r.Promises[0].Verdict != Broken {
		t.Errorf("got %d targets, and %+v", len(r.Targets), r.Promises)
	}
}
