package routing

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// A Result says where each route's calls went, and why.
type Result struct {
	*source.Scope
	Timezone string   `json:"timezone"`
	Routes   []*Route `json:"routes"` // busiest first
}

// A Route is the calls that named one.
type Route struct {
	Name     string `json:"name"`
	Summary  string `json:"summary"`
	Requests int64  `json:"requests"`
	Failed   int64  `json:"failed"`
	// Rescued calls were served after an attempt had failed.
	Rescued int64 `json:"rescued"`
	// ExtraAttempts did not serve their call, and ExtraUSD is what is known of their cost.
	ExtraAttempts int64   `json:"extra_attempts"`
	ExtraUSD      float64 `json:"extra_usd"`

	// Times are the starts of the steps in which each Over is counted.
	Times   []time.Time `json:"times"`
	Targets []*Target   `json:"targets"` // busiest first
	Choices []*Choice   `json:"choices"`
	Moves   []Move      `json:"moves"` // the latest of each kind, newest first
}

// A Target is one that a route's calls were tried at.
type Target struct {
	Name     string `json:"name"`
	Served   int64  `json:"served"`
	Attempts int64  `json:"attempts"`
	Failures int64  `json:"failures"`
	// Metric is the wait that the rest measure: a stream's first token, unless most replies were plain.
	Metric record.Metric       `json:"metric"`
	P50MS  record.Opt[float64] `json:"p50_ms"`
	P95MS  record.Opt[float64] `json:"p95_ms"`

	ServedOver []int64               `json:"served_over_time"`
	WaitOver   []record.Opt[float64] `json:"wait_ms_over_time"` // geometric means
}

// A Choice counts the calls that went where they did for one reason.
type Choice struct {
	Choice   record.Choice `json:"choice"`
	Meaning  string        `json:"meaning"`
	Requests int64         `json:"requests"`
	Over     []int64       `json:"over_time"`
}

// A Move is a call that did not simply go to its usual place.
type Move struct {
	ID     string        `json:"id"`
	At     time.Time     `json:"at"`
	Target string        `json:"target"`
	Choice record.Choice `json:"choice"`
	Reason string        `json:"reason"`
}

var meanings = map[record.Choice]string{
	record.Only:      "The route's only target",
	record.Preferred: "The preferred target was well",
	record.Stayed:    "The conversation was already there",
	record.Faster:    "A preferred target was slow or failing",
	record.Trickle:   "To keep a standby known",
	record.Fallback:  "Every target broke the SLO",
	record.Skipped:   "The first choice could not be tried",
	record.Failover:  "An earlier attempt failed",
	record.Hedged:    "A hedge answered first",
	record.Degraded:  "Degraded to a quicker model",
	record.Planned:   "Planned for a job",
}

func (r *Route) summarize() {
	var shares []string
	for _, t := range r.Targets[:min(len(r.Targets), 3)] {
		if t.Served > 0 {
			shares = append(shares, fmt.Sprintf("%s served %s", t.Name, story.Percent(float64(t.Served)/float64(r.Requests))))
		}
	}
	r.Summary = fmt.Sprintf("Of %s, %s.", story.Plural(r.Requests, "call"), cmp.Or(story.List(shares, "and"), "none was served"))
	switch {
	case r.Rescued > 0 && r.Failed == 0:
		r.Summary += fmt.Sprintf(" Another attempt saved %s, so none failed.", story.Count(r.Rescued))
	case r.Rescued > 0:
		r.Summary += fmt.Sprintf(" Another attempt saved %s, and %s failed.", story.Count(r.Rescued), story.Count(r.Failed))
	case r.Failed > 0:
		r.Summary += fmt.Sprintf(" In all, %s failed.", story.Count(r.Failed))
	}
}
