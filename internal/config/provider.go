package config

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// A Provider is a service that calls are relayed to.
type Provider struct {
	Kind          string            `yaml:"kind"` // the well-known provider that it is, if any
	BaseURL       string            `yaml:"base_url"`
	Speaks        []record.Dialect  `yaml:"speaks"`
	APIKey        string            `yaml:"api_key"`
	Headers       map[string]string `yaml:"headers"`
	Region        string            `yaml:"region"`
	Timezone      Zone              `yaml:"timezone"`       // of its prices' bands
	MaxConcurrent int64             `yaml:"max_concurrent"` // 0 means no limit
	MaxQueue      int64             `yaml:"max_queue"`      // calls that may wait for one of those slots
	Quota         string            `yaml:"quota"`          // names a rate limit that all its models share, with others of that name
	StreamUsage   *bool             `yaml:"stream_usage"`   // whether to ask Chat streams for usage
	Batch         *bool             `yaml:"batch"`          // whether jobs may use its batch API

	// These are for the clouds.
	Auth       string   `yaml:"auth"` // key, or whose credential library to use
	Project    string   `yaml:"project"`
	APIVersion string   `yaml:"api_version"`
	DropBetas  []string `yaml:"drop_betas"` // patterns of Anthropic's beta flags

	Name string `yaml:"-"`
	// URLs has the base URL of each dialect that it may be sent. A server given
	// only by its URL has more here than it is known to speak.
	URLs       map[record.Dialect]*url.URL `yaml:"-"`
	Credential Credential                  `yaml:"-"`
	// KeyVariable is set if the provider needs a key, and names its usual variable.
	KeyVariable string `yaml:"-"`
	// IsSimulator is set if that is known before the first reply says so.
	IsSimulator bool `yaml:"-"`
}

// A Credential says whose key a provider is sent.
type Credential int

// The credentials.
const (
	OwnKey      Credential = iota // the provider's APIKey; the client's stops at Hourgate
	ClientKey                     // the client's, and never another
	ClientFirst                   // the client's if it sent one, else APIKey
)

func (c *Config) completeProviders(src *source) {
	if c.unlisted = len(c.Providers) == 0; c.unlisted {
		c.Providers = map[string]*Provider{}
		for name := range catalog.Providers {
			c.Providers[name] = nil
		}
	}
	for name, p := range sorted(c.Providers) {
		if p == nil {
			p = &Provider{}
			c.Providers[name] = p
		}
		p.Name = name
		p.complete(src, "providers."+name)
		if slices.ContainsFunc(slices.Collect(maps.Values(p.URLs)), c.isOwn) {
			src.fail("providers."+name+".base_url", "this is Hourgate's own address, so calls would go round for ever")
		}
	}
	if c.DefaultProvider != "" {
		c.checkProviderName(src, "default_provider", c.DefaultProvider)
	}
}

// ListsProviders reports whether the providers are the user's own choice, and not all the well-known ones.
func (c *Config) ListsProviders() bool { return !c.unlisted }

// keepKinds leaves the providers whose kind is stated. [Config.Price] knows the rest by their names.
func (c *Config) keepKinds() {
	maps.DeleteFunc(c.Providers, func(_ string, p *Provider) bool { return p == nil || p.Kind == "" && p.Batch == nil })
	for name, p := range c.Providers {
		p.Kind = strings.ToLower(cmp.Or(p.Kind, name))
	}
}

// Batches reports whether jobs may use the batch API of a provider, which need not be in the config.
func (c *Config) Batches(provider string) bool {
	if p := c.Providers[provider]; p != nil && p.Batch != nil {
		return *p.Batch
	}
	return catalog.Providers[c.kindOf(provider)].Batch
}

// The calls that may wait for a provider's slots.
const defaultQueue, maxQueue = 4096, 65536

func (p *Provider) complete(src *source, path string) {
	if !src.has(path + ".max_queue") {
		p.MaxQueue = defaultQueue
	} else if p.MaxQueue > maxQueue || p.MaxConcurrent == 0 {
		src.fail(path+".max_queue", "want up to %d, and max_concurrent beside it", maxQueue)
	}
	if !plainName.MatchString(p.Name) {
		src.fail(path, "a provider's name is "+nameRule)
	}
	if !p.completeKind(src, path) {
		return
	}
	for i, d := range p.Speaks {
		var err error
		if p.Speaks[i], err = dialects.Parse(string(d)); err != nil {
			src.fail(path+".speaks", "%v", err)
		}
	}
	known := catalog.Providers[p.Kind]
	if p.StreamUsage == nil {
		p.StreamUsage = new(!known.NoUsageOption)
	}
	if p.Batch == nil {
		p.Batch = new(known.Batch)
	} else if *p.Batch && p.IsCloud() {
		src.fail(path+".batch", "only the batch APIs of OpenAI and Anthropic, and servers that copy them, can be used")
	}
	if p.checkCloudKeys(src, path); p.IsCloud() {
		p.completeCloud(src, path, catalog.Clouds[p.Kind])
	} else {
		p.completeKey(src, path+".api_key", known)
		p.completeURLs(src, path, known)
	}
	checkHeaders(src, path+".headers", p.Headers)
}

func allKinds() []string {
	return slices.Concat(slices.Sorted(maps.Keys(catalog.Providers)), slices.Sorted(maps.Keys(catalog.Clouds)))
}

// completeKind reports whether p is of a known kind, or can do without one. With a
// base_url, a cloud's name alone says nothing: each also has plain APIs.
func (p *Provider) completeKind(src *source, path string) bool {
	kinds, kind := allKinds(), strings.ToLower(cmp.Or(p.Kind, p.Name))
	_, isCloud := catalog.Clouds[kind]
	switch {
	case slices.Contains(kinds, kind) && (!isCloud || p.Kind != "" || p.BaseURL == ""):
		p.Kind = kind
	case p.Kind != "":
		src.fail(path+".kind", "unknown kind %q%s", p.Kind, Suggest(p.Kind, slices.Values(kinds)))
		return false
	case p.BaseURL == "":
		src.fail(path, "needs a base_url, unless it is a well-known provider%s", Suggest(p.Name, slices.Values(kinds)))
		return false
	}
	return true
}

func (p *Provider) completeKey(src *source, path string, known catalog.Provider) {
	if len(known.KeyVariables) > 0 && p.BaseURL == "" && len(p.Headers) == 0 {
		p.KeyVariable = known.KeyVariables[0]
	}
	if strings.EqualFold(p.APIKey, "passthrough") {
		p.Credential, p.APIKey = ClientKey, ""
		return
	}
	if src.File == "" {
		p.Credential = ClientFirst
	}
	// An api_key that is set but empty must not fall back on another's secret.
	for _, name := range known.KeyVariables {
		if key, set := src.Env(name); set && p.APIKey == "" && !src.has(path) {
			p.APIKey = strings.TrimSpace(key)
		}
	}
	if !httpguts.ValidHeaderFieldValue(p.APIKey) {
		src.fail(path, "the key holds a line break or a control character")
	}
}

func (p *Provider) completeURLs(src *source, path string, known catalog.Provider) {
	urls := map[record.Dialect]string{}
	base := p.BaseURL
	if base == "" {
		base = known.BaseURL
		maps.Copy(urls, known.Elsewhere)
	}
	sent := p.Speaks
	switch {
	case len(p.Speaks) > 0:
	case p.Kind != "":
		p.Speaks = append(slices.Clone(known.Speaks), slices.Sorted(maps.Keys(urls))...)
		sent = p.Speaks
	default:
		p.Speaks, sent = []record.Dialect{record.Chat}, dialects.Names
	}
	p.URLs = map[record.Dialect]*url.URL{}
	for _, d := range sent {
		text, ok := urls[d]
		if !ok {
			text = base
		}
		u, err := parseBase(text)
		if err != nil {
			src.fail(path+".base_url", "%v", err)
			return
		}
		// A dialect may keep under a version of its own, such as /v1beta, what the others keep under /v1.
		bare := u.Path == ""
		if bare {
			u.Path = dialects.UsualVersion
		}
		if root, ok := strings.CutSuffix(u.Path, dialects.UsualVersion); ok && (bare || len(sent) > 1) {
			u.Path = root + dialects.API(d).Version
		}
		p.URLs[d] = u
	}
}

func parseBase(text string) (*url.URL, error) {
	u, ok := parseHTTP(text)
	if !ok {
		return nil, errors.New("want a URL that starts with http:// or https://, with a valid host and port, such as http://127.0.0.1:8080/v1")
	}
	if u.User != nil {
		return nil, errors.New("put the credential in api_key or headers, not in the URL")
	}
	u.Path = strings.TrimRight(u.Path, "/")
	for _, endpoint := range []string{"/chat/completions", "/responses", "/messages"} {
		if strings.HasSuffix(u.Path, endpoint) {
			return nil, errors.New("leave " + endpoint + " off the end: base_url is what precedes it")
		}
	}
	return u, nil
}

func (c *Config) checkProviderName(src *source, path, name string) {
	if c.Providers[name] != nil {
		return
	}
	if _, known := catalog.Providers[name]; known {
		src.fail(path, "provider %q is not listed; add `%s: {}` under providers", name, name)
		return
	}
	src.fail(path, "unknown provider %q%s", name, Suggest(name, maps.Keys(c.Providers)))
}
