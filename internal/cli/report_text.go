package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/hourgate/hourgate/internal/insight/report"
	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	reportListed    = 30 // series in the table, besides those with a rhythm
	reportDetailed  = 3
	reportNameWidth = 34
)

func reportText(r *report.Result) string {
	var text strings.Builder
	if r.Simulated {
		text.WriteString("These calls are simulated.\n\n")
	}
	if len(r.Series) != 1 {
		text.WriteString(reportBold(r.Summary))
	}
	for _, note := range r.Notes {
		text.WriteString(reportWrap("", note))
	}
	if len(r.Series) > 1 {
		text.WriteString("\n" + reportTable(r))
	}
	shown := worthDetail(r.Series)
	for _, s := range shown {
		if text.Len() > 0 && !strings.HasSuffix(text.String(), "\n\n") {
			text.WriteByte('\n')
		}
		text.WriteString(seriesText(s, r.Timezone))
	}
	if i := slices.IndexFunc(r.Series, func(s *report.Series) bool { return !slices.Contains(shown, s) }); i >= 0 && r.Series[i].Model != "" {
		fmt.Fprintf(&text, "\nTo see another series in full, add its name: --model %s\n", printable(shellQuote(r.Series[i].Model)))
	}
	return text.String()
}

// worthDetail returns all of a few series. Of many it returns those whose rhythm
// costs most, or else the one with the worst incident, or the busiest with any value.
func worthDetail(all []*report.Series) []*report.Series {
	if len(all) <= reportDetailed {
		return all
	}
	rhythmic := slices.DeleteFunc(slices.Clone(all), func(s *report.Series) bool { return s.Verdict != rhythm.DailyRhythm })
	if len(rhythmic) > 0 {
		cost := func(s *report.Series) float64 { return float64(s.Samples) * math.Log(s.Interval.Low) }
		slices.SortStableFunc(rhythmic, func(a, b *report.Series) int { return cmp.Compare(cost(b), cost(a)) })
		return rhythmic[:min(len(rhythmic), reportDetailed)]
	}
	worst := func(s *report.Series) float64 {
		factor := float64(min(s.Samples, 1))
		for _, i := range s.Incidents {
			factor = max(factor, i.Factor)
		}
		return factor
	}
	return []*report.Series{slices.MaxFunc(all, func(a, b *report.Series) int { return cmp.Compare(worst(a), worst(b)) })}
}

func reportTable(r *report.Result) string {
	first := r.Series[0].Metric
	mixed := slices.ContainsFunc(r.Series, func(s *report.Series) bool { return s.Metric != first && s.Samples > 0 })
	if mixed {
		first = record.FirstToken
	}
	rows, unlisted := [][]string{figuresHeading("SERIES", first)}, 0
	for i, s := range r.Series {
		if i >= reportListed && s.Verdict != rhythm.DailyRhythm {
			unlisted++
			continue
		}
		name := printable(s.Name())
		if excess := ansi.StringWidth(name) - reportNameWidth; excess > 0 {
			name = ansi.TruncateLeft(name, excess+1, "…")
		}
		if s.Metric != first && s.Samples > 0 {
			name += " *"
		}
		rows = append(rows, figuresRow(name, s.Metric, &s.Summary, s.Finding))
	}
	key := fmt.Sprintf("Figures are %s. Hours are in %s.", report.MetricName(first), r.Timezone)
	if mixed {
		key += " * Total time."
	}
	if unlisted > 0 {
		key += fmt.Sprintf(" --json lists %d more.", unlisted)
	}
	return table(rows) + reportWrap("", key)
}

func figuresHeading(what string, m record.Metric) []string {
	return []string{what, "CALLS", "FAILED", "P50", strings.ToUpper(week.P95.SlowEnd(m).String()), "RHYTHM"}
}

func figuresRow(name string, m record.Metric, s *week.Summary, f *rhythm.Finding) []string {
	figure := func(v record.Opt[float64]) string {
		if !v.Valid {
			return absent
		}
		return strings.TrimSuffix(story.Value(m, v.V), " tokens/s")
	}
	verdict := "too little data"
	switch {
	case f.Verdict == rhythm.DailyRhythm:
		verdict = fmt.Sprintf("%s, peak %s", report.Times(f.PeakToTrough.V), story.Clock(f.PeakHour.V))
	case f.Verdict == rhythm.NoRhythm && f.Reason == rhythm.OneOfMany:
		verdict = "not proven"
	case f.Verdict == rhythm.NoRhythm:
		verdict = "none above " + report.Times(f.Below.V)
	}
	median, slow := s.Percentiles()
	return []string{name, story.Count(s.Requests), report.Percent(s.Errors, s.Requests), figure(median), figure(slow), verdict}
}

func seriesText(s *report.Series, zone string) string {
	var text strings.Builder
	text.WriteString(reportBold(s.Name() + ": " + report.MetricName(s.Metric)))
	text.WriteString(reportWrap("", s.Headline))
	text.WriteString("\n" + seriesFigures(s) + "\n")
	if heatMap := weekText(s, zone); heatMap != "" {
		text.WriteString("\n" + heatMap)
	}
	if len(s.Regions) > 1 {
		rows := [][]string{figuresHeading("REGION", s.Metric)}
		for _, r := range s.Regions {
			rows = append(rows, figuresRow(cmp.Or(r.Region, absent), s.Metric, &r.Summary, r.Finding))
		}
		text.WriteString("\n" + table(rows))
	}
	if len(s.Findings) > 0 {
		text.WriteByte('\n')
	}
	for _, finding := range s.Findings {
		text.WriteString(reportWrap("- ", finding))
	}
	return text.String()
}

func seriesFigures(s *report.Series) string {
	parts := []string{story.Plural(s.Requests, "call"), story.Count(s.Errors) + " failed"}
	for _, p := range week.Percentiles {
		p = p.SlowEnd(s.Metric)
		if v := s.Grid.Total.Value(s.Metric, p); v.Valid {
			part := p.String() + " " + story.Value(s.Metric, v.V)
			if s.Grid.Total.Thin(s.Metric, p) {
				part += " (thin)"
			}
			parts = append(parts, part)
		}
	}
	if len(s.Regions) == 1 {
		parts = append(parts, "region "+printable(s.Regions[0].Region))
	}
	return strings.Join(parts, " · ")
}
