package budget

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// A History is a sample of one target's past attempts. Unlike a [Learner], it has no present.
type History struct {
	// Target is the one that was asked for, completed from the calls.
	Target config.Target
	// Others counts the attempts of each target, if more than one matches.
	Others map[config.Target]int64

	attempts []past
}

type past struct {
	record.Attempt
	at   time.Time
	rank float64 // the lowest are kept
}

// mostPast bounds the attempts that a History keeps.
const mostPast = 20_000

// Recall reads the attempts at the target that the filter of calls names. If an
// hour is given, it takes only those that began in that hour of the day in zone.
func Recall(ctx context.Context, calls *source.Set, hour record.Opt[int], zone *time.Location) (*History, error) {
	// A record is filed under the target that served it, which would hide the attempts that were given up as slow.
	all, want := *calls, config.Target{Provider: calls.Filter.Provider, Model: calls.Filter.Model}
	all.Filter.Provider, all.Filter.Model = "", ""
	h, counts, draw := &History{Target: want}, map[config.Target]int64{}, rand.New(rand.NewPCG(1, 1))
	err := all.Each(ctx, func(rec *record.Record, weight float64) {
		attempts := rec.Attempts
		if len(attempts) == 0 {
			attempts = []record.Attempt{{Result: rec.Result}}
		}
		for _, a := range attempts {
			to := config.Target{Provider: a.Provider, Model: a.Model}
			wanted := (want.Provider == "" || want.Provider == a.Provider) && (want.Model == "" || want.Model == a.Model)
			if !wanted || !instructive(&a) {
				continue
			}
			if counts[to] > 0 || len(counts) < maxTargets {
				counts[to]++
			}
			if len(counts) > 1 {
				continue
			}
			at := rec.At.Add(seconds(a.StartMS / 1000))
			h.Target = to
			if !hour.Valid || !rec.At.IsZero() && at.In(zone).Hour() == hour.V {
				h.attempts = append(h.attempts, past{a, at, draw.ExpFloat64() / weight})
			}
			if len(h.attempts) == 2*mostPast {
				h.thin()
			}
		}
	})
	if len(counts) > 1 {
		h.Others = counts
	}
	h.thin()
	slices.SortStableFunc(h.attempts, func(a, b past) int { return a.at.Compare(b.at) })
	return h, err
}

func (h *History) thin() {
	if len(h.attempts) > mostPast {
		slices.SortFunc(h.attempts, func(a, b past) int { return cmp.Compare(a.rank, b.rank) })
		h.attempts = h.attempts[:mostPast]
	}
}

// Ambiguous returns an error if the calls are of several targets, whose paces cannot be added up.
func (h *History) Ambiguous() error {
	if h.Others == nil {
		return nil
	}
	const listed = 8
	targets := slices.SortedFunc(maps.Keys(h.Others), func(a, b config.Target) int {
		return cmp.Or(cmp.Compare(h.Others[b], h.Others[a]), cmp.Compare(a.String(), b.String()))
	})
	var names []string
	for _, t := range targets[:min(len(targets), listed)] {
		names = append(names, fmt.Sprintf("%q (%s)", nameOf(t), story.Plural(h.Others[t], "call")))
	}
	if more := len(targets) - listed; more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return fmt.Errorf("the calls are of several targets: %s", story.List(names, "and"))
}

func nameOf(t config.Target) string { return story.Target(t.Provider, t.Model) }

// outlook measures the attempts as a Learner does. Terms that too few of them show have no samples.
func (h *History) outlook(defaultEffort string) Outlook {
	// An attempt that does not mark the end of its prefill is measured by those that do.
	usual := h.measured(Assumed, defaultEffort)
	return h.measured(usual.At(0), defaultEffort)
}

func (h *History) measured(usual Pace, defaultEffort string) Outlook {
	var rate, prefill sample
	seen := newLengths()
	for i := range h.attempts {
		p := &h.attempts[i]
		m := measure(&p.Attempt, usual)
		rate.keep(m.rate)
		prefill.keep(m.prefill)
		seen.add(p.at, &p.Attempt, m, cmp.Or(p.Effort, defaultEffort))
	}
	o := Certain(Assumed)
	for term, s := range map[*Spread]Spread{
		&o.Rate: rate.spread(ratePrior), &o.Prefill: prefill.spread(prefillPrior), &o.Answer: seen.answer.spread(answerPrior),
	} {
		if s.Samples >= enough {
			*term = s
		}
	}
	o.Thinking = map[string]Spread{}
	for effort, s := range seen.thinking {
		o.Thinking[effort] = s.spread(thinkingPrior)
	}
	return o
}

// keep adds a value, if there is one, and forgets none.
func (s *sample) keep(value float64) {
	if value > 0 {
		s.logs, s.added = append(s.logs, float32(math.Log(value))), s.added+1
	}
}
