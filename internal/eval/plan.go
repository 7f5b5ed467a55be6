package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
	"github.com/hourgate/hourgate/internal/wire"
)

// setKind is that of the set of jobs which makes one sitting's calls.
const setKind = "eval"

// setKey finds the set of a sitting again, whoever made it.
func setKey(run *trial.Run, sitting int) string { return fmt.Sprint(run.ID, "/", sitting) }

// Plan stores the eval as jobs, a set for each sitting. A server runs them, and a [Finisher] there grades their answers.
func (e *Eval) Plan(ctx context.Context, desk *jobs.Desk, sittings []trial.Sitting) error {
	e.Run.Kind, e.Run.Sittings, e.Run.Trials = trial.Planned, sittings, len(sittings)*len(e.tasks)
	design, err := json.Marshal(e.design)
	if err == nil {
		err = e.Store.SaveEval(e.Run, design)
	}
	if err != nil {
		return err
	}
	return e.submit(ctx, desk)
}

// submit makes whichever of the plan's jobs are missing.
func (e *Eval) submit(ctx context.Context, desk *jobs.Desk) error {
	for i := range e.Run.Sittings {
		set, err := desk.OpenSet(store.JobSet{
			Kind: setKind, Name: fmt.Sprintf("%s, sitting %d", e.Run.Suite, i+1), IdempotencyKey: setKey(e.Run, i),
		}, "")
		if err == nil {
			err = desk.Fill(ctx, set, func(yield func(*jobs.Draft, error) bool) { e.drafts(i, yield) }, nil)
		}
		if err != nil {
			return err
		}
		e.Run.Sittings[i].Set = set.ID
	}
	return e.Store.UpdateEval(e.Run)
}

func (e *Eval) drafts(sitting int, yield func(*jobs.Draft, error) bool) {
	for _, t := range e.tasks {
		q, err := e.question(t.in(sitting, len(e.tasks)))
		if err != nil {
			yield(nil, err)
			return
		}
		// With no due time a job waits for no better hour, and so goes in no batch.
		draft := func(request *wire.Request, customID string) *jobs.Draft {
			d := &jobs.Draft{NotBefore: e.Run.Sittings[sitting].At, Terms: jobs.Terms{Lane: string(record.Now), CustomID: customID}}
			d.Request = engine.Request{Request: *request, Source: record.Eval, Header: http.Header{}, Tags: e.Models.tags}
			if q.primer != nil {
				d.OrderKey = fmt.Sprint("eval/", e.Run.ID, "/", q.number)
			}
			return d
		}
		if q.primer != nil && !yield(draft(q.primer, "primer"), nil) || !yield(draft(q.request, strconv.Itoa(q.number)), nil) {
			return
		}
	}
}

// Cancel ends a plan, and cancels its calls that have yet to end. It keeps the results so far.
func Cancel(ctx context.Context, desk *jobs.Desk, run *trial.Run, why string) error {
	for i := range run.Sittings {
		// The set is looked up by its key, in case the plan was cut off before it could note it.
		set, err := desk.OpenSet(store.JobSet{Kind: setKind, Name: run.Suite, IdempotencyKey: setKey(run, i)}, "")
		if err == nil {
			err = desk.CancelSet(set.ID)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return desk.Store().EndEval(run, time.Now(), why)
}
