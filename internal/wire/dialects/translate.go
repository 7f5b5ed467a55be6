package dialects

import (
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// ReadRequest returns the neutral form of a request to continue a conversation,
// or to count its tokens. What does not translate is in its notes.
func ReadRequest(r *wire.Request) *neutral.Request { return API(r.Dialect).Code.ReadRequest(r) }

// WriteRequest spells r in a dialect. It must have been adapted to the target.
func WriteRequest(r *neutral.Request, d record.Dialect, to *neutral.Target) (*wire.Request, error) {
	out := &wire.Request{Endpoint: Generator(d, r.Stream), Model: to.Model, Stream: r.Stream}
	if refusal := out.Parse(API(d).Code.WriteRequest(r, to)); refusal != nil {
		r.Refuse("once translated, %s", refusal.Message)
	}
	return out, r.Unfit
}

// Translate returns what starts the translation of each reply to a request.
func Translate(b *neutral.Brief) func(*wire.Reply) wire.Translation {
	return func(r *wire.Reply) wire.Translation {
		return neutral.NewTranslation(b, r, API(b.Provider).Code, API(b.Client.Dialect).Code)
	}
}
