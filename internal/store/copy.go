package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/address"
)

// ErrNotEmpty means that a copy would have to be merged with what is there.
var ErrNotEmpty = errors.New("it is not empty")

// A Table is one of a store's, with the number of its rows.
type Table struct {
	Name string `json:"table"`
	Rows int64  `json:"rows"`
}

// Copy copies all that the store has at this moment into an empty one, which it creates as
// needed. It reads the copy back, and keeps it only if every row is the same. If the two differ
// only in where their records and rollups are, it copies those.
func (s *Store) Copy(ctx context.Context, to address.Address) ([]Table, error) {
	file, _ := filepath.Abs(filepath.Join(to.Main, fileName))
	if (s.path == file || s.path == mainName(to.Main)) && (s.clickHouse != nil || to.Records != "") {
		return s.copy(ctx, to, onlyHistory)
	}
	return s.copy(ctx, to, everything)
}

// A scope is how much of a store is copied.
type scope int

const (
	everything scope = iota
	onlyHistory
	noHistory
)

func (s *Store) copy(ctx context.Context, where address.Address, what scope) (_ []Table, err error) {
	if s.version < latestVersion && what != onlyHistory {
		if s.remote == nil {
			return s.copyMigrated(ctx, where, what)
		}
		return nil, fmt.Errorf("%s has the older format %d; use the version of Hourgate that wrote it, or serve it once with this", s.path, s.version)
	}
	to, err := Open(ctx, where)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	tables, err := s.copyInto(ctx, to, what)
	if err != nil {
		return nil, fmt.Errorf("copy to %s: %w", Name(address.Address{Main: to.path, Records: where.Records}), noRoom(err))
	}
	return tables, nil
}

// copyMigrated migrates a backup, so that the older version can still open its own store.
func (s *Store) copyMigrated(ctx context.Context, where address.Address, what scope) ([]Table, error) {
	dir, err := os.MkdirTemp(filepath.Dir(s.path), ".hourgate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := s.vacuumInto(ctx, filepath.Join(dir, fileName)); err != nil {
		return nil, err
	}
	migrated, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer migrated.Close()
	migrated.clickHouse = s.clickHouse
	defer func() { migrated.clickHouse = nil }() // it is not its own to close
	return migrated.copy(ctx, where, what)
}

// copyInto has the other store to itself.
func (s *Store) copyInto(ctx context.Context, to *Store, what scope) (tables []Table, _ error) {
	if to.remote != nil {
		if err := to.writes.Close(); err != nil {
			return nil, err
		}
		to.writes = to.remote.Pool(1, 0, nil) // to read a table back takes as long as it takes
	}
	names, err := s.tables(ctx)
	if err != nil {
		return nil, err
	}
	from, err := s.reads.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = from.Rollback() }() // it has only read

	// History goes like any other table, unless it is in ClickHouse on either side.
	apart := what != noHistory && (s.clickHouse != nil || to.clickHouse != nil)
	names = slices.DeleteFunc(names, func(name string) bool {
		if slices.Contains(historyTables, name) {
			return apart || what == noHistory
		}
		return what == onlyHistory
	})
	toFill := names
	if apart && to.clickHouse == nil {
		toFill = slices.Concat(names, historyTables)
	}
	var undo func() error
	err = to.transact(ctx, stateLock, func(tx *txn) (err error) {
		if err := errors.Join(tx.lockHistory(), makeWay(tx, toFill)); err != nil {
			return err
		}
		if apart {
			if tables, undo, err = s.copyHistory(ctx, from, to, tx); err != nil {
				return err
			}
		}
		for _, name := range names {
			rows, err := copyTable(ctx, from, tx, name)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			tables = append(tables, Table{name, rows})
		}
		return nil
	})
	if err != nil && undo != nil && !errors.Is(err, ErrInDoubt) {
		err = errors.Join(err, undo())
	}
	slices.SortFunc(tables, func(a, b Table) int { return strings.Compare(a.Name, b.Name) })
	return tables, err
}

// tables lists those that hold data.
func (s *Store) tables(ctx context.Context) (names []string, _ error) {
	rows, err := s.reads.QueryContext(ctx, either(s, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`,
		`SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()`))
	if err != nil {
		return nil, err
	}
	err = visitRows(rows, func(rows *sql.Rows) (bool, error) {
		name, err := scanValue[string](rows)
		if isOwnTable(name) {
			names = append(names, name)
		}
		return true, err
	})
	slices.Sort(names)
	return names, err
}

// isOwnTable leaves out the tables that a user has put beside the store's.
func isOwnTable(name string) bool {
	return slices.ContainsFunc(scripts(), func(script string) bool { return strings.Contains(script, "CREATE TABLE "+name+" (") })
}

// makeWay refuses a store that has anything but the one row that it is born with, and removes that.
func makeWay(tx *txn, tables []string) error {
	if tx.remote != nil {
		if _, err := tx.exec(`SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
			return err
		}
	}
	if slices.Contains(tables, "job_count") {
		if _, err := tx.exec(`DELETE FROM job_count WHERE last_commit = 0`); err != nil {
			return err
		}
	}
	for _, name := range tables {
		if found, err := gather(tx, scanValue[int], `SELECT 1 FROM `+name+` LIMIT 1`); err != nil {
			return err
		} else if len(found) > 0 {
			return fmt.Errorf("%w: its table %s has rows", ErrNotEmpty, name)
		}
	}
	return nil
}
