package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

func copyTable(ctx context.Context, from querier, tx *txn, table string) (int64, error) {
	rows, err := from.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	list := strings.Join(columns, ", ")
	w := rowWriter{tx: tx, start: `INSERT INTO ` + table + ` (` + list + `) VALUES `, width: len(columns)}
	var sent, kept digest
	err = visitRows(rows, func(rows *sql.Rows) (bool, error) {
		row, size, err := sent.scan(rows, len(columns))
		if err != nil {
			return false, err
		}
		return true, w.add(row, size)
	})
	if err == nil {
		err = w.flush()
	}
	if err == nil {
		err = tx.each(func(rows *sql.Rows) (bool, error) {
			_, _, err := kept.scan(rows, len(columns))
			return true, err
		}, `SELECT `+list+` FROM `+table)
	}
	if err == nil && kept != sent {
		err = fmt.Errorf("the %d rows that were read back are not the %d that were written", kept.rows, sent.rows)
	}
	if err == nil && tx.remote != nil {
		script := `ANALYZE ` + table
		if slices.Contains(columns, "seq") { // new rows must follow these
			script += fmt.Sprintf(`; SELECT setval(pg_get_serial_sequence('%[1]s', 'seq'), max(seq)) FROM %[1]s`, table)
		}
		_, err = tx.exec(script)
	}
	return sent.rows, err
}

// A digest is the sum of the hashes of rows, and so the same in any order.
type digest struct {
	rows int64
	sum  [2]uint64
}

// scan adds the row at hand, and returns it.
func (d *digest) scan(rows *sql.Rows, width int) (row []any, size int, _ error) {
	row, into := make([]any, width), make([]any, width)
	for i := range row {
		into[i] = &row[i]
	}
	if err := rows.Scan(into...); err != nil {
		return nil, 0, err
	}
	return row, d.add(row), nil
}

// add returns the size of the row.
func (d *digest) add(row []any) (size int) {
	hash := sha256.New()
	for i, value := range row {
		var n int
		switch v := value.(type) {
		case []byte:
			if v == nil {
				row[i] = []byte{} // which is not null
			}
			n, _ = fmt.Fprintf(hash, "b%d:%s", len(v), v)
		case string:
			n, _ = fmt.Fprintf(hash, "s%d:%s", len(v), v)
		default:
			n, _ = fmt.Fprintf(hash, "%T:%v;", v, v)
		}
		size += n
	}
	sum := hash.Sum(nil)
	d.rows, d.sum[0], d.sum[1] = d.rows+1, d.sum[0]+binary.BigEndian.Uint64(sum), d.sum[1]+binary.BigEndian.Uint64(sum[8:])
	return size
}

// A rowWriter inserts rows by the group, which saves round trips.
type rowWriter struct {
	tx          *txn
	start       string
	width, size int
	args        []any
}

func (w *rowWriter) add(row []any, size int) error {
	if w.args, w.size = append(w.args, row...), w.size+size; len(w.args) < groupSize*w.width && w.size < pageBytes {
		return nil
	}
	return w.flush()
}

func (w *rowWriter) flush() error {
	n := groupSize
	if len(w.args) < n*w.width || slices.Contains(w.args, nil) { // to package pg, each pattern of nulls is another statement
		n = 1
	}
	values := `(?` + strings.Repeat(`, ?`, w.width-1) + `)`
	query := w.start + values + strings.Repeat(`, `+values, n-1)
	for args := range slices.Chunk(w.args, n*w.width) {
		if _, err := w.tx.exec(query, args...); err != nil {
			return err
		}
	}
	w.args, w.size = w.args[:0], 0
	return nil
}
