package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/hourgate/hourgate/internal/store/ch"
	"github.com/hourgate/hourgate/internal/store/pg"
)

// ErrDiskFull means that a write found no room. Nothing of it was kept.
var ErrDiskFull = errors.New("the disk is full, or takes no more")

// noRoom makes an [ErrDiskFull] of what is one. SQLite tells neither a spent quota nor a limit
// on a file's size from any other write that fails, so those count too, and keep their code.
func noRoom(err error) error {
	if pg.IsDiskFull(err) || ch.IsDiskFull(err) {
		return fmt.Errorf("%w: %w", ErrDiskFull, err)
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() {
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE:
			return fmt.Errorf("%w: %w", ErrDiskFull, err)
		}
	}
	return err
}

// Even to read a store, SQLite must make an index of its log: 32 KiB, and as much again for each 64 MiB.
const reserveName, reserveBytes = fileName + "-reserve", 128 << 10

// OpenToServe is [Open] for a server, which must start on a full disk too. It
// keeps some room in a file beside the store, and gives that up if it must.
// It starts too while PostgreSQL or ClickHouse is down, which [Store.Down] and [Store.RecordsDown] then tell.
func OpenToServe[W Where](ctx context.Context, where W) (*Store, error) {
	s, err := openAt(ctx, addressOf(where), (*Store).dialToServe, func(dir string) (*Store, error) {
		return withReserve(filepath.Join(dir, reserveName), func() (*Store, error) { return Open(ctx, dir) })
	})
	if err == nil && s.clickHouse != nil {
		if err := s.clickHouse.greet(ctx); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, err
}

func withReserve(path string, open func() (*Store, error)) (*Store, error) {
	s, err := open()
	if errors.Is(err, ErrDiskFull) && os.Remove(path) == nil {
		s, err = open()
	}
	if info, missing := os.Stat(path); err == nil && (missing != nil || info.Size() < reserveBytes) {
		filler := make([]byte, reserveBytes)
		_, _ = rand.Read(filler)              // zeros take no room on a disk that compresses
		_ = os.WriteFile(path, filler, 0o600) // on a full disk, it keeps what there is
	}
	return s, err
}
