package budget

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// A Level is what one setting of a model's thinking comes to.
type Level struct {
	// Name is an effort, or else one of the two below.
	Name  string `json:"name"`
	Basis Basis  `json:"basis"`
	Calls int    `json:"calls"`

	Usual    Sum `json:"usual"`
	Cautious Sum `json:"cautious"`
}

// The levels that are not efforts.
const (
	leastBudget = "min_budget"
	ownChoice   = "default" // of a model whose default effort is not known
)

// commonEfforts stand in for those of a model that is not known.
var commonEfforts = []string{catalog.NoEffort, "minimal", "low", "medium", "high"}

// KnobsOf returns the limits on thinking that a model keeps to.
func KnobsOf(rules catalog.Rules) catalog.Thinking {
	k := rules.Thinking
	if k.TakesBudget() && !rules.KeepsBudget() {
		k.MinBudget, k.MaxBudget = 0, 0
	}
	return k
}

// chooseLevel lists the model's levels, and chooses as the gateway does for a call
// that asks for the most and has nothing to degrade to.
func (q *Question) chooseLevel(e *Estimate, o *Outlook) {
	c := Call{Outlook: *o, Dial: catalog.Dial{Thinks: true}, Left: cmp.Or(q.Deadline, o.Total(Tokens(q.Thinking), Cautious))}
	list := func(name string, length Spread, basis Basis) {
		e.Levels = append(e.Levels, Level{name, basis, length.Samples, sumOf(o, length, 0, c.Left), sumOf(o, length, Cautious, c.Left)})
	}
	e.Levels = []Level{}
	for _, effort := range q.efforts(o) {
		length := o.ThinkingAt(effort)
		list(effort, length, basisOf(effort, length))
		if e.Levels[len(e.Levels)-1].Cautious.Fits {
			e.Effort = record.Some(effort)
		}
	}
	if own, seen := o.Thinking[""]; seen {
		list(ownChoice, own, Learned)
	}
	k := &q.Knobs
	if k.TakesBudget() {
		c.Dial.CanStop, c.Dial.MinBudget, c.Dial.MaxBudget = k.CanStop(), k.MinBudget, cmp.Or(k.MaxBudget, MaxTokens)
		if s := c.Dial.Meaning(c.Decide().Setting); c.Total(c.Length(s), Cautious) <= c.Left {
			e.Budget = record.Some(s.Budget)
		}
		if k.MinBudget > 0 {
			list(leastBudget, Tokens(k.MinBudget), Exact)
		}
	}
	e.Advice = q.advise(e)
}

// efforts returns those that the model may be given, from least to most.
func (q *Question) efforts(o *Outlook) (efforts []string) {
	takes := q.Knobs.Efforts
	if !q.Knobs.Known() {
		takes = commonEfforts
	}
	for _, effort := range catalog.Efforts[max(slices.Index(catalog.Efforts, string(q.MinEffort)), 0):] {
		_, seen := o.Thinking[effort]
		listed := slices.ContainsFunc(takes, func(e string) bool { return strings.EqualFold(e, effort) })
		if listed || seen && !q.Knobs.Known() || effort == catalog.NoEffort && q.Knobs.CanStop() {
			efforts = append(efforts, effort)
		}
	}
	return efforts
}

func basisOf(effort string, length Spread) Basis {
	switch {
	case effort == catalog.NoEffort:
		return Exact
	case length.Samples > 0:
		return Learned
	case int64(length.Median) == catalog.BudgetFor(effort):
		return Nominal
	}
	return Inferred
}

func (q *Question) advise(e *Estimate) string {
	k := &q.Knobs
	switch {
	case !e.Fits:
		return "No setting fits. Allow more time, or ask for a shorter answer or a quicker model."
	case e.Cautious != nil && !e.Cautious.Fits:
		return "No setting is sure to fit, since the prefill and the answer alone may take longer."
	case k.Default == catalog.Unable:
		return "The model does not think, so there is nothing to set."
	case e.Budget.V > 0 && e.Budget.V == k.MaxBudget:
		return fmt.Sprintf("The model's largest budget fits: %s.", tokens(e.Budget.V))
	case e.Budget.V > 0:
		return fmt.Sprintf("The model takes a hard budget, so give it %s.", tokens(e.Budget.V))
	case e.Budget.Valid:
		return fmt.Sprintf("The model's least budget (%s) does not fit, so turn its thinking off.", story.Count(max(k.MinBudget, 1)))
	case k.TakesBudget():
		return fmt.Sprintf("The model's least budget (%s) does not fit, and its thinking cannot be turned off.", story.Count(max(k.MinBudget, 1)))
	case e.Effort.V == catalog.NoEffort:
		return "No effort fits, so turn thinking off."
	case e.Effort.Valid:
		return fmt.Sprintf("The highest effort that fits is %s. Effort is only advice, so a call may think for longer.", e.Effort.V)
	case slices.Index(catalog.Efforts, string(q.MinEffort)) > 0:
		return fmt.Sprintf("No effort fits that the route's min_effort of %s allows.", q.MinEffort)
	case len(k.Efforts) == 0:
		return "The model has no setting that limits its thinking."
	}
	return "No effort fits, and the model's thinking cannot be turned off."
}
