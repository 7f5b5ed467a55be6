package eval

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hourgate/hourgate/internal/eval/grade"
	"github.com/hourgate/hourgate/internal/eval/suite"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
)

// An Estimate is what a run is expected to take, with no discount for caches and at the dearest hour.
type Estimate struct {
	Cases int `json:"cases"`
	// Calls are those to the models under test, and GraderCalls those to judges and embedders.
	Calls       int     `json:"calls"`
	GraderCalls int     `json:"grader_calls"`
	CostUSD     float64 `json:"cost_usd"`
	// Unpriced names the models that the cost leaves out.
	Unpriced []string `json:"unpriced"`
	Judges   []string `json:"judges"`

	// Typical is the first request, for a load that is to be like the suite's.
	Typical Typical `json:"-"`
}

// Typical describes a request.
type Typical struct {
	Dialect     record.Dialect
	Model       string
	InputTokens int64
}

// What a judge reads beside the answer, and writes.
const rubricTokens, verdictTokens = 300, 150

// primerTokens is what the reply to a primer is taken to have.
const primerTokens = 150

// EstimateGrader names a judge or an embedder, of which nil is the usual one, and prices its reading of so many tokens.
func (m *Models) EstimateGrader(p *suite.Provider, isJudge bool, tokens int64) (name string, cost record.Opt[float64], err error) {
	output, usual := int64(0), &m.embedder
	if isJudge {
		tokens, output, usual = tokens+rubricTokens, verdictTokens, &m.judge
	}
	model, err := m.bind(cmp.Or(p, usual))
	if err != nil {
		return "", cost, err
	}
	return model.Name, m.estimate(model, tokens, output), nil
}

// Estimate makes every request of a sitting without sending it, so a fault in the suite shows before anything is spent.
func (e *Eval) Estimate(sittings int) (*Estimate, error) {
	est := &Estimate{Cases: sittings * len(e.tasks), Unpriced: []string{}, Judges: []string{}}
	add := func(count *int, name string, cost record.Opt[float64]) {
		*count += sittings
		est.CostUSD += float64(sittings) * cost.V
		if !cost.Valid && !slices.Contains(est.Unpriced, name) {
			est.Unpriced = append(est.Unpriced, name)
		}
	}
	for _, t := range e.tasks {
		q, err := e.question(t)
		if err != nil {
			return nil, err
		}
		input := promptcache.EstimateTokens(q.request)
		add(&est.Calls, q.model.Name, e.Models.estimate(q.model, input, UsualOutput))
		if q.primer != nil {
			add(&est.Calls, q.model.Name, e.Models.estimate(q.model, input, primerTokens))
		}
		if t.number == 0 {
			est.Typical = Typical{q.model.Dialect, q.model.Name, input}
		}
		judges, embedders := grade.Calls(t.test)
		for i, p := range slices.Concat(judges, embedders) {
			name, cost, err := e.Models.EstimateGrader(p, i < len(judges), UsualOutput)
			if err != nil {
				return nil, fmt.Errorf("the grader of %q: %w", nameOf(t.test), err)
			}
			add(&est.GraderCalls, name, cost)
			if i < len(judges) && !slices.Contains(est.Judges, name) {
				est.Judges = append(est.Judges, name)
			}
		}
	}
	if e.design.CapUSD.Valid && len(est.Unpriced) > 0 {
		return nil, fmt.Errorf("a cap on spending cannot hold, since no price is known for %s; give one under models in the config", story.List(est.Unpriced, "or"))
	}
	return est, nil
}

// String says it in a sentence or two.
func (est *Estimate) String() string {
	text := story.Plural(int64(est.Cases), "case") + ": " + story.Plural(int64(est.Calls), "call")
	if est.GraderCalls > 0 {
		text += ", and " + story.Count(int64(est.GraderCalls)) + " to grade them"
	}
	text += "."
	if est.CostUSD > 0 || len(est.Unpriced) == 0 {
		text += fmt.Sprintf(" That is about %s, if an answer and its thinking take %d tokens.", story.Cost(record.Some(est.CostUSD)), UsualOutput)
	}
	if len(est.Unpriced) > 0 {
		text += " No price is known for " + story.List(est.Unpriced, "or") + "."
	}
	if len(est.Judges) > 0 {
		text += " Judged by " + story.List(est.Judges, "and") + "."
	}
	return text
}
