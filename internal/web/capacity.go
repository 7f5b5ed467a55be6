package web

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/capacity"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

var capacityPage = analysis[*capacity.Result]{
	name: "capacity", heading: "How many workers does the peak need?",
	params: []string{"by", "wait", "wait_percentile", "growth", "workers"},
	run: func(_ *server, q *query, sel *selection) (*capacity.Result, error) {
		o, err := capacityOptions(q)
		if err != nil {
			return nil, err
		}
		r, err := capacity.Run(q.context(), sel.Set, o)
		if errors.Is(err, capacity.ErrTooLong) {
			return nil, badParam("since", "%s.", capital(err.Error()))
		}
		return r, err
	},
	draw: func(q *query, page *sheet, r *capacity.Result) {
		page.Note = "A worker carries one call at a time. The replay sends the real arrivals, with their real durations, " +
			"through one queue. " + strings.Join(r.Notes, " ")
		page.Lead.Switches = append(page.Lead.Switches, q.switcher("Growth", "growth", "%s× traffic", "1", "2", "10"))
		page.add(panel{Finding: &finding{Headline: r.Headline, Sentences: r.Findings}})
		if r.Overall == nil {
			return
		}
		pools := []*capacity.Pool{r.Overall}
		if len(r.Pools) > 1 {
			pools = slices.Concat(pools, r.Pools)
		}
		name := func(p *capacity.Pool) string {
			if p == r.Overall {
				return "All calls together"
			}
			return p.Name
		}
		rows, pool := choose(q, pools, name, poolCells)
		page.add(panel{Table: &table{
			Title: "Pools", Rows: rows, Head: []string{"Pool", "Needed", "Peak hour", "By the mean", "By p95", "Most in flight"},
		}})
		page.add(panel{Chart: workersChart(pool)})
		page.add(panel{Table: trialsTable(r, pool)})
	},
}

func capacityOptions(q *query) (capacity.Options, error) {
	o := capacity.DefaultOptions(q.zone)
	for _, err := range []error{
		read(q, "by", &o.By, oneOf(capacity.Splits)),
		read(q, "wait", &o.Wait, within(config.ParseDuration, 0, 24*time.Hour, "a duration from 0s to 1d")),
		read(q, "wait_percentile", &o.Percentile, within(parseNumber, 50, 100, "a number from 50 to 100")),
		read(q, "growth", &o.Growth, within(parseNumber, 0.01, 1000, "a factor from 0.01 to 1000")),
		read(q, "workers", &o.Workers, within(strconv.Atoi, 1, 1e7, "a number from 1 to 10,000,000")),
	} {
		if err != nil {
			return o, err
		}
	}
	return o, nil
}

func parseNumber(text string) (float64, error) { return strconv.ParseFloat(text, 64) }

func poolCells(p *capacity.Pool) []cell {
	return cells(orAbsent(p.ByReplay, story.Count), p.Peak.At.Format("2 Jan 15:04"), story.Count(p.ByMean),
		orAbsent(p.ByP95, story.Count), orAbsent(p.PeakInFlight, story.Count))
}

func workersChart(p *capacity.Pool) *chart {
	by := func(method func(capacity.Workers) record.Opt[int]) []float64 {
		return each(p.Week[:], func(h *capacity.Hour) float64 {
			if h == nil || !method(h.Workers).Valid {
				return math.NaN()
			}
			return float64(method(h.Workers).V)
		})
	}
	return bySlot("Workers needed, by hour of the week", "For the busiest real hour at each", func(v float64) string { return fmt.Sprintf("%.4g", v) },
		plot{Name: "Needed", Form: bars, Tone: 4, Values: by(func(w capacity.Workers) record.Opt[int] { return w.ByReplay })},
		plot{Name: "By p95", Form: line, Values: by(func(w capacity.Workers) record.Opt[int] { return w.ByP95 })},
		plot{Name: "By the mean", Form: dashed, Tone: muted, Values: by(func(w capacity.Workers) record.Opt[int] { return record.Some(w.ByMean) })},
	)
}

func trialsTable(r *capacity.Result, p *capacity.Pool) *table {
	t := &table{
		Title: "What the calls would have met", Caption: "In the replay, with each number of workers",
		Head: []string{"Workers", "Verdict", fmt.Sprintf("Worst hour's p%g wait", r.Percentile), "Longest wait", "Late calls"},
	}
	for _, trial := range p.Trials {
		verdict := cell{"Too few", bad}
		if trial.Enough {
			verdict = cell{"Enough", good}
		}
		figures := cells(story.Duration(trial.WaitMS), story.Duration(trial.MaxWaitMS), story.Count(trial.Late))
		t.Rows = append(t.Rows, tableRow{link{Label: story.Count(trial.Workers)}, append([]cell{verdict}, figures...)})
	}
	return t
}
