package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// JobSums add up jobs that have ended.
type JobSums struct {
	Done      int64 `json:"done"`
	Failed    int64 `json:"failed"`
	Cancelled int64 `json:"cancelled"`
	Dated     int64 `json:"dated"`   // had a due time, and were not cancelled
	OnTime    int64 `json:"on_time"` // of those, were done by then
	Repeats   int64 `json:"repeats"`

	// Each pair is summed over the same jobs: those that are done, and have both figures.
	Priced    int64   `json:"priced"`
	CostUSD   float64 `json:"cost_usd"`
	AtOnceUSD float64 `json:"at_once_usd"`
	Timed     int64   `json:"timed"`
	CallMS    float64 `json:"call_ms"`
	AtOnceMS  float64 `json:"at_once_ms"`
}

// Add adds o to s.
func (s *JobSums) Add(o JobSums) {
	s.Done, s.Failed, s.Cancelled = s.Done+o.Done, s.Failed+o.Failed, s.Cancelled+o.Cancelled
	s.Dated, s.OnTime, s.Repeats = s.Dated+o.Dated, s.OnTime+o.OnTime, s.Repeats+o.Repeats
	s.Priced, s.CostUSD, s.AtOnceUSD = s.Priced+o.Priced, s.CostUSD+o.CostUSD, s.AtOnceUSD+o.AtOnceUSD
	s.Timed, s.CallMS, s.AtOnceMS = s.Timed+o.Timed, s.CallMS+o.CallMS, s.AtOnceMS+o.AtOnceMS
}

// LaneSums are those of one lane, which is "" for jobs that never had a plan.
type LaneSums struct {
	Lane      record.Lane
	Simulated bool
	JobSums
}

// addToSums counts a job that has just ended in its quarter-hour, and in quarter 0, which stands for all time.
func addToSums(tx *txn, j *Job) error {
	_, err := tx.exec(`INSERT INTO job_sums AS s
		SELECT quarter, lane, simulated, CAST(state = 'done' AS INTEGER), CAST(state = 'failed' AS INTEGER), CAST(state = 'cancelled' AS INTEGER),
			CAST(due <> 0 AND state <> 'cancelled' AS INTEGER), CAST(state = 'done' AND ended_at <= due AS INTEGER), repeats,
			priced, priced * coalesce(cost_usd, 0), priced * coalesce(at_once_usd, 0), timed, timed * coalesce(call_ms, 0), timed * coalesce(at_once_ms, 0)
		FROM (SELECT *, CAST(state = 'done' AND cost_usd + at_once_usd IS NOT NULL AS INTEGER) AS priced,
				CAST(state = 'done' AND call_ms + at_once_ms IS NOT NULL AS INTEGER) AS timed
			FROM jobs WHERE seq = ?) AS job, (SELECT 0 AS quarter UNION SELECT ?) AS quarters WHERE true
		ON CONFLICT (quarter, lane, simulated) DO UPDATE SET
			done = s.done + excluded.done, failed = s.failed + excluded.failed, cancelled = s.cancelled + excluded.cancelled,
			dated = s.dated + excluded.dated, on_time = s.on_time + excluded.on_time, repeats = s.repeats + excluded.repeats,
			priced = s.priced + excluded.priced, cost_usd = s.cost_usd + excluded.cost_usd, at_once_usd = s.at_once_usd + excluded.at_once_usd,
			timed = s.timed + excluded.timed, call_ms = s.call_ms + excluded.call_ms, at_once_ms = s.at_once_ms + excluded.at_once_ms`,
		j.Seq, micros(j.EndedAt.Truncate(rollup.Width)))
	return err
}

// JobSums adds up the jobs that ended in the quarter-hours that begin in a range. They outlast the jobs.
func (s *Store) JobSums(ctx context.Context, since, until time.Time) ([]LaneSums, error) {
	return s.jobSums(ctx, max(micros(since), 1), micros(until))
}

// JobTotals adds up all the jobs that have ever ended, so no figure of it falls.
func (s *Store) JobTotals(ctx context.Context) ([]LaneSums, error) { return s.jobSums(ctx, 0, 1) }

func (s *Store) jobSums(ctx context.Context, from, to int64) ([]LaneSums, error) {
	return fetch(ctx, s, func(rows *sql.Rows) (l LaneSums, err error) {
		err = rows.Scan(&l.Lane, &l.Simulated, &l.Done, &l.Failed, &l.Cancelled, &l.Dated, &l.OnTime, &l.Repeats,
			&l.Priced, &l.CostUSD, &l.AtOnceUSD, &l.Timed, &l.CallMS, &l.AtOnceMS)
		return l, err
	}, `SELECT lane, simulated, sum(done), sum(failed), sum(cancelled), sum(dated), sum(on_time), sum(repeats),
			sum(priced), sum(cost_usd), sum(at_once_usd), sum(timed), sum(call_ms), sum(at_once_ms)
		FROM job_sums WHERE quarter >= ? AND quarter < ? GROUP BY 1, 2 ORDER BY 1, 2`, from, to)
}
