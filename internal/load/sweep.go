package load

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	// sweepPrecision is how close a sweep brings the rates that met and missed, as a ratio.
	sweepPrecision = 1.1
	// MinStep is the fewest requests that a step of a sweep may be expected to have.
	MinStep = 5
	// drainTries is how many lone requests may miss the SLO before a sweep goes on all the same.
	drainTries = 3
)

// A Sweep is the search for the highest rate that meets an SLO.
type Sweep struct {
	// HighestRate met the SLO, and LowestMiss did not. Either is null if no rate did so.
	HighestRate record.Opt[float64] `json:"highest_rate"`
	LowestMiss  record.Opt[float64] `json:"lowest_miss"`
	Simulated   bool                `json:"simulated"`
	Stopped     record.Opt[Stop]    `json:"stopped"`
	CostUSD     record.Opt[float64] `json:"cost_usd"`
	Steps       []Step              `json:"steps"` // in the order that they ran
}

// A Step is one rate of a sweep.
type Step struct {
	Rate float64          `json:"rate"`
	Met  record.Opt[bool] `json:"met"` // null if the sweep was stopped during it
	*Result
}

// Sweep doubles or halves t's rate, up to a ceiling, until one rate has met the runner's
// SLO and one has missed it, and then closes in. Each step is shown to done as it ends.
func (r *Runner) Sweep(ctx context.Context, t Traffic, ceiling float64, done func(Step)) *Sweep {
	s := &Sweep{Steps: []Step{}}
	for more := true; more; t.Rate, more = s.next(ceiling, MinStep/t.Duration.Seconds()) {
		if n := len(s.Steps); n > 0 && !s.Steps[n-1].Met.V {
			r.drain(ctx, t)
		}
		step := r.step(ctx, t)
		s.Steps, s.Simulated = append(s.Steps, step), s.Simulated || step.Simulated
		done(step)
		if !step.Met.Valid {
			s.Stopped = step.Stopped
			break
		}
		if step.Met.V {
			s.HighestRate = record.Some(t.Rate)
		} else {
			s.LowestMiss = record.Some(t.Rate)
		}
	}
	if spent, _ := r.Purse.Spent(); !slices.ContainsFunc(s.Steps, func(s Step) bool { return s.Requests > s.Errors && !s.CostUSD.Valid }) {
		s.CostUSD = record.Some(figure.Round(spent, 9))
	}
	return s
}

func (s *Sweep) next(ceiling, floor float64) (rate float64, more bool) {
	met, missed := s.HighestRate, s.LowestMiss
	switch {
	case !missed.Valid:
		return min(2*met.V, ceiling), met.V < ceiling
	case !met.Valid:
		return missed.V / 2, missed.V/2 >= floor
	}
	rate = math.Sqrt(met.V * missed.V)
	return figure.Round(rate, 2-int(math.Floor(math.Log10(rate)))), missed.V > sweepPrecision*met.V
}

// step runs one rate, and gives up as soon as the rest could not make up for the misses.
func (r *Runner) step(ctx context.Context, t Traffic) Step {
	schedule, planned := t.Schedule(), int64(0)
	for shot := range schedule.Shots {
		if shot.At >= t.Warmup {
			planned++
		}
	}
	tally := newTally(schedule, r.SLO)
	tally.mayMiss = tally.allowed(planned)
	result := r.run(ctx, schedule, tally)
	step := Step{Rate: t.Rate, Result: result}
	if stop, stopped := result.Stopped.Get(); !stopped || stop == MissedSLO {
		step.Met = record.Some(!stopped && result.Goodput.V.Met)
	}
	return step
}

// drain waits until a lone request meets the SLO. Every call has ended here, but
// a server may still be at work on those that timed out.
func (r *Runner) drain(ctx context.Context, t Traffic) {
	t.Rate, t.Warmup, t.Duration = 1, 0, time.Second
	for range drainTries {
		if result := r.Run(ctx, t.Schedule()); result.Goodput.V.Met || result.Stopped.Valid {
			return
		}
	}
}
