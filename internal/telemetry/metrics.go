// Package telemetry tells other systems about calls: Prometheus by metrics, and
// an OpenTelemetry collector by spans. Both are functions of finished records.
package telemetry

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"runtime"
	"strconv"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

// MetricsOptions are what Metrics report beside records.
type MetricsOptions struct {
	Config  *config.Config
	Version string
	// DroppedRecords returns how many records will not be stored.
	DroppedRecords func() int64
	// Tracer is nil if there is none.
	Tracer *Tracer
	// Jobs reads their counts. It may be nil.
	Jobs func(context.Context) (*JobCounts, error)
	// Clock says how the host's clocks stand. It may be nil.
	Clock func() *watch.State
	// RefusedStamps counts the clients' stamps that were not merged. It may be nil.
	RefusedStamps func() int64
	// Reloads says how the config stands. It may be nil.
	Reloads func() Reloads
	// Pressure says what holds calls back. It may be nil.
	Pressure func() Pressure
	// Prior is that of the last config, whose counts go on. It may be nil.
	Prior *Metrics
}

// Metrics counts records, and serves the counts to Prometheus. It is safe for
// concurrent use.
type Metrics struct {
	http.Handler
	*counts
}

type counts struct {
	requests *table[record.Record]
	attempts *table[record.Attempt]

	mu          sync.Mutex
	requestRows map[requestKey]*row
	attemptRows map[attemptKey]*row
	models      *roster
}

// NewMetrics returns Metrics that have seen no call.
func NewMetrics(o MetricsOptions) (*Metrics, error) {
	registry := prometheus.NewRegistry()
	m := &Metrics{Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})}
	if o.Prior == nil {
		m.counts = newCounts()
	} else {
		m.counts = o.Prior.counts
	}
	m.mu.Lock()
	m.models.list(o.Config)
	m.mu.Unlock()
	for _, c := range append(ofGateway(o), m.requests, m.attempts) {
		if err := registry.Register(c); err != nil {
			return nil, fmt.Errorf("register the metrics: %w", err)
		}
	}
	return m, nil
}

func newCounts() *counts {
	c := &counts{
		requests:    newTable("requests_total", "Finished requests.", requestLabels, requestMeasures),
		attempts:    newTable("attempts_total", "Finished attempts at providers.", attemptLabels, attemptMeasures),
		requestRows: map[requestKey]*row{}, attemptRows: map[attemptKey]*row{}, models: newRoster(),
	}
	countDeadlines(c.requests)
	return c
}

// liveHeap adds go_gc_heap_live_bytes, in which a leak shows without the garbage around it.
var liveHeap = collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(`^/gc/heap/live:bytes$`)}

// ofGateway returns the metrics that no record holds.
func ofGateway(o MetricsOptions) []prometheus.Collector {
	constant := func(name, help string, value float64, labels prometheus.Labels) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: prefix + name, Help: help, ConstLabels: labels}, func() float64 { return value })
	}
	counter := func(name, help string, read func() int64) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts{Name: prefix + name, Help: help}, func() float64 { return float64(read()) })
	}
	all := []prometheus.Collector{
		collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(liveHeap)), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		constant("build_info", "Always 1. The labels name the build.", 1, prometheus.Labels{"version": o.Version, "goversion": runtime.Version()}),
		counter("records_dropped_total", "Records that the store did not take. The other metrics include them.", o.DroppedRecords),
	}
	for route, slo := range o.Config.SLOs() {
		all = append(all, constant("slo_target_ratio", "The share of a route's judged requests that should be good.",
			float64(slo.Target), prometheus.Labels{"route": route}))
	}
	if o.RefusedStamps != nil {
		all = append(all, counter("stamps_refused_total", "Hourgate-Clock headers that were malformed or too far ahead to merge.", o.RefusedStamps))
	}
	if o.Reloads != nil {
		all = append(all, reloadCollectors(o.Reloads)...)
	}
	if o.Pressure != nil {
		all = append(all, pressureCollector(o.Pressure))
	}
	if o.Jobs != nil {
		all = append(all, &jobsCollector{read: o.Jobs})
	}
	if o.Clock != nil {
		all = append(all, clockCollector(o.Clock))
	}
	if o.Tracer != nil {
		all = append(all, counter("spans_exported_total", "Spans that the collector accepted.", o.Tracer.exported.Load),
			counter("spans_dropped_total", "Sampled spans that were given up.", o.Tracer.dropped.Load))
	}
	return all
}

// Observe counts a finished call. It allocates only for labels that are new.
func (m *Metrics) Observe(r *record.Record) {
	key := requestKey{r.Source, r.Operation, r.Route, r.Simulated, r.Stream}
	m.requests.add(m.requestRow(key), r, r.Outcome)
	for i := range r.Attempts {
		a := &r.Attempts[i]
		key.stream = a.Stream
		m.attempts.add(m.attemptRow(attemptKey{key, config.Target{Provider: a.Provider, Model: a.Model}}, a.Outcome), a, a.Outcome)
	}
}

// A requestKey holds a request's labels. No client chooses their values.
type requestKey struct {
	source    record.Source
	operation record.Operation
	route     string
	simulated bool
	stream    bool
}

// An attemptKey holds an attempt's labels, of which a client chooses the model.
type attemptKey struct {
	requestKey
	target config.Target
}

var (
	requestLabels = []string{"source", "operation", "route", "simulated", "stream"}
	attemptLabels = []string{"source", "operation", "route", "simulated", "stream", "provider", "model"}
)

func (k requestKey) values() []string {
	return []string{string(k.source), string(k.operation), k.route, strconv.FormatBool(k.simulated), strconv.FormatBool(k.stream)}
}

func (k attemptKey) values() []string {
	return append(k.requestKey.values(), k.target.Provider, k.target.Model)
}

func (m *Metrics) requestRow(key requestKey) *row {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.requestRows[key]
	if r == nil {
		r = m.requests.newRow(key.values())
		m.requestRows[key] = r
	}
	return r
}

func (m *Metrics) attemptRow(key attemptKey, outcome record.Outcome) *row {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.attemptRows[key]
	if r == nil && !m.models.admit(key.target, outcome) {
		key.target.Model = otherModel
		r = m.attemptRows[key]
	}
	if r == nil {
		r = m.attempts.newRow(key.values())
		m.attemptRows[key] = r
	}
	return r
}
