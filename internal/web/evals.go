package web

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
)

const (
	// maxAssessed is the most results of a run that a server holds in memory at once.
	maxAssessed = 200_000
	// listBudget is the most results that one view of the list reads.
	listBudget = 25_000

	// An assessment rests on production too, which moves on.
	assessmentLife  = 10 * time.Minute
	keptAssessments = 4
)

// An evalDesk serves the pages of evals. A score takes all of a run's results, so it keeps what it has worked out.
// Only the request whose turn it is to analyse may touch that.
type evalDesk struct {
	*server
	summaries   map[evalKey]*quality.Summary
	assessments []*keptAssessment // oldest first
}

type evalKey struct {
	id string
	store.Extent
}

type keptAssessment struct {
	*assessment
	key  evalKey
	zone string
	made time.Time
}

func (s *server) serveEvals(mux *http.ServeMux) {
	d := &evalDesk{server: s, summaries: map[evalKey]*quality.Summary{}}
	listParams, runParams := []string{"limit", "tz"}, []string{"verdict", "variant", "cache", "offset", "limit", "tz"}
	mux.Handle("/evals", s.page(d.listPage, listParams...))
	mux.Handle("/evals/{id}", s.page(d.runPage, runParams...))
	serveJSON(s, mux, "/api/v1/evals", d.listed, listParams...)
	serveJSON(s, mux, "/api/v1/evals/{id}", d.named, runParams...)
}

func evalPath(id string) string { return "/evals/" + url.PathEscape(id) }

type evalsResult struct {
	Evals []listedEval `json:"evals"`
	More  bool         `json:"more"` // whether the limit left older ones out
}

type listedEval struct {
	Run     *trial.Run       `json:"eval"`
	Done    int              `json:"done"`
	Summary *quality.Summary `json:"summary"` // null if it has not been read
}

func (d *evalDesk) listed(q *query) (*evalsResult, error) {
	runs, err := d.Store.Evals(q.context(), q.limit+1)
	if err != nil {
		return nil, err
	}
	done, err := d.awaitTurn(q)
	if err != nil {
		return nil, err
	}
	defer done()
	r, budget := &evalsResult{Evals: []listedEval{}, More: len(runs) > q.limit}, listBudget
	for _, run := range runs[:min(len(runs), q.limit)] {
		extent, err := d.Store.ResultExtent(q.context(), run.ID)
		if err != nil {
			return nil, err
		}
		key := evalKey{run.ID, extent}
		if d.summaries[key] == nil && extent.Count <= budget {
			results, err := d.Store.Results(q.context(), run.ID, false)
			if err != nil {
				return nil, err
			}
			d.keepSummary(key, quality.Summarize(results))
			budget -= extent.Count
		}
		r.Evals = append(r.Evals, listedEval{run, extent.Count, d.summaries[key]})
	}
	return r, nil
}

func (d *evalDesk) keepSummary(key evalKey, s *quality.Summary) {
	full := len(d.summaries) > 2*maxLimit
	maps.DeleteFunc(d.summaries, func(k evalKey, _ *quality.Summary) bool { return full || k.id == key.id })
	d.summaries[key] = s
}

// assessed returns what is known of the run that the path names.
func (d *evalDesk) assessed(q *query) (*assessment, error) {
	id := q.request.PathValue("id")
	run, err := d.Store.Eval(q.context(), id)
	if errors.Is(err, store.ErrNoEval) || errors.Is(err, store.ErrAmbiguous) {
		return nil, &problem{status: http.StatusNotFound, Message: fmt.Sprintf("%.80q: %v.", id, err)}
	} else if err != nil {
		return nil, err
	}
	done, err := d.awaitTurn(q)
	if err != nil {
		return nil, err
	}
	defer done()
	extent, err := d.Store.ResultExtent(q.context(), run.ID)
	if err != nil {
		return nil, err
	}
	if extent.Count > maxAssessed {
		return nil, &problem{status: http.StatusUnprocessableEntity, Message: fmt.Sprintf(
			"This run has %s results, and the dashboard reads at most %s. Use hourgate eval report %s.", story.Count(int64(extent.Count)), story.Count(maxAssessed), run.ID)}
	}
	key := evalKey{run.ID, extent}
	for _, k := range d.assessments {
		if k.key == key && k.zone == q.zone.String() && k.Run.EndedAt.Valid == run.EndedAt.Valid && q.now.Sub(k.made) < assessmentLife {
			return k.assessment, nil
		}
	}

	e := quality.Eval{Run: run}
	if e.Results, err = d.Store.Results(q.context(), run.ID, false); err != nil {
		return nil, err
	}
	production, err := quality.SurveyFor(q.context(), d.Store, store.Filter{}, []quality.Eval{e}, q.zone, q.now)
	if err != nil {
		return nil, err
	}
	a := assess(e, production)
	d.keepSummary(key, a.Summary)
	d.assessments = append(slices.Clone(d.assessments[max(len(d.assessments)+1-keptAssessments, 0):]), &keptAssessment{a, key, q.zone.String(), q.now})
	return a, nil
}

type evalsView struct {
	Lead   *lead
	Coming *table
	Runs   []evalRow
	More   string
}

type evalRow struct {
	link
	About, Progress   string
	State             cell
	Bars              []shareBar
	Scores            []story.Fact
	Simulated, Judged bool
}

func (d *evalDesk) listPage(q *query) (*view, error) {
	r, err := d.listed(q)
	if err != nil {
		return nil, err
	}
	v := &evalsView{Lead: &lead{
		Heading: "Does it hold when users are there?", JSON: buildLink("/api/v1/evals", maps.Clone(q.values)),
		Scope: fmt.Sprintf("Evals, newest first. Times are in %s.", zoneName(q.zone, q.now)),
	}}
	var runs []*trial.Run
	for _, e := range r.Evals {
		v.Runs, runs = append(v.Runs, newEvalRow(q, e)), append(runs, e.Run)
	}
	v.Coming = comingSittings(runs, q.now, q.zone)
	if r.More && q.limit < maxLimit {
		v.More = q.linkWith("limit", fmt.Sprint(min(4*q.limit, maxLimit)))
	}
	return &view{"evals", "Evals", v}, nil
}

func newEvalRow(q *query, e listedEval) evalRow {
	run, whole := e.Run, max(e.Run.Trials, e.Done, 1)
	row := evalRow{
		link: link{Label: suiteName(run), URL: q.jobsLink(evalPath(run.ID))}, About: aboutRun(run, q.zone), State: runState(run),
		Progress: story.Count(int64(e.Done)) + " of " + story.Plural(int64(max(run.Trials, e.Done)), "result"),
	}
	if e.Summary == nil {
		row.Bars = []shareBar{{"cancelled", 0, 100 * float64(e.Done) / float64(whole)}}
		row.Scores = []story.Fact{{Name: "Open it for its score", Missing: true}}
		return row
	}
	s, left := e.Summary, 0.0
	row.Simulated, row.Judged = s.Simulated, len(s.Judges) > 0
	row.Progress += fmt.Sprintf(": %s failed, %s", story.Count(int64(s.Failed)), story.Plural(int64(s.Errors), "error"))
	for i, n := range []int{s.Passed, s.Failed, s.Errors} {
		width := 100 * float64(n) / float64(whole)
		row.Bars, left = append(row.Bars, shareBar{[]string{"done", "failed", "cancelled"}[i], left, width}), left+width
	}
	const shown = 3
	for i, name := range s.Names()[:min(len(s.Variants), shown)] {
		row.Scores = append(row.Scores, story.Fact{Name: name, Value: estimateText(s.Variants[i].Estimate, quality.Points)})
	}
	if more := len(s.Variants) - shown; more > 0 {
		row.Scores = append(row.Scores, story.Fact{Name: "and " + story.Plural(int64(more), "more variant"), Missing: true})
	}
	return row
}

func suiteName(run *trial.Run) string { return clip(cmp.Or(run.Suite, run.ID)) }

const sittingTime = "Mon 2 Jan, 15:04"

func aboutRun(run *trial.Run, zone *time.Location) string {
	kind := "One sitting"
	switch run.Kind {
	case trial.Planned:
		kind = "A plan of " + story.Plural(int64(len(run.Sittings)), "sitting")
	case trial.Sampled:
		kind = "Production samples"
	}
	return kind + " · " + run.CreatedAt.In(zone).Format(sittingTime) + " · " + run.ID
}

func runState(run *trial.Run) cell {
	switch {
	case run.Stopped != "":
		return cell{"Stopped: " + run.Stopped, bad}
	case run.EndedAt.Valid:
		return cell{"Ended", neutral}
	}
	return cell{"Not ended", neutral}
}

// comingSittings returns nil if no open plan has any.
func comingSittings(runs []*trial.Run, now time.Time, zone *time.Location) *table {
	type coming struct {
		trial.Sitting
		run    *trial.Run
		number int
	}
	var all []coming
	for _, run := range runs {
		for i, s := range run.Sittings {
			if !run.EndedAt.Valid && s.At.After(now) {
				all = append(all, coming{s, run, i + 1})
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	const shown = 12
	slices.SortStableFunc(all, func(a, b coming) int { return a.At.Compare(b.At) })
	t := &table{Title: "Coming sittings", Prose: true, Head: []string{"When", "Stratum", "Sitting", "Eval"}}
	if len(all) > shown {
		t.Caption = fmt.Sprintf("The next %d of %d.", shown, len(all))
	}
	t.Rows = each(all[:min(len(all), shown)], func(c coming) tableRow {
		return tableRow{link{Label: c.At.In(zone).Format(sittingTime)}, cells(c.Stratum, fmt.Sprintf("%d of %d", c.number, len(c.run.Sittings)), suiteName(c.run))}
	})
	return t
}
