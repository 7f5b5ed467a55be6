// Package ch keeps records and rollups in ClickHouse, which has neither transactions nor unique
// keys. Every write is such that to repeat it changes nothing, and so it needs no lock either.
// Its SQL holds from version 18.16 on. The format is specified in docs/clickhouse.md.
package ch

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
)

// A DB is safe for concurrent use, and other processes may use the same database.
type DB struct {
	*Location
	engine   Engine
	writable bool
	ready    atomic.Bool // its format has been seen to be this version's
}

// New returns a DB that owns engine. It is checked when it is first used, and if writable, created.
func New(l *Location, engine Engine, writable bool) *DB {
	return &DB{Location: l, engine: engine, writable: writable}
}

// Close closes the engine.
func (db *DB) Close() error { return db.engine.Close() }

// failed names the database in an error. If that has gone, as with a server's volume, the next use starts afresh.
func (db *DB) failed(err error) error {
	if c := code(err); c == unknownTable || c == unknownDatabase {
		db.ready.Store(false)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", db.Name, err)
	}
	return nil
}

func (db *DB) exec(ctx context.Context, statement string, args ...any) error {
	if err := db.Ready(ctx); err != nil {
		return err
	}
	return db.failed(db.engine.Exec(ctx, db.bind(statement, args...)))
}

// each scans each row of a query through into, and then calls visit.
func (db *DB) each(ctx context.Context, into []any, visit func() (more bool), query string, args ...any) error {
	if err := db.Ready(ctx); err != nil {
		return err
	}
	return db.failed(db.engine.Query(ctx, db.bind(query, args...), into, visit))
}

// values returns the one column of a query.
func values[T int64 | string](ctx context.Context, db *DB, query string, args ...any) (all []T, _ error) {
	var v T
	err := db.each(ctx, []any{&v}, func() bool { all = append(all, v); return true }, query, args...)
	return all, err
}

// A Condition is SQL with a ? for each of its arguments.
type Condition struct {
	SQL  string
	Args []any
}

// bind puts the database's name for each $, and an argument for each ?. Old servers take no parameters.
func (db *DB) bind(query string, args ...any) string {
	var b []byte
	for i := range len(query) {
		switch query[i] {
		case '$':
			b = append(b, "`"+db.database+"`"...)
		case '?':
			b, args = db.appendValue(b, args[0]), args[1:]
		default:
			b = append(b, query[i])
		}
	}
	return string(b)
}

func (db *DB) appendValue(b []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return appendText(b, v)
	case int:
		return strconv.AppendInt(b, int64(v), 10)
	case int64:
		return strconv.AppendInt(b, v, 10)
	case bool:
		return strconv.AppendInt(b, flag(v), 10)
	case []string:
		return appendList(db, b, v)
	case []int64:
		return appendList(db, b, v)
	case Condition:
		return append(b, db.bind(v.SQL, v.Args...)...)
	}
	panic(fmt.Sprintf("ch: no literal for a %T", value))
}

func appendList[T any](db *DB, b []byte, list []T) []byte {
	for i, v := range list {
		if i > 0 {
			b = append(b, ',')
		}
		b = db.appendValue(b, v)
	}
	return b
}

// appendText spells in hex every byte that could mean something to a parser.
func appendText(b []byte, text string) []byte {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	b = append(b, '\'')
	for i := range len(text) {
		if strings.IndexByte(plain, text[i]) >= 0 {
			b = append(b, text[i])
		} else {
			b = fmt.Appendf(b, `\x%02x`, text[i])
		}
	}
	return append(b, '\'')
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
