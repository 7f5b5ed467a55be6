package web

import (
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/advise"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
)

func TestOverview_OpensWithTheBestAdvice(t *testing.T) {
	s := newSite(t, withObjectives(t), fortnight("large"))
	s.gives("/api/v1/advise", "advice.#.kind", `["backup","slo_limits"]`)
	s.says("/", "Give assistant a backup for its bad hours Saves up to", "Set limits for assistant", "support 2 changes")
	s.says("/advise", "1. Give assistant a backup", "targets: [acme/large, OTHER_PROVIDER/large]", "No advice on", "assistant has no evals")
	s.says("/?since=2h", "too early to advise")
}

func TestOverview_SaysHowThingsStand(t *testing.T) {
	lately := now.Add(-10 * time.Minute)
	usual := calls(30, lately.AddDate(0, 0, -7), plain, total(1000))
	failedOver := calls(4, lately)
	for _, r := range failedOver {
		r.Attempts = slices.Insert(r.Attempts, 0, record.Attempt{Result: record.Result{Provider: "bolt", Model: "large", Outcome: record.Overloaded}})
	}
	failing := Options{Routing: func(time.Time) []route.Status {
		return []route.Status{{Route: "assistant", Targets: []route.TargetStatus{{Target: "acme/large", State: route.Failing}}}}
	}}
	for want, c := range map[string]struct {
		Options
		calls []*record.Record
	}{
		"Quiet No call has come in the last hour.":                      {},
		"Trouble No call has come in the last hour; acme/large is fai":  {Options: failing},
		"Calm In the last hour, 3 calls took a median of 5.":            {calls: calls(3, lately, plain, total(5500))},
		"as is usual at this time of day; none failed.":                 {calls: calls(30, lately, plain, total(1100))},
		"2× the usual for this time of day; none failed. Causes":        {calls: calls(30, lately, plain, total(2000))},
		"Calm In the last hour, 4 calls had a median first answer of 8": {calls: failedOver},
		"Trouble In the last hour, 4 calls got no answer; 4 failed.":    {calls: calls(4, lately, ending(record.Overloaded))},
	} {
		newSite(t, c.Options, slices.Concat(usual, c.calls)).says("/", want)
	}
}

func TestAdviceMemo_KeepsADearResultForItsFilters(t *testing.T) {
	ask := func(after time.Duration, name string) *query {
		return &query{now: now.Add(after), values: url.Values{"route": {name}, "percentile": {after.String()}}}
	}
	var m adviceMemo
	r := &advise.Result{Requests: 5000}
	m.keep(ask(0, "cheap"), r, time.Millisecond)
	m.keep(ask(0, "dear"), r, 300*time.Millisecond)
	if m.recall(ask(0, "cheap")) != nil || m.recall(ask(4*time.Minute, "dear")) != r || m.recall(ask(5*time.Minute, "dear")) != nil {
		t.Errorf("it keeps %v", m.kept)
	}
}
