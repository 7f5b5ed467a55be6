package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/store/ch"
)

// Retention says how long things are kept. Zero keeps them for ever. Imported
// records and their rollups never expire.
type Retention struct {
	Records, Rollups time.Duration
	JobBodies        time.Duration // from a job's end
	Samples          time.Duration
}

// The most that one transaction of maintenance does: some milliseconds of work.
const (
	stepRecords = 1000
	stepBlocks  = 200
	stepPages   = 128
)

// Maintain removes what has expired by now, compacts rollups, and gives spare
// space back to the file system. It works in small transactions, between which
// others may write. Call it about once a minute: it costs little when there is
// nothing to do.
func (s *Store) Maintain(ctx context.Context, now time.Time, r Retention) error {
	if r.Records < 0 || r.Rollups < 0 {
		return fmt.Errorf("retention must not be negative: records %v, rollups %v", r.Records, r.Rollups)
	}
	if s.writes == nil {
		return ErrReadOnly
	}
	err := s.expire(ctx, append(s.expiries(now, r), s.oldCommits()...))
	expired, _ := Pruning{Now: now, Retention: r}.cuts()
	for _, h := range s.histories() {
		err = errors.Join(err, h.maintain(ctx, now, expired))
	}
	if s.remote == nil { // PostgreSQL vacuums itself
		err = errors.Join(err, s.shrink(ctx), s.cutLog(ctx))
	}
	if err != nil {
		return fmt.Errorf("maintain %s: %w", s.path, cmp.Or(ctx.Err(), err))
	}
	return nil
}

func (s ownTables) maintain(ctx context.Context, now time.Time, expired ch.Cut) error {
	// Rosters are soon read again, and most are of quarter-hours that are over.
	err := s.inTurn(ctx, func() error { s.appender.rosters.forget(); return nil })
	if err == nil && s.clickHouse == nil {
		err = s.emptyOutbox(ctx)
	}
	return errors.Join(err, s.remove(ctx, expired), s.expire(ctx, oldIDs(now)), s.compact(ctx))
}

// expiries leaves out history, which expires by the cut.
func (s *Store) expiries(now time.Time, r Retention) []expiry {
	return slices.Concat(oldClocks(now, r), s.oldJobs(now, r), s.oldFiles(now, r.JobBodies), s.oldKept(now, r.Samples))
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
