package telemetry

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hourgate/hourgate/internal/record"
)

// JobCounts are what the store holds of jobs. A lane is "" for those that have had no plan.
type JobCounts struct {
	Unended     []UnendedJobs
	Ended       []EndedJobs
	OpenBatches int64
}

// UnendedJobs are those of one lane.
type UnendedJobs struct {
	Lane                      record.Lane
	Waiting, Running, Overdue int64
}

// EndedJobs are all that have ever ended in one lane.
type EndedJobs struct {
	Lane                            record.Lane
	Simulated                       bool
	Done, Failed, Cancelled, Missed int64
	CostUSD, AtOnceUSD              float64
}

// How long counts are served again, and how long reading them may take.
const jobCountsLife, jobCountsWithin = 5 * time.Second, 5 * time.Second

var (
	jobsUnended = newDesc("jobs_unended", "Jobs that are waiting or running.", "lane", "status")
	jobsOverdue = newDesc("jobs_overdue", "Jobs that have not ended, and whose due time has passed.", "lane")
	openBatches = newDesc("job_batches_open", "Batches that a provider has been handed, and that have not ended.")
	jobsEnded   = newDesc("jobs_ended_total", "Jobs that have ended.", "lane", "simulated", "status")
	jobsMissed  = newDesc("jobs_missed_total", "Jobs with a due time that failed, or were done after it.", "lane", "simulated")
	jobsCost    = newDesc("jobs_cost_usd_total", "The cost of the jobs that are done, and whose cost at once is known too.", "lane", "simulated")
	jobsAtOnce  = newDesc("jobs_at_once_usd_total", "What those jobs would have cost, had they run as they came.", "lane", "simulated")
)

// jobsCollector reads the store when it is scraped, so jobs' metrics cost a call nothing.
type jobsCollector struct {
	read func(context.Context) (*JobCounts, error)

	mu     sync.Mutex
	counts *JobCounts // nil if the last read failed
	readAt time.Time
}

func (c *jobsCollector) Describe(to chan<- *prometheus.Desc) {
	describe(to, jobsUnended, jobsOverdue, openBatches, jobsEnded, jobsMissed, jobsCost, jobsAtOnce)
}

func (c *jobsCollector) current() *JobCounts {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) >= jobCountsLife {
		ctx, cancel := context.WithTimeout(context.Background(), jobCountsWithin)
		defer cancel()
		var err error
		if c.counts, err = c.read(ctx); err != nil {
			c.counts = nil // a gap is truer than a stale figure
		}
		c.readAt = time.Now()
	}
	return c.counts
}

func (c *jobsCollector) Collect(to chan<- prometheus.Metric) {
	counts := c.current()
	if counts == nil {
		return
	}
	gauge := func(d *prometheus.Desc, n int64, labels ...string) {
		to <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, float64(n), labels...)
	}
	gauge(openBatches, counts.OpenBatches)
	for _, u := range counts.Unended {
		gauge(jobsUnended, u.Waiting, string(u.Lane), "waiting")
		gauge(jobsUnended, u.Running, string(u.Lane), "running")
		gauge(jobsOverdue, u.Overdue, string(u.Lane))
	}
	for _, e := range counts.Ended {
		counter := func(d *prometheus.Desc, v float64, status ...string) {
			to <- prometheus.MustNewConstMetric(d, prometheus.CounterValue, v, append([]string{string(e.Lane), strconv.FormatBool(e.Simulated)}, status...)...)
		}
		counter(jobsEnded, float64(e.Done), "done")
		counter(jobsEnded, float64(e.Failed), "failed")
		counter(jobsEnded, float64(e.Cancelled), "cancelled")
		counter(jobsMissed, float64(e.Missed))
		counter(jobsCost, e.CostUSD)
		counter(jobsAtOnce, e.AtOnceUSD)
	}
}
