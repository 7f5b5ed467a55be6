package forecast_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/insight/forecast"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/store"
)

const day = 24 * time.Hour

var (
	start = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	end   = start.Add(16 * day) // a Wednesday
)

// simulated peaks at 15:00 and is calmest at 03:00.
func simulated() []*record.Record {
	return slices.Collect(sim.History(sim.DefaultConfig(), sim.Traffic{Provider: "sim", Model: "m", PerHour: 40}, start, end))
}

func call(at time.Time, model string, outcome record.Outcome) *record.Record {
	result := record.Result{Model: model, Outcome: outcome, Timing: record.Timing{TotalMS: record.Some(900.0)}}
	return &record.Record{At: at, Source: record.Import, Operation: record.Generate, Result: result, Attempts: []record.Attempt{{Result: result}}}
}

func of(calls ...*record.Record) *source.Set { return source.Of(slices.Values(calls), store.Filter{}) }

// run also returns the result as JSON.
func run(t *testing.T, set *source.Set, o forecast.Options) (*forecast.Result, string) {
	t.Helper()
	o.Zone = time.UTC
	r, err := forecast.Run(t.Context(), set, o)
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	return r, string(text)
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %s in %.600s", part, text)
		}
	}
}

func TestRun_FindsTheBestAndWorstHours(t *testing.T) {
	calls := simulated()
	for metric, field := range map[record.Metric]string{record.Total: `"p95_ms":`, record.TokensPerS: `"p5":`} {
		r, text := run(t, of(calls...), forecast.Options{Metric: metric, Now: end})
		target := r.Targets[0]
		if best, worst := target.Best.At.Hour(), target.Worst.At.Hour(); best > 6 || worst < 12 || worst > 17 {
			t.Errorf("%s: got the best at %d and the worst at %d", metric, best, worst)
		}
		if len(target.Hours) != 24 || !target.Hours[0].At.Equal(end) || !target.Recent[47].At.Equal(end.Add(-time.Hour)) {
			t.Errorf("got %d hours from %v, after %v", len(target.Hours), target.Hours[0].At, target.Recent[47].At)
		}
		holds(t, text, field, `"simulated":true`, "Best at Wed")
	}
}

func TestRun_GivesAStoreTheSameAnswer(t *testing.T) {
	calls := simulated()
	db, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.Append(t.Context(), calls); err != nil {
		t.Fatal(err)
	}
	set, err := source.FromStore(t.Context(), db, store.Filter{}, 10)
	if err != nil {
		t.Fatal(err)
	}
	o := forecast.Options{Now: end.Add(400 * day)}
	got, _ := run(t, set, o)
	slices.Reverse(calls)
	want, _ := run(t, of(calls...), o)
	for i, w := range want.Targets[0].Hours {
		g := got.Targets[0].Hours[i]
		if !g.At.Equal(w.At) || math.Abs(g.P95MS.V/w.P95MS.V-1) > 0.04 || g.FailureRate != w.FailureRate {
			t.Errorf("at %v: got %v and %v, want %v and %v", w.At, g.P95MS, g.FailureRate, w.P95MS, w.FailureRate)
		}
	}
}

func TestRun_StartsNowUnlessTheCallsAreOld(t *testing.T) {
	last := end.Add(20 * time.Minute)
	for age, want := range map[time.Duration]time.Duration{time.Minute: 0, 5 * time.Hour: 5, 90 * day: 1, -3 * day: 1} {
		r, _ := run(t, of(call(last, "m", record.OK)), forecast.Options{Now: last.Add(age), Horizon: 90 * time.Minute})
		if !r.From.Equal(end.Add(want*time.Hour)) || len(r.Targets[0].Hours) != 2 {
			t.Errorf("%v after the last call: got %d hours from %v", age, len(r.Targets[0].Hours), r.From)
		}
	}
}

func TestRun_SaysWhatItCannotKnow(t *testing.T) {
	o := forecast.Options{Now: end.Add(time.Hour)}
	_, text := run(t, of(call(time.Time{}, "m", record.OK)), o)
	holds(t, text, `"targets":[]`, "There is no call", "for want of a time: 1 call")

	r, text := run(t, of(
		call(end, "new", record.OK), call(end, "down", record.Timeout),
		call(end, "mistyped", record.ClientError), call(end.Add(-50*day), "retired", record.OK),
	), o)
	if len(r.Targets) != 2 {
		t.Fatalf("got %d targets, want new and down", len(r.Targets))
	}
	holds(t, r.Targets[0].Summary, "only 1 sample on 1 day")
	holds(t, r.Targets[1].Summary, "No success has measured total", "Up to 100% of calls")
	holds(t, text, `"best":null`, `"p95_ms":null,"failure_rate":1`, `"requests":0,"p50_ms":null`)
}

func TestRun_JudgesEachAttempt(t *testing.T) {
	r := call(end, "second", record.OK)
	r.Attempts = append(call(end, "first", record.Overloaded).Attempts, r.Attempts...)
	o := forecast.Options{Now: end.Add(time.Hour)}
	got, _ := run(t, of(r), o)
	if first := got.Targets[1]; first.Model != "first" || first.Hours[0].FailureRate.V != 1 || got.Targets[0].Hours[0].FailureRate.V != 0 {
		t.Errorf("got %+v", got.Targets)
	}
	if got, _ = run(t, source.Of(slices.Values([]*record.Record{r}), store.Filter{Model: "second"}), o); len(got.Targets) != 1 {
		t.Errorf("got %d targets for one model", len(got.Targets))
	}
}

func TestRun_BoundsAFloodOfNames(t *testing.T) {
	var calls []*record.Record
	for i := range 1020 { // the old names must make way
		calls = append(calls, call(end.Add(-60*day*time.Duration(1-min(i/500, 1))), fmt.Sprint(i), record.OK))
	}
	r, _ := run(t, of(calls...), forecast.Options{Now: end.Add(time.Hour)})
	if holds(t, strings.Join(r.Notes, " "), "Left out: 20 calls"); len(r.Targets) != 500 {
		t.Errorf("got %d targets", len(r.Targets))
	}
}

func TestRun_CountsTheFailuresThatAnotherTargetMadeGood(t *testing.T) {
	rescued := call(end, "backup", record.OK)
	rescued.Attempts = append(call(end, "m", record.Overloaded).Attempts, rescued.Attempts...)
	calls := source.Of(slices.Values([]*record.Record{rescued, call(end, "m", record.OK)}), store.Filter{Model: "m"})
	got, text := run(t, calls, forecast.Options{Now: end.Add(time.Hour)})
	if len(got.Targets) != 1 || got.Targets[0].Hours[0].FailureRate.V != 0.5 {
		t.Errorf("want half of m's calls to fail, and got %.600s", text)
	}
}
