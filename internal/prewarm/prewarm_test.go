package prewarm

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/wire"
)

func speaking(d record.Dialect, model, extra string) setup {
	return claude.but(func(s *setup) { s.client, s.speaks, s.model, s.extra = d, d, model, extra })
}

func TestLull_InEachProvidersCheapestForm(t *testing.T) {
	const format = `"output_config":{"format":{"type":"json_schema","schema":{"type":"object","properties":{},"additionalProperties":false}}},`
	for i, c := range []struct {
		setup
		lull time.Duration
		form string
	}{
		{claude, 12 * time.Minute, `"max_tokens":0`},
		{speaking(record.Messages, "claude-sonnet-4-5", `"stream":true,"thinking":{"type":"enabled","budget_tokens":2000},`), 12 * time.Minute, `"max_tokens":0`},
		{speaking(record.Messages, "claude-sonnet-5-5", format), 12 * time.Minute, `"max_tokens":1`},
		{speaking(record.Messages, "sim-chat", ""), 12 * time.Minute, `"max_tokens":1`},
		{speaking(record.Responses, "gpt-5.6-luna", `"prompt_cache_key":"k",`), 70 * time.Minute, `"prewarm":true`},
		{speaking(record.Responses, "gpt-5-mini", ""), 12 * time.Minute, `"max_output_tokens":16`},
		{speaking(record.Chat, "gpt-5-mini", `"stream":true,`), 12 * time.Minute, `"max_completion_tokens":16`},
		{speaking(record.Chat, "sim-chat", ""), 12 * time.Minute, `"max_tokens":16`},
		{speaking(record.Gemini, "gemini-2.5-flash", ""), 12 * time.Minute, `"maxOutputTokens":1`},
	} {
		t.Run(fmt.Sprint(i, c.model), func(t *testing.T) {
			with(t, c.setup, func(r *rig) {
				r.traffic(20, 15*time.Second)
				r.wantNone("while real calls keep it warm")
				time.Sleep(c.lull)
				call := r.wantWarm("after a lull")
				sent, _ := r.sent()
				if len(sent) != 2 {
					t.Fatalf("got %d warm-ups, want 2", len(sent))
				}
				for i, u := range sent {
					if u.Route != "r" || u.PrefixHash != call.PrefixHash || u.Cache != record.Warm || u.OutputTokens.V > smallCap || !strings.Contains(u.Reason, "lull") || !strings.Contains(u.Reason, "expected to save $") {
						t.Errorf("got %+v", u)
					}
					if body := r.bodies[i]; !strings.Contains(body, c.form) || strings.Contains(body, "secret") {
						t.Errorf("sent %s", body)
					}
				}
			})
		})
	}
}

func TestStandby_InAnyDialect(t *testing.T) {
	models := map[record.Dialect]string{
		record.Chat: "gpt-5-mini", record.Responses: "gpt-5.6-luna", record.Messages: "claude-sonnet-5-5", record.Gemini: "gemini-2.5-flash",
	}
	for _, client := range sim.Dialects {
		for speaks, model := range models {
			t.Run(fmt.Sprint(client, " to ", speaks), func(t *testing.T) {
				with(t, claude.but(func(s *setup) { s.client, s.speaks, s.model, s.targets = client, speaks, model, "ab" }), func(r *rig) {
					r.traffic(10, 10*time.Second)
					r.locked(func() { r.down = "a" })
					r.wantWarm("after a failover")
					if sent, _ := r.sent(); len(sent) != 1 || sent[0].OutputTokens.V > smallCap {
						t.Errorf("got %d warm-ups: %s", len(sent), r.bodies)
					}
				})
			})
		}
	}
}

func TestLull_EndsWhenTrafficHas(t *testing.T) {
	with(t, claude, func(r *rig) {
		r.traffic(20, 15*time.Second)
		time.Sleep(20 * time.Minute)
		r.sent()
		time.Sleep(20 * time.Hour)
		r.wantNone("long after the last call")
	})
}

func TestLull_LowersTheBillOfSparseCalls(t *testing.T) {
	var bill [2]float64
	var cold [2]int
	for i, cache := range []string{"{mark: true}", "{mark: true, prewarm: {second_usd: 0}}"} {
		with(t, claude.but(func(s *setup) { s.cache = cache }), func(r *rig) {
			cold[i], bill[i] = r.traffic(72, 20*time.Minute)
			_, usd := r.sent()
			bill[i] += usd
		})
	}
	t.Logf("without: %d cold, $%.2f; with: %d cold, $%.2f", cold[0], bill[0], cold[1], bill[1])
	if cold[0] != 72 || cold[1] > 6 || bill[1] > bill[0]/2 {
		t.Error("warm-ups did not pay")
	}
}

func TestPeak(t *testing.T) {
	with(t, claude, func(r *rig) {
		time.Sleep(2*day + 9*time.Hour) // to Monday morning
		for weekday := range 4 {
			if cold, _ := r.traffic(1, 0); weekday >= 2 && cold > 0 {
				t.Errorf("the first call of day %d is cold", weekday)
			}
			r.traffic(240, 30*time.Second)
			time.Sleep(time.Hour)
			r.sent()
			time.Sleep(21*time.Hour - 10*time.Minute)
			r.wantNone("overnight")
			time.Sleep(10 * time.Minute)
		}
		if sent, _ := r.sent(); len(sent) != 1 || !strings.Contains(sent[0].Reason, "4 of 4 days") {
			t.Errorf("before Friday's peak: %+v", sent)
		}
		time.Sleep(20 * time.Minute) // a holiday
		r.sent()
		time.Sleep(2 * day)
		r.wantNone("once the peak has failed to come, and at the weekend")
	})
}

func TestStandby(t *testing.T) {
	with(t, claude.but(func(s *setup) { s.targets = "ab" }), func(r *rig) {
		r.traffic(120, 10*time.Second)
		sent, _ := r.sent()
		if len(sent) != 5 || sent[0].Provider != "b" || !strings.Contains(sent[0].Reason, "standby for a/") {
			t.Fatalf("got %d warm-ups: %+v", len(sent), sent)
		}
		r.locked(func() { r.down = "a" })
		if rec := r.wantWarm("after a failover"); rec.Provider != "b" {
			t.Errorf("served by %s", rec.Provider)
		}
	})
}

func TestStandby_EndsWhereItIsNeverNeeded(t *testing.T) {
	with(t, claude.but(func(s *setup) { s.targets = "ab" }), func(r *rig) {
		r.traffic(240, time.Minute)
		r.sent()
		r.traffic(60, time.Minute)
		r.wantNone("after four hours of light traffic and no failover")
	})
}

func TestSendsNothingThatWouldNotPay(t *testing.T) {
	busy := func(r *rig) { r.traffic(20, 15*time.Second) }
	for name, c := range map[string]struct {
		change  func(*setup)
		traffic func(*rig)
	}{
		"off":           {func(s *setup) { s.cache = "{mark: true, prewarm: false}" }, busy},
		"unknown price": {func(s *setup) { s.price, s.model = "none", "sim-chat" }, busy},
		"no discount": {func(s *setup) {
			s.price, s.cache = "{input: 2, cached: 2, output: 10}", "{mark: true, prewarm: {second_usd: 0}}"
		}, busy},
		"no marks":     {func(s *setup) { s.cache = "{prewarm: true}" }, busy},
		"client's key": {func(s *setup) { s.provider = "api_key: passthrough" }, func(r *rig) { r.header.Set("X-Api-Key", "theirs"); busy(r) }},
		"short prefix": {func(*setup) {}, func(r *rig) { r.system = "Be brief."; busy(r) }},
		"rare calls":   {func(*setup) {}, func(r *rig) { r.traffic(8, 7*time.Hour) }},
		"changing prefix": {func(*setup) {}, func(r *rig) {
			for i := range 20 {
				r.system = fmt.Sprint(i, manual)
				r.traffic(1, 15*time.Second)
			}
		}},
	} {
		with(t, claude.but(c.change), func(r *rig) {
			c.traffic(r)
			time.Sleep(time.Hour)
			r.wantNone(name)
		})
	}
}

func TestCap_OutlastsARestart(t *testing.T) {
	with(t, claude.but(func(s *setup) { s.cache = "{mark: true, prewarm: {daily_usd: 0.15}}" }), func(r *rig) {
		r.traffic(36, 20*time.Minute)
		if _, usd := r.sent(); usd < 0.03 || usd > 0.15 || strings.Count(r.log.String(), "daily_usd") != 1 {
			t.Errorf("spent $%v, and logged %s", usd, &r.log)
		}
		r.stop()
		r.start()
		r.traffic(35, 20*time.Minute)
		r.wantNone("after a restart")
		r.traffic(6, 20*time.Minute)
		if sent, _ := r.sent(); len(sent) == 0 {
			t.Error("nothing is sent on the next day")
		}

		kept := r.log.String()
		_ = fs.WalkDir(os.DirFS(r.cfg.Data), ".", func(path string, _ fs.DirEntry, _ error) error {
			text, _ := fs.ReadFile(os.DirFS(r.cfg.Data), path)
			kept += string(text)
			return nil
		})
		if strings.Contains(kept, "Pelicans") || !strings.Contains(kept, `"usd"`) {
			t.Errorf("the log and the disk hold %.300s", kept)
		}
	})
}

func TestRefusal_FallsBackAndThenRests(t *testing.T) {
	with(t, claude, func(r *rig) {
		r.locked(func() { r.refuses = func(body string) bool { return strings.Contains(body, `"max_tokens":0`) } })
		r.traffic(20, 15*time.Second)
		time.Sleep(8 * time.Minute)
		r.wantWarm("with a server that refuses a cap of 0")
		r.sent()
		r.locked(func() { r.refuses = func(body string) bool { return !strings.Contains(body, "secret") } })
		r.traffic(20, 8*time.Minute)
		if sent, _ := r.sent(); len(sent) != 1 {
			t.Errorf("got %d refused warm-ups, want 1", len(sent))
		}
	})
}

func TestMemory_KeepsTheBusiest(t *testing.T) {
	with(t, claude, func(r *rig) {
		r.traffic(20, time.Second)
		for i := range 2 * maxPrefixes {
			r.system = fmt.Sprint(i, manual[:5000])
			r.traffic(keptFrom, 0)
		}
		st := r.warmer.stocks["r"]
		st.mu.Lock()
		kept := len(st.prefixes)
		st.mu.Unlock()
		if kept != maxPrefixes {
			t.Errorf("%d prefixes are kept", kept)
		}
		r.system = manual
		time.Sleep(8 * time.Minute)
		r.wantWarm("after many other prefixes")
	})
}

func TestConfig_NamesTheFault(t *testing.T) {
	for value, want := range map[string]string{
		"maybe": "want true, false", "": "want true, false", "{daily_usd: 0}": "allows nothing", "{daily: 1}": "unknown key", "{penalty: 2h}": "up to 1m",
	} {
		text := claude.but(func(s *setup) { s.cache = "{prewarm: " + value + "}" }).config()
		if _, err := config.Parse([]byte(text), config.Options{File: "h.yaml", Env: func(string) (string, bool) { return "", false }}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("prewarm: %s gives %v", value, err)
		}
	}
}

func TestCheapen_DeclinesADialectWhoseOutputItCannotCap(t *testing.T) {
	req := &wire.Request{Endpoint: wire.Endpoint{Dialect: "other"}, Body: []byte(`{"model":"m"}`)}
	if _, err := cheapen(req, "m", catalog.Rules{}, false); err == nil {
		t.Errorf("%s would be sent with no cap", req.Body)
	}
}
