package translate

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

const (
	// skipValidator is what Gemini takes for a signature on another model's call.
	skipValidator = "skip_thought_signature_validator"
	// noReasoning is what DeepSeek takes for thinking that it did not do.
	noReasoning = " "

	foreignThinking = "earlier thinking that the target cannot read"
)

// signsCalls reports whether the model wants a signature back on its calls.
func (f *fitting) signsCalls() bool {
	t := &f.to.Thinking
	if f.dialect == record.Gemini && f.to.Maker == "" {
		return t.Default == catalog.Thinks || !t.Known() && f.src.Dialect != record.Gemini
	}
	return t.Returns == catalog.ReturnsSignature && (f.dialect == record.Gemini || f.dialect == record.Chat && f.to.Kind != "openrouter")
}

// wantsReasoning reports whether the model wants reasoning_content on each of its turns.
func (f *fitting) wantsReasoning() bool {
	return f.dialect == record.Chat && f.to.Thinking.Returns == catalog.ReturnsText
}

// refusesReasoning reports whether the server takes no reasoning_content at all.
func (f *fitting) refusesReasoning() bool { return f.to.Kind == "groq" || f.to.Kind == "mistral" }

// fitThoughts gives the target its own thinking back, and no one else's.
func (c *conversion) fitThoughts() {
	if i := slices.IndexFunc(c.Turns, func(t neutral.Turn) bool { return t.Role == neutral.UserRole }); i >= 0 {
		c.opening = xxhash.Sum64String(neutral.JoinText(c.Turns[i].Parts))
	}
	c.rebuild(func(turn neutral.Turn) {
		if turn.Role == neutral.AssistantRole {
			turn.Parts = c.ownThoughts(turn.Parts)
		}
		c.Add(turn.Role, turn.Parts...)
	})
}

func (c *conversion) ownThoughts(parts []neutral.Part) []neutral.Part {
	sealed := func(p neutral.Part) bool { return p.Thought != nil && p.Thought.Issuer != "" }
	if i := slices.IndexFunc(parts, is(neutral.CallPart)); i >= 0 && !slices.ContainsFunc(parts, sealed) {
		if kept := c.recall(c.src.Key, c.opening, parts[i].ID); kept != nil {
			parts = slices.Concat(kept, slices.DeleteFunc(parts, is(neutral.ThoughtPart)))
		}
	}
	var signatures []*neutral.Thought
	parts = slices.DeleteFunc(parts, func(p neutral.Part) bool {
		switch {
		case p.Kind != neutral.ThoughtPart:
			return false
		case !c.reads(p.Thought):
			c.Drop(foreignThinking)
			return true
		case c.dialect == record.Gemini || c.signsCalls() && p.Thought.Signature != "" && !p.Thought.Redacted:
			signatures = append(signatures, p.Thought)
			return true
		}
		return false
	})
	if !slices.ContainsFunc(parts, func(p neutral.Part) bool { return p.Kind != neutral.ThoughtPart }) {
		return nil // thinking that led to nothing is refused
	}
	c.sign(parts, signatures)
	if c.wantsReasoning() && len(c.Tools) > 0 && !slices.ContainsFunc(parts, is(neutral.ThoughtPart)) {
		c.Change("reasoning_content", "left blank on other models' turns")
		parts = slices.Insert(parts, 0, neutral.Part{Kind: neutral.ThoughtPart, Thought: &neutral.Thought{Text: noReasoning}})
	}
	return parts
}

// reads reports whether the target can be given a thought.
func (c *conversion) reads(t *neutral.Thought) bool {
	switch {
	case t.Issuer != c.issuer, t.Dialect != c.dialect && (t.Signature == "" || !c.signsCalls()):
		return false
	case t.Signature == "":
		return t.Text != "" && (c.dialect == record.Chat && !c.refusesReasoning() ||
			c.dialect == record.Messages && c.to.Maker != "anthropic")
	}
	return !c.withholds(t.Signature)
}

// sign puts Gemini's signatures back on the parts that they came with.
func (c *conversion) sign(parts []neutral.Part, signatures []*neutral.Thought) {
	for _, t := range signatures {
		at := slices.IndexFunc(parts, func(p neutral.Part) bool { return p.Kind == neutral.CallPart && p.ID == t.Call })
		if at < 0 && (t.Call != "" || c.dialect == record.Chat) {
			at = slices.IndexFunc(parts, func(p neutral.Part) bool { return p.Kind == neutral.CallPart && p.Signature == "" })
		}
		if p := &parts[max(at, 0)]; p.Signature == "" || at >= 0 {
			p.Signature = t.Signature
		}
	}
	if !c.signsCalls() {
		return
	}
	for i := range parts {
		if p := &parts[i]; p.Kind == neutral.CallPart && p.Signature == "" && (i == 0 || parts[i-1].Kind != neutral.CallPart) {
			p.Signature = skipValidator
			c.Change("thought signatures", "waived on other models' calls")
		}
	}
}

// inForeignLoop reports whether the model is in the middle of a turn that does
// not start with its own thinking. What comes with a result starts no new turn.
func (c *conversion) inForeignLoop() (foreign bool) {
	asked, answering := true, false
	for _, turn := range c.Turns {
		switch {
		case turn.Role == neutral.ResultsRole:
			answering = true
		case turn.Role == neutral.UserRole && !answering:
			asked, foreign = true, false
		case turn.Role == neutral.AssistantRole:
			foreign = foreign || asked && turn.Parts[0].Kind != neutral.ThoughtPart
			asked, answering = false, false
		}
	}
	return foreign
}
