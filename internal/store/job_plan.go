package store

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// A Lot is the waiting jobs of one cohort that have one placement. Of that it has
// neither the exact time nor the reason.
type Lot struct {
	Cohort
	Placement
	Count, Tokens int64
	LastSeq       int64
}

const (
	selectLots = `SELECT finish_by, shape, not_before, queue, slot, lane, tier, count(*), sum(tokens), max(seq) FROM jobs `
	groupLots  = ` GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 1, 2, 3, 4, 5, 6, 7`
)

func scanLot(rows *sql.Rows) (l Lot, err error) {
	err = rows.Scan(timeInto(&l.FinishBy), &l.Shape, timeInto(&l.NotBefore), (*queueColumn)(&l.Queue), timeInto(&l.Slot),
		&l.Lane, &l.Tier, &l.Count, &l.Tokens, &l.LastSeq)
	return l, err
}

// Lots sums up all waiting jobs, cohort by cohort, the soonest to finish first.
func (s *Store) Lots(ctx context.Context) ([]Lot, error) {
	return fetch(ctx, s, scanLot, selectLots+`INDEXED BY jobs_planned WHERE state = 'waiting'`+groupLots)
}

// UnplannedLots is [Store.Lots] for the jobs that have no plan.
func (s *Store) UnplannedLots(ctx context.Context) ([]Lot, error) {
	return fetch(ctx, s, scanLot, selectLots+`INDEXED BY jobs_queued WHERE state = 'waiting' AND queue = ''`+groupLots)
}

// Members returns the Seq of each job that still waits in some lots of one cohort, in order.
func (s *Store) Members(ctx context.Context, lots []Lot) (seqs []int64, err error) {
	for _, l := range lots {
		some, err := fetch(ctx, s, scanValue[int64], `SELECT seq FROM jobs INDEXED BY jobs_planned WHERE state = 'waiting'
			AND finish_by = ? AND shape = ? AND not_before = ? AND queue = ? AND slot = ? AND lane = ? AND tier = ? AND seq <= ?`,
			micros(l.FinishBy), l.Shape, micros(l.NotBefore), queueColumn(l.Queue), micros(l.Slot), string(l.Lane), l.Tier, l.LastSeq)
		if err != nil {
			return nil, err
		}
		seqs = append(seqs, some...)
	}
	slices.Sort(seqs)
	return seqs, nil
}

// Place gives each of some jobs its placement, if it still waits. None is put before its time to
// retry, unless that was set before the clock went back.
func (s *Store) Place(seqs []int64, placements []Placement, now time.Time) error {
	return s.write(func(tx *txn) error {
		for i, seq := range seqs {
			p := &placements[i]
			_, err := tx.exec(`UPDATE jobs SET lane = ?, queue = ?, tier = ?, slot = ?, reason = ?,
				planned_at = CASE WHEN retry_at > ?6 AND created_at <= ?7 AND started_at <= ?7 THEN retry_at ELSE ?6 END WHERE seq = ?8 AND state = 'waiting'`,
				string(p.Lane), queueColumn(p.Queue), p.Tier, micros(p.Slot), p.Reason, micros(p.PlannedAt), micros(now.Add(MaxSkew)), seq)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
