package web

import (
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/store"
)

// A present is how things stand, in a sentence.
type present struct {
	Status   cell
	Sentence string
	Links    []link // to the pages that tell of its troubles
}

// The last hour is out of the ordinary past these.
const unusualRatio, unusualFailures, enoughCalls = 1.3, 0.05, 20

func (s *server) present(q *query, sel *selection) (*present, error) {
	lately, usual, err := s.lastHour(q, sel.Filter)
	if err != nil {
		return nil, err
	}
	alerts, err := s.Store.Alerts(q.context(), q.now)
	if err != nil {
		return nil, err
	}
	p := &present{Status: cell{"Calm", good}}
	var clauses []string
	if lately.Count() == 0 {
		p.Status, clauses = cell{"Quiet", neutral}, []string{"No call has come in the last hour"}
	} else {
		clauses = []string{p.pace(q, lately, usual), p.failures(q, lately)}
	}
	var firing []string
	for _, a := range alerts {
		if !a.ClearedAt.Valid {
			firing = append(firing, a.Subject)
		}
	}
	if slices.Sort(firing); firing != nil {
		clauses = append(clauses, "an alert is firing for "+someNames(slices.Compact(firing)))
		p.trouble("Alerts", q.linkTo("/slo"))
	}
	if unwell := unwellTargets(s.Routing(q.now), q.filter.Route); unwell != nil {
		clauses = append(clauses, someNames(unwell))
		p.trouble("Routes", q.linkTo("/routes"))
	}
	p.Sentence = strings.Join(clauses, "; ") + "."
	return p, nil
}

func (p *present) trouble(label, url string) {
	p.Status, p.Links = cell{"Trouble", bad}, append(p.Links, link{Label: label, URL: url})
}

// lastHour adds up its calls, and those of the same hour on the like days of the fortnight before.
func (s *server) lastHour(q *query, f store.Filter) (lately, usual *week.Cell, _ error) {
	now := q.now.In(q.zone)
	// A failure that another target made good is none to the user. But a call's row has only the target that served it.
	kind := rollup.Requests
	if f.Provider != "" || f.Model != "" || f.Region != "" {
		kind = rollup.Attempts
	}
	cells := [2]*week.Folder{week.NewFolder(q.zone), week.NewFolder(q.zone)}
	for ago := range 15 {
		then := now.AddDate(0, 0, -ago)
		if week.IsWeekend(then.Weekday()) != week.IsWeekend(now.Weekday()) {
			continue
		}
		f.Until = then.Truncate(rollup.Width).Add(rollup.Width)
		f.Since = then.Add(-time.Hour).Round(rollup.Width)
		for row, err := range s.Store.Rollups(q.context(), kind, f) {
			if err != nil {
				return nil, nil, err
			}
			cells[min(ago, 1)].Add(row)
		}
	}
	return &cells[0].Grid().Total, &cells[1].Grid().Total, nil
}

func (p *present) pace(q *query, lately, usual *week.Cell) string {
	text, m := "In the last hour, "+story.Plural(lately.Count(), "call"), record.FirstAnswer
	if 2*lately.Samples(m) < lately.Samples(record.Total) {
		m = record.Total
	}
	median, known := lately.Value(m, week.P50).Get()
	if !known {
		return text + " got no answer"
	}
	text += map[record.Metric]string{record.FirstAnswer: " had a median first answer of ", record.Total: " took a median of "}[m] + story.Duration(median)
	switch ratio := median / usual.Value(m, week.P50).V; {
	case min(lately.Samples(m), usual.Samples(m)) < enoughCalls:
		return text
	case ratio >= unusualRatio:
		p.trouble("Causes", q.linkTo("/explain", "since", "", "until", "", "before", "25h..1d", "after", "1h.."))
		return text + ", " + story.Times(ratio) + " the usual for this time of day"
	case ratio <= 1/unusualRatio:
		return text + ", which is quick for this time of day"
	}
	return text + ", as is usual at this time of day"
}

func (p *present) failures(q *query, lately *week.Cell) string {
	failed := lately.Errors()
	if failed == 0 {
		return "none failed"
	}
	if float64(failed) >= unusualFailures*float64(lately.Count()) && (failed >= 3 || failed == lately.Count()) {
		p.trouble("Requests", q.linkTo("/requests"))
	}
	return story.Count(failed) + " failed"
}

// unwellTargets leaves out the slow. A target is so at every peak, and the pace says whether users felt it.
func unwellTargets(routes []route.Status, only string) (said []string) {
	verbs := map[route.State]string{route.Failing: " is failing", route.BreaksSLO: " breaks its SLO"}
	for _, r := range routes {
		for _, t := range r.Targets {
			if verb := verbs[t.State]; verb != "" && (only == "" || only == r.Route) {
				said = append(said, t.Target+verb)
			}
		}
	}
	slices.Sort(said)
	return slices.Compact(said)
}

func someNames(names []string) string { return story.Few(names, 2, "and") }
