package sim

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

// Dialects are those that the simulator speaks.
var Dialects = []record.Dialect{record.Chat, record.Responses, record.Messages, record.Gemini}

// Traffic describes the callers of one model.
type Traffic struct {
	Route, Provider, Model, Region string
	Dialect                        record.Dialect // "" means Chat

	PerHour float64        // calls, at its busiest
	Zone    *time.Location // whose working day the callers keep; nil means the provider's

	// A prompt is one of several system prompts, marked for the cache, and then the
	// caller's own text.
	Prefixes     int // how many system prompts, the first being the most used; 0 means 12
	PrefixTokens int // in each; 0 means 5,000
	PromptTokens int // the median of the caller's own, whose log-SD is 1; 0 means 600

	Effort    string  // "" for the model's default
	MaxTokens int     // the output cap; 0 for none
	Plain     float64 // the share of calls that do not stream

	// Budget, if set, gives each call its limit on thinking, of which 0 turns it off.
	// It is asked after the call before has been yielded, and its model must take the answer.
	Budget func(at time.Time, promptTokens int) record.Opt[int64]
}

// Validate returns an error if t is out of range, or its model would refuse it.
func (t Traffic) Validate() error {
	errs := []error{
		inRange("calls per hour", t.PerHour, 0, 1e7),
		inRange("prefixes", t.Prefixes, 0, 1e6),
		inRange("prefix tokens", t.PrefixTokens, 0, 1e7),
		inRange("prompt tokens", t.PromptTokens, 0, 1e7),
		inRange("output cap", t.MaxTokens, 0, 1e7),
		inRange("plain share", t.Plain, 0, 1),
	}
	if t.Dialect != "" && !slices.Contains(Dialects, t.Dialect) {
		errs = append(errs, fmt.Errorf("%q is not one of the dialects %v", t.Dialect, Dialects))
	}
	if _, err := t.thinking(); err != nil {
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (t *Traffic) thinking() (llm.Thinking, *llm.Error) {
	return llm.RulesFor(t.Model).Think(llm.Knobs{Effort: t.Effort}, t.Dialect)
}

// prepare fills in the defaults of traffic to a provider. It panics if either does not pass its Validate.
func (t *Traffic) prepare(cfg *Config) {
	if err := cmp.Or(cfg.Validate(), t.Validate()); err != nil {
		panic("sim: " + err.Error())
	}
	t.Dialect, t.Zone = cmp.Or(t.Dialect, record.Chat), cmp.Or(t.Zone, cfg.Zone)
	t.Prefixes, t.PrefixTokens, t.PromptTokens = cmp.Or(t.Prefixes, 12), cmp.Or(t.PrefixTokens, 5000), cmp.Or(t.PromptTokens, 600)
}

// workingDay is the rate of calls at each hour of a weekday, as a share of the busiest.
var workingDay = [24]float64{
	0.12, 0.08, 0.06, 0.06, 0.06, 0.08, 0.15, 0.32, 0.60, 0.88, 1.00, 0.98,
	0.80, 0.86, 0.97, 0.95, 0.85, 0.66, 0.45, 0.36, 0.33, 0.29, 0.23, 0.17,
}

func activity(t time.Time, zone *time.Location) float64 {
	const night, weekend = 0.06, 0.25
	day, hour := wallClock(t, zone)
	h := int(hour)
	share := workingDay[h] + (workingDay[(h+1)%24]-workingDay[h])*(hour-float64(h))
	if isWeekend(day) {
		share = night + (share-night)*weekend
	}
	return share
}

// arrivals is a Poisson process at the busiest rate, thinned to the working day.
func (t *Traffic) arrivals(rng *rand.Rand, from, to time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for at := from; t.PerHour > 0; {
			gap := rng.ExpFloat64() * 3600 / t.PerHour
			if gap >= min(to.Sub(at), forever).Seconds() {
				return
			}
			at = at.Add(seconds(gap) + time.Microsecond).Truncate(time.Microsecond) // as records keep it
			if at.Before(to) && rng.Float64() < activity(at, t.Zone) && !yield(at) {
				return
			}
		}
	}
}

// drawPrompt returns which system prompt a call has, and its size in all.
func (t *Traffic) drawPrompt(rng *rand.Rand) (prefix uint64, tokens int) {
	prefix = uint64(math.Pow(float64(t.Prefixes+1), rng.Float64())) // the nth has a share near 1/n
	return prefix, t.PrefixTokens + 1 + int(float64(t.PromptTokens)*math.Exp(rng.NormFloat64()))
}
