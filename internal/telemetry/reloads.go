package telemetry

import "github.com/prometheus/client_golang/prometheus"

// Reloads is what has become of changes to the config.
type Reloads struct {
	Applied, Refused int64
	LastRefused      bool
}

func reloadCollectors(read func() Reloads) []prometheus.Collector {
	counter := func(result string, pick func(Reloads) int64) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: prefix + "config_reloads_total", Help: "Reloads of the config, by result.", ConstLabels: prometheus.Labels{"result": result},
		}, func() float64 { return float64(pick(read())) })
	}
	return []prometheus.Collector{
		counter("applied", func(r Reloads) int64 { return r.Applied }),
		counter("refused", func(r Reloads) int64 { return r.Refused }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: prefix + "config_last_reload_successful", Help: "0 while the config file is refused and an older one is in use, or else 1.",
		}, func() float64 { return oneIf(!read().LastRefused) }),
	}
}
