package web

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// An analysis is what the command of its name prints, as a page and as JSON.
type analysis[R any] struct {
	name, heading string
	params        []string        // beside the filters
	metrics       []record.Metric // to switch between; the first is the default
	usualRange    *option         // if it is not six weeks
	callsOptional bool            // it has something to show of a store with no calls
	run           func(*server, *query, *selection) (R, error)
	draw          func(*query, *sheet, R)
}

func (a analysis[R]) serve(s *server, mux *http.ServeMux) {
	params := slices.Concat(filterParams, a.params)
	if a.metrics != nil {
		params = append(params, "metric")
	}
	serveJSON(s, mux, "/api/v1/"+a.name, func(q *query) (R, error) {
		_, result, err := a.result(s, q)
		return result, err
	}, params...)
	mux.Handle("/"+a.name, s.page(func(q *query) (*view, error) { return a.page(s, q) }, append(slices.Clip(params), "show")...))
}

func (a analysis[R]) result(s *server, q *query) (sel *selection, result R, err error) {
	if q.values.Has("metric") && (len(q.metrics) != 1 || !slices.Contains(a.metrics, q.metrics[0])) {
		return nil, result, badParam("metric", "metric must be %s.", listOf(a.metrics, "or"))
	}
	if q.usualRange = a.usualRange; a.usualRange != nil && q.filter.Since.IsZero() {
		span, _ := config.ParseDuration(a.usualRange.Value) // our own
		q.filter.Since = cmp.Or(q.filter.Until, q.now).Add(-span)
	}
	done, err := s.awaitTurn(q)
	if err != nil {
		return nil, result, err
	}
	defer done()
	if sel, err = s.selectCalls(q); err == nil {
		result, err = a.run(s, q, sel)
	}
	return sel, result, err
}

// awaitTurn lets one analysis run at a time, so that a few open tabs cannot take every processor from the gateway.
func (s *server) awaitTurn(q *query) (done func(), _ error) {
	select {
	case s.analysing <- struct{}{}:
		return func() { <-s.analysing }, nil
	case <-q.context().Done():
		return nil, q.context().Err()
	}
}

func (a analysis[R]) page(s *server, q *query) (*view, error) {
	sel, result, err := a.result(s, q)
	if err != nil {
		return nil, err
	}
	if len(sel.series) == 0 && !a.callsOptional {
		if first, err := s.ifStoreIsEmpty(q); first != nil || err != nil {
			return &view{"overview", a.heading, &overview{FirstRequest: first}}, err
		}
	}
	page := &sheet{Lead: s.newLead(q, sel, a.heading)}
	if a.metrics != nil {
		metrics := switcher{Label: "Metric"}
		for i, m := range a.metrics {
			current := q.metric() == m || i == 0 && q.metric() == ""
			metrics.Links = append(metrics.Links, link{metricWords[m].title, q.linkWith("metric", string(m)), current})
		}
		page.Lead.Switches = []switcher{metrics}
	}
	page.Lead.JSON = "/api/v1" + q.linkWith("show", "")
	if a.draw(q, page, result); sel.Scope.Sampled {
		page.Note += " There are too many records to read, so a weighted sample of each quarter-hour stands for them."
	}
	return &view{"sheet", a.heading, page}, nil
}

// metric returns the one metric of an analysis, or "" for its default.
func (q *query) metric() record.Metric { return record.Metric(q.values.Get("metric")) }

// choose returns a row for each item, with a link that shows it in full, and the
// one that is shown: the first, unless the reader chose another.
func choose[T any](q *query, items []T, name func(T) string, cells func(T) []cell) (rows []tableRow, shown T) {
	at := max(0, slices.IndexFunc(items, func(item T) bool { return name(item) == q.values.Get("show") }))
	for i, item := range items {
		rows = append(rows, tableRow{link{name(item), q.linkWith("show", name(item)), i == at}, cells(item)})
	}
	if len(items) == 1 {
		rows = nil
	}
	return rows, items[at]
}

const absent = "–"

// orAbsent formats a figure that may be null.
func orAbsent[T any](v record.Opt[T], format func(T) string) string {
	if !v.Valid {
		return absent
	}
	return format(v.V)
}

func count(v float64) string { return story.Count(int64(math.Round(v))) }

// byHour returns a chart over the hours of a day.
func byHour(title, caption string, format func(float64) string, plots ...plot) *chart {
	c := &chart{Title: title, Caption: caption, Format: format, Plots: plots, Ticks: make([]string, week.Hours)}
	for hour := range week.Hours {
		if c.Points = append(c.Points, story.Clock(hour)); hour%3 == 0 {
			c.Ticks[hour] = story.Clock(hour)
		}
	}
	return c
}

// bySlot returns a chart over the hours of a week.
func bySlot(title, caption string, format func(float64) string, plots ...plot) *chart {
	c := &chart{Title: title, Caption: caption, Format: format, Plots: plots, Ticks: make([]string, week.Slots), Sparse: true}
	for slot := range week.Slot(week.Slots) {
		if c.Points = append(c.Points, slot.String()); slot.Hour() == 12 {
			c.Ticks[slot] = slot.Weekday().String()[:3]
		}
	}
	return c
}

// overTime returns a chart over times that are evenly spaced.
func overTime(title, caption string, times []time.Time, zone *time.Location, format func(float64) string, plots ...plot) *chart {
	c := &chart{Title: title, Caption: caption, Format: format, Plots: plots}
	c.Points = each(times, func(t time.Time) string { return t.In(zone).Format("Mon 2 Jan 15:04") })
	c.Ticks = roundTicks(times, zone)
	return c
}

const mostTicks = 6

// roundTicks labels the times at which a round hour or a day begins, on the zone's clocks.
func roundTicks(times []time.Time, zone *time.Location) []string {
	const day = 24 * time.Hour
	ticks := make([]string, len(times))
	if len(times) == 0 {
		return ticks
	}
	least := times[len(times)-1].Sub(times[0]) / mostTicks
	every, layout := least.Truncate(day)+day, "2 Jan"
	short := []time.Duration{15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour}
	if i := slices.IndexFunc(short, func(d time.Duration) bool { return d > least }); i >= 0 {
		every, layout = short[i], "Mon 15:04"
	}
	period := func(t time.Time) int64 {
		_, offset := t.In(zone).Zone()
		return (t.Unix() + int64(offset)) / int64(every.Seconds())
	}
	last := period(times[0].Add(-time.Second))
	for i, t := range times[:len(times)-len(times)/20] { // a label at the very end would overhang
		if p := period(t); p > last || len(times) == 1 {
			ticks[i], last = t.In(zone).Format(layout), p
		}
	}
	return ticks
}

// someOf blanks all but a few labels, evenly spaced and away from the ends.
func someOf(labels []string) []string {
	every := (len(labels) + mostTicks - 1) / mostTicks
	for i := range labels {
		if i%every != every/2 {
			labels[i] = ""
		}
	}
	return labels
}
