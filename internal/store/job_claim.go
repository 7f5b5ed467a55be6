package store

import (
	"context"
	"database/sql"
	"time"
)

// A Head is the job that is next in a queue.
type Head struct {
	Queue
	PlannedAt time.Time
	Tokens    int64
}

// Heads returns the head of each queue that has jobs: first that of those with no plan, and then the urgent.
func (s *Store) Heads(ctx context.Context) ([]Head, error) {
	return fetch(ctx, s, func(rows *sql.Rows) (h Head, err error) {
		err = rows.Scan((*queueColumn)(&h.Queue), timeInto(&h.PlannedAt), &h.Tokens)
		return h, err
	}, `WITH RECURSIVE queues(name) AS (
			SELECT min(queue) FROM jobs INDEXED BY jobs_queued WHERE state = 'waiting'
			UNION ALL SELECT (SELECT min(queue) FROM jobs INDEXED BY jobs_queued WHERE state = 'waiting' AND queue > name)
			FROM queues WHERE name IS NOT NULL)
		SELECT queue, planned_at, tokens FROM queues CROSS JOIN jobs
		WHERE seq = (SELECT seq FROM jobs INDEXED BY jobs_queued WHERE state = 'waiting' AND queue = name ORDER BY planned_at, seq LIMIT 1)
		ORDER BY queue`)
}

// Claim marks up to n jobs of a queue whose time has come as running, and returns them with their requests.
func (s *Store) Claim(q Queue, n int64, l Lease) (jobs []*Job, err error) {
	err = s.write(func(tx *txn) (err error) {
		jobs, err = gather(tx, scanJob, selectRequests+`WHERE state = 'waiting' AND queue = ? AND planned_at <= ? ORDER BY planned_at, seq LIMIT ?`,
			queueColumn(q), micros(l.Now), n)
		for i := 0; err == nil && i < len(jobs); i++ {
			j := jobs[i]
			j.State, j.Tries, j.StartedAt = JobRunning, j.Tries+1, l.Now
			tx.ifInDoubt(`UPDATE jobs SET state = 'waiting', tries = tries - 1, holder = '' WHERE seq = ? AND state = 'running' AND holder = ? AND tries = ?`,
				j.Seq, l.Holder, j.Tries)
			_, err = tx.exec(`UPDATE jobs SET state = 'running', tries = ?, started_at = ?, holder = ?, lease_until = ? WHERE seq = ?`,
				j.Tries, micros(l.Now), l.Holder, micros(l.Until), j.Seq)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return jobs, nil
}
