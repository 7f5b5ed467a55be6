package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/hourgate/hourgate/internal/config"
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
	q.usualRange = a.usualRange
	if a.usualRange != nil && q.filter.Since.IsZero() {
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
	a.draw(q, page, result)
	if sel.Scope.Sampled {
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
