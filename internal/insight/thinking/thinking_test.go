package thinking

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

var (
	kolkata = time.FixedZone("IST", 330*60)
	ms      = record.Some[float64]
	count   = record.Some[int64]
)

type edit = func(*record.Record)

// calls returns streamed successes at 09:10 that thought for 1,000 tokens, as edits leave them.
func calls(n int, edits ...edit) (all []*record.Record) {
	for i := range n {
		r := &record.Record{ID: fmt.Sprint(i), At: time.Date(2026, 3, 2, 9, 10, i, 0, kolkata), Source: record.Live, Operation: record.Generate, Route: "r"}
		r.Provider, r.Model, r.Stream, r.Outcome, r.CostUSD = "p", "m", true, record.OK, ms(0.01)
		r.ThinkingTokens, r.FirstAnswerMS, r.TotalMS = count(1000), ms(6000), ms(8000)
		for _, e := range edits {
			e(r)
		}
		if r.Provider != "" {
			r.Attempts = append(r.Attempts, record.Attempt{Kind: record.First, Result: r.Result})
		}
		if r.Choice == record.Degraded {
			r.Attempts[len(r.Attempts)-1].Kind = record.Degrade
		}
		all = append(all, r)
	}
	return all
}

func due(r *record.Record)     { r.DeadlineMS = ms(10_000) }
func budget(tokens int64) edit { return func(r *record.Record) { r.ThinkingBudget = count(tokens) } }
func effort(level string) edit { return func(r *record.Record) { r.Effort = level } }
func ends(o record.Outcome) edit {
	return func(r *record.Record) { r.Outcome, r.FirstAnswerMS.Valid = o, false }
}

// after has the call as it stands end with o, and be followed by another attempt.
func after(o record.Outcome, choice record.Choice) edit {
	return func(r *record.Record) {
		first := record.Attempt{Kind: record.First, Result: r.Result}
		first.Outcome, first.FirstAnswerMS.Valid = o, false
		r.Attempts, r.Choice, r.ThinkingBudget, r.ThinkingTokens = []record.Attempt{first}, choice, count(0), count(0)
	}
}

func run(t *testing.T, groups ...[]*record.Record) *Result {
	t.Helper()
	r, err := Run(t.Context(), source.Of(slices.Values(slices.Concat(groups...)), store.Filter{}), kolkata)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// says checks the words of g. A phrase after "!" must be absent.
func says(t *testing.T, g *Group, phrases ...string) {
	t.Helper()
	text := g.Headline + "\n" + strings.Join(g.Notes, "\n")
	for _, phrase := range phrases {
		if phrase, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, phrase) == absent {
			t.Errorf("has %q is %v in:\n%s", phrase, absent, text)
		}
	}
}

func settings(g *Group) (rows []string) {
	for _, s := range g.Settings {
		rows = append(rows, fmt.Sprint(s.Name, ": ", s.Requests))
	}
	return rows
}

func TestRun_DeadlinesBySettingAndHour(t *testing.T) {
	untried := func(r *record.Record) { r.Provider = "" }
	r := run(t,
		calls(180, due, budget(1000)),
		calls(10, due, budget(1999), after(record.Deadline, record.Degraded), func(r *record.Record) { r.At = r.At.Add(6 * time.Hour) }),
		calls(4, due, budget(999), func(r *record.Record) { r.BeforeMS = ms(2001) }),
		calls(3, due, budget(2000), ends(record.Deadline)),
		calls(2, due, untried, ends(record.Rejected), func(r *record.Record) { r.Status = count(422) }),
		calls(1, due, untried, ends(record.Deadline), func(r *record.Record) { r.QueueMS = ms(700) }),
	)
	equal(t, "deadlines", r.Deadlines, Deadlines{"met": 180, "degraded": 10, "missed": 7, "failed": 0, "refused": 2, "shed": 1})
	equal(t, "settings", settings(r.Group), []string{"Budget 500–999: 4", "Budget 1,000–1,999: 190", "Budget 2,000–3,999: 3", "Not tried: 3"})
	equal(t, "hours", [2]int64{r.Hours[9].Requests, r.Hours[15].Deadlines[record.MetDegraded]}, [2]int64{190, 10})
	equal(t, "lengths, without those of degraded calls", r.ThinkingTokens, Spread{184, ms(1000), ms(1000)})
	equal(t, "queue", r.QueueMS, Spread{Samples: 1, P50: ms(700)})
	equal(t, "examples", [2]any{len(r.Examples), r.Examples[0].ID}, [2]any{7, "9"})
	says(t, r.Group, "Of 200 calls with a deadline, 95% finished in time, counting the 5% that were degraded.",
		"7 missed, 2 refused and 1 shed", "stands out: at 15:00, 100% were", "!No call was held")
}

func TestRun_WhatAbandonedThinkingCost(t *testing.T) {
	r := run(t,
		calls(1, due, after(record.Deadline, record.Degraded)), calls(2, due, ends(record.Deadline)),
		calls(3, after(record.Truncated, record.Failover)), calls(4, after(record.Cancelled, record.Hedged)),
		calls(5, ends(record.NoAnswer)), calls(5),
	)
	var got []string
	for _, c := range r.Causes {
		got = append(got, fmt.Sprint(c.Cause, " ", c.Loss))
	}
	equal(t, "causes", got, []string{
		"degraded 1,000 tokens ($0.010)", "deadline 2,000 tokens ($0.020)", "failed 3,000 tokens ($0.030)", "cancelled 4,000 tokens ($0.040)",
	})
	equal(t, "abandoned", r.Abandoned, Loss{Attempts: 10, Tokens: 10_000, CostUSD: 0.1})
	equal(t, "no answer", r.NoAnswer, Loss{Attempts: 5, Tokens: 5000, CostUSD: 0.05})

	unpriced := calls(1, ends(record.Timeout), func(r *record.Record) { r.CostUSD = record.Opt[float64]{} })
	says(t, run(t, unpriced).Group, "1,000 tokens (price unknown).")
	says(t, run(t, unpriced, calls(1, ends(record.Timeout))).Group, "2,000 tokens (at least $0.010).")
}

func TestRun_WithoutDeadlines(t *testing.T) {
	chat := func(r *record.Record) { r.ThinkingTokens, r.Thinking, r.Route = count(0), record.NoThinking, "chat" }
	r := run(t,
		calls(20, effort("high")),
		calls(2, effort("low"), func(r *record.Record) { r.Stream, r.Route, r.At = false, "", time.Time{} }),
		calls(1, effort("made up"), func(r *record.Record) { r.ThinkingTokens, r.Thinking = record.Opt[int64]{}, record.HiddenThinking }),
		calls(50, chat, func(r *record.Record) { r.QueueMS = ms(40) }),
	)
	equal(t, "settings", settings(r.Group), []string{"Effort low: 2", "Effort high: 20", "Another effort: 1"})
	equal(t, "a plain reply's wait", r.Settings[0].FirstAnswerMS, Spread{Samples: 2, P50: ms(8000)})
	equal(t, "routes", []string{r.Routes[0].Name, r.Routes[len(r.Routes)-1].Name}, []string{"r", "p/m"})
	says(t, r.Group, "In 23 calls that thought, the answer began after 6.0", "not reported for 1 call", "queued for 40 ms", "No call was held", "!stands out")
	says(t, run(t, calls(3, chat)).Group, "No call thought", "fills in")
}

func TestRun_RoutesAreBounded(t *testing.T) {
	r := run(t, calls(3*maxRoutes, func(r *record.Record) { r.Route = r.ID }))
	equal(t, "routes, and the calls of the rest", [2]int64{int64(len(r.Routes)), r.Routes[0].Requests}, [2]int64{maxRoutes + 1, 2 * maxRoutes})
}

func TestRun_TellsApartTheModelsOfALogWithNoProvider(t *testing.T) {
	logged := func(model string) edit {
		return func(r *record.Record) { r.Source, r.Route, r.Provider, r.Model = record.Import, "", "", model }
	}
	all := slices.Concat(calls(2, logged("large")), calls(1, logged("small")))
	r, err := Run(t.Context(), source.Of(slices.Values(all), store.Filter{}), kolkata)
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Routes) != 2 || r.Routes[0].Name != "large" || r.Routes[1].Name != "small" {
		t.Errorf("got %d groups, of which the first is %q", len(r.Routes), r.Routes[0].Name)
	}
}
