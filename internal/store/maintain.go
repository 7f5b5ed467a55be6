package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/rollup"
)

// Retention says how long things are kept. Zero keeps them for ever. Imported
// records and their rollups never expire.
type Retention struct {
	Records, Rollups time.Duration
	JobBodies        time.Duration // from a job's end
	Samples          time.Duration
}

// DefaultRetention keeps records for 45 days and rollups for two years.
var DefaultRetention = Retention{Records: 45 * 24 * time.Hour, Rollups: 730 * 24 * time.Hour}

// The most that one transaction of maintenance does: some milliseconds of work.
const (
	stepRecords = 1000
	stepBlocks  = 200
	stepPages   = 128
)

// maxLogBytes is the size past which the write-ahead log is cut back.
const maxLogBytes = 32 << 20

// Maintain removes what has expired by now, compacts rollups, and gives spare
// space back to the file system. It works in small transactions, between which
// others may write. Call it about once a minute: it costs little when there is
// nothing to do.
func (s *Store) Maintain(ctx context.Context, now time.Time, r Retention) error {
	if r.Records < 0 || r.Rollups < 0 {
		return fmt.Errorf("retention must not be negative: records %v, rollups %v", r.Records, r.Rollups)
	}
	// Rosters are soon read again, and most are of quarter-hours that are over.
	err := s.inTurn(ctx, func() error { s.appender.rosters.forget(); return nil })
	if err == nil {
		if s.clickHouse == nil {
			err = ownTables{s}.emptyOutbox(ctx)
		}
		err = errors.Join(err, s.expire(ctx, slices.Concat(s.expiries(now, r), s.oldCommits(), oldIDs(now))), s.compact(ctx))
		if s.remote == nil { // PostgreSQL vacuums itself
			err = errors.Join(err, s.shrink(ctx), s.cutLog(ctx))
		}
	}
	if err != nil {
		err = fmt.Errorf("maintain %s: %w", s.path, cmp.Or(ctx.Err(), err))
	}
	if s.clickHouse != nil && s.writes != nil {
		err = errors.Join(err, s.clickHouse.maintain(ctx, now, r))
	}
	return err
}

func (s *Store) expiries(now time.Time, r Retention) []expiry {
	return slices.Concat(oldCalls(now, r), oldClocks(now, r), s.oldJobs(now, r), s.oldFiles(now, r.JobBodies), s.oldKept(now, r.Samples))
}

// inSteps runs step, each time in a transaction of its own, while it has more
// to do. It rests for as long as it works: other processes do not queue for
// the lock but poll it, and must find it free.
func (s *Store) inSteps(ctx context.Context, l lock, step func(*txn) (more bool, err error)) error {
	for {
		var more bool
		var began time.Time
		err := s.inTurn(ctx, func() error {
			began = time.Now()
			return s.transact(ctx, l, func(tx *txn) (err error) {
				more, err = step(tx)
				return err
			})
		})
		if err != nil || !more {
			return err
		}
		if err := pause.For(ctx, time.Since(began)); err != nil {
			return err
		}
	}
}

// An expiry is the rows of a table that meet a condition, which has one parameter, and the way to be rid of them.
type expiry struct {
	table, condition string
	arg              any
	step             func(*txn) (more bool, err error)
}

func (e *expiry) lock() lock {
	if e.table == "records" || e.table == "rollups" || e.table == "outbox" {
		return historyLock
	}
	return stateLock
}

// deletion is the expiry of rows that need only be deleted, so many at a time.
func deletion(table string, step int64, condition string, arg int64) expiry {
	return expiry{table, condition, arg, func(tx *txn) (bool, error) {
		n, err := tx.exec(fmt.Sprintf(`DELETE FROM %[1]s WHERE rowid IN (SELECT rowid FROM %[1]s WHERE %s LIMIT %d)`, table, condition, step), arg)
		return n == step, err
	}}
}

// expire first asks, in one read, which have any rows. Most minutes none has, and then it takes no lock.
func (s *Store) expire(ctx context.Context, all []expiry) error {
	var tests []string
	var args []any
	for i, e := range all {
		tests, args = append(tests, fmt.Sprintf(`SELECT %d WHERE EXISTS (SELECT 1 FROM %s WHERE %s)`, i, e.table, e.condition)), append(args, e.arg)
	}
	due, err := fetch(ctx, s, scanValue[int], strings.Join(tests, ` UNION ALL `), args...)
	for _, i := range due {
		err = errors.Join(err, s.inSteps(ctx, all[i].lock(), all[i].step))
	}
	return err
}

// oldCalls leaves imports out.
func oldCalls(now time.Time, r Retention) (all []expiry) {
	if r.Records > 0 {
		all = append(all, deletion("records", stepRecords, `imported = 0 AND at < ?`, now.Add(-r.Records).UnixMicro()))
	}
	if r.Rollups > 0 {
		lastExpired := now.Add(-r.Rollups).Add(-rollup.Width).Unix() // all of it is too old
		all = append(all, deletion("rollups", stepBlocks, `imported = 0 AND quarter <= ?`, lastExpired))
	}
	return all
}

// shrink keeps up to a tenth of the file free, as new records will soon use it.
func (s *Store) shrink(ctx context.Context) error {
	if free, err := fetch(ctx, s, scanValue[int64], `PRAGMA freelist_count`); err != nil || free[0] <= stepPages {
		return err
	}
	return s.inSteps(ctx, stateLock, func(tx *txn) (bool, error) {
		const count = `SELECT * FROM pragma_freelist_count, pragma_page_count, pragma_auto_vacuum`
		const incremental = 2
		var free, all, mode int64
		err := tx.scan(count, &free, &all, &mode)
		if err != nil || mode != incremental || free <= max(all/10, stepPages) {
			return false, err
		}
		_, err = tx.exec(fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, stepPages))
		return true, err
	})
}

// cutLog empties a write-ahead log that has grown large, or that may have copies of
// what has been erased. SQLite starts the log over only at a moment when nobody is
// reading it, and a busy dashboard may leave none. Writes wait while this waits
// for readers, so it soon gives up.
func (s *Store) cutLog(ctx context.Context) error {
	size := func() int64 {
		info, err := os.Stat(s.path + "-wal")
		if err != nil {
			return 0
		}
		return info.Size()
	}
	if size() <= maxLogBytes && !s.erased.Load() {
		return nil
	}
	return s.inTurn(ctx, func() error {
		_, err := s.writes.ExecContext(ctx, `PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(TRUNCATE)`)
		_, restoreErr := s.writes.ExecContext(context.WithoutCancel(ctx), `PRAGMA `+busyTimeout)
		if size() == 0 {
			s.erased.Store(false)
		}
		return errors.Join(err, restoreErr)
	})
}
