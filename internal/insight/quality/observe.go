package quality

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
)

// Scored is the kind of a run that is a file of scores.
const Scored trial.Kind = "scores"

// An Eval is a run with its results.
type Eval struct {
	Run     *trial.Run
	Results []*trial.Result
}

// An observation is a result in its place in production's week.
type observation struct {
	*trial.Result
	point
	graded bool
	at     time.Time
	// pass numbers the going-through of a suite that it belongs to, within which results are paired.
	pass int
}

// observe places the results of some evals. Samples and files have no sittings, so a stratum on one day is one.
func (p *Production) observe(evals ...Eval) (all []observation) {
	type sitting struct{ eval, sitting, date, stratum int }
	cases, sittings, passes := numbering[string]{}, numbering[sitting]{}, numbering[sitting]{}
	for i, e := range evals {
		all = slices.Grow(all, len(e.Results))
		for _, r := range e.Results {
			o := observation{Result: r, at: r.Conditions.At}
			if o.at.IsZero() { // its call was never made
				o.at = e.Run.CreatedAt
				if r.Sitting >= 0 && r.Sitting < len(e.Run.Sittings) {
					o.at = e.Run.Sittings[r.Sitting].At
				}
			}
			o.y, o.graded = scoreOf(r)
			o.cell, o.item = cell{p.stratum(o.at), cacheOf(&r.Conditions)}, cases.of(r.Case)
			s := sitting{i, r.Sitting, p.date(o.at), o.stratum}
			if e.Run.Kind == trial.Direct || e.Run.Kind == trial.Planned {
				s.date = 0
				o.pass = passes.of(sitting{eval: i, sitting: r.Sitting})
			} else {
				o.pass = passes.of(s)
			}
			o.sitting = sittings.of(s)
			all = append(all, o)
		}
	}
	return all
}

func (o observation) variant() trial.Variant { return o.Variant }

func (o observation) isGraded() bool { return o.graded }

func pointsOf(observations []observation) []point {
	points := make([]point, 0, len(observations))
	for _, o := range observations {
		if o.graded {
			points = append(points, o.point)
		}
	}
	return points
}

func resultsOf(observations []observation) []*trial.Result {
	results := make([]*trial.Result, len(observations))
	for i, o := range observations {
		results[i] = o.Result
	}
	return results
}

// holds reports whether c takes in another cell.
func (c cell) holds(other cell) bool {
	return c.stratum == other.stratum && (c.cache == "" || c.cache == other.cache)
}

var cacheStates = []record.Cache{record.Cold, record.Warm}

// The parts of a variant.
const (
	byPrompt = iota
	byProvider
	byEffort
	parts
)

var partNames = [parts]string{"prompt", "provider", "effort"}

type labels [parts]string

func labelsOf(v trial.Variant) labels { return labels{v.Prompt, v.Provider, v.Effort} }

// nameOf names a variant by the parts in which it differs from some others, or else by its provider.
func nameOf(v trial.Variant, among []trial.Variant) string {
	var words []string
	for part, label := range labelsOf(v) {
		if label != "" && slices.ContainsFunc(among, func(other trial.Variant) bool { return labelsOf(other)[part] != label }) {
			words = append(words, brief(label))
		}
	}
	return cmp.Or(strings.Join(words, " · "), brief(v.Provider), brief(v.Prompt), "the eval")
}

// brief shortens a label, which may be a whole prompt. Prompts often differ only at the end.
func brief(label string) string {
	const most = 48
	text := []rune(strings.Join(strings.Fields(label), " "))
	if len(text) > most {
		return string(text[:most/2]) + "…" + string(text[len(text)-most/2+1:])
	}
	return string(text)
}

func variantsOf(sides [][]observation) (variants []trial.Variant) {
	for _, own := range sides {
		variants = append(variants, own[0].Variant)
	}
	return variants
}
