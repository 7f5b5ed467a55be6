package cli

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/hourgate/hourgate/internal/insight/report"
	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// A step is told by a bar's height. Colour only repeats that, from blue to
// orange, which the colour-blind can tell apart and which show on dark and light.
var (
	stepBars    = [week.Steps]string{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}
	stepColours = [week.Steps]string{"#2f6fb5", "#4587c4", "#6b9fcb", "#96a9b4", "#c2a878", "#dd9a3f", "#e57f1e", "#e05a00"}
)

const thinMark = "·"

// barOf returns the bar whose height is nearest to a share from 0 to 1.
func barOf(share float64) string { return stepBars[int(share*(week.Steps-1)+0.5)] }

func stepBar(step, width int) string {
	return lipgloss.NewStyle().Foreground(lipgloss.Color(stepColours[step])).Render(strings.Repeat(stepBars[step], width))
}

// weekText draws the median of each hour of the week, and below it what belongs
// to each hour of the day. It is "" if no call has a time.
func weekText(s *report.Series, zone string) string {
	if s.Untimed == s.Requests {
		return ""
	}
	var text strings.Builder
	text.WriteString(hourRow("", func(h int) string { return faint.Render(fmt.Sprintf("%02d", h)) }))
	key := "Hours are in " + zone + "."
	if scale, ok := s.Grid.Scale(s.Metric, week.P50); ok {
		cell := func(c *week.Cell) string {
			switch v := c.Value(s.Metric, week.P50); {
			case !v.Valid:
				return "  "
			case c.Thin(s.Metric, week.P50):
				return stepBar(scale.Step(v.V), 1) + faint.Render(thinMark)
			default:
				return stepBar(scale.Step(v.V), 2)
			}
		}
		for day := range week.Days {
			label := week.SlotOf(day, 0).Weekday().String()[:3]
			text.WriteString(hourRow(label, func(h int) string { return cell(&s.Grid.Week[week.SlotOf(day, h)]) }))
		}
		text.WriteString(hourRow("All", func(h int) string { return cell(&s.Grid.Hours[h]) }))
		key = weekKey(s, scale) + "\n" + key
	}
	if s.Verdict == rhythm.DailyRhythm {
		text.WriteString(shapeRow(s))
		key += " Rhythm is the usual day without mix and trend."
	}
	if s.Errors > 0 {
		text.WriteString(hourRow("Failed%", func(h int) string { return wholePercent(s.ErrorRate[h]) }))
	}
	if s.Timeouts > 0 {
		text.WriteString(hourRow("Timeout%", func(h int) string { return wholePercent(s.TimeoutRate[h]) }))
	}
	return text.String() + key + "\n"
}

func hourRow(label string, cell func(hour int) string) string {
	row := []string{fmt.Sprintf("%-8s", label)}
	for h := range week.Hours {
		row = append(row, cell(h))
	}
	return strings.TrimRight(strings.Join(row, " "), " ") + "\n"
}

func weekKey(s *report.Series, scale week.Scale) string {
	var bars strings.Builder
	for step := range week.Steps {
		bars.WriteString(stepBar(step, 1))
	}
	key := "Medians: " + story.Value(s.Metric, scale.Fast) + " " + bars.String() + " " + story.Value(s.Metric, scale.Slow)
	thin := func(c week.Cell) bool { return c.Samples(s.Metric) > 0 && c.Thin(s.Metric, week.P50) }
	if slices.ContainsFunc(s.Grid.Week[:], thin) {
		key += fmt.Sprintf("   %s under %d samples", thinMark, week.P50.MinSamples())
	}
	return key
}

// shapeRow spans all the steps, from the trough to the peak.
func shapeRow(s *report.Series) string {
	scale := week.Scale{Fast: s.Shape[s.TroughHour.V].Factor, Slow: s.Shape[s.PeakHour.V].Factor}
	return hourRow("Rhythm", func(h int) string {
		if s.Shape[h] == nil {
			return "  "
		}
		return stepBar(scale.Step(s.Shape[h].Factor), 2)
	})
}

// wholePercent writes a share in two places, so all is 99.
func wholePercent(share record.Opt[float64]) string {
	switch {
	case !share.Valid:
		return "  "
	case share.V > 0 && share.V < 0.01:
		return "<1"
	case share.V >= 0.995:
		return "99"
	}
	return fmt.Sprintf("%2.0f", 100*share.V)
}
