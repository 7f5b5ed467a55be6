package front

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wire"
)

// prefers returns the value of one of a request's preferences (RFC 7240), and whether it has that.
func prefers(h http.Header, name string) (value string, stated bool) {
	for _, line := range h["Prefer"] {
		for preference := range strings.SplitSeq(line, ",") {
			preference, _, _ = strings.Cut(preference, ";")
			if key, value, _ := strings.Cut(preference, "="); strings.EqualFold(strings.TrimSpace(key), name) {
				return strings.Trim(value, `" `), true
			}
		}
	}
	return "", false
}

// wantsJob reports whether a call to a model is to be a job.
func wantsJob(req *engine.Request) (bool, *wire.Error) {
	if req.Operation == "" {
		return false, nil // a client that sends the header on every request still gets its count of tokens
	}
	_, async := prefers(req.Header, "respond-async")
	if !async && req.Header["Hourgate-Due"] != nil {
		return false, badHeader("Hourgate-Due is for a job; send Prefer: respond-async with it, or Hourgate-Deadline to limit a call that you wait for")
	}
	return async, nil
}

// termsOf reads a job's terms from its request's headers.
func termsOf(h http.Header) (terms jobs.Terms, refusal *wire.Error) {
	for name, into := range map[string]*string{
		"Hourgate-Due": &terms.Due, "Hourgate-Lane": &terms.Lane, "Hourgate-Webhook": &terms.Webhook,
		"Hourgate-Order-Key": &terms.OrderKey, "Idempotency-Key": &terms.IdempotencyKey,
	} {
		if *into = h.Get(name); len(h[name]) > 1 || len(h[name]) == 1 && *into == "" {
			return terms, badHeader("write one %s, with a value", name)
		}
	}
	terms.Timezone, terms.EventTime = h.Get("Hourgate-Timezone"), h.Get("Hourgate-Event-Time") // which readLabels checks
	return terms, nil
}

// accept stores a job, and only then answers.
func (f *front) accept(x *exchange, d *jobs.Draft) *wire.Error {
	terms, refusal := termsOf(x.r.Header)
	if refusal != nil {
		return refusal
	}
	d.Terms = d.Or(terms)
	j, again, err := f.jobs.Submit(x.r.Context(), d)
	if err != nil {
		return f.jobError(x, err)
	}
	h := x.w.Header()
	h.Set("Location", "/v1/jobs/"+j.ID)
	if h.Set("Preference-Applied", "respond-async"); again {
		h.Set("Idempotent-Replayed", "true")
	}
	x.writeJSON(http.StatusAccepted, wire.JSON(jobs.ViewOf(j)))
	return nil
}

func (f *front) jobError(x *exchange, err error) *wire.Error {
	return x.withoutRetry(f.jobs.Refuse(x.r.Context(), err))
}

// withoutRetry says that a conflict will not pass.
func (x *exchange) withoutRetry(why *wire.Error) *wire.Error {
	if why.Status == http.StatusConflict {
		x.w.Header().Set("X-Should-Retry", "false") // the official SDKs would
	}
	return why
}

// serveJobs answers all that is under /v1/jobs.
func (f *front) serveJobs(x *exchange) *wire.Error {
	id, action, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(x.path, "/jobs"), "/"), "/")
	switch method := x.r.Method; {
	case id == "" && method == http.MethodPost:
		return f.postJob(x)
	case id == "" && method == http.MethodGet:
		return f.listJobs(x)
	case id == "results" && action == "" && method == http.MethodGet:
		return f.jobResults(x)
	case action == "" && method == http.MethodGet:
		return f.getJob(x, id)
	case action == "cancel" && method == http.MethodPost, id != "" && action == "" && method == http.MethodDelete:
		return f.cancelJob(x, id)
	}
	return wire.Errorf(http.StatusNotFound, "not_found", "jobs take POST and GET at /v1/jobs, GET at /v1/jobs/ID and /v1/jobs/results, and POST at /v1/jobs/ID/cancel")
}

func (f *front) postJob(x *exchange) *wire.Error {
	body, refusal := f.readBody(x)
	defer body.release()
	if refusal != nil {
		return refusal
	}
	d, refusal := jobs.ParseLine(body.data, "")
	if refusal != nil {
		return refusal
	}
	tags := d.Tags
	d.Header, d.Key = x.r.Header, x.key
	if refusal := readLabels(&d.Request); refusal != nil {
		return refusal
	}
	if tags != nil {
		d.Tags = tags
	}
	return f.accept(x, d)
}

// ownJob returns a job of the client's key. Another's is as if it did not exist.
func (f *front) ownJob(x *exchange, id string) (*store.Job, error) {
	j, err := f.jobs.Store().Job(x.r.Context(), id)
	if err == nil && j.Owner != x.key {
		return nil, store.ErrNoJob
	}
	return j, err
}

// maxWait is the longest poll.
const maxWait = 10 * time.Minute

// waitOf reads how long to hold a poll: ?wait=30s, or a number of seconds there or in Prefer.
func waitOf(r *http.Request) (time.Duration, *wire.Error) {
	text := r.URL.Query().Get("wait")
	if text == "" {
		if text, _ = prefers(r.Header, "wait"); text == "" {
			return 0, nil
		}
	}
	if _, err := strconv.ParseUint(text, 10, 31); err == nil {
		text += "s"
	}
	wait, err := config.ParseDuration(text)
	if err != nil {
		return 0, wire.BadRequest("invalid_query", "wait: %v", err)
	}
	return min(wait, maxWait), nil
}

func (f *front) getJob(x *exchange, id string) *wire.Error {
	wait, refusal := waitOf(x.r)
	if refusal != nil {
		return refusal
	}
	j, err := f.ownJob(x, id)
	if err == nil && wait > 0 && j.EndedAt.IsZero() {
		j, err = f.jobs.Await(x.r.Context(), id, wait)
	}
	return f.showJob(x, j, err)
}

func (f *front) cancelJob(x *exchange, id string) *wire.Error {
	j, err := f.ownJob(x, id)
	if err == nil {
		j, err = f.jobs.Cancel(id)
	}
	return f.showJob(x, j, err)
}

func (f *front) showJob(x *exchange, j *store.Job, err error) *wire.Error {
	if err != nil {
		return f.jobError(x, err)
	}
	x.w.Header().Set("Cache-Control", "no-store")
	x.writeJSON(http.StatusOK, wire.JSON(jobs.ViewOf(j)))
	return nil
}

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
	if q.Responses = true; q.States == nil {
		q.States = slices.Concat(jobs.Done.States(), jobs.Failed.States(), jobs.Cancelled.States())
	}
	x.w.Header().Set("Content-Type", "application/jsonl")
	x.w.Header().Set("Cache-Control", "no-store")
	lines, began := json.NewEncoder(x.w), false
	for j, err := range f.jobs.Store().Jobs(x.r.Context(), q) {
		if err != nil && !began {
			return f.jobError(x, err)
		}
		if began = true; err != nil || lines.Encode(jobs.ViewOf(j)) != nil {
			panic(http.ErrAbortHandler) // a part must not pass for the whole
		}
	}
	return nil
}
