package cli

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

var midnight = time.Date(2025, 3, 4, 0, 0, 0, 0, time.UTC)

func call(id string, at time.Time, provider, model string) *record.Record {
	return &record.Record{
		ID: id, At: at, Source: record.Live, Operation: record.Generate,
		Result: record.Result{Provider: provider, Model: model, Outcome: record.OK},
	}
}

// history is four calls, a to d, around midnight. They are not in order of time.
func history() []*record.Record {
	a := call("a", midnight.Add(-time.Hour), "local", "qwen")
	a.Route, a.Stream, a.Cache, a.CostUSD = "assistant", true, record.Warm, record.Some(0.0042)
	a.Timing = record.Timing{
		FirstByteMS: record.Some(200.0), FirstTokenMS: record.Some(400.0), FirstAnswerMS: record.Some(1500.0),
		TotalMS: record.Some(2000.0), Thinking: record.ShownThinking,
	}
	a.Usage = record.Usage{InputTokens: record.Some[int64](1200), OutputTokens: record.Some[int64](90)}
	a.Attempts = []record.Attempt{{Kind: record.First, Result: a.Result}}

	b := call("b", midnight, "local", "llama")
	b.Outcome = record.RateLimited
	c := call("c", midnight.Add(time.Hour), "router", "meta/llama")
	c.Source, c.Simulated = record.Probe, true
	c.Usage = record.Usage{OutputTokens: record.Some[int64](7), TokensEstimated: true}
	d := call("d", midnight.Add(2*time.Hour), "", "")
	d.Outcome, d.RequestedModel = record.Rejected, "nonesuch"
	return []*record.Record{c, a, d, b}
}

// fill adds records to the default store, and keeps it open as a server would.
func fill(t *testing.T, records ...*record.Record) {
	t.Helper()
	db, err := store.Open(t.Context(), config.DefaultData)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	check(t, db.Append(t.Context(), records))
}

// ids joins the ids of JSON Lines.
func ids(t *testing.T, lines string) (all string) {
	t.Helper()
	for line := range strings.Lines(lines) {
		equal(t, line+" is JSON", gjson.Valid(line), true)
		all += gjson.Get(line, "id").Str
	}
	return all
}

// csvColumn reads the cells under a heading.
func csvColumn(t *testing.T, text, name string) (cells []string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	check(t, err)
	for _, row := range rows[1:] {
		cells = append(cells, row[slices.Index(rows[0], name)])
	}
	return cells
}

func TestRequests_Table(t *testing.T) {
	enter(t, "")
	fill(t, history()...)
	equal(t, "table", "\n"+succeeds(t, "requests"), `
ID  AT (UTC)             TARGET                                 OUTCOME       FIRST TOKEN  FIRST ANSWER  TOTAL   IN     OUT  CACHE  COST
a   2025-03-03 23:00:00  local/qwen                             ok            400 ms       1.50 s        2.00 s  1,200  90   warm   $0.0042
b   2025-03-04 00:00:00  local/llama                            rate_limited  -            -             -       -      -    -      -
c   2025-03-04 01:00:00  router/meta/llama (probe) (simulated)  ok            -            -             -       -      ~7   -      -
d   2025-03-04 02:00:00  nonesuch                               rejected      -            -             -       -      -    -      -
`)
}

func TestRequests_TableShowsAFailover(t *testing.T) {
	enter(t, "")
	r := call("a", midnight, "backup", "m")
	r.Attempts = []record.Attempt{{Kind: record.First}, {Kind: record.Retry, Result: r.Result}}
	fill(t, r)
	contains(t, "table", succeeds(t, "requests"), "backup/m  ok (2 attempts)")
}

func TestRequests_Story(t *testing.T) {
	enter(t, "")
	fill(t, history()...)
	story := succeeds(t, "requests A --tz Asia/Tokyo")
	hasRows(t, story,
		"a, Tuesday 4 March 2025 at 08:00:00 JST",
		"First token 400 ms", "First answer 1.50 s", "Total 2.00 s", "Longest gap not measured")
	bar := func(from, length int) string { return strings.Repeat(" ", from) + strings.Repeat("█", length) + "\n" }
	contains(t, "timeline", story, "Timeline\n"+
		"  Waiting for first byte  200 ms  "+bar(0, 4)+
		"  Prefill                 200 ms  "+bar(4, 4)+
		"  Thinking                1.10 s  "+bar(8, 22)+
		"  Answer                  500 ms  "+bar(30, 10))

	contains(t, "a call with no times", succeeds(t, "requests c"), "simulated")
	equal(t, "as JSON", ids(t, succeeds(t, "requests b --json")), "b")
	equal(t, "as CSV", fmt.Sprint(csvColumn(t, succeeds(t, "requests b --csv"), "id")), "[b]")
	fails(t, "requests z", 2, `there is no record "z"`)
}

func TestRequests_Filters(t *testing.T) {
	enter(t, "")
	fill(t, append(history(), call("e", time.Now().Add(-time.Hour), "late", "late"))...)
	for flags, want := range map[string]string{
		"":                               "abcde",
		"--since 2025-03-04":             "bcde",
		"--until 2025-03-04":             "a",
		"--since 1d":                     "e",
		"--until 2h":                     "abcd",
		"--since 2025-03-04T06:30+05:30": "cde",
		"--since 2025/3/4 --until 2025-03-04T02:00":   "bc",
		"--until 2025-03-04 --tz Atlantic/Cape_Verde": "ab",
		"--route assistant":                           "a",
		"--provider local":                            "ab",
		"--provider local --model llama":              "b",
		"--model meta/llama":                          "c",
		"--source probe":                              "c",
		"--outcome RATE_LIMITED":                      "b",
		"--route nowhere":                             "",
		"--limit 2":                                   "de",
		"--limit 1 --provider local":                  "b",
		"--limit 9":                                   "abcde",
	} {
		equal(t, flags, ids(t, succeeds(t, "requests --json "+flags)), want)
		equal(t, flags+" as CSV", strings.Join(csvColumn(t, succeeds(t, "requests --csv "+flags), "id"), ""), want)
	}
}

func TestRequests_OnlyATableIsCutShort(t *testing.T) {
	enter(t, "")
	var all []*record.Record
	for i := range 300 {
		all = append(all, call(fmt.Sprint(i), midnight.Add(time.Duration(i)*time.Second), "local", "qwen"))
	}
	fill(t, all...)
	for flags, lines := range map[string]int{
		"--json": 300, "--csv": 301, "--limit 0": 301, "--limit 25": 26, "--until 2025-03-04T00:00:20": 21,
	} {
		equal(t, flags, strings.Count(succeeds(t, "requests "+flags), "\n"), lines)
	}
	stdout, stderr, status := run("requests")
	equal(t, "status", status, 0)
	equal(t, "lines", strings.Count(stdout, "\n"), 21)
	contains(t, "table", stdout, "\n280 ", "\n299 ")
	equal(t, "note", stderr, "These are the latest 20; use --limit for more.\n")
}

func TestRequests_NoMatchIsNoError(t *testing.T) {
	enter(t, "")
	fill(t, history()...)
	fails(t, "requests --route nowhere", 0, "No records match.")
	fails(t, "requests --model local/qwen", 0, "try --provider 'local' --model 'qwen'")
}

func TestRequests_NullIsNeverZero(t *testing.T) {
	enter(t, "")
	fill(t, history()...)
	equal(t, "JSON", gjson.Get(succeeds(t, "requests --json"), "..#.total_ms").Raw, "[2000,null,null,null]")
	equal(t, "CSV", strings.Join(csvColumn(t, succeeds(t, "requests --csv"), "total_ms"), ","), "2000,,,")
}

func TestRequests_BOMIsOnlyAPrefix(t *testing.T) {
	enter(t, "")
	fill(t, history()...)
	plain := succeeds(t, "requests --csv")
	equal(t, "starts with its heading", strings.HasPrefix(plain, "id,at,"), true)
	equal(t, "with --bom", succeeds(t, "requests --csv --bom"), "\ufeff"+plain)
}

func TestRequests_ClientsTextStaysText(t *testing.T) {
	const model = "=1+1,\"\x1b[2J\r\u202e\n"
	enter(t, "")
	r := call("a", midnight, "local", model)
	r.RequestedModel, r.Outcome, r.Error, r.Tags = model, record.UpstreamError, model, map[string]string{model: model}
	r.Attempts = []record.Attempt{{Kind: record.First, Result: r.Result}}
	fill(t, r)
	for _, line := range []string{"requests", "requests a"} {
		text := succeeds(t, line)
		contains(t, line, text, `local/=1+1,"�[2J���`)
		equal(t, line+" can steer a terminal", strings.ContainsAny(text, "\x1b\r\u202e"), false)
	}
	equal(t, "JSON", gjson.Get(succeeds(t, "requests --json"), "model").Str, model)
	equal(t, "CSV", csvColumn(t, succeeds(t, "requests --csv"), "model")[0], "'"+model)
}

func TestRequests_WideAndLongNamesKeepTheColumns(t *testing.T) {
	enter(t, "")
	long := call("b", midnight.Add(time.Second), "p", strings.Repeat("x", 200))
	long.Simulated = true
	fill(t, call("a", midnight, "p", "通义千问"), long)
	contains(t, "table", succeeds(t, "requests"),
		"  p/"+strings.Repeat("x", 57)+"… (simulated)  ok", // 72 places
		"  p/通义千问"+strings.Repeat(" ", 72-10)+"  ok")
}

func TestRequests_TakesStoreAndZoneFromTheConfig(t *testing.T) {
	enter(t, "")
	fill(t, history()...)
	check(t, os.Mkdir("etc", 0o700))
	// A reader does not need the server's secrets.
	write(t, "etc/prod.yaml", "data: ../hourgate-data\ntimezone: Asia/Kathmandu\nadmin_token: ${NEVER_SET_BY_ANYONE}")
	contains(t, "table", succeeds(t, "requests -c etc/prod.yaml"), "AT (Asia/Kathmandu)", "2025-03-04 04:45:00")
	contains(t, "with --tz", succeeds(t, "requests -c etc/prod.yaml --tz utc"), "AT (UTC)", "2025-03-03 23:00:00")
	fails(t, "requests -c etc/prod.yaml --data elsewhere", 2, "there is no store in elsewhere")
}

func TestRequests_BadFlags(t *testing.T) {
	enter(t, "")
	fill(t, history()...)
	for flags, message := range map[string]string{
		"a b":                   `unexpected argument "b"`,
		"--json --csv":          "choose one of --json and --csv",
		"--bom":                 "--bom goes with --csv",
		"--limit -1":            "--limit must not be negative",
		"--limit ten":           `"ten" for "--limit"`,
		"--since 14":            `--since "14": want a time ago such as 14d`,
		"--until 03/04/2025":    `--until "03/04/2025": want`,
		"--since 1d --until 2d": "the range is empty",
		"--tz new_york":         "America/New_York",
		"--source cron":         "choose from live probe",
		"--outcome 429":         "rate_limited",
	} {
		fails(t, "requests "+flags, 2, message)
	}
}

func TestRequests_MissingOrDamagedStore(t *testing.T) {
	enter(t, "")
	fails(t, "requests", 2, "there is no store in hourgate-data", "--data")
	check(t, os.Mkdir(config.DefaultData, 0o700)) // so looking made nothing

	write(t, filepath.Join(config.DefaultData, "hourgate.db"), strings.Repeat("not a database ", 100))
	fails(t, "requests", 3, "hourgate.db")
}
