package web

import (
	"github.com/hourgate/hourgate/internal/insight/cache"
	"github.com/hourgate/hourgate/internal/insight/story"
)

var cachePage = analysis[*cache.Result]{
	name: "cache", heading: "Are the prompt caches warm?",
	run: func(s *server, q *query, sel *selection) (*cache.Result, error) {
		return cache.Run(q.context(), sel.Set, cache.Options{Zone: q.zone, Price: s.Config.Price})
	},
	draw: func(q *query, page *sheet, r *cache.Result) {
		const listedChurns, listedPrefixes = 5, 15
		page.Note = "A call is warm if at least half of its input was cached. The cold penalty compares first tokens " +
			"of the same target, effort, prompt size and hour. A prefix is a request's tools and system prompt."
		page.add(panel{Finding: &finding{Headline: r.Headline, Sentences: r.Notes}})
		for _, c := range r.Changing[:min(len(r.Changing), listedChurns)] {
			page.add(panel{Finding: &finding{
				Headline: c.Title(), Sentences: []string{c.Summary, c.Remedy},
				Calls: each(c.Examples, func(id string) link { return link{Label: id, URL: requestPath(id)} }),
			}})
		}
		all := cache.Prefix{Figures: r.Figures, LostUSD: r.LostUSD, Hours: r.Hours}
		name := func(p cache.Prefix) string {
			if p.Hash == "" {
				return "All calls"
			}
			return p.Name()
		}
		rows, shown := choose(q, append([]cache.Prefix{all}, r.Prefixes[:min(len(r.Prefixes), listedPrefixes)]...), name, prefixCells)
		hits := byHour("Hit rate by hour", name(shown), story.Percent,
			plot{Name: "Warm calls", Form: bars, Tone: muted, Values: each(shown.Hours, func(f cache.Figures) float64 { return orGap(f.HitRate) })},
			plot{Name: "Cached tokens", Form: line, Values: each(shown.Hours, func(f cache.Figures) float64 { return orGap(f.CachedShare) })},
		)
		hits.Top = 1
		page.add(panel{Chart: hits}, panel{Chart: byHour("First token by hour, like for like", name(shown), story.Duration,
			plot{Name: "Warm", Form: bars, Values: each(shown.Hours, func(f cache.Figures) float64 { return orGap(f.WarmMS) })},
			plot{Name: "Cold penalty", Form: bars, Tone: 1, Values: each(shown.Hours, func(f cache.Figures) float64 { return orGap(f.PenaltyMS) })},
		)})
		page.add(panel{Table: &table{
			Title: "The busiest prefixes", Caption: "Choose one to see its hours.", Rows: rows,
			Head: []string{"Prefix", "Tokens", "Calls", "Hit rate", "Warm first token", "Cold penalty", "Lost, at most"},
		}})
	},
}

func prefixCells(p cache.Prefix) []cell {
	tokens := absent
	if p.Tokens > 0 {
		tokens = story.Count(p.Tokens)
	}
	return cells(tokens, story.Count(p.Requests), orAbsent(p.HitRate, story.Percent), orAbsent(p.WarmMS, story.Duration),
		orAbsent(p.PenaltyMS, story.Signed), orAbsent(p.LostUSD, story.Dollars))
}
