package ch

import (
	"context"
	"math"
	"slices"
)

// Record returns the row with an id, or nil.
func (db *DB) Record(ctx context.Context, id string) (found *Row, _ error) {
	if len(id) > maxTextBytes {
		return nil, nil
	}
	times, err := values[int64](ctx, db, `SELECT at FROM $.ids WHERE id = ?`, id)
	if err != nil || len(times) == 0 {
		return nil, err
	}
	err = db.rows(ctx, func(r Row) bool { found = &r; return true }, `at IN (?) AND id = ? ORDER BY seq LIMIT 1`, times, id)
	return found, err
}

func (db *DB) rows(ctx context.Context, visit func(Row) (more bool), where string, args ...any) error {
	var r Row
	var imported, simulated int64
	into := []any{&r.ID, &r.At, &r.Seq, &imported, &simulated}
	for i := range r.Labels {
		into = append(into, &r.Labels[i])
	}
	return db.each(ctx, append(into, &r.JSON), func() bool {
		r.Imported, r.Simulated = imported == 1, simulated == 1
		return visit(r)
	}, `SELECT `+recordColumns+` FROM $.records WHERE `+where, args...)
}

// Oldest returns the time of the first record that is not an import, if there is one.
func (db *DB) Oldest(ctx context.Context) (at int64, found bool, _ error) {
	days, err := db.partitions(ctx, "records")
	for _, day := range days {
		if err == nil && !found && day >= 0 {
			err = db.each(ctx, []any{&at}, func() bool { found = true; return true },
				`SELECT at FROM $.records WHERE imported = 0 AND at < ? ORDER BY at LIMIT 1`, (day+1)*recordPartition)
		}
	}
	return at, found, err
}

// A Scan selects the records from one time up to, but not including, another.
type Scan struct {
	From, To    int64
	Where       Condition
	NewestFirst bool
	Limit       int // zero for all
}

// Pages grow, since many callers want only the first few records and say so by stopping.
const (
	firstPage = 256
	maxPage   = 16384
	pageBytes = 16 << 20
)

// Scan yields rows in the order of their positions, each once. It holds no query open meanwhile.
func (db *DB) Scan(ctx context.Context, s Scan, yield func(*Row) bool) error {
	left := s.Limit
	if left <= 0 {
		left = math.MaxInt
	}
	var last *Row
	for size := firstPage; left > 0; size = min(4*size, maxPage) {
		page, more, err := db.page(ctx, s, last, min(size, left))
		if err == nil && more && last == nil && !s.NewestFirst && left > len(page) {
			err = db.endAtNewest(ctx, &s)
		}
		if err != nil {
			return err
		}
		for i := range page {
			if last != nil && page[i].Position == last.Position {
				continue
			}
			if last, left = &page[i], left-1; !yield(last) {
				return nil
			}
		}
		if !more {
			break
		}
	}
	return nil
}

// endAtNewest keeps a slow reader from following new calls for ever.
func (db *DB) endAtNewest(ctx context.Context, s *Scan) error {
	newest, err := values[int64](ctx, db, `SELECT at FROM $.records WHERE at >= ? AND at < ? ORDER BY at DESC LIMIT 1`, s.From, s.To)
	if len(newest) > 0 {
		s.To = newest[0] + 1
	}
	return err
}

// page finds the times of the next rows first. To sort whole rows, a server may read every one in the range.
func (db *DB) page(ctx context.Context, s Scan, last *Row, size int) (page []Row, more bool, _ error) {
	rest, order := Condition{`at >= ? AND at < ? AND ?`, []any{max(s.From, 0), s.To, s.Where}}, ``
	switch {
	case last != nil && s.NewestFirst:
		rest = Condition{`? AND at <= ? AND (at < ? OR seq < ?)`, []any{rest, last.At, last.At, last.Seq}}
	case last != nil:
		rest = Condition{`? AND at >= ? AND (at > ? OR seq > ?)`, []any{rest, last.At, last.At, last.Seq}}
	}
	if s.NewestFirst {
		order = ` DESC`
	}
	times, err := values[int64](ctx, db, `SELECT at FROM $.records WHERE ? ORDER BY at`+order+` LIMIT ?`, rest, size)
	if err != nil || len(times) == 0 {
		return nil, false, err
	}
	bytes := 0
	err = db.rows(ctx, func(r Row) bool {
		page, bytes = append(page, r), bytes+len(r.JSON)
		return bytes < pageBytes
	}, `at >= ? AND at <= ? AND ? ORDER BY at`+order+`, seq`+order+` LIMIT ?`, slices.Min(times), slices.Max(times), rest, size)
	return page, len(page) > 0 && (len(times) == size || len(page) == size || bytes >= pageBytes), err
}

// A Window is some of one quarter-hour's records, imported or not.
type Window struct {
	From, To int64
	Imported bool
}

// A Head is enough of a record to decide whether to read it.
type Head struct {
	Position
	Imported               bool
	Route, Provider, Model string
}

// Heads shows visit the first records of each window, in order, up to most. No two windows are of one slot.
func (db *DB) Heads(ctx context.Context, windows []Window, where Condition, most int64, visit func(*Head)) error {
	within := Condition{SQL: `0`}
	for _, w := range windows {
		within.SQL, within.Args = within.SQL+` OR (at >= ? AND at < ? AND imported = ?)`, append(within.Args, w.From, w.To, w.Imported)
	}
	var h Head
	var imported int64
	return db.each(ctx, []any{&h.At, &h.Seq, &imported, &h.Route, &h.Provider, &h.Model}, func() bool {
		h.Imported = imported == 1
		visit(&h)
		return true
	}, `SELECT at, seq, imported, route, provider, model FROM (
			SELECT DISTINCT at, seq, imported, route, provider, model, intDiv(at, 900000000) AS quarter FROM $.records WHERE (?) AND ?)
		ORDER BY at, seq LIMIT ? BY quarter, imported`, within, where, most)
}

// Bodies returns the JSON of the records at some positions.
func (db *DB) Bodies(ctx context.Context, positions []Position) (map[Position]string, error) {
	bodies := make(map[Position]string, len(positions))
	for some := range slices.Chunk(positions, maxNumbers) {
		var times, seqs []int64
		for _, p := range some {
			times, seqs = append(times, p.At), append(seqs, p.Seq)
		}
		var p Position
		var json string
		err := db.each(ctx, []any{&p.At, &p.Seq, &json}, func() bool { bodies[p] = json; return true },
			`SELECT at, seq, record FROM $.records WHERE at IN (?) AND seq IN (?)`, times, seqs)
		if err != nil {
			return nil, err
		}
	}
	return bodies, nil
}
