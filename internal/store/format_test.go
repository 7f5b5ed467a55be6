package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// fixture returns a data directory with the store that a file of testdata spells out.
func fixture(t *testing.T, name string) (dir string) {
	dir = t.TempDir()
	db := must(connect(filepath.Join(dir, fileName), 1, "_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)"))(t)
	must(db.ExecContext(t.Context(), string(must(os.ReadFile("testdata/"+name))(t))))(t)
	check(t, db.Close())
	return dir
}

func openFormat1(t *testing.T) *Store { return openIn(t, fixture(t, "format1.sql")) }

func describe(t *rollup.Totals) string {
	return fmt.Sprintf("%d calls, %d ok, %d overloaded, %d/%d good, %v, $%v, %d unpriced", t.Count(),
		t.Outcome(record.OK), t.Outcome(record.Overloaded), t.Good(), t.Judged(), t.Tokens(), t.CostUSD(), t.Unpriced())
}

func TestFormat1_IsRead(t *testing.T) {
	s := openFormat1(t)
	check(t, s.Maintain(t.Context(), monday, usualRetention))

	var got []string
	for _, kind := range []rollup.Kind{rollup.Attempts, rollup.Requests} {
		for _, row := range collect(t, s.Rollups(t.Context(), kind, Filter{})) {
			figures := []string{describe(&row.Totals)}
			for _, m := range []record.Metric{record.FirstToken, record.FirstAnswer, record.Total, record.MaxGap, record.TokensPerS} {
				if v, ok := row.Quantile(m, 0.5); ok {
					figures = append(figures, fmt.Sprintf("%s=%.0f", m, v))
				}
			}
			got = append(got, fmt.Sprint(row.Key), strings.Join(figures, " "))
		}
	}
	for _, d := range []rollup.Dimension{rollup.ByKey, rollup.ByTag, rollup.ByFingerprint, rollup.ByPrefix} {
		for _, c := range collect(t, s.Counters(t.Context(), d, time.Time{}, time.Time{})) {
			got = append(got, fmt.Sprint(c.CounterKey), describe(&c.Totals))
		}
	}
	const (
		quarter = "{2026-03-02 00:00:00 +0000 UTC "
		attempt = "1 calls, 1 ok, 0 overloaded, 0/0 good, {1000 900 90 40 7}, $0.00125, 0 unpriced"
		request = "1 calls, 1 ok, 0 overloaded, 1/1 good, {1000 900 90 40 7}, $0.00125, 0 unpriced"
	)
	want := []string{
		quarter + "live true chat assistant acme large  true us  }",
		"1 calls, 0 ok, 1 overloaded, 0/0 good, {0 0 0 0 0}, $0, 0 unpriced",
		quarter + "live true chat assistant beta 模型 warm true eu low shown}",
		attempt + " first_token=399 first_answer=907 total=3985 max_gap=0 tokens_per_s=60",
		quarter + "live true chat assistant beta 模型 warm true   }",
		request + " first_token=646 first_answer=1153 total=4231 max_gap=0 tokens_per_s=60",
		quarter + "import false embeddings  acme small  false   }",
		"1 calls, 1 ok, 0 overloaded, 0/0 good, {0 0 0 0 0}, $0, 1 unpriced total=30",
		quarter + "live true key  web   }", request,
		quarter + "live true tag team search   }", request,
		quarter + "live true fingerprint  fp_1 beta 模型 }", attempt,
		quarter + "live true prefix  9f86 beta 模型 warm}", request,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// texts returns the one column of query.
func texts(t *testing.T, s *Store, query string) (all []string) {
	rows := must(s.reads.QueryContext(t.Context(), query))(t)
	defer rows.Close()
	for rows.Next() {
		var text string
		check(t, rows.Scan(&text))
		all = append(all, text)
	}
	check(t, rows.Err())
	return all
}

// The records of the old store are read and appended to a new one, which must
// then hold the same.
func TestFormat1_IsWritten(t *testing.T) {
	old := openFormat1(t)
	s := storeOf(t, collect(t, old.Records(t.Context(), RecordQuery{}))...)

	for _, query := range []string{
		`SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL AND name <> 'migrations' ORDER BY name`,
		`SELECT json_array(id, at, imported, source, simulated, operation, route, provider, model, region, cache, outcome, typeof(record))
			FROM records ORDER BY seq`,
		`SELECT json_array(kind, quarter, imported, hex(data)) FROM rollups ORDER BY kind, imported`,
	} {
		if diff := cmp.Diff(texts(t, old, query), texts(t, s, query)); diff != "" {
			t.Error(diff)
		}
	}

	// A record may gain fields, but none may be lost, renamed or changed.
	const fields = `SELECT json_array(records.id, fullkey, atom) FROM records, json_tree(record)`
	written := texts(t, s, fields)
	for _, field := range texts(t, old, fields) {
		if !slices.Contains(written, field) {
			t.Errorf("%s was not kept", field)
		}
	}
}

func TestManual_QueriesRun(t *testing.T) {
	s := storeOf(t, newMaker(1).calls(10, monday, time.Hour)...)
	blocks := strings.Split(string(must(os.ReadFile("../../docs/storage.md"))(t)), "```sql\n")[1:]
	if len(blocks) == 0 {
		t.Fatal("the manual has no query")
	}
	for _, block := range blocks {
		query, _, _ := strings.Cut(block, ";\n```")
		if number(t, s, "SELECT count(*) FROM ("+query+")") == 0 {
			t.Errorf("no rows from %s", query)
		}
	}
}

func TestFormat6_OpensWhole(t *testing.T) {
	wantSameReadout(t, readout(t, openIn(t, fixture(t, "format6.sql"))), readout(t, toured(t, t.TempDir())))
}

func TestFormat7_OpensWhole(t *testing.T) { wantFormat7(t, openIn(t, fixture(t, "format7.sql"))) }

func testClickHouseFormat1OpensWhole(t *testing.T) {
	where := fixture(t, "format7.sql") + andRecords + newRecords()
	engine, database := engineOf(t, where)
	for line := range strings.Lines(string(must(os.ReadFile("testdata/clickhouse1.sql"))(t))) {
		if statement, ok := strings.CutSuffix(strings.TrimSpace(line), ";"); ok {
			check(t, engine.Exec(t.Context(), strings.ReplaceAll(statement, "$", database)))
		}
	}
	wantFormat7(t, openIn(t, where))
}

// wantFormat7 checks that s has all that format7.sql has, and goes on from there.
func wantFormat7(t *testing.T, s *Store) {
	wantSameReadout(t, readout(t, s), readout(t, toured(t, t.TempDir())))
	if added := must(s.AppendNew(t.Context(), collect(t, s.Records(t.Context(), RecordQuery{}))))(t); added != 0 {
		t.Errorf("%d of its records were taken for new", added)
	}
	check(t, s.Maintain(t.Context(), monday, Retention{}))
	must(s.Record(t.Context(), "waiting"))(t)
	wantCalls(t, s, 6)
	if known := texts(t, s, `SELECT id FROM outbox WHERE record = '' ORDER BY id`); !slices.Equal(known, []string{"sent", "waiting"}) {
		t.Errorf("the outbox remembers %q", known)
	}
}
