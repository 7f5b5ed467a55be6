package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hourgate/hourgate/internal/address"
)

// BackupFile returns the file that a user means by a path. A directory gets one that makes it a data directory.
func BackupFile(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() || path != "" && os.IsPathSeparator(path[len(path)-1]) {
		return filepath.Join(path, fileName)
	}
	return path
}

// Backup writes the store as it is at this moment to a new SQLite file, which appears
// only once it is whole and checked. Others may write to the store meanwhile. If records
// and rollups are in ClickHouse, the file has none.
func (s *Store) Backup(ctx context.Context, file string) ([]Table, error) {
	tables, err := s.backup(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("back up to %s: %w", file, noRoom(err))
	}
	return tables, nil
}

func (s *Store) backup(ctx context.Context, file string) ([]Table, error) {
	if _, err := os.Lstat(file); err == nil {
		return nil, fs.ErrExist
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(filepath.Dir(file), ".hourgate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	draft, err := filepath.Abs(filepath.Join(dir, fileName))
	switch {
	case err != nil:
	case s.clickHouse != nil:
		_, err = s.copy(ctx, address.Address{Main: dir}, noHistory)
	case s.remote == nil:
		err = s.vacuumInto(ctx, draft)
	default:
		_, err = s.copy(ctx, address.Address{Main: dir}, everything)
	}
	if err != nil {
		return nil, err
	}
	tables, err := inspect(ctx, draft)
	if err != nil {
		return nil, err
	}
	f, err := os.OpenFile(draft, os.O_WRONLY, 0)
	if err == nil {
		err = errors.Join(f.Sync(), f.Close())
	}
	if err != nil {
		return nil, err
	}
	return tables, os.Rename(draft, file)
}

// vacuumInto leaves out the free pages, and works on any format.
func (s *Store) vacuumInto(ctx context.Context, file string) error {
	if err := create(file); err != nil {
		return err
	}
	from, err := connect(s.path, 1, "mode=ro")
	if err != nil {
		return err
	}
	defer from.Close()
	if _, err := from.ExecContext(ctx, `VACUUM INTO ?`, file); err != nil {
		return err
	}
	to, err := connect(file, 1, "mode=rw")
	if err != nil {
		return err
	}
	_, err = to.ExecContext(ctx, `PRAGMA journal_mode = WAL`) // so that it can be served as it is
	return errors.Join(err, to.Close())
}

// inspect has SQLite check a file, and counts its rows.
func inspect(ctx context.Context, file string) (tables []Table, err error) {
	s, err := OpenFile(ctx, file)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	var verdict string
	if err := s.reads.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
		return nil, err
	} else if verdict != "ok" {
		return nil, errors.New("the copy is damaged: " + verdict)
	}
	names, err := s.tables(ctx)
	for i := 0; err == nil && i < len(names); i++ {
		tables = append(tables, Table{Name: names[i]})
		err = s.reads.QueryRowContext(ctx, `SELECT count(*) FROM `+names[i]).Scan(&tables[i].Rows)
	}
	return tables, err
}
