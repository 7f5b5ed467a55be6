// Package thinking shows how long models think, how long users wait for it, and
// how deadlines fare.
package thinking

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// Past this many, routes fold into one.
const maxRoutes = 100

const examplesOfAKind = 2

// Run reads the calls in set that thought, had a deadline or met a queue.
func Run(ctx context.Context, set *source.Set, zone *time.Location) (*Result, error) {
	all, routes, clock := newBook(), map[string]*book{}, week.NewClock(zone)
	err := set.Each(ctx, func(r *record.Record, weight float64) {
		c := call{Record: r, weight: weight, reasons: reasons(r), hour: -1}
		if !c.reasons && !r.QueueMS.Valid {
			return
		}
		if !r.At.IsZero() {
			c.hour = clock.HourAt(r.At).Slot().Hour()
		}
		all.add(c)
		figure.Entry(routes, rollup.Label(cmp.Or(r.Route, story.Target(r.Provider, r.Model), "no target")), maxRoutes, newBook).add(c)
	})
	result := &Result{Scope: set.Scope, Timezone: zone.String(), Group: all.group("All calls"), Routes: []*Group{}}
	for _, name := range slices.Sorted(maps.Keys(routes)) {
		if g := routes[name].group(name); g.Requests > 0 {
			result.Routes = append(result.Routes, g)
		}
	}
	slices.SortStableFunc(result.Routes, func(a, b *Group) int { return cmp.Compare(b.Requests, a.Requests) })
	return result, err
}

// A call is a record that stands for weight calls.
type call struct {
	*record.Record
	weight  float64
	reasons bool // else only its wait in a queue is of interest
	hour    int  // of the day, or -1
}

// reasons reports whether r had a deadline, was asked to think, or did.
func reasons(r *record.Record) bool {
	return r.DeadlineMS.Valid || r.Effort != "" && r.Effort != catalog.NoEffort || thought(&r.Result) ||
		slices.ContainsFunc(r.Attempts, func(a record.Attempt) bool { return thought(&a.Result) })
}

func thought(r *record.Result) bool {
	return r.ThinkingTokens.V > 0 || r.Thinking.Occurred() || r.Outcome == record.NoAnswer
}

// A book keeps the tallies of a group.
type book struct {
	all      tally
	hours    [week.Hours]tally
	settings map[setting]*tally
	causes   [len(causes)]loss
	examples map[string][]Example
}

func newBook() *book { return &book{settings: map[setting]*tally{}, examples: map[string][]Example{}} }

func (b *book) add(c call) {
	b.all.add(c)
	if c.hour >= 0 {
		b.hours[c.hour].add(c)
	}
	if !c.reasons {
		return
	}
	s := settingOf(c.Record)
	if b.settings[s] == nil {
		b.settings[s] = new(tally)
	}
	b.settings[s].add(c)
	for i := range c.Attempts {
		if a := &c.Attempts[i]; a.AbandonedThinking() > 0 {
			b.causes[causeOf(c.Record, i)].add(&a.Result, c.weight)
		}
	}
	b.keepExample(c.Record)
}

func (b *book) keepExample(r *record.Record) {
	p := r.Punctuality()
	kind := string(p)
	if r.Outcome == record.NoAnswer {
		kind = string(record.NoAnswer)
	} else if p == "" || p == record.Met || p == record.Failed {
		return
	}
	kept := b.examples[kind]
	if len(kept) == examplesOfAKind && !r.At.After(kept[examplesOfAKind-1].At) {
		return
	}
	kept = append(kept, Example{strings.Clone(r.ID), r.At, kind, story.Headline(r)})
	slices.SortFunc(kept, newestFirst)
	b.examples[kind] = kept[:min(len(kept), examplesOfAKind)]
}

func newestFirst(a, b Example) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.ID, b.ID)) }

func (b *book) group(name string) *Group {
	g := &Group{Name: name, Figures: b.all.figures(), Settings: []Setting{}, Causes: []Cause{}, Examples: []Example{}}
	for hour := range g.Hours {
		g.Hours[hour] = b.hours[hour].figures()
	}
	for _, s := range slices.Sorted(maps.Keys(b.settings)) {
		g.Settings = append(g.Settings, Setting{s.String(), b.settings[s].figures()})
	}
	for i, cause := range causes {
		cause.Loss = b.causes[i].loss()
		if cause.Attempts > 0 {
			g.Causes = append(g.Causes, cause)
		}
	}
	for _, kept := range b.examples {
		g.Examples = append(g.Examples, kept...)
	}
	slices.SortFunc(g.Examples, newestFirst)
	g.Headline, g.Notes = g.headline(), g.notes(figure.Whole(b.all.uncounted))
	return g
}
