package catalog

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
)

// Rules say what a model accepts. The zero value is a model of which nothing is
// known, and which is assumed to accept what its dialect allows.
type Rules struct {
	// Maker is the well-known provider whose model it is.
	Maker    string   `yaml:"maker"`
	Thinking Thinking `yaml:"thinking"`

	Sampling    When `yaml:"sampling"` // temperature, top_p, top_k and logprobs
	Prefill     When `yaml:"prefill"`
	ForcedTools When `yaml:"forced_tools"`
	ChatTools   When `yaml:"chat_tools"` // at other times, tools need Responses

	OneSampler   bool `yaml:"one_sampler"`   // temperature or top_p, not both
	NoPenalties  bool `yaml:"no_penalties"`  // nor, on Chat, stop strings
	OneChoice    bool `yaml:"one_choice"`    // it refuses n
	InlineSystem bool `yaml:"inline_system"` // on Messages, it takes the system role
	NoSchema     bool `yaml:"no_schema"`     // it has no structured output but a tool's arguments
	// CapField is the name of the output cap on Chat, if only one will do.
	CapField string `yaml:"cap_field"`

	// Context and MaxOutput are in tokens, and 0 if unknown.
	Context   int64 `yaml:"context"`
	MaxOutput int64 `yaml:"max_output"`

	Cache Cache `yaml:"cache"`
}

// A Cache describes a model's prompt cache. Its Kind is "" if that is unknown.
type Cache struct {
	Kind      CacheKind     `yaml:"kind"`
	MinTokens int64         `yaml:"min_tokens"`
	Lifetime  time.Duration `yaml:"lifetime"` // since its last use; 0 if none is promised
	// Breakpoints is set if it takes prompt_cache_breakpoint, though it needs none.
	Breakpoints bool    `yaml:"breakpoints"`
	Prewarm     Prewarm `yaml:"prewarm"`
}

// A CacheKind says what makes a provider cache a prefix.
type CacheKind string

// The kinds of cache.
const (
	Automatic CacheKind = "automatic"
	Marked    CacheKind = "marked" // only up to a cache_control mark
)

// A Prewarm is a way to fill a cache without generating. With none, it takes
// an ordinary call with a small output cap.
type Prewarm string

// The ways to pre-warm.
const (
	ZeroTokens    Prewarm = "zero_tokens" // max_tokens: 0, on Messages
	PrewarmOption Prewarm = "option"      // prompt_cache_options.prewarm, on Responses
)

//go:embed rules.yaml
var rulesYAML []byte

var builtinRules = sync.OnceValue(func() map[string]Rules {
	var rows []struct {
		Names []string  `yaml:"names"`
		Like  string    `yaml:"like"`
		Rules yaml.Node `yaml:"rules"`
	}
	if err := yaml.Unmarshal(rulesYAML, &rows); err != nil {
		panic("catalog: rules.yaml: " + err.Error())
	}
	byName := map[string]Rules{}
	for _, row := range rows {
		rules := byName[row.Like]
		if err := row.Rules.Decode(&rules); err != nil {
			panic("catalog: rules.yaml: " + err.Error())
		}
		for _, name := range row.Names {
			byName[name] = rules
		}
	}
	return byName
})

// KeepsBudget reports whether a budget is a hard limit. Gemini's models with levels accept one, and ignore it.
func (r *Rules) KeepsBudget() bool {
	return r.Thinking.TakesBudget() && (r.Maker != "gemini" || len(r.Thinking.Efforts) == 0)
}

// RulesFor returns the built-in rules of a model at a kind of provider, which
// may be "". They are those of the longest known start of its name.
func RulesFor(kind, model string) Rules {
	name := strings.TrimPrefix(bareName(model), "ft:")
	rules, known := builtinRules()[name]
	for !known && name != "" {
		name = name[:max(0, strings.LastIndexAny(name, "-:@"))]
		rules, known = builtinRules()[name]
	}
	host, wellKnown := Providers[kind]
	rules.CapField = cmp.Or(host.CapField, rules.CapField)
	// An open model's knobs are those of the server that runs it.
	if wellKnown && kind != rules.Maker && slices.Contains([]string{"deepseek", "qwen"}, rules.Maker) {
		return Rules{Thinking: Thinking{Returns: rules.Thinking.Returns}}
	}
	return rules
}

// bareName returns a model's name less the vendor or region that a host puts first.
func bareName(model string) string {
	name := strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	if i := strings.Index(name, "claude-"); i >= 0 {
		return strings.ReplaceAll(name[i:], ".", "-")
	}
	return name
}

var claudeVersion = regexp.MustCompile(`([-@]\d{8})?(-v\d+(:\d+)?)?$`)

// BaseName returns a name for a model that is the same at each of its hosts.
func BaseName(model string) string {
	name := bareName(model)
	if strings.HasPrefix(name, "claude-") {
		return claudeVersion.ReplaceAllString(name, "")
	}
	return name
}
