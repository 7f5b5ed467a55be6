package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/address"
	"github.com/hourgate/hourgate/internal/rollup"
)

func TestCopy_LosesNothingAndTakesMore(t *testing.T) {
	from, where := toured(t, t.TempDir()), place(t)
	check(t, from.Append(t.Context(), newMaker(2).calls(2*groupSize+1, monday, day)))
	for _, table := range must(from.Copy(t.Context(), whole(where)))(t) {
		if table.Rows == 0 {
			t.Errorf("the tour leaves %s empty, so its copying is not tested", table.Name)
		}
	}
	to := openIn(t, where)
	wantSameReadout(t, readout(t, to), readout(t, from))
	if _, err := from.Copy(t.Context(), whole(where)); !errors.Is(err, ErrNotEmpty) {
		t.Errorf("a second copy: %v", err)
	}
	for _, s := range []*Store{from, to} {
		check(t, s.Append(t.Context(), newMaker(3).calls(5, monday, time.Minute)))
		addWaiting(t, s, "new", testQueue, monday)
		fire(t, s, "new", "new", monday, "ops")
	}
	wantSameReadout(t, readout(t, to), readout(t, from))
}

func TestCopy_KeepsNothingIfARowDiffers(t *testing.T) {
	from, where := toured(t, t.TempDir()), t.TempDir()
	to := openIn(t, where)
	must(to.writes.ExecContext(t.Context(), `CREATE TRIGGER rot AFTER INSERT ON samples BEGIN UPDATE samples SET answer = 'no'; END`))(t)
	if _, err := from.Copy(t.Context(), address.Address{Main: where}); err == nil || !strings.Contains(err.Error(), "samples: the 1 rows that were read back") {
		t.Errorf("got %v", err)
	}
	wantCalls(t, to, 0)
}

func TestCopy_LeavesAnOlderFormatAsItIs(t *testing.T) {
	dir, where := olderStore(t, 1, ""), place(t)
	from := must(OpenReadOnly(t.Context(), dir))(t)
	defer from.Close()
	must(from.Copy(t.Context(), whole(where)))(t)
	wantSameFigures(t, figures(t, openIn(t, where)), figures(t, from))
	if version := number(t, from, `SELECT max(version_id) FROM migrations`); version != 1 {
		t.Errorf("the source now has format %d", version)
	}
}

func TestBackup_IsOfOneMomentWhileOthersWrite(t *testing.T) {
	where, dir := place(t), t.TempDir()
	s := toured(t, where)
	reader := must(OpenReadOnly(t.Context(), where))(t)
	defer reader.Close()
	must(reader.Backup(t.Context(), BackupFile(dir)))(t)
	if _, err := reader.Backup(t.Context(), BackupFile(dir)); !errors.Is(err, fs.ErrExist) || len(must(os.ReadDir(dir))(t)) != 1 {
		t.Errorf("a second backup gave %v, or there is more than one file", err)
	}
	restored := openIn(t, dir)
	wantSameReadout(t, readout(t, restored), readout(t, s))
	if number(t, restored, `SELECT journal_mode = 'wal' FROM pragma_journal_mode`) != 1 {
		t.Error("a backup that is served has no write-ahead log")
	}

	ctx, stop := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	defer writing.Wait()
	defer stop()
	writing.Go(func() {
		for m := newMaker(2); ctx.Err() == nil; time.Sleep(time.Millisecond) {
			if err := s.Append(context.WithoutCancel(ctx), m.calls(2, monday, time.Minute)); err != nil {
				t.Error(err)
			}
		}
	})
	file := filepath.Join(t.TempDir(), "new", "any name")
	must(reader.Backup(t.Context(), file))(t)
	busy := must(OpenFile(t.Context(), file))(t)
	defer busy.Close()
	wantCalls(t, busy, number(t, busy, `SELECT count(*) FROM records`))
}

func TestPrune_TakesWhatItCounts(t *testing.T) {
	s := toured(t, place(t))
	keep := Retention{Records: 2 * day, Rollups: 5 * day, JobBodies: day, Samples: day}
	rows := func() int64 {
		quarters := map[time.Time]bool{}
		for _, row := range collect(t, s.Rollups(t.Context(), rollup.Requests, Filter{})) {
			quarters[row.Quarter] = true
		}
		return countRecords(t, s) + int64(len(quarters)) + number(t, s, `SELECT (SELECT count(*) FROM job_bodies) + (SELECT count(*) FROM jobs) +
			(SELECT count(*) FROM files) + (SELECT count(*) FROM samples) + (SELECT count(*) FROM clock_events)`)
	}
	for _, c := range []struct {
		Pruning
		want Pruned
	}{
		{Pruning{Now: monday, Retention: keep}, Pruned{}},
		{Pruning{Now: monday, Before: monday.Add(time.Minute - day), Imports: true}, Pruned{}}, // within the import's quarter-hour
		{Pruning{Now: monday, Before: monday.Add(time.Second)}, Pruned{Records: 2}},
		{Pruning{Now: monday.Add(3 * day), Retention: keep, Before: monday.Add(day)}, Pruned{Records: 2, JobBodies: 3, Jobs: 3, Files: 1, Samples: 1, ClockEvents: 1}},
		{Pruning{Now: monday.Add(6 * day), Retention: keep}, Pruned{Rollups: 1}},
		{Pruning{Now: monday, Imports: true}, Pruned{ImportedRecords: 1, ImportedRollups: 1}},
	} {
		before, n := rows(), must(s.Prunable(t.Context(), c.Pruning))(t)
		check(t, s.Prune(t.Context(), c.Pruning))
		said := n.Records + n.Rollups + n.ImportedRecords + n.ImportedRollups + n.JobBodies + n.Jobs + n.Files + n.Samples + n.ClockEvents
		if gone := before - rows(); n != c.want || gone != said {
			t.Errorf("counted %+v and removed %d, want %+v", n, gone, c.want)
		}
	}
	if left := len(collect(t, s.Jobs(t.Context(), JobQuery{}))); left != 6 {
		t.Errorf("%d jobs are left, want the 6 that have not ended", left)
	}
}
