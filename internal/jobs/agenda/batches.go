package agenda

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// A Batch is jobs that a provider has been handed, and has not finished with.
type Batch struct {
	Target     string             `json:"target"`
	Tier       string             `json:"tier"`
	ProviderID record.Opt[string] `json:"provider_id"`
	State      string             `json:"state"` // sending, open or recalled
	Jobs       int64              `json:"jobs"`
	SentAt     time.Time          `json:"sent_at"`
	RecallAt   time.Time          `json:"recall_at"`
}

// listBatches sorts open.
func (r *Result) listBatches(open []*store.JobBatch) {
	slices.SortStableFunc(open, func(a, b *store.JobBatch) int { return a.RecallAt.Compare(b.RecallAt) })
	r.MoreBatches = max(len(open)-mostBatches, 0)
	for _, b := range open[:len(open)-r.MoreBatches] {
		state := "open"
		if !b.RecalledAt.IsZero() {
			state = "recalled"
		} else if b.ProviderID == "" {
			state = "sending"
		}
		r.Batches = append(r.Batches, &Batch{b.Target, b.Tier, jobs.Given(b.ProviderID), state, b.Items, b.CreatedAt, b.RecallAt})
	}
}

// A Bar keeps batches from a target for a while, after one has failed there.
type Bar struct {
	Target string    `json:"target"`
	Until  time.Time `json:"until"`
	Cause  string    `json:"cause"`
}

func (r *Result) readBars(ctx context.Context, db *store.Store, o *Options) error {
	barring, err := db.Barring(ctx, o.Now)
	for _, b := range slices.Backward(barring) { // the longest of each target's
		if !slices.ContainsFunc(r.Bars, func(bar Bar) bool { return bar.Target == b.Target }) {
			r.Bars = append(r.Bars, Bar{b.Target, b.BarredUntil, b.Error})
		}
	}
	return err
}

// BatchHead names the columns of [Result.BatchRows].
var BatchHead = []string{"Target", "Tier", "State", "Jobs", "Sent", "Recall", "Provider's id"}

// BatchRows returns a row for each batch. None stands for what is not known.
func (r *Result) BatchRows(none string) (rows [][]string) {
	for _, b := range r.Batches {
		rows = append(rows, []string{b.Target, b.Tier, b.State, story.Count(b.Jobs), r.When(b.SentAt), r.When(b.RecallAt), cmp.Or(b.ProviderID.V, none)})
	}
	return rows
}
