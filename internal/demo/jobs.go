package demo

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
)

// A chore is work that can wait, and that comes each day.
type chore struct {
	name, route string
	count       int
	hour        int // at which it comes
	due         time.Duration
}

// The planner chooses their lanes. Only sim-west has a batch API, and only sim-east has price bands.
var chores = []chore{
	{"summaries", "assistant", 90, 14, 24 * time.Hour},
	{"index", "search", 60, 10, 36 * time.Hour},
	{"triage", "assistant", 15, 9, 20 * time.Minute},
}

// jobBody takes a route and a number.
const jobBody = `{"model":%q,"messages":[{"role":"user","content":"Summarise ticket %d."}]}`

// submitJobs sends the gateway a day's chores, and then a job with no due time every few seconds.
func submitJobs(ctx context.Context, gateway string) {
	transport := new(http.Transport)
	defer transport.CloseIdleConnections()
	submit := func(route, due string, n int) {
		header := http.Header{"Prefer": {"respond-async"}}
		if due != "" {
			header.Set("Hourgate-Due", due)
		}
		post(ctx, transport, gateway+requests[record.Chat].path, header, fmt.Sprintf(jobBody, route, n))
	}
	for _, c := range chores {
		for n := range c.count {
			submit(c.route, c.due.String(), n)
		}
	}
	for n := 1; pause.For(ctx, 20*time.Second) == nil; n++ {
		submit("assistant", "", n)
	}
}
