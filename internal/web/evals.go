package web

import (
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
			"This run has %s results, and the dashboard reads at most %s. Use hourgate eval report %s.", story.Count(extent.Count), story.Count(maxAssessed), run.ID)}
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
