package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/routing"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
)

// A routesResult has beside the history what only the running server knows.
type routesResult struct {
	*routing.Result
	Now []route.Status `json:"now"`
}

var routesPage = analysis[routesResult]{
	name: "routes", heading: "Where did calls go, and why?", usualRange: &option{"2d", "2 days"},
	run: func(s *server, q *query, sel *selection) (routesResult, error) {
		result, err := routing.Run(q.context(), sel.Set, q.zone)
		return routesResult{result, append([]route.Status{}, s.Routing(q.now)...)}, err
	},
	draw: func(q *query, page *sheet, r routesResult) {
		page.Note = "A wait is a stream's first token, or a plain reply's total. Health is what this replica has seen lately."
		routes := r.withQuiet(q.filter.Route)
		if len(routes) == 0 {
			page.add(panel{Finding: &finding{Headline: "No call named a route.", Sentences: []string{
				"A route gives clients a model name with several targets behind it. Add one under routes in the config.",
			}}})
			return
		}
		rows, shown := choose(q, routes, func(r *routing.Route) string { return r.Name }, func(r *routing.Route) []cell {
			return cells(story.Count(r.Requests), story.Count(r.Rescued), story.Count(r.Failed), story.Count(r.ExtraAttempts), story.Dollars(r.ExtraUSD))
		})
		page.add(panel{Table: &table{Title: "Routes", Rows: rows, Head: []string{"Route", "Calls", "Saved by a retry", "Failed", "Extra attempts", "Their cost"}}})
		page.add(panel{Finding: &finding{Subject: shown.Name, Headline: shown.Summary}})
		if i := slices.IndexFunc(r.Now, func(s route.Status) bool { return s.Route == shown.Name }); i >= 0 {
			page.add(panel{Table: healthTable(r.Now[i])})
		}
		drawTraffic(page, shown, q.zone)
	},
}

// withQuiet adds the routes that had no call, and puts first those with a choice to make.
func (r routesResult) withQuiet(only string) []*routing.Route {
	routes, choices := slices.Clone(r.Routes), map[string]int{}
	for _, s := range r.Now {
		choices[s.Route] = min(len(s.Targets)-1, 1)
		if (only == "" || only == s.Route) && !slices.ContainsFunc(routes, func(r *routing.Route) bool { return r.Name == s.Route }) {
			routes = append(routes, &routing.Route{Name: s.Route, Summary: "It had no call in this range."})
		}
	}
	slices.SortStableFunc(routes, func(a, b *routing.Route) int { return choices[b.Name] - choices[a.Name] })
	return routes
}

var stateMoods = map[route.State]mood{route.Well: good, route.Unknown: neutral, route.Recovering: neutral}

func healthTable(s route.Status) *table {
	return &table{
		Title: "Health now", Caption: fmt.Sprintf("The strategy is %s. Times are of the %s.", s.Strategy, strings.ToLower(metricWords[s.Metric].title)),
		Head: []string{"Target", "State", "p50", "p95", "In flight", "Failing", "New conversations", "Why"}, Prose: true,
		Rows: each(s.Targets, func(t route.TargetStatus) tableRow {
			if t.Fallback {
				t.Target += " (fallback)"
			}
			state := cell{capital(string(t.State)), cmp.Or(stateMoods[t.State], bad)}
			return tableRow{link{Label: t.Target}, append([]cell{state}, cells(
				orAbsent(t.P50MS, story.Duration), orAbsent(t.P95MS, story.Duration), story.Count(t.InFlight),
				orAbsent(t.FailureRate, story.Percent), story.Percent(t.Share), t.Detail)...)}
		}),
	}
}

func drawTraffic(page *sheet, r *routing.Route, zone *time.Location) {
	floats := func(counts []int64) []float64 { return each(counts, func(n int64) float64 { return float64(n) }) }
	var served, waits, reasons []plot
	for tone, t := range r.Targets {
		served = append(served, plot{Name: t.Name, Form: bars, Tone: 2 * tone % (tones - 1), Values: floats(t.ServedOver)})
		waits = append(waits, plot{Name: t.Name, Form: line, Tone: 2 * tone % (tones - 1), Values: each(t.WaitOver, orGap)})
	}
	for _, c := range r.Choices {
		reasons = append(reasons, plot{Name: c.Meaning, Form: bars, Tone: choiceTones[c.Choice], Values: floats(c.Over)})
	}
	page.add(panel{Chart: overTime("Calls served", "By each target", r.Times, zone, count, served...)})
	page.add(panel{Chart: overTime("Waits", "Each target's typical one", r.Times, zone, story.Duration, waits...)})
	if len(reasons) > 1 {
		page.add(panel{Chart: overTime("Reasons", "Why calls went where they did", r.Times, zone, count, reasons...)})
	}
	page.add(panel{Table: &table{
		Title: "Calls that moved", Caption: "The latest of each kind", Head: []string{"When", "Served by", "Choice", "Reason"}, Prose: true,
		Rows: each(r.Moves, func(m routing.Move) tableRow {
			when := link{Label: m.At.In(zone).Format("2 Jan 15:04:05"), URL: requestPath(m.ID)}
			return tableRow{when, cells(m.Target, string(m.Choice), m.Reason)}
		}),
	}})
}

// There are more choices than colours that can be told apart, so those with a like cause share one.
var choiceTones = map[record.Choice]int{
	record.Only: muted, record.Preferred: muted, record.Stayed: 4, record.Faster: 2, record.Trickle: 3,
	record.Fallback: 1, record.Skipped: 1, record.Failover: 0, record.Hedged: 0, record.Degraded: 5, record.Planned: muted,
}
