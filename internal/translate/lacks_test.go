package translate_test

import (
	"testing"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/translate"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

func TestFit_ToADialectWithNoKnobsOrFormats(t *testing.T) {
	terms := &dialects.API(record.Responses).Terms
	defer func(whole neutral.Terms) { *terms = whole }(*terms)
	terms.Thinking, terms.Formats = false, false
	runCases(t, []fitCase{{
		name: "both are listed", from: record.Chat, to: "responses/sim-reasoner",
		members: `"messages":[{"role":"user","content":"hi"}],"reasoning_effort":"low","response_format":{"type":"json_object"}`,
		want:    map[string]string{"reasoning.effort": "", "text.format": "", "tools.0.name": `"final_answer"`},
		edits:   []string{"output format: sent as a tool", "thinking (effort low): dropped"},
	}})
}

func TestDial_DoesNotTurnInADialectThatItCannotWrite(t *testing.T) {
	const to = "chat/gpt-5"
	r, translator := request(t, record.Chat, `"messages":[]`), translate.New(load(t, ""))
	for _, r.Dialect = range []record.Dialect{record.Chat, "other"} {
		if turns := translator.Dial(source(r, to), target(to), &translate.Plan{Request: r}).Turns(); turns != (r.Dialect == record.Chat) {
			t.Errorf("in %s, Turns is %t", r.Dialect, turns)
		}
	}
}
