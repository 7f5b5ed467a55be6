package web

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/jobs/agenda"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

var jobStatuses = []jobs.Status{jobs.Waiting, jobs.Running, jobs.Done, jobs.Failed, jobs.Cancelled}

type jobsResult struct {
	Jobs []*jobs.View       `json:"jobs"`
	Next record.Opt[string] `json:"next"` // the "before" of the next page
}

func (s *server) listedJobs(q *query) (*jobsResult, error) {
	var status jobs.Status
	jq := store.JobQuery{Set: q.values.Get("set"), Owner: record.Opt[string]{V: q.values.Get("key"), Valid: q.values.Has("key")}, Limit: q.limit + 1}
	if err := cmp.Or(read(q, "status", &status, oneOf(jobStatuses)), read(q, "lane", &jq.Lane, oneOf(record.Lanes))); err != nil {
		return nil, err
	}
	jq.States = status.States()
	if q.before != "" {
		last, err := s.Store.JobWithoutBodies(q.context(), q.before)
		if errors.Is(err, store.ErrNoJob) {
			return nil, badParam("before", "before must be the id of a stored job; %.60q is not, or has expired.", q.before)
		} else if err != nil {
			return nil, err
		}
		jq.After = last.Seq
	}
	found, err := s.Store.LatestJobs(q.context(), jq)
	result := &jobsResult{Jobs: each(found[:min(len(found), q.limit)], jobs.ViewOf)}
	if len(found) > q.limit {
		result.Next = record.Some(found[q.limit-1].ID)
	}
	return result, err
}

type jobListView struct {
	Zone                      string
	Filters                   *filterForm
	List                      *table
	Plan, Newest, Older, JSON string
}

func (s *server) jobListPage(q *query) (*view, error) {
	r, err := s.listedJobs(q)
	if err != nil {
		return nil, err
	}
	v := &jobListView{
		Zone: zoneName(q.zone, q.now), List: jobTable(q, "Newest first", r.Jobs),
		Filters: newFilterForm(q,
			menuOf("status", "Status", "Any", jobStatuses, verbatim), menuOf("lane", "Lane", "Any", record.Lanes, agenda.LaneName), s.timeMenus(q, "")[1]),
		Plan: q.linkInZone("/jobs"), JSON: buildLink("/api/v1/jobs", maps.Clone(q.values)),
	}
	v.Filters.ask(q, field{"key", "Key's name", "any"}, field{"set", "Set's id", "any"})
	if q.before != "" {
		v.Newest = q.linkWith("before", "")
	}
	if r.Next.Valid {
		v.Older = q.linkWith("before", r.Next.V)
	}
	return &view{"joblist", "All jobs", v}, nil
}

// jobTable returns nil if there are no jobs.
func jobTable(q *query, title string, all []*jobs.View) *table {
	if len(all) == 0 {
		return nil
	}
	when := func(t time.Time) string { return t.In(q.zone).Format("2 Jan 15:04") }
	return &table{Title: title, Prose: true, Head: []string{"Made", "Status", "Model", "Lane", "Planned", "Due", "Reason"},
		Rows: each(all, func(j *jobs.View) tableRow {
			made := link{Label: j.CreatedAt.In(q.zone).Format("2 Jan 15:04:05"), URL: q.linkInZone(jobPath(j.ID))}
			model := clip(cmp.Or(j.Target.V, j.Model))
			return tableRow{made, append([]cell{statusCell(j)},
				cells(model, agenda.LaneName(record.Lane(j.Lane.V)), orAbsent(j.PlannedAt, when), orAbsent(j.Due, when), cmp.Or(j.Error.V, j.Reason))...)}
		})}
}

func statusCell(j *jobs.View) cell {
	c := cell{capital(string(j.Status)), neutral}
	switch {
	case j.Status == jobs.Failed:
		c.Mood = bad
	case j.Late.V:
		c.Text, c.Mood = c.Text+", late", bad
	case j.Status == jobs.Done:
		c.Mood = good
	}
	return c
}

func jobPath(id string) string { return "/jobs/" + url.PathEscape(id) }

// namedJob returns the job that the path names.
func (s *server) namedJob(q *query) (*jobs.View, error) {
	id := q.request.PathValue("id")
	j, err := s.Store.JobWithoutBodies(q.context(), id)
	if errors.Is(err, store.ErrNoJob) {
		return nil, &problem{status: http.StatusNotFound, Message: fmt.Sprintf("No job has the id %.80q. A job that has ended stays as long as records do.", id)}
	} else if err != nil {
		return nil, err
	}
	return jobs.ViewOf(j), nil
}

type jobView struct {
	*jobs.View
	State    cell
	Headline string
	Story    []string
	Links    []link
	Sections []story.Section
}

func (s *server) jobPage(q *query) (*view, error) {
	j, err := s.namedJob(q)
	if err != nil {
		return nil, err
	}
	v := &jobView{View: j, State: statusCell(j), Headline: "A job with no plan yet", Sections: jobFacts(j, q.zone)}
	if j.Lane.Valid {
		v.Headline = "A job in the lane “" + agenda.LaneName(record.Lane(j.Lane.V)) + "”"
	}
	for _, said := range [][2]string{{"Why: ", j.Reason}, {"Its last setback: ", j.Setback.V}, {"It failed: ", j.Error.V}} {
		if said[1] != "" {
			v.Story = append(v.Story, said[0]+said[1]+".")
		}
	}
	if j.RequestID.Valid {
		v.Links = append(v.Links, link{Label: "Its call's record", URL: q.linkInZone(requestPath(j.RequestID.V))})
	}
	if j.Set.Valid {
		v.Links = append(v.Links, link{Label: "The jobs of its set", URL: q.linkInZone("/jobs/all", "set", j.Set.V)})
	}
	v.Links = append(v.Links, link{Label: "This job as JSON", URL: "/api/v1" + jobPath(j.ID)})
	return &view{"job", "Job " + j.ID, v}, nil
}

func jobFacts(j *jobs.View, zone *time.Location) []story.Section {
	section := func(title string, facts ...story.Fact) story.Section {
		s := story.Section{Title: title}
		for _, f := range facts {
			if f.Value != absent {
				s.Facts = append(s.Facts, f)
			}
		}
		return s
	}
	at := func(name string, t record.Opt[time.Time]) story.Fact {
		return story.Fact{Name: name, Value: orAbsent(t, func(t time.Time) string { return t.In(zone).Format("Mon 2 Jan 2006, 15:04:05 MST") })}
	}
	text := func(name string, v record.Opt[string]) story.Fact {
		return story.Fact{Name: name, Value: orAbsent(v, verbatim)}
	}
	cost := func(name string, usd record.Opt[float64]) story.Fact {
		if !usd.Valid && j.Status != jobs.Done {
			return story.Fact{Value: absent}
		}
		return story.Fact{Name: name, Value: story.Cost(usd), Missing: !usd.Valid}
	}
	return []story.Section{
		section("Times", at("Event", j.EventTime), at("Made", record.Some(j.CreatedAt)),
			at("Planned", j.PlannedAt), at("Last started", j.StartedAt), at("Ended", j.EndedAt), at("Due", j.Due)),
		section("Request", text("Model", record.Some(j.Model)), text("Target", j.Target), text("Tier", j.Tier),
			text("Key", j.Key), text("Custom id", j.CustomID), text("Order key", j.OrderKey), text("Commit stamp", record.Some(j.Commit.String()))),
		section("Result", story.Fact{Name: "Tries", Value: story.Count(j.Tries)}, story.Fact{Name: "Repeats", Value: story.Count(j.Repeats)},
			story.Fact{Name: "HTTP status", Value: orAbsent(j.ResponseStatus, strconv.Itoa)},
			cost("Cost", j.CostUSD), cost("Cost at once", j.AtOnceUSD)),
	}
}
