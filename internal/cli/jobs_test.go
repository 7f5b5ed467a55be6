package cli

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/app"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/testkit/memnet"
)

// jobsConfig has secrets that are not set, as a user's shell does.
const jobsConfig = localConfig + `
keys: {web: {secret: "${UNSET}"}}
webhooks: {ops: {url: "${UNSET}", secret: "${UNSET}"}, unsigned: {url: "${UNSET}"}}
jobs: {poll: 100ms}
`

func echoes(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, `{"model":"m","messages":[{"role":"user","content":"Reply exactly: n%d"}]}`+"\n", i)
	}
	return text.String()
}

// submitted returns the set of a submit that must succeed.
func submitted(t *testing.T, args string) gjson.Result {
	t.Helper()
	stdout, stderr, status := run("jobs submit --json " + args)
	if status != 0 {
		t.Fatalf("%s: got status %d: %s", args, status, stderr)
	}
	return gjson.Parse(stdout)
}

func TestJobs_SubmitListGetAndCancelWithNoServer(t *testing.T) {
	enter(t, jobsConfig)
	write(t, "in.jsonl", echoes(2)+`{"custom_id":"x\u202e","body":{"model":"\u202em","messages":[]}}`)
	stdout, stderr, status := run("jobs submit in.jsonl --due 6h --key web --webhook ops --tags team=a")
	set := strings.TrimSpace(stdout)
	equal(t, "status", status, 0)
	contains(t, "submit", stderr, "Stored 3 jobs", "due by", "No server seems to be running", "hourgate jobs results "+set)

	if list := succeeds(t, "jobs list --key web --status waiting --set "+set); strings.Count(list, "waiting") != 3 || strings.ContainsAny(list, "\u202e") {
		t.Errorf("got the list %q", list)
	}
	second := gjson.Get(succeeds(t, "jobs list --json --limit 2"), "..1")
	equal(t, "custom_id", second.Get("custom_id").Str, "line-2")
	id := second.Get("id").Str
	hasRows(t, succeeds(t, "jobs get "+id), "Status waiting", "Key web", "Set "+set)
	_, _, status = run("jobs get --wait 1ms " + id)
	equal(t, "status of a wait that ran out", status, exitNotHeld)

	fails(t, "jobs cancel "+set+" nothing", exitBadInput, `no job or set "nothing"`)
	equal(t, "cancel", succeeds(t, "jobs cancel "+id), id+" is cancelled.\n")
	hasRows(t, succeeds(t, "jobs get "+set), "Has 3 jobs: 0 done, 0 failed, 1 cancelled, 2 to go")
	contains(t, "cancel", succeeds(t, "jobs cancel "+set), "3 cancelled, 0 to go")
	contains(t, "sets", succeeds(t, "jobs list --sets --status cancelled"), set)
	equal(t, "running sets", succeeds(t, "jobs list --sets --status running --json"), "")
	equal(t, "results", gjson.Get(succeeds(t, "jobs results "+set), "..#.custom_id|0").Str, "line-1")
}

func TestJobs_ShowEventTimeAndCommitStamp(t *testing.T) {
	enter(t, jobsConfig)
	write(t, "in.jsonl", `{"event_time":"2026-03-08T14:30:00Z","body":{"model":"m","messages":[]}}`+"\n"+echoes(1))
	submitted(t, "in.jsonl --timezone Asia/Tokyo")
	list := succeeds(t, "jobs list --json")
	first, second := gjson.Get(list, "..1"), gjson.Get(list, "..0")
	equal(t, "event times", first.Get("event_time").Str+" "+second.Get("event_time").Raw, "2026-03-08T14:30:00Z null")
	equal(t, "the stamps rise", first.Get("commit_stamp").Str < second.Get("commit_stamp").Str, true)
	contains(t, "get", succeeds(t, "jobs get "+first.Get("id").Str), "Event time", first.Get("commit_stamp").Str)
	_, stderr, status := run("jobs submit in.jsonl --timezone Mars")
	equal(t, "status", status, 2)
	contains(t, "a wrong zone", stderr, "timezone: want an IANA")
}

func TestJobsSubmit_StoresNothingOfBadInput(t *testing.T) {
	enter(t, jobsConfig)
	write(t, "good", echoes(1))
	write(t, "bad", echoes(1)+`{"due":"never","body":{"model":"m","messages":[]}}`+"\n"+echoes(1)+"{")
	for args, message := range map[string]string{
		"bad": "line 2: write the due time", "./bad": "line 4: the object", "absent": "absent", ".": "is a directory", "": "name a file",
		"good --due 2001-01-01T00:00:00Z": "has passed", "good --lane slow": "the lane is", "good --key wbe": "choose from web",
		"good --webhook unsigned": "needs a secret", "good --tags x": "name=value", "good -o good": "would replace", "good -o no/out": "write no/out",
	} {
		fails(t, "jobs submit "+args, exitBadInput, message)
	}
	fails(t, "jobs list", exitBadInput, "no store")
}

func TestJobsSubmit_FinishesASetThatWasCutOff(t *testing.T) {
	enter(t, "jobs: {max_waiting: 1000}")
	write(t, "in", echoes(1001))
	fails(t, "jobs submit in", exitFailure, "nothing was stored", "max_waiting is 1000")

	// A trigger stands in for a disk that fills after the first commit.
	write(t, config.DefaultFile, "")
	alterStore(t, `CREATE TRIGGER stop BEFORE INSERT ON jobs WHEN NEW.custom_id = 'line-1001' BEGIN SELECT RAISE(ABORT, 'no room'); END`)
	_, stderr, status := run("jobs submit in --due 6h")
	equal(t, "status", status, exitFailure)
	contains(t, "submit", stderr, "1,000 of 1,001 jobs are stored", "hourgate jobs cancel set_")
	contains(t, "sets", succeeds(t, "jobs list --sets"), "incomplete")
	alterStore(t, `DROP TRIGGER stop`)

	key := " --idempotency-key " + regexp.MustCompile(`--idempotency-key '(.*)'`).FindStringSubmatch(stderr)[1]
	write(t, "other", echoes(1002))
	fails(t, "jobs submit other"+key, exitBadInput, "made from other jobs")
	set := submitted(t, "in --due 1h"+key)
	equal(t, "a retry", submitted(t, "in"+key).Raw, set.Raw)
	all := succeeds(t, "jobs list --json")
	equal(t, "jobs", strings.Count(all, "\n"), 1001)
	equal(t, "jobs with the first due time", strings.Count(all, `"due":`+set.Get("due").Raw), 1001)
}

func alterStore(t *testing.T, statement string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(config.DefaultData, "*.db"))
	db, err := sql.Open("sqlite", files[0])
	check(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), statement)
	check(t, err)
}

func TestJobsSubmit_WaitsForAServerToAnswer(t *testing.T) {
	provider := httptest.NewServer(sim.New(sim.Config{Speed: 1000}))
	defer provider.Close()
	enter(t, "jobs: {poll: 100ms}\nproviders: {local: {base_url: '"+provider.URL+"'}}")
	cfg, err := config.Load(config.Options{Env: os.LookupEnv})
	check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ready, ended := make(chan struct{}), make(chan error)
	go func() {
		ended <- app.Run(ctx, cfg, app.Options{Listener: memnet.Listen(), Log: slog.New(slog.DiscardHandler), Ready: func() { close(ready) }})
	}()
	defer func() { stop(); check(t, <-ended) }()
	<-ready

	write(t, "in", echoes(3))
	equal(t, "done", submitted(t, "in -o out").Get("done").Int(), 3)
	out, err := os.ReadFile("out")
	check(t, err)
	equal(t, "answers", gjson.GetBytes(out, "..#.response.choices.0.message.content").Raw, `["n0","n1","n2"]`)

	write(t, "in", echoes(1)+`{"url":"/v1/chat/completions","body":{"model":"m"}}`)
	stdout, stderr, status := run("jobs submit in -o -")
	equal(t, "status", status, exitNotHeld)
	equal(t, "statuses", gjson.Get(stdout, "..#.status").Raw, `["done","failed"]`)
	contains(t, "submit", stderr, "1 of 2 jobs got no answer")
}

func TestJobsSubmit_TakesVendorsBatchFiles(t *testing.T) {
	enterWithData(t, "exports")
	for _, name := range []string{"openai-input.jsonl", "anthropic-input.json"} {
		equal(t, name, submitted(t, "real/batch/"+name).Get("total").Int(), 1)
	}
}

func TestCheck_ReadsTheFilesOfSchedules(t *testing.T) {
	enter(t, localConfig+"schedules: {digest: {file: in, ready_by: '12:00', window: 6h}}")
	_, stderr, status := run("check")
	equal(t, "status", status, 0)
	contains(t, "check", stderr, `schedule "digest" has no file yet`)
	write(t, "in", echoes(2))
	contains(t, "check", strings.Join(strings.Fields(succeeds(t, "check")), " "), "digest in 2 ", "06:00 UTC", "12:00 UTC")
	submitted(t, "in")
	contains(t, "schedules", succeeds(t, "jobs schedules"), "upcoming")
	write(t, "in", echoes(2)+"x")
	fails(t, "check", exitBadInput, "schedules.digest: in: line 3")
	equal(t, "what a supervisor asks before a start", succeeds(t, "check --config-only"), "")
	write(t, "hourgate.yaml", "listn: x")
	fails(t, "check --config-only", exitBadInput, "listen")
}
