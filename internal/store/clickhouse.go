package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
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
func (c *clickHouse) maintain(ctx context.Context, now time.Time, r Retention) error {
	c.live.forget()
	if err := c.db.Ready(ctx); err != nil {
		return err
	}
	// None holds up the others. On a full disk only expiry works, and without its rights only the rest do.
	return cmp.Or(c.db.Expire(ctx, Pruning{Now: now, Retention: r}.cuts()[0]), c.outbox.flush(ctx), c.compact(ctx, now))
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

// cuts returns what p takes of calls, and of imports.
func (p Pruning) cuts() [2]ch.Cut {
	calls, imports := ch.Cut{}, ch.Cut{Imported: true}
	if p.Records > 0 {
		calls.Records = p.Now.Add(-p.Records).UnixMicro()
	}
	if p.Rollups > 0 {
		calls.Rollups = p.Now.Add(-p.Rollups).Add(-rollup.Width).Unix() + 1
	}
	end := int64(math.MaxInt64 / 1_000_000)
	if !p.Before.IsZero() {
		calls.Records, end = max(calls.Records, p.Before.UnixMicro()), p.Before.Truncate(rollup.Width).Unix()
	}
	if p.Imports {
		imports.Rollups, imports.Records = end, end*1_000_000
	}
	return [2]ch.Cut{calls, imports}
}

// prunable adds to n, since the store's own tables may have history from before ClickHouse.
func (c *clickHouse) prunable(ctx context.Context, p Pruning, n *Pruned) error {
	into := [2][2]*int64{{&n.Records, &n.Rollups}, {&n.ImportedRecords, &n.ImportedRollups}}
	for i, cut := range p.cuts() {
		records, quarters, err := c.db.Count(ctx, cut)
		if err != nil {
			return fmt.Errorf("read %w", err)
		}
		*into[i][0] += records
		*into[i][1] += quarters
	}
	return nil
}

func (c *clickHouse) prune(ctx context.Context, p Pruning) error {
	for _, cut := range p.cuts() {
		if err := c.db.Remove(ctx, cut); err != nil {
			return fmt.Errorf("prune %w", err)
		}
	}
	return nil
}
