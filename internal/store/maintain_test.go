package store

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

func wantCompacted(t *testing.T, s *Store) {
	t.Helper()
	if s.clickHouse != nil {
		seen := map[rollup.Slot]bool{}
		for _, b := range collect(t, s.blocks(t.Context(), rollup.Attempts, spanOfAll, false)) {
			if seen[b.Slot] {
				t.Errorf("%+v is not compacted", b.Slot)
			}
			seen[b.Slot] = true
		}
	} else if n := number(t, s, `SELECT count(*) FROM (SELECT 1 FROM rollups GROUP BY kind, quarter, imported HAVING max(batch) <> '') AS slots`); n != 0 {
		t.Errorf("%d slots are not compacted", n)
	}
}

func TestMaintain_CompactionChangesNoFigure(t *testing.T) {
	m, s := newMaker(1), storeOf(t)
	vary := func(r *record.Record) {
		r.Source, r.Outcome = pick(m, record.Live, record.Live, record.Import), pick(m, record.OK, record.OK, record.Timeout, record.Rejected)
		r.Tags = map[string]string{"team": pick(m, "search", "ads")}
	}
	// The first round needs several steps for one slot. The second comes late.
	many := stepBlocks + 50
	if s.clickHouse != nil {
		many = 10 // it has no steps
	}
	for _, batches := range []int{many, 3} {
		for range batches {
			check(t, s.append(t.Context(), newBatch(pick(m, "", "a", "b"), m.calls(8, monday, 2*rollup.Width, vary)), nil))
		}
		check(t, s.Append(t.Context(), m.calls(8, monday, 2*rollup.Width, vary))) // to ClickHouse, another writer
		before := figures(t, s)
		check(t, s.Maintain(t.Context(), monday.Add(day), usualRetention))
		wantSameFigures(t, figures(t, s), before)
		wantCompacted(t, s)
	}
}

func TestMaintain_Expires(t *testing.T) {
	m, now := newMaker(1), monday.Add(5*time.Minute)
	oldest := now.Add(-usualRetention.Rollups).Truncate(rollup.Width)
	cutoff := now.Add(-usualRetention.Records)
	kept, keptImport := m.call(cutoff), m.call(oldest.Add(-day), imported)
	s := storeOf(t, kept, keptImport,
		m.call(cutoff.Add(-time.Microsecond)), m.call(oldest), // only their rollups stay
		m.call(oldest.Add(-time.Microsecond)), m.call(keptImport.At)) // nothing stays
	check(t, s.Append(t.Context(), m.calls(stepRecords+1, oldest.Add(-day), time.Hour, plain)))

	check(t, s.Maintain(t.Context(), now, Retention{}))
	wantCalls(t, s, stepRecords+7)

	check(t, expire(t, s, now, usualRetention))
	if got := ids(collect(t, s.Records(t.Context(), RecordQuery{}))); len(got) != 2 || got[0] != keptImport.ID || got[1] != kept.ID {
		t.Errorf("%d records are left, want the import and the one of 45 days ago", len(got))
	}
	attempts, requests := sum(t, s, rollup.Attempts, Filter{}).Count(), sum(t, s, rollup.Requests, Filter{}).Count()
	if counters := collect(t, s.Counters(t.Context(), rollup.ByKey, time.Time{}, time.Time{})); attempts != 4 || requests != 4 || len(counters) != 3 {
		t.Errorf("%d attempts, %d requests and %d counters are left, want 4, 4 and 3", attempts, requests, len(counters))
	}
	if err := s.Maintain(t.Context(), now, Retention{Records: -day}); err == nil {
		t.Error("a negative retention was accepted")
	}
}

// expire removes all that has expired. In ClickHouse, Maintain waits until a whole partition has.
func expire(t *testing.T, s *Store, now time.Time, r Retention) error {
	if s.clickHouse != nil {
		return s.Prune(t.Context(), Pruning{Now: now, Retention: r})
	}
	return s.Maintain(t.Context(), now, r)
}

func bulky(r *record.Record) { r.Reason = strings.Repeat("x", 200_000) }

func fileSize(t *testing.T, path string) int64 { return must(os.Stat(path))(t).Size() }

func TestMaintain_GivesSpaceBack(t *testing.T) {
	s := storeOf(t, newMaker(1).calls(60, monday, day, bulky)...)
	check(t, s.Maintain(t.Context(), monday.Add(100*day), usualRetention))
	check(t, s.Close())
	if size := fileSize(t, s.path); size > 3<<20 {
		t.Errorf("the file has %d bytes after 12 MB expired", size)
	}
}

func TestMaintain_CutsTheLogOnceItsReaderHasLeft(t *testing.T) {
	m := newMaker(1)
	s := storeOf(t, m.call(monday))
	reader := must(s.reads.BeginTx(t.Context(), nil))(t)
	check(t, reader.QueryRowContext(t.Context(), selectLastSeq).Scan(new(int)))
	check(t, s.Append(t.Context(), m.calls(maxLogBytes/200_000+1, monday, time.Hour, bulky)))

	check(t, s.Maintain(t.Context(), monday, Retention{}))
	held := fileSize(t, s.path+"-wal")
	check(t, reader.Rollback())
	check(t, s.Maintain(t.Context(), monday, Retention{}))
	if size := fileSize(t, s.path+"-wal"); held <= maxLogBytes || size > maxLogBytes {
		t.Errorf("the log had %d bytes under the reader, and %d after", held, size)
	}
}

func TestMaintain_DamageStopsNothingElse(t *testing.T) {
	m := newMaker(1)
	s := storeOf(t, m.call(monday))
	must(s.writes.ExecContext(t.Context(), `UPDATE rollups SET data = ? WHERE kind = 'attempts'`, []byte{1, 2, 3, 4, 5}))(t)
	s.appender.rosters.forget()
	for range 2 {
		check(t, s.Append(t.Context(), m.calls(8, monday, time.Hour)))
	}
	if err := s.Maintain(t.Context(), monday, Retention{}); !errors.Is(err, rollup.ErrDamaged) {
		t.Errorf("got %v, want %v", err, rollup.ErrDamaged)
	}
	if n := number(t, s, `SELECT count(*) FROM rollups WHERE batch <> ''`); n != 3 {
		t.Errorf("%d blocks are not compacted, want the 3 of the damaged slot", n)
	}
}

func TestMaintain_BesideWritersAndReaders(t *testing.T) {
	dir := place(t)
	const rounds, size = 15, 10
	var wg sync.WaitGroup
	repeat := func(do func() error) {
		wg.Go(func() {
			for range rounds {
				if err := do(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for i := range uint64(2) {
		s, m := openIn(t, dir), newMaker(i)
		repeat(func() error { return s.append(t.Context(), newBatch("same", m.calls(size, monday, time.Minute)), nil) })
		repeat(func() error { return s.Maintain(t.Context(), monday, usualRetention) })
		var last int64
		repeat(func() error {
			var n int64
			for row, err := range s.Rollups(t.Context(), rollup.Attempts, Filter{}) {
				if err != nil {
					return err
				}
				n += row.Count()
			}
			if n < last || n%size != 0 {
				t.Errorf("read %d calls after %d", n, last)
			}
			last = n
			return nil
		})
	}
	wg.Wait()
	wantCalls(t, openIn(t, dir), 2*rounds*size)
}
