package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/eval"
	"github.com/hourgate/hourgate/internal/eval/grade"
	"github.com/hourgate/hourgate/internal/eval/suite"
	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
)

const (
	evalRoute    = "assistant"
	evalCases    = 50
	evalSittings = 16

	// The providers are poor at sums, so that a prompt has room to be better, and have the simulator's planted effect.
	mistakes, brittle = 0.16, 4
)

// handbook is as long as the route's own system prompts.
var handbook = strings.Repeat("You check the totals of customers' invoices. ", 440)

// The second prompt has the words that the planted effect looks for.
var evalPrompts = []struct{ label, system string }{
	{"current", handbook + "Give the total."},
	{"terse", handbook + "Answer tersely."},
}

// backfillEvals gives a store that has none two evals of a change of prompt: a run at 02:00, and a plan of the week
// since. The real planner picks the times, the provider's model answers, and the real grader marks.
func (d *Demo) backfillEvals(ctx context.Context, db *store.Store, now time.Time) error {
	if have, err := db.Evals(ctx, 1); err != nil || len(have) > 0 {
		return err
	}
	zone := d.Config.Timezone.Location
	production, err := quality.SurveyFor(ctx, db, store.Filter{Route: evalRoute, Since: now.AddDate(0, 0, -21)}, nil, zone, now)
	if err != nil {
		return err
	}
	// The run is on a weekday, since the small hours of a weekend are in another stratum.
	day := now.In(zone).AddDate(0, 0, -8)
	for day.Weekday() == time.Saturday || day.Weekday() == time.Sunday {
		day = day.AddDate(0, 0, -1)
	}
	night := time.Date(day.Year(), day.Month(), day.Day(), 2, 0, 0, 0, zone).UTC()
	until := now.Add(-time.Hour).UTC()
	from := until.AddDate(0, 0, -7)
	sittings, err := production.Allocate(evalSittings, from, until, rand.New(rand.NewPCG(uint64(now.Unix()), 0)))
	if err != nil {
		return err
	}
	for _, run := range []*trial.Run{
		{Kind: trial.Direct, Suite: "Invoice totals, at 2 a.m.", CreatedAt: night, Sittings: []trial.Sitting{{At: night}}},
		{Kind: trial.Planned, Suite: "Invoice totals, over a week", CreatedAt: from, Sittings: sittings},
	} {
		run.ID, run.Skipped = eval.NewID(), []string{}
		s := sitter{Demo: d, run: run, production: production}
		if err := s.sitAll(ctx); err != nil {
			return err
		}
		run.Trials, run.EndedAt = len(s.results), record.Some(s.clock)
		if err := cmp.Or(db.Append(ctx, s.records), db.SaveEval(run, nil), db.AddResults(s.results...)); err != nil {
			return err
		}
	}
	return nil
}

// A sitter makes the calls of one run, one after another.
type sitter struct {
	*Demo
	run        *trial.Run
	production *quality.Production

	provider *sim.Transcript
	clock    time.Time
	records  []*record.Record
	results  []*trial.Result
}

func (s *sitter) sitAll(ctx context.Context) error {
	t := s.aimed(sim.Traffic{Route: evalRoute}, s.Config.Routes[evalRoute].Targets[0])
	for i, sitting := range s.run.Sittings {
		s.provider, s.clock = sim.NewTranscript(s.providers[t.Provider].model, t, sitting.At), sitting.At
		for n := range evalCases {
			for _, cache := range []record.Cache{record.Cold, record.Warm} {
				for _, prompt := range evalPrompts {
					r := &trial.Result{Run: s.run.ID, Number: len(s.results), Sitting: i, Variant: trial.Variant{Prompt: prompt.label, Provider: evalRoute}}
					if err := s.put(ctx, r, n, prompt.system, cache); err != nil {
						return err
					}
					s.results = append(s.results, r)
				}
			}
		}
	}
	return nil
}

// put asks the nth sum, and fills in r. It forces the cache as a real run does, with a nonce or a primer.
func (s *sitter) put(ctx context.Context, r *trial.Result, n int, system string, cache record.Cache) error {
	a, b := 118+37*n, 964-13*n
	r.Case, r.Name = fmt.Sprint("invoice-", n), fmt.Sprintf("What is %d + %d?", a, b)
	if cache == record.Cold {
		system = fmt.Sprint(r.Number, " ", system)
	} else if _, _, err := s.ask(system, r.Name); err != nil {
		return err
	}
	call, answer, err := s.ask(system, r.Name)
	if err != nil {
		return err
	}
	c := &r.Conditions
	*c = trial.ConditionsOf(call, s.Config.Timezone.Location)
	c.Want, c.Band = cache, s.production.Band(c.Target, c.At)
	if call.Outcome != record.OK {
		r.Grade = trial.Grade{Verdict: trial.Error, Reason: call.Error, Checks: []trial.Check{}}
		return nil
	}
	test := &suite.Test{Assert: []suite.Assertion{{Type: "equals", Value: json.RawMessage(strconv.Quote(strconv.Itoa(a + b)))}}}
	output, err := json.Marshal(answer)
	r.Output, r.Grade = answer, grade.Grade(ctx, test, &grade.Answer{Prompt: r.Name, Output: output, Conditions: c}, nil)
	return err
}

func (s *sitter) ask(system, user string) (*record.Record, string, error) {
	r, answer, err := s.provider.Ask(s.clock, system, user)
	if err != nil {
		return nil, "", err
	}
	r.Source, r.Choice, r.Tags = record.Eval, record.Only, map[string]string{"eval": s.run.ID}
	r.CostUSD = s.Config.Price(s.Config.Routes[evalRoute].Targets[0]).Cost(catalog.Bill{Usage: r.Usage, At: r.At})
	r.Attempts[0].CostUSD = r.CostUSD
	s.records, s.clock = append(s.records, r), s.clock.Add(record.FromMillis(r.TotalMS.V)+time.Millisecond).Truncate(time.Microsecond)
	return r, answer, nil
}
