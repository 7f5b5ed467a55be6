//go:build bench

package week

import (
	"math"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/testkit/stage"
)

// A run is one arm's week: what its client saw, and what the providers' meters say.
type run struct {
	calls   []call
	results []result
	bills   []sim.Bill
}

// play makes each call at its time, and waits for the last job.
func play(t *testing.T, w world, a arm, seed uint64, calls []call) *run {
	r := &run{calls: calls, results: make([]result, len(calls))}
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(monday))
		providers := w.providers(seed)
		c := a.connect(t, stage.Serve(t, map[string]http.Handler{east: providers[east], west: providers[west]}))
		var callers sync.WaitGroup
		for i, work := range calls {
			time.Sleep(time.Until(monday.Add(work.at)))
			callers.Go(func() { r.results[i] = c.do(t.Context(), work) })
		}
		callers.Wait()
		synctest.Wait()
		r.bills = append(providers[east].Bills(), providers[west].Bills()...)
	})
	for _, b := range r.bills {
		if _, known := systemTokens[kindOf(b.Opening)]; !known {
			t.Fatalf("a bill belongs to no kind of work: %+v", b)
		}
	}
	return r
}

// each returns a figure for each call of a kind that came when it is wanted.
func (r *run) each(k kind, wanted func(at time.Duration) bool, figure func(result) float64) (values []float64) {
	for i, c := range r.calls {
		if c.kind == k && wanted(c.at) {
			values = append(values, figure(r.results[i]))
		}
	}
	return values
}

func allWeek(time.Duration) bool { return true }

// p95 is of chat's first answer. A call that failed counts as slower than any other.
func (r *run) p95(wanted func(time.Duration) bool) float64 {
	return quantile(r.each(chat, wanted, func(r result) float64 { return r.firstAnswer }), 0.95)
}

// share is that of the calls of a kind, failures included, of which something is true.
func (r *run) share(k kind, wanted func(time.Duration) bool, holds func(result) bool) float64 {
	return mean(r.each(k, wanted, func(r result) float64 {
		if holds(r) {
			return 1
		}
		return 0
	}))
}

func inTime(r result) bool { return r.inTime }

// cost is of all that the providers did for some kinds: retries, abandoned attempts, hedges and warm-ups too.
func (r *run) cost(kinds ...kind) (usd float64) {
	for _, b := range r.bills {
		if slices.Contains(kinds, kindOf(b.Opening)) {
			usd += dollars(b)
		}
	}
	return usd
}

// thinkingBilled is the mean over reasoning calls, whatever became of them.
func (r *run) thinkingBilled() (tokens float64) {
	for _, b := range r.bills {
		tokens += float64(b.Thinking)
	}
	return tokens / float64(len(r.each(reasoning, allWeek, func(result) float64 { return 0 })))
}

// thinkingUsed is the same mean, but counts only what led to an answer in time.
func (r *run) thinkingUsed() float64 {
	return mean(r.each(reasoning, allWeek, func(r result) float64 {
		if r.inTime {
			return float64(r.thinking)
		}
		return 0
	}))
}

// jobCall is the median time that a provider took over a job, or NaN if most went in batches.
func (r *run) jobCall() float64 {
	var took []float64
	batched := 0
	for _, b := range r.bills {
		if b.Later {
			batched++
		} else if kindOf(b.Opening) == job {
			took = append(took, b.Took.Seconds())
		}
	}
	if batched >= len(took) {
		return math.NaN()
	}
	return quantile(took, 0.5)
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(q*float64(len(values))))-1]
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}
