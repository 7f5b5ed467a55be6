package sim

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

// ProbeHistory is [History] for probes of t's target with the prompt of a name.
// T.PerHour rounds come at random times in every hour alike. Each is a cold call
// and two with a fixed prefix, at temperature 0. The main pool always gives those
// two the same answer, and the backup pool another each time, as a [Server] does.
func ProbeHistory(cfg Config, t Traffic, name string, from, to time.Time) iter.Seq[*record.Record] {
	t.Route, t.PrefixTokens, t.PromptTokens = "", cmp.Or(t.PrefixTokens, 4200), cmp.Or(t.PromptTokens, 20)
	t.prepare(&cfg)
	prompt := xxhash.Sum64String(fmt.Sprintf("%q", []string{t.Provider, t.Model, name}))

	return func(yield func(*record.Record) bool) {
		h := historian{newProvider(cfg, from), &t, llm.RulesFor(t.Model)}
		rng := stream(mix(cfg.Seed, prompt, uint64(from.UnixNano())), 0)
		for at := from; t.PerHour > 0; {
			at = at.Add(seconds(rng.ExpFloat64() * 3600 / t.PerHour)).Truncate(time.Microsecond)
			for i, digest := range []uint64{rng.Uint64(), prompt, prompt} {
				if !at.Before(to) {
					return
				}
				r := h.probe(at, digest, i > 0)
				r.Probe = name
				if !yield(r) {
					return
				}
				at = at.Add(seconds(2 + r.TotalMS.V/1000)).Truncate(time.Microsecond)
				if r.Outcome != record.OK {
					break
				}
			}
		}
	}
}

// probe writes down one call. Only one with the fixed prompt has its answer's hash.
func (h *historian) probe(at time.Time, digest uint64, fixed bool) *record.Record {
	t := h.traffic
	c := call{dialect: t.Dialect, model: t.Model, digest: digest, repeatable: true, tokens: t.PrefixTokens + t.PromptTokens}
	c.thinking, _ = t.thinking()
	if fixed && t.PrefixTokens >= h.rules.MinCached() {
		c.prefixes = []llm.Prefix{{Hash: digest, Tokens: t.PrefixTokens, Write: true, Lifetime: h.rules.CacheLifetime}}
	}
	p := h.admit(at, &c)
	r := h.record(at, &c, p, true)
	r.Source, r.PrefixHash = record.Probe, fmt.Sprintf("%016x", digest)
	if fixed && r.Outcome == record.OK {
		r.AnswerHash = fmt.Sprintf("%016x", p.draw.Seed) // which picks the words
	}
	return r
}
