package promptcache

import (
	"bytes"
	"cmp"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// Terms are those on which a target caches prompts.
type Terms struct {
	catalog.Cache
	Marked bool // it keeps only what is marked
}

// The terms that are taken for a model whose own are not known. They are the commonest.
const (
	usualMinTokens = 1024
	usualLifetime  = 5 * time.Minute
)

// TermsOf returns the terms of a target, when it is spoken to in a dialect.
func TermsOf(cfg *config.Config, to config.Target, d record.Dialect) Terms {
	rules := cfg.Rules(to)
	t := Terms{Cache: rules.Cache}
	t.MinTokens, t.Lifetime = cmp.Or(t.MinTokens, usualMinTokens), cmp.Or(t.Lifetime, usualLifetime)
	switch stated := cfg.Models[to.String()].Cache.Kind; d {
	case record.Messages: // marks are part of the dialect, so a model of no known maker may need them
		t.Marked = t.Kind == catalog.Marked || rules.Maker == "" && stated == ""
	case record.Chat: // where a server that does not know them may refuse them
		p := cfg.Providers[to.Provider]
		t.Marked = stated == catalog.Marked || t.Kind == catalog.Marked && p != nil && p.Kind == "openrouter"
	}
	return t
}

// kept returns how many tokens of a prompt the target holds, once it has served it.
func (t Terms) kept(input int64, u *record.Usage) int64 {
	switch {
	case u.CacheWriteTokens.V > 0, t.Marked && u.CachedTokens.Valid:
		return u.CachedTokens.V + u.CacheWriteTokens.V
	case input < t.MinTokens && u.CachedTokens.V == 0:
		return 0
	}
	return input
}

// askedLifetime returns how long a request asks that its whole prompt be kept, or 0.
func askedLifetime(req *wire.Request, o *outline) time.Duration {
	asked := req.Get("cache_control").Get("ttl").Str + req.Get("prompt_cache_options").Get("ttl").Str + req.Get("prompt_cache_retention").Str
	if n := len(o.messages); asked == "" && n > 0 && req.Dialect == record.Messages {
		// SDKs write a mark at one end of its block.
		last := o.messages[n-1].raw
		for _, end := range [][]byte{last[:min(len(last), sampled)], last[max(len(last)-sampled, 0):]} {
			if bytes.Contains(end, []byte(`"1h"`)) {
				return time.Hour
			}
		}
	}
	if asked == "" {
		return 0
	}
	lifetime, _ := time.ParseDuration(asked) // 0 for what is no duration, such as "in_memory"
	return lifetime
}
