package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/hourgate/hourgate/internal/config"
)

// Pressure is what holds calls back in one process.
type Pressure struct {
	OpenBreakers map[config.Target]bool
	Queues       map[string]Queue            // by provider
	Refusals     map[string]map[string]int64 // by the key's name, and then by code
}

// A Queue is that of a provider with max_concurrent.
type Queue struct{ Slots, Running, Waiting int64 }

var (
	breakerOpen  = newDesc("breaker_open", "1 while a target's breaker lets only trials through, or else 0.", "provider", "model")
	queueSlots   = newDesc("queue_slots", "A provider's max_concurrent.", "provider")
	queueRunning = newDesc("queue_running", "Calls that hold one of those slots.", "provider")
	queueWaiting = newDesc("queue_waiting", "Calls that wait for one of those slots.", "provider")
	keyRefusals  = newDesc("key_refusals_total", "Requests that were refused for one of their key's limits.", "key", "code")
)

type pressureCollector func() Pressure

func (pressureCollector) Describe(to chan<- *prometheus.Desc) {
	describe(to, breakerOpen, queueSlots, queueRunning, queueWaiting, keyRefusals)
}

func (read pressureCollector) Collect(to chan<- prometheus.Metric) {
	send := func(d *prometheus.Desc, kind prometheus.ValueType, v float64, labels ...string) {
		if m, err := prometheus.NewConstMetric(d, kind, v, labels...); err == nil { // a name from the environment need not be UTF-8
			to <- m
		}
	}
	p := read()
	for t, open := range p.OpenBreakers {
		send(breakerOpen, prometheus.GaugeValue, oneIf(open), t.Provider, t.Model)
	}
	for provider, q := range p.Queues {
		send(queueSlots, prometheus.GaugeValue, float64(q.Slots), provider)
		send(queueRunning, prometheus.GaugeValue, float64(q.Running), provider)
		send(queueWaiting, prometheus.GaugeValue, float64(q.Waiting), provider)
	}
	for key, codes := range p.Refusals {
		for code, n := range codes {
			send(keyRefusals, prometheus.CounterValue, float64(n), key, code)
		}
	}
}
