package jobs

import (
	"context"
	"time"

	"github.com/hourgate/hourgate/causal"
	"github.com/hourgate/hourgate/internal/store"
)

// longestLead is how far ahead of the wall clock a stored stamp may pull the gateway's own. The
// store keeps jobs in order at any distance, but a clock that was once years fast must not mark every reply for years.
const longestLead = 24 * time.Hour

// stamp gives jobs that are about to be stored the least commit stamp that they may have.
func (k *Desk) stamp(jobs ...*store.Job) {
	for _, j := range jobs {
		j.Commit = k.clock.Now()
	}
}

// catchUp makes all later stamps of this process larger than one that is stored.
func (k *Desk) catchUp(commit causal.Stamp) {
	if time.Until(commit.Time()) <= longestLead {
		k.clock.Restore(commit)
	}
}

// RestoreClock makes stamps go on from the last job's, in case the wall clock has been set back since.
func (r *Runner) RestoreClock(ctx context.Context) {
	last, err := r.Store.LastCommit(ctx)
	r.warn(ctx, "read the last commit stamp", err)
	if lead := time.Until(last.Time()); lead > store.MaxSkew {
		r.Log.Warn("the clock is behind the last job's commit stamp; jobs keep their order", "behind", lead.Round(time.Second))
	}
	r.desk.catchUp(last)
}
