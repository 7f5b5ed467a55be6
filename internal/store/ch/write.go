package ch

import (
	"context"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/rollup"
)

// A Position is a record's place in the order of a scan. Rows that share one are copies.
type Position struct {
	At  int64 // Unix microseconds
	Seq int64 // the order of writing
}

// A Row is a record as it is stored.
type Row struct {
	Position
	ID                  string
	Imported, Simulated bool
	Labels              [8]string // source, operation, route, provider, model, region, cache and outcome
	JSON                string
}

// A Stamp names a batch. A writer's numbers rise, and it sends a batch only once those before it are settled.
type Stamp struct {
	Writer string
	Number int64
}

// A Total is all that a writer has added to a slot, up to and including the batch of its stamp.
// It replaces those of lower numbers, so no repeat of a write can count twice.
type Total struct {
	rollup.Block
	Stamp
}

const insert = `INSERT INTO $.intake (id, at, seq, imported, simulated, record, writer, batch, kind, ` + labelColumns + `)`

// Write stores the rows of a batch, and totals. After [ErrInDoubt], some of them may be there.
func (db *DB) Write(ctx context.Context, batch Stamp, rows []Row, totals []Total) error {
	n := len(rows) + len(totals)
	if err := db.Ready(ctx); err != nil || n == 0 {
		return err
	}
	var columns []any
	texts := func() []string { c := make([]string, n); columns = append(columns, c); return c }
	numbers := func() []int64 { c := make([]int64, n); columns = append(columns, c); return c }
	id, at, seq, imported, simulated := texts(), numbers(), numbers(), numbers(), numbers()
	data, writer, number, kind := texts(), texts(), numbers(), texts()
	for i, r := range rows {
		id[i], at[i], seq[i], imported[i], simulated[i] = r.ID, r.At, r.Seq, flag(r.Imported), flag(r.Simulated)
		data[i], writer[i], number[i] = r.JSON, batch.Writer, batch.Number
	}
	for l := range len(Row{}.Labels) {
		label := texts()
		for i := range rows {
			label[i] = rows[i].Labels[l]
		}
	}
	for j, t := range totals {
		i := len(rows) + j
		kind[i], at[i], imported[i], data[i], writer[i], number[i] = string(t.Kind), t.Quarter, flag(t.Imported), string(t.Data), t.Writer, t.Number
	}
	return db.failed(db.engine.Insert(ctx, db.bind(insert), columns))
}

// A server takes 256 KiB of SQL, and a byte of text may take four.
const (
	maxTextBytes = 48 << 10
	maxNumbers   = 4096
)

// Known returns which of ids a batch other than the given one has stored.
func (db *DB) Known(ctx context.Context, ids []string, except Stamp) (map[string]bool, error) {
	known := map[string]bool{}
	for ids = slices.Sorted(slices.Values(ids)); len(ids) > 0; { // neighbours share a part of the index
		n := 0
		for size := 0; n < len(ids) && size < maxTextBytes; n++ {
			size += len(ids[n]) + 1
		}
		found, err := values[string](ctx, db, `SELECT id FROM $.ids WHERE id IN (?) AND (batch != ? OR writer != ?)`, ids[:n], except.Number, except.Writer)
		if err != nil {
			return nil, err
		}
		for _, id := range found {
			known[strings.Clone(id)] = true
		}
		ids = ids[n:]
	}
	return known, nil
}
