package ch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/pause"
)

// The errors of a database that cannot be used.
var (
	ErrNewer   = errors.New("written by a newer version of Hourgate")
	ErrNoStore = errors.New("it has no tables yet; `hourgate serve`, `import` or `store copy` creates them")
	errForeign = errors.New("it has a table of another program's; name a database that is Hourgate's alone")
)

const format = 1

// A partition holds what expires together. Imports do not expire, and share the partition -1.
const (
	recordPartition = 24 * 60 * 60 * 1_000_000 // microseconds
	rollupPartition = 7 * 24 * 60 * 60         // seconds
)

const (
	labelColumns  = `source, operation, route, provider, model, region, cache, outcome`
	recordColumns = `id, at, seq, imported, simulated, ` + labelColumns + `, record`
	recordTypes   = `id String, at Int64, seq Int64, imported Int64, simulated Int64, source String, operation String,
		route String, provider String, model String, region String, cache String, outcome String, record String`
)

// tables has the name of all that schema creates after the first.
var tables = []string{"records", "ids", "rollups", "intake", "to_records", "to_ids", "to_rollups"}

// Each statement may be repeated, so a process finishes what another began. One that is released is never edited.
var schema = []string{
	`CREATE TABLE IF NOT EXISTS $.hourgate_format (version Int64) ENGINE = MergeTree() ORDER BY version`,

	fmt.Sprintf(`CREATE TABLE IF NOT EXISTS $.records (`+recordTypes+`) ENGINE = ReplacingMergeTree()
		PARTITION BY if(imported = 1, -1, intDiv(at, %d)) ORDER BY (at, seq, id) SETTINGS index_granularity = 1024`, int64(recordPartition)),
	fmt.Sprintf(`CREATE TABLE IF NOT EXISTS $.ids (id String, at Int64, imported Int64, writer String, batch Int64) ENGINE = ReplacingMergeTree()
		PARTITION BY if(imported = 1, -1, intDiv(at, %d)) ORDER BY id SETTINGS index_granularity = 1024`, int64(recordPartition)),
	fmt.Sprintf(`CREATE TABLE IF NOT EXISTS $.rollups (kind String, merged UInt8, quarter Int64, imported Int64, writer String,
		version UInt64, size UInt64, data String) ENGINE = ReplacingMergeTree(version)
		PARTITION BY if(imported = 1, -1, intDiv(quarter, %d)) ORDER BY (kind, merged, quarter, imported, writer)
		SETTINGS index_granularity = 64`, rollupPartition),

	// One insert feeds all three, so a gateway that is killed cannot leave records without their rollups.
	`CREATE TABLE IF NOT EXISTS $.intake (` + recordTypes + `, writer String, batch Int64, kind String) ENGINE = Null`,
	`CREATE MATERIALIZED VIEW IF NOT EXISTS $.to_records TO $.records AS SELECT ` + recordColumns + ` FROM $.intake WHERE kind = ''`,
	`CREATE MATERIALIZED VIEW IF NOT EXISTS $.to_ids TO $.ids AS SELECT id, at, imported, writer, batch FROM $.intake WHERE kind = ''`,
	`CREATE MATERIALIZED VIEW IF NOT EXISTS $.to_rollups TO $.rollups AS SELECT kind, writer = '' AS merged, at AS quarter, imported, writer,
		toUInt64(batch) AS version, length(record) AS size, record AS data FROM $.intake WHERE kind != ''`,

	fmt.Sprintf(`INSERT INTO $.hourgate_format SELECT toInt64(%d)`, format),
}

// Ready checks the database's format, unless that has been done. A writable DB creates what is missing.
func (db *DB) Ready(ctx context.Context) error {
	if db.ready.Load() {
		return nil
	}
	// Of processes that create a table together, one may be refused, and finds it there on the next try.
	for wait := 10 * time.Millisecond; ; wait *= 2 {
		version, err := db.version(ctx)
		switch {
		case err != nil:
			return db.failed(err)
		case version > format:
			return db.failed(fmt.Errorf("%w: its format is %d, and this version knows up to %d", ErrNewer, version, format))
		case version == format:
			db.ready.Store(true)
			return nil
		case !db.writable:
			return db.failed(ErrNoStore)
		}
		if err := db.create(ctx); err != nil && (IsDown(err) || wait > time.Second || pause.For(ctx, wait) != nil) {
			return db.failed(fmt.Errorf("create the tables: %w", err))
		}
	}
}

// version returns 0 until the schema is whole.
func (db *DB) version(ctx context.Context) (version int64, _ error) {
	var name string
	var ours, taken bool
	list := func() error {
		return db.engine.Query(ctx, db.bind(`SELECT name FROM system.tables WHERE database = ?`, db.database), []any{&name}, func() bool {
			ours, taken = ours || name == "hourgate_format", taken || slices.Contains(tables, name)
			return true
		})
	}
	err := list()
	if err == nil && taken && !ours {
		// A listing may miss a table that another process created while it ran.
		if err = list(); err == nil && !ours {
			err = errForeign
		}
	}
	if err != nil || !ours {
		return 0, err
	}
	err = db.engine.Query(ctx, db.bind(`SELECT max(version) FROM $.hourgate_format`), []any{&version}, func() bool { return true })
	return version, err
}

func (db *DB) create(ctx context.Context) error {
	// A user who is given a database needs no right to create one.
	statements := append([]string{`CREATE DATABASE IF NOT EXISTS $`}, schema...)
	err := db.engine.Query(ctx, db.bind(`SELECT name FROM system.databases WHERE name = ?`, db.database), []any{new(string)}, func() bool {
		statements = schema
		return true
	})
	for i := 0; err == nil && i < len(statements); i++ {
		err = db.engine.Exec(ctx, db.bind(statements[i]))
	}
	return err
}
