package store

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// maxLogBytes is the size past which the write-ahead log is cut back.
const maxLogBytes = 32 << 20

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
