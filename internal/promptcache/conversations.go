// Package promptcache keeps the providers' prompt caches warm: it knows where each
// conversation has been, and marks what a provider should keep.
package promptcache

import (
	"cmp"
	"time"

	"github.com/cespare/xxhash/v2"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// A Turn is a request's place in its conversation.
type Turn struct {
	// Conversation is the same in every turn and on every replica. Unrelated
	// requests that open with the same words may share it.
	Conversation uint64
	// Continues is set if there have been earlier turns, here or on another replica.
	Continues bool
	// At is the target that served the last turn, or zero if that is not known.
	At config.Target
	// Tokens estimates the input, and WarmTokens how much of it is still cached at At.
	Tokens, WarmTokens int64
	// InLoop is set if it returns tools' results after thinking that only At can read.
	InLoop bool
	// Results is set if it returns tools' results at all.
	Results bool

	found    time.Time
	scope    uint64 // the key and route
	prefix   uint64 // the tools and system prompt
	names    names
	guess    int64 // of its tokens, from its bytes alone
	lifetime time.Duration
	before   *visit // the last turn, if known
	number   uint64 // of its own visit, once served
}

// Lifetime returns how long the request asks that its prompt stay cached, or 0.
func (t *Turn) Lifetime() time.Duration { return t.lifetime }

// Conversations remembers where each was last served. It is safe for concurrent use.
//
// A turn is known by how its messages end, which the next turn repeats before the
// reply. So conversations that open alike part as soon as they differ. Only
// hashes and counts are kept.
type Conversations struct {
	cfg      *config.Config
	visits   *visits
	prefixes *lru.Cache[string, uint64] // by the record's hash, in which marks do count
}

// NewConversations returns an empty memory.
func NewConversations(cfg *config.Config) *Conversations {
	c := &Conversations{cfg: cfg, visits: &visits{byName: map[uint64]uint64{}}}
	c.prefixes, _ = lru.New[string, uint64](4096) // fails only for a size under 1
	return c
}

// With returns the same memory for another config.
func (c *Conversations) With(cfg *config.Config) *Conversations {
	return &Conversations{cfg, c.visits, c.prefixes}
}

// Find places a request, whose record has its route, key, session and prefix hash.
func (c *Conversations) Find(now time.Time, req *wire.Request, rec *record.Record) Turn {
	t := Turn{found: now, guess: EstimateTokens(req), scope: mix(hash(rec.Key), hash(rec.Route))}
	if t.Tokens = t.guess; req.Operation == record.Embed {
		return t
	}
	o := outlineOf(req)
	messages := withoutPrefill(o.messages)
	t.prefix, t.lifetime = c.prefixOf(o, rec.PrefixHash), askedLifetime(req, o)

	// A cache key may be one conversation's or a whole application's, so it is no session.
	session, group := hash(rec.Session), hash(req.Get("prompt_cache_key").Str)
	if held := req.Get("conversation"); session == 0 && req.Dialect == record.Responses {
		session = hash(cmp.Or(held.Str, held.Get("id").Str))
	}
	within, opening := mix(t.scope, session, group), ending(messages[:min(len(messages), 1)])
	if t.Conversation = mix(t.scope, session, t.prefix); session == 0 {
		t.Conversation = mix(within, t.prefix, opening)
	} else {
		t.names[bySession] = mix(bySession, t.Conversation)
	}
	n := namer{within, t.prefix, opening}
	t.names[byMessages], t.names[byLastReply] = n.whole(messages), n.loose(messages)

	start, end := lastReply(messages)
	results := hasResults(messages[end:])
	t.Results, t.InLoop = results, results && hasThinking(messages[start:end])
	previous := hash(req.Get("previous_response_id").Str)
	if t.Continues = end > 0 || previous != 0; previous != 0 {
		t.before = c.visits.recall(mix(byResponseID, t.scope, previous))
		t.names[byMessages], t.names[byLastReply] = 0, 0
	} else if end > 0 {
		t.before = c.visits.recall(n.whole(messages[:start]))
		if _, earlier := lastReply(messages[:start]); t.before == nil && (earlier > 0 || t.InLoop) {
			t.before = c.visits.recall(n.loose(messages[:start]))
		}
	}
	extends := t.before != nil
	if !extends {
		t.before = c.visits.recall(t.names[bySession])
	}
	if t.before != nil {
		t.follow(results, previous != 0, session == 0)
		if !extends && end == 0 && previous == 0 { // only the session is shared
			t.WarmTokens = min(t.WarmTokens, o.prefixTokens())
		}
	}
	return t
}

// A namer names the turns of one conversation by their messages.
type namer struct{ within, prefix, opening uint64 }

func (n namer) whole(m []message) uint64 {
	return mix(byMessages, n.within, n.prefix, n.opening, uint64(len(m)), ending(m))
}

// loose outlasts a changed system prompt, a dropped opening, and context that is sent only once.
func (n namer) loose(m []message) uint64 {
	_, end := lastReply(m)
	return mix(byLastReply, n.within, ending(m[max(end-2, 0):max(end, min(len(m), 1))]))
}

// follow fills in what the last turn tells of this one. If stored, the provider
// holds the earlier messages.
func (t *Turn) follow(results, stored, anonymous bool) {
	v := t.before
	t.Continues, t.At, t.InLoop = true, v.home, t.InLoop || results && v.thought
	if anonymous {
		t.Conversation = v.conversation
	}
	switch added := t.guess - v.guess; {
	case stored:
		t.Tokens += v.input + v.output
	case added >= 0:
		t.Tokens = v.input + int64(float64(added)*min(max(float64(v.input)/float64(v.guess), 0.5), 3))
	default:
		t.Tokens = int64(float64(v.input) * float64(t.guess) / float64(v.guess))
	}
	if t.InLoop || stored {
		t.At = v.last
	}
	if t.found.Before(v.expires) && (v.prefix == t.prefix || stored) {
		t.WarmTokens = min(v.cached, t.Tokens)
	}
}

// Served notes the attempt that answered a turn.
func (c *Conversations) Served(t *Turn, a *record.Attempt) {
	to := config.Target{Provider: a.Provider, Model: a.Model}
	v := &visit{
		names: t.names, conversation: t.Conversation, prefix: t.prefix, home: to, last: to,
		thought: t.InLoop || a.ThinkingTokens.V > 0 || a.Thinking.Occurred(),
		guess:   max(t.guess, 1), input: cmp.Or(a.InputTokens.V, t.Tokens), output: a.OutputTokens.V,
	}
	if t.WarmTokens > 0 && t.At == to && a.CachedTokens.Valid && a.CachedTokens.V == 0 {
		v.misses = t.before.misses + 1
	} else if t.before != nil && t.At == to && a.CachedTokens.V == 0 {
		v.misses = t.before.misses
	}
	// One slow answer is no reason to leave a warm cache. Two in a row are.
	if a.Kind == record.Hedge && t.WarmTokens > 0 && t.At != to && t.before.home == t.before.last {
		v.home, v.cached = t.At, t.WarmTokens
	} else if v.misses < 2 {
		v.cached = TermsOf(c.cfg, to, a.Dialect).kept(v.input, &a.Usage)
	}
	// A lifetime counts from the start of the request.
	v.expires = t.found.Add(max(TermsOf(c.cfg, v.home, a.Dialect).Lifetime, t.lifetime))
	t.number = c.visits.add(v)
}

// Stored notes the ID under which a provider keeps the reply to a turn that has been served.
func (c *Conversations) Stored(t *Turn, responseID string) {
	if t.number != 0 && responseID != "" {
		c.visits.name(t.number, byResponseID, mix(byResponseID, t.scope, hash(responseID)))
	}
}

func (c *Conversations) prefixOf(o *outline, prefixHash string) uint64 {
	sum, ok := c.prefixes.Get(prefixHash)
	if !ok {
		if sum = o.prefix(); prefixHash != "" {
			c.prefixes.Add(prefixHash, sum)
		}
	}
	return sum
}

func hash(text string) uint64 {
	if text == "" {
		return 0
	}
	return xxhash.Sum64String(text)
}
