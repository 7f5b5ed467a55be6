package app

import (
	"context"
	"time"

	"github.com/hourgate/hourgate/internal/alert"
	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/eval"
	"github.com/hourgate/hourgate/internal/eval/samples"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/jobs/schedule"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/prewarm"
	"github.com/hourgate/hourgate/internal/probe"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// raiseAlerts works until ctx is done. With no SLO and no webhook it adds nothing to a call.
func (g *generation) raiseAlerts(ctx context.Context) {
	g.monitor = alert.New(alert.Options{Config: g.cfg, Store: g.db, Transport: g.transport, Node: g.node, Log: g.Log, Clock: g.clocks.state})
	g.work(func() { g.monitor.Run(ctx) })
}

// probe sends probes until ctx is done, if the config has any.
func (g *generation) probe(ctx context.Context) {
	if g.cfg.Probes.On() {
		g.work(func() { probe.Run(ctx, probe.Options{Config: g.cfg, Engine: g.calls, Store: g.db, Log: g.Log}) })
	}
}

// prewarm warms the providers' caches until ctx is done, if any route asks for that.
func (g *generation) prewarm(ctx context.Context) {
	old := g.warmer
	if g.warmer = prewarm.New(g.cfg, g.calls, g.Log); g.warmer != nil {
		g.warmer.Inherit(old)
		g.work(func() { g.warmer.Run(ctx) })
	}
}

// keepSamples stores the text of some calls until ctx is done, if the config asks for that.
func (g *generation) keepSamples(ctx context.Context) {
	old := g.sampler
	if g.sampler = samples.NewKeeper(g.cfg, g.calls, g.db, g.Log); g.sampler != nil {
		g.sampler.Inherit(old)
		g.watching.Go(func() { g.sampler.Run(ctx) })
	}
}

// runSchedules submits each schedule's runs until ctx is done, if the config has any.
func (g *generation) runSchedules(ctx context.Context, desk *jobs.Desk) {
	if len(g.cfg.Schedules) > 0 {
		g.work(func() { schedule.NewKeeper(g.cfg, desk, g.Log).Keep(ctx) })
	}
}

// finishEvals grades the answers of planned evals until ctx is done.
func (g *generation) finishEvals(ctx context.Context, desk *jobs.Desk) {
	f := &eval.Finisher{Options: eval.Options{Config: g.cfg, Store: g.db, Caller: caller.New(g.cfg, g.calls, record.Eval)}, Desk: desk, Log: g.Log}
	g.work(func() { f.Run(ctx) })
}

const maintainEvery = time.Minute

// maintain compacts and expires the store until ctx is done.
func (g *generation) maintain(ctx context.Context) {
	g.work(func() {
		for ctx.Err() == nil {
			now, err := g.clocks.expiry()
			if err == nil {
				err = g.db.Maintain(ctx, now, Retention(g.cfg))
			}
			if err != nil && ctx.Err() == nil {
				g.Log.Warn("could not compact and expire the store", "error", err)
			}
			_ = pause.For(ctx, maintainEvery)
		}
	})
}

// Retention gathers how long a config keeps each thing.
func Retention(cfg *config.Config) store.Retention {
	return store.Retention{
		Records: time.Duration(cfg.Retention.Records), Rollups: time.Duration(cfg.Retention.Rollups),
		JobBodies: time.Duration(cfg.Jobs.KeepBodies), Samples: time.Duration(cfg.Samples.Keep),
	}
}
