package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

func TestAppend_ReadsBackTheSame(t *testing.T) {
	want := newMaker(1).calls(3*pageRecords, monday, day)
	s := storeOf(t, want...)
	check(t, s.Maintain(t.Context(), monday.Add(day), usualRetention))

	if diff := cmp.Diff(want, collect(t, s.Records(t.Context(), RecordQuery{}))); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(want[7], must(s.Record(t.Context(), want[7].ID))(t)); diff != "" {
		t.Error(diff)
	}
	wantCalls(t, s, int64(len(want)))
}

func TestAppend_StoredIDAddsNothing(t *testing.T) {
	m := newMaker(1)
	all := m.calls(5*groupSize+3, monday, time.Hour)
	s := storeOf(t)
	for range 20 {
		// Any mix of old, new and repeated ids, in whole groups and the rest.
		batch := make([]*record.Record, 1+m.IntN(3*groupSize))
		for i := range batch {
			batch[i] = all[m.IntN(len(all))]
		}
		check(t, s.Append(t.Context(), batch))
	}
	check(t, s.Append(t.Context(), all))
	check(t, s.Append(t.Context(), all))
	wantCalls(t, s, int64(len(all)))
	wantSameFigures(t, figures(t, s), figures(t, storeOf(t, all...)))
}

func TestAppend_FirstOfTwoWithOneIDWins(t *testing.T) {
	records := newMaker(1).calls(groupSize, monday, time.Hour)
	records[9].ID, records[9].Route = records[2].ID, "second"
	s := storeOf(t, records...)
	if r := must(s.Record(t.Context(), records[2].ID))(t); r.Route == "second" {
		t.Error("the second was stored")
	}
	if n := sum(t, s, rollup.Requests, Filter{Route: "second"}).Count(); n != 0 {
		t.Error("the second was rolled up")
	}
	wantCalls(t, s, groupSize-1)
}

func TestAppend_RetryCountsOnceEvenAfterCompaction(t *testing.T) {
	s, b := storeOf(t), newBatch("node", newMaker(1).calls(50, monday, time.Hour))
	for range 2 {
		check(t, s.append(t.Context(), b, nil))
		check(t, s.append(t.Context(), b, nil))
		wantCalls(t, s, 50)
		check(t, s.Maintain(t.Context(), monday.Add(day), Retention{}))
	}
}

func TestAppend_InvalidRecordFailsTheWholeCall(t *testing.T) {
	m, s := newMaker(1), storeOf(t)
	for want, bad := range map[string]*record.Record{
		"is nil":      nil,
		"needs an id": {At: monday},
		"of 1 to 256": {At: monday, ID: strings.Repeat("x", 257)},
		"of UTF-8":    {At: monday, ID: "\xff"},
		"1970":        {ID: "no time"},
		"9999":        {ID: "milliseconds as seconds", At: time.Unix(monday.UnixMilli(), 0)},
		"over 1 MiB":  {ID: "large", At: monday, Reason: strings.Repeat("x", maxRecordBytes)},
	} {
		err := s.Append(t.Context(), append(m.calls(40, monday, time.Hour), bad))
		if e, ok := errors.AsType[*InvalidError](err); !ok || e.Index != 40 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want record 41 and %q", err, want)
		}
	}
	check(t, s.Append(t.Context(), []*record.Record{{ID: "just under", At: monday, Attempts: make([]record.Attempt, 1), Reason: strings.Repeat("x", maxRecordBytes-500)}}))
	wantCalls(t, s, 1)
}

func TestAppend_CancelledStoresNothing(t *testing.T) {
	s, records := storeOf(t), newMaker(1).calls(3*groupSize, monday, time.Hour)
	ctx, cancel := context.WithCancel(t.Context())
	halfway := newBatch("", slices.Insert(slices.Clone(records), 2*groupSize, nil))
	if err := s.append(ctx, halfway, func(*InvalidError) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it cancelled", err)
	}
	wantCalls(t, s, 0)
	check(t, s.Append(t.Context(), records))
	wantCalls(t, s, int64(len(records)))
}

func TestAppend_FullDiskLosesNothingOld(t *testing.T) {
	m := newMaker(1)
	s, more := storeOf(t, m.calls(10, monday, time.Hour)...), m.calls(500, monday, time.Hour)
	must(s.writes.ExecContext(t.Context(), `PRAGMA max_page_count = 20`))(t)
	if err := s.Append(t.Context(), more); err == nil || !strings.Contains(err.Error(), "full") {
		t.Errorf("got %v, want a full disk", err)
	}
	wantCalls(t, s, 10)
	must(s.writes.ExecContext(t.Context(), `PRAGMA max_page_count = 100000`))(t)
	check(t, s.Append(t.Context(), more))
	wantCalls(t, s, 510)
}

func TestAppend_TextStaysText(t *testing.T) {
	texts := []string{
		`'); DROP TABLE records; --`, `<script>alert("x")</script>`, "a\x00b", "a\x00c", "a", "%", "_", "?", "007", "7",
		"A", "a ", "line\r\nbreak\u2028", `\u0000\`, "模型 🙂", "2026-03-02 00:00:00", strings.Repeat("long", 1000),
	}
	m, s := newMaker(1), storeOf(t)
	var records []*record.Record
	for _, text := range texts {
		records = append(records, m.call(monday, func(r *record.Record) {
			r.ID, r.Route, r.Model, r.Error, r.Tags = rollup.Label(text), text, text, text, map[string]string{text: text}
		}))
	}
	check(t, s.Append(t.Context(), records))
	for i, text := range texts {
		f := Filter{Route: text, Model: text}
		if diff := cmp.Diff(records[i:i+1], collect(t, s.Records(t.Context(), RecordQuery{Filter: f}))); diff != "" {
			t.Errorf("%.20q: %s", text, diff)
		}
		if r := must(s.Record(t.Context(), records[i].ID))(t); r.Model != text {
			t.Errorf("%.20q came back as %.20q", text, r.Model)
		}
		if rows := collect(t, s.Rollups(t.Context(), rollup.Attempts, f)); len(rows) != 1 || rows[0].Model != rollup.Label(text) {
			t.Errorf("%.20q selects %d rows", text, len(rows))
		}
	}
}

func TestAppend_NameThatIsNotUTF8CanBeFiltered(t *testing.T) {
	s := storeOf(t, newMaker(1).call(monday, func(r *record.Record) { r.Model = "a\xff\xfeb" }))
	shown := collect(t, s.Records(t.Context(), RecordQuery{}))[0].Model
	f := Filter{Model: shown}
	if len(collect(t, s.Records(t.Context(), RecordQuery{Filter: f}))) != 1 || sum(t, s, rollup.Attempts, f).Count() != 1 {
		t.Errorf("%q does not select the call that shows it", shown)
	}
}

func TestAppend_LimitsSeriesAcrossProcessesAndRestarts(t *testing.T) {
	m, dir := newMaker(1), place(t)
	add := func(s *Store, n int, at time.Time) {
		check(t, s.Append(t.Context(), m.calls(n, at, time.Minute, func(r *record.Record) { r.Model = r.ID })))
	}
	a, b := openIn(t, dir), openIn(t, dir)
	add(a, 200, monday)
	add(b, 200, monday)
	add(a, 200, monday)
	check(t, a.Maintain(t.Context(), monday, Retention{}))
	add(a, 10, monday)
	add(openIn(t, dir), 10, monday)
	add(b, 10, monday.Add(rollup.Width))

	wantCalls(t, a, 630)
	if folded := sum(t, a, rollup.Attempts, Filter{Model: rollup.Other}).Count(); folded != 620-rollup.MaxSeries {
		t.Errorf("%d calls were folded, want %d", folded, 620-rollup.MaxSeries)
	}
}
