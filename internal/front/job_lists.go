package front

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wire"
)

// jobQuery reads which of the client's jobs are wanted.
func (f *front) jobQuery(x *exchange) (q store.JobQuery, refusal *wire.Error) {
	params := x.r.URL.Query()
	q = store.JobQuery{Owner: record.Some(x.key), Set: params.Get("set")}
	if status := params.Get("status"); status != "" {
		if q.States = jobs.Status(strings.ToLower(status)).States(); q.States == nil {
			return q, wire.BadRequest("invalid_query", "status is one of waiting, running, done, failed and cancelled")
		}
	}
	if after := params.Get("after"); after != "" {
		j, err := f.ownJob(x, after)
		if err != nil {
			return q, f.jobError(x, err)
		}
		q.After = j.Seq
	}
	q.Lane, refusal = jobs.ParseLane(params.Get("lane"))
	return q, refusal
}

func (f *front) listJobs(x *exchange) *wire.Error {
	const usual, most = 100, 1000
	q, refusal := f.jobQuery(x)
	if refusal != nil {
		return refusal
	}
	limit := usual
	if text := x.r.URL.Query().Get("limit"); text != "" {
		if limit, _ = strconv.Atoi(text); limit < 1 || limit > most {
			return wire.BadRequest("invalid_query", "limit is from 1 to %d", most)
		}
	}
	q.NewestFirst, q.Limit = true, limit+1
	views := []*jobs.View{}
	for j, err := range f.jobs.Store().Jobs(x.r.Context(), q) {
		if err != nil {
			return f.jobError(x, err)
		}
		views = append(views, jobs.ViewOf(j))
	}
	x.w.Header().Set("Cache-Control", "no-store")
	x.writeJSON(http.StatusOK, wire.JSON(struct {
		Object  string       `json:"object"`
		Data    []*jobs.View `json:"data"`
		HasMore bool         `json:"has_more"`
	}{"list", views[:min(len(views), limit)], len(views) > limit}))
	return nil
}

// jobResults sends the jobs that have ended as JSON Lines, oldest first, with their responses.
func (f *front) jobResults(x *exchange) *wire.Error {
	q, refusal := f.jobQuery(x)
	if refusal != nil {
		return refusal
	}
	q.Responses = true
	if q.States == nil {
		q.States = slices.Concat(jobs.Done.States(), jobs.Failed.States(), jobs.Cancelled.States())
	}
	x.w.Header().Set("Content-Type", "application/jsonl")
	x.w.Header().Set("Cache-Control", "no-store")
	lines, began := json.NewEncoder(x.w), false
	for j, err := range f.jobs.Store().Jobs(x.r.Context(), q) {
		if err != nil && !began {
			return f.jobError(x, err)
		}
		began = true
		if err != nil || lines.Encode(jobs.ViewOf(j)) != nil {
			panic(http.ErrAbortHandler) // a part must not pass for the whole
		}
	}
	return nil
}
