package translate

import (
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/messages"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// Set returns the plan's request with a setting that the dial takes, and lists
// the change. Every other byte stays as it was.
func (d *Dial) Set(to catalog.Setting) (*wire.Request, []string) {
	if to == (catalog.Setting{}) {
		return d.request, nil
	}
	s := &splicer{fitting: d.fitting, body: patchOf(d.request)}
	if to.Off && slices.Contains(d.knobs.Efforts, catalog.NoEffort) && d.asked.Budget == 0 {
		s.Change("thinking", "off, for the deadline")
		to = catalog.Setting{Effort: catalog.NoEffort}
	} else {
		s.Change("thinking", to.String()+", for the deadline")
	}
	switch d.request.Dialect {
	case record.Chat:
		d.setChat(&s.body, to)
	case record.Responses:
		s.body.setAt("reasoning.effort", neutral.Encode(to.Effort))
	case record.Messages:
		d.setMessages(s, to)
	case record.Gemini:
		s.body.within("generationConfig", func(p *patch) {
			p.within("thinkingConfig", func(p *patch) { setGemini(p, to) })
		})
	}
	out := &wire.Request{Endpoint: d.request.Endpoint, Model: d.request.Model, Stream: d.request.Stream}
	if !s.body.changed || out.Parse(s.body.raw) != nil {
		return d.request, nil
	}
	return out, s.Edits
}

// setAt is set for a path with dots.
func (p *patch) setAt(path string, value []byte) {
	if name, rest, nested := strings.Cut(path, "."); nested {
		p.within(name, func(inner *patch) { inner.setAt(rest, value) })
	} else {
		p.set(name, value)
	}
}

func (d *Dial) setChat(body *patch, to catalog.Setting) {
	if to.Effort != "" {
		if body.get("reasoning").IsObject() && !body.has("reasoning_effort") {
			body.setAt("reasoning.effort", neutral.Encode(to.Effort))
		} else {
			body.setText("reasoning_effort", to.Effort)
		}
		return
	}
	if to.Off || d.fitting.to.Maker == "qwen" {
		body.set("reasoning_effort", nil)
	}
	byBudget := d.knobs.Switch == catalog.ZeroBudget || d.knobs.Switch == ""
	switch {
	case !to.Off, byBudget && d.budgetAt != "":
		body.setAt(d.budgetAt, neutral.Encode(to.Budget))
		return
	case d.knobs.Switch == catalog.EnableThinking:
		body.set("enable_thinking", []byte("false"))
	case d.knobs.Switch == catalog.TemplateSwitch:
		body.setAt("chat_template_kwargs.enable_thinking", []byte("false"))
	default:
		body.setAt("thinking.type", []byte(`"disabled"`))
	}
	if d.asked.Budget > 0 {
		body.setAt(d.budgetAt, nil)
	}
}

func (d *Dial) setMessages(s *splicer, to catalog.Setting) {
	switch {
	case to.Off:
		s.body.set("thinking", messages.WriteThinking(neutral.Thinking{Off: true}, &d.knobs))
		s.keepThinkingOut()
		to.Effort = s.steerOff(d.asked, &d.knobs).Effort
	case to.Budget > 0:
		s.body.setAt("thinking.type", []byte(`"enabled"`))
		s.body.setAt("thinking.budget_tokens", neutral.Encode(to.Budget))
	}
	if to.Effort != "" {
		s.body.setAt("output_config.effort", neutral.Encode(to.Effort))
	}
}

func setGemini(config *patch, to catalog.Setting) {
	if to.Effort != "" {
		config.set("thinkingBudget", nil)
		config.setText("thinkingLevel", to.Effort)
		return
	}
	config.set("thinkingLevel", nil)
	config.set("thinkingBudget", neutral.Encode(to.Budget))
	if to.Off {
		config.set("includeThoughts", nil) // which is refused without thinking
	}
}
