package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store/ch"
)

var historyTables = []string{"records", "rollups"}

// A historySink takes records and rollups as they are stored, with nothing worked out again.
type historySink interface {
	row(*ch.Row) error
	block(rollup.Block) error
}

// copyHistory copies to or from ClickHouse. If it returns an undo, the caller uses that unless it commits.
func (s *Store) copyHistory(ctx context.Context, from querier, to *Store, tx *txn) (_ []Table, undo func() error, err error) {
	var sink interface {
		historySink
		flush() error
	}
	if to.clickHouse == nil {
		sink = newTableSink(tx)
	} else {
		stamps := newStamps()
		c := &clickHouseSink{ctx: ctx, db: to.clickHouse.db, stamp: stamps.next(0), inSlot: map[rollup.Slot]int{}}
		sink, undo = c, c.undo
	}
	sent, kept := historyDigest{next: sink}, historyDigest{}
	if err = s.readHistory(ctx, from, &sent); err == nil {
		err = sink.flush()
	}
	// With nothing to copy, as from a backup that left history in ClickHouse, what is there stays.
	if err == nil && sent.records.rows+sent.rollups.rows > 0 {
		err = to.readHistory(ctx, tx.tx, &kept)
	}
	if err == nil && (kept.records != sent.records || kept.rollups != sent.rollups) {
		err = fmt.Errorf("the %d records and %d rollups that were read back are not the %d and %d that were written",
			kept.records.rows, kept.rollups.rows, sent.records.rows, sent.rollups.rows)
	}
	return []Table{{"records", sent.records.rows}, {"rollups", sent.rollups.rows}}, undo, err
}

const rowColumns = `id, at, imported, simulated, record, source, operation, route, provider, model, region, cache, outcome`

// readHistory gives records in an order that keeps that of those with one time.
func (s *Store) readHistory(ctx context.Context, from querier, into historySink) (fault error) {
	if s.clickHouse != nil {
		db, all := s.clickHouse.db, spanOfAll
		err := db.Scan(ctx, ch.Scan{From: all.from, To: all.to, Where: new(RecordQuery).condition()}, func(r *ch.Row) bool { fault = into.row(r); return fault == nil })
		for _, kind := range ch.Kinds {
			if err == nil && fault == nil {
				err = db.Blocks(ctx, kind, all.from, all.to, false, func(b rollup.Block) bool { fault = into.block(b); return fault == nil })
			}
		}
		return errors.Join(err, fault)
	}
	each := func(query string, visit func(*sql.Rows) error) error {
		rows, err := from.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		return visitRows(rows, func(rows *sql.Rows) (bool, error) { return true, visit(rows) })
	}
	err := each(`SELECT `+rowColumns+` FROM records ORDER BY seq`, func(rows *sql.Rows) error {
		var r ch.Row
		l := &r.Labels
		if err := rows.Scan(&r.ID, &r.At, &r.Imported, &r.Simulated, &r.JSON, &l[0], &l[1], &l[2], &l[3], &l[4], &l[5], &l[6], &l[7]); err != nil {
			return err
		}
		return into.row(&r)
	})
	if err != nil {
		return err
	}
	return each(`SELECT kind, quarter, imported, data FROM rollups`, func(rows *sql.Rows) error {
		var b rollup.Block
		if err := rows.Scan(&b.Kind, &b.Quarter, &b.Imported, &b.Data); err != nil {
			return err
		}
		return into.block(b)
	})
}

func rowValues(r *ch.Row) []any {
	values := []any{r.ID, r.At, r.Imported, r.Simulated, r.JSON}
	for _, label := range r.Labels {
		values = append(values, label)
	}
	return values
}

func blockValues(b rollup.Block) []any { return []any{string(b.Kind), b.Quarter, b.Imported, b.Data} }

// A historyDigest hashes what passes through it.
type historyDigest struct {
	records, rollups digest
	next             historySink // or nil
}

func (d *historyDigest) row(r *ch.Row) error {
	if d.records.add(rowValues(r)); d.next == nil {
		return nil
	}
	return d.next.row(r)
}

func (d *historyDigest) block(b rollup.Block) error {
	if d.rollups.add(blockValues(b)); d.next == nil {
		return nil
	}
	return d.next.block(b)
}

type tableSink struct {
	records, rollups rowWriter
	blocks           int
}

func newTableSink(tx *txn) *tableSink {
	return &tableSink{
		records: rowWriter{tx: tx, start: `INSERT INTO records (` + rowColumns + `) VALUES `, width: numColumns},
		rollups: rowWriter{tx: tx, start: `INSERT INTO rollups (kind, quarter, imported, data, node, batch) VALUES `, width: 6},
	}
}

func (t *tableSink) row(r *ch.Row) error { return t.records.add(rowValues(r), len(r.JSON)) }

func (t *tableSink) block(b rollup.Block) error {
	t.blocks++
	return t.rollups.add(append(blockValues(b), "", fmt.Sprint("copy-", t.blocks)), len(b.Data))
}

func (t *tableSink) flush() error { return errors.Join(t.records.flush(), t.rollups.flush()) }

// A clickHouseSink numbers records from 1, which is before any that a server writes.
type clickHouseSink struct {
	ctx    context.Context // of the one call that it lasts for
	db     *ch.DB
	stamp  ch.Stamp
	inSlot map[rollup.Slot]int // blocks so far, each of which gets a writer of its own
	seq    int64
	begun  bool

	rows   []ch.Row
	totals []ch.Total
	size   int
}

func (c *clickHouseSink) row(r *ch.Row) error {
	c.seq++
	c.rows = append(c.rows, *r)
	c.rows[len(c.rows)-1].Seq = c.seq
	return c.grew(len(r.JSON))
}

func (c *clickHouseSink) block(b rollup.Block) error {
	c.inSlot[b.Slot]++
	writer := fmt.Sprint(c.stamp.Writer, "/", c.inSlot[b.Slot])
	c.totals = append(c.totals, ch.Total{Block: b, Stamp: ch.Stamp{Writer: writer, Number: c.stamp.Number}})
	return c.grew(len(b.Data))
}

func (c *clickHouseSink) grew(size int) error {
	if c.size += size; c.size < outboxBytes {
		return nil
	}
	return c.flush()
}

func (c *clickHouseSink) flush() error {
	if !c.begun && len(c.rows)+len(c.totals) > 0 {
		if table, err := c.db.Occupied(c.ctx); err != nil {
			return err
		} else if table != "" {
			return fmt.Errorf("%w: the table %s of %s has rows", ErrNotEmpty, table, c.db.Name)
		}
		c.begun = true
	}
	err := c.db.Write(c.ctx, c.stamp, c.rows, c.totals)
	c.rows, c.totals, c.size = c.rows[:0], c.totals[:0], 0
	return err
}

func (c *clickHouseSink) undo() error {
	if !c.begun {
		return nil
	}
	if err := c.db.Undo(context.WithoutCancel(c.ctx), c.stamp.Writer, c.seq); err != nil {
		return fmt.Errorf("part of the copy is left in ClickHouse, so drop its database before the next try: %w", err)
	}
	return nil
}
