package web

import (
	"fmt"
	"math"
	"slices"

	"github.com/hourgate/hourgate/internal/insight/report"
	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

const rhythmMethod = "The evidence for a rhythm is days that agree with each other, once incidents, trends and the mix of prompts " +
	"are taken out. A rhythm does not prove that load causes it. Percentiles are within 1%, and of successful calls alone."

var reportPage = analysis[*report.Result]{
	name: "report", heading: "Does it follow the clock?", metrics: record.Metrics,
	run: func(_ *server, q *query, sel *selection) (*report.Result, error) {
		return report.Run(q.context(), sel.Set, report.Options{Metric: q.metric(), Zone: q.zone})
	},
	draw: func(q *query, page *sheet, r *report.Result) {
		page.Note = rhythmMethod
		if len(r.Series) == 0 {
			page.add(panel{Finding: &finding{Headline: r.Summary}})
			return
		}
		rows, shown := choose(q, rhythmsFirst(r), (*report.Series).Name, verdictCells)
		page.add(panel{Table: verdictTable(r, rows)})
		drawSeries(page, r, shown)
	},
}

// rhythmsFirst keeps the busiest first within each verdict.
func rhythmsFirst(r *report.Result) []*report.Series {
	order := []rhythm.Verdict{rhythm.DailyRhythm, rhythm.NoRhythm, rhythm.TooLittleData}
	return slices.SortedStableFunc(slices.Values(r.Series), func(a, b *report.Series) int {
		return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict)
	})
}

var verdicts = map[rhythm.Verdict]cell{
	rhythm.DailyRhythm:   {"Daily rhythm", bad},
	rhythm.NoRhythm:      {"No rhythm", good},
	rhythm.TooLittleData: {"Too little data", neutral},
}

var verdictHead = []string{"Verdict", "Size", "Slowest", "Fastest", "p50", "p95", "Calls", "Failed"}

func verdictTable(r *report.Result, rows []tableRow) *table {
	return &table{Title: r.Summary, Head: append([]string{"Model"}, verdictHead...), Rows: rows}
}

func verdictCells(s *report.Series) []cell { return findingCells(s.Finding, s.Metric, &s.Summary) }

func findingCells(f *rhythm.Finding, m record.Metric, s *week.Summary) []cell {
	size, peak, trough := absent, absent, absent
	if f.Verdict == rhythm.DailyRhythm {
		size, peak, trough = orAbsent(f.PeakToTrough, story.Times), orAbsent(f.PeakHour, story.Clock), orAbsent(f.TroughHour, story.Clock)
	} else if f.Below.Valid {
		size = "under " + story.Times(f.Below.V)
	}
	format := func(v float64) string { return story.Value(m, v) }
	middle, slow := s.Percentiles()
	return append([]cell{verdicts[f.Verdict]}, cells(size, peak, trough, orAbsent(middle, format), orAbsent(slow, format),
		story.Count(s.Requests), percent(s.Errors, s.Requests))...)
}

func drawSeries(page *sheet, r *report.Result, s *report.Series) {
	page.add(panel{Finding: &finding{
		Subject: s.Name() + " · " + metricWords[s.Metric].title, Status: verdicts[s.Verdict],
		Headline: s.Headline, Sentences: slices.Concat(s.Findings, r.Notes),
	}})
	if s.Untimed == s.Requests {
		return
	}
	page.add(panel{Map: seriesMap(r.Scope, s)}, panel{Stack: []panel{{Chart: shapeChart(s)}, {Chart: failureChart(s)}}})
	if len(s.Regions) > 1 {
		regions := &table{Title: "By region", Head: append([]string{"Region"}, verdictHead...)}
		for _, region := range s.Regions {
			regions.Rows = append(regions.Rows, tableRow{link{Label: region.Region}, findingCells(region.Finding, s.Metric, &region.Summary)})
		}
		page.add(panel{Table: regions})
	}
}

// seriesMap draws p95, unless most hours have too few samples for it.
func seriesMap(of *source.Scope, s *report.Series) *heatmap {
	at := week.P95
	if s.Samples < week.Slots*at.MinSamples()/2 {
		at = week.P50
	}
	h := newHeatmap(of, &tally{Grid: s.Grid, streamed: s.Requests}, s.Metric, at)
	h.Extremes += " Hatched cells have too few samples. A bar shows the calls, and a triangle failures."
	return h
}

func shapeChart(s *report.Series) *chart {
	part := func(of func(*rhythm.Estimate) float64) []float64 {
		return each(s.Shape[:], func(e *rhythm.Estimate) float64 {
			if e == nil {
				return math.NaN()
			}
			return of(e)
		})
	}
	return byHour("The shape of a day", "Each hour against the typical one, for like calls",
		func(v float64) string { return fmt.Sprintf("%.3g×", v) },
		plot{Name: "95% interval", Form: band, Values: part(func(e *rhythm.Estimate) float64 { return e.High }), Lows: part(func(e *rhythm.Estimate) float64 { return e.Low })},
		plot{Name: "Estimate", Form: line, Values: part(func(e *rhythm.Estimate) float64 { return e.Factor })},
	)
}

func failureChart(s *report.Series) *chart {
	if s.Errors == 0 {
		return nil
	}
	timeouts, others := each(s.TimeoutRate[:], orGap), each(s.ErrorRate[:], orGap)
	for hour := range others {
		others[hour] -= timeouts[hour]
	}
	return byHour("Failures by hour", "The share of calls that failed", story.Percent,
		plot{Name: "Timeouts", Form: bars, Values: timeouts}, plot{Name: "Other errors", Form: bars, Tone: 1, Values: others})
}
