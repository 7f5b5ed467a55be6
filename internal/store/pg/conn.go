package pg

import (
	"context"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
)

// A conn rewrites what it is given. It has none of pgx's conversions, so arguments arrive as plain values.
type conn struct {
	pg     *stdlib.Conn
	server *Server
	limit  time.Duration // for each statement; zero for none

	demoted bool
}

// readOnly is the code of a write to a standby.
const readOnly = "25006"

// bounded ends a statement at its limit, or as soon as the server proves to be hanging and not just busy.
func (c *conn) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.limit == 0 {
		return ctx, func() {}
	}
	ctx, cancel := context.WithTimeout(ctx, c.limit)
	ctx, abandon := context.WithCancelCause(ctx)
	doubt := time.AfterFunc(c.server.config.ConnectTimeout, func() { abandon(c.server.watch(ctx)) })
	return ctx, func() {
		doubt.Stop()
		cancel()
	}
}

// failed returns the error of a statement.
func (c *conn) failed(ctx context.Context, err error) error {
	if silence, ok := errors.AsType[connectError](context.Cause(ctx)); ok {
		return silence
	}
	if code(err) == readOnly { // the name may lead to a new primary by now
		c.demoted = true
	}
	return err
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	query, args, err := rewrite(query, args)
	if err != nil {
		return nil, err
	}
	ctx, cancel := c.bounded(ctx)
	defer cancel()
	result, err := c.pg.ExecContext(ctx, query, args)
	if err != nil {
		return nil, c.failed(ctx, err)
	}
	return result, nil
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	query, args, err := rewrite(query, args)
	if err != nil {
		return nil, err
	}
	ctx, cancel := c.bounded(ctx)
	alone := c.pg.Conn().PgConn().TxStatus() == 'I'
	found, err := c.pg.QueryContext(ctx, query, args)
	if err != nil {
		defer cancel()
		if err = c.failed(ctx, err); alone {
			err = c.stale(ctx, err)
		}
		return nil, err
	}
	return rows{found, cancel}, nil
}

// stale has database/sql try again on a new connection, if this one is from before a restart.
// It is only for what may be done twice.
func (c *conn) stale(ctx context.Context, err error) error {
	if ctx.Err() == nil && c.pg.Conn().IsClosed() {
		return driver.ErrBadConn
	}
	return err
}

// BeginTx names its isolation, whatever the server's default. A reader sees one moment
// throughout. A writer must see what was committed while it waited for its lock.
func (c *conn) BeginTx(ctx context.Context, o driver.TxOptions) (driver.Tx, error) {
	begin := `BEGIN ISOLATION LEVEL READ COMMITTED`
	if o.ReadOnly {
		begin = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`
	}
	if _, err := c.ExecContext(ctx, begin, nil); err != nil {
		return nil, c.stale(ctx, err)
	}
	return tx{c}, nil
}

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

// Prepare leaves that to pgx, which keeps the statements that it has run.
func (c *conn) Prepare(query string) (driver.Stmt, error) { return stmt{c, query}, nil }

func (c *conn) ResetSession(ctx context.Context) error {
	if c.server.silence.Err() != nil { // or each idle connection would be waited for in turn
		return driver.ErrBadConn
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout) // it pings one that has been idle
	defer cancel()
	return c.pg.ResetSession(ctx)
}

func (c *conn) IsValid() bool { return !c.demoted && !c.pg.Conn().IsClosed() }
func (c *conn) Close() error  { return c.pg.Close() }

type tx struct{ *conn }

func (t tx) Commit() error {
	if t.pg.Conn().PgConn().TxStatus() == 'E' { // COMMIT would roll back, and report no error
		return errors.Join(errors.New("a statement of the transaction failed"), t.Rollback())
	}
	_, err := t.ExecContext(context.Background(), `COMMIT`, nil)
	return err
}

func (t tx) Rollback() error {
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	_, err := t.ExecContext(ctx, `ROLLBACK`, nil)
	return err
}

type stmt struct {
	conn  *conn
	query string
}

func (s stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.query, args)
}

func (s stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.query, args)
}

func (stmt) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (stmt) Query([]driver.Value) (driver.Rows, error)  { return nil, errors.ErrUnsupported }
func (stmt) NumInput() int                              { return -1 }
func (stmt) Close() error                               { return nil }

type rows struct {
	driver.Rows
	cancel context.CancelFunc
}

func (r rows) Next(into []driver.Value) error {
	if err := r.Rows.Next(into); err != nil {
		return err
	}
	for i, v := range into {
		if s, ok := v.(string); ok {
			into[i] = unescape(s)
		}
	}
	return nil
}

func (r rows) Close() error {
	defer r.cancel()
	return r.Rows.Close()
}
