package advise

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// said is all the words of a result.
func said(r *Result) string { return fmt.Sprint(r.Headline, r.Notes, r.Advice, r.NoAdvice) }

func TestRun_SaysNoMoreThanTheCallsShow(t *testing.T) {
	leavesAt := func(ms float64) edit { return func(d draft) { d.fail(record.ClientGone, ms+20*d.Float64()) } }
	live := func(d draft) { d.Source = record.Live }
	down := failsWith(record.Overloaded, 503)
	quick := func(d draft) { d.times(d.about(200, 0.1), 2000); d.TokensPerS = record.Some(100.0) }
	for name, c := range map[string]struct {
		config    string
		records   []*record.Record
		want, not string
	}{
		"an hour's outage is no retirement": {"", traffic(1, 0.04, 200, down), "it may be an outage", "Replace"},
		"a refused key is none either":      {"", traffic(1, 3, 5, failsWith(record.ClientError, 401)), "Check the key for acme/large", "retired"},
		"a backup that has just died": {
			"", slices.Concat(traffic(1, 14, 10, peaksAt(15)), traffic(2, 14, 10, at("bolt", "large"), peaksAt(3), from(12.5, down))),
			"Replace bolt/large", "up with bolt",
		},
		"a quick model that has died": {
			"", slices.Concat(hopsThenAnswers(0), traffic(3, 1, 8, at("bolt", "small"), quick, from(0.5, down))), "no other model has been seen", "Send the first hop",
		},
		"a dearer backup": {
			"", slices.Concat(traffic(1, 7, 20, peaksAt(15)), traffic(2, 7, 20, at("openai", "gpt-5"), peaksAt(3))), "the calls that move would have cost $", "",
		},
		"a batch that would lose a warm cache": {
			"", traffic(1, 4, 5, at("openai", "m"), plain, during(2, 1), func(d draft) { d.tokens(20_000, 10); d.CachedTokens = record.Some[int64](19_900) }),
			"its cache saves more", "in batches",
		},
		"one impatient client": {
			"", traffic(1, 1, 40, plain, func(d draft) { d.TotalMS.V = d.about(15_000, 0.3) }, sometimes(30, leavesAt(10_000))),
			"up to 3", " to 8",
		},
		"a limit on silence that also cuts streams in their course": {
			"", traffic(1, 1, 20, func(d draft) {
				if hour := d.At.Hour(); hour < 3 {
					d.fail(record.ClientGone, 30_000)
				} else if hour == 3 {
					d.fail(record.ClientGone, 40_000)
					d.FirstTokenMS, d.MaxGapMS = record.Some(500.0), record.Some(30_000.0)
				}
			}), "up to 86 of 86", "", // of which 72 broke off alike
		},
		"a provider that cuts its own streams": {
			"", traffic(1, 1, 20, live, sometimes(20, func(d draft) { d.fail(record.Truncated, 30_000) })), "has no calls that break off", "keepalive:",
		},
		"calls that break off in spite of keepalives": {
			"routes: {chat: {targets: [acme/large], keepalive: 5s}}", traffic(1, 1, 20, sometimes(20, leavesAt(30_000))), "broke off after 30s", "stays within",
		},
		"a new route in an old history": {
			"routes: {chat: {targets: [bolt/new], slo: {first_answer: 300ms}}}",
			slices.Concat(traffic(1, 30, 1), traffic(2, 1, 20, at("bolt", "new"), func(d draft) { d.At = d.At.Add(29 * day) })), "Set limits for chat", "",
		},
		"a log with only providers":           {"", traffic(1, 14, 8, at("acme", ""), peaksAt(9)), "[acme/MODEL, OTHER_PROVIDER/MODEL]", ""},
		"too few days for a rhythm":           {"", traffic(1, 3, 20, peaksAt(9)), "too few days", "no slow hours"},
		"the days of a nightly job":           {"", traffic(1, 4, 5, at("openai", "m"), plain, during(2, 1)), "over 4 days", ""},
		"a log with no models":                {"", traffic(1, 2, 20, at("", "")), "--rename =NAME", "too early"},
		"a call from next year":               {"", slices.Concat(traffic(1, 2, 20), traffic(2, 1, 0.2, at("bolt", "m"), func(d draft) { d.At = d.At.AddDate(1, 0, 0) })), "Mar 2027", "too early"},
		"a price for a log with no providers": {"", traffic(1, 2, 20, at("", "large")), "support no change", "known price"},
		"a few calls with no count of output": {
			"", traffic(1, 1, 100, behindPrefix(func(d draft) string { return d.ID }), sometimes(200, func(d draft) { d.OutputTokens.Valid = false })), "off a cost of $", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := said(adviseOn(t, c.config, store.Filter{}, c.records)); !strings.Contains(got, c.want) || c.not != "" && strings.Contains(got, c.not) {
				t.Errorf("want %q and not %q in:\n%s", c.want, c.not, got)
			}
		})
	}
}

func TestRun_ABusyModelDoesNotCrowdOutTheOneAskedAbout(t *testing.T) {
	const seconds = 8 * 24 * 3600
	quiet, busy := traffic(1, 8, 1, at("bolt", "small")), *traffic(2, 1, 1)[0]
	all := func(yield func(*record.Record) bool) {
		for s := 0; s < seconds; s += 5 {
			busy.At = monday.Add(time.Duration(s)*time.Second + time.Millisecond)
			yield(&busy)
		}
		for _, r := range quiet {
			yield(r)
		}
	}
	f := store.Filter{Model: "small"}
	r, err := Run(t.Context(), source.Of(all, f), Options{Config: parse(t, ""), Zone: time.UTC, Asked: f})
	if want := fmt.Sprintf("These %d calls over 8 days support no change.", len(quiet)); err != nil || r.Headline != want {
		t.Errorf("got %q and %v, want %q", r.Headline, err, want)
	}
}

// stored puts records in a store, and returns a way to advise on a sample of it.
func stored(t *testing.T, records []*record.Record) func(f store.Filter, budget int) *Result {
	db, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	for _, r := range records {
		r.Attempts = []record.Attempt{{Kind: record.First, Result: r.Result}}
	}
	if err := db.Append(t.Context(), records); err != nil {
		t.Fatal(err)
	}
	return func(f store.Filter, budget int) *Result {
		calls, err := source.FromStore(t.Context(), db, f, budget)
		if err != nil {
			t.Fatal(err)
		}
		r, err := Run(t.Context(), calls, Options{Config: parse(t, ""), Zone: time.UTC, Asked: f})
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
}

func TestRun_SamplesAStoreApartForTheCallsAskedAbout(t *testing.T) {
	quiet := traffic(1, 1, 6, at("bolt", "small"))
	r := stored(t, slices.Concat(quiet, traffic(2, 1, 100)))(store.Filter{Model: "small"}, 200)
	if want := fmt.Sprintf("These %d calls support no change.", len(quiet)); r.Headline != want {
		t.Errorf("got %q, want %q", r.Headline, want)
	}
}

func TestRun_AFilterLeavesAsMuchEvidenceOfABackup(t *testing.T) {
	seldomAlike := func(d draft) {
		if d.IntN(12) > 0 {
			d.tokens(100_000, 200)
		}
	}
	records := slices.Concat(traffic(1, 7, 12, peaksAt(15)), traffic(2, 7, 16, at("bolt", "large"), peaksAt(3), seldomAlike))
	advise, f := stored(t, records), store.Filter{Provider: "acme"}
	const twoOfEach = 7 * 96 * 2 * 2 // in a quarter-hour
	contains(t, said(advise(store.Filter{}, twoOfEach)), "In a replay")
	contains(t, said(advise(f, twoOfEach)), "In a replay")
	contains(t, said(advise(f, twoOfEach/2)), "No other target got like calls at the same times in the sample")
}
