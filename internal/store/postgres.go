package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/store/pg"
)

// A lock is what SQLite's single writer comes to in PostgreSQL. A transaction holds one
// until it ends, so it acts on what it has read, and sequence numbers rise in the order
// of commits. One that needs both takes stateLock first.
type lock int

const (
	stateLock   lock = iota // jobs, alerts and all else
	historyLock             // records and rollups
	schemaLock
)

// Each of these outlasts the one before.
const (
	frozenLimit    = 10 * time.Second // after which the server ends the transaction of a silent process
	lockLimit      = 20 * time.Second
	statementLimit = 30 * time.Second
)

// readLimit frees a server of a connection whose other end has vanished. Its reads come a page at a time.
const readLimit = time.Minute

// settleLimit is how long a write waits to learn what became of a commit that got no answer.
const settleLimit = 10 * time.Second

// ErrInDoubt means that a write may have happened.
var ErrInDoubt = errors.New("the database went away during a commit, which may have happened")

// A remote is the PostgreSQL that holds a store.
type remote struct {
	*pg.Server
	patience time.Duration // of [Store.settle]
	down     error         // at opening
	migrated atomic.Bool

	// Each transaction leaves its number in the table commits, under the name of the process.
	writer string
	number int64 // belongs to whoever has the turn
}

// Shared reports whether replicas on other machines may use the store.
func (s *Store) Shared() bool { return s.remote != nil }

// Down returns why the database could not be reached when [OpenToServe] opened it, or nil.
func (s *Store) Down() error {
	if s.remote == nil {
		return nil
	}
	return s.remote.down
}

// either chooses between two forms of what has no common one.
func either[T any](s *Store, sqlite, postgres T) T {
	if s.remote != nil {
		return postgres
	}
	return sqlite
}

// CheckURL says what is wrong with a URL of PostgreSQL, without quoting it or dialling.
func CheckURL(url string) error {
	_, err := pg.Parse(url)
	return err
}

// Name says where a store is: a directory as it is, and a URL without its secrets.
func Name[W Where](where W) string {
	at := addressOf(where)
	if at.Records == "" {
		return mainName(at.Main)
	}
	return mainName(at.Main) + " and " + RecordsName(at.Records)
}

func mainName(where string) string {
	if !pg.IsURL(where) {
		return where
	}
	server, err := pg.Parse(where)
	if err != nil {
		return "PostgreSQL"
	}
	return server.Name
}

func openRemote(ctx context.Context, url string, how func(*Store, context.Context) error) (*Store, error) {
	server, err := pg.Parse(url)
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	s := &Store{path: server.Name, remote: &remote{Server: server, patience: settleLimit, writer: uuid.NewString()}}
	s.history = ownTables{s}
	if err := how(s, ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", s.path, err), s.Close())
	}
	return s, nil
}

func (s *Store) dialToRead(ctx context.Context) (err error) {
	s.reads = s.remote.Pool(maxReads, 0, nil)
	if s.version, err = s.checkVersion(ctx, s.reads); err == nil && s.version == 0 {
		return ErrNoStore
	}
	return err
}

func (s *Store) dialToWrite(ctx context.Context) error {
	s.reads, s.writes = s.remote.Pool(maxReads, readLimit, s.migrateRemote), s.remote.Pool(1, statementLimit, s.migrateRemote)
	s.turn, s.statements, s.version = make(chan struct{}, 1), map[string]*sql.Stmt{}, latestVersion
	return s.migrateRemote(ctx)
}

// dialToServe accepts a database that is down. The first connection to it will migrate it.
func (s *Store) dialToServe(ctx context.Context) error {
	err := s.dialToWrite(ctx)
	if pg.IsDown(err) && ctx.Err() == nil {
		s.remote.down, err = fmt.Errorf("open %s: %w", s.path, err), nil
	}
	return err
}

// take returns the statement that waits for l. Stores in other schemas have locks of their own.
func (r *remote) take(l lock) string {
	return fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d, %d);`, crc32.ChecksumIEEE([]byte(r.Schema))>>1, l)
}

var limits = fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = %d; SET LOCAL lock_timeout = %d;`,
	frozenLimit.Milliseconds(), lockLimit.Milliseconds())

// enter begins the work of a transaction, in one round trip.
func (r *remote) enter(ctx context.Context, tx *sql.Tx, l lock) error {
	r.number++
	_, err := tx.ExecContext(ctx, limits+fmt.Sprintf(`INSERT INTO commits VALUES ('%s', %d, now())
		ON CONFLICT (writer) DO UPDATE SET number = excluded.number, at = excluded.at;`, r.writer, r.number)+r.take(l))
	return err
}

// settle learns what became of a commit that failed, as one does whose answer is lost. It
// returns nil if it happened, cause if it did not, and otherwise [ErrInDoubt].
func (s *Store) settle(ctx context.Context, cause error) error {
	ctx, cancel := context.WithTimeout(ctx, s.remote.patience)
	defer cancel()
	for {
		// A write to the row waits for the old transaction, if the server has yet to end that.
		var last int64
		err := s.writes.QueryRowContext(ctx, `INSERT INTO commits VALUES (?, 0, now())
			ON CONFLICT (writer) DO UPDATE SET at = excluded.at RETURNING number`, s.remote.writer).Scan(&last)
		switch {
		case err == nil && last == s.remote.number:
			return nil
		case err == nil:
			return cause
		case pause.For(ctx, 100*time.Millisecond) != nil:
			return fmt.Errorf("%w: %w", ErrInDoubt, cause)
		}
	}
}

// oldCommits forgets processes that have long stopped writing, by the database's own clock.
func (s *Store) oldCommits() []expiry {
	return either(s, nil, []expiry{deletion("commits", stepRecords, `at < now() - ? * interval '1 day'`, 7)})
}
