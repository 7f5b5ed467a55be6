package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
)

// maxDrawn is how many variants, and how many comparisons, a page draws in full.
const maxDrawn = 12

type evalView struct {
	Lead                  *lead
	State                 cell
	Judges                string
	Top, Strata           *sheet
	Parity                []*table
	Untested, When, Shown string

	Filters        *filterForm
	Results        []resultRow
	Previous, Next string
}

func estimateText(e quality.Estimate, write func(float64) string) string {
	return cmp.Or(e.Text(write), absent)
}

func drawEval(r *evalResult, zone *time.Location, now time.Time) *evalView {
	report := r.Report
	v := &evalView{
		Lead:  &lead{Heading: suiteName(r.Run), Simulated: report.Simulated, Scope: aboutRun(r.Run, zone) + ". Times are in " + zoneName(zone, now) + "."},
		State: runState(r.Run), Top: new(sheet), Strata: new(sheet), Shown: "None match.",
	}
	if len(report.Judges) > 0 {
		v.Judges = story.List(report.Judges, "and")
	}
	head := &finding{Headline: report.Headline, Sentences: report.Notes}
	drawn := report.Variants[:min(len(report.Variants), maxDrawn)]
	if len(drawn) < len(report.Variants) {
		head.Sentences = append(slices.Clone(head.Sentences), fmt.Sprintf("The charts show the first %d variants, and the table all %d.", maxDrawn, len(report.Variants)))
	}
	v.Top.add(panel{Finding: head})
	v.Top.add(panel{Table: cmp.Or(comingSittings([]*trial.Run{r.Run}, now, zone), new(table))})
	if len(drawn) == 0 {
		return v
	}

	v.Top.add(panel{Figures: evalFigures(r.assessment)})
	v.Top.add(panel{Forest: scoreForest(drawn)})
	hours := hourPanels(r.Run, drawn)
	if r.Run.Kind == trial.Sampled {
		v.Top.add(hours...)
	}
	drawComparison(v.Top, r.assessment)
	v.Top.add(panel{Table: variantTable(r.assessment)})
	v.Top.add(effortPanels(r.Summary)...)
	for pair := range slices.Chunk(strataForests(drawn), 2) {
		v.Strata.add(each(pair, func(f *forest) panel { return panel{Forest: f} })...)
	}
	if r.Run.Kind != trial.Sampled {
		v.Strata.add(hours...)
	}
	v.Untested, v.Parity = story.Percent(report.Parity.Untested), each(report.Parity.Aspects, parityTable)
	v.When = strings.Join(each(report.Production.Strata, func(s quality.Stratum) string { return s.Name + " is " + s.When }), "; ")

	names := map[trial.Variant]string{}
	for _, one := range report.Variants {
		names[one.Variant] = one.Name
	}
	v.Results = each(r.Results, func(result *trial.Result) resultRow { return newResultRow(result, names[result.Variant], zone) })
	if len(v.Results) > 0 {
		v.Shown = fmt.Sprintf("%s to %s of %s, failures and errors first.", story.Count(r.offset+1), story.Count(r.offset+len(v.Results)), story.Count(r.Matched))
	}
	return v
}

func evalFigures(a *assessment) []figure {
	s := a.Summary
	share := func(name string, n int) figure {
		return figure{Name: name, Value: story.Count(n), Aside: percent(int64(n), int64(s.Cases)) + " of the results"}
	}
	return []figure{
		{Name: "Results", Value: story.Count(s.Cases), Aside: "of " + story.Count(max(a.Run.Trials, s.Cases)) + ", for " + story.Plural(len(s.Variants), "variant")},
		share("Passed", s.Passed), share("Failed", s.Failed),
		{Name: "Errors", Value: story.Count(s.Errors), Aside: "in no score"},
		{Name: "Never tested", Value: story.Percent(a.Report.Parity.Untested), Aside: "of production's calls"},
		{Name: "Cost", Value: story.Cost(s.CostUSD), Aside: "judges and warm-ups aside", Missing: !s.CostUSD.Valid},
	}
}

func scoreForest(variants []*quality.VariantReport) *forest {
	f := &forest{Title: "The score that production would see", Caption: "Out of 100, with 95% intervals. The naive score is the plain mean of the results."}
	for i, v := range variants {
		main := forestRow{Label: v.Name, Aside: "weighted to production", Tone: i, Estimate: v.Reweighted}
		f.Rows = append(f.Rows, main)
		if v.Uncovered > 0 {
			f.Caption = "Out of 100, with 95% intervals. That for production lets the strata that were not tested have any score."
			f.Rows = append(f.Rows, forestRow{Label: "in the tested strata", Minor: true, Tone: i, Estimate: v.Tested})
		}
		f.Rows = append(f.Rows, forestRow{Label: "naive", Minor: true, Tone: muted, Estimate: v.Naive})
	}
	fitScores(f)
	return f
}

func drawComparison(page *sheet, a *assessment) {
	if a.NotCompared != "" {
		page.add(panel{Finding: &finding{Headline: "The variants are not compared", Sentences: []string{capital(a.NotCompared) + "."}}})
	}
	c := a.Comparison
	if c == nil {
		return
	}
	// What decided the verdict comes first, so that it is never among those left out.
	var contrasts []*quality.Contrast
	for _, deciding := range []bool{true, false} {
		for _, one := range c.Contrasts {
			if (one.Verdict == c.Verdict) == deciding {
				contrasts = append(contrasts, one)
			}
		}
	}
	gate := &finding{Subject: "The release gate, as hourgate eval compare gives it", Status: cell{"Fails", bad}, Headline: c.Headline}
	if c.Verdict == quality.NoRegression {
		gate.Status = cell{"Passes", good}
	}
	if len(contrasts) > maxDrawn {
		gate.Sentences = []string{fmt.Sprintf("%d of the %d comparisons are drawn.", maxDrawn, len(contrasts))}
	}
	page.add(panel{Finding: gate})
	for _, one := range contrasts[:min(len(contrasts), maxDrawn)] {
		f := &forest{Title: one.Title(), Caption: "The change in score on the same cases, in points. Left of the line is worse.", Notes: one.Notes}
		for _, d := range append([]quality.Difference{one.Overall}, one.Cells...) {
			row := forestRow{Label: d.Where(), Minor: d.Cache != "", Tone: muted, Estimate: d.Change, Aside: story.Plural(d.Pairs, "pair")}
			if d.Pairs > 0 {
				row.Aside = quality.Points(d.Baseline.V) + " → " + quality.Points(d.Candidate.V) + ", " + row.Aside
			}
			if d.Verdict != quality.NoRegression {
				row.Flag = capital(strings.ReplaceAll(string(d.Verdict), "_", " "))
			}
			if d.Verdict == quality.MoreErrors {
				row.Flag += ": " + story.Percent(d.BaselineErrors) + " → " + story.Percent(d.CandidateErrors)
			}
			f.Rows = append(f.Rows, row)
		}
		fitChanges(f)
		page.add(panel{Forest: f})
	}
}

// costEach spreads the known cost over all results, errors too.
func costEach(v *quality.VariantSummary) record.Opt[float64] {
	return record.Opt[float64]{V: v.CostUSD.V / float64(v.Cases), Valid: v.CostUSD.Valid}
}

func variantTable(a *assessment) *table {
	t := &table{
		Title: "Quality against time and cost", Caption: "Times are those of the calls that succeeded.",
		Head: []string{"Variant", "Naive score", "Passed", "Errors", "First answer, p50", "Total, p50", "Total, p95", "Output tokens", "Cost a result"},
	}
	for i, v := range a.Summary.Variants {
		t.Rows = append(t.Rows, tableRow{link{Label: a.Report.Variants[i].Name}, cells(
			estimateText(v.Estimate, quality.Points), story.Count(v.Passed)+" of "+story.Count(v.Cases), story.Count(v.Errors),
			orAbsent(v.FirstAnswer.P50MS, story.Duration), orAbsent(v.Total.P50MS, story.Duration), orAbsent(v.Total.P95MS, story.Duration),
			orAbsent(v.OutputTokens, count), story.Cost(costEach(&v)),
		)})
	}
	return t
}

// effortPanels plot a run that varied the effort.
func effortPanels(s *quality.Summary) []panel {
	if s.Variants[0].Variant.Effort == "" {
		return nil
	}
	byTime := &scatter{Title: "Score against median total time", Format: story.Duration}
	byCost := &scatter{Title: "Score against the cost of a result", Format: story.Dollars}
	for i, name := range s.Names()[:min(len(s.Variants), maxDrawn)] {
		v := &s.Variants[i]
		d := dot{Name: name, Label: v.Variant.Effort, Tone: i, Estimate: v.Estimate}
		byTime.add(d, v.Total.P50MS)
		byCost.add(d, costEach(v))
	}
	return []panel{{Scatter: byTime.laidOut()}, {Scatter: byCost.laidOut()}}
}

func strataForests(variants []*quality.VariantReport) (forests []*forest) {
	for i, v := range variants {
		f := &forest{Title: "By stratum and cache state", Caption: v.Name}
		for _, s := range v.Strata {
			if s.Share == 0 && s.Graded+s.Errors == 0 {
				continue
			}
			f.Rows = append(f.Rows, forestRow{Label: s.Stratum, Aside: story.Percent(s.Share) + " of production", Tone: i, Estimate: s.Estimate})
			for state, c := range []*quality.CellScore{s.Cold, s.Warm} {
				if c != nil {
					label := string([]record.Cache{record.Cold, record.Warm}[state])
					f.Rows = append(f.Rows, forestRow{Label: label, Aside: story.Count(c.Graded) + " graded", Minor: true, Tone: i, Estimate: c.Estimate})
				}
			}
		}
		forests = append(forests, f)
	}
	fitScores(forests...)
	return forests
}

func hourPanels(run *trial.Run, variants []*quality.VariantReport) []panel {
	c := byHour("Score by hour", "Each hour that has results, with all days together.", func(v float64) string { return strings.TrimSuffix(quality.Points(v), ".0") })
	c.Top = 1
	if run.Kind == trial.Sampled {
		c.Title = "Score by the hour served"
	}
	t := &table{Title: "Does quality follow the hour?", Prose: true, Head: []string{"Variant", "Finding"}}
	for i, v := range variants {
		c.Plots = append(c.Plots, plot{Name: v.Name, Form: dots, Tone: i, Values: each(v.Hours, func(h quality.HourScore) float64 { return orGap(h.Score) })})
		t.Rows = append(t.Rows, tableRow{link{Label: v.Name}, cells(v.ByHour.Text)})
	}
	// One hour's score is the headline's.
	if run.Kind != trial.Sampled && !slices.ContainsFunc(variants[0].Hours, func(h quality.HourScore) bool { return h.Graded > 0 && h.Graded < variants[0].Graded }) {
		c = nil
	}
	return []panel{{Chart: c}, {Table: t}}
}

func parityTable(a quality.Aspect) *table {
	return &table{Title: capital(a.Name), Head: []string{"Calls", "Production", "Eval"}, Rows: each(a.Classes, func(c quality.Class) tableRow {
		row := tableRow{link{Label: c.Name}, cells(story.Percent(c.Production), story.Percent(c.Eval))}
		if c.Eval == 0 {
			row.Cells[1] = cell{"None", bad}
		}
		return row
	})}
}
