package translate_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/translate"
)

func TestDial_EverySettingIsValidAndTakesEffect(t *testing.T) {
	const hi = `"messages":[{"role":"user","content":"hi"}]`
	translator, tried := translate.New(load(t, "")), 0
	for _, c := range []struct {
		from    record.Dialect
		members string
	}{
		{record.Chat, hi + `,"temperature":0.3`},
		{record.Chat, hi + `,"reasoning_effort":"high","max_completion_tokens":3000`},
		{record.Responses, `"input":"hi","reasoning":{"effort":"xhigh","summary":"auto"}`},
		{record.Messages, hi + `,"max_tokens":9000,"thinking":{"type":"enabled","budget_tokens":8000}`},
		{record.Messages, hi + `,"max_tokens":900,"thinking":{"type":"adaptive"},"output_config":{"effort":"max"}`},
		{record.Gemini, `"contents":[{"parts":[{"text":"hi"}]}],"generationConfig":{"thinkingConfig":{"thinkingBudget":5000,"includeThoughts":true}}`},
	} {
		for _, to := range models {
			src := source(request(t, c.from, c.members), "bare/first", to)
			plan, err := translator.Fit(src, target(to))
			if err != nil {
				t.Fatalf("%s: %v", to, err)
			}
			dial := translator.Dial(src, target(to), &plan)
			settings := []catalog.Setting{{Off: true}, {Budget: max(dial.MinBudget, 1)}}
			for _, effort := range dial.Lower {
				settings = append(settings, catalog.Setting{Effort: effort})
			}
			for _, s := range settings {
				if !dial.Turns() || !dial.Takes(s) {
					continue
				}
				tried++
				set := plan
				set.Request, _ = dial.Set(s)
				accepted(t, set, to)
				if after := translator.Dial(src, target(to), &set); after.Meaning(catalog.Setting{}) != s || after.Cap != dial.Cap {
					t.Errorf("%s set to %v reads as %+v:\n%s", to, s, after.Dial, set.Body)
				}
			}
		}
	}
	if tried < 200 {
		t.Errorf("only %d settings were tried", tried)
	}
}

func FuzzDial(f *testing.F) {
	for i, d := range sim.Dialects {
		f.Add(uint8(i), read(f, "testdata/"+string(d)+".json"))
		f.Add(uint8(i), []byte(`{"model":"r","thinking":[],"reasoning":7,"output_config":"","generationConfig":{"thinkingConfig":1},"max_tokens":-1}`))
	}
	translator := translate.New(load(f, ""))
	f.Fuzz(func(t *testing.T, dialect uint8, body []byte) {
		r, ok := parse(sim.Dialects[int(dialect)%len(sim.Dialects)], body)
		if !ok {
			return
		}
		original, to := bytes.Clone(body), string(r.Dialect)+"/sim-reasoner"
		dial := translator.Dial(source(r, to), target(to), &translate.Plan{Request: r})
		for _, s := range []catalog.Setting{{Off: true}, {Effort: "low"}, {Budget: 1024}} {
			if set, _ := dial.Set(s); !json.Valid(set.Body) || !bytes.Equal(body, original) {
				t.Errorf("set to %v: %s", s, set.Body)
			}
		}
	})
}

func TestFit_DropsThePartsThatGeminisGoSDKEmpties(t *testing.T) {
	runCases(t, []fitCase{{
		from: record.Gemini, to: "gemini/gemini-2.5-pro", edits: []string{"empty parts: dropped"},
		members: `"contents":[{"parts":[{"text":"hi"}]},{"role":"model","parts":[{"text":"yes"},{}]},{"parts":[{"text":"so"}]}]`,
		want:    map[string]string{"contents.1.parts": `[{"text":"yes"}]`},
	}})
}

func BenchmarkFit_LongPrompt(b *testing.B) {
	turn := `{"role":"user","content":"` + strings.Repeat(`some \"words\" here\n`, 250) + `"},{"role":"assistant","content":"ok"},`
	r := request(b, record.Messages, `"max_tokens":100,"messages":[`+strings.Repeat(turn, 40)+`{"role":"user","content":"hi"}]`)
	translator := translate.New(load(b, ""))
	b.SetBytes(int64(len(r.Body)))
	for b.Loop() {
		if _, err := translator.Fit(source(r, "chat/m"), target("chat/m")); err != nil {
			b.Fatal(err)
		}
	}
}
