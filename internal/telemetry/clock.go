package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/record"
)

var (
	clockEvents       = newDesc("clock_events_total", "What has happened to the host's clocks.", "kind")
	clockTrouble      = newDesc("clock_trouble", "1 while the watcher finds the clocks in this trouble.", "concern")
	clockTrusted      = newDesc("clock_trusted", "1 if there is no reason to doubt the wall clock.")
	clockSource       = newDesc("clock_source_info", "Always 1. The label names the kernel's clocksource.", "clocksource")
	clockSynchronized = newDesc("clock_synchronized", "1 if the kernel reports its clock as synchronised.")
	clockMaxError     = newDesc("clock_max_error_seconds", "The kernel's bound on the wall clock's error.")
	clockRate         = newDesc("clock_slew_ratio", "How much faster the monotonic clock runs than the raw one.")
	clockOffset       = newDesc("clock_offset_seconds", "How far an NTP server is ahead of the wall clock, filtered.", "server")
	clockAnswers      = newDesc("clock_server_up", "1 if an NTP server has lately given enough answers to be believed.", "server")
)

// clockCollector asks the watcher when it is scraped. What is not known has no series.
type clockCollector func() *watch.State

func (clockCollector) Describe(to chan<- *prometheus.Desc) {
	describe(to, clockEvents, clockTrouble, clockTrusted, clockSource, clockSynchronized, clockMaxError, clockRate, clockOffset, clockAnswers)
}

func (read clockCollector) Collect(to chan<- prometheus.Metric) {
	gauge := func(d *prometheus.Desc, v record.Opt[float64], per float64, labels ...string) {
		if v.Valid {
			to <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, v.V/per, labels...)
		}
	}
	flag := func(d *prometheus.Desc, set bool, labels ...string) { gauge(d, record.Some(oneIf(set)), 1, labels...) }
	s := read()
	for _, kind := range watch.Kinds { // from 0, or increase() would miss the first
		to <- prometheus.MustNewConstMetric(clockEvents, prometheus.CounterValue, float64(s.Counts[kind]), string(kind))
	}
	for _, c := range s.Checks {
		if c.Verdict != watch.Unwatched {
			flag(clockTrouble, c.Verdict == watch.Troubled, string(c.Concern))
		}
	}
	flag(clockTrusted, !s.Doubt.Valid)
	if s.Clocksource.Valid {
		flag(clockSource, true, s.Clocksource.V)
	}
	if s.Synchronized.Valid {
		flag(clockSynchronized, s.Synchronized.V)
	}
	gauge(clockMaxError, s.MaxErrorMS, 1e3)
	gauge(clockRate, s.RatePPM, 1e6)
	for _, server := range s.Servers {
		gauge(clockOffset, server.OffsetMS, 1e3, server.Address)
		flag(clockAnswers, server.OffsetMS.Valid, server.Address)
	}
}
