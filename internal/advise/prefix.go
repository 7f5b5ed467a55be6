package advise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/insight/cache"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

const markKey = "cache: {mark: true}"

// cacheRules are the target's, or the usual ones.
func (w *workload) cacheRules() catalog.Cache {
	rules := w.rules().Cache
	rules.MinTokens, rules.Lifetime = cmp.Or(rules.MinTokens, 1024), cmp.Or(rules.Lifetime, 5*time.Minute)
	return rules
}

// prompts returns the calls that say how long their prompts were, and how much was cached.
func (w *workload) prompts() []*call {
	return only(w.calls, func(c *call) bool {
		return answered(c) && c.target() == w.target && c.CachedTokens.Valid && c.InputTokens.V > 0 && !c.At.IsZero()
	})
}

// cacheable returns those of some calls that were long enough to cache. Their sizes have a floor whatever they share.
func (w *workload) cacheable(calls []*call) []*call {
	least := w.cacheRules().MinTokens
	return only(calls, func(c *call) bool { return c.InputTokens.V >= least })
}

func (w *workload) lacksMarks(calls []*call) bool {
	used := only(calls, func(c *call) bool { return c.CachedTokens.V > 0 || c.CacheWriteTokens.V > 0 })
	return w.cacheRules().Kind == catalog.Marked && !w.route.Cache.Mark && weigh(used) < weigh(calls)/20
}

func inputOf(c *call) float64 { return float64(c.InputTokens.V) }

// shareAnOpening reports whether prompts' sizes have the floor that a common opening gives them.
func shareAnOpening(calls []*call) bool {
	sizes := measured(calls, inputOf)
	return sizes.at(0.01) >= 0.6*sizes.at(0.5)
}

// A reuse supposes that the calls of each group had one prefix, and that it was cached.
type reuse struct {
	*whatIf
	repeats float64 // calls that came while it would have been
}

func (w *workload) reuse(grouped [][]*call) reuse {
	const hits = 0.75
	rules := w.cacheRules()
	var r reuse
	var all []*call
	type neighbour struct {
		before   *call
		shortest int64
	}
	neighbours := map[*call]neighbour{}
	for _, calls := range grouped {
		shortest := int64(measured(calls, inputOf).at(0))
		for i, c := range calls {
			neighbours[c] = neighbour{calls[max(i-1, 0)], shortest}
		}
		all = append(all, calls...)
	}
	r.whatIf = w.suppose(all, func(c *call) (least, most record.Usage) {
		least, most = c.Usage, c.Usage
		if c.Cache == record.Warm {
			return least, most
		}
		n := neighbours[c]
		prefix, gap := max(n.shortest/2, rules.MinTokens), c.At.Sub(n.before.At)
		var read int64
		if n.before != c && gap <= rules.Lifetime {
			read, r.repeats = int64(hits*float64(prefix)), r.repeats+c.weight
		}
		least.CachedTokens.V = max(c.CachedTokens.V, read)
		least.CacheWriteTokens = record.Some(max(prefix, c.CachedTokens.V+c.CacheWriteTokens.V) - least.CachedTokens.V)
		// In a sample, others came between.
		if n.before != c && gap.Seconds() <= c.weight*rules.Lifetime.Seconds() {
			most.CachedTokens.V, most.CacheWriteTokens.V = c.InputTokens.V, 0
		}
		return least, most
	})
	return r
}

func (r reuse) saving() Saving {
	s := r.whatIf.saving(
		"At least: the prefix is half of the shortest prompt, and three in four of the calls that repeat it find it cached.",
		"At most: all of such a call's prompt is cached, as in a conversation it nearly is. Records hold no prefix's size.")
	if s.Unit == Tokens {
		s.scope = ", which would have come from the cache"
	}
	return s
}

func adviseMarks(_ context.Context, w *workload) finding {
	prompts := w.prompts()
	calls := w.cacheable(prompts)
	switch {
	case len(calls) < fewestCalls:
		return nothing("has too few prompts that are long enough to cache, and say how much was")
	case !w.lacksMarks(calls):
		return nothing("needs no cache marks, or has them")
	}
	// A prefix is no longer than the shortest prompt that has it. A log with no hashes still shows a common opening by its sizes.
	var grouped [][]*call
	for _, g := range groups(prompts, func(c *call) [2]string { return [2]string{c.Key, c.PrefixHash} }) {
		long, hashed := w.cacheable(g), g[0].PrefixHash != ""
		if len(long) >= 10 && (hashed && len(long) == len(g) || !hashed && shareAnOpening(g)) {
			grouped = append(grouped, long)
		}
	}
	if grouped == nil {
		return nothing("shows no repeated prefix that is long enough to cache")
	}
	r := w.reuse(grouped)
	a := &Advice{Summary: fmt.Sprintf("Cache the prompts of %s", w.title()), Saving: r.saving(), Also: w.timeSaving(r.whatIf)}
	if a.Saving.Low <= worthwhile/2*a.Saving.Before {
		return nothing("repeats its prefixes too seldom for a cache to pay")
	}
	same := "the same tools and system prompt as"
	if grouped[0][0].PrefixHash == "" {
		same = "about the same size as"
		a.Saving.Low, a.Saving.Assumptions[0] = 0, "Nothing, if the prompts do not open alike. The log has no prefix_hash to tell."
		a.Also = nil
	}
	a.Evidence = []string{
		fmt.Sprintf("%s caches only up to a mark, and hardly any of %s had one.", nameOf(w.target), counted(weigh(calls), "call")),
		fmt.Sprintf("%s of them had %s one in the %s before. The median prompt has %s.", story.Percent(r.repeats/weigh(calls)), same,
			setting(w.cacheRules().Lifetime), counted(measured(calls, inputOf).at(0.5), "token")),
	}
	w.setKeys(a, markKey)
	return finding{advice: a}
}

// openings returns the first call of each conversation whose prefix comes and goes, even if it was too short to cache.
func (w *workload) openings(prompts []*call, churn cache.Churn) (first []*call) {
	var unsettled []*call
	for _, same := range groups(prompts, func(c *call) string { return c.PrefixHash }) {
		if churn.Hashes[same[0].PrefixHash] || same[0].Key == churn.Key && len(same) <= len(prompts)/100 && w.cacheable(same) == nil {
			unsettled = append(unsettled, same...)
		}
	}
	for _, session := range groups(unsettled, func(c *call) string { return cmp.Or(c.Session, c.ID) }) {
		first = append(first, slices.MinFunc(session, func(a, b *call) int { return a.nth - b.nth }))
	}
	return first
}

func adviseStablePrefix(ctx context.Context, w *workload) finding {
	prompts := only(w.prompts(), func(c *call) bool { return c.PrefixHash != "" })
	calls := w.cacheable(prompts)
	if len(calls) < fewestCalls {
		return nothing("has too few long prompts with a prefix_hash")
	}
	found, err := cache.Run(ctx, setOf(calls), cache.Options{Zone: w.Zone, Price: w.price})
	if err != nil || len(found.Changing) == 0 { // only the context can end it
		return nothing("keeps its prefixes")
	}
	churn := found.Changing[0]
	if churn.Kind == cache.Scattered {
		return stuck("has %s prefixes that come back too seldom to stay warm. Records cannot show what they share; put that first", story.Count(churn.Prefixes))
	}
	calls = only(calls, func(c *call) bool { return churn.Hashes[c.PrefixHash] })
	if !shareAnOpening(w.openings(prompts, churn)) {
		return stuck("has %s prefixes that do not stay warm, but they differ so much in size that they may share nothing", story.Count(churn.Prefixes))
	}
	r := w.reuse([][]*call{calls})
	a := &Advice{Summary: fmt.Sprintf("Keep the prefix of %s from changing", w.title()), Saving: r.saving(), Also: w.timeSaving(r.whatIf), How: churn.Remedy}
	if a.Saving.Low <= worthwhile/2*a.Saving.Before {
		return nothing("changes its prefixes, but too little would be saved")
	}
	a.Saving.Assumptions = append([]string{"The prefixes differ only in a small part, which can go after them."}, a.Saving.Assumptions...)
	a.Evidence = []string{churn.Summary, "Two calls to compare in your own logs: " + story.List(churn.Examples, "and") + "."}
	keys := []string{"now: true"}
	if w.lacksMarks(calls) {
		keys = append(keys, markKey)
	}
	a.How += " If it is the time, take it out: with `now`, Hourgate tells the model after the prefix."
	w.setKeys(a, keys...)
	return finding{advice: a}
}
