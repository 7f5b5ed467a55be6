package eval

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/eval/grade"
	"github.com/hourgate/hourgate/internal/eval/suite"
	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
	"github.com/hourgate/hourgate/internal/wire"
)

// Options are what an Eval works with.
type Options struct {
	Config     *config.Config
	Store      *store.Store
	Caller     *caller.Caller
	Production *quality.Production // may be nil
	RunID      string              // of a new run, whose cold prompts it seeds; random if empty
}

// An Eval is one run of a design.
type Eval struct {
	Options
	Run    *trial.Run
	Models *Models

	design *Design
	tasks  []task // of one sitting
}

// NewID returns an id for a run. It is short, since people type it.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// New returns an Eval of a design that has been checked. It has called and stored nothing.
func New(o Options, d *Design, name string) *Eval {
	if d.Judge == "" {
		d.Judge = d.Suite.Providers[0].ID // the only one that the user is known to have chosen
	}
	e := resume(o, d, &trial.Run{ID: cmp.Or(o.RunID, NewID()), Kind: trial.Direct, Suite: wire.Clip(cmp.Or(d.Suite.Description, name)), CreatedAt: time.Now().UTC()})
	e.Run.Trials, e.Run.Sittings = len(e.tasks), []trial.Sitting{{At: e.Run.CreatedAt}}
	return e
}

func resume(o Options, d *Design, run *trial.Run) *Eval {
	return &Eval{Options: o, Run: run, Models: NewModels(o.Config, o.Caller, run.ID, d.Judges, d.CapUSD), design: d, tasks: d.tasks()}
}

// A question is a task, ready to be asked.
type question struct {
	task
	model   *suite.Model
	text    string
	request *wire.Request
	primer  *wire.Request // sent first, to warm the cache; nil unless that is asked for
}

func (e *Eval) question(t task) (q *question, err error) {
	q = &question{task: t}
	if q.model, err = e.Models.bind(t.provider); err != nil {
		return nil, err
	}
	if t.effort != "" && !q.model.TakesEffort() {
		return nil, fmt.Errorf("%s has no levels of thinking to compare; leave it out with --providers", t.provider.Label)
	}
	settings := suite.Settings{Effort: t.effort, Mark: t.cache == record.Warm}
	if t.cache == record.Cold {
		// It depends on nothing but the task, so that a plan that is taken up again makes the same requests.
		sum := sha256.Sum256(fmt.Append(nil, e.Run.ID, t.number))
		settings.Nonce = hex.EncodeToString(sum[:8])
	}
	if q.text, err = t.prompt.Render(t.test); err == nil {
		q.request, err = q.model.Request(q.text, settings)
	}
	if err == nil && t.cache == record.Warm {
		settings.Primer = true
		q.primer, err = q.model.Request(q.text, settings)
	}
	if err != nil {
		return nil, fmt.Errorf("%q, for %q at %s: %w", wire.Clip(t.prompt.Label), nameOf(t.test), t.provider.Label, err)
	}
	return q, nil
}

// nameOf returns a test's description, or else the values of its variables.
func nameOf(t *suite.Test) string {
	var values []string
	for _, value := range t.Vars {
		values = append(values, wire.Clip(wire.Peek(value).String()))
	}
	slices.Sort(values)
	return wire.Clip(cmp.Or(t.Description, strings.Join(values, ", "), "the only case"))
}

// maxOutput is how much of an answer a result keeps. All of it is graded.
const maxOutput = 64 << 10

// result grades the answer to a question. Its error is ctx's or [caller.ErrCapReached], since neither is a judge's fault.
func (e *Eval) result(ctx context.Context, q *question, r *record.Record, body []byte) (*trial.Result, error) {
	result := e.blank(q.task)
	c := &result.Conditions
	*c = trial.ConditionsOf(r, e.Config.Timezone.Location)
	c.Want, c.Band = q.cache, e.Production.Band(c.Target, c.At)
	answer := &grade.Answer{Prompt: q.text, Tools: q.model.Tools(), FinishReason: r.FinishReason, Conditions: c, Transform: q.provider.Transform}
	err := failure(r)
	if err == nil {
		answer.Output, err = q.model.Output(body)
	}
	if err != nil {
		result.Reason = err.Error()
		return result, nil //nolint:nilerr // a call that failed is a result
	}
	output := wire.Peek(answer.Output).String()
	result.Output = strings.ToValidUTF8(strings.Clone(output[:min(len(output), maxOutput)]), "")
	result.Grade = grade.Grade(ctx, q.test, answer, e.Models)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case e.Models.Withheld(&result.Grade):
		return nil, caller.ErrCapReached
	}
	return result, nil
}

// blank returns the result of a task as an error, with no reason yet.
func (e *Eval) blank(t task) *trial.Result {
	return &trial.Result{
		Run: e.Run.ID, Number: t.number, Sitting: t.number / len(e.tasks), Case: t.test.Case, Name: nameOf(t.test),
		Variant: t.variant(), Repeat: t.repeat, Grade: trial.Grade{Verdict: trial.Error, Checks: []trial.Check{}},
	}
}

// Survey returns what a store knows of the production traffic that a filter chooses, over the last six weeks unless it says otherwise.
func Survey(ctx context.Context, db *store.Store, f store.Filter, zone *time.Location) (*quality.Production, error) {
	const budget = 80_000
	now := time.Now()
	if f.Since.IsZero() {
		f.Since = now.Add(-profile.Memory)
	}
	calls, err := source.FromStore(ctx, db, f, budget)
	if err != nil {
		return nil, err
	}
	return quality.Survey(ctx, calls, zone, now)
}
