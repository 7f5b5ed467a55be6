package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
)

// inTurn runs do when no other write of this process is running.
func (s *Store) inTurn(ctx context.Context, do func() error) error {
	if s.writes == nil {
		return ErrReadOnly
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		return do()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// transactAlone is [Store.transact] for a caller that has yet to take its turn.
func (s *Store) transactAlone(ctx context.Context, l lock, do func(*txn) error) error {
	return s.inTurn(ctx, func() error { return s.transact(ctx, l, do) })
}

// executing returns the work of a transaction that has one statement.
func executing(query string, args ...any) func(*txn) error {
	return func(tx *txn) error {
		_, err := tx.exec(query, args...)
		return err
	}
}

// transact runs do in a transaction, which it commits unless do fails. The
// caller holds the turn.
func (s *Store) transact(ctx context.Context, l lock, do func(*txn) error) error {
	tx, err := s.writes.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	t := &txn{tx: tx, remote: s.remote, kept: s.statements, bound: map[string]*sql.Stmt{}}
	if s.remote != nil {
		err = s.remote.enter(ctx, tx, l)
	}
	if err == nil {
		err = do(t)
	}
	if err != nil {
		_ = tx.Rollback() // SQLite has often done so already
	} else if err = tx.Commit(); err != nil && s.remote != nil {
		if err = s.settle(ctx, err); errors.Is(err, ErrInDoubt) {
			s.amends = append(s.amends, t.amends...)
		}
	}
	if err != nil {
		return cmp.Or(ctx.Err(), err) // when ctx ends, a statement says only that it is closed
	}
	// The pool can prepare only now that its one connection is free. If it
	// cannot, the next transaction will ask again.
	for query := range t.bound {
		if s.statements[query] == nil {
			s.statements[query], _ = s.writes.PrepareContext(ctx, query) //nolint:sqlclosecheck // closed with the pool
		}
	}
	return nil
}

// A txn is a write transaction whose statements are parsed once for the life
// of the store: parsing one takes longer than running it.
//
// Its statements take no context. The transaction ends with its own, and the
// driver would spend more on watching one than on most statements.
type txn struct {
	tx    *sql.Tx
	kept  map[string]*sql.Stmt // of the pool
	bound map[string]*sql.Stmt // of tx, and closed with it

	remote *remote
	amends []func(*txn) error
}

// lockHistory takes the second lock.
func (t *txn) lockHistory() (err error) {
	if t.remote != nil {
		_, err = t.tx.Exec(t.remote.take(historyLock))
	}
	return err
}

// ifInDoubt names a statement to precede the next write, should it stay unknown whether this one
// happened. It gives back what the caller would hold without knowing, and must be harmless otherwise.
func (t *txn) ifInDoubt(query string, args ...any) {
	if t.remote != nil {
		t.amends = append(t.amends, executing(query, args...))
	}
}

func (t *txn) statement(query string) (stmt *sql.Stmt, err error) {
	if stmt = t.bound[query]; stmt != nil {
		return stmt, nil
	}
	if kept := t.kept[query]; kept != nil {
		stmt = t.tx.Stmt(kept)
	} else if stmt, err = t.tx.Prepare(query); err != nil {
		return nil, err
	}
	t.bound[query] = stmt
	return stmt, nil
}

// exec returns the number of rows that query changed.
func (t *txn) exec(query string, args ...any) (int64, error) {
	stmt, err := t.statement(query) //nolint:sqlclosecheck // closed with the transaction
	if err != nil {
		return 0, err
	}
	result, err := stmt.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// each calls visit on each row of query, until it wants no more.
func (t *txn) each(visit func(*sql.Rows) (more bool, err error), query string, args ...any) error {
	stmt, err := t.statement(query) //nolint:sqlclosecheck // closed with the transaction
	if err != nil {
		return err
	}
	rows, err := stmt.Query(args...)
	if err != nil {
		return err
	}
	return visitRows(rows, visit)
}

// scan reads the one row of query.
func (t *txn) scan(query string, into ...any) error {
	return t.each(func(rows *sql.Rows) (bool, error) { return false, rows.Scan(into...) }, query)
}
