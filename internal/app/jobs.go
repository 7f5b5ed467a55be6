package app

import (
	"context"

	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/jobs/notify"
	"github.com/hourgate/hourgate/internal/jobs/openaibatch"
)

// runJobs plans and starts jobs until ctx is done. Their calls go on after a reload, and have as long as live ones after a signal.
func (g *generation) runJobs(ctx context.Context) (*jobs.Desk, *openaibatch.Service) {
	notifier := notify.New(notify.Options{Config: g.cfg, Store: g.db, Transport: g.transport, Log: g.Log})
	g.work(func() { notifier.Run(ctx) })
	sets := jobs.NewWatch(g.cfg)
	g.jobsEnded = func() {
		notifier.Wake()
		sets.Wake()
	}
	o := jobs.Options{
		Config: g.cfg, Store: g.db, Engine: g.calls, Log: g.Log, Stopping: g.stopping, Ended: func() { g.current.Load().jobsEnded() },
	}
	if g.runner == nil {
		g.runner = jobs.NewRunner(o)
		g.runner.RestoreClock(ctx)
	} else {
		g.runner = g.runner.Successor(o)
	}
	g.jobCalls.Go(func() {
		<-g.turn
		g.runner.Run(ctx, g.overdue)
	})
	batches := openaibatch.New(g.cfg, g.runner.Desk(), sets, g.Log)
	g.work(func() { batches.Run(ctx, notifier.Wake) })
	return g.runner.Desk(), batches
}
