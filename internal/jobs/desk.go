// Package jobs keeps calls that can wait, and runs each when and where its plan says.
//
// A [Desk] takes jobs in and answers for them, and needs only a store. A [Runner]
// plans and runs whatever is in that store. docs/jobs.md has the promises.
package jobs

import (
	"context"
	"iter"
	"time"

	"github.com/google/uuid"

	"github.com/hourgate/hourgate/causal"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wire"
)

// A Desk is safe for concurrent use.
type Desk struct {
	cfg    *config.Config
	db     *store.Store
	clock  *causal.Clock
	runner *Runner // nil unless this process has one

	*lobby
}

// NewDesk returns a Desk whose jobs wait for whichever server runs on its store. It checks no model's name.
func NewDesk(cfg *config.Config, db *store.Store) *Desk {
	return &Desk{cfg: cfg, db: db, clock: new(causal.Clock), lobby: &lobby{waiters: map[string]*waiter{}}}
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
	stored, err := k.db.AddJob(j, k.cfg.Jobs.MaxWaiting, makeFollower)
	if k.runner.added(err); err == nil {
		k.catchUp(stored.Commit)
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
		err := k.db.AddToSet(set.ID, set.Total, chunk, k.cfg.Jobs.MaxWaiting, makeFollower)
		if k.runner.added(err); err != nil {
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
		k.runner.cancelled()
	}
	return j, err
}

// CancelSet is [Desk.Cancel] for all the jobs of a set.
func (k *Desk) CancelSet(id string) error {
	defer k.runner.cancelled()
	return k.db.CancelSet(id, time.Now())
}
