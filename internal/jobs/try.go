package jobs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// try makes a claimed job's call, and stores what came of it. It reports whether the target failed.
func (r *Runner) try(call, work context.Context, j *store.Job) (failed bool) {
	var v *store.Verdict
	if err := r.guard(j, func() { v = r.call(call, work, j) }); err != nil {
		s, _ := parseShape(j.Shape)
		v = fail(j, &s, wire.Errorf(http.StatusInternalServerError, "internal_error", "%v", err))
	}
	if r.letGo(j.ID); v == nil {
		return false
	}
	if r.persist(work, "store an answer", func() error { return r.Store.Conclude(r.holder, v, time.Now()) }) {
		r.concluded(v)
	}
	if v.Record != nil && j.Tier == "" {
		_, failed = profile.Judge(v.Record.Outcome)
	}
	return failed
}

// guard turns a panic into an error, as net/http does for a live call. Otherwise one stored job could stop Hourgate at every start.
func (r *Runner) guard(j *store.Job, do func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r.Log.Error("a job met a fault in Hourgate", "job", j.ID, "panic", cause, "stack", string(debug.Stack()))
			err = errors.New("it met a fault in Hourgate; the gateway's log has the cause")
		}
	}()
	do()
	return nil
}

func (r *Runner) concluded(v *store.Verdict) {
	if v.Applied && !v.Job.EndedAt.IsZero() {
		r.desk.ended(v.Job.ID)
		r.announce()
	}
}

// call returns nil if it has handed the job over, to be answered later.
func (r *Runner) call(ctx, work context.Context, j *store.Job) *store.Verdict {
	s, _ := parseShape(j.Shape) // request fails too, if this does
	req, err := request(j, time.Now())
	if err != nil {
		return fail(j, &s, wire.Errorf(http.StatusInternalServerError, "damaged", "%v", err))
	}
	if _, refusal := r.planner.targets(s); refusal != nil && !time.Now().Before(j.FinishBy) {
		return fail(j, &s, refusal)
	}
	if !r.planner.allows(&s, j.Target, j.Tier) {
		j.State = store.JobWaiting
		// The wait is for a planner in another process, whose config may differ.
		return &store.Verdict{Job: j, Untried: true, RetryAt: time.Now().Add(askAgain)}
	}
	if _, background := catalog.BackgroundWindow(j.Tier); background {
		return r.sendToBackground(work, j, req, s)
	}
	v, out := &store.Verdict{Job: j}, new(engine.Buffer)
	req.Annotate = func(rec *record.Record) { v.Record = label(rec, j) }
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(r.Config.Jobs.Timeout), upstream.ErrTimeLimit)
	defer cancel()
	if !r.Engine.Do(ctx, req, out) {
		out.Status, out.Body = 0, nil
	}
	r.answer(work, v, &s, out)
	if j.State == store.JobFailed {
		r.reconsider(v, s, out)
	}
	return v
}

func label(rec *record.Record, j *store.Job) *record.Record {
	rec.Job, rec.Lane, rec.Repeats = j.ID, j.Lane, record.Some(j.Repeats)
	return rec
}

// fail ends a job that cannot be sent.
func fail(j *store.Job, s *shape, why *wire.Error) *store.Verdict {
	j.State, j.Status, j.Error = store.JobFailed, why.Status, why.Message
	j.Response = dialects.For(s.endpoint().Dialect).ErrorBody(why)
	return &store.Verdict{Job: j}
}

// answer ends a job with a reply, as done or failed.
func (r *Runner) answer(ctx context.Context, v *store.Verdict, s *shape, out *engine.Buffer) {
	j, rec := v.Job, v.Record
	j.Status, j.Response, j.RequestID, j.Simulated = out.Status, bytes.TrimSpace(out.Body), rec.ID, rec.Simulated
	if j.Target = cmp.Or(rec.Target(), j.Target); rec.CostUSD.Valid {
		j.CostUSD = record.Some(j.CostUSD.V + rec.CostUSD.V)
	}
	if rec.Outcome != record.OK && rec.Outcome != record.NoAnswer {
		if j.State, j.Error = store.JobFailed, story.Outcome(rec.Outcome); out.Status >= 300 {
			j.Error += fmt.Sprintf(" (HTTP %d)", out.Status)
		}
		return
	}
	if j.State = store.JobDone; !rec.CostUSD.Valid {
		j.CostUSD = rec.CostUSD // a part must not pass for the whole
	}
	r.compare(ctx, j, s, rec)
}

// compare notes what the same call would have cost, and taken, had it been made as it came.
func (r *Runner) compare(ctx context.Context, j *store.Job, s *shape, rec *record.Record) {
	j.CallMS = rec.TotalMS
	route, refusal := r.planner.targets(*s)
	if refusal != nil {
		return
	}
	first, asked := route.Targets[0], j.CreatedAt
	if j.NotBefore.After(asked) {
		asked = j.NotBefore
	}
	if s.hold() != "" {
		j.AtOnceUSD, j.AtOnceMS = j.CostUSD, j.CallMS
		return
	}
	bill := catalog.Bill{Usage: rec.Usage, At: asked}
	if j.Tier == "" {
		bill.Tier = rec.ServiceTier
	}
	j.AtOnceUSD = r.Config.Price(first).Cost(bill)
	if j.Tier != "" || rec.Target() != first.String() {
		return
	}
	j.AtOnceMS = TimeAt(r.planner.outlooks.of(ctx, first, rec.Operation).Profile, asked, rec)
}

// triesForTier is how often a job asks for a slower tier that is full, before it pays the standard price.
const triesForTier = 4

// reconsider turns a failure that may pass into another try.
func (r *Runner) reconsider(v *store.Verdict, s shape, out *engine.Buffer) {
	j, rec, now := v.Job, v.Record, time.Now()
	_, providersFault := profile.Judge(rec.Outcome)
	status, wait := out.Status, time.Duration(0)
	// A key or an account that has stopped working can be mended before the job is due.
	mendable := !s.Undated && (status == http.StatusUnauthorized || status == http.StatusPaymentRequired || status == http.StatusForbidden)
	switch {
	case rec.Outcome == record.Cancelled:
		j.Repeats, j.Error = j.Repeats+1, "its call was cut off when Hourgate stopped"
	case rec.Outcome == record.Rejected && status == http.StatusTooManyRequests && !rec.QueueMS.Valid: // by its key's limits, not a full queue
		if j.Error = rec.Error; out.RetryAfter() > time.Minute && now.Add(out.RetryAfter()).After(j.FinishBy) {
			return
		}
		wait = min(backoff(j.Tries), time.Minute)
	case j.Tier != "":
		s.Standard = !providersFault || j.Tries >= triesForTier
		j.Error, wait = "in the "+j.Tier+" tier: "+j.Error, time.Minute
	case status == http.StatusTooManyRequests && j.Kind != store.UrgentQueue:
		wait = min(backoff(j.Tries), time.Minute) // waiting one's turn is no failure
	case providersFault, mendable, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status == http.StatusConflict:
		if j.Failures++; j.Failures >= r.Config.Jobs.MaxTries {
			j.Error += ", and it has failed " + story.Plural(j.Failures, "time")
			return
		}
		wait = min(backoff(j.Failures), max(j.FinishBy.Sub(now)/3, time.Minute))
	default:
		return
	}
	wait = max(wait, out.RetryAfter())
	j.State, j.Shape, j.Setback = store.JobWaiting, s.String(), j.Error
	v.RetryAt = now.Add(wait + wait*time.Duration(j.Seq%16)/64) // jobs that failed together do not return together
}

// backoff is 2 s, and then four times as long each time.
func backoff(n int64) time.Duration { return 2 * time.Second << (2 * min(n-1, 8)) }
