package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"sync"
	"time"
)

// A scanner makes a value of the row at hand.
type scanner[T any] func(*sql.Rows) (T, error)

func scanValue[T any](rows *sql.Rows) (v T, err error) { return v, rows.Scan(&v) }

// gather returns all that a query yields inside a write.
func gather[T any](tx *txn, scan scanner[T], query string, args ...any) (all []T, err error) {
	err = tx.each(func(rows *sql.Rows) (bool, error) {
		v, err := scan(rows)
		all = append(all, v)
		return true, err
	}, query, args...)
	return all, err
}

// fetch returns all that a query yields outside a write. That is nothing if the format is from before
// jobs, which a reader does not migrate, so those who read older tables ask the pool themselves.
func fetch[T any](ctx context.Context, s *Store, scan scanner[T], query string, args ...any) (all []T, err error) {
	err = s.visit(ctx, func(rows *sql.Rows) (bool, error) {
		v, err := scan(rows)
		all = append(all, v)
		return true, err
	}, query, args...)
	return all, err
}

func (s *Store) visit(ctx context.Context, visit func(*sql.Rows) (more bool, err error), query string, args ...any) error {
	if s.version < jobsVersion {
		return nil
	}
	stmt, err := s.queries.prepare(ctx, s.reads, query) //nolint:sqlclosecheck // closed with the pool
	if err == nil {
		var rows *sql.Rows
		if rows, err = stmt.QueryContext(ctx, args...); err == nil {
			err = visitRows(rows, visit)
		}
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", s.path, err)
	}
	return nil
}

func visitRows(rows *sql.Rows, visit func(*sql.Rows) (more bool, err error)) error {
	defer rows.Close()
	for rows.Next() {
		if more, err := visit(rows); err != nil || !more {
			return err
		}
	}
	return rows.Err()
}

// queries keeps the readers' statements, which are asked for every few seconds.
type queries struct{ byText sync.Map }

func (q *queries) prepare(ctx context.Context, db *sql.DB, query string) (*sql.Stmt, error) {
	if kept, ok := q.byText.Load(query); ok {
		return kept.(*sql.Stmt), nil
	}
	stmt, err := db.PrepareContext(ctx, query)
	if err == nil {
		q.byText.Store(query, stmt)
	}
	return stmt, err
}

// one returns the only item of all, or missing.
func one[T any](all []T, err, missing error) (v T, _ error) {
	switch {
	case err != nil:
		return v, err
	case len(all) == 0:
		return v, missing
	}
	return all[0], nil
}

func scanJSON[T any](rows *sql.Rows) (*T, error) {
	var text []byte
	v := new(T)
	if err := rows.Scan(&text); err != nil {
		return nil, err
	}
	return v, json.Unmarshal(text, v)
}

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// timeInto scans what micros made.
func timeInto(t *time.Time) sql.Scanner { return (*timeColumn)(t) }

type timeColumn time.Time

func (t *timeColumn) Scan(src any) error {
	n, ok := src.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", src)
	}
	if *t = (timeColumn{}); n != 0 {
		*t = timeColumn(time.UnixMicro(n).UTC())
	}
	return nil
}
