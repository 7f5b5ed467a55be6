package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func TestAdvise_GivesTheSameFromAFileAndFromTheStore(t *testing.T) {
	enter(t, "providers: {east: {base_url: \"${UNSET}\", batch: true}}\n")
	rows := []string{"time,provider,model,total_ms,cost_usd"}
	for i := range 240 {
		at := time.Date(2026, 3, 2+i/60, 2, i%60, 1, 0, time.UTC)
		rows = append(rows, fmt.Sprintf("%s,east,m,%d,0.05", at.Format(time.RFC3339), 900+i))
	}
	write(t, "calls.csv", strings.Join(rows, "\n"))
	contains(t, "the text", succeeds(t, "advise calls.csv --tz UTC"), "1. Send 240 calls of east/m in batches", "on 4 days, most often at 02:00",
		"$5.40 to $6.00 off a cost of $12.00 (45% to 50%)", "Hourgate-Due: 24h", "--all says why")
	contains(t, "--all", succeeds(t, "advise calls.csv --all"), "east/m has no SLO.")
	fromFile := gjson.Get(succeeds(t, "advise calls.csv --json"), "advice")
	equal(t, "the item", fromFile.Get("0.[kind,saving.unit,saving.low,saving.high,paste_in]").Raw, `["defer","usd",5.4,6,"headers"]`)
	succeeds(t, "import calls.csv")
	equal(t, "from the store", gjson.Get(succeeds(t, "advise --json"), "advice").Raw, fromFile.Raw)
	equal(t, "with too few calls", gjson.Get(succeeds(t, "advise --json --since 2026-03-05"), "advice").Raw, "[]")
}

func TestAdvise_OnRealProbes(t *testing.T) {
	enterWithData(t, "latency/nimstats")
	out := succeeds(t, "advise --json --tz UTC real/nim-2026-04_to_06.csv real/nim-2026-07_to_08.csv")
	of := func(kind string) string { return gjson.Get(out, `advice.#(kind=="`+kind+`")#.subject`).Raw }
	// Its calls are one short prompt, with no price, so only these two kinds can be sound.
	equal(t, "other kinds", gjson.Get(out, `advice.#(kind!="backup")#|#(kind!="dead_target")#|#`).Int(), 0)
	contains(t, "the dead", of("dead_target"), "moonshotai/kimi-k2.6", "llama-3.3-nemotron-super-49b")
	contains(t, "those to back up", of("backup"), "openai/gpt-oss-120b", "google/gemma-4-31b-it")
	for _, unfit := range []string{"kimi", "step-3.7", "nemotron-super", "deepseek-v4-pro", "mistral", "qwen"} {
		if backups := gjson.Get(out, `advice.#(kind=="backup")#.change`).Raw; strings.Contains(backups, unfit) {
			t.Errorf("%s no longer answers, yet it is in %s", unfit, backups)
		}
	}
	// While it was in service, this one was three times as slow at 10:00 as at 22:00.
	earlier := succeeds(t, "advise --tz UTC --until 2026-08-01 --model deepseek-ai/deepseek-v4-pro real/nim-2026-04_to_06.csv real/nim-2026-07_to_08.csv")
	contains(t, "the advice", earlier, "1. Back deepseek-ai/deepseek-v4-pro up with", "days that agree")
}
