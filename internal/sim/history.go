package sim

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"net/http"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/google/uuid"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim/dialect"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

// patience is how long a caller in a history bears a silence, as the official SDKs do.
const patience = 10 * time.Minute

// History returns the records that Hourgate would have kept of some traffic to a
// provider that started at from, oldest first. They come from the model that a
// [Server] acts out, but no call waits for a slot. Each has one attempt and no cost.
// It panics if cfg or t does not pass its Validate.
func History(cfg Config, t Traffic, from, to time.Time) iter.Seq[*record.Record] {
	t.prepare(&cfg)
	rules := llm.RulesFor(t.Model)
	thinking, _ := t.thinking()
	name := xxhash.Sum64String(fmt.Sprintf("%q", []string{t.Route, t.Provider, t.Model, t.Region, string(t.Dialect), t.Effort}))

	return func(yield func(*record.Record) bool) {
		h := historian{newProvider(cfg, from), &t, rules}
		rng := stream(mix(cfg.Seed, name, uint64(from.UnixNano())), 0)
		for at := range t.arrivals(rng, from, to) {
			prefix, tokens := t.drawPrompt(rng)
			prefix = mix(xxhash.Sum64String(t.Route), prefix)
			c := call{
				dialect: t.Dialect, model: t.Model, digest: rng.Uint64(), thinking: thinking,
				tokens: min(tokens, max(t.PrefixTokens+1, cmp.Or(cfg.ContextTokens/2, tokens))),
			}
			if t.PrefixTokens >= rules.MinCached() {
				c.prefixes = []llm.Prefix{{Hash: prefix, Tokens: t.PrefixTokens, Write: true, Lifetime: rules.CacheLifetime}}
			}
			budget := h.limit(at, &c)
			r := h.record(at, &c, h.admit(at, &c), rng.Float64() >= t.Plain)
			r.ThinkingBudget, r.Attempts[0].ThinkingBudget = budget, budget
			r.PrefixHash = fmt.Sprintf("%016x", prefix)
			if !yield(r) {
				return
			}
		}
	}
}

// A historian writes down what a stopwatch would read of each plan.
type historian struct {
	*provider
	traffic *Traffic
	rules   *llm.Rules
}

// limit gives c the traffic's budget, if it has one.
func (h *historian) limit(at time.Time, c *call) (budget record.Opt[int64]) {
	if h.traffic.Budget != nil {
		budget = h.traffic.Budget(at, c.tokens)
	}
	if budget.Valid {
		var err *llm.Error
		if c.thinking, err = h.rules.Think(llm.Knobs{Effort: h.traffic.Effort, Budget: new(int(budget.V))}, c.dialect); err != nil {
			panic("sim: " + err.Error())
		}
	}
	return budget
}

func (h *historian) record(at time.Time, c *call, p *plan, streamed bool) *record.Record {
	t := h.traffic
	result := record.Result{
		Provider: t.Provider, Model: t.Model, Region: t.Region, Dialect: t.Dialect, Stream: streamed, Effort: t.Effort,
	}
	switch {
	case p.queue >= patience:
		timeOut(&result, 0)
	case p.refused():
		noteRefusal(&result, p)
	default:
		h.noteReply(&result, p, c.thinking.Form)
	}
	return &record.Record{
		ID: uuidV7(at, p.draw.ID), At: at.UTC(), Source: record.Live, Simulated: true,
		Route: t.Route, RequestedModel: cmp.Or(t.Route, t.Model), Operation: record.Generate,
		Result:   result,
		Attempts: []record.Attempt{{Kind: record.First, Result: result, ProviderRequestID: fmt.Sprintf("req_sim%016x", p.draw.ID)}},
	}
}

// uuidV7 makes an id that sorts by at, to a quarter of a microsecond.
func uuidV7(at time.Time, random uint64) string {
	const version, variant = 7 << 12, 2 << 62
	fraction := uint64(at.Nanosecond()%1e6) << 12 / 1e6
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], uint64(at.UnixMilli())<<16|version|fraction)
	binary.BigEndian.PutUint64(id[8:], variant|random>>2)
	return id.String()
}

func timeOut(r *record.Result, lastHeard time.Duration) {
	r.Outcome, r.Error, r.TotalMS = record.Timeout, "simulated failure: silence", record.Millis(lastHeard+patience)
}

func noteRefusal(r *record.Result, p *plan) {
	r.TotalMS = record.Millis(p.queue)
	if p.failure.is(FaultStatus) {
		r.Status, r.FirstByteMS = record.Some(int64(p.failure.Status)), r.TotalMS
	}
	noteFailure(r, &p.failure)
}

func noteFailure(r *record.Result, f *Fault) {
	r.Outcome, r.Error = record.UpstreamError, statusError(f.Status).Message
	switch {
	case f.is(FaultOutage):
		r.Error = "simulated failure: the connection broke"
	case f.is(FaultCut, FaultAbort):
		r.Outcome, r.Error = record.Truncated, "simulated failure: the reply was cut short"
	case f.Status == http.StatusTooManyRequests:
		r.Outcome = record.RateLimited
	case f.Status == 529 || f.Status == http.StatusServiceUnavailable:
		r.Outcome = record.Overloaded
	case f.Status < http.StatusInternalServerError:
		r.Outcome = record.ClientError
	}
}

func (h *historian) noteReply(r *record.Result, p *plan, form llm.Form) {
	wanted := p.draw.Thinking + p.draw.Answer
	output := min(wanted, cmp.Or(h.traffic.MaxTokens, wanted))
	thinking := min(p.draw.Thinking, output)
	s := p.schedule(thinking, output)
	stalled := s.stall >= patience
	if stalled {
		if !r.Stream {
			timeOut(r, 0)
			return
		}
		s.made, s.stall = s.beforeStall, 0
	}

	served := llm.ServedBy(r.Dialect, r.Model, p.backup)
	r.Status, r.ServedModel, r.Fingerprint = record.Some[int64](http.StatusOK), served.Model, served.Fingerprint
	r.ServiceTier = dialect.ServiceTier(r.Dialect)
	r.Timing = h.timing(&s, form, thinking, r.Stream)
	switch {
	case stalled:
		timeOut(r, s.end())
		return
	case p.failure.Kind != "":
		noteFailure(r, &p.failure)
		return
	}

	r.Outcome, r.FinishReason = record.OK, dialect.FinishReason(r.Dialect, llm.Done)
	if output < wanted {
		r.FinishReason = dialect.FinishReason(r.Dialect, llm.HitCap)
	}
	if output == thinking {
		r.Outcome = record.NoAnswer
	}
	tokens := func(n int) record.Opt[int64] { return record.Some(int64(n)) }
	r.Usage = record.Usage{
		InputTokens: tokens(p.usage.Input), CachedTokens: tokens(p.usage.Cached),
		OutputTokens: tokens(output), ThinkingTokens: tokens(thinking),
	}
	if r.Dialect == record.Messages || h.rules.ReportsWrites {
		r.CacheWriteTokens = tokens(p.usage.Written)
	}
	r.Cache = r.CacheState()
}

func (h *historian) timing(s *schedule, form llm.Form, thinking int, streamed bool) record.Timing {
	t := record.Timing{FirstByteMS: record.Millis(s.end()), TotalMS: record.Millis(s.end()), Thinking: record.ShownThinking}
	first := 1 // the first token that is seen
	switch form {
	case llm.None:
		t.Thinking = record.NoThinking
	case llm.Hidden:
		t.Thinking, first = record.HiddenThinking, thinking+1
	}
	if !streamed {
		return t
	}
	t.FirstByteMS = record.Millis(s.queue)
	if s.made >= first {
		t.FirstTokenMS = record.Millis(s.due(first))
	}
	if s.made > thinking {
		t.FirstAnswerMS = record.Millis(s.due(thinking + 1))
	}
	if s.made > first {
		t.MaxGapMS = record.Millis(s.maxGap(first, h.cfg.ChunkTokens))
		if flowing := s.due(s.made) - s.due(first); flowing > 0 {
			t.TokensPerS = record.Some(math.Round(100*float64(s.made-first)/flowing.Seconds()) / 100)
		}
	}
	return t
}
