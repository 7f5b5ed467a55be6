package store

import (
	"cmp"
	"context"
	"time"

	"github.com/hourgate/hourgate/causal"
	"github.com/hourgate/hourgate/internal/record"
)

// followerTime is how much earlier a job is to finish for each that waits behind it.
const followerTime = time.Minute

// A Follower is what a job becomes if another with its order key has not ended.
type Follower func(*Job)

// AddJob stores j for good, unless most jobs have yet to end. If its idempotency key
// is taken by the same request, it returns that job and not j.
func (s *Store) AddJob(j *Job, most int64, follow Follower) (stored *Job, err error) {
	err = s.writeDurably(func(tx *txn) (err error) {
		switch stored, err = twinOf(tx, j); {
		case stored != nil && stored.Digest != j.Digest:
			return refusal{ErrConflict}
		case stored != nil || err != nil:
			return err
		}
		stored = j
		return insertJobs(tx, []*Job{j}, most, follow)
	})
	return stored, err
}

func twinOf(tx *txn, j *Job) (*Job, error) {
	if j.IdempotencyKey == "" {
		return nil, nil
	}
	twins, err := gather(tx, scanJob, selectTwin, j.Owner, j.IdempotencyKey)
	return one(twins, err, nil)
}

// insertJobs refuses them all if more than most would then have yet to end.
func insertJobs(tx *txn, jobs []*Job, most int64, follow Follower) error {
	fit, err := tx.exec(`UPDATE job_count SET unended = unended + ?1 WHERE unended + ?1 <= ?2`, len(jobs), most)
	if fit == 0 {
		return cmp.Or[error](err, refusal{ErrTooMany})
	}
	err = stampCommits(tx, jobs)
	for i := 0; err == nil && i < len(jobs); i++ {
		err = insertJob(tx, jobs[i], follow)
	}
	return err
}

// stampCommits keeps stamps in the order of commits, whichever process makes them and whatever its clock says.
func stampCommits(tx *txn, jobs []*Job) error {
	var last causal.Stamp
	if err := tx.scan(selectLastCommit, &last); err != nil {
		return err
	}
	for _, j := range jobs {
		last = max(last+1, j.Commit)
		j.Commit = last
	}
	_, err := tx.exec(`UPDATE job_count SET last_commit = ?`, int64(last))
	return err
}

const selectLastCommit = `SELECT last_commit FROM job_count`

// LastCommit returns the largest commit stamp that any job has had, or zero.
func (s *Store) LastCommit(ctx context.Context) (causal.Stamp, error) {
	stamps, err := fetch(ctx, s, scanValue[causal.Stamp], selectLastCommit)
	return one(stamps, err, nil)
}

func insertJob(tx *txn, j *Job, follow Follower) error {
	if j.State = JobWaiting; j.OrderKey != "" {
		// The first of a chain is planned for all of it.
		behind, err := tx.exec(`UPDATE jobs SET finish_by = CASE WHEN finish_by < ?1 THEN finish_by ELSE ?1 END - ?2 WHERE seq = (`+firstInOrder+`)`,
			micros(j.FinishBy), followerTime.Microseconds(), j.Owner, j.OrderKey)
		if err != nil {
			return err
		}
		if behind > 0 {
			j.State, j.Placement = JobBlocked, Placement{Lane: record.Now}
			follow(j)
		}
	}
	_, err := tx.exec(`INSERT INTO jobs (id, owner, set_id, custom_id, idempotency_key, digest, order_key, notify, shape, finish_by,
			not_before, tokens, created_at, due, state, lane, queue, tier, slot, planned_at, reason, event_time, commit_stamp)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		j.ID, j.Owner, j.Set, j.CustomID, j.IdempotencyKey, j.Digest, j.OrderKey, namesColumn(j.Notify), j.Shape, micros(j.FinishBy),
		micros(j.NotBefore), j.Tokens, micros(j.CreatedAt), micros(j.Due), string(j.State), string(j.Lane), queueColumn(j.Queue), j.Tier,
		micros(j.Slot), micros(j.PlannedAt), j.Reason, micros(j.EventTime), int64(j.Commit))
	if err == nil {
		_, err = tx.exec(`INSERT INTO job_bodies (seq, labels, request) VALUES ((SELECT seq FROM jobs WHERE id = ?), ?, ?)`, j.ID, j.Labels, j.Request)
	}
	return err
}

const firstInOrder = `SELECT min(seq) FROM jobs INDEXED BY jobs_in_order
	WHERE owner = ? AND order_key = ? AND order_key <> '' AND ended_at = 0`

// Twin returns the job that has an owner's idempotency key, or nil. If its digest is another, the error is [ErrConflict].
func (s *Store) Twin(ctx context.Context, owner, key, digest string) (*Job, error) {
	if key == "" {
		return nil, nil
	}
	twins, err := fetch(ctx, s, scanJob, selectTwin, owner, key)
	if len(twins) > 0 && twins[0].Digest != digest {
		return nil, ErrConflict
	}
	return one(twins, err, nil)
}

const selectTwin = selectResponses + `WHERE owner = ? AND idempotency_key = ? AND idempotency_key <> ''`
