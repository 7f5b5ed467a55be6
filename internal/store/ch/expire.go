package ch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hourgate/hourgate/internal/pause"
)

// endOfTime follows every stored time, in any unit.
const endOfTime = 1 << 62

// A Cut is the calls, imported or not, that are to go. A time of zero takes none.
type Cut struct {
	Imported bool
	Records  int64 // those before this, in Unix microseconds
	Rollups  int64 // the quarter-hours that start before this, in Unix seconds
}

// A part is what a cut takes of one table.
type part struct {
	table, column string
	before, width int64
}

// parts has ids last. Those that an interruption leaves keep a second import from counting twice.
func (c Cut) parts() []part {
	all := []part{{"rollups", "quarter", c.Rollups, rollupPartition}, {"records", "at", c.Records, recordPartition}, {"ids", "at", c.Records, recordPartition}}
	return slices.DeleteFunc(all, func(p part) bool { return p.before <= 0 })
}

// partitions returns those of a table in order.
func (db *DB) partitions(ctx context.Context, table string) (all []int64, _ error) {
	names, err := values[string](ctx, db, `SELECT DISTINCT partition FROM system.parts WHERE database = ? AND table = ? AND active`, db.database, table)
	for _, name := range names {
		n, fault := strconv.ParseInt(name, 10, 64)
		all, err = append(all, n), errors.Join(err, fault)
	}
	slices.Sort(all)
	return all, err
}

// Expire drops the partitions that lie wholly within a cut, which costs next to nothing. It leaves imports alone.
func (db *DB) Expire(ctx context.Context, c Cut) error {
	for _, p := range c.parts() {
		partitions, err := db.partitions(ctx, p.table)
		for _, n := range partitions {
			if err == nil && !c.Imported && n >= 0 && (n+1)*p.width <= p.before {
				err = db.exec(ctx, `ALTER TABLE $.`+p.table+` DROP PARTITION ?`, n)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Count returns the records, and the quarter-hours of rollups, that a cut takes.
func (db *DB) Count(ctx context.Context, c Cut) (records, quarters int64, _ error) {
	next := func() bool { return true }
	err := db.each(ctx, []any{&records}, next, `SELECT toInt64(count()) FROM $.records FINAL WHERE imported = ? AND at < ?`, c.Imported, c.Records)
	if err == nil {
		err = db.each(ctx, []any{&quarters}, next, `SELECT toInt64(uniqExact(quarter)) FROM $.rollups WHERE imported = ? AND quarter < ?`, c.Imported, c.Rollups)
	}
	return records, quarters, err
}

// Remove takes exactly a cut, and waits while the server rewrites the partitions that it divides.
func (db *DB) Remove(ctx context.Context, c Cut) error {
	if err := db.Expire(ctx, c); err != nil {
		return err
	}
	for _, p := range c.parts() {
		doomed := Condition{`imported = ? AND ` + p.column + ` < ?`, []any{c.Imported, p.before}}
		found, err := values[int64](ctx, db, `SELECT imported FROM $.`+p.table+` WHERE ? LIMIT 1`, doomed)
		if err == nil && len(found) > 0 {
			if err = db.exec(ctx, `ALTER TABLE $.`+p.table+` DELETE WHERE ?`, doomed); err == nil {
				err = db.awaitDeletions(ctx, p.table)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// deletionLimit ends the wait for a deletion that the server cannot finish, as on a full disk.
const deletionLimit = time.Hour

func (db *DB) awaitDeletions(ctx context.Context, table string) error {
	for began, wait := time.Now(), 5*time.Millisecond; time.Since(began) < deletionLimit; wait = min(2*wait, time.Second) {
		open, err := values[string](ctx, db, `SELECT mutation_id FROM system.mutations WHERE database = ? AND table = ? AND is_done = 0`, db.database, table)
		if err != nil || len(open) == 0 {
			return err
		}
		if err := pause.For(ctx, wait); err != nil {
			return err
		}
	}
	return db.failed(fmt.Errorf("the server is still deleting from %s; system.mutations shows how far it is", table))
}

// Occupied returns the name of a table that has rows, or "".
func (db *DB) Occupied(ctx context.Context) (string, error) {
	for _, p := range (Cut{Records: endOfTime, Rollups: endOfTime}).parts() {
		if found, err := values[int64](ctx, db, `SELECT imported FROM $.`+p.table+` LIMIT 1`); err != nil || len(found) > 0 {
			return p.table, err
		}
	}
	return "", nil
}

// Undo removes what a writer has written, given that its records have the seqs up to last.
func (db *DB) Undo(ctx context.Context, writer string, last int64) error {
	for table, doomed := range map[string]Condition{
		"records": {`seq <= ?`, []any{last}},
		"ids":     {`writer = ?`, []any{writer}},
		"rollups": {`position(writer, ?) = 1`, []any{writer}},
	} {
		if err := db.exec(ctx, `ALTER TABLE $.`+table+` DELETE WHERE ?`, doomed); err != nil {
			return err
		}
		if err := db.awaitDeletions(ctx, table); err != nil {
			return err
		}
	}
	return nil
}
