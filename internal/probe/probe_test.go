package probe

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/stability"
	"github.com/hourgate/hourgate/internal/ledger"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/store"
)

func simulator(cfg sim.Config, faults ...sim.Fault) func() http.Handler {
	cfg.Faults = faults
	return func() http.Handler { return sim.New(cfg) }
}

func TestWeekInEveryDialect(t *testing.T) {
	model := sim.DefaultConfig()
	model.Weekend, model.Backup, model.AnswerTokens, model.ChunkTokens = 1, 0.8, 40, 16
	probes := `{daily_tokens: 9000000, prefix_tokens: 1100, rounds_per_day: 30,
	  targets: [chat/sim-chat, responses/sim-chat, messages/sim-chat, gemini/sim-chat]}`
	with(t, probes, simulator(model), func(r *rig) {
		all := r.run(7 * day)
		for _, d := range sim.Dialects {
			checkWeek(t, d, only(all, func(r *record.Record) bool { return r.Dialect == d }))
		}
		result, err := stability.Run(r.Context(), source.Of(slices.Values(all), store.Filter{}), stability.Options{})
		check(t, err)
		if len(result.Targets) != 0 || len(result.Probes) != 4 {
			t.Fatalf("got %d targets with traffic and %d probed", len(result.Targets), len(result.Probes))
		}
		for _, target := range result.Probes {
			answers := target.Signals[len(target.Signals)-1]
			if l := answers.Load[0]; answers.Subject != stability.Answer || l.Verdict != stability.Follows || l.HighHour.V < 13 || l.HighHour.V > 17 {
				t.Errorf("%s: the backup pool's answers are not placed near 15:00: %q", target.Name, answers.Findings)
			}
		}
	})
}

func checkWeek(t *testing.T, d record.Dialect, records []*record.Record) {
	if n := len(records); n < 570 || n > 690 {
		t.Errorf("%s: got %d calls, want about 7 × 30 × 3", d, n)
	}
	hours, minutes, usual := map[int]bool{}, map[int]bool{}, map[string]int{}
	var fixed, warm int
	for _, r := range records {
		if r.Source != record.Probe || r.Probe != "tides" || !r.Simulated || r.Outcome == record.ClientError {
			t.Fatalf("%s: got %+v", d, r)
		}
		if r.Outcome != record.OK {
			continue
		}
		hours[r.At.UTC().Hour()], minutes[r.At.Minute()] = true, true
		cold := strings.Contains(r.Reason, "new to the cache")
		if !r.FirstTokenMS.Valid || cold != (r.AnswerHash == "") || cold && r.Cache != record.Cold {
			t.Fatalf("%s: got %+v", d, r)
		}
		if cold {
			continue
		}
		if fixed++; r.Cache == record.Warm {
			warm++
		}
		if !strings.HasSuffix(r.ServedModel+r.Fingerprint, "backup") {
			usual[r.AnswerHash]++
		}
	}
	if len(hours) != 24 || len(minutes) < 50 || len(usual) != 1 || warm < fixed/3 {
		t.Errorf("%s: got %d hours, %d minutes, %d answers of the main pool, and %d of %d warm", d, len(hours), len(minutes), len(usual), warm, fixed)
	}
}

func TestFindsWhatEachModelTakes(t *testing.T) {
	for target, greedy := range map[string]bool{
		"chat/gpt-4o": true, "chat/gpt-5-mini": false, "chat/gpt-5.6-luna": true, "chat/deepseek-v4": true, "chat/sim-inline": true,
		"responses/o3": false, "responses/gpt-6.2": false, "responses/gpt-5.4": true,
		"messages/claude-haiku-4-5": true, "messages/claude-opus-5-5": false, "messages/sim-reasoner": true,
		"gemini/gemini-2.5-flash": true, "gemini/gemini-2.5-pro": true, "gemini/gemini-3.1-pro-preview": true,
	} {
		t.Run(target, func(t *testing.T) {
			with(t, "{daily_tokens: 1000000, targets: "+target+"}", simulator(sim.Instant()), func(r *rig) {
				records := r.rounds(2)
				refused, answered := records[:len(records)-6], records[len(records)-6:]
				if len(only(answered, func(r *record.Record) bool { return r.Outcome == record.OK })) != 6 || len(refused) > 4 {
					t.Fatalf("after %d refusals, not all of two rounds were answered: %s", len(refused), &r.log)
				}
				if last := answered[5]; (last.AnswerHash != "") != greedy || last.Cache != record.Warm {
					t.Errorf("got the hash %q and a %s cache", last.AnswerHash, last.Cache)
				}
			})
		})
	}
}

func TestHashIgnoresChunksAndThinking(t *testing.T) {
	replies := [][]string{
		{`"content":"Two tides."`},
		{`"content":"Two"`, `"content":" ti"`, `"content":"des."`},
		{`"reasoning_content":"Hm."`, `"content":"\n\nTwo tides.\n"`},
		{`"content":"<thi"`, `"content":"nk>The moon.</th"`, `"content":"ink>\nTwo"`, `"content":" tides."`},
		{`"content":"No opening tag.\n</think>"`, `"content":"Two tides."`},
		{`"content":"Three tides."`},
	}
	calls := 0
	provider := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, delta := range replies[calls/callsPerRound] {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{%s}}]}\n\n", delta)
		}
		fmt.Fprint(w, "data: [DONE]\n\n")
		calls++
	})
	with(t, "{daily_usd: 9, targets: chat/sim-chat}", func() http.Handler { return provider }, func(r *rig) {
		for i, rec := range only(r.rounds(len(replies)), func(r *record.Record) bool { return r.AnswerHash != "" }) {
			if same := rec.AnswerHash == digest("Two tides."); same != (i/2 < len(replies)-1) {
				t.Errorf("%s got the hash %s", replies[i/2], rec.AnswerHash)
			}
			calls--
		}
		if calls != len(replies) {
			t.Errorf("%d calls have no hash, want only the cold one of each round", calls)
		}
	})
}

func TestAnswerCutAfterThinkingHasNoHash(t *testing.T) {
	r := &record.Record{}
	r.Outcome, r.OutputTokens, r.Thinking = record.OK, record.Some[int64](64), record.HiddenThinking
	if got := answerHash(r, "Two ti", 64); got != "" {
		t.Errorf("got %s", got)
	}
	if r.Thinking = record.NoThinking; answerHash(r, "Two ti", 64) == "" {
		t.Error("an answer that always ends at the same token has no hash")
	}
}

func TestEditedPromptIsAnotherPrompt(t *testing.T) {
	var hashes []string
	for _, text := range []string{"Why?", "Why?", "Why not?"} {
		with(t, "{daily_usd: 9, targets: chat/sim-chat, prompts: {mine: '"+text+"'}}", simulator(sim.Instant()), func(r *rig) {
			hashes = append(hashes, r.rounds(1)[2].PrefixHash)
		})
	}
	if hashes[0] != hashes[1] || hashes[1] == hashes[2] {
		t.Errorf("got the prefix hashes %q", hashes)
	}
}

func TestCapHoldsAcrossRestartsAndLastsTheDay(t *testing.T) {
	const limit = 0.15 // about a third of what is asked for
	with(t, "{daily_usd: 0.15, rounds_per_day: 48, targets: chat/sim-chat}", simulator(sim.Instant()), func(r *rig) {
		spent, late := map[int]float64{}, 0
		var all []*record.Record
		for range 12 {
			all = append(all, r.run(6*time.Hour)...)
		}
		for _, rec := range all {
			if spent[rec.At.UTC().Day()] += rec.CostUSD.V; rec.At.UTC().Hour() >= 16 {
				late++
			}
		}
		for d := 1; d <= 3; d++ {
			if spent[d] > limit || spent[d] < 0.7*limit {
				t.Errorf("day %d cost $%.4f under a cap of $%.2f", d, spent[d], limit)
			}
		}
		if late < len(all)/5 {
			t.Errorf("only %d of %d calls came in the last third of a day", late, len(all))
		}
	})
}

func TestUnknownCostIsNotFree(t *testing.T) {
	t.Run("no price", func(t *testing.T) {
		with(t, "{daily_usd: 5, daily_tokens: 100000, targets: messages/unheard-of}", simulator(sim.Instant()), func(r *rig) {
			var tokens int64
			for _, rec := range r.rounds(50) {
				tokens += rec.InputTokens.V + rec.OutputTokens.V
			}
			if tokens > 100_000 || tokens < 70_000 {
				t.Errorf("took %d tokens under a cap of 100,000", tokens)
			}
		})
	})
	t.Run("no usage", func(t *testing.T) {
		with(t, "{daily_usd: 0.2, targets: chat/sim-chat}", simulator(sim.Instant(), sim.Fault{Kind: sim.FaultCut, After: 5}), func(r *rig) {
			if got, want := len(r.rounds(50)), int(0.2/Describe(r.Config).Targets[0].WorstUSD.V); got != want {
				t.Errorf("sent %d, and the cap covers %d at their worst", got, want)
			}
		})
	})
}

func TestRefusedProbeIsNotHealthy(t *testing.T) {
	with(t, "{daily_usd: 0.1, targets: chat/sim-chat}", simulator(sim.Instant(), sim.Fault{Kind: sim.FaultStatus, Status: 401}), func(r *rig) {
		records := r.rounds(20)
		failed := only(records, func(r *record.Record) bool { return r.Outcome == record.ClientError && r.AnswerHash == "" })
		if len(records) != 20 || len(failed) != 20 || strings.Count(r.log.String(), "a probe failed") != 1 {
			t.Errorf("got %d calls, %d failed, and the log %s", len(records), len(failed), &r.log)
		}
	})
}

func TestRefusalForAnotherReasonKeepsTemperature(t *testing.T) {
	fault := sim.Fault{Kind: sim.FaultStatus, Status: 400, Last: len(ladderOf(record.Chat))}
	with(t, "{daily_usd: 1, targets: chat/sim-chat}", simulator(sim.Instant(), fault), func(r *rig) {
		if records := r.rounds(2); len(records) != fault.Last+callsPerRound || records[len(records)-1].AnswerHash == "" {
			t.Errorf("got %d calls, the last %+v", len(records), records[len(records)-1])
		}
	})
}

func TestThinkingIsCapped(t *testing.T) {
	model := sim.Instant()
	model.ThinkingMin, model.ThinkingMax = 50_000, 50_000
	with(t, "{daily_tokens: 1000000, max_tokens: 200, targets: messages/sim-reasoner}", simulator(model), func(r *rig) {
		records := r.rounds(1)
		if len(records) != 1 || records[0].Outcome != record.NoAnswer || records[0].OutputTokens.V != 200 || !strings.Contains(r.log.String(), "max_tokens") {
			t.Errorf("got %+v, and the log %s", records[0], &r.log)
		}
	})
}

func TestTargetThatIgnoresTheOutputCapIsStopped(t *testing.T) {
	for name, reply := range map[string]string{
		"by its count": `data: {"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}],"usage":{"prompt_tokens":4300,"completion_tokens":30000}}` + "\n\n",
		"without end":  strings.Repeat(`data: {"choices":[{"delta":{"content":"and on "}}]}`+"\n\n", 80_000),
	} {
		provider := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, reply)
		})
		with(t, "{daily_usd: 50, targets: chat/sim-chat}", func() http.Handler { return provider }, func(r *rig) {
			if n := len(r.rounds(3)); n != 1 || !strings.Contains(r.log.String(), "stopped until a restart") {
				t.Errorf("%s: got %d calls, and the log %s", name, n, &r.log)
			}
		})
	}
}

func TestTimeLimitAndShutdown(t *testing.T) {
	hang := simulator(sim.Instant(), sim.Fault{Kind: sim.FaultStall, After: 4})
	with(t, "{daily_usd: 50, timeout: 10m, rounds_per_day: 1440, targets: chat/sim-chat}", hang, func(r *rig) {
		records := r.run(17 * time.Minute)
		if len(records) != 2 {
			t.Fatalf("got %d calls, want one at a time", len(records))
		}
		if first := records[0]; first.Outcome != record.Timeout || first.TotalMS.V != 600_000 || !strings.Contains(first.Error, "time limit") {
			t.Errorf("got %+v", first)
		}
		if records[1].Outcome != record.Cancelled {
			t.Errorf("the probe that the shutdown cut is %s", records[1].Outcome)
		}
	})
}

func TestFavoursHoursWithoutTraffic(t *testing.T) {
	with(t, "{daily_usd: 9, rounds_per_day: 1440, targets: chat/sim-chat}", simulator(sim.Instant()), func(r *rig) {
		var traffic []*record.Record
		for call := range sim.History(sim.Instant(), sim.Traffic{Provider: "chat", Model: "sim-chat", PerHour: 120}, time.Now().Add(-7*day), time.Now()) {
			if h := call.At.Hour(); h >= 9 && h < 17 {
				traffic = append(traffic, call)
			}
		}
		check(t, r.Store.Append(r.Context(), traffic))
		p := newProber(r.Options)
		p.survey(r.Context(), time.Now())
		p.ledger = ledger.New(t.TempDir(), time.UTC, ledger.Amount{USD: math.Inf(1), Tokens: math.Inf(1)})
		var rounds [7 * 24]float64 // from a Saturday
		var sum float64
		for h := range rounds {
			rounds[h] = float64(len(p.plan(time.Now().Add(time.Duration(h) * time.Hour))))
			sum += rounds[h]
		}
		night, saturday, tuesday := rounds[3*24+3], rounds[10], rounds[3*24+10]
		if night < 2.5*tuesday || tuesday < floor*night || saturday <= tuesday || math.Abs(sum/7-1440) > 10 {
			t.Errorf("got %v rounds by night, %v on Saturday, %v on Tuesday, and %v a day", night, saturday, tuesday, sum/7)
		}
	})
}

func TestKeepsNoWords(t *testing.T) {
	probes := "{daily_usd: 1, targets: chat/sim-chat, prompts: {mine: 'Repeat after me: marmalade'}}"
	with(t, probes, simulator(sim.Instant(), sim.Fault{Kind: sim.FaultError, Every: 5}), func(r *rig) {
		records := r.run(6 * time.Hour)
		kept, err := json.Marshal(records)
		check(t, err)
		check(t, filepath.WalkDir(r.Config.Data, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				var data []byte
				data, err = os.ReadFile(path)
				kept = append(kept, data...)
			}
			return err
		}))
		if text := string(kept) + r.log.String(); strings.Contains(text, "marmalade") || strings.Contains(text, "boat") || !strings.Contains(text, digest("marmalade")) {
			t.Errorf("want the answer's hash and no words in %.2000s", text)
		}
	})
}

func TestDescribe(t *testing.T) {
	if o := Describe(parse(t, "{enabled: false, daily_usd: 1}")); o != nil {
		t.Errorf("probes that are off: got %+v", o)
	}
	o := Describe(parse(t, "{daily_usd: 0.01, daily_tokens: 50000, targets: [chat/sim-chat, gemini/other]}"))
	want := "Probes are on, and spend at most $0.010 and 50,000 tokens a day. One call to chat/sim-chat could cost more than that, so none is sent." +
		" The dollars leave out gemini/other, whose price is unknown."
	if o.Summary != want || o.Targets[1].WorstUSD.Valid || o.Targets[0].CallsPerDay != 0 || o.Targets[1].CallsPerDay != 72 {
		t.Errorf("got %+v", o)
	}
}
