package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/record"
)

const explainWeeks = " --before 2025-03-04..2025-03-11 --after 2025-03-11..2025-03-18"

// longerThinking is two weeks of calls, four an hour. In the second they think for 800 tokens more.
func longerThinking(model string) (all []*record.Record) {
	for i := range 14 * 96 {
		r := call(fmt.Sprint("call-", i), midnight.Add(time.Duration(i)*15*time.Minute), "local", model)
		thinking, answer := int64(400+800*(i/(7*96))+i%21), int64(100+i%7)
		wait := 500 + float64(i%12)
		r.Stream, r.Simulated, r.Timing = true, true, record.Timing{
			FirstTokenMS: record.Some(wait), FirstAnswerMS: record.Some(wait + 10*float64(thinking)),
			TotalMS: record.Some(wait + 10*float64(thinking+answer)), Thinking: record.ShownThinking,
		}
		r.Usage = record.Usage{InputTokens: record.Some[int64](900), OutputTokens: record.Some(thinking + answer), ThinkingTokens: record.Some(thinking)}
		r.Attempts = []record.Attempt{{Kind: record.First, Result: r.Result}}
		all = append(all, r)
	}
	return all
}

func TestExplain_Periods(t *testing.T) {
	enter(t, "")
	fill(t, longerThinking("qwen")...)
	text := succeeds(t, "explain --tz UTC"+explainWeeks)
	contains(t, "text", text, "The mean total time rose from 5.64 s to 13.6 s (by 142%).", "simulated")
	hasRows(t, text,
		"PERIOD (UTC) CALLS FAILED MEAN P50 P95",
		"Before 2025-03-04 to 2025-03-11 672 0% 5.64 s 5.64 s 5.75 s",
		"thinking_length 100% +8.00 s Thinking grew from 410 to 1,210 tokens a call.")
	contains(t, "with no periods", succeeds(t, "explain"), "the last 7 days of the data", "thinking_length")
	contains(t, "first token", succeeds(t, "explain --metric FIRST_TOKEN"+explainWeeks), "No change beyond noise")
	contains(t, "an empty period", succeeds(t, "explain --before 2024-03-04..2024-03-11 --after 2025-03-11.."), "has no calls", "run from 2025-03-04")
}

func TestExplain_FilesAgreeWithTheStore(t *testing.T) {
	enter(t, "")
	fill(t, longerThinking("qwen")...)
	want := gjson.Get(succeeds(t, "explain --json"+explainWeeks), "causes")
	equal(t, "first cause", want.Get("0.[cause,share,ms]").Raw, `["thinking_length",1,8000]`)
	write(t, "calls.csv", succeeds(t, "requests --csv"))
	write(t, "calls.jsonl", succeeds(t, "requests --json"))
	for _, file := range []string{"calls.csv", "calls.jsonl"} {
		equal(t, file, gjson.Get(succeeds(t, "explain --json --data none "+file+explainWeeks), "causes").Raw, want.Raw)
	}
}

func TestExplain_BadInput(t *testing.T) {
	enter(t, "")
	const id = "019cb3a4-6f10-7c2e-9b1d-52a8e0c4f7d3"
	fails(t, "explain calls.csv", 2, "calls.csv", "no such file")
	fails(t, "explain "+id, 2, "there is no store")
	fill(t, history()...)
	for flags, message := range map[string]string{
		"calls.csv":                       "no such file",
		"a b":                             "no such file",
		id:                                "there is no record",
		"a --after 1d..":                  "do not go with the ID of a call",
		"a --tz mars":                     `--tz "mars"`,
		"--before 2025-03-04":             `--before "2025-03-04": want a start and an end`,
		"--after 1d..2d":                  `--after "1d..2d": the period is empty`,
		"--after 09:00..11:00":            "use `hourgate report`",
		"--before 14d..6d --after 7d..":   "the periods overlap",
		"--before 14d..7d --after soon..": `"soon": want a time ago`,
		"--metric p95":                    "choose from first_token",
	} {
		fails(t, "explain "+flags, 2, message)
	}
}

func TestExplain_OneCall(t *testing.T) {
	enter(t, "")
	fill(t, longerThinking("qwen")...)
	const first = "call-672" // to think for longer
	for _, command := range []string{"explain", "requests"} {
		text := strings.Join(strings.Fields(succeeds(t, command+" --tz Asia/Tokyo "+first)), " ")
		contains(t, command, text, "chiefly through the length of thinking", "On a Tuesday at 09:00", "slower than 100% of",
			"Thinking came to 1,200 tokens, against 410 in a typical call.", "Timeline", "simulated")
	}
	equal(t, "as JSON", gjson.Get(succeeds(t, "explain --json "+first), "[id,causes.0.cause,hour.attempts]").Raw, `["call-672","thinking_length",4]`)
	equal(t, "the bare record", succeeds(t, "requests --json "+first), succeeds(t, "requests --json --since 2025-03-11T00:00Z --until 2025-03-11T00:01Z"))

	write(t, first, "at,total_ms\n2025-03-04T00:00:00Z,100\n")
	stdout, _, _ := run("explain --json " + first)
	equal(t, "a file with the name of a call is a file", gjson.Get(stdout, "verdict").Str, "too_little_data")
}

func TestExplain_NamesStayText(t *testing.T) {
	enter(t, "")
	all := longerThinking("\x1b[2J\u202e")
	all[0].Model = "other"
	fill(t, all...)
	contains(t, "text", succeeds(t, "explain"+explainWeeks), "at local/�[2J�.")
}
