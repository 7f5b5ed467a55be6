package web

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store"
)

type requestsView struct {
	FirstRequest *firstRequest // if set, all that there is to show

	Zone                string
	Filters             *filterForm
	List                *requestList
	Newest, Older, JSON string
}

type requestList struct {
	Rows     []requestRow
	SpanMS   float64           // the length of a timeline
	Kinds    []story.PhaseKind // those that appear, for the legend
	Squeezed bool
}

type requestRow struct {
	URL, When     string
	Route, Target string
	Badges        []string
	Simulated     bool
	Outcome       record.Outcome
	Figures       []figure
	Track         track
	Squeezed      bool // it is longer than the list's span
}

func (s *server) requestsPage(q *query) (*view, error) {
	records, next, err := s.listed(q)
	if err != nil {
		return nil, err
	}
	// The menus offer what six weeks have seen, however long the range.
	series, err := s.Store.Series(q.context(), cmp.Or(q.filter.Until, q.now).Add(-defaultRange), q.filter.Until)
	if err != nil {
		return nil, err
	}
	v := &requestsView{
		Zone: zoneName(q.zone, q.now),
		Filters: newFilterForm(q, slices.Concat(
			targetMenus(series), []menu{outcomeMenu()}, populationMenus(q, series, sourceMenu("All"), "All"), s.timeMenus(q, "All"),
		)...),
		List: newRequestList(q, records),
		JSON: buildLink("/api/v1/requests", maps.Clone(q.values)),
	}
	if q.before != "" {
		v.Newest = q.linkWith("before", "")
	}
	if next != "" {
		v.Older = q.linkWith("before", next)
	}
	if len(records) == 0 {
		if v.FirstRequest, err = s.ifStoreIsEmpty(q); err != nil {
			return nil, err
		}
	}
	return &view{"requests", "Requests", v}, nil
}

// listed returns the page of records that q asks for.
func (s *server) listed(q *query) (records []*record.Record, next string, _ error) {
	return s.newest(q, store.RecordQuery{Filter: q.filter, Outcome: q.outcome}, q.limit)
}

// newest returns up to limit records, newest first, from after the one that
// q.before names. If there are more, next is the id of the last.
func (s *server) newest(q *query, rq store.RecordQuery, limit int) (records []*record.Record, next string, _ error) {
	rq.NewestFirst, rq.Limit = true, limit+1
	// Records can share a time, so a page resumes at the time of the last one
	// shown, and passes over those of that time until it has met it.
	var last *record.Record
	if q.before != "" {
		var err error
		if last, err = s.Store.Record(q.context(), q.before); errors.Is(err, store.ErrNotFound) {
			return nil, "", badParam("before", "before must be the id of a stored request; %.60q is not, or has expired.", q.before)
		} else if err != nil {
			return nil, "", err
		}
		if resume := last.At.Add(time.Microsecond); rq.Until.IsZero() || resume.Before(rq.Until) {
			rq.Until = resume
		}
		rq.Limit = 0
	}
	for r, err := range s.Store.Records(q.context(), rq) {
		switch {
		case err != nil:
			return nil, "", err
		case last != nil && r.ID == last.ID:
			last = nil
		case last != nil && r.At.Equal(last.At):
		case len(records) == limit:
			return records, records[limit-1].ID, nil
		default:
			records = append(records, r)
		}
	}
	return records, "", nil
}

// newRequestList returns nil if there are no records.
func newRequestList(q *query, records []*record.Record) *requestList {
	if len(records) == 0 {
		return nil
	}
	phases, lengths := make([][]story.Phase, len(records)), make([]float64, len(records))
	for i, r := range records {
		phases[i] = story.Phases(r)
		lengths[i] = spanOf(phases[i]).length()
	}
	list := &requestList{SpanMS: sharedLength(lengths)}
	for i, r := range records {
		own := spanOf(phases[i])
		row := newRequestRow(q, r)
		row.Track = span{own.from, max(own.to, own.from+list.SpanMS)}.draw(phases[i]...)
		row.Squeezed = lengths[i] > list.SpanMS
		list.Rows, list.Squeezed = append(list.Rows, row), list.Squeezed || row.Squeezed
	}
	all := slices.Concat(phases...)
	for _, kind := range story.PhaseKinds {
		if slices.ContainsFunc(all, func(p story.Phase) bool { return p.Kind == kind }) {
			list.Kinds = append(list.Kinds, kind)
		}
	}
	return list
}

func newRequestRow(q *query, r *record.Record) requestRow {
	at, layout := r.At.In(q.zone), "2 Jan 15:04:05"
	if at.Year() != q.now.In(q.zone).Year() {
		layout = "2 Jan 2006 15:04"
	}
	return requestRow{
		URL:   q.linkInZone(requestPath(r.ID)),
		When:  at.Format(layout),
		Route: clip(r.Route), Target: clip(targetOf(r)), Badges: badges(r), Simulated: r.Simulated, Outcome: r.Outcome,
		Figures: []figure{
			{Name: "First answer", Value: story.Measured(r.FirstAnswerMS), Missing: !r.FirstAnswerMS.Valid},
			{Name: "Total", Value: story.Measured(r.TotalMS), Missing: !r.TotalMS.Valid},
			{Name: "Cost", Value: story.Cost(r.CostUSD), Missing: !r.CostUSD.Valid},
		},
	}
}

// clip keeps one client's absurd name from filling a list.
func clip(name string) string {
	if label := rollup.Label(name); label != name {
		return label + "…"
	}
	return name
}

func targetOf(r *record.Record) string { return cmp.Or(r.Target(), r.RequestedModel, "no model named") }

// badges say what sets a call apart from the usual live generation.
func badges(r *record.Record) (words []string) {
	if r.Source != record.Live && r.Source != "" {
		words = append(words, string(r.Source))
	}
	if r.Operation != record.Generate && r.Operation != "" {
		words = append(words, operationName(r.Operation))
	}
	if r.Choice == record.Degraded {
		words = append(words, "degraded")
	}
	if r.Outcome == record.OK && r.Punctuality() == record.Missed {
		words = append(words, "late")
	}
	if n := len(r.Attempts); n > 1 {
		words = append(words, story.Plural(n, "attempt"))
	}
	return words
}
