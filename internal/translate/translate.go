// Package translate fits a request to a target, or says why the target cannot serve it.
package translate

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// A Translator is safe for concurrent use.
type Translator struct {
	cfg *config.Config
	*memory
}

// New returns a Translator for the targets of cfg.
func New(cfg *config.Config) *Translator { return &Translator{cfg, newMemory()} }

// With returns a Translator for another config, which shares t's memory.
func (t *Translator) With(cfg *config.Config) *Translator { return &Translator{cfg, t.memory} }

// A Source is a request as its client sent it. It is not safe for concurrent use.
type Source struct {
	*wire.Request
	Header http.Header
	Query  string
	// Key is the name of the client's key.
	Key string
	// Peers are all the targets that it may go to, in the config's order.
	Peers []config.Target
	// Origin returns the provider that made a stored response, or "".
	Origin func(responseID string) string
}

// isConversation reports whether s is of the one kind that translates.
func (s *Source) isConversation() bool { return s.Endpoint == dialects.Generator(s.Dialect, s.Stream) }

// A Plan is a request as one target must receive it. Its model's name and the
// option that asks for usage are still to be set.
type Plan struct {
	*wire.Request
	Header http.Header
	Query  string
	// Edits lists what was changed or lost.
	Edits []string
	// Reply is nil if the reply's bytes pass.
	Reply func(*wire.Reply) wire.Translation

	// lesson is what Refit guessed, which is kept if the plan serves.
	lesson lesson
}

// A fitting is the work of fitting one request to one target in one dialect.
type fitting struct {
	*Translator
	src      *Source
	target   config.Target
	provider *config.Provider
	dialect  record.Dialect
	to       neutral.Target
	issuer   string
	lesson   lesson
}

func (t *Translator) begin(src *Source, to config.Target) *fitting {
	f := &fitting{Translator: t, src: src, target: to, provider: t.cfg.Providers[to.Provider], dialect: src.Dialect}
	f.to = neutral.Target{Model: to.Model, Kind: f.provider.Kind, Rules: t.cfg.Rules(to)}
	f.issuer = t.issuerOf(to, &f.to)
	return f
}

// terms returns those of the dialect that is being tried.
func (f *fitting) terms() *neutral.Terms { return &dialects.API(f.dialect).Terms }

// Fit plans src for a target. Its error, which quotes nothing of the prompt, says
// why the target cannot serve src correctly.
func (t *Translator) Fit(src *Source, to config.Target) (Plan, error) {
	if len(src.Peers) < 2 && t.takes(to, src.Dialect) && !t.maySeal(src) {
		return Plan{Request: src.Request, Header: src.Header, Query: src.Query}, nil
	}
	return t.begin(src, to).plan()
}

// takes reports whether a target may be sent a dialect.
func (t *Translator) takes(to config.Target, d record.Dialect) bool {
	return t.cfg.Providers[to.Provider].URLs[d] != nil && !t.lacks(to.Provider, d)
}

// plan tries the client's own dialect, and then the others from best to worst.
func (f *fitting) plan() (plan Plan, err error) {
	if f.takes(f.target, f.src.Dialect) && !f.lesson.onlyChat {
		if plan, err = f.splice(); !errors.Is(err, errNeedsResponses) {
			return plan, err
		}
	} else if !f.src.isConversation() {
		return plan, fmt.Errorf("only conversations are translated, and the provider speaks %v, not %s", f.provider.Speaks, f.src.Dialect)
	}
	for _, f.dialect = range f.others() {
		plan, unfit := f.translate()
		if unfit == nil {
			return plan, nil
		}
		if err == nil {
			err = fmt.Errorf("in %s, %w", f.dialect, unfit)
		}
	}
	return Plan{}, err
}

// others lists the dialects that the provider speaks, but for the client's. The
// model's own comes first: no other carries its thinking through a tool loop.
func (f *fitting) others() []record.Dialect {
	var own record.Dialect
	switch f.to.Maker {
	case "anthropic":
		own = record.Messages
	case "gemini":
		own = record.Gemini
	case "openai":
		if f.to.Thinking.Default != catalog.Unable {
			own = record.Responses
		}
	}
	list := slices.DeleteFunc(slices.Clone(f.provider.Speaks), func(d record.Dialect) bool { return d == f.src.Dialect })
	if i := slices.Index(list, own); i > 0 {
		list = slices.Insert(slices.Delete(list, i, i+1), 0, own)
	}
	return list
}

// issuerOf names those who can read a target's thinking. Claude's is the same on
// every cloud, while OpenAI's is tied to an account.
func (t *Translator) issuerOf(target config.Target, to *neutral.Target) string {
	issuer, original := target.Provider, t.cfg.Original(target)
	if (to.Maker == "anthropic" || to.Maker == "gemini") &&
		(slices.Contains([]string{to.Maker, "bedrock", "vertex", "azure"}, to.Kind) || original.Provider == to.Maker) {
		issuer = to.Maker
	}
	if to.Thinking.Returns == catalog.ReturnsBound {
		issuer += "/" + catalog.BaseName(original.Model)
	}
	return issuer
}
