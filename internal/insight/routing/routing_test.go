package routing

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

func attempt(provider string, outcome record.Outcome, firstToken float64) record.Attempt {
	return record.Attempt{Result: record.Result{
		Provider: provider, Model: "m", Outcome: outcome, CostUSD: record.Some(0.01),
		Timing: record.Timing{FirstTokenMS: record.Some(firstToken)},
	}}
}

func TestRun_CountsWhereCallsWentAndWhy(t *testing.T) {
	kolkata := time.FixedZone("IST", 330*60)
	start := time.Date(2026, 3, 2, 0, 20, 0, 0, kolkata)
	var calls []*record.Record
	for hour := range 100 {
		choice, attempts := record.Preferred, []record.Attempt{attempt("a", record.OK, 200)}
		switch {
		case hour >= 90:
			choice, attempts = record.Failover, []record.Attempt{attempt("a", record.Overloaded, 1), attempt("b", record.OK, 800)}
		case hour >= 85:
			choice, attempts = record.Hedged, []record.Attempt{attempt("a", record.Cancelled, 1), attempt("b", record.OK, 800)}
		case hour == 0:
			attempts[0].Outcome = record.Truncated
		}
		calls = append(calls, &record.Record{
			ID: fmt.Sprint(hour), At: start.Add(time.Duration(hour) * time.Hour), Source: record.Live, Operation: record.Generate,
			Route: "r", Choice: choice, Result: attempts[len(attempts)-1].Result, Attempts: attempts,
		})
	}
	result, err := Run(t.Context(), source.Of(slices.Values(calls), store.Filter{}), kolkata)
	if err != nil {
		t.Fatal(err)
	}
	r := result.Routes[0]
	a, b := r.Targets[0], r.Targets[1]
	for what, pair := range map[string][2]any{
		"summary":  {r.Summary, "Of 100 calls, a/m served 84% and b/m served 15%. Another attempt saved 10, and 1 failed."},
		"extra":    {[2]any{r.ExtraAttempts, r.ExtraUSD}, [2]any{int64(15), 0.15}},
		"a":        {[2]int64{a.Attempts, a.Failures}, [2]int64{100, 11}},
		"axis":     {[2]any{r.Times[0].Format(time.TimeOnly), len(r.Times)}, [2]any{"00:00:00", 100}},
		"handover": {[4]int64{a.ServedOver[84], a.ServedOver[85], b.ServedOver[84], b.ServedOver[85]}, [4]int64{1, 0, 0, 1}},
		"waits":    {[2]any{a.WaitOver[95], b.WaitOver[95]}, [2]any{record.Opt[float64]{}, record.Some(800.0)}},
		"choices":  {[2]any{r.Choices[1].Choice, r.Choices[1].Requests}, [2]any{record.Failover, int64(10)}},
		"moves":    {[3]any{len(r.Moves), r.Moves[0].ID, r.Moves[4].ID}, [3]any{8, "99", "89"}},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s: got %v, want %v", what, pair[0], pair[1])
		}
	}
}

func TestRun_ADeadlineFailsTheCallAndNotItsTarget(t *testing.T) {
	a := attempt("a", record.Deadline, 200)
	call := &record.Record{At: time.Unix(1e9, 0), Source: record.Live, Operation: record.Generate, Route: "r", Result: a.Result, Attempts: []record.Attempt{a}}
	result, err := Run(t.Context(), source.Of(slices.Values([]*record.Record{call}), store.Filter{}), time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	if r := result.Routes[0]; r.Failed != 1 || r.Targets[0].Failures != 0 {
		t.Errorf("%d calls and %d attempts failed, want 1 and 0", r.Failed, r.Targets[0].Failures)
	}
}

func TestRun_NamesTheModelsOfALogWithNoProvider(t *testing.T) {
	var calls []*record.Record
	for _, model := range []string{"large", "large", "large", "small"} {
		a := attempt("", record.OK, 200)
		a.Model = model
		calls = append(calls, &record.Record{
			At: time.Unix(1e9, 0), Source: record.Import, Operation: record.Generate, Route: "r", Result: a.Result, Attempts: []record.Attempt{a},
		})
	}
	result, err := Run(t.Context(), source.Of(slices.Values(calls), store.Filter{}), time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := result.Routes[0].Summary, "Of 4 calls, large served 75% and small served 25%."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
