package app

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/alert"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/eval/samples"
	"github.com/hourgate/hourgate/internal/front"
	"github.com/hourgate/hourgate/internal/insight/slo"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/prewarm"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/telemetry"
	"github.com/hourgate/hourgate/internal/web"
)

// A generation is all that one config builds. A call stays with the one that took it, and so sees one config throughout.
type generation struct {
	*instance
	heritage
	cfg       *config.Config
	slos      map[string]*config.SLO
	admin     *http.ServeMux // behind the admin token
	handler   http.Handler
	monitor   *alert.Monitor
	jobsEnded func()

	door     sync.RWMutex // read to enter, and written once, to shut it for good
	requests sync.WaitGroup

	// watchers see each record in turn, on its call's goroutine, before it is
	// stored. They must not block. All are added before the first call.
	watchers     []func(*record.Record)
	watching     sync.WaitGroup // their goroutines, which outlast every call
	stopWatching func()

	turn     chan struct{}  // closed once the last generation's workers have ended
	workers  sync.WaitGroup // of which only one generation's may run
	jobCalls sync.WaitGroup // which finish beside the next generation's
	stopWork func()
}

// A heritage is the parts that have learnt or counted something, which each hands to its successor. Any may be nil.
type heritage struct {
	calls   *engine.Engine
	runner  *jobs.Runner
	metrics *telemetry.Metrics
	tracer  *telemetry.Tracer
	warmer  *prewarm.Warmer
	sampler *samples.Keeper
}

// apply makes cfg the config of new calls. What it sets to work stops when ctx is done, or at the next apply.
func (in *instance) apply(ctx context.Context, cfg *config.Config) error {
	g := &generation{instance: in, cfg: cfg, slos: cfg.SLOs(), admin: http.NewServeMux(), turn: make(chan struct{})}
	old := in.current.Load()
	if old != nil {
		g.heritage = old.heritage
	}
	if err := g.build(ctx); err != nil {
		return err
	}
	if in.Level != nil {
		in.Level.Set(slog.Level(cfg.Log.Level))
	}
	if in.current.Store(g); old == nil {
		close(g.turn)
		return nil
	}
	in.retiring.Go(func() {
		old.stopWork()
		old.workers.Wait()
		close(g.turn)
		old.retire()
	})
	return nil
}

func (g *generation) build(ctx context.Context) error {
	if err := g.observe(); err != nil { // first, since nothing else can fail
		return err
	}
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	alerting, stopAlerting := context.WithCancel(watching) // which goes on while Hourgate drains
	work, stopWork := context.WithCancel(ctx)
	g.stopWatching, g.stopWork = stopWatching, func() {
		stopWork()
		stopAlerting()
	}
	o := engine.Options{Config: g.cfg, Transport: g.transport, Node: g.node, Keys: g.book, ClockDoubt: g.clocks.doubt, Record: g.record}
	if g.calls == nil {
		g.calls = engine.New(o)
		g.mergeStamps()
		g.teachPace(ctx)
	} else {
		g.calls = g.calls.Successor(o)
	}
	g.admin.Handle("/", web.New(web.Options{
		Store: g.db, Config: g.cfg, Zone: g.cfg.Timezone.Location, Demo: g.Demo, Dropped: g.writer.Dropped, Routing: g.calls.Status,
		ExampleModel: ExampleModel(g.cfg), Version: g.Version, Log: g.Log, Now: time.Now, Clock: g.clocks.state,
	}))
	g.notes.keep(g.calls.Notebooks())
	g.sendSpans(watching)
	g.keepSamples(watching)
	g.raiseAlerts(alerting)
	g.maintain(work)
	g.teachRoutes(work)
	g.probe(work)
	g.prewarm(work)
	desk, batches := g.runJobs(work)
	g.runSchedules(work, desk)
	g.finishEvals(work, desk)
	g.handler = front.New(g.cfg, g.commons, g.calls, desk, batches, g.admin)
	return nil
}

// work runs a task when the last generation's have ended, so that no probe, warm-up or alert is sent by both.
func (g *generation) work(task func()) {
	g.workers.Go(func() {
		<-g.turn
		task()
	})
}

// enter counts a request among g's, unless g is retiring.
func (g *generation) enter() bool {
	if !g.door.TryRLock() {
		return false
	}
	defer g.door.RUnlock()
	g.requests.Add(1)
	return true
}

// retire returns when g's last call has been seen by its watchers. It must have been replaced, or its context be done.
func (g *generation) retire() {
	g.door.Lock()
	g.requests.Wait()
	g.jobCalls.Wait()
	g.stopWork()
	g.workers.Wait()
	g.stopWatching()
	g.watching.Wait()
}

func (g *generation) record(r *record.Record) {
	if g.clocks.mark != nil {
		g.clocks.mark(r)
	}
	if objective := g.slos[r.Route]; objective != nil && r.Job == "" {
		r.Good = slo.Judge(objective, r).Good()
	}
	if monitor := g.current.Load().monitor; monitor.Watching() {
		monitor.Observe(r)
	}
	for _, watch := range g.watchers {
		watch(r)
	}
	if g.Log.Enabled(context.Background(), slog.LevelDebug) {
		g.Log.Debug("call", "id", r.ID, "source", r.Source, "key", r.Key, "route", r.Route, "provider", r.Provider, "model", r.Model,
			"status", r.Status.V, "outcome", r.Outcome, "total_ms", r.TotalMS.V)
	}
	if r.Job == "" { // a job's record is stored with its answer
		g.writer.Add(r)
	}
}
