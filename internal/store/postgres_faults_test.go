package store

import (
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/store/pg"
	"github.com/hourgate/hourgate/internal/testkit"
)

func testHangIsToldFromAWait(t *testing.T) {
	c, url := newCutter(t)
	s := openIn(t, url+"&connect_timeout=1&keepalives_idle=30&gssencmode=disable")
	must(s.writes.ExecContext(t.Context(), `SELECT pg_sleep(1.2)`))(t) // a server that is only busy is waited for

	addWaiting(t, s, "before", testQueue, monday)
	c.hangs.Store(true)
	_, err := s.AddJob(&Job{ID: "refused", Request: []byte("{}")}, 9, nil)
	if !pg.IsDown(err) || !strings.Contains(err.Error(), "does not answer") { // the statement's own limit has other words
		t.Errorf("got %v, want it down for its silence", err)
	}
	c.hangs.Store(false)
	for began := time.Now(); err != nil && time.Since(began) < retryFor; time.Sleep(50 * time.Millisecond) {
		_, err = s.AddJob(&Job{ID: "after", Request: []byte("{}")}, 9, nil)
	}
	if left := must(s.UnendedJobs(t.Context()))(t); left != 2 {
		t.Errorf("%d jobs are stored, want the 2 that were accepted", left)
	}
}

// After a switchover, the old primary may keep its sessions.
func testDemotedServerIsLeft(t *testing.T) {
	s := storeOf(t)
	must(s.writes.ExecContext(t.Context(), `SET default_transaction_read_only = on`))(t)
	if _, err := s.AddJob(&Job{ID: "refused", Request: []byte("{}")}, 9, nil); err == nil {
		t.Error("a session that can only read took a job")
	}
	addWaiting(t, s, "j", testQueue, monday)
}

// newRole returns the URL of a role with no rights, and a way to give it some.
func newRole(t *testing.T, name string) (url string, asOwner func(statement string)) {
	owner := storeOf(t)
	asOwner = func(statement string) { must(owner.writes.ExecContext(t.Context(), statement))(t) }
	asOwner(`CREATE ROLE ` + name + ` LOGIN PASSWORD '` + testkit.PostgresPassword + `'`)
	return "postgres://" + name + ":" + testkit.PostgresPassword + "@" + postgres.Addr + "/postgres?sslmode=disable&search_path=of_" + name, asOwner
}

func wantRefused(t *testing.T, url, words string) {
	t.Helper()
	if _, err := OpenToServe(t.Context(), url); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

func testRoleNeedsOnlyItsSchema(t *testing.T) {
	url, asOwner := newRole(t, "humble")
	wantRefused(t, url, "CREATE SCHEMA of_humble AUTHORIZATION")
	asOwner(`CREATE SCHEMA of_humble`)
	wantRefused(t, url, "permission denied for schema of_humble")
	asOwner(`ALTER SCHEMA of_humble OWNER TO humble`)
	addWaiting(t, openIn(t, url), "j", testQueue, monday)
}

func testBehindPgBouncer(t *testing.T) {
	direct, asOwner := newRole(t, "pooled")
	asOwner(`CREATE SCHEMA of_pooled AUTHORIZATION pooled`)
	behind := func(settings string) string {
		return strings.Replace(direct, postgres.Addr, postgres.StartPgBouncer(t, "pooled", settings), 1)
	}
	// This one drops the setting, and so would have the tables made in another schema.
	wantRefused(t, behind("ignore_startup_parameters = search_path,jit"), `ALTER ROLE "pooled" SET search_path = of_pooled`)

	asOwner(`ALTER ROLE pooled SET search_path = of_pooled`)
	url := behind("server_round_robin = 1")
	wantRefused(t, url, "add pgbouncer=true")
	url += "&pgbouncer=true"
	wantRefused(t, strings.Replace(url, testkit.PostgresPassword, "wrong", 1), "authentication failed")
	wantRefused(t, strings.Replace(url, "/postgres?", "/absent?", 1), "no such database")
	toured(t, url)
	wantSameReadout(t, readout(t, openIn(t, url)), readout(t, toured(t, t.TempDir())))
}
