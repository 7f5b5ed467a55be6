package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/trial"
)

type evalsView struct {
	Lead   *lead
	Coming *table
	Runs   []evalRow
	More   string
}

type evalRow struct {
	link
	About, Progress   string
	State             cell
	Bars              []shareBar
	Scores            []story.Fact
	Simulated, Judged bool
}

func (d *evalDesk) listPage(q *query) (*view, error) {
	r, err := d.listed(q)
	if err != nil {
		return nil, err
	}
	v := &evalsView{Lead: &lead{
		Heading: "Does it hold when users are there?", JSON: buildLink("/api/v1/evals", maps.Clone(q.values)),
		Scope: fmt.Sprintf("Evals, newest first. Times are in %s.", zoneName(q.zone, q.now)),
	}}
	var runs []*trial.Run
	for _, e := range r.Evals {
		v.Runs, runs = append(v.Runs, newEvalRow(q, e)), append(runs, e.Run)
	}
	v.Coming = comingSittings(runs, q.now, q.zone)
	if r.More && q.limit < maxLimit {
		v.More = q.linkWith("limit", fmt.Sprint(min(4*q.limit, maxLimit)))
	}
	return &view{"evals", "Evals", v}, nil
}

func newEvalRow(q *query, e listedEval) evalRow {
	run, whole := e.Run, max(e.Run.Trials, e.Done, 1)
	row := evalRow{
		link: link{Label: suiteName(run), URL: q.linkInZone(evalPath(run.ID))}, About: aboutRun(run, q.zone), State: runState(run),
		Progress: story.Count(e.Done) + " of " + story.Plural(max(run.Trials, e.Done), "result"),
	}
	if e.Summary == nil {
		row.Bars = []shareBar{{"cancelled", 0, 100 * float64(e.Done) / float64(whole)}}
		row.Scores = []story.Fact{{Name: "Open it for its score", Missing: true}}
		return row
	}
	s, left := e.Summary, 0.0
	row.Simulated, row.Judged = s.Simulated, len(s.Judges) > 0
	row.Progress += fmt.Sprintf(": %s failed, %s", story.Count(s.Failed), story.Plural(s.Errors, "error"))
	for i, n := range []int{s.Passed, s.Failed, s.Errors} {
		width := 100 * float64(n) / float64(whole)
		row.Bars, left = append(row.Bars, shareBar{[]string{"done", "failed", "cancelled"}[i], left, width}), left+width
	}
	const shown = 3
	for i, name := range s.Names()[:min(len(s.Variants), shown)] {
		row.Scores = append(row.Scores, story.Fact{Name: name, Value: estimateText(s.Variants[i].Estimate, quality.Points)})
	}
	if more := len(s.Variants) - shown; more > 0 {
		row.Scores = append(row.Scores, story.Fact{Name: "and " + story.Plural(more, "more variant"), Missing: true})
	}
	return row
}

func suiteName(run *trial.Run) string { return clip(cmp.Or(run.Suite, run.ID)) }

const sittingTime = "Mon 2 Jan, 15:04"

func aboutRun(run *trial.Run, zone *time.Location) string {
	kind := "One sitting"
	switch run.Kind {
	case trial.Planned:
		kind = "A plan of " + story.Plural(len(run.Sittings), "sitting")
	case trial.Sampled:
		kind = "Production samples"
	}
	return kind + " · " + run.CreatedAt.In(zone).Format(sittingTime) + " · " + run.ID
}

func runState(run *trial.Run) cell {
	switch {
	case run.Stopped != "":
		return cell{"Stopped: " + run.Stopped, bad}
	case run.EndedAt.Valid:
		return cell{"Ended", neutral}
	}
	return cell{"Not ended", neutral}
}

// comingSittings returns nil if no open plan has any.
func comingSittings(runs []*trial.Run, now time.Time, zone *time.Location) *table {
	type coming struct {
		trial.Sitting
		run    *trial.Run
		number int
	}
	var all []coming
	for _, run := range runs {
		for i, s := range run.Sittings {
			if !run.EndedAt.Valid && s.At.After(now) {
				all = append(all, coming{s, run, i + 1})
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	const shown = 12
	slices.SortStableFunc(all, func(a, b coming) int { return a.At.Compare(b.At) })
	t := &table{Title: "Coming sittings", Prose: true, Head: []string{"When", "Stratum", "Sitting", "Eval"}}
	if len(all) > shown {
		t.Caption = fmt.Sprintf("The next %d of %d.", shown, len(all))
	}
	t.Rows = each(all[:min(len(all), shown)], func(c coming) tableRow {
		return tableRow{link{Label: c.At.In(zone).Format(sittingTime)}, cells(c.Stratum, fmt.Sprintf("%d of %d", c.number, len(c.run.Sittings)), suiteName(c.run))}
	})
	return t
}
