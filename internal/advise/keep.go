package advise

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// A call is as much of a record as advice needs.
type call struct {
	record.Record
	moment
	weight  float64
	place   float64 // from 0 to 1; see keeper
	asked   bool    // it is to be advised on, and is not only evidence
	offline string  // its tag, key or route, if that names work which nobody waits for
}

// mostKept bounds the calls that are advised on, at about 100 MB. Half as many others are kept as evidence.
const mostKept = 120_000

// A keeper holds a bounded sample of calls. When it is full, it keeps half as much of each quarter-hour, and in one
// stretch, since advice depends on which calls followed each other and on which ran at the same time.
type keeper struct {
	calls []*call
	most  int
	share float64
	seen  float64 // the weight of all that it was shown
	luck  *rand.Rand
}

func newKeeper(most int) *keeper {
	return &keeper{most: most, share: 1, luck: rand.New(rand.NewPCG(1, 1))}
}

func (k *keeper) add(r *record.Record, weight float64, asked bool) {
	k.seen += weight
	place := k.placeOf(r.At)
	if place >= k.share {
		return
	}
	k.calls = append(k.calls, &call{Record: essentials(r), weight: weight, place: place, asked: asked, offline: own(offlineLabel(r))})
	for len(k.calls) > k.most {
		k.share /= 2
		k.calls = slices.DeleteFunc(k.calls, func(c *call) bool { return c.place >= k.share })
	}
}

// placeOf goes round once in a quarter-hour, from a start that differs for each.
func (k *keeper) placeOf(at time.Time) float64 {
	if at.Truncate(time.Minute).Equal(at) { // too coarse to tell an order, and a whole log may share it
		return k.luck.Float64()
	}
	quarter := at.Truncate(rollup.Width)
	start := time.Duration(rand.NewPCG(uint64(quarter.Unix()), 0).Uint64() % uint64(rollup.Width))
	return float64((start+at.Sub(quarter))%rollup.Width) / float64(rollup.Width)
}

// sample returns the calls of some keepers, oldest first. Their weights add up to all that were shown.
func sample(keepers ...*keeper) (all []*call) {
	for _, k := range keepers {
		each := k.seen / weigh(k.calls)
		for _, c := range k.calls {
			c.weight *= each
		}
		all = append(all, k.calls...)
	}
	slices.SortStableFunc(all, func(a, b *call) int { return a.At.Compare(b.At) })
	return all
}

// essentials shares no memory with r, whose strings may be parts of its whole text.
func essentials(r *record.Record) record.Record {
	kept := record.Record{
		ID: strings.Clone(rollup.Label(r.ID)), At: r.At, Source: own(r.Source), Simulated: r.Simulated, Operation: own(r.Operation),
		Route: own(r.Route), RequestedModel: own(r.RequestedModel), Key: own(r.Key), PrefixHash: own(r.PrefixHash),
		Session: own(cmp.Or(r.Session, traceOf(r))), QueueMS: r.QueueMS, BeforeMS: r.BeforeMS, DeadlineMS: r.DeadlineMS,
		Result: record.Result{
			Provider: own(r.Provider), Model: own(r.Model), Dialect: own(r.Dialect), Stream: r.Stream, Status: r.Status, Outcome: own(r.Outcome),
			Timing: r.Timing, Usage: r.Usage, Cache: own(r.Cache), CostUSD: r.CostUSD,
			ServiceTier: own(r.ServiceTier), FinishReason: own(r.FinishReason), Effort: own(r.Effort),
		},
	}
	if kept.Thinking = own(r.Thinking); r.Assembled() {
		kept.Edits = []string{record.StreamUpstream}
	}
	return kept
}

func own[T ~string](text T) T { return T(unique.Make(rollup.Label(string(text))).Value()) }

func traceOf(r *record.Record) string {
	_, rest, _ := strings.Cut(r.Traceparent, "-")
	trace, _, _ := strings.Cut(rest, "-")
	return trace
}
