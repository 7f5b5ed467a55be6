package load

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// The defaults of [Options].
const (
	DefaultConcurrency = 1000
	DefaultTimeout     = 2 * time.Minute
)

// Options say where requests go, and what holds them back.
type Options struct {
	Dialect record.Dialect
	Model   string
	// IgnoreEOS asks a self-hosted server to write every token that a request allows.
	IgnoreEOS bool
	// Concurrency is the most requests under way. One that has to wait is that much slower.
	Concurrency int
	Timeout     time.Duration // from the scheduled send
	SLO         *config.SLO   // may be nil

	Purse     *caller.Purse // may be nil
	MaxTokens int64         // input and output together; 0 is no cap
}

// A Runner sends schedules, one at a time. Its caps hold for all of them together.
type Runner struct {
	Options
	caller *caller.Caller
	target *neutral.Target
	salt   uint64       // so that no run finds the prefixes of an earlier one in a cache
	tokens atomic.Int64 // used, or set aside for calls under way
}

// NewRunner returns a Runner that calls through c.
func NewRunner(c *caller.Caller, o Options) *Runner {
	o.Dialect, o.Purse = cmp.Or(o.Dialect, record.Chat), cmp.Or(o.Purse, new(caller.Purse))
	o.Concurrency, o.Timeout = cmp.Or(o.Concurrency, DefaultConcurrency), cmp.Or(o.Timeout, DefaultTimeout)
	return &Runner{Options: o, caller: c, target: c.Spelling(o.Dialect, o.Model), salt: rand.Uint64()}
}

// Estimate returns what a schedule costs if no prompt is cached and every reply has its full length.
func (r *Runner) Estimate(s Size) record.Opt[float64] {
	n := max(s.Requests, 1)
	cost := r.estimate(s.Input/n, s.Output/n)
	cost.V *= float64(s.Requests)
	return cost
}

func (r *Runner) estimate(input, output int64) record.Opt[float64] {
	return r.caller.Estimate(r.Dialect, r.Model, input, output)
}

// A Stop is why a run ended before its schedule did.
type Stop string

// The reasons to stop.
const (
	Interrupted Stop = "interrupted"
	CostCap     Stop = "cost_cap"
	TokenCap    Stop = "token_cap"
	MissedSLO   Stop = "missed_slo" // a step of a sweep could no longer meet it
)

// Run sends a schedule, and returns once every request has ended. If ctx ends first,
// the requests under way are cut off and the result is of the rest.
func (r *Runner) Run(ctx context.Context, s Schedule) *Result {
	return r.run(ctx, s, newTally(s, r.SLO))
}

func (r *Runner) run(ctx context.Context, s Schedule, t *tally) *Result {
	var calls sync.WaitGroup
	start := time.Now()
	p := &pacer{Runner: r, start: start, tally: t, slots: make(chan struct{}, r.Concurrency), timer: time.NewTimer(0)}
	defer p.timer.Stop()
	end, stop := s.Warmup+s.Duration, Stop("")
	for shot := range s.Shots {
		if stop == "" {
			if stop = p.launch(ctx, shot, &calls); stop == "" {
				continue
			}
			end = min(end, time.Since(start))
		}
		// What was due by then had been offered, though it was never sent.
		if shot.At >= end {
			break
		}
		t.abandon(shot.At)
	}
	if stop == "" && !p.sleep(ctx, end) {
		end = min(end, time.Since(start))
	}
	calls.Wait()
	if ctx.Err() != nil {
		stop = cmp.Or(stop, Interrupted)
	}
	return t.result(r.Model, end, stop)
}

// A pacer starts the calls of one run. It holds no queue: while every slot is
// taken it falls behind the schedule, and then catches up.
type pacer struct {
	*Runner
	start time.Time
	tally *tally
	slots chan struct{}
	timer *time.Timer
}

// sleep reports whether a time came before ctx ended.
func (p *pacer) sleep(ctx context.Context, until time.Duration) bool {
	if wait := until - time.Since(p.start); wait > 0 {
		p.timer.Reset(wait)
		select {
		case <-p.timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func (p *pacer) launch(ctx context.Context, s Shot, calls *sync.WaitGroup) Stop {
	estimate := p.estimate(s.Input, s.Output).V
	if !p.sleep(ctx, s.At) {
		return Interrupted
	}
	select {
	case p.slots <- struct{}{}:
	default:
		p.tally.hold(s.At)
		p.slots <- struct{}{} // every call ends with ctx
	}
	switch {
	case ctx.Err() != nil:
		return Interrupted
	case p.tally.hopeless():
		return MissedSLO
	case p.MaxTokens > 0 && p.tokens.Load()+s.Input+s.Output > p.MaxTokens:
		return TokenCap
	case !p.Purse.Hold(estimate):
		p.Purse.Shut() // what shares it must not go on as if the load did
		return CostCap
	}
	p.tokens.Add(s.Input + s.Output)
	calls.Go(func() {
		defer func() { <-p.slots }()
		rec := p.call(ctx, &s)
		p.Purse.Settle(estimate, rec)
		if len(rec.Attempts) == 0 || rec.InputTokens.Valid && rec.OutputTokens.Valid && !rec.TokensEstimated {
			p.tokens.Add(rec.InputTokens.V + rec.OutputTokens.V - s.Input - s.Output)
		}
		p.tally.add(&s, rec)
	})
	return ""
}

func (p *pacer) call(ctx context.Context, s *Shot) *record.Record {
	due := p.start.Add(s.At)
	ctx, cancel := context.WithDeadline(ctx, due.Add(p.Timeout))
	defer cancel()
	rec := new(record.Record)
	switch req, err := p.request(s); {
	case err != nil:
		rec.Outcome, rec.Error = record.Rejected, err.Error()
	case ctx.Err() != nil:
		rec.Outcome = record.ClientGone
	default:
		req.Arrived = due
		*rec = *p.caller.Do(ctx, req).Record // a copy, since the store may still be reading it
	}
	if rec.Outcome.Abandoned() && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		rec.Outcome, rec.Error = record.Timeout, "not finished "+p.Timeout.String()+" after its scheduled send"
	}
	return rec
}
