package translate

import (
	"fmt"
	"slices"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// Rough sizes, for a count that no tokeniser makes.
const (
	bytesPerToken  = 4
	tokensPerTurn  = 4
	tokensPerMedia = 1500
	// mostBytesPerToken is well above what prose or code averages.
	mostBytesPerToken = 6
)

// Answer returns Hourgate's own reply to a request that runs no model and that no
// target can take, such as a count of tokens, or nil.
func (*Translator) Answer(src *Source) []byte {
	format := dialects.API(src.Dialect).TokenCount
	if src.Operation != "" || format == "" {
		return nil
	}
	r := dialects.ReadRequest(src.Request)
	if len(r.Turns) == 0 {
		return nil
	}
	tokens := textBytes(r)/bytesPerToken + tokensPerTurn*int64(len(r.Turns))
	for p := range r.Parts() {
		if p.Kind == neutral.MediaPart {
			tokens += tokensPerMedia
		}
	}
	return fmt.Appendf(nil, format, tokens)
}

func textBytes(r *neutral.Request) int64 {
	size := 0
	for _, t := range r.Tools {
		size += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	for p := range r.Parts() {
		size += len(p.Text)
	}
	return int64(size)
}

// checkContext passes over a target whose context the prompt surely overflows, if
// another may hold it. Otherwise the provider's own error is the one that clients know.
func (f *fitting) checkContext(notes *neutral.Notes, size func() int64) {
	room := f.to.Context * mostBytesPerToken
	if room == 0 || int64(len(f.src.Body)) <= room {
		return
	}
	larger := func(peer config.Target) bool {
		context := f.cfg.Rules(peer).Context
		return context == 0 || context > f.to.Context
	}
	if slices.ContainsFunc(f.src.Peers, larger) && size() > room {
		notes.Refuse("the prompt is longer than the model's context of %d tokens", f.to.Context)
	}
}
