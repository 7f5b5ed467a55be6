package translate

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// A splicer keeps a request in its dialect, and changes only what the target
// would surely refuse. It decodes no prompt, and copies one only to change it.
type splicer struct {
	*fitting
	neutral.Notes
	body patch
	ids  *callIDs
	// demands is filled in as the conversation is gone through.
	demands demands
}

// errNeedsResponses is the one refusal that another dialect may overcome.
var errNeedsResponses = errors.New("the model takes these tools only in responses")

func (f *fitting) splice() (Plan, error) {
	s, src := splicer{fitting: f, body: patchOf(f.src.Request), ids: f.callIDs()}, f.src
	routed := len(src.Peers) > 1 // else the request was written for this very target
	if src.Operation == record.Embed {
		s.checkVectors()
	} else {
		s.history()
	}
	if routed && src.isConversation() {
		s.checkHeld()
		s.checkContext(&s.Notes, func() int64 { return textBytes(dialects.ReadRequest(src.Request)) })
		s.settings()
	}
	plan := Plan{Request: src.Request, Header: src.Header, Query: src.Query, Edits: s.Edits, lesson: f.lesson}
	if s.body.changed && s.Unfit == nil {
		plan.Request = &wire.Request{Endpoint: src.Endpoint, Model: src.Model, Stream: src.Stream}
		if refusal := plan.Parse(s.body.raw); refusal != nil {
			s.Refuse("once edited, %s", refusal.Message)
		}
	}
	return plan, s.Unfit
}

// checkVectors keeps embeddings to one model, as two models' vectors cannot be compared.
func (s *splicer) checkVectors() {
	if len(s.src.Peers) == 0 {
		return
	}
	name := func(t config.Target) string { return catalog.BaseName(s.cfg.Original(t).Model) }
	if first := s.src.Peers[0]; name(first) != name(s.target) {
		s.Refuse("its vectors would not match those of %s; if they do, say so with same_as", first)
	}
}

func (s *splicer) checkHeld() {
	for _, name := range []string{"previous_response_id", "conversation", "prompt", "container", "cachedContent"} {
		if s.body.has(name) && s.body.get(name).Raw != `""` {
			s.holds(name)
		}
	}
	if s.dialect == record.Responses && bytes.Contains(s.body.bytes("tools"), []byte(`"vector_store_ids"`)) {
		s.holds("vector_store_ids")
	}
}

// holds notes that the request refers to something which a provider keeps. If its
// origin is not known, that is the first of the route's to speak the dialect.
func (s *splicer) holds(what string) {
	home := ""
	if id := s.body.text("previous_response_id"); id != "" && s.src.Origin != nil {
		home = s.src.Origin(id)
	}
	if i := slices.IndexFunc(s.src.Peers, func(t config.Target) bool { return s.takes(t, s.dialect) }); home == "" && i >= 0 {
		home = s.src.Peers[i].Provider
		if what == "cachedContent" && s.src.Peers[i] != s.target {
			s.Refuse("%s belongs to %s", what, s.src.Peers[i])
		}
	}
	if home != "" && home != s.target.Provider {
		s.Held(what)
	}
}

// actingTools start the types of hosted tools that do more than read.
var actingTools = []string{"mcp", "code_", "shell", "image_generation"}

// HasEffects reports whether making the request twice would do something twice, as
// when the provider runs tools or adds to a conversation that it holds.
func (p *Plan) HasEffects() bool {
	for _, name := range []string{"conversation", "background", "container", "mcp_servers"} {
		if raw := string(p.Raw(name)); raw != "" && raw != "null" && raw != "false" && raw != "[]" {
			return true
		}
	}
	for _, tool := range p.Get("tools").ForEach {
		kind := tool.Get("type").Str
		if slices.ContainsFunc(actingTools, func(start string) bool { return strings.HasPrefix(kind, start) }) {
			return true
		}
	}
	return false
}
