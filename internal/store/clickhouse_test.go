package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/address"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store/ch"
)

// onlyClickHouse holds of any engine.
var onlyClickHouse = []func(*testing.T){
	testSameAsSQLite, testReplicasStartTogether, testOthersTablesAreRefusedUntouched,
	testHalfWrittenBatchCountsOnce, testImportsTogetherCountOnce, testStaleMergeHidesNothing,
	testJobEndsWhileRecordsAreAway, testExpiryDropsWholePartitions, testDamageIsNamed,
	testHistoryMovesInAndOut, testFailedCopyLeavesNothing, testBackupLeavesHistoryOut, testManualsQueriesRun,
	testClickHouseFormat1OpensWhole, testOldQuartersAreCompactedDaily,
}

// A faulty engine lets a test stand in for its inserts.
type faulty struct {
	ch.Engine
	insert func(columns []any, send func([]any) error) error
}

func (f *faulty) Insert(ctx context.Context, statement string, columns []any) error {
	send := func(columns []any) error { return f.Engine.Insert(ctx, statement, columns) }
	if f.insert == nil {
		return send(columns)
	}
	return f.insert(columns, send)
}

// openFaulty returns a store that sends its outbox only when asked.
func openFaulty(t *testing.T, where string) (*Store, *faulty) {
	s := openIn(t, where)
	c := s.clickHouse
	c.outbox.close()
	f := &faulty{Engine: must(dialClickHouse(c.db.Location))(t)}
	check(t, c.db.Close())
	c.db = ch.New(c.db.Location, f, true)
	return s, f
}

// execIn runs a statement, with the name of a store's database for each $.
func execIn(t *testing.T, where, statement string) {
	t.Helper()
	engine, database := engineOf(t, where)
	check(t, engine.Exec(t.Context(), strings.ReplaceAll(statement, "$", database)))
}

func engineOf(t *testing.T, where string) (_ ch.Engine, database string) {
	at := must(ch.Parse(whole(where).Records))(t)
	engine := must(dialClickHouse(at))(t)
	t.Cleanup(func() { check(t, engine.Close()) })
	return engine, at.Name[strings.LastIndexByte(at.Name, '/')+1:]
}

func countIn(t *testing.T, where, query string) (n int64) {
	t.Helper()
	engine, database := engineOf(t, where)
	check(t, engine.Query(t.Context(), "SELECT toInt64(count()) FROM ("+strings.ReplaceAll(query, "$", database)+")", []any{&n}, func() bool { return true }))
	return n
}

func testOthersTablesAreRefusedUntouched(t *testing.T) {
	for table, want := range map[string]string{"hourgate_format": "newer version", "records": "another program's"} {
		where := place(t)
		execIn(t, where, `CREATE DATABASE $`)
		execIn(t, where, `CREATE TABLE $.`+table+` ENGINE = MergeTree() ORDER BY version AS SELECT toInt64(2) AS version`)
		s := openIn(t, where)
		_, serving := OpenToServe(t.Context(), whole(where))
		for _, err := range []error{
			serving, s.Append(t.Context(), newMaker(1).calls(1, monday, day)), s.Maintain(t.Context(), monday, usualRetention),
			lastError(s.Records(t.Context(), RecordQuery{})),
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		if countIn(t, where, `SELECT name FROM system.tables WHERE database = '$'`) != 1 || countIn(t, where, `SELECT version FROM $.`+table) != 1 {
			t.Errorf("the database with %s was changed", table)
		}
	}
}

// rowsOf cuts the columns of an insert, in which records precede rollups.
func rowsOf(columns []any, from, to int) (cut []any) {
	for _, c := range columns {
		v := reflect.ValueOf(c)
		cut = append(cut, v.Slice(from, min(to, v.Len())).Interface())
	}
	return cut
}

func testHalfWrittenBatchCountsOnce(t *testing.T) {
	const size = 20
	m, where := newMaker(1), place(t)
	s, engine := openFaulty(t, where)
	other := openIn(t, where)
	var all []*record.Record
	// Of the insert there arrive some records, all of them, some rollups, all of those, and everything.
	for _, part := range [][2]int{{0, 7}, {0, size}, {size + 1, size + 3}, {size, 99}, {0, 99}} {
		live, imports := newBatch("node", m.calls(size, monday, 2*rollup.Width)), m.calls(size, monday, 2*rollup.Width, imported)
		all = append(append(all, live.records...), imports...)
		engine.insert = func(columns []any, send func([]any) error) error {
			check(t, send(rowsOf(columns, part[0], part[1])))
			return ch.ErrInDoubt
		}
		if err := s.Append(t.Context(), imports); err == nil {
			t.Fatal("an import that was cut off succeeded")
		}
		_ = s.append(t.Context(), live, nil) // as the next shows
		engine.insert = func([]any, func([]any) error) error { return errors.New("refused") }
		if err := s.append(t.Context(), live, nil); !errors.Is(err, ch.ErrInDoubt) {
			t.Fatalf("got %v, want the batch to stay in doubt", err)
		}
		engine.insert = nil
		check(t, other.Maintain(t.Context(), monday, Retention{})) // which finishes the import, and compacts
		check(t, s.append(t.Context(), live, nil))
		if added := must(s.AppendNew(t.Context(), imports))(t); added != 0 {
			t.Errorf("a second import added %d", added)
		}
		wantCalls(t, s, int64(len(all)))
	}
	wantSameFigures(t, figures(t, s), figures(t, sqliteOf(t, all)))
}

func sqliteOf(t *testing.T, records []*record.Record) *Store {
	s := openIn(t, t.TempDir())
	check(t, s.Append(t.Context(), records))
	return s
}

func testImportsTogetherCountOnce(t *testing.T) {
	where, all := place(t), newMaker(1).calls(90, monday, time.Hour, imported)
	var importing sync.WaitGroup
	for i := range 3 {
		s := openIn(t, where)
		importing.Go(func() {
			for part := range 3 {
				if err := s.Append(t.Context(), all[min(89, 30*part+10*i):min(90, 30*part+30+10*i)]); err != nil {
					t.Error(err)
				}
			}
		})
	}
	importing.Wait()
	s := openIn(t, where)
	wantCalls(t, s, 90)
	wantSameFigures(t, figures(t, s), figures(t, sqliteOf(t, all)))
}

func testStaleMergeHidesNothing(t *testing.T) {
	m, where := newMaker(1), place(t)
	slow, engine := openFaulty(t, where)
	quick, calls := openIn(t, where), int64(0)
	add := func(s *Store) {
		check(t, s.append(t.Context(), newBatch("", m.calls(10, monday, time.Minute)), nil))
		calls += 10
	}
	add(slow)
	add(quick)
	// Between one's reading and its writing, the other adds calls and compacts, and later only adds.
	engine.insert = func(columns []any, send func([]any) error) error {
		if add(quick); calls == 30 {
			check(t, quick.Maintain(t.Context(), monday, Retention{}))
			add(quick)
		}
		return send(columns)
	}
	check(t, slow.Maintain(t.Context(), monday, Retention{}))
	wantCalls(t, quick, calls)
	check(t, quick.Maintain(t.Context(), monday, Retention{}))
	wantCalls(t, quick, calls)
	wantCompacted(t, quick)
}

func testOldQuartersAreCompactedDaily(t *testing.T) {
	m, where := newMaker(1), place(t)
	s, other := openIn(t, where), openIn(t, where)
	check(t, s.Maintain(t.Context(), monday, Retention{}))
	for _, writer := range []*Store{s, other} {
		check(t, writer.append(t.Context(), newBatch("", []*record.Record{m.call(monday.Add(-9 * day)), m.call(monday)}), nil))
	}
	for i, after := range []time.Duration{time.Minute, day} {
		check(t, s.Maintain(t.Context(), monday.Add(after), Retention{}))
		if n := countIn(t, where, `SELECT DISTINCT quarter FROM $.rollups WHERE merged = 1`); n != int64(i+1) {
			t.Errorf("after %v, %d quarter-hours are compacted, want %d", after, n, i+1)
		}
		wantCalls(t, s, 4)
	}
}

func testJobEndsWhileRecordsAreAway(t *testing.T) {
	m, where := newMaker(1), place(t)
	s, engine := openFaulty(t, where)
	engine.insert = func([]any, func([]any) error) error { return errors.New("away") }
	end := func(s *Store, id string) *Verdict {
		addWaiting(t, s, id, testQueue, monday)
		v := &Verdict{Job: must(s.Claim(testQueue, 1, leaseOf("me", 0)))(t)[0], Record: m.call(monday)}
		v.Job.State = JobDone
		check(t, s.Conclude("me", v, monday))
		if !v.Applied || !v.Recorded || must(s.UnendedJobs(t.Context()))(t) != 0 {
			t.Fatalf("the job has not ended with its record: %+v", v)
		}
		return v
	}
	v := end(s, "first")
	if err := s.Maintain(t.Context(), monday, Retention{}); err == nil || !strings.Contains(err.Error(), "away") {
		t.Errorf("got %v, want to hear that the record waits", err)
	}
	other := openIn(t, where)
	check(t, other.Maintain(t.Context(), monday, Retention{}))
	must(other.Record(t.Context(), v.Record.ID))(t)
	if check(t, s.Conclude("me", v, monday)); v.Applied || v.Recorded {
		t.Errorf("a second reading of the answer counted: %+v", v)
	}

	// With no one asking, a record goes by itself.
	v = end(other, "second")
	await(t, func() bool { _, err := other.Record(t.Context(), v.Record.ID); return err == nil })
	wantCalls(t, other, 2)
	other.clickHouse.outbox.close()

	// One that waits when ClickHouse is given up goes to the store's own tables.
	end(s, "third")
	alone := openIn(t, whole(where).Main)
	check(t, alone.Maintain(t.Context(), time.Now().Add(knownFor+time.Hour), Retention{}))
	wantCalls(t, alone, 1)
	if n := number(t, alone, `SELECT count(*) FROM outbox`); n != 0 {
		t.Errorf("the outbox keeps %d rows for ever", n)
	}
}

func await(t *testing.T, done func() bool) {
	t.Helper()
	for began := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > retryFor {
			t.Fatal("gave up waiting")
		}
	}
}

func testExpiryDropsWholePartitions(t *testing.T) {
	m := newMaker(1)
	kept := []*record.Record{m.call(monday.Add(-400*day), imported), m.call(monday)}
	gone := m.calls(120, monday.Add(-150*day), 120*day) // more days than a current server takes at once, unasked
	gone = append(gone, m.call(monday.Add(-time.Microsecond)))
	s := storeOf(t, append(gone, kept...)...)
	check(t, s.Maintain(t.Context(), monday.Add(36*time.Hour), Retention{Records: day, Rollups: 20 * day}))
	if got := ids(collect(t, s.Records(t.Context(), RecordQuery{}))); fmt.Sprint(got) != fmt.Sprint(ids(kept)) {
		t.Errorf("%d records are left, want the import and the one of the day that is partly kept", len(got))
	}
	if _, err := s.Record(t.Context(), gone[0].ID); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v, want %v", err, ErrNotFound)
	}
	if n := sum(t, s, rollup.Requests, Filter{}).Count(); n != 3 {
		t.Errorf("rollups have %d calls, want 3", n)
	}
	check(t, s.Prune(t.Context(), Pruning{Now: monday, Imports: true}))
	if added := must(s.AppendNew(t.Context(), kept))(t); added != 1 {
		t.Errorf("added %d, want only the import that was removed", added)
	}
}

func testDamageIsNamed(t *testing.T) {
	m, where := newMaker(1), place(t)
	s := openIn(t, where)
	check(t, s.Append(t.Context(), m.calls(8, monday, time.Hour)))
	stamp, block := ch.Stamp{Writer: "w", Number: 1}, rollup.Block{Slot: rollup.Slot{Kind: rollup.Attempts, Quarter: monday.Unix()}, Data: []byte("x")}
	check(t, s.clickHouse.db.Write(t.Context(), stamp, []ch.Row{{JSON: "{"}}, []ch.Total{{Block: block, Stamp: stamp}}))
	check(t, s.append(t.Context(), newBatch("", m.calls(8, monday, time.Hour)), nil))
	for want, err := range map[string]error{
		"damaged rollup":                   s.Maintain(t.Context(), monday, Retention{}),
		"damaged record":                   lastError(s.Records(t.Context(), RecordQuery{})),
		"attempts of 2026-03-02T00:00:00Z": lastError(s.Rollups(t.Context(), rollup.Attempts, Filter{})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if n := countIn(t, where, `SELECT DISTINCT kind, quarter FROM $.rollups WHERE merged = 1`); n != 11 {
		t.Errorf("%d slots were compacted, want all but the damaged one of 12", n)
	}
}

// The jobs stay where they are, and only the history moves.
func testHistoryMovesInAndOut(t *testing.T) {
	where, dir := place(t), t.TempDir()
	before := toured(t, whole(where).Main)
	want := readout(t, before)
	if tables := must(before.Copy(t.Context(), whole(where)))(t); len(tables) != 2 || tables[0] != (Table{"records", 5}) {
		t.Errorf("copied %v", tables)
	}
	must(before.writes.ExecContext(t.Context(), `DELETE FROM records; DELETE FROM rollups`))(t)
	s := openIn(t, where)
	wantSameReadout(t, readout(t, s), want)
	if added := must(s.AppendNew(t.Context(), collect(t, s.Records(t.Context(), RecordQuery{}))))(t); added != 0 {
		t.Errorf("%d of the copied records were taken for new", added)
	}
	for _, to := range []string{dir, whole(where).Main} {
		must(s.Copy(t.Context(), address.Address{Main: to}))(t)
		wantSameReadout(t, readout(t, openIn(t, to)), want)
	}
	if _, err := before.Copy(t.Context(), whole(where)); !errors.Is(err, ErrNotEmpty) {
		t.Errorf("a second copy: %v", err)
	}
	wantSameReadout(t, readout(t, s), want)
}

func testFailedCopyLeavesNothing(t *testing.T) {
	from, where := toured(t, t.TempDir()), place(t)
	to := openIn(t, where)
	must(to.writes.ExecContext(t.Context(), `CREATE TRIGGER rot AFTER INSERT ON samples BEGIN UPDATE samples SET answer = 'no'; END`))(t)
	if _, err := from.Copy(t.Context(), whole(where)); err == nil || !strings.Contains(err.Error(), "samples") {
		t.Errorf("got %v", err)
	}
	if table := must(to.clickHouse.db.Occupied(t.Context()))(t); table != "" {
		t.Errorf("rows are left in %s", table)
	}

	where = place(t)
	to, engine := openFaulty(t, where)
	engine.insert = func(columns []any, send func([]any) error) error { return send(rowsOf(columns, 1, 99)) }
	if _, err := from.copyInto(t.Context(), to, everything); err == nil || !strings.Contains(err.Error(), "the 4 records") {
		t.Errorf("with a record lost, got %v", err)
	}
	wantCalls(t, to, 0)
}

func testBackupLeavesHistoryOut(t *testing.T) {
	where, dir := place(t), t.TempDir()
	s := toured(t, where)
	must(s.Backup(t.Context(), BackupFile(dir)))(t)
	backup := openIn(t, dir)
	wantCalls(t, backup, 0)
	restored := t.TempDir() + andRecords + whole(where).Records
	must(backup.Copy(t.Context(), whole(restored)))(t)
	wantSameReadout(t, readout(t, openIn(t, restored)), readout(t, s))
}

func testManualsQueriesRun(t *testing.T) {
	where := place(t)
	check(t, openIn(t, where).Append(t.Context(), newMaker(1).calls(10, monday, time.Hour)))
	blocks := strings.Split(string(must(os.ReadFile("../../docs/clickhouse.md"))(t)), "```sql\n")[1:]
	if len(blocks) == 0 {
		t.Fatal("the manual has no query")
	}
	for _, block := range blocks {
		query, _, _ := strings.Cut(block, ";\n```")
		if countIn(t, where, strings.ReplaceAll(query, "hourgate.", "$.")) == 0 {
			t.Errorf("no rows from %s", query)
		}
	}
}
