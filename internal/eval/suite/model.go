package suite

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// A Model is a provider as one config reaches it. It is safe for concurrent use.
type Model struct {
	Name    string // to send: a route, provider/model, or a bare model
	Dialect record.Dialect

	vendor string
	rules  catalog.Rules
	config gjson.Result
}

// Bind finds what cfg calls the provider. With remote, calls go to a server whose config may be another.
func (p *Provider) Bind(cfg *config.Config, remote bool) (*Model, error) {
	a, err := parseID(p.ID)
	if err != nil {
		return nil, fmt.Errorf("not supported: %w", err)
	}
	m := &Model{Name: a.model, Dialect: a.dialect, vendor: a.vendor, config: gjson.ParseBytes(p.Config)}
	provider := providerOf(cfg, a.vendor)
	switch owner := a.vendor == dialects.API(a.dialect).Owner; {
	case a.vendor == "", remote && owner:
	case provider != "":
		m.Name = provider + "/" + a.model
	case remote:
		m.Name = a.vendor + "/" + a.model
	}
	m.rules = catalog.RulesFor(a.vendor, a.model)
	if remote && a.vendor != "" {
		return m, nil
	}

	decision, refusal := route.NewTable(cfg).Resolve(m.Dialect, m.Name)
	routed, isRoute := cfg.Routes[decision.Route]
	switch {
	case remote && !isRoute:
	case refusal != nil:
		return nil, fmt.Errorf("provider %s: %s", p.ID, refusal.Message)
	case !isRoute:
		m.rules = cfg.Rules(decision.Target)
		return m, checkStray(cfg, p.ID, a, provider, decision.Target)
	case len(routed.Receivers()) == 1:
		m.rules = cfg.Rules(routed.Targets[0])
	default: // the engine fits the request to each target
		m.rules = catalog.Rules{Cache: cfg.Rules(routed.Targets[0]).Cache}
	}
	return m, nil
}

// providerOf returns the provider that has a vendor's name, or else the first of its kind.
func providerOf(cfg *config.Config, vendor string) string {
	if cfg.Providers[vendor] != nil {
		return vendor
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Providers)) {
		if vendor != "" && cfg.Providers[name].Kind == vendor {
			return name
		}
	}
	return ""
}

// checkStray keeps prompts that were meant for one vendor from going to another only because it speaks the dialect.
func checkStray(cfg *config.Config, id string, a address, provider string, to config.Target) error {
	kind := cfg.Providers[to.Provider].Kind
	_, wellKnown := catalog.Providers[kind]
	if provider != "" || !wellKnown || to.Provider == cfg.DefaultProvider {
		return nil
	}
	if a.vendor != "" {
		return fmt.Errorf("provider %s: Hourgate's config has no provider %s; add it, or a route that matches %s", id, a.vendor, a.model)
	}
	if word, _, found := strings.Cut(id, ":"); found && word != "hourgate" && kind != "ollama" && !strings.Contains(word, "/") {
		return fmt.Errorf("provider %s: %q is no known vendor%s", id, word, config.Suggest(word, maps.Keys(vendors)))
	}
	return nil
}

// Tools returns those of the provider's config, or nil.
func (m *Model) Tools() json.RawMessage {
	if tools := m.config.Get("tools"); tools.Exists() {
		return json.RawMessage(tools.Raw)
	}
	return nil
}

// TakesEffort is false for a model that is known not to think, to which no effort is sent.
func (m *Model) TakesEffort() bool { return m.rules.Thinking.Default != catalog.Unable }

// MaxTokens returns the cap on a request's output, or 0 for none.
func (m *Model) MaxTokens() int64 {
	const usual, usualWithThinking = 1024, 2048 // promptfoo's
	for _, key := range capKeys {
		// promptfoo takes max_tokens to be for OpenAI's other models, and a cap so meant would starve this one.
		if v := m.config.Get(key); v.Int() > 0 && (key != "max_tokens" || !m.isReasoner()) {
			return v.Int()
		}
	}
	switch thinks := m.rules.Thinking.Default == catalog.Thinks; {
	case m.Dialect == record.Messages && (thinks || m.config.Get("thinking").Exists()):
		return usualWithThinking + m.config.Get("thinking.budget_tokens").Int()
	case m.Dialect == record.Messages, m.hasDefaults() && !m.isReasoner():
		return usual
	}
	return 0
}

// isReasoner reports whether the model is one of OpenAI's that can think.
func (m *Model) isReasoner() bool {
	return m.vendor != "" && m.rules.Maker == "openai" && m.rules.Thinking.Known() && m.TakesEffort()
}

// hasDefaults reports whether promptfoo gives the provider a temperature of 0 and an output cap.
func (m *Model) hasDefaults() bool {
	return m.vendor != "" && m.vendor != "ollama" && m.Dialect != record.Gemini && !m.config.Get("omitDefaults").Bool()
}

// EmbedRequest returns the request for a text's vector.
func (m *Model) EmbedRequest(text string) (*wire.Request, error) {
	var b body
	e := wire.Endpoint{Dialect: record.Chat, Operation: record.Embed, Path: "/embeddings"}
	switch m.Dialect {
	case record.Messages:
		return nil, fmt.Errorf("%s has no embeddings", m.Name)
	case record.Gemini:
		e.Dialect, e.Path = record.Gemini, ":embedContent"
		b.raw("content.parts", list(object("text", quote(text))))
	default:
		b.text("model", m.Name)
		b.text("input", text)
		b.raw("dimensions", m.config.Get("dimensions").Raw)
	}
	return m.parse(e, b)
}

func (m *Model) parse(e wire.Endpoint, b body) (*wire.Request, error) {
	if b.err != nil {
		return nil, fmt.Errorf("the provider's config does not make a request: %w", b.err)
	}
	r := &wire.Request{Endpoint: e}
	if e.Dialect == record.Gemini {
		r.Model = m.Name
	}
	if refusal := r.Parse([]byte(b.json)); refusal != nil {
		return nil, fmt.Errorf("the request is not valid: %s", refusal.Message)
	}
	return r, nil
}
