package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// Efforts lists the levels of effort, from least to most.
var Efforts = []string{NoEffort, "minimal", "low", "medium", "high", "xhigh", "max"}

// Thinking says how a model's thinking is steered.
type Thinking struct {
	// Default is what it does unless told: on, off, or never if it cannot think.
	Default       Habit    `yaml:"default"`
	Efforts       []string `yaml:"efforts"` // from least to most
	DefaultEffort string   `yaml:"default_effort"`

	// MaxBudget is 0 unless it takes a budget of tokens in its maker's dialect.
	MinBudget int64 `yaml:"min_budget"`
	MaxBudget int64 `yaml:"max_budget"`
	// BudgetField is where a Chat request holds a budget, with dots for nesting.
	BudgetField string `yaml:"budget_field"`
	// Adaptive is set if, on Messages, it takes the thinking type of that name.
	Adaptive bool `yaml:"adaptive"`

	// Switch turns thinking off, as the effort "none" does where that is listed.
	Switch Switch `yaml:"switch"`
	// OffUpTo is the highest effort at which the switch works, if there is one.
	OffUpTo string `yaml:"off_up_to"`
	// Returns is what it must be given back in a tool loop.
	Returns Returns `yaml:"returns"`
}

// Known reports whether anything is known of the model's knobs.
func (t *Thinking) Known() bool { return t.Default != "" || t.TakesBudget() || len(t.Efforts) > 0 }

// TakesBudget reports whether thinking can be limited to a number of tokens.
func (t *Thinking) TakesBudget() bool { return t.MaxBudget > 0 || t.BudgetField != "" }

// CanStop reports whether the model can answer without thinking.
func (t *Thinking) CanStop() bool {
	return t.Default == Unable || t.Switch != "" || slices.Contains(t.Efforts, NoEffort)
}

// Nearest returns the model's effort that is closest to another, or "" if it
// takes none. Of two as close it is the higher, and only "none" gives "none".
func (t *Thinking) Nearest(effort string) string {
	want, best, least := slices.Index(Efforts, effort), "", len(Efforts)
	for _, e := range t.Efforts {
		at := slices.Index(Efforts, e)
		if gap := max(at-want, want-at); gap <= least && (e != NoEffort || effort == NoEffort) {
			best, least = e, gap
		}
	}
	return best
}

// budgets has the tokens that stand for each of Efforts. Low to high are the
// figures of Gemini's own OpenAI endpoint.
var budgets = []int64{0, 512, 1024, 8192, 24576, 32768, 65536}

// BudgetFor returns the tokens of thinking that stand for an effort.
func BudgetFor(effort string) int64 { return budgets[max(0, slices.Index(Efforts, effort))] }

// EffortFor returns the effort, from low to high, that stands for a budget.
func EffortFor(budget int64) string {
	switch {
	case budget < 4096:
		return "low"
	case budget < 16384:
		return "medium"
	}
	return "high"
}

// A Habit is what a model does about thinking when a request does not say.
type Habit string

// The habits.
const (
	Thinks  Habit = "on"
	Answers Habit = "off"
	Unable  Habit = "never"
)

// A Switch is a way to turn thinking off.
type Switch string

// The switches.
const (
	Disabled       Switch = "disabled"      // thinking.type
	BetweenTools   Switch = "between_tools" // thinking.type
	ZeroBudget     Switch = "zero_budget"
	EnableThinking Switch = "enable_thinking"
	TemplateSwitch Switch = "chat_template_kwargs" // its enable_thinking
)

// Returns names the thinking that a model must be given back.
type Returns string

// What must come back.
const (
	ReturnsText      Returns = "reasoning_content" // on every assistant message
	ReturnsSignature Returns = "signature"         // on each step's first call
	ReturnsBound     Returns = "bound"             // only with the model and the prompt that made it
)

// A When says when a model accepts something. The zero value is Always.
type When string

// The times.
const (
	Always     When = "always"
	Unthinking When = "unless_thinking"
	Never      When = "never"
)

// Allows reports whether the model accepts it now.
func (w When) Allows(thinking bool) bool { return w != Never && (w != Unthinking || !thinking) }

// UnmarshalText reads a When.
func (w *When) UnmarshalText(text []byte) error { return oneOf(w, text, Always, Unthinking, Never) }

// UnmarshalText reads a Habit.
func (h *Habit) UnmarshalText(text []byte) error { return oneOf(h, text, Thinks, Answers, Unable) }

// UnmarshalText reads a Switch.
func (s *Switch) UnmarshalText(text []byte) error {
	return oneOf(s, text, Disabled, BetweenTools, ZeroBudget, EnableThinking, TemplateSwitch, "")
}

// UnmarshalText reads a Returns.
func (r *Returns) UnmarshalText(text []byte) error {
	return oneOf(r, text, ReturnsText, ReturnsSignature, ReturnsBound)
}

// UnmarshalText reads a CacheKind.
func (k *CacheKind) UnmarshalText(text []byte) error { return oneOf(k, text, Automatic, Marked) }

func oneOf[T ~string](dst *T, text []byte, words ...T) error {
	if *dst = T(strings.ToLower(string(text))); !slices.Contains(words, *dst) {
		return fmt.Errorf("want one of: %s", strings.Trim(fmt.Sprint(words), "[] "))
	}
	return nil
}
