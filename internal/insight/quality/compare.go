package quality

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
)

const (
	// maxAlpha is that of any one test, so that a regression's 95% interval never holds the tolerance.
	maxAlpha = 0.025
	// A candidate fails if it errs this much more often beyond chance, or that much overall.
	moreErrors    = 0.05
	farMoreErrors = 0.25
	maxContrasts  = 200
)

// Options choose what is compared.
type Options struct {
	// Baseline and Candidate are labels of a prompt, a provider or an effort, or a part of just one. Either may be empty.
	Baseline, Candidate string
	// Tolerance is the drop in score, from 0 to 1, that is not a regression.
	Tolerance float64
}

// A Verdict is that of a comparison, or of a part of one.
type Verdict string

// The verdicts, the worst first. Only the last lets a candidate through.
const (
	Regression   Verdict = "regression"
	MoreErrors   Verdict = "more_errors"
	Inconclusive Verdict = "inconclusive" // nothing was paired, or it scored lower on too few cases for any test
	NoRegression Verdict = "no_regression"
)

func worse(a, b Verdict) Verdict {
	order := []Verdict{Regression, MoreErrors, Inconclusive, NoRegression}
	return order[min(slices.Index(order, a), slices.Index(order, b))]
}

// A Comparison is the release gate's answer.
type Comparison struct {
	Basis
	Verdict   Verdict     `json:"verdict"`
	Tolerance float64     `json:"tolerance"`
	Contrasts []*Contrast `json:"contrasts"`
}

// A Side is a variant of a run.
type Side struct {
	Run     string        `json:"run"`
	Variant trial.Variant `json:"variant"`
	Name    string        `json:"name"`
}

// A Contrast sets one candidate against its baseline.
type Contrast struct {
	Baseline  Side `json:"baseline"`
	Candidate Side `json:"candidate"`
	// Differs names the parts that are not the same: "prompt", "provider" or "effort".
	Differs []string `json:"differs"`
	Verdict Verdict  `json:"verdict"`
	Text    string   `json:"text"`
	Notes   []string `json:"notes"`
	// Overall is weighted to production within the strata that have pairs.
	Overall Difference   `json:"overall"`
	Cells   []Difference `json:"cells"`
	// Untested are the strata of production that have no graded pair, and Uncovered is their share.
	Untested  []string `json:"untested"`
	Uncovered float64  `json:"uncovered"`
	Luck      Luck     `json:"luck"`
}

// A Difference is the candidate's score less the baseline's, over some pairs.
type Difference struct {
	Stratum  string       `json:"stratum"` // empty for all
	Cache    record.Cache `json:"cache"`   // as forced; empty for any
	Pairs    int          `json:"pairs"`   // that were graded on both sides
	Sittings int          `json:"sittings"`

	Baseline  record.Opt[float64] `json:"baseline"`
	Candidate record.Opt[float64] `json:"candidate"`
	Change    Estimate            `json:"change"`
	// PValue is of a drop beyond the tolerance. It is a regression if that is at most Alpha, its share of [Alpha].
	PValue record.Opt[float64] `json:"p_value"`
	Alpha  float64             `json:"alpha"`
	// Detectable is the drop that would be caught nine times in ten. It is null if none would.
	Detectable record.Opt[float64] `json:"detectable"`

	BaselineErrors  float64 `json:"baseline_error_rate"`
	CandidateErrors float64 `json:"candidate_error_rate"`
	Verdict         Verdict `json:"verdict"`
}

// Compare sets the variants of one eval against its first, or those of a second eval against a first's.
func Compare(evals []Eval, p *Production, o Options) (*Comparison, error) {
	if len(evals) != 1 && len(evals) != 2 {
		return nil, errors.New("a comparison takes one run or two")
	}
	for _, e := range evals {
		if len(e.Results) == 0 {
			return nil, fmt.Errorf("%.64q has no results to compare", e.Run.ID)
		}
	}
	all, across := p.observe(evals...), len(evals) == 2
	first := groups(all[:len(evals[0].Results)], observation.variant)
	var matches []match
	var err error
	if across {
		matches, err = matchAcross(first, groups(all[len(evals[0].Results):], observation.variant), o)
	} else {
		matches, err = matchWithin(first, o)
	}
	if err != nil {
		return nil, err
	}
	if len(matches) > maxContrasts {
		return nil, fmt.Errorf("that is %d comparisons, and the limit is %d; choose with --baseline and --candidate", len(matches), maxContrasts)
	}

	c := &Comparison{Basis: p.basis(evals, all), Verdict: NoRegression, Tolerance: o.Tolerance}
	variants := variantsOf(groups(all, observation.variant))
	for _, m := range matches {
		side := func(e Eval, v trial.Variant) Side { return Side{e.Run.ID, v, nameOf(v, variants)} }
		one := &Contrast{Baseline: side(evals[0], m.baseline[0].Variant), Candidate: side(evals[len(evals)-1], m.candidate[0].Variant), Differs: []string{}}
		for part, label := range labelsOf(one.Baseline.Variant) {
			if label != labelsOf(one.Candidate.Variant)[part] {
				one.Differs = append(one.Differs, partNames[part])
			}
		}
		paired := pairUp(m, across)
		p.contrast(one, paired, Alpha/float64(len(matches)), o.Tolerance)
		one.Text, one.Notes = one.sentence(), one.notes(paired)
		c.Contrasts, c.Verdict = append(c.Contrasts, one), worse(c.Verdict, one.Verdict)
	}
	c.describe()
	return c, nil
}

func (p *Production) contrast(c *Contrast, paired *pairing, alpha, tolerance float64) {
	cells := paired.cells()
	overall, each := shareAlpha(cells, alpha)
	c.Overall, c.Cells = p.difference(paired, paired.pairs, overall, tolerance), []Difference{}
	switch o := &c.Overall; {
	case o.Verdict != NoRegression:
	case o.CandidateErrors-o.BaselineErrors >= farMoreErrors:
		o.Verdict = MoreErrors
	case o.Pairs == 0, !o.Detectable.Valid && o.Change.Score.V < -tolerance:
		o.Verdict = Inconclusive
	}
	c.Verdict = c.Overall.Verdict
	var tested [strata]bool
	for i, in := range cells {
		d := p.difference(paired, where(paired.pairs, func(one pair) bool { return in.holds(one.cell) }), each[i], tolerance)
		d.Stratum, d.Cache = stratumNames[in.stratum], in.cache
		c.Cells, c.Verdict, tested[in.stratum] = append(c.Cells, d), worse(c.Verdict, d.Verdict), tested[in.stratum] || d.Pairs > 0
	}
	c.Untested, c.Luck = []string{}, LuckMeasured
	for i, s := range p.Strata {
		if !tested[i] && s.Share > 0 {
			c.Untested, c.Uncovered = append(c.Untested, s.Name), tidy(c.Uncovered+s.Share)
		}
	}
	if paired.luck[0].freedom == 0 {
		c.Luck = LuckUnknown
	}
}

// shareAlpha is Bonferroni's correction with fixed weights: half for the peak's cells, where a drop matters most and
// is likeliest, a quarter for the other cells, and a quarter for the whole.
func shareAlpha(cells []cell, alpha float64) (overall float64, each []float64) {
	if len(cells) < 2 { // the cell is the whole
		return min(alpha, maxAlpha), []float64{min(alpha, maxAlpha)}
	}
	const ofWhole, ofPeak, ofOthers = 1.0, 2.0, 1.0
	peaks := float64(len(where(cells, func(c cell) bool { return c.stratum == peak })))
	others := float64(len(cells)) - peaks
	total := ofWhole + ofPeak*min(peaks, 1) + ofOthers*min(others, 1) // a part with no cell takes nothing
	for _, c := range cells {
		share := alpha * ofOthers / total / others
		if c.stratum == peak {
			share = alpha * ofPeak / total / peaks
		}
		each = append(each, min(share, maxAlpha))
	}
	return min(alpha*ofWhole/total, maxAlpha), each
}

func (p *Production) difference(paired *pairing, pairs []pair, alpha, tolerance float64) Difference {
	d := Difference{Alpha: alpha, Verdict: NoRegression}
	if len(pairs) == 0 {
		return d
	}
	// The baseline's level and the change give the candidate's.
	level := func(of measure) (mean float64) {
		weighted, _ := p.weigh(measured(pairs, of, func(baseline, _ float64) float64 { return baseline }))
		for _, pt := range weighted {
			mean += pt.weight * pt.y
		}
		return mean
	}

	weighted, _ := p.weigh(differences(pairs, errorRate))
	f, usual := fitOfDifferences(weighted), level(errorRate)
	d.BaselineErrors, d.CandidateErrors = tidy(usual), tidy(usual+f.mean)
	if f.mean >= moreErrors && f.student().Survival(f.mean/math.Sqrt(f.variance)) <= alpha/2 {
		d.Verdict = MoreErrors
	}

	if weighted, _ = p.weigh(differences(pairs, meanScore)); len(weighted) == 0 {
		return d
	}
	f, usual = fitOfDifferences(weighted), level(meanScore)
	paired.addLuck(&f, pairs, weighted)
	d.Pairs, d.Sittings = countGraded(pairs)
	se, t := math.Sqrt(f.variance), f.student()
	half := t.Quantile(0.975) * se
	d.Baseline, d.Candidate = record.Some(tidy(usual)), record.Some(tidy(usual+f.mean))
	d.Change, d.Detectable = estimate(f.mean, max(f.mean-half, -1), min(f.mean+half, 1)), f.detectable(alpha, tolerance)
	if d.PValue = record.Some(t.CDF((f.mean + tolerance) / se)); d.PValue.V <= alpha {
		d.Verdict = Regression
	}
	return d
}

// countGraded returns how many results of some pairs were graded on both sides, and the sittings of the side with fewer.
func countGraded(pairs []pair) (results, sittings int) {
	met := [2]map[int]bool{{}, {}}
	for _, one := range pairs {
		results += min(countOf(one.sides[0]).Graded, countOf(one.sides[1]).Graded)
		for side, own := range one.sides {
			for _, o := range own {
				if o.graded {
					met[side][o.sitting] = true
				}
			}
		}
	}
	return results, min(len(met[0]), len(met[1]))
}
