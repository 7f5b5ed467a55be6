package jobs

import (
	"context"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/plan"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// Foresee returns what a planner would read of a target from the store at a time. Only
// a running engine knows of quotas, so it has none, and no sag.
func Foresee(ctx context.Context, cfg *config.Config, db *store.Store, target string, op record.Operation, now time.Time) (*plan.Outlook, error) {
	t := targetOf(target)
	k := knowledge{Outlook: &plan.Outlook{Target: target, Price: cfg.Price(t), Zone: cfg.Timezone.Location, Concurrency: cfg.Jobs.Concurrency}}
	return k.Outlook, k.readHistory(ctx, db, subject{t, op}, now)
}

// TimeAt estimates how long a call would have taken at another time, from how the two hours usually differ.
func TimeAt(history *profile.Profile, at time.Time, call *record.Record) record.Opt[float64] {
	then, now := history.Usual(at), history.Usual(call.At)
	if !call.TotalMS.Valid || then.Thin() || now.Thin() || now.HourFactor <= 0 {
		return record.Opt[float64]{}
	}
	return record.Some(call.TotalMS.V * then.HourFactor / now.HourFactor)
}
