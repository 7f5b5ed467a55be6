package store

import (
	"database/sql"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// A Verdict is what one try at a job came to.
type Verdict struct {
	// Job has the State that it is to have. If that is an end, it has its Ending, Response and
	// the Placement that served it. If it is [JobWaiting], it has its Shape, counts and Setback.
	Job     *Job
	RetryAt time.Time
	Record  *record.Record // nil if no call was made
	Untried bool           // its claim is not to count as a try

	// Applied is set if the try still counted for the job, and Recorded if its record was new.
	Applied, Recorded bool
}

// Conclude stores the verdict of a direct call with its record. The job changes only
// if holder still has the lease that it took for this try.
func (s *Store) Conclude(holder string, v *Verdict, now time.Time) error {
	return s.conclude([]*Verdict{v}, now, `state = 'running' AND holder = ?2 AND tries = ?3`, func(j *Job) []any { return []any{j.Seq, holder, j.Tries} })
}

// ConcludeBatched stores the verdicts of a batch's items with their records, whose ids must be
// the same each time that the batch is read. A job that was called back and still waits takes its answer too.
func (s *Store) ConcludeBatched(token string, verdicts []*Verdict, now time.Time) error {
	return s.conclude(verdicts, now, `(state = 'batched' AND batch = ?2 OR state = 'waiting')`, func(j *Job) []any { return []any{j.Seq, token} })
}

func (s *Store) conclude(verdicts []*Verdict, now time.Time, fence string, args func(*Job) []any) error {
	return s.write(func(tx *txn) error {
		for _, v := range verdicts {
			held, err := gather(tx, scanValue[int64], `SELECT seq FROM jobs WHERE seq = ?1 AND `+fence, args(v.Job)...)
			if v.Applied = len(held) > 0; v.Applied && err == nil {
				err = v.apply(tx, now)
			}
			if err != nil {
				return err
			}
		}
		return s.history.appendVerdicts(tx, verdicts)
	})
}

// appendVerdicts is the one write that touches both jobs and history.
func (s ownTables) appendVerdicts(tx *txn, verdicts []*Verdict) error {
	var records []*record.Record
	for _, v := range verdicts {
		if v.Record == nil {
			continue
		}
		known, err := gather(tx, scanValue[int64], `SELECT seq FROM records WHERE id = ?`, v.Record.ID)
		if err != nil {
			return err
		}
		v.Recorded, records = len(known) == 0, append(records, v.Record)
	}
	if len(records) == 0 {
		return nil
	}
	if err := tx.lockHistory(); err != nil {
		return err
	}
	// A record that cannot be kept must not cost a job its answer.
	_, err := s.appender.write(tx, newBatch(records[0].Node, records), func(*InvalidError) error { return nil })
	return err
}

// unplanned puts a job back before the planner.
const unplanned = `state = 'waiting', queue = '', tier = '', slot = 0, planned_at = 0, holder = '', batch = ''`

func (v *Verdict) apply(tx *txn, now time.Time) error {
	j := v.Job
	switch j.State {
	case JobBatched:
		return nil // it is let go with the rest of its batch
	case JobWaiting:
		_, err := tx.exec(`UPDATE jobs SET `+unplanned+`, shape = ?, failures = ?, repeats = ?, setback = ?, retry_at = ?, cost_usd = ?,
			tries = tries - ?7, started_at = CASE WHEN tries > ?7 THEN started_at ELSE 0 END WHERE seq = ?8`,
			j.Shape, j.Failures, j.Repeats, j.Setback, micros(v.RetryAt), sql.Null[float64](j.CostUSD), v.Untried, j.Seq)
		return err
	}
	if _, err := tx.exec(`UPDATE job_bodies SET response = ? WHERE seq = ?`, j.Response, j.Seq); err != nil {
		return err
	}
	return end(tx, j, now)
}

// end stores a job's last state, and does all that follows from it.
func end(tx *txn, j *Job, now time.Time) error {
	j.EndedAt = now
	number := func(v record.Opt[float64]) any { return sql.Null[float64](v) }
	_, err := tx.exec(`UPDATE jobs SET state = ?, ended_at = ?, holder = '', lane = ?, queue = ?, tier = ?, status = ?, error = ?, request_id = ?,
			simulated = ?, cost_usd = ?, at_once_usd = ?, call_ms = ?, at_once_ms = ? WHERE seq = ?`,
		string(j.State), micros(now), string(j.Lane), queueColumn(j.Queue), j.Tier, j.Status, j.Error, j.RequestID,
		j.Simulated, number(j.CostUSD), number(j.AtOnceUSD), number(j.CallMS), number(j.AtOnceMS), j.Seq)
	if err == nil {
		_, err = tx.exec(`UPDATE job_count SET unended = unended - 1`)
	}
	if err == nil {
		err = addToSums(tx, j)
	}
	if err == nil {
		err = announce(tx, "job", j.ID, j.Notify, now)
	}
	if err == nil && j.OrderKey != "" {
		_, err = tx.exec(`UPDATE jobs SET state = 'waiting' WHERE state = 'blocked' AND seq = (`+firstInOrder+`)`, j.Owner, j.OrderKey)
	}
	if err != nil || j.Set == "" {
		return err
	}
	_, err = tx.exec(`UPDATE job_sets SET done = done + ?, failed = failed + ?, cancelled = cancelled + ? WHERE id = ?`,
		j.State == JobDone, j.State == JobFailed, j.State == JobCancelled, j.Set)
	if err != nil {
		return err
	}
	return endSet(tx, j.Set, now)
}

// announce queues a message for each of the webhooks.
func announce(tx *txn, kind, subject string, webhooks Names, now time.Time) error {
	for _, webhook := range webhooks {
		_, err := tx.exec(`INSERT INTO job_messages (id, webhook, kind, subject, queued_at) VALUES (?, ?, ?, ?, ?)`,
			NewMessageID(), webhook, kind, subject, micros(now))
		if err != nil {
			return err
		}
	}
	return nil
}

// CancelJob ends a job that has not ended, and returns it either way.
func (s *Store) CancelJob(id string, now time.Time) (j *Job, err error) {
	err = s.writeDurably(func(tx *txn) error {
		jobs, err := gather(tx, scanJob, selectResponses+`WHERE id = ?`, id)
		if j, err = one(jobs, err, refusal{ErrNoJob}); err != nil || !j.EndedAt.IsZero() {
			return err
		}
		return cancel(tx, j, now)
	})
	return j, err
}

func cancel(tx *txn, j *Job, now time.Time) error {
	j.State = JobCancelled
	return end(tx, j, now)
}

// EndJobs gives waiting jobs a whole past in one commit, as a simulated history needs: the
// state, placement, tries, times and ending that each has.
func (s *Store) EndJobs(jobs []*Job) error {
	return s.write(func(tx *txn) error {
		for _, j := range jobs {
			n, err := tx.exec(`UPDATE jobs SET slot = ?, planned_at = ?, reason = ?, tries = ?, started_at = ? WHERE seq = ? AND state = 'waiting'`,
				micros(j.Slot), micros(j.PlannedAt), j.Reason, j.Tries, micros(j.StartedAt), j.Seq)
			if err == nil && n > 0 {
				err = end(tx, j, j.EndedAt)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
