package ch

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hourgate/hourgate/internal/rollup"
)

// Kinds are all the kinds of rollup.
var Kinds = []rollup.Kind{rollup.Attempts, rollup.Counters, rollup.Requests}

// Totals returns each writer's latest total, of every kind, in some quarter-hours.
func (db *DB) Totals(ctx context.Context, quarters []int64) (all []Total, _ error) {
	var kinds []string // which the index begins with
	for _, kind := range Kinds {
		kinds = append(kinds, string(kind))
	}
	for some := range slices.Chunk(quarters, maxNumbers) {
		totals, err := db.totals(ctx, Condition{`kind IN (?) AND merged = 0 AND quarter IN (?)`, []any{kinds, some}})
		if err != nil {
			return nil, err
		}
		all = append(all, totals...)
	}
	return all, nil
}

func (db *DB) totals(ctx context.Context, where Condition) (all []Total, _ error) {
	var t Total
	var kind, data string
	var imported int64
	err := db.each(ctx, []any{&kind, &t.Quarter, &imported, &t.Writer, &t.Number, &data}, func() bool {
		t.Kind, t.Imported, t.Data = rollup.Kind(kind), imported == 1, []byte(data)
		all = append(all, t)
		return true
	}, `SELECT kind, quarter, imported, writer, toInt64(max(version)), argMax(data, version) FROM $.rollups WHERE ?
		GROUP BY kind, quarter, imported, writer ORDER BY quarter, imported, writer`, where)
	return all, err
}

// A slot's merged total has no writer, and its number is the sum of the numbers of those that it
// was made from. As they only rise, it is current exactly while they still add up to that. It
// replaces none of them, so any process may write one at any moment.
const slotsQuery = `SELECT quarter, imported, toInt64(sumIf(latest, merged = 0) = sumIf(latest, merged = 1)) AS fresh,
		toInt64(countIf(merged = 0)) AS writers, toInt64(sumIf(bytes, merged = 0)), toInt64(sumIf(bytes, merged = 1))
	FROM (SELECT quarter, imported, merged, max(version) AS latest, max(size) AS bytes FROM $.rollups
		WHERE kind = ? AND merged IN (0, 1) AND quarter >= ? AND quarter < ? GROUP BY quarter, imported, merged, writer)
	GROUP BY quarter, imported HAVING ? ORDER BY quarter, imported`

// A listed slot has the size of what must be read of it.
type listed struct {
	rollup.Slot
	merged bool
	size   int64
}

func (db *DB) slots(ctx context.Context, kind rollup.Kind, from, to int64, having string) (all []listed, _ error) {
	var quarter, imported, fresh, writers, size, mergedSize int64
	err := db.each(ctx, []any{&quarter, &imported, &fresh, &writers, &size, &mergedSize}, func() bool {
		if fresh == 1 {
			size = mergedSize
		}
		all = append(all, listed{rollup.Slot{Kind: kind, Quarter: quarter, Imported: imported == 1}, fresh == 1, size})
		return true
	}, slotsQuery, string(kind), max(from, 0), to, Condition{SQL: having})
	return all, err
}

// read takes a page off the start of slots, which are of one kind, and returns the totals of each.
func (db *DB) read(ctx context.Context, slots []listed) (page [][]Total, _ error) {
	var quarters [2][2][]int64 // by whether they are merged, and imported
	index := map[rollup.Slot]int{}
	for size := int64(0); len(page) < min(len(slots), maxNumbers) && size < pageBytes; page = append(page, nil) {
		s := slots[len(page)]
		list := &quarters[flag(s.merged)][flag(s.Imported)]
		*list, index[s.Slot], size = append(*list, s.Quarter), len(page), size+s.size
	}
	which := Condition{SQL: `0`}
	for merged := range quarters {
		for imported, list := range quarters[merged] {
			if len(list) > 0 {
				which = Condition{`? OR (merged = ? AND imported = ? AND quarter IN (?))`, []any{which, merged, imported, list}}
			}
		}
	}
	totals, err := db.totals(ctx, Condition{`kind = ? AND (?)`, []any{string(slots[0].Kind), which}})
	for _, t := range totals {
		page[index[t.Slot]] = append(page[index[t.Slot]], t)
	}
	return page, err
}

// Blocks yields those of the quarter-hours from one time up to another, in Unix seconds. The blocks of a slot add up.
func (db *DB) Blocks(ctx context.Context, kind rollup.Kind, from, to int64, newestFirst bool, yield func(rollup.Block) bool) error {
	slots, err := db.slots(ctx, kind, from, to, `writers > 0`)
	if newestFirst {
		slices.Reverse(slots)
	}
	for err == nil && len(slots) > 0 {
		var page [][]Total
		if page, err = db.read(ctx, slots); err != nil {
			break
		}
		for _, t := range slices.Concat(page...) {
			if !yield(t.Block) {
				return nil
			}
		}
		slots = slots[len(page):]
	}
	return err
}

// maxWriters keeps the sum of a slot's numbers, which are times in microseconds, within an int64.
const maxWriters = `1000`

// Compact merges the totals of each slot that has several writers, so that readers need not. It starts at from, in Unix seconds.
func (db *DB) Compact(ctx context.Context, from int64) error {
	var damage error
	for _, kind := range Kinds {
		slots, err := db.slots(ctx, kind, from, endOfTime, `fresh = 0 AND writers > 1 AND writers <= `+maxWriters)
		for err == nil && len(slots) > 0 {
			var page [][]Total
			if page, err = db.read(ctx, slots); err != nil {
				break
			}
			merged, fault := merge(page)
			slots, damage, err = slots[len(page):], cmp.Or(damage, fault), db.Write(ctx, Stamp{}, nil, merged)
		}
		if err != nil {
			return errors.Join(err, damage)
		}
	}
	return damage
}

// merge leaves out a damaged slot, which must not hold up the others.
func merge(slots [][]Total) (merged []Total, damage error) {
	for _, totals := range slots {
		var sum Total
		var blocks []rollup.Block
		for _, t := range totals {
			blocks, sum.Number = append(blocks, t.Block), sum.Number+t.Number
		}
		if len(blocks) == 0 {
			continue // it has just expired
		}
		var err error
		if sum.Block, err = rollup.Compact(blocks); err != nil {
			damage = err
			continue
		}
		merged = append(merged, sum)
	}
	return merged, damage
}
