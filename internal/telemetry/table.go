package telemetry

import (
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hourgate/hourgate/internal/record"
)

const prefix = "hourgate_"

func newDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(prefix+name, help, labels, nil)
}

func describe(to chan<- *prometheus.Desc, descs ...*prometheus.Desc) {
	for _, d := range descs {
		to <- d
	}
}

// A table counts calls of one kind, with a row for each set of labels. The client
// library's own metrics take several atomic operations each, and a call adds to
// about twenty; a row takes one lock, and a scrape sees a call whole or not at all.
type table[Call any] struct {
	labels   []string
	measures []measure[Call]
	descs    []*prometheus.Desc // of the measures
	calls    *prometheus.Desc   // of the count by outcome

	mu   sync.Mutex
	rows []*row
}

type row struct {
	labels []string

	mu       sync.Mutex
	outcomes []uint64 // in the order of record.Outcomes
	cells    []cell   // in that of the measures
}

type cell struct {
	count   uint64
	sum     float64
	buckets []uint64 // not cumulative
}

func newTable[Call any](name, help string, labels []string, measures []measure[Call]) *table[Call] {
	t := &table[Call]{labels: labels, calls: newDesc(name, help, slices.Concat(labels, []string{"outcome"})...)}
	for _, m := range measures {
		t.measure(nil, m)
	}
	return t
}

// measure adds m to a table that has no rows yet. Measures that share a name differ in their own labels.
func (t *table[Call]) measure(own prometheus.Labels, m measure[Call]) {
	t.measures, t.descs = append(t.measures, m), append(t.descs, prometheus.NewDesc(prefix+m.name, m.help, t.labels, own))
}

// newRow takes the values of labels that no row has yet.
func (t *table[Call]) newRow(labels []string) *row {
	r := &row{labels: labels, outcomes: make([]uint64, len(record.Outcomes))}
	for _, m := range t.measures {
		r.cells = append(r.cells, cell{buckets: make([]uint64, len(m.buckets))})
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows = append(t.rows, r)
	return r
}

func (t *table[Call]) add(r *row, call *Call, outcome record.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.Index(record.Outcomes, outcome); i >= 0 {
		r.outcomes[i]++
	}
	for i := range t.measures {
		m := &t.measures[i]
		// A sum that fell would be taken for a restart.
		if v, observed := m.read(call); observed && v >= 0 {
			r.cells[i].add(v, m.buckets)
		}
	}
}

func (c *cell) add(v float64, bounds []float64) {
	c.count, c.sum = c.count+1, c.sum+v
	for i, bound := range bounds {
		if v <= bound {
			c.buckets[i]++
			return
		}
	}
}

// Describe implements prometheus.Collector.
func (t *table[Call]) Describe(out chan<- *prometheus.Desc) {
	out <- t.calls
	describe(out, t.descs...)
}

// Collect implements prometheus.Collector.
func (t *table[Call]) Collect(out chan<- prometheus.Metric) {
	t.mu.Lock()
	rows := t.rows
	t.mu.Unlock()
	for _, r := range rows {
		outcomes, cells := r.snapshot()
		// Every outcome starts at 0, since rate() cannot see the failures with which a series is born.
		for i, n := range outcomes {
			labels := slices.Concat(r.labels, []string{string(record.Outcomes[i])})
			out <- prometheus.MustNewConstMetric(t.calls, prometheus.CounterValue, float64(n), labels...)
		}
		for i, c := range cells {
			switch bounds := t.measures[i].buckets; {
			case c.count == 0: // what was never observed is absent, and not 0
			case bounds == nil:
				out <- prometheus.MustNewConstMetric(t.descs[i], prometheus.CounterValue, c.sum, r.labels...)
			default:
				out <- prometheus.MustNewConstHistogram(t.descs[i], c.count, c.sum, c.cumulative(bounds), r.labels...)
			}
		}
	}
}

// snapshot copies r, so that no call waits while a scrape is written.
func (r *row) snapshot() (outcomes []uint64, cells []cell) {
	r.mu.Lock()
	defer r.mu.Unlock()
	cells = slices.Clone(r.cells)
	for i := range cells {
		cells[i].buckets = slices.Clone(cells[i].buckets)
	}
	return slices.Clone(r.outcomes), cells
}

func (c *cell) cumulative(bounds []float64) map[float64]uint64 {
	buckets := make(map[float64]uint64, len(bounds))
	var n uint64
	for i, bound := range bounds {
		n += c.buckets[i]
		buckets[bound] = n
	}
	return buckets
}
