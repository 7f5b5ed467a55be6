package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/messages"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// A Dial turns down the thinking of one plan.
type Dial struct {
	catalog.Dial

	fitting *fitting
	request *wire.Request
	knobs   catalog.Thinking
	asked   neutral.Thinking
	// budgetAt is where a Chat request holds its budget, with dots for nesting.
	budgetAt string
}

// highestBudget stands for the limit of a model whose own is not known.
const highestBudget = 32768

// Dial finds how the thinking of a plan can be lowered. A model that is not known
// is taken to have only the knob that its request already uses.
func (t *Translator) Dial(src *Source, to config.Target, plan *Plan) *Dial {
	f := t.begin(src, to)
	f.dialect = plan.Dialect
	d := &Dial{fitting: f, request: plan.Request, knobs: f.knobs()}
	if plan.Operation != record.Generate {
		d.Silent = true
		return d
	}
	turns := d.read()
	rules := &f.to.Thinking
	d.Thinks = f.thinks(d.asked) || rules.Known() && rules.Default == "" && !d.asked.Off
	d.Silent = !d.Thinks && (rules.Known() || d.asked.Off)
	if !d.Thinks || !turns || plan.lesson.noKnobs || t.refusesKnobs(to) {
		return d
	}
	k := &d.knobs
	d.CanStop = rules.Known() && (k.Switch != "" || slices.Contains(k.Efforts, catalog.NoEffort)) ||
		f.dialect == record.Messages && d.asked.Budget > 0
	d.findBudget()
	if d.MaxBudget == 0 {
		d.findEfforts()
	}
	return d
}

// chatBudgets are where the servers that copy Chat take a budget.
var chatBudgets = []string{
	"thinking.budget_tokens", "reasoning.max_tokens", "thinking_budget", "thinking_token_budget",
	"thinking_budget_tokens", "reasoning_budget_tokens",
}

// read finds what the request asks for, without going through its prompt. It reports
// whether the dialect is one in which [Dial.Set] can change that.
func (d *Dial) read() bool {
	r := d.request
	effort := func(level string) neutral.Thinking {
		var read neutral.Request
		read.ReadEffort(level)
		return read.Thinking
	}
	switch r.Dialect {
	case record.Chat:
		d.Cap = cmp.Or(r.Get("max_completion_tokens").Int(), r.Get("max_tokens").Int())
		d.asked = effort(cmp.Or(r.Get("reasoning_effort").Str, r.Get("reasoning").Get("effort").Str))
		d.readChatSwitches()
	case record.Responses:
		d.Cap, d.asked = r.Get("max_output_tokens").Int(), effort(r.Get("reasoning").Get("effort").Str)
	case record.Messages:
		given := r.Get("thinking")
		d.Cap = r.Get("max_tokens").Int()
		d.asked = messages.ReadThinking(given.Get("type").Str, given.Get("budget_tokens").Int(), r.Get("output_config").Get("effort").Str)
	case record.Gemini:
		body := patchOf(r)
		config := patch{raw: body.bytes("generationConfig")}
		d.Cap, d.asked = config.get("maxOutputTokens").Int(), geminiThinking(&config)
	default:
		return false
	}
	d.Cap = max(d.Cap, 0)
	return true
}

func (d *Dial) readChatSwitches() {
	at := func(path string) string {
		name, rest, nested := strings.Cut(path, ".")
		if nested {
			return d.request.Get(name).Get(rest).Raw
		}
		return string(d.request.Raw(name))
	}
	t := &d.asked
	for _, path := range []string{"thinking.type", "reasoning.enabled", "enable_thinking", "chat_template_kwargs.enable_thinking"} {
		switch at(path) {
		case "true", `"enabled"`, `"adaptive"`:
			t.On = true
		case "false", `"disabled"`:
			t.Off = true
		}
	}
	d.budgetAt = d.knobs.BudgetField
	for _, path := range append([]string{d.budgetAt}, chatBudgets...) {
		if given := at(path); path != "" && given != "" && given != "null" {
			budget := wire.Peek([]byte(given)).Int()
			d.budgetAt, t.Budget, t.On, t.Off = path, max(budget, 0), t.On || budget != 0, t.Off || budget == 0
			break
		}
	}
}

func (d *Dial) findBudget() {
	rules, asked := &d.fitting.to.Rules, d.asked
	displaces := false // the budget takes the place of an effort
	switch d.request.Dialect {
	case record.Chat:
		displaces = rules.Maker == "qwen"
		if d.budgetAt == "" {
			return
		}
	case record.Responses:
		return
	case record.Messages:
		displaces = true
		if asked.Budget == 0 && (!rules.Thinking.TakesBudget() || d.forbidsBudget()) {
			return
		}
	case record.Gemini:
		displaces = true
		if asked.Budget == 0 && !rules.KeepsBudget() {
			return
		}
	}
	d.MinBudget, d.MaxBudget = d.knobs.MinBudget, cmp.Or(asked.Budget, rules.Thinking.MaxBudget, highestBudget)
	if level := catalog.BudgetFor(asked.Effort); displaces && asked.Budget == 0 && level > 0 && level < d.MaxBudget {
		d.MaxBudget, d.Loose = max(level, d.MinBudget), true
	}
	if d.Cap > 0 && d.MaxBudget >= d.Cap {
		d.MaxBudget, d.Loose = max(d.Cap-1, 1), asked.Budget > 0 && d.request.Dialect == record.Messages
	}
	if asked.Budget > 0 && d.request.Dialect == record.Messages && d.inThoughtlessLoop() {
		d.MaxBudget, d.Loose = 1, true // it was turned off earlier in this loop, and cannot be turned on again
	}
	d.Loose = d.Loose || asked.Budget > 0 && asked.Budget < d.MinBudget
}

// forbidsBudget reports whether a Messages request holds something that is refused beside a budget.
func (d *Dial) forbidsBudget() bool {
	r := d.request
	for _, name := range []string{"temperature", "top_p", "top_k"} {
		if given := r.Get(name).Raw; given != "" && given != "null" && !slices.Contains(harmless[name], given) {
			return true
		}
	}
	choice, turns := r.Get("tool_choice").Get("type").Str, r.Get("messages").Array()
	return d.Cap <= d.knobs.MinBudget || choice == "any" || choice == "tool" ||
		len(turns) > 0 && turns[len(turns)-1].Get("role").Str == "assistant" || d.inThoughtlessLoop()
}

// inThoughtlessLoop reports whether a Messages request continues a tool loop that began without thinking.
func (d *Dial) inThoughtlessLoop() (thoughtless bool) {
	for _, turn := range slices.Backward(d.request.Get("messages").Array()) {
		switch content := turn.Get("content"); {
		case turn.Get("role").Str == "assistant":
			thoughtless = !strings.HasSuffix(content.Get("0.type").Str, "thinking") && content.Get(`#(type=="tool_use")`).Exists()
		case turn.Get("role").Str == "user" && !content.Get(`#(type=="tool_result")`).Exists():
			return thoughtless
		}
	}
	return thoughtless
}

func (d *Dial) findEfforts() {
	rules, levels := &d.fitting.to.Thinking, d.knobs.Efforts
	if len(levels) == 0 && d.asked.Effort != "" && !rules.Known() {
		levels = []string{"low", "medium", "high"}
	}
	if d.Effort = cmp.Or(d.asked.Effort, rules.DefaultEffort); !rules.Known() && d.Effort == "" {
		return
	}
	below := slices.Index(catalog.Efforts, d.Effort)
	if d.Effort == "" || d.Effort == catalog.NoEffort { // no model's default is under medium
		d.Effort, below = "", slices.Index(catalog.Efforts, "high")
	}
	for _, level := range levels {
		if at := slices.Index(catalog.Efforts, level); at > 0 && at < below {
			d.Lower = append(d.Lower, level)
		}
	}
}
