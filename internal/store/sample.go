package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// A Visitor is shown a record that stands for weight calls, itself included.
type Visitor func(r *record.Record, weight float64)

// Sample shows visit the records that f selects, each with a weight of 1, if
// there are at most budget. Of more it draws about that many: the same number
// from each series in each quarter-hour, so that a quiet hour or a small series
// keeps all of its own. The same store always gives the same sample.
func (s *Store) Sample(ctx context.Context, f Filter, budget int, visit Visitor) (sampled bool, err error) {
	strata, err := s.strata(ctx, f)
	if err != nil {
		return false, err
	}
	quota := strata.quota(budget)
	if quota == 0 {
		for r, err := range s.Records(ctx, RecordQuery{Filter: f}) {
			if err != nil {
				return false, err
			}
			visit(r, 1)
		}
		return false, nil
	}
	// owed counts the calls of a series that were too few among the others to be
	// met. Its next records stand for them too, so the weights add up.
	owed := map[series]int64{}
	for slots := strata.slots(); len(slots) > 0; {
		var runs []*run
		for wanted := int64(0); len(slots) > 0 && len(runs) < maxRuns && wanted < maxWanted; slots = slots[1:] {
			r := newRun(slots[0], strata[slots[0]], quota, f)
			runs, wanted = append(runs, r), wanted+r.wanted
		}
		if err := s.history.draw(ctx, f, runs); err != nil {
			return true, fmt.Errorf("sample records: %w", err)
		}
		for _, r := range runs {
			r.show(owed, visit)
		}
	}
	return true, nil
}

// The most that is drawn at once.
const maxRuns, maxWanted = 192, 4096

type series struct{ route, provider, model string }

var otherSeries = series{rollup.Other, rollup.Other, rollup.Other}

// strata count the calls of each series in each slot.
type strata map[rollup.Slot]map[series]int64

func (s *Store) strata(ctx context.Context, f Filter) (strata, error) {
	// Rollups outlast records, and those that have expired cannot be drawn.
	oldest, found, err := s.history.oldest(ctx)
	if err != nil {
		return nil, fmt.Errorf("read records: %w", err)
	}
	kept := time.UnixMicro(oldest).Truncate(rollup.Width)
	kind := rollup.Requests
	if f.Region != "" {
		kind = rollup.Attempts
	}
	f.Since = f.Since.Truncate(rollup.Width)
	all := strata{}
	for row, err := range s.Rollups(ctx, kind, f) {
		if err != nil {
			return nil, err
		}
		slot := rollup.Slot{Quarter: row.Quarter.Unix(), Imported: row.Source == record.Import}
		if !slot.Imported && (!found || row.Quarter.Before(kept)) {
			continue
		}
		if all[slot] == nil {
			all[slot] = map[series]int64{}
		}
		all[slot][series{row.Route, row.Provider, row.Model}] += row.Count()
	}
	return all, nil
}

func (s strata) slots() []rollup.Slot {
	return slices.SortedFunc(maps.Keys(s), func(a, b rollup.Slot) int {
		if a.Quarter == b.Quarter && a.Imported != b.Imported {
			if a.Imported {
				return 1
			}
			return -1
		}
		return int(a.Quarter - b.Quarter)
	})
}

// quota returns how many each stratum may give, at least 1, or 0 if all fit in budget.
func (s strata) quota(budget int) int64 {
	var sizes []int64
	for _, counts := range s {
		sizes = slices.AppendSeq(sizes, maps.Values(counts))
	}
	over := func(quota int) bool {
		var sum int64
		for _, n := range sizes {
			sum += min(n, int64(quota))
		}
		return sum > int64(budget)
	}
	if !over(budget + 1) {
		return 0
	}
	return max(int64(sort.Search(budget+1, over))-1, 1)
}

// A run takes records from a random moment in a quarter-hour on, which an index finds without reading the rest.
type run struct {
	slot   rollup.Slot
	parts  [2]span // to go through in turn
	counts map[series]int64
	calls  int64 // their sum

	room         map[series]int64 // for more records
	wanted, look int64            // how many more may be taken, and looked at
	taken        map[series][]*record.Record
}

// lookFactor bounds the rows that are looked at, as a multiple of those wanted.
const lookFactor = 8

func newRun(slot rollup.Slot, counts map[series]int64, quota int64, f Filter) *run {
	r := &run{slot: slot, counts: counts, room: map[series]int64{}, taken: map[series][]*record.Record{}}
	for key, n := range counts {
		r.room[key] = min(n, quota)
		r.wanted, r.calls = r.wanted+r.room[key], r.calls+n
	}
	whole := spanOf(slot.Start(), slot.Start().Add(rollup.Width), time.Time.UnixMicro)
	bounds := spanOf(f.Since, f.Until, time.Time.UnixMicro)
	from, to := max(whole.from, bounds.from), min(whole.to, bounds.to)
	start := from + rand.New(rand.NewPCG(uint64(slot.Quarter), 0)).Int64N(max(to-from, 1))
	r.parts, r.look = [2]span{{start, to}, {from, start}}, lookFactor*r.wanted
	return r
}

func (r *run) done() bool { return r.wanted == 0 || r.look == 0 }

// offer is told the series of the next record. If that is wanted, it returns what to give it to.
func (r *run) offer(key series) (take func(*storedRecord) error) {
	if r.counts[key] == 0 {
		key = otherSeries
	}
	if r.look--; r.room[key] == 0 {
		return nil
	}
	r.room[key]--
	r.wanted--
	return func(row *storedRecord) error {
		decoded, err := row.decode()
		r.taken[key] = append(r.taken[key], decoded)
		return err
	}
}

func (r *run) show(owed map[series]int64, visit Visitor) {
	for key, n := range r.counts {
		owed[key] += n
	}
	for _, key := range slices.SortedFunc(maps.Keys(r.taken), compareSeries) {
		for _, taken := range r.taken[key] {
			visit(taken, float64(owed[key])/float64(len(r.taken[key])))
		}
		delete(owed, key)
	}
}

func compareSeries(a, b series) int {
	return cmp.Or(cmp.Compare(a.route, b.route), cmp.Compare(a.provider, b.provider), cmp.Compare(a.model, b.model))
}

func (s ownTables) oldest(ctx context.Context) (int64, bool, error) {
	var at sql.NullInt64
	err := s.reads.QueryRowContext(ctx, `SELECT min(at) FROM records WHERE imported = 0`).Scan(&at)
	return at.Int64, at.Valid, err
}

func (s ownTables) draw(ctx context.Context, f Filter, runs []*run) error {
	conditions, args := (&RecordQuery{Filter: f}).conditions()
	for _, r := range runs {
		for _, part := range r.parts {
			if r.done() {
				break
			}
			rows, err := s.reads.QueryContext(ctx, `SELECT route, provider, model, seq, record FROM records INDEXED BY records_by_time
				WHERE imported = ? AND at >= ? AND at < ?`+conditions+` ORDER BY at, seq LIMIT +?`,
				slices.Concat([]any{r.slot.Imported, part.from, part.to}, args, []any{r.look})...)
			if err == nil {
				err = visitRows(rows, r.offerRow)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) offerRow(rows *sql.Rows) (more bool, err error) {
	var key series
	var row storedRecord
	if err := rows.Scan(&key.route, &key.provider, &key.model, &row.seq, &row.json); err != nil {
		return false, err
	}
	if take := r.offer(key); take != nil {
		err = take(&row)
	}
	return !r.done(), err
}
