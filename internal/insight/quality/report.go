package quality

import (
	"slices"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
)

// A Basis is what a report or a comparison rests on.
type Basis struct {
	Headline   string       `json:"headline"`
	Notes      []string     `json:"notes"` // what a reader must know to trust the figures
	Runs       []*trial.Run `json:"runs"`
	Production *Production  `json:"production"`
	Simulated  bool         `json:"simulated"`
	// Judges are the models whose opinion some of the scores are.
	Judges []string `json:"judges"`
}

// A Report says what some evals' results mean for production.
type Report struct {
	Basis
	Variants []*VariantReport `json:"variants"`
	Parity   Parity           `json:"parity"`
	// Coverage is the share of production that was tested: that of Parity, or less if some variant lacks more hours.
	Coverage float64 `json:"coverage"`
}

// A Count is of some results.
type Count struct {
	Graded int `json:"graded"`
	Errors int `json:"errors"` // which are in no score
}

func countOf(observations []observation) (c Count) {
	for _, o := range observations {
		if o.graded {
			c.Graded++
		}
	}
	c.Errors = len(observations) - c.Graded
	return c
}

// A VariantReport is one variant's part of a report.
type VariantReport struct {
	Variant trial.Variant `json:"variant"`
	Name    string        `json:"name"`
	Count
	// Naive is the plain mean.
	Naive Estimate `json:"naive"`
	// Tested is weighted to production within the strata that have results.
	Tested Estimate `json:"tested"`
	// Reweighted is the same score, with an interval that lets the other strata have any.
	Reweighted Estimate `json:"reweighted"`
	// Uncovered is the share of production in those other strata.
	Uncovered float64 `json:"uncovered"`
	// Luck says how the intervals allow for good and bad sittings.
	Luck   Luck           `json:"luck"`
	Strata []StratumScore `json:"strata"` // all, in production's order
	Hours  []HourScore    `json:"hours"`  // all 24
	ByHour HourFinding    `json:"follows_hour"`
}

// A Luck says where the variance between sittings came from.
type Luck string

// The sources.
const (
	LuckMeasured Luck = "measured" // between the sittings of a stratum
	LuckBorrowed Luck = "borrowed" // between strata, since few have two sittings
	LuckUnknown  Luck = "unknown"  // so the interval speaks only for the sittings that there were
)

// A CellScore is the score in a stratum, or in one of its cache states.
type CellScore struct {
	Count
	Sittings int `json:"sittings"`
	Estimate
}

// A StratumScore is a variant's score in a stratum.
type StratumScore struct {
	Stratum string  `json:"stratum"`
	Share   float64 `json:"share"` // of production
	CellScore
	// Cold and Warm are nil where no result is known to have been so.
	Cold *CellScore `json:"cold"`
	Warm *CellScore `json:"warm"`
}

// Assess reports on some evals, whose results are pooled by variant.
func Assess(evals []Eval, p *Production) *Report {
	all := p.observe(evals...)
	r := &Report{Basis: p.basis(evals, all), Variants: []*VariantReport{}, Parity: p.parity(all)}
	r.Coverage = tidy(1 - r.Parity.Untested)
	sides := groups(all, observation.variant)
	variants := variantsOf(sides)
	var findings []*HourFinding
	for _, own := range sides {
		v := p.assess(own)
		v.Name = nameOf(v.Variant, variants)
		r.Variants, findings = append(r.Variants, v), append(findings, &v.ByHour)
		r.Coverage = min(r.Coverage, tidy(1-v.Uncovered))
	}
	judgeHours(findings)
	r.describe()
	return r
}

func (p *Production) assess(own []observation) *VariantReport {
	v := &VariantReport{Variant: own[0].Variant, Count: countOf(own), Naive: totalsOf(resultsOf(own)).Estimate}
	points := pointsOf(own)
	var l luck
	l, v.Luck = luckOrBorrowed(points)
	score := func(points []point) (Estimate, float64) {
		weighted, covered := p.weigh(points)
		f := fitOf(weighted)
		f.addWorstLuck(l, weighted)
		return f.score(), covered
	}
	scoreIn := func(c cell) *CellScore {
		in := where(own, func(o observation) bool { return c.holds(o.cell) })
		if len(in) == 0 {
			return nil
		}
		points := pointsOf(in)
		e, _ := score(points)
		return &CellScore{countOf(in), len(groups(points, point.inSitting)), e}
	}

	var covered float64
	v.Tested, covered = score(points)
	v.Uncovered = tidy(1 - covered)
	if v.Tested.Score.Valid {
		bounds := v.Tested.Interval.V
		v.Reweighted = estimate(v.Tested.Score.V, bounds[0]*covered, bounds[1]*covered+1-covered)
	}
	for i, s := range p.Strata {
		row := StratumScore{Stratum: s.Name, Share: s.Share, Cold: scoreIn(cell{i, record.Cold}), Warm: scoreIn(cell{i, record.Warm})}
		if whole := scoreIn(cell{stratum: i}); whole != nil {
			row.CellScore = *whole
		}
		v.Strata = append(v.Strata, row)
	}
	v.Hours, v.ByHour = p.byHour(own)
	return v
}

// luckOrBorrowed takes the strata as one, if too few of them have two sittings to measure their luck.
func luckOrBorrowed(points []point) (luck, Luck) {
	l := luckOf(points)
	if l.freedom >= spareFreedom {
		return l, LuckMeasured
	}
	pooled := slices.Clone(points)
	for i := range pooled {
		pooled[i].stratum = 0
	}
	switch all := luckOf(pooled); {
	case all.freedom == 0:
		return l, LuckUnknown
	case l.freedom == 0 || all.variance > l.variance:
		all.own = l.own
		return all, LuckBorrowed
	}
	return l, LuckMeasured
}
