package front

import (
	"net/http"
	"strings"

	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wire"
)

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
	h.Set("Preference-Applied", "respond-async")
	if again {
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
