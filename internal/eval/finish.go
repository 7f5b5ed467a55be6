package eval

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
)

// A Finisher grades the answers of planned evals as their sittings end.
type Finisher struct {
	Options // but for Production
	Desk    *jobs.Desk
	Log     *slog.Logger

	holder string
	open   map[string]*progress // by run
}

// A progress is what has been read of an open plan.
type progress struct {
	*Eval
	graded []bool // by sitting
}

var errNotLeading = errors.New("another process is grading")

// Run works until ctx is done.
func (f *Finisher) Run(ctx context.Context) {
	f.holder = rand.Text()
	for lastFailure := ""; ; {
		if err := f.sweep(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, errNotLeading) && err.Error() != lastFailure {
			lastFailure = err.Error()
			f.Log.Warn("a planned eval is held up", "error", err)
		}
		if pause.For(ctx, 2*time.Duration(f.Config.Jobs.Poll)) != nil {
			return
		}
	}
}

func (f *Finisher) sweep(ctx context.Context) error {
	runs, err := f.Store.OpenPlans(ctx)
	known := f.open
	f.open = map[string]*progress{}
	for _, run := range runs {
		p, failure := known[run.ID], error(nil)
		if p == nil {
			p, failure = f.load(ctx, run)
		}
		if failure == nil {
			p.Run, f.open[run.ID] = run, p
			failure = f.advance(ctx, p)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", run.ID, failure))
		}
	}
	return err
}

func (f *Finisher) load(ctx context.Context, run *trial.Run) (*progress, error) {
	text, err := f.Store.EvalDesign(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	d := new(Design)
	if err := json.Unmarshal(text, d); err != nil {
		return nil, err
	}
	return &progress{resume(f.Options, d, run), make([]bool, len(run.Sittings))}, nil
}

// lead keeps two processes from paying judges for the same answers.
func (f *Finisher) lead() error {
	now := time.Now()
	led, err := f.Store.TakeLease("evals", f.holder, now, now.Add(time.Minute))
	if err == nil && !led {
		return errNotLeading
	}
	return err
}

func (f *Finisher) advance(ctx context.Context, p *progress) error {
	if p.Run.Sittings[0].Set == "" {
		if time.Since(p.Run.CreatedAt) < time.Minute {
			return nil // its maker is still at work
		}
		return p.submit(ctx, f.Desk)
	}
	ready, err := f.ready(ctx, p)
	if err == nil && len(ready) > 0 {
		err = f.collect(ctx, p, ready)
	}
	switch {
	case errors.Is(err, caller.ErrCapReached):
		return Cancel(ctx, f.Desk, p.Run, caller.ErrCapReached.Error())
	case errors.Is(err, store.ErrNoEval): // it was removed meanwhile
		return nil
	case err != nil || slices.Contains(p.graded, false):
		return err
	}
	done, err := f.Store.ResultNumbers(ctx, p.Run.ID)
	if err != nil {
		return err
	}
	var why string
	if len(done) < p.Run.Trials {
		why = "some of its jobs were cancelled, or expired"
	}
	return f.Store.EndEval(p.Run, time.Now(), why)
}

// ready returns the sittings whose calls have ended, and that are yet to be graded.
func (f *Finisher) ready(ctx context.Context, p *progress) (sittings []int, err error) {
	for i, s := range p.Run.Sittings {
		if p.graded[i] || s.At.After(time.Now()) {
			continue
		}
		switch set, err := f.Store.Set(ctx, s.Set); {
		case errors.Is(err, store.ErrNoSet): // it has expired, with nothing left to grade
			p.graded[i] = true
		case err != nil:
			return nil, err
		case !set.EndedAt.IsZero():
			sittings = append(sittings, i)
		}
	}
	return sittings, nil
}

// collect grades some sittings. It returns [caller.ErrCapReached] if a judge did not fit under the cap, or another sitting would not.
func (f *Finisher) collect(ctx context.Context, p *progress, sittings []int) error {
	left := p.design.CapUSD
	if left.Valid {
		spent, err := f.spent(ctx, p)
		if err != nil {
			return err
		}
		left.V = max(left.V-spent, 0)
	}
	p.Models = NewModels(f.Config, f.Caller, p.Run.ID, p.design.Judges, left)
	graded := slices.Clone(p.graded)
	for _, i := range sittings {
		if err := f.grade(ctx, p, i); err != nil {
			return err
		}
		graded[i] = true
	}
	if left.Valid && slices.Contains(graded, false) {
		// Jobs ask no purse, so the next sitting must fit whole. Several begin at once if no server was up at their times.
		begun := len(slices.DeleteFunc(slices.Clone(p.Run.Sittings), func(s trial.Sitting) bool { return s.At.After(time.Now()) }))
		judging, _ := p.Models.Purse.Spent()
		if room := left.V - judging; (p.design.CapUSD.V-room)/float64(begun) > room {
			return caller.ErrCapReached
		}
	}
	p.graded = graded
	return nil
}

// spent adds up the records of a plan's calls, with its primers and judges.
func (f *Finisher) spent(ctx context.Context, p *progress) (usd float64, err error) {
	for r, err := range f.Store.Records(ctx, store.RecordQuery{Filter: store.Filter{Since: p.Run.CreatedAt, Source: record.Eval}}) {
		if err != nil {
			return 0, err
		}
		if r.Tags["eval"] == p.Run.ID {
			usd += r.CostUSD.V
		}
	}
	return usd, nil
}

// grade stores the results of a sitting that it does not have yet.
func (f *Finisher) grade(ctx context.Context, p *progress, sitting int) error {
	done, err := f.Store.ResultNumbers(ctx, p.Run.ID)
	if err != nil {
		return err
	}
	p.Production = nil
	workers, work := errgroup.WithContext(ctx)
	workers.SetLimit(4)
	for j, err := range f.Store.Jobs(work, store.JobQuery{Set: p.Run.Sittings[sitting].Set, Responses: true}) {
		if err != nil {
			return errors.Join(workers.Wait(), err)
		}
		number, notANumber := strconv.Atoi(j.CustomID)
		if _, has := slices.BinarySearch(done, number); has || notANumber != nil || j.State == store.JobCancelled {
			continue
		}
		if err = f.lead(); err == nil && p.Production == nil {
			p.Production, err = Survey(ctx, f.Store, store.Filter{}, f.Config.Timezone.Location)
		}
		if err != nil {
			return errors.Join(workers.Wait(), err)
		}
		workers.Go(func() error {
			result, err := p.resultOf(work, p.tasks[number%len(p.tasks)].in(sitting, len(p.tasks)), j)
			if err != nil {
				return err
			}
			return f.Store.AddResults(result)
		})
	}
	return workers.Wait()
}

func (e *Eval) resultOf(ctx context.Context, t task, j *store.Job) (*trial.Result, error) {
	lost := func(why string) (*trial.Result, error) {
		result := e.blank(t)
		result.Reason, result.Conditions = why, trial.ConditionsOf(&record.Record{At: j.StartedAt}, e.Config.Timezone.Location)
		result.Conditions.Want = t.cache
		return result, nil
	}
	r, err := e.Store.Record(ctx, j.RequestID)
	switch {
	case j.RequestID == "":
		return lost(j.Error)
	case j.Expired || errors.Is(err, store.ErrNotFound):
		return lost("its answer expired before it could be graded")
	case err != nil:
		return nil, err
	}
	q, err := e.question(t)
	if err != nil {
		return lost(err.Error())
	}
	return e.result(ctx, q, r, j.Response)
}
