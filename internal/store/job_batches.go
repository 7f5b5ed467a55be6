package store

import (
	"context"
	"database/sql"
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// A JobBatch is jobs that have been handed to a provider, or may have been.
type JobBatch struct {
	Token        string
	Target, Tier string
	Dialect      record.Dialect
	Shape        string
	Job          string // the only one, in a background tier
	Items, Bytes int64
	CreatedAt    time.Time
	RecallAt     time.Time // when its jobs must turn back, to be on time

	ProviderID  string
	RecalledAt  time.Time
	NextAt      time.Time // when to look at it again
	LeaseUntil  time.Time // of the last to hold it, before this claim
	EndedAt     time.Time
	Error       string
	BarredUntil time.Time
}

const selectBatches = `SELECT token, target, tier, dialect, shape, job, items, bytes, created_at, recall_at,
	provider_id, recalled_at, next_at, lease_until, ended_at, error, barred_until FROM job_batches `

func scanBatch(rows *sql.Rows) (*JobBatch, error) {
	b := new(JobBatch)
	return b, rows.Scan(&b.Token, &b.Target, &b.Tier, &b.Dialect, &b.Shape, &b.Job, &b.Items, &b.Bytes, timeInto(&b.CreatedAt), timeInto(&b.RecallAt),
		&b.ProviderID, timeInto(&b.RecalledAt), timeInto(&b.NextAt), timeInto(&b.LeaseUntil), timeInto(&b.EndedAt), &b.Error, timeInto(&b.BarredUntil))
}

// VisitQueue shows the jobs of a queue with their requests, in order, until visit wants no more.
// With a shape, it shows only those that have it and that finish within a span.
func (s *Store) VisitQueue(ctx context.Context, q Queue, shape string, from, to time.Time, visit func(*Job) bool) error {
	page := either(s, math.MaxInt, 256) // PostgreSQL sends all that it is asked for
	seen := map[int64]bool{}            // a job may be moved between two pages
	for after, more := (position{at: math.MinInt64}), true; more; {
		n := 0
		err := s.visit(ctx, func(rows *sql.Rows) (bool, error) {
			j, err := scanJob(rows)
			if err != nil {
				return false, err
			}
			if n, after = n+1, (position{micros(j.PlannedAt), j.Seq}); !seen[j.Seq] {
				seen[j.Seq], more = true, visit(j)
			}
			return more, nil
		}, selectRequests+`WHERE state = 'waiting' AND queue = ?1 AND (?2 = '' OR shape = ?2 AND finish_by >= ?3 AND finish_by < ?4)
			AND (planned_at, seq) > (?5, ?6) ORDER BY planned_at, seq LIMIT +?7`, queueColumn(q), shape, micros(from), micros(to), after.at, after.seq, page)
		if err != nil || n < page {
			return err
		}
	}
	return nil
}

const releaseBatch = `UPDATE job_batches SET holder = '' WHERE token = ? AND holder = ?`

// OpenBatch stores b for good, under a lease, with those of some jobs that still wait or that the
// holder has claimed. It reports which those are. With none, it stores nothing.
func (s *Store) OpenBatch(b *JobBatch, seqs []int64, l Lease) (taken []bool, err error) {
	err = s.writeDurably(func(tx *txn) error {
		taken, b.Items = make([]bool, len(seqs)), 0
		for i, seq := range seqs {
			n, err := tx.exec(`UPDATE jobs SET tries = tries + CAST(state = 'waiting' AS INTEGER), state = 'batched', batch = ?, holder = '', started_at = ?
				WHERE seq = ? AND (state = 'waiting' OR state = 'running' AND holder = ?)`, b.Token, micros(l.Now), seq, l.Holder)
			if err != nil {
				return err
			}
			taken[i], b.Items = n > 0, b.Items+n
		}
		if b.Items == 0 {
			return nil
		}
		tx.ifInDoubt(releaseBatch, b.Token, l.Holder)
		_, err := tx.exec(`INSERT INTO job_batches (token, target, tier, dialect, shape, job, items, bytes, created_at, recall_at, next_at, holder, lease_until)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, b.Token, b.Target, b.Tier, string(b.Dialect), b.Shape, b.Job, b.Items, b.Bytes,
			micros(b.CreatedAt), micros(b.RecallAt), micros(l.Now), l.Holder, micros(l.Until))
		return err
	})
	return taken, err
}

// ClaimBatches leases up to n batches whose time to be looked at has come.
func (s *Store) ClaimBatches(ctx context.Context, n int, l Lease) (batches []*JobBatch, err error) {
	// With a bare parameter for its limit, SQLite would parse this again each time.
	const ready = selectBatches + `WHERE ended_at = 0 AND next_at <= ?2 AND (holder = '' OR ` + lapsed + `) ORDER BY next_at LIMIT +?4`
	if found, err := fetch(ctx, s, scanBatch, ready, l.lapsedArgs(1)...); len(found) == 0 {
		return nil, err
	}
	err = s.write(func(tx *txn) (err error) {
		batches, err = gather(tx, scanBatch, ready, l.lapsedArgs(n)...)
		for i := 0; err == nil && i < len(batches); i++ {
			tx.ifInDoubt(releaseBatch, batches[i].Token, l.Holder)
			_, err = tx.exec(`UPDATE job_batches SET holder = ?, lease_until = ? WHERE token = ?`, l.Holder, micros(l.Until), batches[i].Token)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return batches, nil
}

// HurryBatches has every open batch looked at from now on, as after a restart.
func (s *Store) HurryBatches(now time.Time) error {
	return s.write(executing(`UPDATE job_batches SET next_at = ?1 WHERE ended_at = 0 AND next_at > ?1`, micros(now)))
}

// A Release puts a batch's unanswered jobs back before the planner.
type Release struct {
	Shape, Setback string
	// Repeat is set if the provider may yet answer them, and bill for it.
	Repeat bool
}

// SaveBatch stores what has been learned of b and gives up its lease, if holder still has that.
// The release may be nil.
func (s *Store) SaveBatch(holder string, b *JobBatch, release *Release) error {
	return s.write(func(tx *txn) error {
		n, err := tx.exec(`UPDATE job_batches SET holder = '', lease_until = ?, provider_id = ?, recalled_at = ?, next_at = ?, ended_at = ?, error = ?, barred_until = ?
			WHERE token = ? AND holder = ?`, micros(b.LeaseUntil), b.ProviderID, micros(b.RecalledAt), micros(b.NextAt), micros(b.EndedAt), b.Error, micros(b.BarredUntil), b.Token, holder)
		if n == 0 || release == nil {
			return err
		}
		_, err = tx.exec(`UPDATE jobs SET `+unplanned+`, shape = ?, setback = ?, repeats = repeats + ? WHERE state = 'batched' AND batch = ?`,
			release.Shape, release.Setback, release.Repeat, b.Token)
		return err
	})
}

// Reshape gives some waiting jobs another shape, and puts them back before the planner.
func (s *Store) Reshape(seqs []int64, shape, setback string) error {
	return s.write(func(tx *txn) (err error) {
		for i := 0; err == nil && i < len(seqs); i++ {
			_, err = tx.exec(`UPDATE jobs SET `+unplanned+`, shape = ?, setback = ? WHERE seq = ? AND state = 'waiting'`, shape, setback, seqs[i])
		}
		return err
	})
}

// BatchIsWanted reports whether any job still waits for a batch.
func (s *Store) BatchIsWanted(ctx context.Context, token string) (bool, error) {
	found, err := fetch(ctx, s, scanValue[int64], `SELECT seq FROM jobs WHERE state = 'batched' AND batch = ? LIMIT 1`, token)
	return len(found) > 0, err
}

// KnowsBatch reports whether a provider's id is that of a stored batch.
func (s *Store) KnowsBatch(ctx context.Context, providerID string) (bool, error) {
	found, err := fetch(ctx, s, scanValue[string], `SELECT token FROM job_batches WHERE provider_id = ? LIMIT 1`, providerID)
	return len(found) > 0, err
}

// BatchLoad returns how many batches a target has open, but for those in the background, and their items.
func (s *Store) BatchLoad(ctx context.Context, target string) (batches, items int64, err error) {
	err = s.visit(ctx, func(rows *sql.Rows) (bool, error) { return false, rows.Scan(&batches, &items) },
		`SELECT count(*), coalesce(sum(items), 0) FROM job_batches WHERE target = ? AND ended_at = 0 AND job = ''`, target)
	return batches, items, err
}

// OpenBatches returns those that have not ended, the next to be looked at first.
func (s *Store) OpenBatches(ctx context.Context) ([]*JobBatch, error) {
	return fetch(ctx, s, scanBatch, selectBatches+`WHERE ended_at = 0 ORDER BY next_at`)
}

// Barring returns the batches whose failures still keep others from their targets.
func (s *Store) Barring(ctx context.Context, now time.Time) ([]*JobBatch, error) {
	return fetch(ctx, s, scanBatch, selectBatches+`WHERE barred_until > ? AND barred_until <> 0 ORDER BY barred_until`, micros(now))
}

// CountOpenBatches leaves out the single responses of a background tier.
func (s *Store) CountOpenBatches(ctx context.Context) (int64, error) {
	counts, err := fetch(ctx, s, scanValue[int64], `SELECT count(*) FROM job_batches WHERE ended_at = 0 AND job = ''`)
	return one(counts, err, nil)
}
