package app

import (
	"cmp"
	"context"
	"time"

	"github.com/hourgate/hourgate/internal/telemetry"
)

// observe has records counted for Prometheus and queued as spans, as far as the config asks.
func (g *generation) observe() error {
	var tracer *telemetry.Tracer
	if g.cfg.Observe.Traces != nil {
		tracer = telemetry.NewTracer(telemetry.TracerOptions{
			Config: g.cfg, Transport: g.transport, Node: g.node, Version: g.Version, Log: g.Log, Prior: g.tracer,
		})
		g.watchers = append(g.watchers, tracer.Observe)
		g.tracer = tracer
	}
	if g.cfg.Observe.ServesMetrics() {
		metrics, err := telemetry.NewMetrics(telemetry.MetricsOptions{
			Config: g.cfg, Version: g.Version, DroppedRecords: g.writer.Dropped, Tracer: tracer, Jobs: g.countJobs, Clock: g.clocks.state,
			RefusedStamps: g.refused.count, Reloads: g.reloads.read, Pressure: g.pressure, Prior: g.metrics,
		})
		if err != nil {
			return err
		}
		g.watchers = append(g.watchers, metrics.Observe)
		g.admin.Handle("GET /metrics", metrics)
		g.metrics = metrics
	}
	return nil
}

// sendSpans sends the last of them when ctx is done.
func (g *generation) sendSpans(ctx context.Context) {
	if g.cfg.Observe.Traces != nil {
		g.watching.Go(func() { g.tracer.Run(ctx) })
	}
}

func (g *generation) pressure() telemetry.Pressure {
	p := telemetry.Pressure{OpenBreakers: g.calls.OpenBreakers(), Queues: map[string]telemetry.Queue{}, Refusals: g.calls.Refusals()}
	for provider, fill := range g.calls.Queues() {
		p.Queues[provider] = telemetry.Queue(fill)
	}
	return p
}

func (g *generation) countJobs(ctx context.Context) (*telemetry.JobCounts, error) {
	backlogs, err1 := g.db.Backlogs(ctx, time.Now())
	totals, err2 := g.db.JobTotals(ctx)
	batches, err3 := g.db.CountOpenBatches(ctx)
	if err := cmp.Or(err1, err2, err3); err != nil {
		g.Log.Warn("could not count jobs for the metrics", "error", err)
		return nil, err
	}
	counts := &telemetry.JobCounts{OpenBatches: batches}
	for _, b := range backlogs {
		counts.Unended = append(counts.Unended, telemetry.UnendedJobs(b))
	}
	for _, t := range totals {
		counts.Ended = append(counts.Ended, telemetry.EndedJobs{
			Lane: t.Lane, Simulated: t.Simulated, Done: t.Done, Failed: t.Failed, Cancelled: t.Cancelled, Missed: t.Dated - t.OnTime,
			CostUSD: t.CostUSD, AtOnceUSD: t.AtOnceUSD,
		})
	}
	return counts, nil
}
