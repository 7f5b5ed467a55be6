package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/rollup"
)

// Rollups yields the rows of attempts or of requests that f selects, oldest
// quarter-hour first. A quarter-hour is in a range if its start is. A key may
// come more than once, and its rows add up. An error comes last.
//
// Requests are not kept by region, so to filter them by it is an error.
func (s *Store) Rollups(ctx context.Context, kind rollup.Kind, f Filter) iter.Seq2[*rollup.Row, error] {
	var err error
	switch {
	case kind != rollup.Attempts && kind != rollup.Requests:
		err = fmt.Errorf("no rollup of %q has rows", kind)
	case kind == rollup.Requests && f.Region != "":
		err = errors.New("only attempts can be filtered by region")
	default:
		return rollup.Rows(s.blocks(ctx, kind, quarters(f.Since, f.Until), false), f.Matches)
	}
	return func(yield func(*rollup.Row, error) bool) { yield(nil, err) }
}

// Counters is like [Store.Rollups], for the counters of one dimension.
func (s *Store) Counters(ctx context.Context, d rollup.Dimension, since, until time.Time) iter.Seq2[*rollup.Counter, error] {
	return rollup.CountersOf(s.blocks(ctx, rollup.Counters, quarters(since, until), false), d)
}

// Series returns the distinct keys of the attempts in a range, with no Quarter.
// Past the limits of [rollup.Series] it keeps the most recent.
func (s *Store) Series(ctx context.Context, since, until time.Time) ([]rollup.Key, error) {
	return rollup.Series(s.blocks(ctx, rollup.Attempts, quarters(since, until), true))
}

// Survey shows visit the rows of attempts that f selects, newest first, and
// returns the [Store.Series] of f's whole range. It reads the rollups once for both.
func (s *Store) Survey(ctx context.Context, f Filter, visit func(*rollup.Row)) ([]rollup.Key, error) {
	return rollup.Survey(s.blocks(ctx, rollup.Attempts, quarters(f.Since, f.Until), true), f.Matches, visit)
}

func (s *Store) blocks(ctx context.Context, kind rollup.Kind, all span, newestFirst bool) iter.Seq2[rollup.Block, error] {
	return func(yield func(rollup.Block, error) bool) {
		if err := s.history.scanBlocks(ctx, kind, all, newestFirst, func(b rollup.Block) bool { return yield(b, nil) }); err != nil {
			yield(rollup.Block{}, fmt.Errorf("read rollups: %w", err))
		}
	}
}

func (s ownTables) scanBlocks(ctx context.Context, kind rollup.Kind, left span, newestFirst bool, yield func(rollup.Block) bool) error {
	for left.from < left.to {
		page, err := s.pageOfBlocks(ctx, kind, &left, newestFirst)
		if err != nil {
			return err
		}
		for _, b := range page {
			if !yield(b) {
				return nil
			}
		}
	}
	return nil
}

const pageBlocks = 96

// pageOfBlocks takes some quarter-hours off one end of left. It takes each
// whole, so that compaction between two pages can neither hide nor repeat a call.
func (s *Store) pageOfBlocks(ctx context.Context, kind rollup.Kind, left *span, newestFirst bool) ([]rollup.Block, error) {
	query := `SELECT quarter, imported, data FROM rollups WHERE kind = ? AND quarter >= ? AND quarter < ? ORDER BY quarter`
	if newestFirst {
		query += ` DESC`
	}
	// SQLite makes rows as they are asked for. PostgreSQL sends all, so it is told where to stop.
	most := either(s, math.MaxInt, pageBlocks)
	query += either(s, "", fmt.Sprintf(` FETCH FIRST %d ROWS WITH TIES`, most))
	rows, err := s.reads.QueryContext(ctx, query, string(kind), left.from, left.to)
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	var page []rollup.Block
	b := rollup.Block{Slot: rollup.Slot{Kind: kind}}
	for size := 0; rows.Next(); size += len(b.Data) {
		if err := rows.Scan(&b.Quarter, &b.Imported, (*ownBlob)(&b.Data)); err != nil {
			return nil, err
		}
		if s.remote == nil && size >= pageBytes && b.Quarter != page[len(page)-1].Quarter {
			if newestFirst {
				left.to = b.Quarter + 1
			} else {
				left.from = b.Quarter
			}
			return page, nil
		}
		page = append(page, b)
	}
	switch {
	case len(page) < most:
		*left = span{}
	case newestFirst:
		left.to = b.Quarter
	default:
		left.from = b.Quarter + 1
	}
	return page, rows.Err()
}

// An ownBlob keeps the driver's bytes, which it allocates afresh for each row.
// database/sql would copy them again.
type ownBlob []byte

func (b *ownBlob) Scan(value any) error {
	*b, _ = value.([]byte) // anything else fails as a damaged block
	return nil
}
