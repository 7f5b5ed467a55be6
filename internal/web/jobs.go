package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/jobs/agenda"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

func (s *server) serveJobs(mux *http.ServeMux) {
	planParams, listParams := []string{"since", "until", "tz"}, []string{"status", "lane", "key", "set", "before", "limit", "tz"}
	mux.Handle("/jobs", s.page(s.jobsPage, planParams...))
	mux.Handle("/jobs/all", s.page(s.jobListPage, listParams...))
	mux.Handle("/jobs/{id}", s.page(s.jobPage, "tz"))
	serveJSON(s, mux, "/api/v1/jobs/plan", s.agenda, planParams...)
	serveJSON(s, mux, "/api/v1/jobs", s.listedJobs, listParams...)
	serveJSON(s, mux, "/api/v1/jobs/{id}", s.namedJob)
}

func (s *server) agenda(q *query) (*agenda.Result, error) {
	until := cmp.Or(q.filter.Until, q.now.Add(time.Nanosecond))
	since := cmp.Or(q.filter.Since, until.Add(-agenda.DefaultRange))
	if !since.Before(until) {
		return nil, badParam("since", "since must be in the past.")
	}
	done, err := s.awaitTurn(q)
	if err != nil {
		return nil, err
	}
	defer done()
	return agenda.Run(q.context(), s.Store, agenda.Options{Config: s.Config, Now: q.now, Zone: q.zone, Since: since, Until: until})
}

type jobsView struct {
	FirstJob string // a curl line; if set, all that there is to show

	Lead       *lead
	Now        *sheet
	Plans      []*planDrawing
	Batches    *sheet
	Range      string
	Savings    []savingsView
	Sets       []setRow
	Latest     *table
	More, JSON string
}

type savingsView struct {
	Simulated bool
	Figures   []figure
	Table     *table
}

type setRow struct {
	link
	*jobs.SetView
	About, Words string
	Bars         []shareBar
}

// A shareBar is a part of a set's progress, in percent.
type shareBar struct {
	Class       string
	Left, Width float64
}

func (s *server) jobsPage(q *query) (*view, error) {
	r, err := s.agenda(q)
	if err != nil {
		return nil, err
	}
	const shown = 8
	latest, err := s.Store.LatestJobs(q.context(), store.JobQuery{Limit: shown})
	if err != nil {
		return nil, err
	}
	if len(latest) == 0 && len(r.Savings) == 0 && len(r.Runs) == 0 {
		return &view{"jobs", "Jobs", &jobsView{FirstJob: s.curl(q, false, "Prefer: respond-async", "Hourgate-Due: 24h")}}, nil
	}
	menus := s.timeMenus(q, "7 days")
	menus[0] = menus[0].withDefault("7d")
	menus[0].Label = "Range of savings"
	v := &jobsView{
		Lead: &lead{
			Heading: "What is waiting, and what has waiting saved?",
			Scope:   fmt.Sprintf("The jobs of every key, as of %s, in %s.", r.When(r.Now), zoneName(q.zone, q.now)),
			Filters: newFilterForm(q, menus...),
		},
		Now: new(sheet), Batches: new(sheet),
		Range:  fmt.Sprintf("Jobs that ended from %s to %s", r.When(r.Since), r.When(r.Until)),
		Latest: jobTable(q, "Latest jobs", each(latest, jobs.ViewOf)),
		More:   q.linkInZone("/jobs/all"), JSON: buildLink("/api/v1/jobs/plan", maps.Clone(q.values)),
	}
	if r.Cancelled > 0 {
		v.Range += ", but for " + story.Count(r.Cancelled) + " cancelled"
	}
	v.Now.add(panel{Finding: &finding{Headline: r.Headline, Sentences: r.Notes()}})
	v.Plans = each(r.Targets, func(t *agenda.Target) *planDrawing { return drawPlan(r, t, q.zone) })
	v.Batches.add(panel{Table: batchTable(r)})
	v.Batches.add(panel{Table: &table{Title: "Schedules in the next two days", Head: agenda.RunHead, Rows: plainRows(r.RunRows()), Prose: true}})
	v.Savings = each(r.Savings, newSavingsView)
	v.Sets = each(r.Sets, func(set *jobs.SetView) setRow { return newSetRow(q, r, set) })
	return &view{"jobs", "Jobs", v}, nil
}

func batchTable(r *agenda.Result) *table {
	return &table{
		Title: "Open batches", Caption: "One that has not ended by its recall is cancelled, and its other jobs are sent directly.",
		Head: agenda.BatchHead, Rows: plainRows(r.BatchRows(absent)), Prose: true,
	}
}

func plainRows(rows [][]string) []tableRow {
	return each(rows, func(row []string) tableRow { return tableRow{link{Label: row[0]}, cells(row[1:]...)} })
}

func newSavingsView(s *agenda.Savings) savingsView {
	all := &s.All
	compared := func(name string, share record.Opt[float64], aside string) figure {
		return figure{name, agenda.Saved(share, "not known"), aside, !share.Valid}
	}
	saved := figure{Name: "Saved", Value: agenda.Dollars(all.AtOnceUSD - all.CostUSD), Aside: "of " + agenda.Dollars(all.AtOnceUSD) + " at once"}
	if all.Priced == 0 {
		saved = figure{Name: "Saved", Value: story.PriceUnknown, Missing: true}
	} else if all.CostUSD > all.AtOnceUSD {
		saved.Name, saved.Value, saved.Aside = "Lost", agenda.Dollars(all.CostUSD-all.AtOnceUSD), "over "+agenda.Dollars(all.AtOnceUSD)+" at once"
	}
	return savingsView{s.Simulated, []figure{
		saved,
		compared("Cost", all.CostSaved, fmt.Sprintf("%s; %s with no price", story.Plural(all.Priced, "job"), story.Count(all.Unpriced))),
		compared("Time in calls", all.TimeSaved, "an estimate, of "+story.Plural(all.Timed, "job")),
		{"On time", orAbsent(all.OnTimeShare, story.Percent), "of " + story.Count(all.Dated) + " with a due time", !all.OnTimeShare.Valid},
		{Name: "Failed", Value: story.Count(all.Failed), Aside: "of " + story.Plural(all.Done+all.Failed, "job")},
		{Name: "Repeats", Value: story.Count(all.Repeats), Aside: "cut off, and made again"},
	}, &table{
		Title: "By lane", Caption: s.Summary, Head: agenda.Head,
		Rows: plainRows(s.Rows(absent)),
	}}
}

func newSetRow(q *query, r *agenda.Result, s *jobs.SetView) setRow {
	row := setRow{link: link{Label: clip(cmp.Or(s.Name, s.ID)), URL: q.linkInZone("/jobs/all", "set", s.ID)}, SetView: s}
	about, words := []string{s.Kind, r.When(s.CreatedAt)}, []string{story.Count(s.Done) + " of " + story.Count(s.Total) + " done"}
	if s.Key.Valid {
		about = slices.Insert(about, 1, clip(s.Key.V))
	}
	if s.Due.Valid && !s.EndedAt.Valid {
		about = append(about, "due "+r.When(s.Due.V))
	}
	var left float64
	for i, n := range []int64{s.Done, s.Failed, s.Cancelled} {
		if n == 0 {
			continue
		}
		class, width := []string{"done", "failed", "cancelled"}[i], 100*float64(n)/float64(s.Total)
		row.Bars, left = append(row.Bars, shareBar{class, left, width}), left+width
		if i > 0 {
			words = append(words, story.Count(n)+" "+class)
		}
	}
	row.About, row.Words = strings.Join(about, " · "), strings.Join(words, ", ")
	return row
}
