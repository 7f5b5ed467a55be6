package load

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"

	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/record"
)

// Background is load to run something else beside.
type Background struct {
	Dialect                   record.Dialect
	Model                     string
	Rate                      float64
	InputTokens, OutputTokens int64         // 0 is the default
	Purse                     *caller.Purse // may be nil
}

// Beside sends Poisson traffic until stop is called, ctx ends or the purse is empty.
// Stop cuts off the requests under way, and may be called more than once.
func Beside(ctx context.Context, c *caller.Caller, b Background) (stop func() *Result) {
	input, output := cmp.Or(b.InputTokens, DefaultInput), cmp.Or(b.OutputTokens, DefaultOutput)
	traffic := Traffic{Rate: b.Rate, Spread: 1, Duration: MaxSpan, Input: Length{input, input}, Output: Length{output, output}, Seed: rand.Uint64()}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan *Result, 1)
	go func() {
		done <- NewRunner(c, Options{Dialect: b.Dialect, Model: b.Model, Purse: b.Purse}).Run(ctx, traffic.Schedule())
	}()
	return sync.OnceValue(func() *Result {
		cancel()
		result := <-done
		result.Timeline = nil
		if result.Stopped.V == Interrupted { // which is how it is meant to end
			result.Stopped = record.Opt[Stop]{}
		}
		return result
	})
}
