// Package cache shows how often calls found a warm prompt cache and what a cold one
// cost them, by hour and by prefix, and names the callers whose prefixes keep changing.
package cache

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// Options are what Run needs beside the calls.
type Options struct {
	Zone  *time.Location
	Price func(config.Target) *catalog.Price // returns nil if it is not known
}

const (
	maxPrefixes    = 100_000
	maxTargets     = 10_000 // whose price is remembered
	listedPrefixes = 50
)

type gatherer struct {
	Options
	clock  *week.Clock
	prices map[config.Target]*catalog.Price

	all               tally
	hours             day
	prefixes          map[prefixID]*prefix
	overall, byPrefix pairs
	silent, unlisted  float64 // calls with no word of the cache; and past maxPrefixes
}

// Run reads the calls once.
func Run(ctx context.Context, calls *source.Set, o Options) (*Result, error) {
	g := &gatherer{
		Options: o, clock: week.NewClock(o.Zone), prices: map[config.Target]*catalog.Price{},
		prefixes: map[prefixID]*prefix{}, overall: pairs{}, byPrefix: pairs{},
	}
	if err := calls.Each(ctx, g.add); err != nil {
		return nil, err
	}
	return g.result(calls.Scope), nil
}

func (g *gatherer) add(r *record.Record, weight float64) {
	if r.Outcome != record.OK && r.Outcome != record.NoAnswer {
		return
	}
	if r.Cache == "" {
		g.silent += weight
		return
	}
	hour := -1
	g.all.count(r, weight)
	if !r.At.IsZero() {
		hour = g.clock.HourAt(r.At).Slot().Hour()
		g.hours[hour].count(r, weight)
	}
	p := g.prefixOf(r, weight)
	if p != nil {
		p.add(r, weight, hour, g.priceOf(r))
	}
	if ms := firstToken(r); ms > 0 && r.InputTokens.V > 0 {
		k := kind{nil, r.Provider, r.Model, r.Effort, r.Thinking, int16(3 * math.Log2(float64(r.InputTokens.V))), int16(hour)}
		g.overall.add(k, r.Cache == record.Cold, ms, weight)
		k.prefix = p
		if p != nil && p.hours != nil {
			g.byPrefix.add(k, r.Cache == record.Cold, ms, weight)
		}
	}
}

// firstToken returns the serving attempt's, which has no queue or failed attempt in it.
func firstToken(r *record.Record) float64 {
	for i := range r.Attempts {
		if a := &r.Attempts[i]; a.Outcome == r.Outcome {
			return a.FirstTokenMS.V
		}
	}
	return r.FirstTokenMS.V
}

func (g *gatherer) prefixOf(r *record.Record, weight float64) *prefix {
	id := prefixID{nameOf(r), r.PrefixHash}
	p := g.prefixes[id]
	switch {
	case p != nil || id.hash == "":
	case len(g.prefixes) == maxPrefixes:
		g.unlisted += weight
	default:
		p = &prefix{prefixID: id}
		g.prefixes[id] = p
	}
	return p
}

func (g *gatherer) priceOf(r *record.Record) *catalog.Price {
	t := config.Target{Provider: r.Provider, Model: r.Model}
	price, known := g.prices[t]
	if !known {
		price = g.Price(t)
		if len(g.prices) < maxTargets {
			g.prices[t] = price
		}
	}
	return price
}

// compare adds each kind's difference to the tallies that it belongs to.
func (g *gatherer) compare() {
	for _, kinds := range []pairs{g.overall, g.byPrefix} {
		for k, sides := range kinds {
			all, hours := &g.all, &g.hours
			if k.prefix != nil {
				all, hours = &k.prefix.tally, k.prefix.hours
			}
			all.contrast.add(sides)
			if k.hour >= 0 {
				hours[k.hour].contrast.add(sides)
			}
		}
	}
}

func (g *gatherer) result(scope *source.Scope) *Result {
	g.compare()
	prefixes := slices.SortedFunc(maps.Values(g.prefixes), func(a, b *prefix) int {
		return cmp.Or(cmp.Compare(b.calls, a.calls), cmp.Compare(a.route, b.route), cmp.Compare(a.hash, b.hash))
	})
	r := &Result{
		Notes: []string{}, Simulated: scope.Simulated, Zone: g.Zone.String(), Figures: g.all.figures(), LostUSD: lostBy(prefixes),
		Hours: g.hours.figures(), Changing: churnsOf(prefixes), Prefixes: []Prefix{},
	}
	for _, p := range prefixes[:min(len(prefixes), listedPrefixes)] {
		r.Prefixes = append(r.Prefixes, p.result())
	}
	r.describe()
	if r.Requests > 0 && g.silent > 0 {
		r.note("Left out, as the provider did not say what it had cached: %s.", story.Plural(figure.Whole(g.silent), "call"))
	}
	if r.Requests > 0 && len(prefixes) == 0 {
		r.note("No call has a prefix_hash, so prefixes cannot be told apart.")
	}
	if g.unlisted > 0 {
		r.note("Only the first %s prefixes are told apart, so the figures by prefix leave out %s. Choose a shorter range.",
			story.Count(maxPrefixes), story.Plural(figure.Whole(g.unlisted), "call"))
	}
	if scope.Sampled && len(r.Changing) > 0 {
		r.note("Prefixes are counted in a sample, so there were more of them, and they changed more often.")
	}
	return r
}
