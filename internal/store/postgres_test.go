package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/testkit"
)

var onlyPostgres = []func(*testing.T){
	testSameAsSQLite, testReplicasStartTogether, testNewerIsRefusedUntouched, testErrorsHoldNoPassword,
	testLongNamesFitIndexes, testLostCommitIsSettled, testHangIsToldFromAWait, testDemotedServerIsLeft,
	testRoleNeedsOnlyItsSchema, testBehindPgBouncer, testRestart,
}

func TestMigrations_KeepTheirFormForPostgres(t *testing.T) {
	if got := fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(strings.Fields(forPostgres(strings.Join(scripts()[:6], ""))), " ")))); got != "41702a3a506e" {
		t.Errorf("the released schema is now %s; put the change in a new migration", got)
	}
}

func testSameAsSQLite(t *testing.T) {
	var readouts []map[string]string
	for _, where := range []string{t.TempDir(), place(t)} {
		s := toured(t, where)
		check(t, s.Append(t.Context(), newMaker(2).calls(3000, monday, 2*day))) // several pages of rollups
		all := readout(t, s)
		all["series"] = fmt.Sprint(must(s.Series(t.Context(), time.Time{}, time.Time{}))(t))
		must(s.Sample(t.Context(), Filter{}, 1000, func(r *record.Record, weight float64) { all["sampled "+r.ID] = fmt.Sprint(weight) }))(t)
		readouts = append(readouts, all)
	}
	wantSameReadout(t, readouts[1], readouts[0])
}

func testReplicasStartTogether(t *testing.T) {
	where := place(t)
	if _, err := OpenReadOnly(t.Context(), whole(where)); !errors.Is(err, ErrNoStore) {
		t.Errorf("got %v, want %v", err, ErrNoStore)
	}
	var starting sync.WaitGroup
	for i := range uint64(6) {
		starting.Go(func() {
			s, err := Open(t.Context(), whole(where))
			if err == nil {
				err = errors.Join(s.Append(t.Context(), newMaker(i).calls(5, monday, time.Hour)), s.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	wantCalls(t, openIn(t, where), 30)
}

func testNewerIsRefusedUntouched(t *testing.T) {
	where := place(t)
	s := openIn(t, where)
	must(s.writes.ExecContext(t.Context(), `INSERT INTO migrations (version_id, is_applied) VALUES (?, 1)`, latestVersion+1))(t)
	const state = `SELECT (SELECT count(*) FROM migrations) + (SELECT count(*) FROM commits) + (SELECT count(*) FROM pg_class)`
	before := number(t, s, state)
	for _, open := range []func(context.Context, string) (*Store, error){Open[string], OpenReadOnly[string], OpenToServe[string]} {
		if _, err := open(t.Context(), where); !errors.Is(err, ErrNewer) || number(t, s, state) != before {
			t.Errorf("got %v, want %v and no change", err, ErrNewer)
		}
	}
}

func testErrorsHoldNoPassword(t *testing.T) {
	const secret = testkit.PostgresPassword
	for _, c := range []struct{ old, new, want string }{
		{secret, secret + "2", "password authentication failed"},
		{"/postgres?", "/absent?", `database "absent" does not exist`},
		{"disable", "sometimes", "settings that libpq knows"},
		{"disable", "verify-full&sslrootcert=absent.pem", "absent.pem"},
		{"search_path=", "search_path=a,", "one schema"},
		{"search_path=", "options=-csearch_path%3D", "search_path=NAME"},
		{"disable", "disable&pgbouncer=perhaps", "true or false"},
		{secret, "%zz" + secret, "percent-encoded"},
	} {
		_, err := OpenToServe(t.Context(), strings.Replace(place(t), c.old, c.new, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q and no password", err, c.want)
		}
	}
}

// An entry of an index may have 2.7 KB.
func testLongNamesFitIndexes(t *testing.T) {
	s, m := storeOf(t), newMaker(1)
	noise := func(n int) string { // which neither compresses nor is UTF-8
		b := make([]byte, n)
		for i := range b {
			b[i] = byte(128 + m.IntN(128))
		}
		return string(b)
	}
	j := &Job{ID: "j", Owner: noise(256), IdempotencyKey: noise(256), OrderKey: noise(256), Request: []byte("{}")}
	j.Shape, j.Queue = noise(10_000), Queue{DirectQueue, noise(512)}
	must(s.AddJob(j, 1, nil))(t)
	if claimed := must(s.Claim(j.Queue, 1, leaseOf("me", 0)))(t); len(claimed) != 1 || claimed[0].Shape != j.Shape {
		t.Errorf("claimed %d jobs, or the shape has changed", len(claimed))
	}
}

// A cutter stands between a store and the server. Once armed, it ends the connection that next commits.
type cutter struct {
	armed, delivers, staysDown, down atomic.Bool
	hangs                            atomic.Bool // it takes connections and bytes, and passes nothing on
}

func newCutter(t *testing.T) (c *cutter, url string) {
	listener, c := must(net.Listen("tcp", "127.0.0.1:0"))(t), new(cutter)
	var relaying sync.WaitGroup
	t.Cleanup(func() { listener.Close(); relaying.Wait() })
	relaying.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			relaying.Go(func() { c.relay(client) })
		}
	})
	return c, strings.Replace(place(t), postgres.Addr, listener.Addr().String(), 1)
}

func (c *cutter) relay(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", postgres.Addr)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server); client.Close() }()
	for buffer := make([]byte, 64<<10); !c.down.Load(); {
		n, err := client.Read(buffer)
		if c.hangs.Load() && err == nil {
			continue
		}
		if bytes.Contains(buffer[:n], []byte("COMMIT\x00")) && c.armed.Swap(false) {
			c.down.Store(c.staysDown.Load())
			if client.Close(); !c.delivers.Load() {
				return
			}
		}
		if _, writeErr := server.Write(buffer[:n]); err != nil || writeErr != nil {
			return
		}
	}
}

func testLostCommitIsSettled(t *testing.T) {
	c, url := newCutter(t)
	s := openIn(t, url)
	for _, happens := range []bool{false, true} {
		c.delivers.Store(happens)
		c.armed.Store(true)
		_, err := s.AddJob(&Job{ID: "j", Request: []byte("{}"), Placement: Placement{Queue: testQueue}}, 9, nil)
		if stored := must(s.UnendedJobs(t.Context()))(t) == 1; c.armed.Load() || stored != happens || (err == nil) != happens {
			t.Fatalf("a commit that happens=%v: stored=%v, and the caller heard %v", happens, stored, err)
		}
	}

	// A claim of which its maker never learns must not be renewed for ever.
	s.remote.patience = 200 * time.Millisecond
	c.staysDown.Store(true)
	c.armed.Store(true)
	if _, err := s.Claim(testQueue, 1, leaseOf("me", 0)); !errors.Is(err, ErrInDoubt) {
		t.Fatalf("got %v, want %v", err, ErrInDoubt)
	}
	c.down.Store(false)
	if j := must(s.Job(t.Context(), "j"))(t); j.State != JobRunning {
		t.Fatalf("the claim did not happen: the job is %s", j.State)
	}
	held := must(s.Renew(leaseOf("me", 0)))(t)
	if j := must(s.Job(t.Context(), "j"))(t); len(held) != 0 || j.State != JobWaiting || j.Tries != 0 {
		t.Errorf("it holds %v, and the job is %s after %d tries", held, j.State, j.Tries)
	}
}

func testRestart(t *testing.T) {
	m, running := newMaker(1), storeOf(t)
	addWaiting(t, running, "j", testQueue, monday)
	postgres.Crash()

	late := must(OpenToServe(t.Context(), place(t)))(t)
	defer late.Close()
	if err := late.Down(); err == nil || strings.Contains(err.Error(), testkit.PostgresPassword) {
		t.Errorf("it is down for the reason %v", err)
	}
	if _, err := running.AddJob(&Job{ID: "refused", Request: []byte("{}")}, 9, nil); err == nil {
		t.Error("a job was accepted with the database down")
	}
	writers := map[*Store]*Writer{}
	for _, s := range []*Store{running, late} {
		writers[s] = NewWriter(s, "node", slog.New(slog.DiscardHandler))
		for _, r := range m.calls(maxBatch, monday, time.Minute, plain) { // a whole batch is tried at once
			writers[s].Add(r)
		}
	}
	postgres.Start()
	for s, w := range writers {
		for began := time.Now(); number(t, s, `SELECT count(*) FROM records`) == 0 && time.Since(began) < retryFor; {
			time.Sleep(20 * time.Millisecond)
		}
		check(t, w.Close())
		wantCalls(t, s, maxBatch)
	}
	if left := must(running.UnendedJobs(t.Context()))(t); left != 1 {
		t.Errorf("%d jobs are left, want the one that was accepted", left)
	}
}
