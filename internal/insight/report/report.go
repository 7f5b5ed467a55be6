// Package report answers, for each provider and model, whether its latency
// follows the clock. It has the figures of the heat map and the verdict in words.
package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// Options say what to report.
type Options struct {
	// Metric is by default the first token, or the total for a series that has none.
	Metric record.Metric
	Zone   *time.Location // of hours and days; nil means UTC
}

// A Result is a report.
type Result struct {
	*source.Scope
	Timezone string    `json:"timezone"`
	Summary  string    `json:"summary"` // the answer, in a sentence
	Notes    []string  `json:"notes"`   // what was replaced, lacking or folded together
	Tested   int       `json:"tested"`  // the series that the correction counts
	Series   []*Series `json:"series"`  // busiest first

	// First and Last are the times of the earliest and the latest call, in the report's zone. They are zero if none has a time.
	First, Last time.Time `json:"-"`
}

// A Series is the attempts at one model of one provider. Either name may be unknown.
type Series struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	*week.Series
	*rhythm.Finding

	Headline string   `json:"headline"` // the verdict in words
	Findings []string `json:"findings"` // all else that is worth saying

	Untimed  int64        `json:"untimed"` // attempts with no time, which are in no cell
	Weekdays week.Summary `json:"weekdays"`
	Weekends week.Summary `json:"weekends"`
	Regions  []*Region    `json:"regions"` // busiest first; none if no attempt names one

	// These are shares of the attempts in each hour of the day. Timeouts are errors too.
	ErrorRate   [week.Hours]record.Opt[float64] `json:"error_rate_by_hour"`
	TimeoutRate [week.Hours]record.Opt[float64] `json:"timeout_rate_by_hour"`

	// Grid has the percentiles of the series' own metric, and perhaps of no other.
	Grid *week.Grid `json:"-"`

	folded bool // it is many models in one
}

// A Region is the part of a series that one region served.
type Region struct {
	Region string `json:"region"`
	week.Summary
	*rhythm.Finding
}

// Name returns "provider/model", or as much of it as is known.
func (s *Series) Name() string {
	if s.folded {
		return s.Model
	}
	return cmp.Or(story.Target(s.Provider, s.Model), "unnamed model")
}

// Run reports on calls.
func Run(ctx context.Context, calls *source.Set, o Options) (*Result, error) {
	if o.Metric != "" && !slices.Contains(record.Metrics, o.Metric) {
		return nil, fmt.Errorf("there is no metric %q", o.Metric)
	}
	o.Zone = cmp.Or(o.Zone, time.UTC)
	l := newLedger(o)
	read := l.readFiles
	if calls.Store != nil {
		read = l.readStore
	}
	if err := read(ctx, calls); err != nil {
		return nil, err
	}

	result := &Result{Scope: calls.Scope, Timezone: o.Zone.String(), Series: []*Series{}, First: l.First.In(o.Zone), Last: l.Last.In(o.Zone)}
	var findings []*rhythm.Finding
	for name, t := range l.tallies {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s := t.series(name)
		result.Series, findings = append(result.Series, s), append(findings, s.Finding)
	}
	slices.SortFunc(result.Series, func(a, b *Series) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), strings.Compare(a.Provider, b.Provider), strings.Compare(a.Model, b.Model))
	})
	result.Tested = rhythm.Judge(findings)
	result.explain(l)
	if len(result.Series) == 0 {
		result.Notes = append(result.Notes, l.missed.notes(targetOf(calls.Filter))...)
	}
	return result, nil
}

func (t *tally) series(n name) *Series {
	t.grid.Sum()
	t.grid.Total.Merge(&t.untimed.Stats)
	s := &Series{
		Provider: n.provider, Model: n.model, folded: n == others,
		Series: t.grid.Series(t.metric), Grid: &t.grid, Untimed: t.untimed.Count(), Regions: []*Region{},
	}
	var weekdays, weekends week.Cell
	for slot := range week.Slot(week.Slots) {
		if week.IsWeekend(slot.Weekday()) {
			weekends.Merge(&t.grid.Week[slot].Stats)
		} else {
			weekdays.Merge(&t.grid.Week[slot].Stats)
		}
	}
	s.Weekdays, s.Weekends = weekdays.Summary(t.metric), weekends.Summary(t.metric)
	for h, hour := range s.Hours {
		s.ErrorRate[h], s.TimeoutRate[h] = share(hour.Errors, hour.Requests), share(hour.Timeouts, hour.Requests)
	}

	names := slices.Sorted(maps.Keys(t.regions))
	var streams []*rhythm.Stream
	for _, name := range names {
		streams = append(streams, t.regions[name].sample)
	}
	s.Finding = rhythm.Analyze(streams...)
	if len(names) == 1 {
		if names[0] != "" {
			s.Regions = append(s.Regions, &Region{names[0], s.Summary, s.Finding})
		}
		return s
	}
	var findings []*rhythm.Finding
	for i, name := range names {
		r := &Region{name, t.regions[name].cell.Summary(t.metric), rhythm.Analyze(streams[i])}
		s.Regions, findings = append(s.Regions, r), append(findings, r.Finding)
	}
	rhythm.Judge(findings)
	slices.SortStableFunc(s.Regions, func(a, b *Region) int { return cmp.Compare(b.Requests, a.Requests) })
	return s
}

func share(part, whole int64) record.Opt[float64] {
	if whole == 0 {
		return record.Opt[float64]{}
	}
	return record.Some(figure.Round(float64(part)/float64(whole), 6))
}
