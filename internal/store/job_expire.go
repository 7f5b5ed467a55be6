package store

import (
	"fmt"
	"time"
)

const (
	bodiesAreOld = `expired = 0 AND ended_at <> 0 AND ended_at < ? AND set_id NOT IN ` + unread
	jobIsOld     = `expired = 1 AND ended_at <> 0 AND ended_at < ?`
	// jobWillBeOld is jobIsOld once the bodies that are old have gone.
	jobWillBeOld = `ended_at <> 0 AND ended_at < ? AND (expired = 1 OR set_id NOT IN ` + unread + `)`
)

// oldJobs has the prompts and answers of jobs that ended long enough ago, and
// then, when their records go, the rest of them. A job that has not ended keeps all.
func (s *Store) oldJobs(now time.Time, r Retention) []expiry {
	if r.JobBodies <= 0 {
		return nil
	}
	bodies := s.oldBodies(micros(now.Add(-r.JobBodies)))
	if r.Records <= 0 {
		return []expiry{bodies}
	}
	old := func(table, condition string) expiry {
		return deletion(table, stepRecords, condition, micros(now.Add(-max(r.Records, r.JobBodies))))
	}
	return []expiry{
		bodies,
		old("jobs", jobIsOld),
		old("job_sets", `ended_at <> 0 AND ended_at < ? AND id NOT IN `+unread),
		old("client_batches", `closed_at > 0 AND closed_at < ?`),
		old("job_batches", `ended_at <> 0 AND ended_at < ?`),
		old("job_messages", fmt.Sprintf(`state <> 'waiting' AND queued_at < ? AND seq < (SELECT min(seq) FROM job_messages) + %d`, 10*stepRecords)),
	}
}

func (s *Store) oldBodies(before int64) expiry {
	const step = 200
	return expiry{"jobs", bodiesAreOld, before, func(tx *txn) (bool, error) {
		s.erased.Store(true)
		seqs, err := gather(tx, scanValue[int64], `UPDATE jobs SET expired = 1 WHERE seq IN (SELECT seq FROM jobs WHERE `+bodiesAreOld+` LIMIT ?) RETURNING seq`, before, step)
		for i := 0; err == nil && i < len(seqs); i++ {
			_, err = tx.exec(`DELETE FROM job_bodies WHERE seq = ?`, seqs[i])
		}
		return len(seqs) == step, err
	}}
}
