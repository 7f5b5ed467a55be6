package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/hourgate/hourgate/internal/pause"
)

// A migration that has been released is never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

// scripts returns the migrations in order.
var scripts = sync.OnceValue(func() (all []string) {
	names, _ := fs.Glob(migrations, "migrations/*.sql") // what is embedded cannot fail
	for _, name := range names {
		script, _ := migrations.ReadFile(name)
		all = append(all, string(script))
	}
	return all
})

// latestVersion is the number of the last migration.
const latestVersion = 7

// A querier is a pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// checkVersion returns 0 for a new store, and refuses a newer one. It does not
// ask goose, which creates its table in order to answer.
func (s *Store) checkVersion(ctx context.Context, db querier) (int64, error) {
	var tables, version int64
	query := `SELECT count(*) FROM sqlite_schema WHERE name = 'migrations'`
	if s.remote != nil { // unlike pg_tables, this says so if the role may not use the schema
		query = `SELECT count(to_regclass('"` + s.remote.Schema + `".migrations'))`
	}
	err := db.QueryRowContext(ctx, query).Scan(&tables)
	if err == nil && tables > 0 {
		err = db.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM migrations`).Scan(&version)
	}
	if err == nil && version > latestVersion {
		err = fmt.Errorf("%w: its format is %d, and this version knows up to %d", ErrNewer, version, latestVersion)
	}
	return version, err
}

// migrate brings the store to the latest version. Of processes that do so
// together, all but one may fail at some step, and find it done on the next try.
func (s *Store) migrate(ctx context.Context) error {
	for wait := 10 * time.Millisecond; ; wait *= 2 {
		err := tryMigrate(ctx, s.writes)
		if err == nil {
			_, err = s.checkVersion(ctx, s.writes) // the other process may have been newer
			return err
		}
		if wait > time.Second || pause.For(ctx, wait) != nil {
			return fmt.Errorf("migrate: %w", err)
		}
	}
}

func tryMigrate(ctx context.Context, db *sql.DB) error {
	// These last with the file, and the first two can be set only while it is empty.
	const layout = `PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL`
	if _, err := db.ExecContext(ctx, layout); err != nil {
		return err
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files,
		goose.WithTableName("migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
