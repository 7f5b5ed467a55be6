package report

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

var noFilter store.Filter

func storeOf(t *testing.T, records []*record.Record) *store.Store {
	t.Helper()
	db := must(store.Open(t.Context(), t.TempDir()))(t)
	t.Cleanup(func() { db.Close() })
	return must(db, db.Append(t.Context(), records))(t)
}

func runStored(t *testing.T, db *store.Store, f store.Filter, budget int) *Result {
	t.Helper()
	return must(Run(t.Context(), must(source.FromStore(t.Context(), db, f, budget))(t), Options{}))(t)
}

// failingOver has half of the afternoon's calls time out at p/m, and go to another target.
func failingOver() []*record.Record {
	all := traffic(10, inRegion("eu"))
	for i, r := range all {
		if r.At.Hour()/6 == 2 && i%2 == 0 {
			r.Provider, r.Model, r.Region = "q", "spare", "us"
			r.Attempts[0].Outcome = record.Timeout
			r.Attempts = append(r.Attempts, record.Attempt{Kind: record.Retry, StartMS: 5000, Result: r.Result})
		}
	}
	return all
}

func TestStoreAndFilesAgree(t *testing.T) {
	all := slices.Concat(failingOver(), traffic(10, peaking(4, time.UTC), func(at time.Time, c *record.Result) {
		c.Model, c.Region = "n", []string{"eu", "us"}[at.Minute()/30]
	}))
	db := storeOf(t, all)
	for name, f := range map[string]store.Filter{
		"all": {}, "provider": {Provider: "p"}, "model": {Model: "m"}, "region": {Region: "eu"},
		"range": {Since: monday.AddDate(0, 0, 1), Until: monday.AddDate(0, 0, 9)},
	} {
		t.Run(name, func(t *testing.T) {
			files := must(Run(t.Context(), source.Of(slices.Values(all), f), Options{}))(t)
			stored := runStored(t, db, f, len(all))
			equal(t, "a rhythm of timeouts that another target made good", stored.Series[0].Verdict, rhythm.DailyRhythm)
			if string(must(json.Marshal(stored.Series))(t)) != string(must(json.Marshal(files.Series))(t)) {
				t.Errorf("the series differ. The store: %s\nThe files: %s", stored.Summary, files.Summary)
			}
		})
	}
}

func TestFilterThatMatchesNothingNamesWhatThereIs(t *testing.T) {
	all := slices.Concat(traffic(1), traffic(1, func(_ time.Time, c *record.Result) { c.Model = "z-ai/glm" }))
	f := store.Filter{Provider: "p", Model: "GLM", Region: "eu"}
	for _, r := range []*Result{must(Run(t.Context(), source.Of(slices.Values(all), f), Options{}))(t), runStored(t, storeOf(t, all), f, len(all))} {
		says(t, r, `No call has the model "GLM"; the data has "z-ai/glm" and "m".`, `No call has the region "eu"; the data names none.`)
		equal(t, "notes", len(r.Notes), 2)
	}
}

func TestSampledStoreCountsEveryCall(t *testing.T) {
	var all []*record.Record
	for _, region := range []string{"a", "b", "c"} {
		all = append(all, traffic(8, inRegion(region), peaking(15, time.UTC))...)
	}
	r := runStored(t, storeOf(t, all), noFilter, len(all)/3)
	equal(t, "sampled", r.Sampled, true)
	equal(t, "calls", r.Series[0].Requests, int64(len(all)))
	within(t, "size", r.Series[0].PeakToTrough.V, 1.85, 2.15)
}

func TestExpiredRecordsAreNamedAsTheCause(t *testing.T) {
	all := traffic(10, peaking(15, time.UTC))
	for _, r := range all {
		r.Source = record.Live
	}
	db := storeOf(t, all)
	must(db, db.Maintain(t.Context(), monday.AddDate(0, 0, 100), store.Retention{Records: 45 * 24 * time.Hour}))(t)
	r := runStored(t, db, noFilter, len(all))
	equal(t, "calls", r.Series[0].Requests, int64(len(all)))
	says(t, r, "Too little data", "The records of the oldest calls have expired")
}

func TestADeadlineIsNoFailureOfTheProvider(t *testing.T) {
	// Each afternoon half of the attempts are called off. Only silent ones say that the target is slow.
	for thinking, want := range map[record.Thinking]rhythm.Verdict{record.ShownThinking: rhythm.NoRhythm, "": rhythm.DailyRhythm} {
		all := traffic(21, func(at time.Time, c *record.Result) {
			if at.Hour()/6 == 2 && at.Minute() < 30 {
				c.Outcome, c.Thinking = record.Deadline, thinking
			}
		})
		for _, r := range []*Result{run(t, all, Options{}), runStored(t, storeOf(t, all), noFilter, 1e6)} {
			s := r.Series[0]
			equal(t, "errors, timeouts and abandoned", [3]int64{s.Errors, s.Timeouts, s.Abandoned}, [3]int64{0, 0, 21 * 12})
			equal(t, "verdict", s.Verdict, want)
		}
	}
}
