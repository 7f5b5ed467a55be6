package stability

import (
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/store"
)

var traffic = sim.Traffic{Route: "assistant", Provider: "sim", Model: "sim-chat", PerHour: 40}

// simulated is four weeks of traffic and probes.
func simulated(cfg sim.Config, t sim.Traffic) []*record.Record {
	calls := slices.Collect(sim.History(cfg, t, monday, at(28)))
	t.PerHour = 2
	return slices.AppendSeq(calls, sim.ProbeHistory(cfg, t, "tides", monday, at(28)))
}

func TestSimulator_BackupPoolFollowsLoad(t *testing.T) {
	for dialect, subject := range map[record.Dialect]Subject{record.Chat: Fingerprint, record.Messages: ServedModel} {
		calls := traffic
		calls.Dialect = dialect
		r := run(t, slices.Values(simulated(sim.DefaultConfig(), calls)), Options{})
		for _, s := range []Signal{signalOf(t, r.Targets[0], subject), signalOf(t, r.Probes[0], Answer)} {
			if s.Pattern != Alternates || len(following(s.Load)) != len(s.Load) || s.Load[0].HighHour.V < 14 || s.Load[0].HighHour.V > 16 {
				t.Errorf("%s: got %q", dialect, s.Findings)
			}
			if s.Subject != Answer && (!strings.HasSuffix(s.Tested, "backup") || s.Values[1].ByHour[3].V != 0 || s.Values[1].ByHour[15].V < 0.15) {
				t.Errorf("%s: got %+v", dialect, s.Values[1])
			}
		}
		for _, s := range r.Targets[0].Speeds {
			if s.Pattern != Steady || len(s.Changes) > 0 || s.Load[0].Verdict != Follows {
				t.Errorf("%s: the rhythm gave %q", dialect, s.Findings)
			}
		}
		if !r.Simulated {
			t.Error("it is not labelled simulated")
		}
		says(t, r.Notes, "Changed text alone is no regression")
		says(t, asked(r), "backup is commonest around 1", "other answers most often around 1", "What speed do you commit to")
	}
}

func TestSimulator_AnotherDialectIsNoOtherTier(t *testing.T) {
	before, after := traffic, traffic
	before.Dialect, after.Dialect, before.PerHour, after.PerHour = record.Messages, record.Chat, 4, 4
	calls := slices.Collect(sim.History(sim.DefaultConfig(), before, monday, at(7)))
	calls = slices.AppendSeq(calls, sim.History(sim.DefaultConfig(), after, at(7), at(14)))
	if s := signalOf(t, run(t, slices.Values(calls), Options{}).Targets[0], ServiceTier); s.Pattern != Steady {
		t.Errorf("got %q", s.Findings)
	}
}

func asked(r *Result) (all []string) {
	for _, q := range r.Questions {
		all = append(all, q.Question)
	}
	return all
}

func TestSimulator_SlowdownIsAStep(t *testing.T) {
	cfg := sim.DefaultConfig()
	cfg.Backup, cfg.Faults = 0, []sim.Fault{{Kind: sim.FaultSlow, Factor: 1.5, From: at(15.5).Sub(monday)}}
	r := run(t, slices.Values(simulated(cfg, traffic)), Options{})
	for _, s := range slices.Concat(r.Targets[0].Speeds, r.Probes[0].Speeds) {
		if !slices.Equal(kinds(s), []ChangeKind{Step}) {
			t.Fatalf("got %q", s.Findings)
		}
		c := s.Changes[0]
		if size := max(c.After/c.Before, c.Before/c.After); !c.Slower || math.Abs(size-1.5) > 0.1 || c.At.Sub(at(15.5)).Abs() > 3*time.Hour {
			t.Errorf("got %q", s.Findings)
		}
	}
	says(t, r.Probes[0].Findings, `The answer to probe "tides" was the same`)
	says(t, asked(r), "From 2026-03-17", "× slower")
}

func TestSpeed_KindsOfChange(t *testing.T) {
	for name, tt := range map[string]struct {
		world
		want []ChangeKind
	}{
		"a rhythm":            {world{slowdown: rhythm}, nil},
		"slow weekends":       {world{slowdown: func(t float64) float64 { return during(5, 7, 2)(math.Mod(t, 7)) }}, nil},
		"a bad afternoon":     {world{slowdown: during(9.5, 9.75, 10)}, nil},
		"two bad days":        {world{slowdown: during(9, 11, 3)}, []ChangeKind{Incident}},
		"a bad ten days":      {world{slowdown: during(9, 19, 2)}, []ChangeKind{Step, Step}},
		"faster":              {world{slowdown: during(16, 99, 0.5)}, []ChangeKind{Step}},
		"since yesterday":     {world{days: 25, slowdown: during(23, 99, 3)}, []ChangeKind{Recent}},
		"a trend":             {world{slowdown: trend}, []ChangeKind{Drift}},
		"larger prompts":      {world{promptSize: during(15, 99, 3)}, []ChangeKind{Mix}},
		"no prompt as before": {world{promptSize: during(15, 99, 100)}, []ChangeKind{Mix}},
	} {
		if s := tt.target(t).Speeds[0]; !slices.Equal(kinds(s), tt.want) {
			t.Errorf("%s: got %q, want %v", name, s.Findings, tt.want)
		}
	}
	if s := (world{days: 5}).target(t).Speeds[0]; s.Pattern != Unknown || s.Load[0].Verdict != TooFewDays || s.Load[0].PValue.Valid {
		t.Errorf("five days: got %+v", s)
	}
}

func TestSignal_SwitchesAndAlternation(t *testing.T) {
	from := func(start float64) func(float64) float64 {
		return func(t float64) float64 { return float64(oneIf(t >= start)) }
	}
	for name, tt := range map[string]struct {
		days        int
		fingerprint func(float64, *rand.Rand) string
		pattern     Pattern
		want        string
		at          float64
	}{
		"one value":      {28, either("a", "b", constant(0)), Steady, "", 0},
		"several":        {28, either("a", "b", constant(0.4)), Alternates, "", 0},
		"six hours":      {28, either("a", "b", func(t float64) float64 { return from(9.5)(t) - from(9.75)(t) }), Alternates, "", 0},
		"each weekend":   {28, either("a", "b", func(t float64) float64 { return from(5)(math.Mod(t, 7)) }), Alternates, "", 0},
		"a switch":       {28, either("a", "b", from(10.6)), Switched, "[a] [b] true;", 10.6},
		"with strays":    {28, either("a", "b", func(t float64) float64 { return 0.01 + 0.98*from(10.5)(t) }), Switched, "[a] [b] true;", 10.5},
		"and back":       {28, either("a", "b", func(t float64) float64 { return from(10.6)(t) - from(17)(t) }), Switched, "[a] [b] true;[b] [a] true;", 10.6},
		"this afternoon": {28, either("a", "b", from(27.6)), Switched, "[a] [b] false;", 27.6},
		"in a day's log": {1, either("a", "b", from(0.5)), Switched, "[a] [b] false;", 0.5},
		"a set for a set": {28, func(t float64, rng *rand.Rand) string {
			return []string{"a", "a", "b", "c", "c", "d"}[rng.IntN(3)+3*oneIf(t >= 14.5)]
		}, Switched, "[a b] [c d] true;", 14.5},
	} {
		s := world{days: tt.days, fingerprint: tt.fingerprint}.target(t).Signals[0]
		var got strings.Builder
		for _, w := range s.Switches {
			fmt.Fprintf(&got, "%v %v %v;", w.From, w.To, w.Lasting)
		}
		if s.Pattern != tt.pattern || got.String() != tt.want || got.String() != "" && s.Switches[0].At.Sub(at(tt.at)).Abs() > 15*time.Minute {
			t.Errorf("%s: got %s %s, and %q", name, s.Pattern, &got, s.Findings)
		}
	}
}

func TestSignal_SwitchUnderAPoolThatComesAndGoes(t *testing.T) {
	s := world{slowdown: rhythm, fingerprint: func(t float64, rng *rand.Rand) string {
		return either([]string{"old", "new"}[oneIf(t >= 12.25)], "pool", func(t float64) float64 { return peak(t) - 0.7 })(t, rng)
	}}.target(t).Signals[0]
	says(t, s.Findings, "switched from old to new on 2026-03-14 06:", "Beside these came pool", "The share of pool follows the hour", "slower hours", "busier hours")
}

func TestSignal_SlowValueDoesNotMakeItsOwnSlowHours(t *testing.T) {
	calls := edited(world{perHour: 4, fingerprint: either("a", "b", constant(0.2))}.calls(), func(r *record.Record) {
		r.FirstTokenMS.V *= 1 + 9*float64(oneIf(r.Fingerprint == "b"))
	})
	if s := run(t, calls, Options{}).Targets[0].Signals[0]; s.Load[1].Driver != SlowHours || s.Load[1].Verdict != NoSign {
		t.Errorf("got %q", s.Findings)
	}
}

func edited(calls iter.Seq[*record.Record], edit func(*record.Record)) iter.Seq[*record.Record] {
	return func(yield func(*record.Record) bool) {
		for r := range calls {
			copied := *r
			if edit(&copied); !yield(&copied) {
				return
			}
		}
	}
}

func TestProbes_StayApartInFilesAndStores(t *testing.T) {
	small := traffic
	small.PerHour = 8
	all := simulated(sim.DefaultConfig(), small)
	alone := run(t, sim.History(sim.DefaultConfig(), small, monday, at(28)), Options{})

	rand.New(rand.NewPCG(1, 1)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	passes := 0
	files := run(t, func(yield func(*record.Record) bool) { passes++; slices.Values(all)(yield) }, Options{})
	if passes != 1 || !reflect.DeepEqual(files.Targets, alone.Targets) || len(files.Probes) != 1 {
		t.Errorf("in %d passes, got %q with probes and %q without", passes, files.Targets[0].Findings, alone.Targets[0].Findings)
	}

	db, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.Append(t.Context(), all); err != nil {
		t.Fatal(err)
	}
	for f, want := range map[store.Filter][2]int{{}: {1, 1}, {Route: "assistant"}: {1, 1}, {Route: "other"}: {0, 0}, {Source: record.Probe}: {0, 1}} {
		set, err := source.FromStore(t.Context(), db, f, 1e6)
		if err != nil {
			t.Fatal(err)
		}
		r, err := Run(t.Context(), set, Options{})
		if err != nil || !reflect.DeepEqual(r.Targets, files.Targets[:want[0]]) || !reflect.DeepEqual(r.Probes, files.Probes[:want[1]]) {
			t.Errorf("%+v: the store and the files differ: %v", f, err)
		}
	}
}

func TestRun_HoursAreOnTheZonesClocks(t *testing.T) {
	zone, _ := time.LoadLocation("Asia/Kathmandu")
	w := world{fingerprint: either("a", "b", func(t float64) float64 { return peak(t) - 0.6 })}
	if l := run(t, w.calls(), Options{Zone: zone}).Targets[0].Signals[0].Load[0]; l.HighHour.V != 19 && l.HighHour.V != 20 {
		t.Errorf("14:00 UTC is put at %d:00", l.HighHour.V)
	}
}

func TestRun_OddCallsGiveCleanJSON(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	w := world{days: 10, perHour: 4, fingerprint: either("a", "b", constant(0.5))}
	for name, tt := range map[string]struct {
		edit func(*record.Record)
		want string
	}{
		"all failed":  {func(r *record.Record) { r.Outcome = record.Timeout }, "nothing to compare"},
		"no times":    {func(r *record.Record) { r.At = time.Time{} }, "the calls have no times"},
		"no names":    {func(r *record.Record) { r.Provider, r.Model = "", "" }, `"target":"(unnamed)"`},
		"only totals": {func(r *record.Record) { r.TotalMS, r.FirstTokenMS = r.FirstTokenMS, record.Opt[float64]{} }, "The total time is typically"},
		"one instant": {func(r *record.Record) { r.At = monday }, `"days":["2026-03-02"]`},
		"wild figures": {func(r *record.Record) {
			r.FirstTokenMS.V = []float64{0, -1, 1e-300, 1e300, math.NaN(), math.Inf(1)}[rng.IntN(6)]
		}, `"first_token"`},
		"all unlike": {func(r *record.Record) { r.Fingerprint = fmt.Sprint(rng.Uint64()) }, Others},
		"decades":    {func(r *record.Record) { r.At = time.Unix(rng.Int64N(4e9)-1e9, 0) }, `"fingerprint"`},
	} {
		data, err := json.Marshal(run(t, edited(w.calls(), tt.edit), Options{}))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, list := range []string{"notes", "targets", "probes", "promises", "questions", "findings", "days", "signals", "speeds", "values", "switches", "load", "changes", "by_day"} {
			if strings.Contains(string(data), `"`+list+`":null`) {
				t.Errorf("%s: %s is null", name, list)
			}
		}
		if !strings.Contains(string(data), tt.want) {
			t.Errorf("%s: %q is not in %.1500s", name, tt.want, data)
		}
	}
}

func TestRun_ThousandsOfModels(t *testing.T) {
	n := 0
	r := run(t, edited(world{}.calls(), func(r *record.Record) {
		if n++; n%10 != 1 {
			r.Model = fmt.Sprint("m", n)
		}
	}), Options{})
	if len(r.Targets) != maxHistories || r.Targets[0].Name != "p/m" {
		t.Errorf("got %d targets, the first %s", len(r.Targets), r.Targets[0].Name)
	}
	says(t, r.Notes, "busiest targets", "some were left out")
}

func TestThinner_KeepsTheSameCellsInAnyOrder(t *testing.T) {
	var early, late thinner
	var a, b timings
	early.halve()
	for h := range hour(1000) {
		early.add(&a, cell{h, 1}, 1, 1)
		late.add(&b, cell{999 - h, 1}, 1, 1)
	}
	if late.halve(); !reflect.DeepEqual(a, b) || late.cells < 450 || late.cells > 550 || b.all.rows != 1000 {
		t.Errorf("kept %d and %d of 1,000 cells", early.cells, late.cells)
	}
}

func TestSpeed_BlamesNoMixThatStayedTheSame(t *testing.T) {
	sawtooth := func(t float64) float64 { return math.Pow(4, math.Mod(t, 15)/15) }
	for seed := range uint64(5) {
		if s := (world{seed: seed, days: 45, perHour: 6, slowdown: sawtooth}).target(t).Speeds[0]; s.Pattern != Changed || slices.Contains(kinds(s), Mix) {
			t.Errorf("got %q", s.Findings)
		}
	}
}

func TestSummary_ClaimsNoMoreThanTheCallsReport(t *testing.T) {
	const unseen = "so a switch would not show"
	says(t, []string{run(t, world{days: 2}.calls(), Options{}).Summary}, "too little to tell", unseen)
	says(t, []string{run(t, world{}.calls(), Options{}).Summary}, unseen)
	reported := world{days: 2, fingerprint: either("a", "a", constant(0))}
	if got, want := run(t, reported.calls(), Options{}).Summary, "No switch was seen at 1 target, but a change of speed takes 8 days to find."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
