package budget

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
)

// An Outlook is what is expected of one call to one target.
type Outlook struct {
	Rate    Spread // tokens a second
	Prefill Spread // seconds
	Answer  Spread // tokens
	// Thinking has the tokens at each effort that has been seen. The model's own
	// choice is under its default effort, or under "" if that is not known.
	Thinking map[string]Spread
	// Degraded has the seconds that the route's degraded calls took here.
	Degraded Spread
	// Cold is how much longer the prefill would be without the conversation's cache.
	Cold time.Duration
}

// Certain returns the outlook in which every call goes at p.
func Certain(p Pace) Outlook {
	return Outlook{Rate: Spread{Median: p.Rate}, Prefill: Spread{Median: p.Prefill.Seconds()}, Answer: Spread{Median: float64(p.Answer)}}
}

// How unlucky a call may be and still be on time, in standard deviations.
const (
	// Cautious is for a call with nothing to fall back on: 99 in 100.
	Cautious = 2.33
	// guarded is for one that is degraded if its answer starts late: 98 in 100.
	guarded = 2.05
	// anyLevel is that for an effort, whose risk is to be degraded and not to be late: 95 in 100.
	anyLevel = 1.645
	// lastLevel is that for the least effort, as a degraded answer loses no more thinking than none does: 90 in 100.
	lastLevel = 1.28
	// likely is for keeping a conversation's setting, retrying and queueing: 84 in 100.
	likely = 1.0
	// lucky is the best that a call can hope for, in every term at once.
	lucky = -1.75
)

// enough is the number of calls from which a target's pace is believed far enough to refuse one.
const enough = 5

// Known reports whether the outlook rests on enough history to turn a call away.
func (o *Outlook) Known() bool {
	return max(o.Rate.Samples, o.Prefill.Samples) >= enough && o.Answer.Samples >= enough
}

// At returns the pace with every term z standard deviations on the slow side.
func (o *Outlook) At(z float64) Pace {
	return Pace{Rate: o.Rate.At(-z), Prefill: seconds(o.Prefill.At(z)), Answer: int64(math.Round(o.Answer.At(z)))}
}

// Tokens is thinking of a length that is certain.
func Tokens(n int64) Spread { return Spread{Median: float64(n)} }

// Total returns when the answer ends, for a call z standard deviations on the slow side.
func (o *Outlook) Total(thinking Spread, z float64) time.Duration {
	return o.time(thinking, o.Answer, z)
}

// FirstAnswer returns when the answer of such a call begins.
func (o *Outlook) FirstAnswer(thinking Spread, z float64) time.Duration {
	return o.time(thinking, Spread{}, z)
}

// time adds the terms' delays in squares. They vary independently, so a call that
// is unlucky in all at once is far rarer than z says.
func (o *Outlook) time(thinking, answer Spread, z float64) time.Duration {
	rate, tokens := o.Rate.Median, thinking.Median+answer.Median
	late := math.Hypot(thinking.At(z)-thinking.Median, answer.At(z)-answer.Median)
	// A slow rate stretches the extra tokens too.
	slow := (tokens + late/2) * (1/o.Rate.At(-z) - 1/rate)
	return seconds(o.Prefill.Median + tokens/rate + math.Hypot(math.Hypot(late/rate, slow), o.Prefill.At(z)-o.Prefill.Median))
}

// mostTokens is more thinking than any model does.
const mostTokens = 1 << 24

// Buys returns the most thinking with which such a call ends in a time, or -1 if none does.
func (o *Outlook) Buys(d time.Duration, z float64) int64 {
	return mostThatFits(func(thinking Spread) bool { return o.Total(thinking, z) <= d })
}

// mostThatFits returns the longest thinking that fits, or -1 if none does.
func mostThatFits(fits func(thinking Spread) bool) int64 {
	return int64(sort.Search(mostTokens, func(n int) bool { return !fits(Tokens(int64(n))) })) - 1
}

// A level that has not been seen is taken to think this many times as long as the one below.
const stepUp = 8

// ThinkingAt returns the length of thinking at an effort. For one that has not been seen
// it is the budget that usually stands for it, or less if a neighbour's history says so.
func (o *Outlook) ThinkingAt(effort string) Spread {
	if seen, ok := o.Thinking[effort]; ok || effort == catalog.NoEffort {
		return seen
	}
	at := slices.Index(catalog.Efforts, cmp.Or(effort, "high"))
	guess := float64(catalog.BudgetFor(cmp.Or(effort, "high")))
	for other, seen := range o.Thinking {
		if i := slices.Index(catalog.Efforts, other); i > 0 || other == "" {
			steps := max(at-i, 0)
			if other == "" { // which is no less than medium
				steps = max(at-slices.Index(catalog.Efforts, "medium"), 0)
			}
			guess = min(guess, seen.At(guarded)*math.Pow(stepUp, float64(steps)))
		}
	}
	return Spread{Median: guess}
}

// Capped returns o for a request whose output may not pass some tokens; 0 is no cap.
func (o Outlook) Capped(tokens int64) Outlook {
	o.Answer = o.Answer.atMost(tokens)
	return o
}
