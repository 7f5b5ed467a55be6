package pg

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/hourgate/hourgate/internal/pause"
)

// Pool returns up to conns connections, each made when it is first needed, and only once
// before has returned nil. A statement that takes longer than limit fails, unless that is zero.
func (s *Server) Pool(conns int, limit time.Duration, before func(context.Context) error) *sql.DB {
	db := sql.OpenDB(connector{stdlib.GetConnector(*s.config), s, limit, before})
	db.SetMaxOpenConns(conns)
	db.SetMaxIdleConns(conns)
	return db
}

type connector struct {
	driver.Connector
	server *Server
	limit  time.Duration
	before func(context.Context) error
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	if c.before != nil {
		if err := c.before(ctx); err != nil {
			return nil, err
		}
	}
	if err := c.server.silence.Err(); err != nil {
		return nil, err
	}
	began := time.Now()
	made, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, c.server.unreached(began, err)
	}
	session := made.(*stdlib.Conn)
	if err := c.server.checkPath(ctx, session.Conn()); err != nil {
		_ = session.Close()
		return nil, err
	}
	return &conn{pg: session, server: c.server, limit: c.limit}, nil
}

// checkPath keeps the tables out of another schema, where a pooler that drops settings would put them.
// A pooler also accepts connections while its database is away, so this is the first real answer.
func (s *Server) checkPath(ctx context.Context, session *pgx.Conn) error {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, s.config.ConnectTimeout)
	defer cancel()
	var path, role string
	err := session.QueryRow(ctx, `SELECT current_setting('search_path'), current_user::text`, pgx.QueryExecModeExec).Scan(&path, &role)
	if err != nil {
		return s.unreached(began, err)
	}
	first, _, _ := strings.Cut(path, ",")
	if first = strings.Trim(first, `" `); first == s.Schema || first == "$user" && role == s.Schema {
		return nil
	}
	return fmt.Errorf("behind a pooler, the URL needs pgbouncer=true and the role must name the schema: run ALTER ROLE %s SET search_path = %s, and have the pooler reconnect",
		pgx.Identifier{role}.Sanitize(), s.Schema)
}

// unreached returns the error of a connection that failed, and notes a silence.
func (s *Server) unreached(began time.Time, err error) error {
	err = connectError{err}
	s.silence.Note(began, err)
	return err
}

// watch returns an error once the server does not even answer a new connection, or nil when ctx is done.
func (s *Server) watch(ctx context.Context) error {
	for ctx.Err() == nil {
		select {
		case s.probing <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
		if began := time.Now(); s.silence.Err() == nil && began.Sub(s.probedAt) >= s.config.ConnectTimeout {
			if probe, err := pgconn.ConnectConfig(ctx, &s.config.Config); err != nil {
				_ = s.unreached(began, err) // a refusal is an answer too
			} else {
				_ = probe.Close(ctx)
			}
			s.probedAt = time.Now()
		}
		<-s.probing
		if err := s.silence.Err(); err != nil {
			return err
		}
		_ = pause.For(ctx, s.config.ConnectTimeout)
	}
	return nil
}

// A connectError is on one line. That of pgx has one for each address, with TLS and without.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }
func (e connectError) Error() string {
	text := e.error.Error()
	switch i := strings.LastIndex(text, "\n\t"); {
	case strings.Contains(text, "unsupported startup parameter"):
		return "cannot connect: a pooler refuses the settings of a session; add pgbouncer=true to the URL, and leave other settings to the role"
	case errors.Is(e.error, context.DeadlineExceeded):
		return "the database does not answer"
	case i >= 0:
		return "cannot connect: " + text[i+2:]
	}
	return text
}
