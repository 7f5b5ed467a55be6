package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/hourgate/hourgate/internal/insight/explain"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

type requestView struct {
	Record             *record.Record
	Story              story.Story
	When, Target, JSON string
	Job                string // the address of its job, if it has one
	Badges             []string
	Standing           *sheet // against its hour and its peers

	// All tracks share one axis.
	Phases   []phaseRow
	Attempts []attemptRow
	Ticks    []float64
}

type phaseRow struct {
	story.Phase
	Track track
}

type attemptRow struct {
	story.Attempt
	Track track
}

// named returns the record that the path names.
func (s *server) named(q *query) (*record.Record, error) {
	id := q.request.PathValue("id")
	r, err := s.Store.Record(q.context(), id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, &problem{status: http.StatusNotFound, Message: fmt.Sprintf(
			"No request has the id %.80q. A record appears within a second of its call's end, and stays until it expires.", id)}
	}
	return r, err
}

func (s *server) requestPage(q *query) (*view, error) {
	r, err := s.named(q)
	if err != nil {
		return nil, err
	}
	v := &requestView{
		Record: r, Story: story.Of(r), Target: targetOf(r), Badges: badges(r), Standing: new(sheet),
		When: r.At.In(q.zone).Format("Mon 2 Jan 2006, 15:04:05.000 MST"),
		JSON: "/api/v1/requests/" + url.PathEscape(r.ID),
	}
	if r.Job != "" {
		v.Job = q.linkInZone(jobPath(r.Job))
	}
	standing, err := explain.Request(q.context(), s.Store, r, q.zone)
	if err != nil {
		return nil, err
	}
	v.Standing.add(panel{Finding: &finding{Headline: standing.Headline, Sentences: standing.Sentences}})
	v.Standing.add(panel{Causes: newCauses("Against a typical call", standing.Causes, standing.Differs())})
	all := slices.Clone(v.Story.Phases)
	for _, a := range v.Story.Attempts {
		all = append(all, a.Phases...)
	}
	axis := spanOf(all)
	if axis.length() > 0 || len(r.Attempts) > 1 { // a batch's answer has no times to draw
		v.Ticks = []float64{axis.from, axis.from + axis.length()/2, axis.to}
	}
	for _, p := range v.Story.Phases {
		v.Phases = append(v.Phases, phaseRow{p, axis.draw(p)})
	}
	for _, a := range v.Story.Attempts {
		v.Attempts = append(v.Attempts, attemptRow{a, axis.draw(a.Phases...)})
	}
	return &view{"request", "Request " + r.ID, v}, nil
}

// requestPath returns the address of a call's page.
func requestPath(id string) string { return "/requests/" + url.PathEscape(id) }
