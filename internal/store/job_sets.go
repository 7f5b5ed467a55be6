package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// The errors of sets that callers branch on.
var (
	ErrNoSet  = errors.New("no such set of jobs")
	ErrSealed = errors.New("the set takes no more jobs")
	ErrRaced  = errors.New("another process is adding to the set")
)

// A JobSet is jobs that came together. It ends when it is sealed and they all have.
type JobSet struct {
	ID, Owner, Kind, Name  string
	IdempotencyKey, Digest string
	Notify                 Names
	CreatedAt, Due         time.Time

	Total, Done, Failed, Cancelled int64
	SealedAt, CancelledAt, EndedAt time.Time
}

const (
	setColumns    = `owner, kind, name, idempotency_key, digest, notify, created_at, due, total, done, failed, cancelled, sealed_at, cancelled_at, ended_at`
	selectSets    = `SELECT id, ` + setColumns + ` FROM job_sets `
	selectSetTwin = selectSets + `WHERE owner = ? AND kind = ? AND idempotency_key = ? AND idempotency_key <> ''`
)

func scanSet(rows *sql.Rows) (*JobSet, error) {
	s := new(JobSet)
	return s, rows.Scan(s.columns()...)
}

func (s *JobSet) columns() []any {
	return []any{&s.ID, &s.Owner, &s.Kind, &s.Name, &s.IdempotencyKey, &s.Digest, (*namesColumn)(&s.Notify),
		timeInto(&s.CreatedAt), timeInto(&s.Due), &s.Total, &s.Done, &s.Failed, &s.Cancelled,
		timeInto(&s.SealedAt), timeInto(&s.CancelledAt), timeInto(&s.EndedAt)}
}

// OpenSet stores an empty set. If its idempotency key is taken, it returns the set
// that has it, and [ErrConflict] too if that one's digest is another.
func (s *Store) OpenSet(set *JobSet) (stored *JobSet, err error) {
	err = s.writeDurably(func(tx *txn) error {
		twins, err := gather(tx, scanSet, selectSetTwin, set.Owner, set.Kind, set.IdempotencyKey)
		if stored, err = one(twins, err, nil); stored != nil || err != nil {
			return err
		}
		stored = set
		return insertSet(tx, set)
	})
	if err == nil && stored.Digest != set.Digest {
		err = ErrConflict
	}
	return stored, err
}

func insertSet(tx *txn, set *JobSet) error {
	_, err := tx.exec(`INSERT INTO job_sets (id, owner, kind, name, idempotency_key, digest, notify, created_at, due) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		set.ID, set.Owner, set.Kind, set.Name, set.IdempotencyKey, set.Digest, namesColumn(set.Notify), micros(set.CreatedAt), micros(set.Due))
	return err
}

// AddToSet stores jobs for good, all or none, as the next of a set that has exactly
// `after` so far. So filling can be taken up again where it stopped, and nothing is added twice.
func (s *Store) AddToSet(id string, after int64, jobs []*Job, most int64, follow Follower) error {
	for _, j := range jobs {
		j.Set = id
	}
	return s.writeDurably(func(tx *txn) error {
		switch sets, err := gather(tx, scanSet, selectSets+`WHERE id = ?`, id); {
		case err != nil:
			return err
		case len(sets) == 0:
			return refusal{ErrNoSet}
		case sets[0].Total != after:
			return refusal{ErrRaced}
		case !sets[0].SealedAt.IsZero():
			return refusal{ErrSealed}
		}
		if err := insertJobs(tx, jobs, most, follow); err != nil {
			return err
		}
		_, err := tx.exec(`UPDATE job_sets SET total = total + ? WHERE id = ?`, len(jobs), id)
		return err
	})
}

// SealSet says that a set has all its jobs.
func (s *Store) SealSet(id string, now time.Time) error {
	return s.writeDurably(func(tx *txn) error { return seal(tx, id, now) })
}

func seal(tx *txn, id string, now time.Time) error {
	if _, err := tx.exec(`UPDATE job_sets SET sealed_at = ? WHERE id = ? AND sealed_at = 0`, micros(now), id); err != nil {
		return err
	}
	return endSet(tx, id, now)
}

// endSet ends a set, if it has nothing left to do.
func endSet(tx *txn, id string, now time.Time) error {
	ended, err := gather(tx, scanValue[namesColumn], `UPDATE job_sets SET ended_at = ?
		WHERE id = ? AND ended_at = 0 AND sealed_at <> 0 AND done + failed + cancelled = total RETURNING notify`, micros(now), id)
	if err != nil || len(ended) == 0 {
		return err
	}
	return announce(tx, "set", id, Names(ended[0]), now)
}

// CancelSet seals a set, and cancels those of its jobs that have not ended.
func (s *Store) CancelSet(id string, now time.Time) error {
	const step = 1000
	err := s.writeDurably(func(tx *txn) error {
		if _, err := tx.exec(`UPDATE job_sets SET cancelled_at = ? WHERE id = ? AND cancelled_at = 0 AND ended_at = 0`, micros(now), id); err != nil {
			return err
		}
		return seal(tx, id, now)
	})
	for after, more := int64(0), true; err == nil && more; {
		var jobs []*Job
		err = s.writeDurably(func(tx *txn) (err error) {
			jobs, err = gather(tx, scanJob, selectJobs+`WHERE set_id = ? AND set_id <> '' AND seq > ? AND ended_at = 0 ORDER BY seq LIMIT ?`, id, after, step)
			for i := 0; err == nil && i < len(jobs); i++ {
				err = cancel(tx, jobs[i], now)
			}
			return err
		})
		if more = len(jobs) == step; more {
			after = jobs[step-1].Seq
		}
	}
	return err
}

// Set returns the set with an id, or [ErrNoSet].
func (s *Store) Set(ctx context.Context, id string) (*JobSet, error) {
	sets, err := fetch(ctx, s, scanSet, selectSets+`WHERE id = ?`, id)
	return one(sets, err, ErrNoSet)
}

// Sets returns the latest sets, newest first.
func (s *Store) Sets(ctx context.Context, limit int) ([]*JobSet, error) {
	return fetch(ctx, s, scanSet, selectSets+`ORDER BY seq DESC LIMIT ?`, limit)
}

// SetWithKey returns the set that has an idempotency key, or nil.
func (s *Store) SetWithKey(ctx context.Context, owner, kind, key string) (*JobSet, error) {
	sets, err := fetch(ctx, s, scanSet, selectSetTwin, owner, kind, key)
	return one(sets, err, nil)
}

// A SetPart is the jobs of a set that have one lane and one queue.
type SetPart struct {
	Lane record.Lane
	Queue
	Jobs, Unplanned int64
	First, Last     time.Time // that they are planned for
	Reason          string    // of one of them
}

// SetParts sums up the plan of a set, the largest part first.
func (s *Store) SetParts(ctx context.Context, id string) ([]SetPart, error) {
	return fetch(ctx, s, func(rows *sql.Rows) (p SetPart, err error) {
		err = rows.Scan(&p.Lane, (*queueColumn)(&p.Queue), &p.Jobs, &p.Unplanned, timeInto(&p.First), timeInto(&p.Last), &p.Reason)
		return p, err
	}, `SELECT lane, queue, count(*), count(*) FILTER (WHERE state = 'waiting' AND queue = ''), min(planned_at), max(planned_at), min(reason)
		FROM jobs WHERE set_id = ? AND set_id <> '' AND state <> 'cancelled' GROUP BY lane, queue, state = 'blocked' ORDER BY 3 DESC, 1, 2, state = 'blocked'`, id)
}
