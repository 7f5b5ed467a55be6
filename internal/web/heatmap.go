package web

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

var metricWords = map[record.Metric]struct{ title, meaning string }{
	record.FirstToken:  {"First token", "until any token, thinking included"},
	record.FirstAnswer: {"First answer", "until the answer begins"},
	record.Total:       {"Total", "until the reply is complete"},
	record.MaxGap:      {"Longest gap", "of the longest pause in a stream"},
	record.TokensPerS:  {"Tokens per second", ""},
}

// A heatmap is one metric, drawn like a calendar: a row for each hour, a column
// for each day, and a last column for all days together.
type heatmap struct {
	Metric         record.Metric
	Title, Caption string
	Simulated      bool
	Why            string // why there is nothing to draw

	Legend   *legend
	Columns  []string
	Rows     [week.Hours][]heatCell
	Extremes string
}

type legend struct {
	Fast, Slow string
	Steps      int
}

type heatCell struct {
	Class                string
	Value, Calls, Failed string // one of which is shown
	When, Detail         string
}

// A painter draws the cells of one heat map.
type painter struct {
	metric record.Metric
	at     week.Percentile // at the metric's slow end
	scale  week.Scale
	unit   float64 // of the figures in cells, in the metric's own
}

func newHeatmap(of *source.Scope, t *tally, m record.Metric, chosen week.Percentile) *heatmap {
	h := &heatmap{Metric: m, Title: metricWords[m].title, Simulated: of.Simulated}
	p := &painter{metric: m, at: chosen.SlowEnd(m), unit: 1}
	if scale, ok := t.Scale(m, p.at); ok {
		p.scale, h.Legend = scale, &legend{p.format(scale.Fast), p.format(scale.Slow), week.Steps}
	} else if h.Why = whyNoSamples(of, t, m); h.Why != "" {
		return h
	}
	switch {
	case m == record.TokensPerS:
		h.Caption = fmt.Sprintf("%s: %d%% of calls streamed at least this fast", p.at, chosen)
	case p.scale.Slow >= 1000:
		p.unit, h.Caption = 1000, fmt.Sprintf("%s, in seconds %s", p.at, metricWords[m].meaning)
	default:
		h.Caption = fmt.Sprintf("%s, in milliseconds %s", p.at, metricWords[m].meaning)
	}

	for day := range week.Days {
		h.Columns = append(h.Columns, week.SlotOf(day, 0).Weekday().String()[:3])
	}
	h.Columns = append(h.Columns, "All")
	busiestSlot, busiestHour := busiest(t.Week[:]), busiest(t.Hours[:])
	for hour := range h.Rows {
		for day := range week.Days {
			slot := week.SlotOf(day, hour)
			h.Rows[hour] = append(h.Rows[hour], p.cell(&t.Week[slot], slot.String(), busiestSlot))
		}
		h.Rows[hour] = append(h.Rows[hour], p.cell(&t.Hours[hour], "All days, "+story.Clock(hour), busiestHour))
	}
	h.Extremes = p.extremes(t.Grid)
	return h
}

// whyNoSamples explains an empty metric. It returns "" if every call failed,
// as the map is then still worth drawing: it shows when.
func whyNoSamples(of *source.Scope, t *tally, m record.Metric) string {
	name := strings.ToLower(metricWords[m].title)
	switch {
	case t.Total.Outcome(record.OK) == 0:
		return ""
	case m != record.Total && of.Operation == record.Embed:
		return "Embeddings arrive whole, so they have no " + name + ". Their total is all that there is to time."
	case m != record.Total && t.streamed == 0 && !slices.Contains(of.Sources, record.Import):
		return "None of these calls was streamed. A plain reply arrives whole, so it has a total but no " + name + ". Ask for a stream to measure it."
	}
	return "No call that succeeded here had its " + name + " measured."
}

func busiest(cells []week.Cell) (calls int64) {
	for i := range cells {
		calls = max(calls, cells[i].Count())
	}
	return calls
}

func (p *painter) format(v float64) string { return story.Value(p.metric, v) }

func (p *painter) cell(c *week.Cell, when string, busiest int64) heatCell {
	calls, failed := c.Count(), c.Errors()
	if calls == 0 {
		return heatCell{Class: "empty", When: when, Detail: "No calls."}
	}
	cell := heatCell{
		Class: fmt.Sprintf("bar v%.0f", math.Ceil(10*float64(calls)/float64(busiest))),
		Value: absent, Calls: shortCount(calls), Failed: percent(failed, calls),
		When: when, Detail: "No sample.\n",
	}
	if v, ok := c.Value(p.metric, p.at).Get(); ok {
		cell.Class += fmt.Sprintf(" c%d", p.scale.Step(v))
		cell.Value = short(v / p.unit)
		cell.Detail = fmt.Sprintf("%s %s.\n", p.at, p.format(v))
		if c.Thin(p.metric, p.at) {
			cell.Class += " thin"
			cell.Detail += "Thin: only " + story.Plural(c.Samples(p.metric), "sample") + ".\n"
		}
	}
	switch share := float64(failed) / float64(calls); {
	case share >= 0.05:
		cell.Class += " failing"
	case share >= 0.01:
		cell.Class += " flawed"
	}
	cell.Detail += story.Plural(calls, "call") + counts(c) + "."
	return cell
}

// counts lists the calls of c that gave no sample, after a comma.
func counts(c *week.Cell) (text string) {
	if n := c.Errors(); n > 0 {
		text += ", " + story.Count(n) + " failed"
	}
	if n := c.Timeouts(); n > 0 {
		text += " (" + story.Count(n) + " timed out)"
	}
	if n := c.Abandoned(); n > 0 {
		text += ", " + story.Count(n) + " abandoned"
	}
	if n := c.Outcome(record.Deadline); n > 0 {
		text += " (" + story.Count(n) + " for a deadline)"
	}
	return text
}

// extremes names the slowest and fastest hours among those that are not thin.
func (p *painter) extremes(g *week.Grid) string {
	var low, high week.Slot
	lowest, highest, solid := math.Inf(1), math.Inf(-1), 0
	for slot := range week.Slot(week.Slots) {
		if c := &g.Week[slot]; !c.Thin(p.metric, p.at) {
			v := c.Value(p.metric, p.at).V
			solid++
			if v < lowest {
				low, lowest = slot, v
			}
			if v > highest {
				high, highest = slot, v
			}
		}
	}
	switch {
	case g.Total.Samples(p.metric) == 0:
		return "No call succeeded, so there is nothing to time."
	case solid < 2:
		return fmt.Sprintf("Too few samples to compare hours: %s needs %d in each.", p.at, p.at.MinSamples())
	case p.metric == record.TokensPerS:
		low, lowest, high, highest = high, highest, low, lowest
	}
	return fmt.Sprintf("Slowest: %s, %s. Fastest: %s, %s.", high, p.format(highest), low, p.format(lowest))
}
