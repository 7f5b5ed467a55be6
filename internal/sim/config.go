// Package sim is a simulated LLM provider that speaks OpenAI's, Anthropic's and
// Gemini's APIs. How it behaves is a stated model, set by a [Config] and
// described in docs/simulator.md. A figure drawn from it shows how Hourgate does
// on that model, and nothing about any real provider.
package sim

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/sim/llm"
)

// A Config states the model of one provider. Start from [DefaultConfig] or
// [Instant]. A zero turns its part of the model off, unless it says otherwise.
type Config struct {
	Seed uint64 // of all chance, and of the signatures on thinking

	// Load follows the hour, from 0 at the trough to 1 at a weekday's peak.
	Zone     *time.Location // nil means UTC
	PeakHour float64        // on the clocks of Zone; 14.5 is 14:30
	Swing    float64        // peak-to-trough of latency; 1, or 0, is no rhythm
	Weekend  float64        // the height of Saturday's and Sunday's peaks
	Drift    float64        // how far the level wanders from hour to hour, in log units

	// Waits are medians at the trough.
	Queue       time.Duration // behind other tenants
	Backlog     float64       // the share of calls at full load that also meet a long queue
	Slots       int           // calls served at once; four times as many may wait
	PrefillRate float64       // uncached tokens a second
	DecodeRate  float64       // tokens a second
	Jitter      float64       // the log-SD of the first wait
	RateJitter  float64       // the log-SD of the decode rate
	Pause       time.Duration // the mean of the one pause in each answer
	Speed       float64       // divides all waits; 0 means 1

	// Lengths are in tokens.
	AnswerTokens  int     // the median
	AnswerSpread  float64 // its log-SD
	ThinkingMin   int     // the demand for thinking is log-uniform between these two
	ThinkingMax   int
	EffortSpread  float64 // the log-SD of how well a level of effort is followed
	ChunkTokens   int     // in each event of a stream; 0 means 1
	ContextTokens int

	CacheLifetime time.Duration // unless the model or the request names a longer one
	Eviction      float64       // the chance at full load that a prefix is gone by the end of its lifetime

	RequestsPerMinute int
	TokensPerMinute   int     // of input
	RateLimited       float64 // the share of calls at full load that get a 429 within their quota
	Overloaded        float64 // likewise, a 503 or 529
	Errors            float64 // the share at any load that get a 500 or are cut short

	Backup         float64 // the share of calls at full load that the backup pool serves
	Mistakes       float64 // the share of tasks that the main pool gets wrong
	BackupMistakes float64
	// Brittle plants an effect for evals to find. The main pool makes half its mistakes on a prompt that
	// says "Answer tersely", but this many times them if the load is high and the cache missed.
	Brittle float64

	// Work that is answered later uses none of the quotas above.
	BatchTime   time.Duration // the median time that a batch takes; at 0, background windows take none either
	BatchExpiry float64       // the share of items that never run, and hold their batch open for its 24 hours
	BatchQueue  int           // input tokens in OpenAI's unfinished batches; one that would exceed it is accepted, then fails
	BatchDelay  time.Duration // between making a batch and replying to the call that made it
	NoBatches   bool          // the paths of files and batches are not served

	FlexSlowdown float64 // multiplies the waits of the flex tier; 0 means 1
	FlexRefused  float64 // the share of its calls at full load that get a 429

	Faults  []Fault
	APIKey  string // if set, every request must carry it
	Metered bool   // a Bill is kept for every call, with no limit
}

// DefaultConfig returns a busy provider whose day peaks at 15:00 UTC.
func DefaultConfig() Config {
	return Config{
		Seed: 1,
		Zone: time.UTC, PeakHour: 15, Swing: 2.4, Weekend: 0.35, Drift: 0.12,

		Queue: 250 * time.Millisecond, Backlog: 0.06, Slots: 256,
		PrefillRate: 10_000, DecodeRate: 100, Jitter: 0.35, RateJitter: 0.1,
		Pause: 60 * time.Millisecond, Speed: 1,

		AnswerTokens: 150, AnswerSpread: 0.5,
		ThinkingMin: 100, ThinkingMax: 4000, EffortSpread: 0.4,
		ChunkTokens: 4, ContextTokens: 200_000,

		CacheLifetime: 5 * time.Minute, Eviction: 0.5,

		RequestsPerMinute: 10_000, TokensPerMinute: 30_000_000,
		RateLimited: 0.02, Overloaded: 0.02, Errors: 0.002,

		Backup: 0.25, Mistakes: 0.02, BackupMistakes: 0.25,

		BatchTime: 20 * time.Minute, FlexSlowdown: 3, FlexRefused: 0.3,
	}
}

// Instant returns a provider for tests. It has no waits, rhythm, quotas, random
// errors, backup pool or evictions. It answers in 24 tokens and, at full effort,
// thinks for 64. Batches end at once. Its cache works,
// and its faults take the time that they state.
func Instant() Config {
	usual := DefaultConfig()
	return Config{
		Seed: usual.Seed, Zone: usual.Zone, PeakHour: usual.PeakHour, Swing: 1, Speed: 1,
		AnswerTokens: 24, ThinkingMin: 64, ThinkingMax: 64,
		ChunkTokens: usual.ChunkTokens, ContextTokens: usual.ContextTokens, CacheLifetime: usual.CacheLifetime,
	}
}

// Validate returns an error that names every setting that is out of its range.
func (c Config) Validate() error {
	const day = 24 * time.Hour
	errs := []error{
		inRange("peak hour", c.PeakHour, 0, 24),
		inRange("swing", cmp.Or(c.Swing, 1), 1, 1000),
		inRange("weekend", c.Weekend, 0, 1),
		inRange("drift", c.Drift, 0, 3),
		inRange("queue", c.Queue, 0, day),
		inRange("backlog", c.Backlog, 0, 1),
		inRange("slots", c.Slots, 0, 1e6),
		inRange("prefill rate", c.PrefillRate, 0, 1e12),
		inRange("decode rate", c.DecodeRate, 0, 1e12),
		inRange("jitter", c.Jitter, 0, 3),
		inRange("rate jitter", c.RateJitter, 0, 3),
		inRange("pause", c.Pause, 0, day),
		inRange("speed", cmp.Or(c.Speed, 1), 0.001, 1e9),
		inRange("answer tokens", c.AnswerTokens, 0, llm.MaxOutput),
		inRange("answer spread", c.AnswerSpread, 0, 3),
		inRange("least thinking", c.ThinkingMin, 0, llm.MaxOutput),
		inRange("most thinking", c.ThinkingMax, c.ThinkingMin, llm.MaxOutput),
		inRange("effort spread", c.EffortSpread, 0, 3),
		inRange("chunk tokens", c.ChunkTokens, 0, llm.MaxOutput),
		inRange("context tokens", c.ContextTokens, 0, 1e9),
		inRange("cache lifetime", c.CacheLifetime, 0, 365*day),
		inRange("eviction", c.Eviction, 0, 1),
		inRange("requests per minute", c.RequestsPerMinute, 0, 1e9),
		inRange("tokens per minute", c.TokensPerMinute, 0, 2e9),
		inRange("rate-limited share", c.RateLimited, 0, 1),
		inRange("overloaded share", c.Overloaded, 0, 1),
		inRange("error share", c.Errors, 0, 1),
		inRange("backup share", c.Backup, 0, 1),
		inRange("share of mistakes", c.Mistakes, 0, 1),
		inRange("backup's share of mistakes", c.BackupMistakes, 0, 1),
		inRange("brittle", c.Brittle, 0, 1000),
		inRange("batch time", c.BatchTime, 0, 365*day),
		inRange("batch expiry", c.BatchExpiry, 0, 1),
		inRange("batch queue", c.BatchQueue, 0, 2e9),
		inRange("batch delay", c.BatchDelay, 0, day),
		inRange("flex slowdown", cmp.Or(c.FlexSlowdown, 1), 1, 1000),
		inRange("refused share of flex", c.FlexRefused, 0, 1),
	}
	for i, f := range c.Faults {
		if err := f.validate(); err != nil {
			errs = append(errs, fmt.Errorf("fault %d: %w", i+1, err))
		}
	}
	return errors.Join(errs...)
}

// inRange refuses NaN too.
func inRange[T ~int | ~int64 | ~float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %v, and must be from %v to %v", name, value, low, high)
}
