package web

import (
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/thinking"
	"github.com/hourgate/hourgate/internal/record"
)

var thinkingPage = analysis[*thinking.Result]{
	name: "thinking", heading: "Does thinking fit the time?",
	run: func(_ *server, q *query, sel *selection) (*thinking.Result, error) {
		return thinking.Run(q.context(), sel.Set, q.zone)
	},
	draw: func(q *query, page *sheet, r *thinking.Result) {
		g, subject, routes := r.Group, "", &table{Title: "Routes", Caption: "Choose one to see it alone.", Head: thinking.BriefHead()}
		if len(r.Routes) > 1 {
			name := func(g *thinking.Group) string { return g.Name }
			routes.Rows, g = choose(q, append([]*thinking.Group{g}, r.Routes...), name, func(g *thinking.Group) []cell { return cells(g.Brief(absent)[1:]...) })
			subject = g.Name
		}
		page.add(panel{Finding: &finding{Subject: subject, Headline: g.Headline, Sentences: g.Notes}})
		if g.Requests == 0 {
			return
		}
		page.Note = "Lengths are in tokens, and leave out thinking that was cut short. A plain reply's first answer is its total. " +
			"A degraded call is listed under the setting that did not fit. A p95 needs 20 calls."
		page.add(panel{Table: routes})
		page.add(panel{Table: settingsTable(g)})
		page.add(
			panel{Chart: spreadByHour(g, "Thinking by hour", "In tokens", thinking.Tokens, func(f thinking.Figures) thinking.Spread { return f.ThinkingTokens })},
			panel{Chart: spreadByHour(g, "First answer by hour", "The client's wait", story.Duration, func(f thinking.Figures) thinking.Spread { return f.FirstAnswerMS })},
		)
		page.add(
			panel{Chart: deadlinesByHour(g)},
			panel{Chart: spreadByHour(g, "Queue by hour", "The wait for a free slot", story.Duration, func(f thinking.Figures) thinking.Spread { return f.QueueMS })},
		)
		page.add(panel{Table: lossTable(g)}, panel{Table: examplesTable(g, q.zone)})
	},
}

func settingsTable(g *thinking.Group) *table {
	head, rows := g.BySetting(absent)
	return &table{
		Title: "By effort and budget", Caption: "Thinking and the first answer are medians, each with its p95.", Head: head,
		Rows: plainRows(rows),
	}
}

func spreadByHour(g *thinking.Group, title, caption string, format func(float64) string, of func(thinking.Figures) thinking.Spread) *chart {
	return byHour(title, caption, format,
		plot{Name: "p50", Form: bars, Tone: 4, Values: each(g.Hours[:], func(f thinking.Figures) float64 { return orGap(of(f).P50) })},
		plot{Name: "p95", Form: line, Values: each(g.Hours[:], func(f thinking.Figures) float64 { return orGap(of(f).P95) })},
	)
}

var punctualityTones = map[record.Punctuality]int{record.MetDegraded: 1, record.Missed: 0, record.Failed: muted, record.Refused: 2, record.Shed: 3}

// deadlinesByHour leaves out the deadlines that were met, which would dwarf the rest.
func deadlinesByHour(g *thinking.Group) *chart {
	var plots []plot
	for _, p := range record.Punctualities {
		if p != record.Met && g.Deadlines[p] > 0 {
			shares := each(g.Hours[:], func(f thinking.Figures) float64 { return orGap(f.Deadlines.Share(p)) })
			plots = append(plots, plot{Name: capital(string(p)), Form: bars, Tone: punctualityTones[p], Values: shares})
		}
	}
	return byHour("Deadlines by hour", "The rest were met", story.Percent, plots...)
}

func lossTable(g *thinking.Group) *table {
	return &table{
		Title: "Thinking that led to no answer", Caption: "An attempt's cost includes its prompt. What a provider never reported is estimated.",
		Head: []string{"Why", "Attempts", "Tokens", "Cost"},
		Rows: each(g.Losses(), func(c thinking.Cause) tableRow {
			return tableRow{link{Label: c.Meaning}, cells(story.Count(c.Attempts), story.Count(c.Tokens), c.Cost())}
		}),
	}
}

func examplesTable(g *thinking.Group, zone *time.Location) *table {
	return &table{
		Title: "Calls to look at", Caption: "The latest of each kind", Head: []string{"When", "What happened"}, Prose: true,
		Rows: each(g.Examples, func(e thinking.Example) tableRow {
			return tableRow{link{Label: e.At.In(zone).Format("2 Jan 15:04:05"), URL: requestPath(e.ID)}, cells(e.Headline)}
		}),
	}
}
