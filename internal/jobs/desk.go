// Package jobs keeps calls that can wait, and runs each when and where its plan says.
//
// A [Desk] takes jobs in and answers for them, and needs only a store. A [Runner]
// plans and runs whatever is in that store. docs/jobs.md has the promises.
package jobs

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/hourgate/hourgate/causal"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wire"
)

var errDamaged = errors.New("the job's stored request is damaged")

// A Refusal is an error that is the submitter's to mend.
type Refusal struct{ Why *wire.Error }

func (r *Refusal) Error() string { return r.Why.Message }

// Refuse returns any error of this package as a client is to hear it.
func Refuse(err error) *wire.Error {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Why
	}
	switch {
	case errors.Is(err, store.ErrNoJob), errors.Is(err, store.ErrNoSet):
		return wire.Errorf(http.StatusNotFound, "job_not_found", "there is no such job for this key")
	case errors.Is(err, store.ErrConflict):
		return wire.Errorf(http.StatusConflict, "idempotency_conflict", "%v", store.ErrConflict)
	case errors.Is(err, store.ErrTooMany):
		return wire.Errorf(http.StatusTooManyRequests, "too_many_jobs", "%v (jobs.max_waiting)", store.ErrTooMany)
	case errors.Is(err, store.ErrInDoubt):
		return wire.Errorf(http.StatusServiceUnavailable, "store_failed", "%v; an Idempotency-Key makes a retry safe", store.ErrInDoubt)
	case errors.Is(err, store.ErrDiskFull):
		return wire.Errorf(http.StatusInsufficientStorage, "disk_full", "the disk is full or takes no more, so nothing was stored; the jobs that were accepted before are safe")
	}
	return wire.Errorf(http.StatusServiceUnavailable, "store_failed", "the store failed, so nothing was changed; the gateway's log has the cause")
}

// A Desk is safe for concurrent use.
type Desk struct {
	cfg    *config.Config
	db     *store.Store
	clock  *causal.Clock
	runner *Runner // nil unless this process has one

	*lobby
}

// A lobby has the clients who wait for jobs. It outlasts a reload, as their jobs do.
type lobby struct {
	mu      sync.Mutex
	waiters map[string]*waiter // by job
}

// NewDesk returns a Desk whose jobs wait for whichever server runs on its store. It checks no model's name.
func NewDesk(cfg *config.Config, db *store.Store) *Desk {
	return &Desk{cfg: cfg, db: db, clock: new(causal.Clock), lobby: &lobby{waiters: map[string]*waiter{}}}
}

// Refuse is [Refuse] for a server, whose log gets the cause of a failure.
func (k *Desk) Refuse(ctx context.Context, err error) *wire.Error {
	why := Refuse(err)
	if why.Status >= http.StatusInternalServerError && k.runner != nil {
		k.runner.warn(ctx, "answer a client", err)
	}
	return why
}

// Store returns the store that has the jobs.
func (k *Desk) Store() *store.Store { return k.db }

// Check says why a draft would be refused at a time, or returns nil. Its error is a [*Refusal].
func (k *Desk) Check(d *Draft, now time.Time) error {
	_, err := k.prepare(d, now, nil)
	return err
}

func (k *Desk) prepare(d *Draft, now time.Time, notify store.Names) (*store.Job, error) {
	j, refusal := d.job(now)
	if refusal == nil && k.runner != nil {
		s := d.shape()
		if _, refusal = k.runner.planner.targets(s); refusal == nil {
			refusal = k.runner.Engine.Permit(&d.Request)
			k.runner.Engine.CountRefusal(d.Key, refusal)
		}
		if s.Limited = !k.runner.Engine.MayBatch(d.Key); s.Limited {
			j.Shape = s.String()
		}
	}
	if refusal != nil {
		return nil, &Refusal{refusal}
	}
	var err error
	j.Notify, err = k.receivers(d.Webhook, notify)
	return j, err
}

// receivers returns the webhook of a name, or the usual ones if there is no name.
func (k *Desk) receivers(name string, usual store.Names) (store.Names, error) {
	if name == "" {
		return usual, nil
	}
	if err := k.cfg.CheckJobWebhook(name); err != nil {
		return nil, &Refusal{wire.BadRequest("invalid_webhook", "%v", err)}
	}
	return store.Names{name}, nil
}

// Submit returns a draft's job once that is on disk. For an idempotency key
// that is known, that is the earlier job, and again is set.
func (k *Desk) Submit(ctx context.Context, d *Draft) (j *store.Job, again bool, err error) {
	// This comes first, since a retry is answered even if its due time has passed by now.
	if j, err = k.db.Twin(ctx, d.Key, d.IdempotencyKey, d.digest()); j != nil || err != nil {
		return j, true, err
	}
	if j, err = k.prepare(d, time.Now(), k.cfg.Jobs.Notify); err != nil {
		return nil, false, err
	}
	k.runner.place(ctx, []*store.Job{j})
	k.stamp(j)
	stored, err := k.db.AddJob(j, k.cfg.Jobs.MaxWaiting, follow)
	if k.runner.wake(err); err == nil {
		k.follow(stored.Commit)
	}
	return stored, stored != j, err
}

// OpenSet makes an empty set, with the owner, kind, name, due time, idempotency key and digest
// of the one given. For a key that is known it returns the earlier set, which Fill can finish.
func (k *Desk) OpenSet(set store.JobSet, webhook string) (*store.JobSet, error) {
	made, err := k.NewSet(set, webhook)
	if err != nil {
		return nil, err
	}
	return k.db.OpenSet(made)
}

// NewSet is [Desk.OpenSet] for a caller that stores the set itself.
func (k *Desk) NewSet(set store.JobSet, webhook string) (_ *store.JobSet, err error) {
	if refusal := checkKey("the idempotency key", set.IdempotencyKey); refusal != nil {
		return nil, &Refusal{refusal}
	}
	set.ID, set.Name, set.CreatedAt = "set_"+uuid.Must(uuid.NewV7()).String(), wire.Clip(set.Name), time.Now()
	set.Notify, err = k.receivers(webhook, k.cfg.Jobs.Notify)
	return &set, err
}

// The most that one commit of a set holds. Other writes wait while it is made.
const chunkJobs, chunkBytes = 1000, 16 << 20

// Fill adds drafts to a set and seals it. They must be the same each time that it is called for one set: it
// passes over those that the set has, and keeps set.Total up to date. Durations count from the set's making.
// Progress, unless it is nil, is told of each commit. Check the drafts first, for a fault stops it part-way.
func (k *Desk) Fill(ctx context.Context, set *store.JobSet, drafts iter.Seq2[*Draft, error], progress func(total int64)) error {
	if !set.SealedAt.IsZero() {
		return nil
	}
	var chunk []*store.Job
	size, skip := 0, set.Total
	commit := func() error {
		k.runner.place(ctx, chunk)
		k.stamp(chunk...)
		err := k.db.AddToSet(set.ID, set.Total, chunk, k.cfg.Jobs.MaxWaiting, follow)
		if k.runner.wake(err); err != nil {
			return err
		}
		if set.Total, chunk, size = set.Total+int64(len(chunk)), nil, 0; progress != nil {
			progress(set.Total)
		}
		return ctx.Err()
	}
	for d, err := range drafts {
		if skip--; skip >= 0 && err == nil {
			continue
		}
		var j *store.Job
		if err == nil {
			d.Key, d.IdempotencyKey = set.Owner, "" // the set's own stands for them all
			j, err = k.prepare(d, set.CreatedAt, nil)
		}
		if err == nil {
			if chunk, size = append(chunk, j), size+len(j.Request); len(chunk) == chunkJobs || size >= chunkBytes {
				err = commit()
			}
		}
		if err != nil {
			return err
		}
	}
	if len(chunk) > 0 {
		if err := commit(); err != nil {
			return err
		}
	}
	defer k.runner.announce()
	return k.db.SealSet(set.ID, time.Now())
}

// Cancel ends a job that has not ended, and returns it either way. A call that is under way is cut off.
func (k *Desk) Cancel(id string) (*store.Job, error) {
	j, err := k.db.CancelJob(id, time.Now())
	if err == nil {
		k.ended(id)
		k.runner.notice()
	}
	return j, err
}

// CancelSet is [Desk.Cancel] for all the jobs of a set.
func (k *Desk) CancelSet(id string) error {
	defer k.runner.notice()
	return k.db.CancelSet(id, time.Now())
}

// A waiter is shared by all who wait for one job.
type waiter struct {
	ended chan struct{}
	users int
}

// Await returns a job once it has ended, or as it is after some time, or when Hourgate stops.
func (k *Desk) Await(ctx context.Context, id string, most time.Duration) (*store.Job, error) {
	w := k.join(id)
	defer k.leave(id, w)
	enough := time.After(most)
	for last := most <= 0; ; {
		j, err := k.db.Job(ctx, id)
		if err != nil || last || !j.EndedAt.IsZero() {
			return j, err
		}
		select {
		case <-time.After(time.Duration(k.cfg.Jobs.Poll)): // another process may have ended it
		case <-w.ended:
			last = true
		case <-enough:
			last = true
		case <-k.runner.stopping():
			last = true
		case <-ctx.Done():
			return j, nil
		}
	}
}

func (k *lobby) join(id string) *waiter {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.waiters[id] == nil {
		k.waiters[id] = &waiter{ended: make(chan struct{})}
	}
	k.waiters[id].users++
	return k.waiters[id]
}

func (k *lobby) leave(id string, w *waiter) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if w.users--; w.users == 0 && k.waiters[id] == w {
		delete(k.waiters, id)
	}
}

// ended wakes those who wait for a job.
func (k *lobby) ended(id string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if w := k.waiters[id]; w != nil {
		close(w.ended)
		delete(k.waiters, id)
	}
}
