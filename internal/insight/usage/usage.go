// Package usage adds up calls, tokens and cost by key and by tag.
package usage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// UsualRange is how far back a store is read, unless the reader says.
const UsualRange = 30 * 24 * time.Hour

// maxGroups bounds the keys, and the values of tags, that are told apart. Clients choose tags freely.
const maxGroups = 50_000

// Other stands for all that come after that many.
const Other = "(other)"

// Figures are the sums of some calls.
type Figures struct {
	Requests int64 `json:"requests"`
	// Rejected are those among them that Hourgate refused, as for a limit.
	Rejected     int64   `json:"rejected"`
	InputTokens  int64   `json:"input_tokens"`
	CachedTokens int64   `json:"cached_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"`
	// Unpriced were answered at a cost that is not known, and is not in CostUSD.
	Unpriced int64 `json:"unpriced"`
}

// Columns name what [Figures.Cells] returns.
var Columns = []string{"Cost", "Calls", "Rejected", "Input tokens", "Cached", "Output tokens"}

// Cells returns the figures in words.
func (f Figures) Cells() []string {
	cost := story.Dollars(f.CostUSD)
	if f.Unpriced > 0 && f.CostUSD == 0 {
		cost = story.PriceUnknown
	} else if f.Unpriced > 0 {
		cost = "at least " + cost
	}
	return []string{
		cost, story.Count(f.Requests), story.Count(f.Rejected), story.Count(f.InputTokens), story.Count(f.CachedTokens), story.Count(f.OutputTokens),
	}
}

// A Key is the calls that were made with one key, or with none.
type Key struct {
	Key record.Opt[string] `json:"key"`
	Figures
}

// Name is for readers.
func (k Key) Name() string { return cmp.Or(k.Key.V, "(no key)") }

// A Tag is the calls that have one value of a tag.
type Tag struct {
	Tag   string `json:"tag"`
	Value string `json:"value"`
	Figures
}

// Name is for readers.
func (t Tag) Name() string { return t.Tag + "=" + t.Value }

// A Result has its keys and tags with the dearest first.
type Result struct {
	Headline  string                `json:"headline"`
	Notes     []string              `json:"notes"`
	Since     record.Opt[time.Time] `json:"since"`
	Until     record.Opt[time.Time] `json:"until"`
	Simulated bool                  `json:"simulated"`
	Sampled   bool                  `json:"sampled"`
	Figures
	Keys   []Key   `json:"keys"`
	Tags   []Tag   `json:"tags"`
	Limits []Limit `json:"limits"`
}

// Options narrow a result. What is "" selects any.
type Options struct {
	Key, Tag string
	// Asked has the source and operation that the reader chose. Unlike times, costs of all kinds add up.
	Asked store.Filter
}

// sums are Figures while weights may still be fractions.
type sums struct{ requests, rejected, input, cached, output, cost, unpriced float64 }

func (s *sums) add(r *record.Record, weight float64) {
	s.requests += weight
	s.input += weight * float64(r.InputTokens.V)
	s.cached += weight * float64(r.CachedTokens.V)
	s.output += weight * float64(r.OutputTokens.V)
	s.cost += weight * r.CostUSD.V
	switch {
	case r.Outcome == record.Rejected:
		s.rejected += weight
	case !r.CostUSD.Valid && (r.Outcome == record.OK || r.Outcome == record.NoAnswer || r.OutputTokens.V > 0):
		s.unpriced += weight
	}
}

func (s *sums) figures() Figures {
	whole := figure.Whole
	return Figures{whole(s.requests), whole(s.rejected), whole(s.input), whole(s.cached), whole(s.output), figure.Round(s.cost, 9), whole(s.unpriced)}
}

func groupOf[K comparable](groups map[K]*sums, name, other K) *sums {
	if groups[name] == nil && len(groups) >= maxGroups {
		name = other
	}
	if groups[name] == nil {
		groups[name] = new(sums)
	}
	return groups[name]
}

// Run adds up calls, which it widens to every source and operation that the reader did not rule out.
func Run(ctx context.Context, calls *source.Set, o Options) (*Result, error) {
	calls.Widen(o.Asked)
	var all sums
	keys, tags := map[string]*sums{}, map[[2]string]*sums{}
	err := calls.Each(ctx, func(r *record.Record, weight float64) {
		if o.Key != "" && r.Key != o.Key {
			return
		}
		all.add(r, weight)
		groupOf(keys, r.Key, Other).add(r, weight)
		for tag, value := range r.Tags {
			if o.Tag == "" || tag == o.Tag {
				groupOf(tags, [2]string{tag, value}, [2]string{cmp.Or(o.Tag, Other), Other}).add(r, weight)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	f := calls.Filter
	r := &Result{
		Since: record.Opt[time.Time]{V: f.Since, Valid: !f.Since.IsZero()}, Until: record.Opt[time.Time]{V: f.Until, Valid: !f.Until.IsZero()},
		Simulated: calls.Scope.Simulated, Sampled: calls.Scope.Sampled, Figures: all.figures(),
		Notes: []string{}, Keys: []Key{}, Tags: []Tag{}, Limits: []Limit{},
	}
	for name, s := range keys {
		r.Keys = append(r.Keys, Key{record.Opt[string]{V: name, Valid: name != ""}, s.figures()})
	}
	for name, s := range tags {
		r.Tags = append(r.Tags, Tag{name[0], name[1], s.figures()})
	}
	slices.SortFunc(r.Keys, func(a, b Key) int { return cmp.Or(dearer(a.Figures, b.Figures), cmp.Compare(a.Key.V, b.Key.V)) })
	slices.SortFunc(r.Tags, func(a, b Tag) int {
		return cmp.Or(dearer(a.Figures, b.Figures), cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.Value, b.Value))
	})
	r.describe(o)
	return r, nil
}

func dearer(a, b Figures) int {
	return cmp.Or(cmp.Compare(b.CostUSD, a.CostUSD), cmp.Compare(b.Requests, a.Requests))
}

func (r *Result) describe(o Options) {
	calls := story.Plural(r.Requests, "call")
	if o.Key != "" {
		calls += fmt.Sprintf(" with key %q", o.Key)
	}
	switch cost := story.Dollars(r.CostUSD); {
	case r.Requests == 0:
		r.Headline = "There are " + calls + " in this range."
	case r.Unpriced > 0 && r.CostUSD == 0:
		r.Headline = "The cost of " + calls + " is not known."
	case r.Unpriced > 0:
		r.Headline = calls + " cost at least " + cost + "."
	default:
		r.Headline = calls + " cost " + cost + "."
	}
	if r.Unpriced > 0 {
		r.Notes = append(r.Notes, "Costs leave out "+story.Plural(r.Unpriced, "call")+" with no known price or no count of tokens.")
	}
	if o.Tag != "" && len(r.Tags) == 0 && r.Requests > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("No call has the tag %q.", o.Tag))
	}
	if r.Sampled {
		r.Notes = append(r.Notes, "These are estimates from a sample. The command hourgate usage reads every record.")
	}
}
