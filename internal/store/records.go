package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// Scans read a page at a time and yield it afterwards. An open query would keep
// the write-ahead log from being reused for as long as the caller dawdled.
const (
	pageRecords = 256
	pageBytes   = 1 << 20
)

// A RecordQuery selects records. Its target, cache and outcome are the
// record's own, not those of any of its attempts.
type RecordQuery struct {
	Filter
	Outcome     record.Outcome
	NewestFirst bool
	Limit       int // zero for all
}

// Record returns the record with the given id, or [ErrNotFound].
func (s *Store) Record(ctx context.Context, id string) (*record.Record, error) {
	row, err := s.history.record(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("read record %q: %w", id, err)
	} else if row == nil {
		return nil, fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return row.decode()
}

func (s ownTables) record(ctx context.Context, id string) (*storedRecord, error) {
	var row storedRecord
	err := s.reads.QueryRowContext(ctx, `SELECT seq, record FROM records WHERE id = ?`, id).Scan(&row.seq, &row.json)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return &row, err
}

// Records yields the records that q selects, by time of arrival and then by
// order of writing. It leaves out those written after the scan began; in ClickHouse,
// only if they arrived later than all the rest. An error comes last.
func (s *Store) Records(ctx context.Context, q RecordQuery) iter.Seq2[*record.Record, error] {
	return func(yield func(*record.Record, error) bool) {
		if err := s.history.scanRecords(ctx, &q, func(r *record.Record) bool { return yield(r, nil) }); err != nil {
			yield(nil, fmt.Errorf("read records: %w", err))
		}
	}
}

// scanRecords merges the two halves of the index: imports, and the rest.
func (s ownTables) scanRecords(ctx context.Context, q *RecordQuery, yield func(*record.Record) bool) error {
	var last int64
	if err := s.reads.QueryRowContext(ctx, selectLastSeq).Scan(&last); err != nil {
		return err
	}
	pagers := []*pager{newPager(q, false, last), newPager(q, true, last)}
	for n := 0; q.Limit <= 0 || n < q.Limit; n++ {
		var next *pager
		for _, p := range pagers {
			if err := p.fill(ctx, s.reads); err != nil {
				return err
			}
			if len(p.page) > 0 && (next == nil || p.page[0].before(next.page[0].position) != q.NewestFirst) {
				next = p
			}
		}
		if next == nil {
			break
		}
		r, err := next.page[0].decode()
		if err != nil || !yield(r) {
			return err
		}
		next.page = next.page[1:]
	}
	return nil
}

// A position is a record's place in the order of a scan.
type position struct{ at, seq int64 }

func (p position) before(o position) bool { return p.at < o.at || p.at == o.at && p.seq < o.seq }

type storedRecord struct {
	position
	json string
}

func (s *storedRecord) decode() (*record.Record, error) {
	r, err := record.ParseStored(s.json)
	if err != nil {
		return nil, fmt.Errorf("damaged record (seq %d): %w", s.seq, err)
	}
	return r, nil
}

// A pager walks one half of the index.
type pager struct {
	query string
	args  []any
	size  int

	page  []storedRecord
	after position // of the last record read
	done  bool
}

func newPager(q *RecordQuery, imported bool, lastSeq int64) *pager {
	p := &pager{size: pageRecords}
	if q.Limit > 0 {
		p.size = min(p.size, q.Limit)
	}
	p.done = q.Source != "" && imported != (q.Source == record.Import)

	span := spanOf(q.Since, q.Until, time.Time.UnixMicro)
	bounds, order, end := `(at, seq) > (?, ?) AND at < ?`, `at, seq`, span.to
	p.after = position{span.from, math.MinInt64}
	if q.NewestFirst {
		bounds, order, end = `(at, seq) < (?, ?) AND at >= ?`, `at DESC, seq DESC`, span.from
		p.after = position{span.to, math.MinInt64}
	}
	conditions, args := q.conditions()
	p.query = `SELECT at, seq, record FROM records INDEXED BY records_by_time WHERE ` +
		bounds + ` AND imported = ? AND seq <= ?` + conditions + ` ORDER BY ` + order + ` LIMIT +?`
	p.args = append(append([]any{nil, nil, end, imported, lastSeq}, args...), p.size)
	return p
}

// fill reads the next page, if the last is used up.
func (p *pager) fill(ctx context.Context, db *sql.DB) error {
	if len(p.page) > 0 || p.done {
		return nil
	}
	p.args[0], p.args[1] = p.after.at, p.after.seq
	rows, err := db.QueryContext(ctx, p.query, p.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for size := 0; len(p.page) < p.size && size < pageBytes; {
		if p.done = !rows.Next(); p.done {
			break
		}
		var r storedRecord
		if err := rows.Scan(&r.at, &r.seq, &r.json); err != nil {
			return err
		}
		p.page, p.after = append(p.page, r), r.position
		size += len(r.json)
	}
	return rows.Err()
}
