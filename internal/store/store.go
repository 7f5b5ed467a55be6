// Package store keeps records, rollups, jobs and alerts in one SQLite file, or in
// PostgreSQL; records and rollups may go to ClickHouse, through package ch.
// It appends, scans and expires; the arithmetic is in package rollup.
// Its SQL is what both understand, with the help of package pg. The format is
// specified in docs/storage.md.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	_ "modernc.org/sqlite" // the driver

	"github.com/hourgate/hourgate/internal/address"
	"github.com/hourgate/hourgate/internal/store/ch"
	"github.com/hourgate/hourgate/internal/store/pg"
)

const fileName = "hourgate.db"

// The errors that callers branch on.
var (
	ErrNoStore  = errors.New("no store")
	ErrNewer    = ch.ErrNewer
	ErrNotFound = errors.New("no such record")
	ErrReadOnly = errors.New("the store is open only for reading")
)

// A Store is safe for concurrent use, and other processes may have the same
// one open.
type Store struct {
	path    string  // or a URL without its secrets
	remote  *remote // nil for SQLite
	version int64   // of its format, as of opening
	reads   *sql.DB
	queries queries

	history    history
	clickHouse *clickHouse // the history, if it is there

	// Writes take turns on one connection, in the order of asking.
	writes *sql.DB // nil if the store is read-only
	turn   chan struct{}

	changes changes     // waiting to share a commit
	erased  atomic.Bool // prompts or answers, since the log was last emptied

	// These belong to whoever has the turn.
	statements map[string]*sql.Stmt
	appender   appender
	amends     []func(*txn) error // for commits that are in doubt
}

// Where is the whole address of a store, or only its main part: a directory, or a URL of PostgreSQL.
type Where interface{ string | address.Address }

func addressOf[W Where](where W) address.Address {
	if main, ok := any(where).(string); ok {
		return address.Address{Main: main}
	}
	return any(where).(address.Address)
}

// Open opens a store, which it creates or migrates as needed. ClickHouse is dialled only once it is needed.
func Open[W Where](ctx context.Context, where W) (*Store, error) {
	return openAt(ctx, addressOf(where), (*Store).dialToWrite, func(dir string) (*Store, error) {
		return open(ctx, filepath.Join(dir, fileName), (*Store).openToWrite)
	})
}

// OpenReadOnly opens a store, whether or not a server is writing to
// it. It creates nothing, and returns [ErrNoStore] if there is none.
func OpenReadOnly[W Where](ctx context.Context, where W) (*Store, error) {
	return openAt(ctx, addressOf(where), (*Store).dialToRead, func(dir string) (*Store, error) {
		return open(ctx, filepath.Join(dir, fileName), (*Store).openToRead)
	})
}

func openAt(ctx context.Context, at address.Address, dial func(*Store, context.Context) error, local func(dir string) (*Store, error)) (s *Store, err error) {
	if pg.IsURL(at.Main) {
		s, err = openRemote(ctx, at.Main, dial)
	} else {
		s, err = local(at.Main)
	}
	if err != nil || at.Records == "" {
		return s, err
	}
	if err := s.keepRecordsIn(at.Records); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store of records: %w", err), s.Close())
	}
	return s, nil
}

func open(ctx context.Context, file string, how func(*Store, context.Context) error) (*Store, error) {
	path, err := filepath.Abs(file)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", file, err)
	}
	s := &Store{path: path}
	s.history = ownTables{s}
	if err := how(s, ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, noRoom(err)), s.Close())
	}
	return s, nil
}

func (s *Store) openToRead(ctx context.Context) error {
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		return ErrNoStore
	} else if err != nil {
		return err
	}
	// An older format is read as it is. Later ones add only tables, and columns of jobs, whose readers migrate.
	var err error
	if s.version, err = s.connectReads(ctx); err == nil && s.version == 0 {
		return ErrNoStore
	}
	return err
}

func (s *Store) openToWrite(ctx context.Context) error {
	if err := create(s.path); err != nil {
		return err
	}
	version, err := s.connectReads(ctx)
	if err != nil {
		return err
	}
	// In WAL mode, synchronous=NORMAL loses nothing when the process dies, and
	// only the last transactions when the machine does.
	// Secure deletion leaves no copy of a job's prompt or answer in a free page.
	s.writes, err = connect(s.path, 1, "mode=rw&_txlock=immediate&_pragma=synchronous(NORMAL)&_pragma=secure_delete(ON)"+
		fmt.Sprintf("&_pragma=journal_size_limit(%d)", maxLogBytes))
	if err != nil {
		return err
	}
	s.turn, s.statements = make(chan struct{}, 1), map[string]*sql.Stmt{}
	if s.version = latestVersion; version < latestVersion {
		return s.migrate(ctx)
	}
	return nil
}

// maxReads is the most queries that run at once.
const maxReads = 4

// connectReads returns the version of the store, having changed nothing in it.
func (s *Store) connectReads(ctx context.Context) (version int64, err error) {
	// SQLite needs a write-ahead log even to read, and only a connection that
	// may write removes it again. But such a one would also apply a log that a
	// killed server has left, which is not a reader's to do.
	mode := "mode=rw"
	if _, err := os.Stat(s.path + "-wal"); err == nil {
		mode = "mode=ro"
	}
	if s.reads, err = connect(s.path, maxReads, mode+"&_pragma=query_only(1)"); err != nil {
		return 0, err
	}
	return s.checkVersion(ctx, s.reads)
}

// busyTimeout is how long, in milliseconds, to wait for the lock of another process.
const busyTimeout = "busy_timeout(5000)"

func connect(path string, conns int, options string) (*sql.DB, error) {
	uri := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), // a drive letter too follows a slash
		RawQuery: options + "&_pragma=" + busyTimeout,
	}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(conns)
	db.SetMaxIdleConns(conns)
	return db, nil
}

// creating keeps SQLite away from a file until create has closed it: closing
// any descriptor of a file drops all the locks that the process holds on it.
var creating sync.Mutex

// create makes an empty file that only its owner can read, unless there is one.
// SQLite gives its side files the same mode.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	creating.Lock()
	defer creating.Unlock()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

// Close closes the store. Close its [Writer] first.
func (s *Store) Close() error {
	var err error
	if s.clickHouse != nil {
		err = s.clickHouse.close()
	}
	// The last connection to close folds the log into the file, if it may write.
	for _, db := range []*sql.DB{s.reads, s.writes} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return err
}

// OpenFile is [OpenReadOnly] for a file of any name, such as a backup.
func OpenFile(ctx context.Context, file string) (*Store, error) {
	return open(ctx, file, (*Store).openToRead)
}
