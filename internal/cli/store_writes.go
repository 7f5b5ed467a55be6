package cli

import (
	"context"
	"time"

	"github.com/hourgate/hourgate/causal"
	"github.com/hourgate/hourgate/internal/store"
)

// leastWatch outlasts the time for which a server gathers records.
const leastWatch = 600 * time.Millisecond

// An activity changes with each call, and with each job that is made or ends.
type activity struct {
	lastRecord string
	lastJob    causal.Stamp
	unended    int64
}

// activityOf leaves out what it cannot read, as an older format has no jobs.
func activityOf(ctx context.Context, db *store.Store) (a activity) {
	for r, err := range db.Records(ctx, store.RecordQuery{NewestFirst: true, Limit: 1}) {
		if err == nil {
			a.lastRecord = r.ID
		}
	}
	a.lastJob, _ = db.LastCommit(ctx)
	a.unended, _ = db.UnendedJobs(ctx)
	return a
}

// watchWrites returns a func that reports whether a server has written to db since.
func watchWrites(ctx context.Context, db *store.Store) (written func() bool) {
	before, watched := activityOf(ctx, db), time.After(leastWatch)
	return func() bool {
		<-watched
		return activityOf(ctx, db) != before && ctx.Err() == nil
	}
}
