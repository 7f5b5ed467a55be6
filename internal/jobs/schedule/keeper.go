package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/jobs/jobfile"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/store"
)

const (
	lookBack   = 31 // days in which a run that was missed is noted
	keptRuns   = 2 * lookBack
	writeLease = 5 * time.Minute
)

// A Keeper takes the runs of all schedules through their stages. Several may share a store.
type Keeper struct {
	cfg    *config.Config
	desk   *jobs.Desk
	db     *store.Store
	log    *slog.Logger
	holder string
}

// NewKeeper returns a Keeper that submits to desk.
func NewKeeper(cfg *config.Config, desk *jobs.Desk, log *slog.Logger) *Keeper {
	return &Keeper{cfg, desk, desk.Store(), log, rand.Text()}
}

// Keep works until ctx is done. It looks at the wall clock each minute, where
// a long timer would miss a step of the clock or a machine's sleep.
func (k *Keeper) Keep(ctx context.Context) {
	for ctx.Err() == nil {
		k.round(ctx, time.Now())
		_ = pause.For(ctx, time.Until(time.Now().Truncate(time.Minute).Add(time.Minute)))
	}
}

func (k *Keeper) round(ctx context.Context, now time.Time) {
	for _, name := range Names(k.cfg) {
		if err := k.tend(ctx, name, now); err != nil && ctx.Err() == nil {
			k.log.Error("could not keep a schedule", "schedule", name, "error", err)
		}
	}
}

// tend moves on each run that has opened, and notes the next, by which a later start knows what it has missed.
func (k *Keeper) tend(ctx context.Context, name string, now time.Time) error {
	stored, err := k.db.ScheduleRuns(ctx, name, keptRuns)
	if err != nil {
		return err
	}
	for r := range runs(k.cfg, name, now, lookBack) {
		row := store.ScheduleRun{Name: name, Date: r.Date}
		i := slices.IndexFunc(stored, func(s store.ScheduleRun) bool { return s.Date == r.Date })
		switch {
		case i >= 0:
			row = stored[i]
		case now.Before(r.Due) || len(stored) > 0 && r.Date > stored[0].Date:
			err = k.db.SaveScheduleRun(row)
		default:
			continue // it is from before the schedule was
		}
		if err != nil || now.Before(r.Opens) {
			return err
		}
		if err := k.advance(ctx, r, row, now); err != nil {
			return err
		}
	}
	return nil
}

// advance tries a run's next step, and stores and logs what came of it if that is news.
func (k *Keeper) advance(ctx context.Context, r Run, was store.ScheduleRun, now time.Time) error {
	row := was
	var problem error
	switch s := k.cfg.Schedules[r.Schedule]; {
	case row.Stage == store.RunSubmitted:
		problem = k.finish(ctx, r, &row, now)
	case row.Stage != store.RunPending:
	case now.Before(r.Due.Add(time.Duration(s.CatchUp))):
		problem = k.submit(ctx, r, &row)
	default:
		problem = k.giveUp(ctx, r, &row)
	}
	if problem != nil {
		row.Problem = problem.Error()
	}
	if row == was || problem != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	switch log := k.log.With("schedule", r.Schedule, "date", r.Date, "set", row.Set); {
	case row.Stage == store.RunMissed:
		log.Error("a schedule's run was missed", "error", row.Problem)
	case problem != nil:
		log.Error("a schedule's run is held up, and is tried again each minute", "error", problem)
	case row.Stage == store.RunSubmitted:
		log.Info("a schedule's run was submitted", "due", r.Due)
	}
	return k.db.SaveScheduleRun(row)
}

// setOf returns the set that a run has so far, or nil. By its id it is found even if the schedule's key has changed.
func (k *Keeper) setOf(ctx context.Context, r Run, row *store.ScheduleRun) (*store.JobSet, error) {
	if set, err := k.db.Set(ctx, row.Set); !errors.Is(err, store.ErrNoSet) {
		return set, err
	}
	return k.db.SetWithKey(ctx, k.cfg.Schedules[r.Schedule].Key, Kind, r.name())
}

func (r Run) name() string { return r.Schedule + " " + r.Date }

// open makes a run's set. The store gives a name only one, and that is what makes a run happen once.
func (k *Keeper) open(r Run, digest string) (*store.JobSet, error) {
	s := k.cfg.Schedules[r.Schedule]
	return k.desk.OpenSet(store.JobSet{Owner: s.Key, Kind: Kind, Name: r.name(), IdempotencyKey: r.name(), Digest: digest, Due: r.Due}, s.Webhook)
}

func (k *Keeper) submit(ctx context.Context, r Run, row *store.ScheduleRun) error {
	set, err := k.setOf(ctx, r, row)
	if err == nil && (set == nil || set.SealedAt.IsZero()) {
		at := cmp.Or(set, &store.JobSet{CreatedAt: time.Now()}).CreatedAt
		check := func(d *jobs.Draft) error {
			d.Key = k.cfg.Schedules[r.Schedule].Key
			return k.desk.Check(d, at)
		}
		err = r.WithFile(ctx, k.cfg, check, func(f *jobfile.File) (err error) {
			set, err = k.fill(ctx, r, f, set)
			return err
		})
	}
	if set != nil {
		row.Set = set.ID
	}
	switch {
	case errors.Is(err, store.ErrRaced): // which will note how it fares
		return nil
	case err == nil:
		row.Stage, row.Problem = store.RunSubmitted, ""
	}
	return err
}

func (k *Keeper) fill(ctx context.Context, r Run, f *jobfile.File, set *store.JobSet) (*store.JobSet, error) {
	err := f.Fits(ctx, k.db, &k.cfg.Jobs, set)
	if err == nil && set == nil {
		set, err = k.open(r, f.Digest)
	}
	switch {
	case set != nil && set.Digest != f.Digest:
		return set, fmt.Errorf("%w, after %d jobs; put it back as it was to go on", jobfile.ErrChanged, set.Total)
	case err != nil:
		return set, err
	}
	return set, f.Fill(ctx, k.desk, set, nil)
}

// giveUp leaves a cancelled set, so that those who wait for the run's webhook hear of it.
func (k *Keeper) giveUp(ctx context.Context, r Run, row *store.ScheduleRun) error {
	set, err := k.setOf(ctx, r, row)
	if err == nil && set == nil {
		set, err = k.open(r, "")
	}
	if err != nil {
		return err
	}
	if row.Set = set.ID; !set.SealedAt.IsZero() && set.CancelledAt.IsZero() { // a crash kept that from being noted
		row.Stage, row.Problem = store.RunSubmitted, ""
		return nil
	}
	if err := k.desk.CancelSet(set.ID); err != nil {
		return err
	}
	row.Stage, row.Problem = store.RunMissed, cmp.Or(row.Problem, "Hourgate was not running for long enough in its window")
	return nil
}

// finish writes the output of a run whose set has ended.
func (k *Keeper) finish(ctx context.Context, r Run, row *store.ScheduleRun, now time.Time) error {
	set, err := k.setOf(ctx, r, row)
	if err != nil || set != nil && set.EndedAt.IsZero() {
		return err
	}
	if path := r.Path(k.cfg.Schedules[r.Schedule].Output); path != "" && set != nil && set.CancelledAt.IsZero() {
		if mine, err := k.claimOutput(ctx, r, now); !mine {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return err
		}
		err := jobfile.Replace(path, func(out io.Writer) error {
			_, err := jobfile.Write(ctx, out, k.db, store.JobQuery{Set: set.ID, Responses: true})
			return err
		})
		if err != nil {
			return err
		}
	}
	row.Stage, row.Problem = store.RunEnded, ""
	return nil
}

// claimOutput reports whether this process is the one to write a run's output, and none has done so.
func (k *Keeper) claimOutput(ctx context.Context, r Run, now time.Time) (bool, error) {
	if taken, err := k.db.TakeLease("output of "+r.Schedule, k.holder, now, now.Add(writeLease)); !taken {
		return false, err
	}
	stored, err := k.db.ScheduleRuns(ctx, r.Schedule, keptRuns)
	return slices.ContainsFunc(stored, func(s store.ScheduleRun) bool { return s.Date == r.Date && s.Stage == store.RunSubmitted }), err
}
