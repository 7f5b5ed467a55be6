package load

import (
	"errors"
	"math/rand/v2"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// words holds 64 common words. With its space each is four bytes, so it is a token
// both to most tokenizers and to an estimate by size.
const words = " air all arm art bag bar bed big box boy bus car cat cup cut day dog dry ear egg end eye far fat few fit fly fun gas hat hot ice" +
	" job key law leg low man map mix net new oil old pay pen red row run sea set sky son sun tax tea ten top toy two use way web win"

const wordSize = 4

// closingRequest ends a prompt, so that a model writes until it is cut off.
const (
	closingRequest = "\nWrite a very long story with these words."
	closingTokens  = 10
)

// writeWords adds the first n words of the text that a pair of seeds stands for.
func writeWords(to *strings.Builder, salt, id uint64, n int64) {
	random := rand.NewPCG(salt, id)
	for range n {
		at := int(random.Uint64()%uint64(len(words)/wordSize)) * wordSize
		to.WriteString(words[at : at+wordSize])
	}
}

// prompt returns the text of s. Its blocks are those of no run with another salt.
func (s *Shot) prompt(salt uint64) (system, user string) {
	var text strings.Builder
	text.Grow(int(s.Input)*wordSize + len(closingRequest))
	left, closing := s.Input, ""
	if left >= 3*closingTokens {
		left, closing = left-closingTokens, closingRequest
	}
	split := 0
	for i, b := range s.Shared {
		n := min(b.Tokens, left)
		writeWords(&text, salt, b.ID, n)
		left -= n
		if i == 0 {
			split = text.Len()
		}
	}
	writeWords(&text, rand.Uint64(), rand.Uint64(), left)
	text.WriteString(closing)
	if split == text.Len() { // a conversation cannot be a system prompt alone
		split = 0
	}
	return text.String()[:split], text.String()[split:]
}

// request returns the streamed call for a shot.
func (r *Runner) request(s *Shot) (*engine.Request, error) {
	system, user := s.prompt(r.salt)
	ask := &neutral.Request{From: r.Dialect, Stream: true, MaxTokens: record.Some(s.Output)}
	if system != "" {
		parts := neutral.Said(system)
		if r.Dialect == record.Messages { // the others cache unasked
			parts[0].Mark = new(neutral.Mark)
		}
		ask.Add(neutral.SystemRole, parts...)
	}
	ask.Add(neutral.UserRole, neutral.Said(user)...)
	if len(s.Shared) > 1 && r.Dialect == record.Messages {
		ask.Mark = new(neutral.Mark)
	}
	written, err := dialects.WriteRequest(ask, r.Dialect, r.target)
	if err != nil {
		return nil, err
	}
	req := &engine.Request{Request: *written, Query: dialects.API(r.Dialect).StreamQuery}
	if r.IgnoreEOS {
		body, _ := sjson.SetBytes(req.Body, "ignore_eos", true) // fails only for a bad path
		if refusal := req.Parse(body); refusal != nil {
			return nil, errors.New(refusal.Message)
		}
	}
	return req, nil
}
