package web

import (
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/stability"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

var stabilityPage = analysis[*stability.Result]{
	name: "stability", heading: "What did the provider change?",
	run: func(s *server, q *query, sel *selection) (*stability.Result, error) {
		return stability.Run(q.context(), sel.Set, stability.Options{Zone: q.zone, Promises: s.Config.Promises})
	},
	draw: func(q *query, page *sheet, r *stability.Result) {
		page.Note = "The evidence is days that agree with each other, not the number of calls. Probes are never mixed with traffic."
		page.add(panel{Finding: &finding{Headline: r.Summary, Sentences: r.Notes}})
		page.add(panel{Table: promiseTable(r.Promises)})
		targets := slices.Clone(r.Targets)
		for _, t := range r.Probes {
			t.Name += " (probes)"
			targets = append(targets, t)
		}
		if len(targets) > 0 {
			rows, shown := choose(q, targets, func(t stability.Target) string { return t.Name }, targetCells)
			page.add(panel{Table: &table{Title: "Targets", Head: []string{"Target", "Served model", "Fingerprint", "Tier", "Answers", "Speed", "Calls"}, Rows: rows}})
			drawTarget(page, &shown)
		}
		page.add(panel{Table: &table{Title: "Questions to put to the provider", Head: []string{"Target", "Question"}, Prose: true,
			Rows: each(r.Questions, func(q stability.Question) tableRow { return tableRow{link{Label: q.Target}, cells(q.Question)} })}})
	},
}

var (
	promiseVerdicts = map[stability.Verdict]cell{
		stability.Kept: {"Kept", good}, stability.Broken: {"Broken", bad}, stability.CannotTell: {"Cannot tell", neutral},
	}
	// patterns has the most telling first.
	patterns = []struct {
		stability.Pattern
		cell
	}{
		{stability.Switched, cell{"Switched", bad}}, {stability.Changed, cell{"Changed", bad}},
		{stability.Alternates, cell{"Alternates", neutral}}, {stability.Steady, cell{"Steady", good}},
	}
)

func promiseTable(checks []stability.Check) *table {
	return &table{Title: "Promises", Head: []string{"Target", "Promise", "Verdict", "Evidence"}, Prose: true,
		Rows: each(checks, func(c stability.Check) tableRow {
			return tableRow{link{Label: c.Target}, []cell{{Text: strings.TrimPrefix(subjectTitle(c.Subject)+": "+c.Promised, ": ")}, promiseVerdicts[c.Verdict], {Text: c.Finding}}}
		})}
}

func targetCells(t stability.Target) (row []cell) {
	seen := map[stability.Subject][]stability.Pattern{}
	for _, s := range t.Signals {
		seen[s.Subject] = append(seen[s.Subject], s.Pattern)
	}
	for _, s := range t.Speeds {
		seen[stability.Total] = append(seen[stability.Total], s.Pattern)
	}
	for _, subject := range []stability.Subject{stability.ServedModel, stability.Fingerprint, stability.ServiceTier, stability.Answer, stability.Total} {
		c := cell{Text: absent}
		for _, p := range slices.Backward(patterns) {
			if slices.Contains(seen[subject], p.Pattern) {
				c = p.cell
			}
		}
		row = append(row, c)
	}
	return append(row, cell{Text: story.Count(t.Calls)})
}

func drawTarget(page *sheet, t *stability.Target) {
	page.add(panel{Finding: &finding{Headline: t.Name, Sentences: slices.DeleteFunc(slices.Concat(
		each(t.Signals, func(s stability.Signal) string { return strings.Join(s.Findings, " ") }),
		each(t.Speeds, func(s stability.Speed) string { return strings.Join(s.Findings, " ") }),
	), func(text string) bool { return text == "" })}})
	for _, s := range t.Signals {
		if len(s.Values) < 2 {
			continue
		}
		title := subjectTitle(s.Subject)
		if s.Probe != "" {
			title += " to " + s.Probe
		}
		daily := byDay(title+", by day", "The share of calls with each", t.Days, story.Percent,
			shares(s.Values, func(v stability.Value) []record.Opt[float64] { return v.ByDay })...)
		hourly := byHour(title+", by hour", "The same, with all days laid over each other", story.Percent,
			shares(s.Values, func(v stability.Value) []record.Opt[float64] { return v.ByHour })...)
		daily.Top, hourly.Top = 1, 1
		page.add(panel{Chart: daily}, panel{Chart: hourly})
	}
	page.add(each(t.Speeds, func(s stability.Speed) panel {
		m := record.Metric(s.Subject)
		return panel{Chart: byDay(metricWords[m].title+", by day", "Geometric means", t.Days, func(v float64) string { return story.Value(m, v) },
			plot{Name: "As measured", Form: dashed, Tone: muted, Values: each(s.ByDay, orGap)},
			plot{Name: "Like calls at like hours", Form: line, Values: each(s.Level, orGap)})}
	})...)
}

func subjectTitle(s stability.Subject) string {
	if words, isMetric := metricWords[record.Metric(s)]; isMetric {
		return words.title
	}
	return capital(strings.ReplaceAll(string(s), "_", " "))
}

// shares gives values the tones in turn. Any past the last tone are grey.
func shares(values []stability.Value, of func(stability.Value) []record.Opt[float64]) (plots []plot) {
	for tone, v := range values {
		if tone >= tones || v.Value == stability.Others {
			tone = muted
		}
		plots = append(plots, plot{Name: v.Value, Form: bars, Tone: tone, Values: each(of(v), orGap)})
	}
	return plots
}
