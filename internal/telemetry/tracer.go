package telemetry

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	maxQueued = 8192 // records
	maxBatch  = 256

	sendEvery   = time.Second // or as soon as a batch is full
	flushWithin = 2 * time.Second
	reportEvery = time.Minute
)

var (
	errTooSlow  = errors.New("the collector is not keeping up")
	errStopping = errors.New("the collector had not taken them when the gateway stopped")
)

// TracerOptions are what a Tracer is built from.
type TracerOptions struct {
	Config        *config.Config // with Observe.Traces set
	Transport     http.RoundTripper
	Node, Version string
	Log           *slog.Logger
	Prior         *Tracer // that of the last config, whose counts go on; may be nil
}

// A Tracer sends the spans of records to a collector. A call only queues its
// record, so it never waits for the collector; what cannot be sent is counted.
type Tracer struct {
	sample    float64
	providers map[string]*config.Provider
	resource  *resourcepb.Resource
	scope     *commonpb.InstrumentationScope
	collector *collector
	log       *slog.Logger

	queue             chan *record.Record
	full              chan struct{} // the queue holds a whole batch
	exported, dropped *atomic.Int64 // spans

	// These belong to Run.
	cause      error // of the latest drop
	reported   int64 // drops
	reportedAt time.Time
}

// NewTracer returns a Tracer, which sends nothing until it is run.
func NewTracer(o TracerOptions) *Tracer {
	traces := o.Config.Observe.Traces
	about := map[string]string{"service.name": traces.ServiceName, "service.version": o.Version, "host.name": o.Node}
	maps.Copy(about, traces.Resource)
	var attrs attributes
	for _, key := range slices.Sorted(maps.Keys(about)) {
		attrs.text(key, about[key])
	}
	t := &Tracer{
		sample: float64(*traces.Sample), providers: o.Config.Providers, log: o.Log,
		resource:  &resourcepb.Resource{Attributes: attrs},
		scope:     &commonpb.InstrumentationScope{Name: "hourgate", Version: o.Version},
		collector: newCollector(traces, o.Transport, o.Version),
		queue:     make(chan *record.Record, maxQueued), full: make(chan struct{}, 1),
		exported: new(atomic.Int64), dropped: new(atomic.Int64),
	}
	if o.Prior != nil {
		t.exported, t.dropped, t.reported = o.Prior.exported, o.Prior.dropped, o.Prior.dropped.Load()
	}
	return t
}

// Observe queues r if it is sampled. It never blocks, and r must not change afterwards.
func (t *Tracer) Observe(r *record.Record) {
	if !t.samples(r) {
		return
	}
	select {
	case t.queue <- r:
	default:
		t.dropped.Add(spanCount(r))
	}
	// Waking Run for every record would cost more than queueing it.
	if len(t.queue) >= maxBatch {
		select {
		case t.full <- struct{}{}:
		default:
		}
	}
}

// samples leaves the choice to a caller that made one, so that traces are whole.
func (t *Tracer) samples(r *record.Record) bool {
	if p := parent(r.Traceparent); p.given() {
		return p.sampled()
	}
	return rand.Float64() < t.sample
}

func spanCount(r *record.Record) int64 { return int64(1 + len(r.Attempts)) }

// Run sends spans until ctx is done, and then has two seconds for the rest.
func (t *Tracer) Run(ctx context.Context) {
	sending, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	var timer sync.WaitGroup
	defer timer.Wait()
	defer abort(nil)
	timer.Go(func() {
		<-ctx.Done()
		_ = pause.For(sending, flushWithin)
		abort(errStopping)
	})

	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-t.full:
		case <-time.After(sendEvery):
		}
		t.sendQueued(sending)
	}
	t.sendQueued(sending) // those that came during the last send
	t.report()
}

// sendQueued sends the records that are waiting now.
func (t *Tracer) sendQueued(ctx context.Context) {
	for waiting := len(t.queue); waiting > 0; waiting -= maxBatch {
		batch := make([]*record.Record, min(waiting, maxBatch))
		for i := range batch {
			batch[i] = <-t.queue
		}
		t.send(ctx, batch)
		t.reportIfDue()
	}
	t.reportIfDue()
}

func (t *Tracer) send(ctx context.Context, batch []*record.Record) {
	if ctx.Err() != nil {
		for _, r := range batch {
			t.dropped.Add(spanCount(r))
		}
		t.cause = cmp.Or(t.cause, context.Cause(ctx))
		return
	}
	var spans []*tracepb.Span
	for _, r := range batch {
		spans = appendSpans(spans, r, t.providers)
	}
	rejected, err := t.collector.export(ctx, &tracepb.TracesData{ResourceSpans: []*tracepb.ResourceSpans{{
		Resource: t.resource, ScopeSpans: []*tracepb.ScopeSpans{{Scope: t.scope, Spans: spans}},
	}}})
	lost := int64(len(spans))
	if err == nil {
		lost, err = min(lost, rejected), errRejected
	}
	t.exported.Add(int64(len(spans)) - lost)
	if lost > 0 {
		t.dropped.Add(lost)
		t.cause = err
	}
}

func (t *Tracer) reportIfDue() {
	if time.Since(t.reportedAt) >= reportEvery {
		t.report()
	}
}

// report logs the drops since the last report, if there were any.
func (t *Tracer) report() {
	total := t.dropped.Load()
	if total == t.reported {
		return
	}
	t.log.Warn("spans dropped", "count", total-t.reported, "total", total,
		"collector", t.collector.url.Host, "error", cmp.Or(t.cause, errTooSlow))
	t.cause, t.reported, t.reportedAt = nil, total, time.Now()
}
