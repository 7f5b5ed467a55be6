package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/plan"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/upstream/batch"
)

// api returns the way to a batch's provider, or nil if there is none.
func (r *Runner) api(b *store.JobBatch) batch.API {
	p := r.Engine.Provider(targetOf(b.Target).Provider)
	switch window, background := catalog.BackgroundWindow(b.Tier); {
	case p == nil || p.URLs[b.Dialect] == nil, background && b.Dialect != record.Responses:
		return nil
	case background:
		return batch.Background(p, window)
	case b.Dialect == record.Messages:
		return batch.Anthropic(p)
	case b.Dialect == record.Chat, b.Dialect == record.Responses:
		return batch.OpenAI(p)
	}
	return nil
}

// gatherTime is how long a batch's first job waits for company. It doubles with each batch that the
// target has open, so that a steady trickle of jobs makes few batches.
func gatherTime(open int64) time.Duration { return min(5*time.Second<<min(open, 8), 10*time.Minute) }

func (r *Runner) startGathering(ctx, work context.Context, h store.Head, d *dispatcher) {
	open, items, err := r.Store.BatchLoad(ctx, h.Target)
	r.warn(ctx, "count batches", err)
	r.mu.Lock()
	defer r.mu.Unlock()
	l, now := r.line(h.Target), time.Now()
	if wait := max(h.PlannedAt.Add(gatherTime(open)).Sub(now), l.gatherAt.Sub(now)); wait > 0 {
		d.by(now.Add(wait))
		return
	}
	if l.gathering || err != nil {
		return
	}
	l.gathering = true
	r.tending++
	r.workers.Go(func() {
		defer r.dispatch.raise()
		sent, err := r.gather(ctx, work, h.Queue, items)
		r.warn(ctx, "make a batch", err)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.tending--
		if l.gathering = false; !sent {
			l.gatherAt = time.Now().Add(gatherTime(0))
		}
	})
}

// A crate is a batch that is being filled.
type crate struct {
	*store.JobBatch
	api      batch.API
	order    batch.Order
	seqs     []int64
	finishBy time.Time
	misfits  []int64 // jobs that no batch can take
	full     bool
}

// newCrate takes the time as of which its requests are written, both to be sent and to have their answers read.
func newCrate(j *store.Job, at time.Time) *crate {
	token := rand.Text()[:20]
	b := &store.JobBatch{Token: token, Target: j.Target, Tier: j.Tier, Shape: j.Shape, CreatedAt: at}
	return &crate{JobBatch: b, order: batch.Order{Token: token}, finishBy: j.FinishBy}
}

var batchPaths = []string{"/chat/completions", "/completions", "/embeddings", "/responses", "/messages"}

// pack puts a job in c if it fits. One that would be sent to another endpoint, or with other headers, is left for the next.
func (r *Runner) pack(c *crate, j *store.Job, req *engine.Request) {
	var parcel *engine.Parcel
	if req != nil && r.Engine.Provider(req.Deferral.Target.Provider) != nil {
		_ = r.guard(j, func() { parcel, _ = r.Engine.Pack(req) }) // sent directly, it will fail with the reason or find another target
	}
	if parcel != nil && len(c.seqs) == 0 {
		c.Dialect, c.order.Path, c.order.Header = parcel.Dialect, parcel.Path, parcel.Header.Clone()
		c.api = r.api(c.JobBatch)
		c.order.Header.Del("Traceparent")
	}
	if parcel == nil || c.api == nil || !slices.Contains(batchPaths, parcel.Path) {
		c.misfits = append(c.misfits, j.Seq)
		return
	}
	item, limits := batch.Item{ID: j.ID, Body: parcel.Body}, c.api.Limits()
	switch size := int64(c.api.Size(item)); {
	case size > int64(limits.Bytes):
		c.misfits = append(c.misfits, j.Seq)
	case parcel.Path != c.order.Path || parcel.Header.Get("Anthropic-Beta") != c.order.Header.Get("Anthropic-Beta"):
	case c.Bytes+size > int64(limits.Bytes):
		c.full = true
	default:
		c.order.Items, c.seqs, c.Bytes = append(c.order.Items, item), append(c.seqs, j.Seq), c.Bytes+size
		if c.full = len(c.seqs) >= limits.Items; j.FinishBy.Before(c.finishBy) {
			c.finishBy = j.FinishBy
		}
	}
}

// gather makes one batch of the first job in a queue and those like it, and reports whether it has dealt with any.
// Ahead is how many jobs the target's other batches hold.
func (r *Runner) gather(ctx, work context.Context, q store.Queue, ahead int64) (bool, error) {
	var c *crate
	if err := r.Store.VisitQueue(ctx, q, "", time.Time{}, time.Time{}, func(j *store.Job) bool { c = newCrate(j, time.Now()); return false }); c == nil {
		return false, err
	}
	s, _ := parseShape(c.Shape) // if it is damaged, no plan is allowed
	if !r.planner.allows(&s, c.Target, c.Tier) || time.Until(c.finishBy) < plan.LeastForBatch {
		r.replanAll()
		return false, nil
	}
	// A batch is called back for its most urgent job, so it takes only those that are due at about the same time.
	left := time.Until(c.finishBy)
	from, to := c.finishBy.Add(-left/4), c.finishBy.Add(left/4+time.Second)
	if left*3/4 > plan.BatchWindow {
		from, to = time.Now().Add(plan.BatchWindow*4/3), c.finishBy.Add(MaxDue)
	}
	err := r.Store.VisitQueue(ctx, q, c.Shape, from.Truncate(plan.Slot), to, func(j *store.Job) bool {
		if j.PlannedAt.After(time.Now()) {
			return false
		}
		req, _ := request(j, c.CreatedAt)
		r.pack(c, j, req)
		return !c.full
	})
	if err == nil && len(c.misfits) > 0 {
		s.Batches = maxBatches
		err = r.Store.Reshape(c.misfits, s.String(), "it does not fit a batch of "+c.Target)
	}
	if err != nil || len(c.seqs) == 0 {
		return err == nil && len(c.misfits) > 0, err
	}
	err = r.submit(work, c, &s, ahead)
	return err == nil, err
}

// sendToBackground hands over a claimed job as a batch of one. It returns a verdict only if it could not.
func (r *Runner) sendToBackground(work context.Context, j *store.Job, req *engine.Request, s shape) *store.Verdict {
	c := newCrate(j, req.Arrived)
	c.Job = j.ID
	if r.pack(c, j, req); len(c.seqs) > 0 && r.submit(work, c, &s, 0) == nil {
		return nil
	}
	s.Standard = true
	j.State, j.Shape, j.Setback = store.JobWaiting, s.String(), "it could not be sent in the background"
	return &store.Verdict{Job: j}
}

// unheardTime is how long a provider may go on making a batch after a call that got no clear answer.
const unheardTime = time.Minute

// submit stores a batch, and only then sends it. So whatever the provider may have is known after a crash.
func (r *Runner) submit(work context.Context, c *crate, s *shape, ahead int64) error {
	b, now := c.JobBatch, time.Now()
	outlook := r.planner.outlooks.of(work, targetOf(b.Target), s.endpoint().Operation)
	b.RecallAt = plan.Recall(now, c.finishBy, ahead+int64(len(c.seqs)), outlook)
	taken, err := r.Store.OpenBatch(b, c.seqs, r.lease())
	if err != nil || b.Items == 0 {
		return err
	}
	all := c.order.Items
	c.order.Items = nil
	for i, item := range all {
		if taken[i] { // the others have been cancelled, or taken by another process
			c.order.Items = append(c.order.Items, item)
		}
	}
	var release *store.Release
	// Whoever takes over its lease will soon decide that there is no batch, so none may be made after that.
	call, cancel := context.WithCancelCause(work)
	defer cancel(nil)
	r.hold(b.Token, cancel)
	b.ProviderID, err = c.api.Submit(call, &c.order)
	r.letGo(b.Token)
	b.NextAt = time.Now().Add(soonestPoll)
	switch refusal, refused := errors.AsType[*batch.Refusal](err); {
	case err == nil:
	case call.Err() != nil:
		b.LeaseUntil = time.Now()
	case refused:
		release = r.drop(b, fmt.Sprintf("%s refused the last with %v", targetOf(b.Target).Provider, refusal), barFor(refusal.Status))
	default:
		b.Error, b.LeaseUntil = fmt.Sprintf("%s did not confirm the last: %v", targetOf(b.Target).Provider, err), time.Now().Add(unheardTime)
		r.Log.Warn("a batch was not confirmed, so its jobs wait until the provider's list settles it", "target", b.Target, "jobs", b.Items, "error", err)
	}
	r.save(work, b, release)
	return nil
}

const shortBar = 15 * time.Minute

// barFor returns how long a target gets no batch after refusing one.
func barFor(status int) time.Duration {
	switch status {
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented: // it has no such API
		return 6 * time.Hour
	}
	return shortBar
}

// drop ends a batch that the provider would not do.
func (r *Runner) drop(b *store.JobBatch, why string, bar time.Duration) *store.Release {
	b.EndedAt, b.Error = time.Now(), why
	if b.Tier == catalog.Batch {
		b.BarredUntil = b.EndedAt.Add(bar)
		r.Log.Warn("a batch failed, so its jobs are planned again", "target", b.Target, "jobs", b.Items, "cause", why, "no_batch_for", bar)
	}
	return released(b, "its batch failed: "+why, 1)
}

// released counts some batches against the jobs that b has not answered.
func released(b *store.JobBatch, setback string, count int) *store.Release {
	s, _ := parseShape(b.Shape) // which was read to make it
	if b.Tier == catalog.Batch {
		s.Batches = min(s.Batches+count, maxBatches)
	} else {
		s.Standard = true
	}
	return &store.Release{Shape: s.String(), Setback: setback}
}

func (r *Runner) save(work context.Context, b *store.JobBatch, release *store.Release) bool {
	if !b.BarredUntil.IsZero() {
		// The planner must know of the bar before it sees the jobs.
		r.planner.bar(b)
		defer r.replanAll()
	}
	return r.persist(work, "store a batch", func() error { return r.Store.SaveBatch(r.holder, b, release) })
}

func (r *Runner) replanAll() {
	r.replan.Store(true)
	r.plan.raise()
}
