package ch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hourgate/hourgate/internal/store/silence"
)

// An Engine runs SQL. Every value is an int64 or a string.
type Engine interface {
	Exec(ctx context.Context, statement string) error
	// Query scans each row through the pointers in into, and then calls visit.
	Query(ctx context.Context, query string, into []any, visit func() (more bool)) error
	// Insert sends columns as one block. Its error is [ErrInDoubt] once it may have sent any.
	Insert(ctx context.Context, statement string, columns []any) error
	Close() error
}

// ErrInDoubt means that some or all of a batch may have been stored. To send it again settles that.
var ErrInDoubt = errors.New("a write was not confirmed")

const (
	maxConns    = 8
	answerLimit = time.Minute // for which a server may say nothing
	insertLimit = 30 * time.Second
)

// native is the [Engine] of a server.
type native struct {
	pool  driver.Conn
	major atomic.Uint64 // of the server's version; 0 until it has been met
}

// Dial returns an engine that connects when it is first used.
func (l *Location) Dial() (Engine, error) {
	n, o := new(native), l.options
	o.MaxOpenConns, o.MaxIdleConns, o.ReadTimeout, o.FreeBufOnConnRelease = maxConns, maxConns, answerLimit, true
	o.Compression = &clickhouse.Compression{Method: clickhouse.CompressionLZ4}
	silent := &silence.Memory{Limit: o.DialTimeout}
	o.DialStrategy = func(ctx context.Context, _ int, o *clickhouse.Options, dial clickhouse.Dial) (clickhouse.DialResult, error) {
		if err := silent.Err(); err != nil {
			return clickhouse.DialResult{}, err
		}
		began := time.Now()
		result, err := connect(ctx, *o, dial)
		silent.Note(began, err)
		return result, err
	}
	var err error
	n.pool, err = clickhouse.Open(&o)
	return n, err
}

// connect owns the socket until the handshake is over. The driver would neither cut that short, nor close one that failed.
func connect(ctx context.Context, o clickhouse.Options, handshake clickhouse.Dial) (clickhouse.DialResult, error) {
	plain := &net.Dialer{Timeout: o.DialTimeout}
	dial := plain.DialContext
	if o.TLS != nil {
		dial = (&tls.Dialer{NetDialer: plain, Config: o.TLS}).DialContext
	}
	conn, err := dial(ctx, "tcp", o.Addr[0])
	if err != nil {
		return clickhouse.DialResult{}, err
	}
	o.DialContext = func(context.Context, string) (net.Conn, error) { return conn, nil }
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	result, err := handshake(ctx, o.Addr[0], &o)
	if err != nil {
		_ = conn.Close()
		return result, cmp.Or(ctx.Err(), err)
	}
	return result, nil
}

// Settings returns what writes need of a server of a major version. One that is older lacks the setting, and its limit too.
func Settings(major uint64) map[string]any {
	settings := map[string]any{}
	if major >= 20 {
		settings["max_partitions_per_insert_block"] = 0 // a copy or a backfill may span many days
	}
	if major >= 22 {
		settings["async_insert"] = 0 // batches are made here
	}
	if major >= 24 {
		settings["max_partition_size_to_drop"] = 0 // a day of records may be over 50 GB
	}
	return settings
}

// with adds the [Settings]. A query needs none, and a read-only user may send none.
func (n *native) with(ctx context.Context) (context.Context, error) {
	if n.major.Load() == 0 {
		if err := n.pool.Ping(ctx); err != nil { // it leaves a connection for the next, which takes no context
			return nil, err
		}
		server, err := n.pool.ServerVersion()
		if err != nil {
			return nil, err
		}
		n.major.Store(server.Version.Major)
	}
	return clickhouse.Context(ctx, clickhouse.WithSettings(Settings(n.major.Load()))), nil
}

func (n *native) Exec(ctx context.Context, statement string) error {
	ctx, err := n.with(ctx)
	if err != nil {
		return err
	}
	return n.pool.Exec(ctx, statement)
}

func (n *native) Query(ctx context.Context, query string, into []any, visit func() bool) error {
	rows, err := n.pool.Query(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil || !visit() {
			return err
		}
	}
	return rows.Err()
}

func (n *native) Insert(ctx context.Context, statement string, columns []any) error {
	ctx, cancel := context.WithTimeout(ctx, insertLimit)
	defer cancel()
	ctx, err := n.with(ctx)
	if err != nil {
		return err
	}
	block, err := n.pool.PrepareBatch(ctx, statement)
	if err != nil {
		return err
	}
	defer block.Close()
	for i, column := range columns {
		if err := block.Column(i).Append(column); err != nil {
			return err
		}
	}
	if err := block.Send(); err != nil {
		return doubt{err}
	}
	return nil
}

func (n *native) Close() error { return n.pool.Close() }

// A doubt is an [ErrInDoubt] with its cause.
type doubt struct{ cause error }

func (d doubt) Error() string   { return ErrInDoubt.Error() + ": " + d.cause.Error() }
func (d doubt) Unwrap() []error { return []error{ErrInDoubt, d.cause} }

// The server's codes for its errors.
const (
	unknownTable    = 60
	unknownDatabase = 81
	tooManyQueries  = 202
	notEnoughSpace  = 243
)

func code(err error) int32 {
	if refusal, ok := errors.AsType[*clickhouse.Exception](err); ok {
		return refusal.Code
	}
	return 0
}

// IsDiskFull reports whether err is the server's for want of room.
func IsDiskFull(err error) bool { return code(err) == notEnoughSpace }

// IsDown reports whether err may pass with no change to the URL. A wrong password or certificate is not such.
func IsDown(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	_, lookup := errors.AsType[*net.DNSError](err)
	return network || lookup || code(err) == tooManyQueries || IsDiskFull(err) || errors.Is(err, clickhouse.ErrAcquireConnTimeout) ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}
