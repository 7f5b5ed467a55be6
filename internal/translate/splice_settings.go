package translate

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/gemini"
	"github.com/hourgate/hourgate/internal/wire/messages"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// settings changes those that were right for another of the route's models, and
// that this one is known to refuse.
func (s *splicer) settings() {
	var thinking neutral.Thinking
	s.demands.tools = s.body.has("tools") && string(s.body.bytes("tools")) != "[]"
	choice := s.body.get("tool_choice")
	mode := cmp.Or(choice.Str, choice.Get("mode").Str, choice.Get("allowed_tools.mode").Str, choice.Get("type").Str)
	s.demands.forced = mode != "" && mode != "auto" && mode != "none"
	switch s.dialect {
	case record.Chat:
		thinking = s.chatSettings()
	case record.Responses:
		s.lowerCap(&s.body, "max_output_tokens")
		thinking = s.responsesSettings()
	case record.Messages:
		s.lowerCap(&s.body, "max_tokens")
		thinking = s.messagesSettings()
	case record.Gemini:
		s.body.within("generationConfig", s.geminiSettings)
		return
	default:
		return // the names below may mean something else in it
	}
	thinks := s.thinks(thinking)
	switch {
	case s.to.Kind == "openrouter": // which itself leaves out what a model refuses
		return
	case s.demands.forced && !s.to.ForcedTools.Allows(thinks):
		s.Refuse("the model cannot be forced to call a tool")
	case s.demands.prefill && !s.to.Prefill.Allows(thinks):
		s.Refuse("the model cannot continue a prefilled reply")
	case s.to.NoSchema && s.hasSchema() && (s.to.Kind == s.to.Maker || s.to.Maker == "anthropic"): // another host may add it
		s.Refuse("the model cannot be held to this output format")
	}
	if !s.to.Sampling.Allows(thinks) || s.to.Maker == "anthropic" && !s.samples(thinking) {
		s.remove("temperature", "top_p", "top_k", "logprobs", "top_logprobs")
	} else if s.to.OneSampler && s.body.has("temperature") && s.body.has("top_p") {
		s.body.set("top_p", nil)
		s.Drop("top_p")
	}
}

// hasSchema reports whether the answer must match a schema.
func (s *splicer) hasSchema() bool {
	return slices.Contains([]string{
		s.body.get("response_format").Get("type").Str, s.body.get("text").Get("format.type").Str,
		s.body.get("output_format").Get("type").Str, s.body.get("output_config").Get("format.type").Str,
	}, "json_schema")
}

// harmless has the values of fields that models accept although they refuse any other.
var harmless = map[string][]string{
	"temperature": {"1", "1.0"}, "top_p": {"1", "1.0"}, "logprobs": {"false"}, "top_logprobs": {"0"},
	"frequency_penalty": {"0", "0.0"}, "presence_penalty": {"0", "0.0"}, "frequencyPenalty": {"0", "0.0"}, "presencePenalty": {"0", "0.0"},
}

func (s *splicer) remove(names ...string) { s.removeFrom(&s.body, names...) }

func (s *splicer) removeFrom(p *patch, names ...string) {
	for _, name := range names {
		if p.has(name) && !slices.Contains(harmless[name], string(p.bytes(name))) {
			p.set(name, nil)
			s.Drop(name)
		}
	}
}

func (s *splicer) lowerCap(p *patch, name string) {
	if tokens := p.get(name).Int(); s.to.MaxOutput > 0 && tokens > s.to.MaxOutput {
		p.set(name, strconv.AppendInt(nil, s.capFor(tokens, &s.Notes), 10))
	}
}

// effort fits the level that a member holds, in either of OpenAI's dialects.
func (s *splicer) effort(p *patch, name string) neutral.Thinking {
	given := p.text(name)
	want := neutral.Thinking{Effort: given}
	got := want
	if rules := &s.to.Thinking; given != "" && s.to.Kind != "openrouter" && (s.to.Maker != "" || len(rules.Efforts) > 0) {
		k := s.knobs()
		got.Effort = k.Nearest(given)
		if rules.Default == catalog.Unable || !slices.Contains(catalog.Efforts, given) {
			got.Effort = ""
		}
	}
	if s.forbids(got, s.demands) != "" && slices.Contains(s.provider.Speaks, record.Responses) && s.dialect == record.Chat {
		s.Unfit = cmp.Or(s.Unfit, errNeedsResponses)
	}
	if got = s.settle(&s.Notes, want, got, s.demands); got.Effort == "" && given != "" {
		p.set(name, nil)
	} else if got.Effort != given {
		p.setText(name, got.Effort)
	}
	return got
}

// otherServers are fields of Chat's that OpenAI itself refuses.
var otherServers = []string{
	"top_k", "min_p", "repetition_penalty", "thinking", "reasoning", "enable_thinking", "chat_template_kwargs",
	"thinking_budget", "thinking_token_budget", "thinking_budget_tokens", "reasoning_budget_tokens",
}

func (s *splicer) chatSettings() neutral.Thinking {
	if s.demands.tools && s.to.ChatTools == catalog.Never && s.to.Kind != "openrouter" {
		s.Unfit = cmp.Or(s.Unfit, errNeedsResponses)
	}
	for _, name := range []string{"max_tokens", "max_completion_tokens"} {
		s.lowerCap(&s.body, name)
		if wanted := s.to.CapField; wanted != "" && wanted != name && s.body.has(name) {
			if !s.body.has(wanted) {
				s.body.set(wanted, s.body.bytes(name))
			}
			s.body.set(name, nil)
			s.Change(name, "sent as "+wanted)
		}
	}
	if s.to.OneChoice {
		if s.body.get("n").Num > 1 {
			s.Refuse("the model gives only one choice (n)")
		}
		s.remove("n")
	}
	switch s.to.Kind {
	case "openai":
		s.remove(otherServers...)
	case "mistral":
		s.remove("store", "user", "seed")
	}
	if s.to.NoPenalties && s.to.Kind != "openrouter" {
		s.remove("frequency_penalty", "presence_penalty")
		if s.to.IsOpenAI() {
			s.remove("logit_bias", "stop")
		}
	}
	if s.to.Kind == "mistral" || s.to.Maker == "deepseek" || s.to.Maker == "qwen" {
		s.body.each("messages", s.developerAsSystem)
	}
	return s.effort(&s.body, "reasoning_effort")
}

func (s *splicer) developerAsSystem(m *patch) {
	if m.text("role") == "developer" {
		m.setText("role", "system")
		s.Change("developer role", "sent as system")
	}
}

func (s *splicer) responsesSettings() (got neutral.Thinking) {
	if s.to.Maker != "openai" || s.to.Thinking.Default != catalog.Unable {
		s.body.within("reasoning", func(p *patch) { got = s.effort(p, "effort") })
		return got
	}
	s.remove("reasoning")
	s.body.each("include", func(item *patch) {
		item.removed = string(item.raw) == `"reasoning.encrypted_content"`
		s.DropIf(item.removed, "include reasoning.encrypted_content")
	})
	return got
}

// takesAsIs reports whether the model accepts these knobs in its maker's dialect.
func (s *splicer) takesAsIs(t neutral.Thinking) bool {
	k := s.knobs()
	switch {
	case t.Effort != "" && !slices.Contains(k.Efforts, t.Effort):
		return false
	case k.Default == catalog.Unable:
		return !t.On
	case t.Off:
		return s.steerOff(t, &k) == neutral.Thinking{Off: true, Effort: t.Effort}
	case t.Budget > 0:
		return k.MinBudget <= t.Budget && t.Budget <= k.MaxBudget
	}
	return !t.On || k.Adaptive || s.dialect == record.Gemini
}

func (s *splicer) messagesSettings() neutral.Thinking {
	given, limit := s.body.get("thinking"), s.body.get("max_tokens").Int()
	kind := given.Get("type").Str
	want := messages.ReadThinking(kind, given.Get("budget_tokens").Int(), s.body.get("output_config").Get("effort").Str)
	want.Show = want.On && given.Get("display").Str != "omitted" && (want.Budget > 0 || given.Get("display").Exists())
	got := want
	switch rules := &s.to.Thinking; {
	case s.to.Maker == "anthropic" && (!s.takesAsIs(want) || want.Budget >= limit && limit != s.src.Get("max_tokens").Int()):
		got = s.steer(want, limit)
	case s.to.Maker == "" && want.Effort != "" && len(rules.Efforts) > 0:
		got.Effort = rules.Nearest(want.Effort)
	}
	if s.to.Maker == "anthropic" || s.demands.foreignLoop && slices.Contains(s.Edits, foreignThinking+": dropped") {
		got = s.settle(&s.Notes, want, got, s.demands)
	} else {
		s.noteThinking(&s.Notes, want, got)
	}
	field := messages.WriteThinking(got, &s.to.Thinking)
	if now := gjson.GetBytes(field, "type").Str; got.Budget != want.Budget || now != kind && (s.to.Maker == "anthropic" || got.Off != want.Off) {
		s.body.set("thinking", field)
		if got.Off == want.Off && describe(got) == describe(want) {
			s.Change("thinking.type", cmp.Or(now, "dropped"))
		}
		if !got.On {
			s.keepThinkingOut()
		}
	}
	if got.Effort != want.Effort {
		s.body.within("output_config", func(p *patch) {
			p.setText("effort", got.Effort)
			if got.Effort == "" {
				p.set("effort", nil)
			}
		})
	}
	return got
}

// keepThinkingOut removes the edit of context that is refused unless the model thinks.
func (s *splicer) keepThinkingOut() {
	s.body.within("context_management", func(p *patch) {
		p.each("edits", func(edit *patch) {
			edit.removed = bytes.HasPrefix(edit.bytes("type"), []byte(`"clear_thinking`))
			s.DropIf(edit.removed, "context_management clear_thinking")
		})
	})
}

// geminiThinking reads what a generationConfig asks for.
func geminiThinking(config *patch) neutral.Thinking {
	given := patch{raw: config.bytes("thinkingConfig")}
	t := gemini.ReadThinking(record.Opt[int64]{V: given.get("thinkingBudget").Int(), Valid: given.has("thinkingBudget")}, given.text("thinkingLevel"))
	t.Show = given.get("includeThoughts").Bool()
	return t
}

func (s *splicer) geminiSettings(config *patch) {
	s.lowerCap(config, "maxOutputTokens")
	if s.to.NoPenalties {
		s.removeFrom(config, "frequencyPenalty", "presencePenalty")
	}
	want := geminiThinking(config)
	if s.to.Maker != "gemini" || s.takesAsIs(want) {
		return
	}
	got := s.steer(want, config.get("maxOutputTokens").Int())
	config.set("thinkingConfig", gemini.WriteThinking(got, &s.to.Thinking))
	s.noteThinking(&s.Notes, want, got)
}
