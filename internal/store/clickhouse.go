package store

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store/ch"
)

// A clickHouse is a history. The calls of this process go straight to it, and all others by way of the outbox.
type clickHouse struct {
	db     *ch.DB
	down   error // at opening
	live   liveWriter
	outbox *outbox      // nil if the store is read-only
	swept  atomic.Int64 // when all was last compacted, in Unix seconds
}

// dialClickHouse is replaced by the test that runs the same SQL on another engine.
var dialClickHouse = (*ch.Location).Dial

// CheckRecordsURL says what is wrong with a URL of ClickHouse, without quoting it or dialling.
func CheckRecordsURL(url string) error {
	_, err := ch.Parse(url)
	return err
}

// RecordsName returns a URL of ClickHouse without its secrets.
func RecordsName(url string) string {
	at, err := ch.Parse(url)
	if err != nil {
		return "ClickHouse"
	}
	return at.Name
}

// keepRecordsIn dials nothing, so that what needs only jobs works while ClickHouse is away.
func (s *Store) keepRecordsIn(url string) error {
	at, err := ch.Parse(url)
	if err != nil {
		return err
	}
	engine, err := dialClickHouse(at)
	if err != nil {
		return err
	}
	c := &clickHouse{db: ch.New(at, engine, s.writes != nil), live: liveWriter{stamps: newStamps()}}
	if s.history, s.clickHouse = c, c; s.writes != nil {
		c.outbox = newOutbox(s)
	}
	return nil
}

// greet refuses a server that will never do, and accepts one that is down.
func (c *clickHouse) greet(ctx context.Context) error {
	const patience = 10 * time.Second
	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := c.db.Ready(brief)
	if ch.IsDown(err) && ctx.Err() == nil {
		c.down, err = err, nil
	}
	return err
}

// RecordsDown returns why ClickHouse could not be reached when [OpenToServe] opened the store, or nil.
func (s *Store) RecordsDown() error {
	if s.clickHouse == nil {
		return nil
	}
	return s.clickHouse.down
}

// LeftBehind reports whether the store's own tables have records that ClickHouse, which is read
// in their place, lacks. That is so if store.records was set and nothing copied. If it cannot tell, it says no.
func (s *Store) LeftBehind(ctx context.Context) bool {
	if s.clickHouse == nil {
		return false
	}
	var last string
	if s.reads.QueryRowContext(ctx, `SELECT id FROM records ORDER BY seq DESC LIMIT 1`).Scan(&last) != nil {
		return false
	}
	known, err := s.clickHouse.db.Known(ctx, []string{last}, ch.Stamp{})
	return err == nil && !known[last] || errors.Is(err, ch.ErrNoStore)
}

// LeftBehindAdvice is what to tell a user when [Store.LeftBehind] holds.
const LeftBehindAdvice = "the records from before store.records was set are not in ClickHouse, and nothing reads them; " +
	"`hourgate store copy` moves them, as docs/clickhouse.md describes"

func (c *clickHouse) close() error {
	if c.outbox != nil {
		c.outbox.close()
	}
	return c.db.Close()
}

func (c *clickHouse) record(ctx context.Context, id string) (*storedRecord, error) {
	row, err := c.db.Record(ctx, id)
	if row == nil {
		return nil, err
	}
	return stored(row.Position, row.JSON), err
}

func stored(p ch.Position, json string) *storedRecord {
	return &storedRecord{position{p.At, p.Seq}, json}
}

func (q *RecordQuery) condition() ch.Condition {
	sql, args := q.conditions()
	return ch.Condition{SQL: `1 = 1` + sql, Args: args}
}

func (c *clickHouse) scanRecords(ctx context.Context, q *RecordQuery, yield func(*record.Record) bool) (damage error) {
	span := spanOf(q.Since, q.Until, time.Time.UnixMicro)
	scan := ch.Scan{From: span.from, To: span.to, Where: q.condition(), NewestFirst: q.NewestFirst, Limit: q.Limit}
	err := c.db.Scan(ctx, scan, func(row *ch.Row) bool {
		var r *record.Record
		r, damage = stored(row.Position, row.JSON).decode()
		return damage == nil && yield(r)
	})
	return cmp.Or(err, damage)
}

func (c *clickHouse) oldest(ctx context.Context) (int64, bool, error) { return c.db.Oldest(ctx) }

func (c *clickHouse) scanBlocks(ctx context.Context, kind rollup.Kind, quarters span, newestFirst bool, yield func(rollup.Block) bool) error {
	return c.db.Blocks(ctx, kind, quarters.from, quarters.to, newestFirst, yield)
}

// maintain also sends what a process that died has left in the outbox.
func (c *clickHouse) maintain(ctx context.Context, now time.Time, expired ch.Cut) error {
	c.live.forget()
	if err := c.db.Ready(ctx); err != nil {
		return err
	}
	// None holds up the others. On a full disk only expiry works, and without its rights only the rest do.
	return cmp.Or(c.db.Expire(ctx, expired), c.outbox.flush(ctx), c.compact(ctx, now))
}

// compact looks at all of history once a day. With years of it and many replicas, that takes the server seconds.
func (c *clickHouse) compact(ctx context.Context, now time.Time) error {
	const day = 24 * time.Hour
	if now.Sub(time.Unix(c.swept.Load(), 0)).Abs() < day {
		return c.db.Compact(ctx, now.Add(-day).Unix())
	}
	err := c.db.Compact(ctx, 0)
	if err == nil {
		c.swept.Store(now.Unix())
	}
	return err
}

func (c *clickHouse) count(ctx context.Context, cut ch.Cut) (records, quarters int64, _ error) {
	return c.db.Count(ctx, cut)
}

func (c *clickHouse) remove(ctx context.Context, cut ch.Cut) error { return c.db.Remove(ctx, cut) }
