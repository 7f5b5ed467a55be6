package sim

import (
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

// A Transcript is a [History] of calls whose words and times its user chooses. It is not safe for concurrent use.
type Transcript struct{ historian }

// NewTranscript returns one of t's target, at a provider that starts at from. It panics as [History] does.
func NewTranscript(cfg Config, t Traffic, from time.Time) *Transcript {
	t.prepare(&cfg)
	return &Transcript{historian{newProvider(cfg, from), &t, llm.RulesFor(t.Model)}}
}

// Ask returns the record of a streamed call, and its answer if it succeeded. Times must not go backward.
func (h *Transcript) Ask(at time.Time, system, user string) (_ *record.Record, answer string, _ error) {
	t := h.traffic
	prompt, refusal := llm.Read(&llm.Request{
		Dialect: t.Dialect, Model: t.Model, Stream: true, Knobs: llm.Knobs{Effort: t.Effort},
		Parts: []llm.Part{{Role: llm.System, Text: system}, {Role: llm.User, Turn: 1, Text: user}},
	}, 0, h.cfg.ContextTokens)
	if refusal != nil {
		return nil, "", refusal
	}
	c := callOf(prompt)
	p := h.admit(at, c)
	reply := prompt.Compose(p.draw)
	p.draw.Answer = reply.Usage.Output - p.draw.Thinking // a task's answer is as long as it is
	r := h.record(at, c, p, true)
	if r.Outcome == record.OK {
		answer = reply.Blocks[len(reply.Blocks)-1].Text
	}
	return r, answer, nil
}
