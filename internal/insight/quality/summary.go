package quality

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
)

// A Tally counts results by verdict.
type Tally struct {
	Cases  int `json:"cases"` // the sum of the next three
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	Errors int `json:"errors"`
}

func (t *Tally) add(r *trial.Result) {
	t.Cases++
	switch r.Verdict {
	case trial.Pass:
		t.Passed++
	case trial.Fail:
		t.Failed++
	default:
		t.Errors++
	}
}

// An Estimate is a score from 0 to 1, or a difference of two, with its 95% interval. Both are null if nothing was graded.
type Estimate struct {
	Score    record.Opt[float64]    `json:"score"`
	Interval record.Opt[[2]float64] `json:"interval"`
}

// Totals describe some results as they came, with no weights. The interval allows for other cases, and not for other hours.
type Totals struct {
	Tally
	Estimate
	// Judges are the models whose opinion some of the score is.
	Judges    []string            `json:"judges"`
	Simulated bool                `json:"simulated"`
	CostUSD   record.Opt[float64] `json:"cost_usd"` // of the calls whose price is known; judges' are not in it
}

// A Summary is the totals of a run, and of each variant in order of first appearance.
type Summary struct {
	Totals
	Variants []VariantSummary `json:"variants"`
}

// A VariantSummary sets a variant's quality against its time.
type VariantSummary struct {
	Variant trial.Variant `json:"variant"`
	Totals
	FirstAnswer  Times               `json:"first_answer"`
	Total        Times               `json:"total"`
	OutputTokens record.Opt[float64] `json:"mean_output_tokens"`
}

// Times are those of the calls that succeeded.
type Times struct {
	P50MS record.Opt[float64] `json:"p50_ms"`
	P95MS record.Opt[float64] `json:"p95_ms"`
}

// Summarize adds up results.
func Summarize(results []*trial.Result) *Summary {
	s := &Summary{Totals: totalsOf(results), Variants: []VariantSummary{}}
	for _, own := range groups(results, func(r *trial.Result) trial.Variant { return r.Variant }) {
		v := VariantSummary{Variant: own[0].Variant, Totals: totalsOf(own)}
		var first, total, tokens []float64
		for _, r := range own {
			if c := &r.Conditions; c.Outcome == record.OK {
				first, total = appendOpt(first, c.FirstAnswerMS), appendOpt(total, c.TotalMS)
				tokens = appendOpt(tokens, c.OutputTokens)
			}
		}
		v.FirstAnswer, v.Total = timesOf(first), timesOf(total)
		if len(tokens) > 0 {
			v.OutputTokens = record.Some(stat.Mean(tokens, nil))
		}
		s.Variants = append(s.Variants, v)
	}
	return s
}

// Names returns what a report calls each variant.
func (s *Summary) Names() []string {
	variants, names := make([]trial.Variant, len(s.Variants)), make([]string, len(s.Variants))
	for i, v := range s.Variants {
		variants[i] = v.Variant
	}
	for i, v := range variants {
		names[i] = nameOf(v, variants)
	}
	return names
}

func totalsOf(results []*trial.Result) Totals {
	t := Totals{Judges: []string{}}
	points := make([]point, 0, len(results))
	cases := numbering[string]{}
	for _, r := range results {
		t.add(r)
		if y, ok := scoreOf(r); ok {
			points = append(points, point{y: y, item: cases.of(r.Case)})
		}
		for _, check := range r.Checks {
			if check.Judge != "" && !slices.Contains(t.Judges, check.Judge) {
				t.Judges = append(t.Judges, check.Judge)
			}
		}
		t.Simulated = t.Simulated || r.Conditions.Simulated
		if cost, ok := r.Conditions.CostUSD.Get(); ok {
			t.CostUSD = record.Some(t.CostUSD.V + cost)
		}
	}
	for i := range points {
		points[i].weight = 1 / float64(len(points))
	}
	f := fitOf(points)
	t.Estimate = f.score()
	return t
}

// tidy takes off the error of summing, so that a score of 0.8 meets a limit of 0.8.
func tidy(v float64) float64 { return figure.Round(v, 9) }

// scoreOf returns a result's score, unless it is an error.
func scoreOf(r *trial.Result) (float64, bool) {
	return min(max(r.Score.V, 0), 1), r.Score.Valid && (r.Verdict == trial.Pass || r.Verdict == trial.Fail)
}

func appendOpt[T int64 | float64](values []float64, v record.Opt[T]) []float64 {
	if v.Valid {
		values = append(values, float64(v.V))
	}
	return values
}

func timesOf(ms []float64) Times {
	if len(ms) == 0 {
		return Times{}
	}
	slices.Sort(ms)
	return Times{record.Some(stat.Quantile(0.5, stat.Empirical, ms, nil)), record.Some(stat.Quantile(0.95, stat.Empirical, ms, nil))}
}
