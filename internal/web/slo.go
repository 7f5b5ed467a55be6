package web

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/slo"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/store"
)

// An sloResult has the alerts beside it, which have a JSON route of their own.
type sloResult struct {
	*slo.Result
	alerts []store.ListedAlert
}

var sloPage = analysis[sloResult]{
	name: "slo", heading: "Whom did it hurt?",
	run: func(s *server, q *query, sel *selection) (sloResult, error) {
		result, err := slo.Run(q.context(), sel.Set, slo.Options{Routes: s.Config.Routes, Now: q.now, Zone: q.zone})
		listed, alertsErr := s.alerts(q)
		return sloResult{result, listed.Alerts}, errors.Join(err, alertsErr)
	},
	draw: func(q *query, page *sheet, r sloResult) {
		page.Note = "Requests are judged by the config as it is now, with the time that the user had waited before the call. " +
			"A good request met every limit."
		if len(r.Routes) == 0 {
			page.add(panel{Finding: headed("", cell{}, r.Findings)})
			return
		}
		rows, route := choose(q, r.Routes, func(r *slo.Route) string { return r.Name }, routeCells)
		page.add(panel{Table: &table{
			Title: "Routes", Rows: rows,
			Head: []string{"Route", "SLO", "Goodput", "Target", "Budget left", "Answer within 1 s", "Requests"},
		}})
		page.add(panel{Table: alertTable(q, r.alerts)})
		subject := route.Name
		if route.SLO != nil {
			subject += " · " + route.SLO.Text
		}
		page.add(panel{Finding: headed(subject, standing(route), slices.Concat(route.Findings, r.Notes))})
		if route.SLO != nil {
			page.add(panel{Chart: missedChart(route)})
			page.add(panel{Chart: budgetChart(route, q.zone)}, panel{Table: burnTable(route)})
		}
		page.add(panel{Chart: bandsChart(route.Bands)})
	},
}

// headed returns a finding whose first sentence is its headline.
func headed(subject string, status cell, sentences []string) *finding {
	if len(sentences) == 0 {
		return nil
	}
	return &finding{Subject: subject, Status: status, Headline: sentences[0], Sentences: sentences[1:]}
}

func standing(r *slo.Route) cell {
	switch {
	case r.SLO == nil:
		return cell{"Not set", neutral}
	case !r.Met.Valid:
		return cell{"Nothing to judge", neutral}
	case r.Met.V:
		return cell{"Met", good}
	}
	return cell{"Missed", bad}
}

func routeCells(r *slo.Route) []cell {
	goodput, target, left, quick := absent, absent, absent, absent
	if r.SLO != nil {
		target = story.Percent(r.SLO.Target)
		if r.Goodput.Valid {
			goodput = r.GoodputText()
		}
	}
	if r.Budget != nil {
		left = story.Percent(r.Budget.Left)
		if r.Budget.Left < 0 {
			left = "overspent"
		}
	}
	if r.Bands.Answered > 0 {
		quick = story.Percent(r.Bands.Within()[1])
	}
	return append([]cell{standing(r)}, cells(goodput, target, left, quick, story.Count(r.Requests))...)
}

// ratio is a gap if there is no whole.
func ratio(part, whole int64) float64 {
	if whole == 0 {
		return math.NaN()
	}
	return float64(part) / float64(whole)
}

func missedChart(r *slo.Route) *chart {
	missed := func(name string, tone int, n func(slo.Missed) int64) plot {
		return plot{Name: name, Form: bars, Tone: tone, Values: each(r.Week, func(c slo.Cell) float64 { return ratio(n(c.Missed), c.Judged) })}
	}
	plots := slices.DeleteFunc([]plot{
		missed("First answer", 0, func(m slo.Missed) int64 { return m.FirstAnswer }),
		missed("Longest gap", 2, func(m slo.Missed) int64 { return m.MaxGap }),
		missed("Total", 1, func(m slo.Missed) int64 { return m.Total }),
		missed("Failed", muted, func(m slo.Missed) int64 { return m.Failed }),
	}, func(p plot) bool { return !slices.ContainsFunc(p.Values, func(v float64) bool { return v > 0 }) })
	allowed := plot{Name: "Allowed", Form: dashed, Tone: muted, Values: slices.Repeat([]float64{1 - r.SLO.Target}, len(r.Week))}
	return bySlot("Which limit failed, by hour of the week", "The share of requests that missed each. One may miss several.",
		story.Percent, append(plots, allowed)...)
}

func budgetChart(r *slo.Route, zone *time.Location) *chart {
	const most = 120 // points
	var points []slo.Point
	for run := range slices.Chunk(r.Series, max(1, (len(r.Series)+most-1)/most)) {
		points = append(points, run[len(run)-1])
	}
	return overTime("Error budget spent", "Of all that the last 30 days' requests allow",
		each(points, func(p slo.Point) time.Time { return p.At }), zone, story.Percent,
		plot{Name: "Spent", Form: line, Values: each(points, func(p slo.Point) float64 { return 1 - p.BudgetLeft })},
		plot{Name: "Budget", Form: dashed, Tone: muted, Values: slices.Repeat([]float64{1}, len(points))},
	)
}

func burnTable(r *slo.Route) *table {
	t := &table{
		Title: "Burn", Caption: "At 1×, a budget lasts exactly 30 days. A rule holds while both of its windows are over its threshold.",
		Head: []string{"Rule", "State", "Long window", "Short window", "Threshold"},
	}
	window := func(w slo.Window) string {
		return fmt.Sprintf("%s in %s", orAbsent(w.Rate, story.Times), slo.Span(time.Duration(w.LengthMS)*time.Millisecond))
	}
	for _, b := range r.Burn {
		state := cell{"Calm", good}
		if b.Burning {
			state = cell{"Burning", bad}
		}
		t.Rows = append(t.Rows, tableRow{link{Label: capital(b.Rule)}, append([]cell{state}, cells(window(b.Long), window(b.Short), story.Times(b.Threshold))...)})
	}
	return t
}

func bandsChart(b *slo.Bands) *chart {
	within := func(name string, tone int, n func(slo.BandCell) int64) plot {
		return plot{Name: name, Form: bars, Tone: tone, Values: each(b.Week, func(c slo.BandCell) float64 { return ratio(n(c), c.Answered) })}
	}
	c := bySlot("How soon answers began", "The share of answers in each band, by hour of the week", story.Percent,
		within("Within 500 ms", 2, func(c slo.BandCell) int64 { return c.To500MS }),
		within("500 ms to 1 s", 4, func(c slo.BandCell) int64 { return c.To1S }),
		within("1 s to 2 s", 1, func(c slo.BandCell) int64 { return c.To2S }),
		within("Over 2 s", 0, func(c slo.BandCell) int64 { return c.Over2S }),
	)
	c.Top = 1
	return c
}
