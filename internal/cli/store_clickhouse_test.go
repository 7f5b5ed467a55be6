package cli

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/testkit"
)

func TestStore_ClickHouseGivesTheSameResults(t *testing.T) {
	server := testkit.StartClickHouse(t)
	const routes = "providers: {sim: {base_url: 'http://127.0.0.1:9'}}\nroutes: {chat: {targets: [sim/tides], slo: {target: 95%, first_answer: 2s}}}\n"
	enter(t, "")
	from := time.Date(2020, 3, 2, 0, 0, 0, 0, time.UTC)
	traffic := sim.Traffic{Route: "chat", Provider: "sim", Model: "tides", PerHour: 12}
	calls := slices.Collect(sim.History(sim.DefaultConfig(), traffic, from, from.AddDate(0, 0, 15)))
	for i, r := range calls {
		r.Simulated = false // or reports would keep them apart from the imports
		r.Key, r.Tags, r.Good = []string{"web", "app"}[i%2], map[string]string{"team": "it's"}, record.Some(i%9 > 0)
	}
	const march = " --json --since 2020-03-01 --until 2020-04-01"
	lines := []string{
		"requests" + march, "requests --limit 3" + march, "report" + march, "explain" + march, "explain --json " + calls[99].ID, "slo" + march,
		"usage" + march, "usage --tag team" + march, "cache" + march, "capacity" + march,
	}
	add := func(calls []*record.Record) {
		cfg, err := config.Load(config.Options{Env: os.LookupEnv, StoreOnly: true})
		check(t, err)
		db, err := store.Open(t.Context(), cfg.StoreAt())
		check(t, err)
		check(t, db.Append(t.Context(), calls))
		check(t, db.Close())
	}
	fill := func(settings string) {
		write(t, config.DefaultFile, routes+settings)
		add(calls)
		importSome(t)
	}
	result := func(line string) string {
		stdout, stderr, status := run(line)
		if status != 0 {
			t.Errorf("%s: got status %d and %q", line, status, stderr)
		}
		return stdout + stderr
	}
	fill("")
	var want []string
	for _, line := range lines {
		want = append(want, result(line))
	}
	same := func(how string) {
		for i, line := range lines {
			equal(t, line+", "+how, result(line), want[i])
		}
	}

	const apart = "store: {records: '${RECORDS_URL}'}\n"
	t.Setenv("RECORDS_URL", server.NewURL())
	write(t, config.DefaultFile, routes+apart)
	fails(t, "requests", exitFailure, "no tables yet")
	_, stderr, _ := run("requests")
	contains(t, "before the copy", stderr, store.LeftBehindAdvice)
	succeeds(t, "store copy")
	fails(t, "store copy", exitBadInput, "not empty")
	same("once copied")

	// One who starts on ClickHouse without a copy is told, and the manual's way out loses nothing.
	t.Setenv("RECORDS_URL", server.NewURL())
	late := *calls[0]
	late.ID, late.At = "0171d000-0000-7000-8000-000000000001", from.AddDate(0, 2, 0)
	add([]*record.Record{&late})
	for _, line := range []string{"requests", "report" + march} {
		_, stderr, _ := run(line)
		contains(t, line, stderr, store.LeftBehindAdvice)
	}
	since, _, _ := run("requests --json")
	write(t, "since.jsonl", since)
	t.Setenv("RECORDS_URL", server.NewURL())
	succeeds(t, "store copy")
	result("import since.jsonl")
	result("requests " + late.ID)
	equal(t, "the earlier calls", result(lines[0]), want[0])

	check(t, os.RemoveAll(config.DefaultData))
	t.Setenv("RECORDS_URL", server.NewURL())
	fill(apart)
	contains(t, "a second import", succeeds(t, "import calls.jsonl --json"), `"already_there":200`)
	same("written directly")

	contains(t, "backup", succeeds(t, "store backup b.db"), "It has no records or rollups", "clickhouse://"+server.Addr)
	hasRows(t, succeeds(t, "store prune --imports --dry-run"), "imported records 200")
	server.Crash()
	fails(t, "requests", exitFailure, server.Addr)
	result("jobs list")
	for _, line := range []string{"requests", "import calls.jsonl", "store backup c.db", "store prune", "store copy --to all", "check --json"} {
		if stdout, stderr, _ := run(line); strings.Contains(stdout+stderr, testkit.ClickHousePassword) {
			t.Errorf("%s shows the password: %s%s", line, stdout, stderr)
		}
	}
	t.Setenv("RECORDS_URL", "")
	fails(t, "requests", exitBadInput, "store.records: want a URL")
}
