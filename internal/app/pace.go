package app

import (
	"context"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// teachPace shows the engine the latest records, so that deadlines do not start from a guess after a restart.
func (g *generation) teachPace(ctx context.Context) {
	const age, most = 7 * 24 * time.Hour, 5000
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // no call is served meanwhile
	defer cancel()
	var latest []*record.Record
	q := store.RecordQuery{Filter: store.Filter{Since: time.Now().Add(-age), Until: time.Now(), Operation: record.Generate}, NewestFirst: true, Limit: most}
	for r, err := range g.db.Records(ctx, q) {
		if err != nil {
			g.Log.Warn("could not read the targets' pace from the store", "error", err)
			break
		}
		latest = append(latest, r)
	}
	for _, r := range slices.Backward(latest) {
		g.calls.Pace().Add(r)
	}
}
