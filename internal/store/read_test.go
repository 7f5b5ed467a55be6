package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

func ids(records []*record.Record) (ids []string) {
	for _, r := range records {
		ids = append(ids, r.ID)
	}
	return ids
}

func pick[T any](m *maker, from ...T) T { return from[m.IntN(len(from))] }

func TestRecords_AgreeWithAPlainSearch(t *testing.T) {
	m := newMaker(1)
	quarter := func() time.Time { return monday.Add(time.Duration(m.IntN(3)) * rollup.Width) }
	all := make([]*record.Record, 3*pageRecords)
	for i := range all {
		// Out of order, and with runs of one time that cross pages.
		all[i] = &record.Record{
			ID: strings.Repeat("x", i%9) + m.call(monday).ID, At: quarter(), Source: pick(m, record.Live, record.Import, record.Probe),
			Simulated: m.IntN(2) == 0, Route: pick(m, "a", "b"), Operation: pick(m, record.Generate, record.Embed),
			Result: record.Result{
				Provider: pick(m, "c", "d"), Model: pick(m, "e", "f"), Region: pick(m, "g", "h"),
				Cache: pick(m, record.Warm, record.Cold), Outcome: pick(m, record.OK, record.Timeout),
			},
		}
		all[i].Attempts = []record.Attempt{{Result: all[i].Result}}
	}
	s := storeOf(t, all...)
	slices.SortStableFunc(all, func(a, b *record.Record) int { return a.At.Compare(b.At) })

	type match = func(*record.Record) bool
	second := monday.Add(rollup.Width)
	for _, c := range []struct {
		q    RecordQuery
		want match
	}{
		{RecordQuery{}, func(*record.Record) bool { return true }},
		{RecordQuery{Outcome: record.Timeout}, func(r *record.Record) bool { return r.Outcome == record.Timeout }},
		{RecordQuery{Filter: Filter{Since: second}}, func(r *record.Record) bool { return !r.At.Before(second) }},
		{RecordQuery{Filter: Filter{Until: second}}, func(r *record.Record) bool { return r.At.Before(second) }},
		{RecordQuery{Filter: Filter{Route: "a", Provider: "d"}}, func(r *record.Record) bool { return r.Route == "a" && r.Provider == "d" }},
		{RecordQuery{Filter: Filter{Model: "e", Region: "h"}}, func(r *record.Record) bool { return r.Model == "e" && r.Region == "h" }},
		{RecordQuery{Filter: Filter{Source: record.Import}}, func(r *record.Record) bool { return r.Source == record.Import }},
		{RecordQuery{Filter: Filter{Source: record.Probe, Cache: record.Cold}}, func(r *record.Record) bool { return r.Source == record.Probe && r.Cache == record.Cold }},
		{RecordQuery{Filter: Filter{Operation: record.Embed, Simulated: record.Some(false)}}, func(r *record.Record) bool { return r.Operation == record.Embed && !r.Simulated }},
	} {
		want := ids(slices.DeleteFunc(slices.Clone(all), func(r *record.Record) bool { return !c.want(r) }))
		if n := sum(t, s, rollup.Attempts, c.q.Filter).Count(); c.q.Outcome == "" && n != int64(len(want)) {
			t.Errorf("%+v: rollups have %d calls, want %d", c.q, n, len(want))
		}
		for _, c.q.NewestFirst = range []bool{false, true} {
			if c.q.NewestFirst {
				slices.Reverse(want)
			}
			for _, c.q.Limit = range []int{0, 7} {
				want := want
				if c.q.Limit > 0 {
					want = want[:c.q.Limit]
				}
				if got := ids(collect(t, s.Records(t.Context(), c.q))); !slices.Equal(got, want) {
					t.Errorf("%+v: got %d records, want %d; or their order differs", c.q, len(got), len(want))
				}
			}
		}
	}
}

func TestRecords_PagesAreFoundByTheIndex(t *testing.T) {
	s := storeOf(t)
	for _, newestFirst := range []bool{false, true} {
		p := newPager(&RecordQuery{NewestFirst: newestFirst, Filter: Filter{Model: "m"}}, false, 1)
		rows := must(s.reads.QueryContext(t.Context(), "EXPLAIN QUERY PLAN "+p.query, p.args...))(t)
		defer rows.Close()
		for rows.Next() {
			var step string
			check(t, rows.Scan(new(int), new(int), new(int), &step))
			if !strings.Contains(step, "records_by_time (imported=? AND ") || !strings.Contains(step, ">") || !strings.Contains(step, "<") {
				t.Errorf("the plan has %q", step)
			}
			t.Log(step)
		}
		check(t, rows.Err())
	}
}

func TestScans_HoldNothingWhileTheCallerDawdles(t *testing.T) {
	m := newMaker(1)
	const n = pageRecords + 10
	s := storeOf(t, m.calls(n, monday, day)...)
	dawdle := func() {
		check(t, s.Append(t.Context(), m.calls(5, monday.Add(day), time.Minute)))
		var blocked int
		check(t, s.writes.QueryRowContext(t.Context(), `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&blocked, new(int), new(int)))
		if blocked != 0 {
			t.Error("the scan keeps the log from being emptied")
		}
	}
	seen := 0
	for _, err := range s.Records(t.Context(), RecordQuery{}) {
		check(t, err)
		if seen++; seen == 1 {
			dawdle()
		}
	}
	if seen != n {
		t.Errorf("saw %d records, want the %d that were there at the start", seen, n)
	}
	for _, err := range s.Rollups(t.Context(), rollup.Attempts, Filter{}) {
		check(t, err)
		dawdle()
		break
	}
}

func TestRollups_CompactionBetweenPagesChangesNothing(t *testing.T) {
	m, s := newMaker(1), storeOf(t)
	long := func(r *record.Record) { r.Route, r.Model = strings.Repeat("r", 256), strings.Repeat(r.ID, 9)[:256] }
	const batches, size = 5, 900 // of 1,000-byte entries: several pages
	for range batches {
		check(t, s.Append(t.Context(), m.calls(size, monday, 10*rollup.Width, long)))
	}
	var bytes int
	for _, b := range collect(t, s.blocks(t.Context(), rollup.Attempts, spanOfAll, false)) {
		bytes += len(b.Data)
	}
	if bytes < 2*pageBytes {
		t.Fatalf("%d bytes are too few for this test", bytes)
	}
	var seen int64
	for row, err := range s.Rollups(t.Context(), rollup.Attempts, Filter{}) {
		if check(t, err); seen == 0 {
			check(t, s.Maintain(t.Context(), monday, Retention{}))
		}
		seen += row.Count()
	}
	if keys := must(s.Series(t.Context(), time.Time{}, time.Time{}))(t); seen != batches*size || len(keys) != batches*size {
		t.Errorf("saw %d calls and %d series, want %d", seen, len(keys), batches*size)
	}
}

func TestRollups_LocalDaysSumExactly(t *testing.T) {
	from := time.Date(2026, 3, 6, 0, 0, 0, 0, time.UTC) // Los Angeles has a 23-hour day on the 8th
	all := newMaker(1).calls(1500, from, 4*day)
	s := storeOf(t, all...)
	for _, name := range []string{"Asia/Kolkata", "Asia/Kathmandu", "America/Los_Angeles"} {
		zone := must(time.LoadLocation(name))(t)
		for date := 5; date <= 10; date++ {
			var want int64
			for _, r := range all {
				if r.At.In(zone).Day() == date {
					want++
				}
			}
			midnight := time.Date(2026, 3, date, 0, 0, 0, 0, zone)
			if got := sum(t, s, rollup.Requests, Filter{Since: midnight, Until: midnight.AddDate(0, 0, 1)}).Count(); got != want {
				t.Errorf("%s, March %d: %d calls, want %d", name, date, got, want)
			}
		}
	}
}

func TestRollups_QuarterIsInARangeIfItsStartIs(t *testing.T) {
	s := storeOf(t, newMaker(1).call(monday.Add(10*time.Minute)))
	for f, want := range map[Filter]int{
		{Since: monday}: 1, {Since: monday.Add(1)}: 0,
		{Until: monday}: 0, {Until: monday.Add(1)}: 1,
		{Since: monday, Until: monday.Add(-day)}: 0,
	} {
		got := []int{
			len(collect(t, s.Rollups(t.Context(), rollup.Attempts, f))),
			len(collect(t, s.Counters(t.Context(), rollup.ByKey, f.Since, f.Until))),
			len(must(s.Series(t.Context(), f.Since, f.Until))(t)),
		}
		if !slices.Equal(got, []int{want, want, want}) {
			t.Errorf("from %v to %v: %v rows, counters and series, want %d of each", f.Since, f.Until, got, want)
		}
	}
}

func lastError[T any](seq func(func(T, error) bool)) (last error) {
	for _, last = range seq { //nolint:revive // the assignment is the work
	}
	return last
}

func TestReads_SayWhatIsWrong(t *testing.T) {
	s := storeOf(t, newMaker(1).call(monday))
	if _, err := s.Record(t.Context(), "nothing"); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v, want %v", err, ErrNotFound)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	must(s.writes.ExecContext(t.Context(), `UPDATE records SET record = '{'; UPDATE rollups SET data = x''`))(t)
	for want, err := range map[string]error{
		"only attempts":                    lastError(s.Rollups(t.Context(), rollup.Requests, Filter{Region: "eu"})),
		`no rollup of "counters"`:          lastError(s.Rollups(t.Context(), rollup.Counters, Filter{})),
		"read records: context canceled":   lastError(s.Records(ended, RecordQuery{})),
		"read rollups: context canceled":   lastError(s.Rollups(ended, rollup.Attempts, Filter{})),
		"damaged record (seq 1)":           lastError(s.Records(t.Context(), RecordQuery{})),
		"attempts of 2026-03-02T00:00:00Z": lastError(s.Rollups(t.Context(), rollup.Attempts, Filter{})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
