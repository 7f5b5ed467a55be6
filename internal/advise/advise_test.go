package advise

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

func behindPrefix(hash func(draft) string) edit {
	return func(d draft) {
		d.tokens(4000+200*d.Float64(), 100)
		d.CachedTokens, d.PrefixHash = record.Some[int64](0), hash(d)
	}
}

// anySize gives uncached prompts that share nothing, of which under half are long enough to cache.
func anySize(d draft) {
	d.tokens(d.about(900, 0.5), 20)
	d.CachedTokens = record.Some[int64](0)
}

func thinks(d draft) {
	thinking := 100 * math.Pow(40, d.Float64())
	d.tokens(500, thinking+150)
	d.times(400, 400+(thinking+150)*15)
	d.Thinking, d.ThinkingTokens, d.FirstAnswerMS = record.ShownThinking, record.Some(int64(thinking)), record.Some(400+15*thinking)
}

// hopsThenAnswers returns short calls, each followed at some distance by a long one.
func hopsThenAnswers(after time.Duration) []*record.Record {
	hops := traffic(1, 1, 20, plain, func(d draft) { d.tokens(500, 10); d.TotalMS.V, d.Session = d.about(900, 0.2), d.ID })
	answers := traffic(2, 2, 20)[:len(hops)]
	for i, hop := range hops {
		answers[i].At, answers[i].Session = hop.At.Add(record.FromMillis(hop.TotalMS.V)+after), hop.Session
	}
	return slices.Concat(hops, answers)
}

func quickModel() []*record.Record {
	return traffic(3, 1, 4, at("bolt", "small"), func(d draft) { d.times(d.about(200, 0.1), 2000); d.TokensPerS = record.Some(100.0) })
}

func evalsAt(hour float64) []*record.Record {
	return traffic(2, 3, 1, during(hour, 1), func(d draft) { d.Source = record.Eval })
}

func TestRun_FindsWhatWasPlanted(t *testing.T) {
	for _, c := range []struct {
		kind            Kind
		config          string
		records         []*record.Record
		summary, change string
		truth           float64 // the share that the change would truly save, from how the calls were made up
	}{
		{
			DeadTarget, "", traffic(1, 4, 5, func(d draft) {
				if d.At.After(monday.Add(2 * day)) {
					d.fail(record.ClientError, 20)
				}
			}), "Replace acme/large, which has stopped answering", "large:\n    targets: [PROVIDER/MODEL]", 1,
		}, {
			Backup, "", slices.Concat(traffic(1, 7, 20, peaksAt(15)), traffic(2, 7, 20, at("bolt", "large"), peaksAt(3))),
			"Back acme/large up with bolt/large", "targets: [acme/large, bolt/large]", 0.33,
		}, {
			Backup, "routes: {chat: {targets: [acme/large, bolt/large], strategy: ordered}}",
			slices.Concat(traffic(1, 7, 20, onRoute("chat"), peaksAt(15)), traffic(2, 7, 20, at("bolt", "large"), peaksAt(3), func(d draft) { d.Source = record.Probe })),
			"Let chat move to bolt/large when its first target is slow", "chat:\n    strategy: adaptive\n", 0.33,
		}, {
			Backup, "", traffic(1, 14, 8, peaksAt(9)), "Give acme/large a backup for its bad hours", "[acme/large, OTHER_PROVIDER/large]", 0.33,
		}, {
			Defer, "", traffic(1, 4, 5, at("openai", "m"), plain, during(2, 1)), "in batches", "Prefer: respond-async\nHourgate-Due: 24h\n", 0.5,
		}, {
			Defer, "", traffic(1, 2, 5, at("", "gpt-5-mini"), plain, func(d draft) { d.Tags = map[string]string{"job": "Nightly-summaries"} }),
			"of gpt-5-mini in batches", "Hourgate-Due", 0.5,
		}, {
			CachePrefix, "routes: {chat: {targets: [anthropic/claude-sonnet-4-5]}}",
			traffic(1, 1, 100, at("anthropic", "claude-sonnet-4-5"), behindPrefix(func(draft) string { return "one" })),
			"Cache the prompts of chat", "chat:\n    cache: {mark: true}\n", 0.9 * 4000 / (4100 + 5*100),
		}, {
			StablePrefix, "", traffic(1, 1, 100, behindPrefix(func(d draft) string { return d.ID })),
			"Keep the prefix of acme/large from changing", "targets: [acme/large]\n    now: true", 0.9 * 4000 / (4100 + 4*100),
		}, {
			TrimContext, "", traffic(1, 1, 20, func(d draft) { d.tokens(float64([]int{1000, 1000, 1000, 80_000}[d.IntN(4)]), 0) }),
			"under 8,000 tokens", "context_limit=8000", 0.91,
		}, {
			FirstHop, "", slices.Concat(hopsThenAnswers(20*time.Millisecond), quickModel()),
			"Send the first hop of acme/large to bolt/small", "first-hop:\n    targets: [bolt/small]\n    fallbacks: [acme/large]", 1 - 300.0/900,
		}, {
			Deadline, "", traffic(1, 1, 30, at("openai", "gpt-5"), thinks), "a deadline of 30s", "Hourgate-Deadline: 30s\n", 0.5,
		}, {
			SLOLimits, "routes: {chat: {targets: [acme/large], slo: {first_answer: 500ms, max_gap: 1s}}}", traffic(1, 7, 20),
			"Set limits for chat", "slo:\n      target: 95%\n      first_answer: 1.1s\n      max_gap: 1s\n", 1 - 0.025/0.5,
		}, {
			HopCuts, "hops: [nginx]\nroutes: {chat: {targets: [acme/large]}}", traffic(1, 1, 20, func(d draft) {
				if d.IntN(20) == 0 {
					d.times(90_000, 95_000)
				}
			}), "Keep nginx from cutting the streamed calls of chat", "keepalive: 15s", 1,
		}, {
			HopCuts, "", traffic(1, 1, 20, plain, func(d draft) {
				if d.IntN(20) == 0 {
					d.fail(record.ClientGone, 29_950+40*d.Float64())
				}
			}), "from cutting the plain calls of acme/large", "pad: true", 1,
		}, {
			EvalHours, "", slices.Concat(traffic(1, 14, 3), traffic(3, 14, 5, during(13, 2)), evalsAt(2)),
			"Run the evals of acme/large at its peak too", "hourgate eval plan", (5.0 + 3.0/12) / 8 * 5 / 7,
		},
	} {
		t.Run(string(c.kind), func(t *testing.T) {
			t.Parallel()
			r := adviseOn(t, c.config, store.Filter{}, c.records)
			i := slices.IndexFunc(r.Advice, func(a Advice) bool { return a.Kind == c.kind && strings.Contains(a.Summary, c.summary) })
			if i < 0 || slices.ContainsFunc(r.Advice, func(a Advice) bool { return a.Kind != c.kind }) {
				t.Fatalf("got %q, want %q\n%s", summaries(r), c.summary, reasons(r))
			}
			a := r.Advice[i]
			contains(t, a.Change, c.change)
			if s := a.Saving; s.Low > c.truth*s.Before+1e-6 || s.High < c.truth*s.Before-1e-6 || len(a.Evidence) == 0 || len(s.Assumptions) == 0 {
				t.Errorf("the truth is %.1f%%, and it says %s, because %q", 100*c.truth, s.Text, a.Evidence)
			}
			if a.PasteIn == InConfig && !strings.Contains(c.config, "routes") {
				parse(t, strings.NewReplacer("OTHER_PROVIDER", "bolt", "PROVIDER", "bolt").Replace(a.Change))
			}
		})
	}
}

func TestRun_CountsThatJobsPayForTheCallsThatFailed(t *testing.T) {
	savingIfOneFailsIn := func(n int) *Saving {
		calls := traffic(1, 4, 5, at("openai", "m"), plain, during(2, 1), sometimes(n, func(d draft) { d.fail(record.RateLimited, 100) }))
		for _, a := range adviseOn(t, "", store.Filter{}, calls).Advice {
			if a.Kind == Defer {
				return &a.Saving
			}
		}
		return nil
	}
	const truth = 1 - 0.5/0.8
	if s := savingIfOneFailsIn(5); s == nil || s.Low > truth*s.Before || s.High < truth*s.Before {
		t.Errorf("the truth is %.1f%%, and it says %+v", 100*truth, s)
	}
	if s := savingIfOneFailsIn(2); s != nil {
		t.Errorf("twice the answers at half the price save nothing, and it says %s", s.Text)
	}
}

func TestRun_ClaimsNothingWhereThereIsNothingToGain(t *testing.T) {
	rareFailure := sometimes(300, func(d draft) { d.fail(record.Overloaded, 100) })
	for name, c := range map[string]struct {
		config  string
		records func(seed uint64) []*record.Record
	}{
		"two flat targets": {"", func(seed uint64) []*record.Record {
			return slices.Concat(traffic(seed, 10, 6, rareFailure), traffic(seed+50, 10, 6, at("bolt", "large"), rareFailure))
		}},
		"one call an hour with a heavy tail": {"", func(seed uint64) []*record.Record {
			wild := func(d draft) { ms := d.about(500, 1.2); d.times(ms, ms+2000) }
			return slices.Concat(traffic(seed, 30, 1, wild), traffic(seed+50, 30, 1, wild, at("bolt", "large")))
		}},
		"a rhythm that is routed around already": {"routes: {chat: {targets: [acme/large, bolt/large]}}", func(seed uint64) []*record.Record {
			return traffic(seed, 10, 6, onRoute("chat"), peaksAt(15))
		}},
		"longer prompts by day": {"", func(seed uint64) []*record.Record {
			return traffic(seed, 10, 8, func(d draft) {
				if in := d.about(700+float64(d.At.Hour()/12)*2000, 0.5); in < 7000 {
					d.tokens(in, 100)
					d.times(d.about(200+in/5, 0.2), 3000)
				}
			})
		}},
		"plain calls in office hours": {"", func(seed uint64) []*record.Record {
			return traffic(seed, 5, 15, at("openai", "m"), plain, during(9, 8))
		}},
		"prompts that share nothing": {"", func(seed uint64) []*record.Record {
			return traffic(seed, 1, 30, at("anthropic", "claude-sonnet-4-5"), func(d draft) {
				d.tokens(1100+5000*d.Float64(), 100)
				d.CachedTokens, d.PrefixHash = record.Some[int64](0), d.ID
			})
		}},
		"one system prompt that is too short to cache": {"", func(seed uint64) []*record.Record {
			return traffic(seed, 1, 60, at("anthropic", "claude-sonnet-4-5"), anySize, func(d draft) { d.PrefixHash = "one" })
		}},
		"prompts of any size, and no hashes": {"", func(seed uint64) []*record.Record {
			return traffic(seed, 1, 60, at("anthropic", "claude-sonnet-4-5"), anySize)
		}},
		"prompts of any size, each with its own prefix": {"", func(seed uint64) []*record.Record {
			return traffic(seed, 1, 60, anySize, func(d draft) { d.PrefixHash = d.ID })
		}},
		"plain calls with only their dates": {"", func(seed uint64) []*record.Record {
			return traffic(seed, 5, 5, at("openai", "m"), plain, func(d draft) { d.At = d.At.Truncate(day) })
		}},
		"a prefix that comes too seldom": {"", func(seed uint64) []*record.Record {
			return traffic(seed, 10, 1, at("anthropic", "claude-sonnet-4-5"), behindPrefix(func(draft) string { return "one" }))
		}},
		"short answers that nothing waits for": {"", func(uint64) []*record.Record { return slices.Concat(hopsThenAnswers(10*time.Second), quickModel()) }},
		"thinking that has a deadline": {"", func(seed uint64) []*record.Record {
			return traffic(seed, 1, 20, at("openai", "gpt-5"), thinks, func(d draft) { d.DeadlineMS = record.Some(90e3) })
		}},
		"an SLO that is kept, behind a hop": {"hops: [nginx]\nroutes: {chat: {targets: [acme/large], slo: {first_answer: 1s}}}", func(seed uint64) []*record.Record {
			return traffic(seed, 7, 10, sometimes(40, func(d draft) { d.fail(record.ClientGone, 900*d.Float64()) }))
		}},
		"clients that leave when they please": {"", func(seed uint64) []*record.Record {
			return traffic(seed, 2, 20, sometimes(10, func(d draft) { d.fail(record.ClientGone, d.about(20_000, 0.5)) }))
		}},
		"evals at the peak": {"", func(seed uint64) []*record.Record {
			return slices.Concat(traffic(seed, 14, 3), traffic(seed+50, 14, 5, during(13, 3)), evalsAt(14))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(4) {
				r := adviseOn(t, c.config, store.Filter{}, c.records(seed))
				if len(r.Advice) > 0 || len(r.NoAdvice) < len(advisers) || !strings.HasSuffix(r.Headline, "support no change.") {
					t.Errorf("seed %d: %s %s\n%s", seed, r.Headline, summaries(r), reasons(r))
				}
			}
		})
	}
}

func TestRun_SaysWhatItCannotMend(t *testing.T) {
	failing := traffic(1, 2, 20, func(d draft) {
		if d.IntN(10) == 0 {
			d.fail(record.Overloaded, 50)
		}
	})
	contains(t, reasons(adviseOn(t, "routes: {chat: {targets: [acme/large], slo: {first_answer: 2s}}}", store.Filter{}, failing)), "no limits can mend that")
	contains(t, reasons(adviseOn(t, "", store.Filter{}, hopsThenAnswers(0))), "no other model has been seen")
	contains(t, reasons(adviseOn(t, "", store.Filter{}, traffic(1, 1, 30, thinks))), "no way to limit the thinking of acme/large")
	contains(t, reasons(adviseOn(t, "", store.Filter{}, traffic(1, 4, 5, plain, during(2, 1)))), "no batch price, cheaper hour or faster hour")
	contains(t, adviseOn(t, "", store.Filter{}, traffic(1, 1, 2)).Headline, "too early")
	contains(t, adviseOn(t, "", store.Filter{}).Headline, "no calls")
	contains(t, fmt.Sprint(adviseOn(t, "", store.Filter{}, traffic(1, 20, 1), traffic(2, 5, 2, at("bolt", "old"))).Notes), "week up to 21 Mar 2026: bolt/old.")
}

func TestRun_RanksByShareOfTheWhole(t *testing.T) {
	work := func(key string, perHour float64) []*record.Record {
		return traffic(1, 2, perHour, at("openai", "m"), plain, onRoute(key+"-backfill"))
	}
	r := adviseOn(t, "", store.Filter{}, work("small", 5), work("large", 45))
	if len(r.Advice) != 2 || r.Advice[0].Subject != "large-backfill" || math.Abs(r.Advice[0].Impact-0.9*0.475) > 0.02 {
		t.Errorf("got %+v", r.Advice)
	}
}

func TestRun_AFilterChoosesTheSubjectAndKeepsTheEvidence(t *testing.T) {
	r := adviseOn(t, "", store.Filter{Provider: "bolt"}, traffic(1, 7, 20, peaksAt(15)), traffic(2, 7, 20, at("bolt", "large"), peaksAt(3)))
	if got := summaries(r); got != "Back bolt/large up with acme/large" {
		t.Errorf("got %q", got)
	}
}

func TestRun_NamesFromALogStayText(t *testing.T) {
	for _, name := range []string{"x]\nadmin_token: y", "${HOME}", "a: b #c", "null", "模型, 大", `"'\`, "1e3", "a\x7f\u0085\u202eb", "<<"} {
		r := adviseOn(t, "", store.Filter{}, traffic(1, 1, 30, at("acme", name), behindPrefix(func(d draft) string { return d.ID })))
		if len(r.Advice) != 1 {
			t.Fatalf("%q: got %q", name, summaries(r))
		}
		if cfg := parse(t, r.Advice[0].Change); cfg.AdminToken != "" || len(cfg.Routes[name].Targets) != 1 || cfg.Routes[name].Targets[0].Model != name {
			t.Errorf("%q gave\n%s", name, r.Advice[0].Change)
		}
	}
}

// Whatever a log lacks or gets wrong, every figure is a number and every range is in order.
func TestRun_HoldsForAnyLog(t *testing.T) {
	habits := []edit{
		plain, thinks, peaksAt(4), during(2, 1), onRoute("chat"), at("", ""), at("anthropic", "claude-sonnet-4-5"), at("openai", "m"),
		behindPrefix(func(draft) string { return "" }), behindPrefix(func(d draft) string { return d.ID }),
		func(d draft) { d.At = time.Time{} }, func(d draft) { d.At = d.At.Truncate(day) }, func(d draft) { d.times(0, 0) },
		func(d draft) { d.Usage = record.Usage{} }, func(d draft) { d.Timing = record.Timing{} }, func(d draft) { d.tokens(0, 0) },
		func(d draft) { d.tokens(d.about(3000, 2), d.about(20, 2)) }, func(d draft) { d.CachedTokens = record.Some[int64](1e6) },
		func(d draft) { d.fail(record.Timeout, 0) }, func(d draft) { d.fail(record.ClientGone, 60e3) }, func(d draft) { d.Source = record.Eval },
		func(d draft) { d.CostUSD = record.Some(0.0) }, func(d draft) { d.Key = "etl" },
	}
	for seed := range uint64(100) {
		var records []*record.Record
		for part := range uint64(3) {
			picks := traffic(1000+3*seed+part, 1, 1)
			records = append(records, traffic(seed+part, 8, 1, func(d draft) {
				for i, pick := range picks[:3] {
					if i > 0 || d.IntN(3) == 0 {
						habits[pick.At.Nanosecond()%len(habits)](d)
					}
				}
			})...)
		}
		r := adviseOn(t, "hops: [gcp_lb]\nroutes: {chat: {targets: [bolt/m], slo: {first_answer: 1ms, total: 2s}}}", store.Filter{}, records)
		text, err := json.Marshal(r)
		if err != nil || strings.Contains(string(text), "NaN") || strings.Contains(string(text), "Inf") {
			t.Fatalf("seed %d: %v %s", seed, err, regexp.MustCompile(`.{99}(NaN|Inf).{30}`).Find(text))
		}
		for _, a := range r.Advice {
			if s := a.Saving; s.Low < 0 || s.Low > s.High || s.High > s.Before || s.High == 0 || a.Change == "" {
				t.Errorf("seed %d: %+v", seed, a)
			}
		}
	}
}

func TestKeeper_ThinsFairlyAndKeepsNeighbours(t *testing.T) {
	for name, e := range map[string]edit{"exact times": func(draft) {}, "dates alone": func(d draft) { d.At = d.At.Truncate(day) }} {
		records, k := traffic(1, 2, 1000, e), newKeeper(5000)
		for _, r := range records {
			k.add(r, 1, true)
		}
		kept, near := sample(k), 0
		for i, c := range kept[1:] {
			if c.At.Sub(kept[i].At) < 15*time.Second {
				near++
			}
		}
		if len(kept) > 5000 || math.Abs(weigh(kept)/float64(len(records))-1) > 1e-9 || math.Abs(float64(len(kept))/k.share/k.seen-1) > 0.05 || near < len(kept)*9/10 {
			t.Errorf("%s: %d kept stand for %.0f of %d, and %d have a neighbour", name, len(kept), weigh(kept), len(records), near)
		}
	}
}
