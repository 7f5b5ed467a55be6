package translate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

const lowestMessagesBudget = 1024

// knobs returns the model's knobs as the dialect reaches them. An unknown model
// is taken to have the one that most servers of that dialect accept.
func (f *fitting) knobs() catalog.Thinking {
	k := f.to.Thinking
	common := []string{"low", "medium", "high"}
	without := func(efforts ...string) []string {
		return slices.DeleteFunc(slices.Clone(k.Efforts), func(e string) bool { return slices.Contains(efforts, e) })
	}
	switch f.dialect {
	case record.Messages:
		k.Efforts, k.MinBudget = without("none", "minimal"), max(k.MinBudget, lowestMessagesBudget)
		if f.to.Maker != "anthropic" {
			k.Switch = catalog.Disabled
		}
		if !k.Adaptive {
			k.MaxBudget = cmp.Or(k.MaxBudget, catalog.BudgetFor("max"))
		}
	case record.Gemini:
		if k.Efforts = without("none", "max"); len(k.Efforts) == 0 {
			k.MaxBudget = cmp.Or(k.MaxBudget, catalog.BudgetFor("high"))
		}
	default:
		if len(k.Efforts) == 0 && (k.BudgetField == "" || f.dialect == record.Responses) && (k.Switch == "" || k.Switch == catalog.ZeroBudget) {
			k.Efforts = common
			if k.Switch == catalog.ZeroBudget {
				k.Efforts = append(k.Efforts, "none")
			}
		}
		if f.dialect == record.Responses {
			k.BudgetField, k.Switch = "", ""
		}
		if k.BudgetField == "" {
			k.MaxBudget = 0
		} else {
			k.MaxBudget, k.Switch = cmp.Or(k.MaxBudget, 1<<30), cmp.Or(k.Switch, catalog.ZeroBudget)
		}
	}
	return k
}

// thinks reports whether the model will think, given knobs that it takes.
func (f *fitting) thinks(t neutral.Thinking) bool {
	rules := &f.to.Thinking
	return !t.Off && t.Effort != "none" && rules.Default != catalog.Unable &&
		(t.On || rules.Default == catalog.Thinks || t.Effort != "" && f.dialect != record.Messages)
}

// steer returns the knobs that the model takes and that come closest to those
// wanted. limit is the output cap, or 0.
func (f *fitting) steer(want neutral.Thinking, limit int64) (got neutral.Thinking) {
	k := f.knobs()
	if !slices.Contains(catalog.Efforts, want.Effort) {
		want.Effort = ""
	}
	switch {
	case k.Default == catalog.Unable:
		return got
	case want.Off:
		return f.steerOff(want, &k)
	}
	got = neutral.Thinking{On: want.On, Show: want.Show && f.thinks(want), Effort: k.Nearest(want.Effort)}
	if want.Effort == "" {
		got.Effort = ""
	}
	mustBudget := f.dialect == record.Messages && want.On && !k.Adaptive
	switch {
	case k.MaxBudget > 0 && (want.Budget > 0 || mustBudget || want.Effort != "" && got.Effort == "" && (want.On || f.thinks(want))):
		budget := cmp.Or(want.Budget, catalog.BudgetFor(cmp.Or(want.Effort, "medium")))
		if limit > 0 && (want.Budget == 0 || budget >= limit) {
			budget = min(budget, limit/2) // the cap includes thinking, and is never raised for it
		}
		got.On, got.Budget = true, min(max(budget, k.MinBudget, 1), k.MaxBudget)
		if f.dialect != record.Messages {
			got.Effort = ""
		} else if got.Budget >= limit && limit > 0 {
			got.Budget, got.On, got.Show = 0, k.Adaptive, got.Show && k.Adaptive
		}
	case want.Effort == "" && want.Budget > 0:
		got.Effort = k.Nearest(catalog.EffortFor(want.Budget))
	case want.Effort == "" && want.On && k.Default != catalog.Thinks && k.Switch == "" && f.dialect != record.Gemini:
		got.Effort = k.Nearest("medium") // its only way to be turned on
	}
	return got
}

func (f *fitting) steerOff(want neutral.Thinking, k *catalog.Thinking) (got neutral.Thinking) {
	switch {
	case slices.Contains(k.Efforts, "none"):
		got.Effort = "none"
	case k.Switch != "":
		got.Off = true
		if f.dialect == record.Messages && want.Effort != "" {
			got.Effort = k.Nearest(want.Effort)
			if k.OffUpTo != "" && slices.Index(catalog.Efforts, got.Effort) > slices.Index(catalog.Efforts, k.OffUpTo) {
				got.Effort = k.OffUpTo
			}
		}
	case !f.to.Thinking.Known(): // it may be a model that never thinks, and refuses any knob
	case len(k.Efforts) > 0:
		got.Effort = k.Efforts[0]
	case k.MinBudget > 0:
		got.On, got.Budget = true, k.MinBudget
	}
	return got
}

// noteThinking lists the difference between what was wanted and what is sent.
func (f *fitting) noteThinking(notes *neutral.Notes, want, got neutral.Thinking) {
	from, to := describe(want), describe(got)
	switch {
	case from == to, from == "", want.Off && f.to.Thinking.Default == catalog.Unable:
	case to == "":
		notes.Drop("thinking (" + from + ")")
	default:
		notes.Change("thinking ("+from+")", "sent as "+to)
	}
}

func describe(t neutral.Thinking) string {
	effort := "effort " + neutral.Word(t.Effort)
	switch {
	case t.Effort == "none", t.Off && t.Effort == "":
		return "off"
	case t.Off:
		return "off, " + effort
	case t.Budget > 0 && t.Effort != "":
		return fmt.Sprintf("%d tokens, %s", t.Budget, effort)
	case t.Budget > 0:
		return fmt.Sprintf("%d tokens", t.Budget)
	case t.Effort != "":
		return effort
	case t.On:
		return "on"
	}
	return ""
}

// demands are the things in a request that some models refuse while they think.
type demands struct{ tools, forced, prefill, foreignLoop bool }

// forbids says why the model may not think in this way, or "".
func (f *fitting) forbids(t neutral.Thinking, d demands) string {
	budgeted := f.dialect == record.Messages && t.Budget > 0
	switch {
	case !f.thinks(t):
	case d.forced && (budgeted || f.to.ForcedTools == catalog.Unthinking):
		return "a tool is forced"
	case d.prefill && (budgeted || f.to.Prefill == catalog.Unthinking):
		return "the reply is prefilled"
	case d.foreignLoop && budgeted:
		return "this tool loop did not start with the model's own"
	case d.tools && f.dialect == record.Chat && f.to.ChatTools == catalog.Unthinking:
		return "chat allows none with tools"
	}
	return ""
}

// settle returns got, or thinking turned off if the request's demands forbid it.
func (f *fitting) settle(notes *neutral.Notes, want, got neutral.Thinking, d demands) neutral.Thinking {
	if why := f.forbids(got, d); why != "" {
		notes.Change("thinking", "turned off, as "+why)
		return f.steer(neutral.Thinking{Off: true, Effort: want.Effort}, 0)
	}
	f.noteThinking(notes, want, got)
	return got
}

func (c *conversion) fitThinking() {
	want := c.Thinking
	got := c.steer(want, c.MaxTokens.V)
	if !c.terms().Thinking || c.lesson.noKnobs || c.refusesKnobs(c.target) {
		got = neutral.Thinking{}
	}
	c.Thinking = c.settle(&c.Notes, want, got, demands{
		tools: len(c.Tools) > 0, forced: c.Choice.Mode == neutral.Required, prefill: c.isPrefilled(), foreignLoop: c.inForeignLoop(),
	})
}
