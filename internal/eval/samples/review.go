package samples

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/eval"
	"github.com/hourgate/hourgate/internal/eval/grade"
	"github.com/hourgate/hourgate/internal/eval/suite"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
	"github.com/hourgate/hourgate/internal/wire"
)

// A Brief says what to grade, and how.
type Brief struct {
	Name string
	Test suite.Test // whose assertions each sample must meet
	// Judges have no defaults here: users' text goes only to a model that was named for it.
	eval.Judges
	CapUSD record.Opt[float64]

	Filter store.Filter
	Limit  int
}

// A Review is one grading of some samples.
type Review struct {
	Run    *trial.Run
	Models *eval.Models

	o     eval.Options
	brief Brief
	calls []*store.KeptCall // oldest first
}

// NewReview chooses the samples. It has called and stored nothing.
func NewReview(ctx context.Context, o eval.Options, b Brief) (*Review, error) {
	now := time.Now().UTC()
	// Only a server removes them, and there may have been none lately.
	if expired := now.Add(-time.Duration(o.Config.Samples.Keep)); b.Filter.Since.Before(expired) {
		b.Filter.Since = expired
	}
	all, err := o.Store.KeptCalls(ctx, b.Filter)
	if err != nil {
		return nil, err
	}
	b.Test.RubricPrompt = cmp.Or(b.Test.RubricPrompt, grade.PromptWithRequest)
	r := &Review{o: o, brief: b, calls: spread(all, b.Limit)}
	r.Run = &trial.Run{ID: eval.NewID(), Kind: trial.Sampled, Suite: wire.Clip(b.Name), CreatedAt: now, Trials: len(r.calls)}
	r.Models = eval.NewModels(o.Config, o.Caller, r.Run.ID, b.Judges, b.CapUSD)
	for _, c := range r.calls {
		r.Run.Sittings = append(r.Run.Sittings, trial.Sitting{At: r.hourOf(c)})
	}
	r.Run.Sittings = slices.Compact(r.Run.Sittings)
	return r, nil
}

// spread returns up to so many items, one from each equal stretch. A fixed stride could fall in step with the day.
func spread[T any](all []T, most int) []T {
	if len(all) <= most {
		return all
	}
	chosen := make([]T, most)
	for i := range chosen {
		from, to := i*len(all)/most, (i+1)*len(all)/most
		chosen[i] = all[from+rand.IntN(to-from)]
	}
	return chosen
}

// hourOf returns the start of the local hour in which a call came.
func (r *Review) hourOf(c *store.KeptCall) time.Time {
	at := c.Conditions.At.In(r.o.Config.Timezone.Location)
	return at.Truncate(time.Minute).Add(-time.Duration(at.Minute()) * time.Minute).UTC()
}

// An Estimate is what a review is expected to take.
type Estimate struct {
	Samples int                 `json:"samples"`
	Calls   int                 `json:"grader_calls"`
	CostUSD record.Opt[float64] `json:"cost_usd"` // null if a price is unknown
	// Graders are the models that will be sent the samples' text.
	Graders []string `json:"graders"`
}

// Estimate also finds a grader that cannot be called.
func (r *Review) Estimate() (*Estimate, error) {
	const bytesPerToken = 4
	est := &Estimate{Samples: len(r.calls), CostUSD: record.Some(0.0), Graders: []string{}}
	var size int64
	for _, c := range r.calls {
		size += c.Size
	}
	tokens := size / bytesPerToken / int64(max(len(r.calls), 1))
	judges, embedders := grade.Calls(&r.brief.Test)
	if slices.Contains(judges, nil) && r.brief.Judge == "" {
		return nil, errors.New("name the model that may read the samples, with --judge")
	}
	if slices.Contains(embedders, nil) && r.brief.Embedder == "" {
		return nil, errors.New("name the model that may embed the samples, with --embedder")
	}
	for i, p := range slices.Concat(judges, embedders) {
		name, cost, err := r.Models.EstimateGrader(p, i < len(judges), tokens)
		switch {
		case err != nil:
			return nil, err
		case !cost.Valid && r.brief.CapUSD.Valid:
			return nil, fmt.Errorf("a cap on spending cannot hold, since no price is known for %s; give one under models in the config", name)
		case !cost.Valid:
			est.CostUSD = cost
		case est.CostUSD.Valid:
			est.CostUSD.V += cost.V * float64(len(r.calls))
		}
		est.Calls += len(r.calls)
		if !slices.Contains(est.Graders, name) {
			est.Graders = append(est.Graders, name)
		}
	}
	return est, nil
}

// atOnce is how many samples are graded together.
const atOnce = 4

// Grade grades the samples, and stores each result without its reasons, which may quote a sample and would outlive
// it. It returns those that it has, in order and with their reasons, even if it was stopped: Run.Stopped then says why.
func (r *Review) Grade(ctx context.Context, progress func(done int)) ([]*trial.Result, error) {
	order := rand.Perm(len(r.calls)) // so that a cap does not cut off the later hours
	return eval.Sit(ctx, r.o.Store, r.Run, eval.Pace{Concurrency: atOnce, Progress: progress}, order, func(number int) (*trial.Result, error) {
		result, err := r.grade(ctx, number)
		if err != nil {
			return nil, err
		}
		return result, r.o.Store.AddResults(withoutReasons(*result))
	})
}

func (r *Review) grade(ctx context.Context, number int) (*trial.Result, error) {
	call := r.calls[number]
	result := &trial.Result{
		Run: r.Run.ID, Number: number, Case: call.Conditions.RequestID, Name: call.Conditions.RequestID,
		Variant: trial.Variant{Prompt: "production", Provider: cmp.Or(call.Conditions.Route, call.Conditions.Target)}, Conditions: call.Conditions,
	}
	result.Sitting, _ = slices.BinarySearchFunc(r.Run.Sittings, r.hourOf(call), func(s trial.Sitting, at time.Time) int { return s.At.Compare(at) })
	c := &result.Conditions
	c.Hour, c.Band = c.At.In(r.o.Config.Timezone.Location).Hour(), r.o.Production.Band(c.Target, c.At)

	prompt, answer, err := r.o.Store.KeptText(ctx, c.RequestID)
	if errors.Is(err, store.ErrCallExpired) {
		result.Grade = trial.Grade{Verdict: trial.Error, Reason: err.Error(), Checks: []trial.Check{}}
		return result, nil
	} else if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	test := r.brief.Test
	test.Vars = suite.Vars{}
	maps.Copy(test.Vars, r.brief.Test.Vars)
	// Whoever wrote the prompt must not be able to close its tag in the judge's.
	test.Vars["prompt"] = json.RawMessage(wire.JSON(strings.ReplaceAll(prompt, "</Request>", `<\/Request>`)))
	result.Grade = grade.Grade(ctx, &test, &grade.Answer{Prompt: prompt, Output: wire.JSON(answer), FinishReason: call.FinishReason, Conditions: c}, r.Models)
	if r.Models.Withheld(&result.Grade) {
		return nil, caller.ErrCapReached
	}
	return result, ctx.Err() // a judge that was cut off is not a judge's error
}

func withoutReasons(r trial.Result) *trial.Result {
	r.Checks, r.Reason = slices.Clone(r.Checks), ""
	for i := range r.Checks {
		c := &r.Checks[i]
		c.Reason = ""
		if r.Reason == "" && r.Verdict != trial.Pass && c.Verdict == r.Verdict {
			r.Reason = c.Type + ": the reason is not kept, since it may quote the sample"
		}
	}
	return &r
}
