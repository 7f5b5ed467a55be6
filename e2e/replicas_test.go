//go:build unix

package e2e

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/store/pg"
	"github.com/hourgate/hourgate/internal/testkit"
)

// A call costs $1.
const replicaConfig = `
data: data
store: {%s}
shutdown: {delay: 200ms}
clock: {watch: false}
jobs: {poll: 500ms, concurrency: 64}
providers:
  p: {base_url: "%[2]s/v1", api_key: %[3]s}
  broken: {base_url: "%[2]s/v1", api_key: %[3]s}
models:
  p/m: {price: {input: 50000, output: 50000}}
routes:
  doomed: {targets: [broken/m], slo: {total: 10s}}
keys:
  app: {secret: app-secret}
  capped: {secret: capped-secret, spend_usd: 3/mo}
admin_token: admin-secret
webhooks:
  all: {url: "%[2]s/hook", secret: hook-secret}
`

// A replica is one process. After a restart, another has its address.
type replica struct {
	*server
	name, addr string
	pid        int
	dropped    int       // records, by its own count before it was stopped
	leftAt     time.Time // when it was sent its signal
	readyAt    time.Time // when nginx first used it, if it replaced another
	killed     bool
}

// holds is the condition that a row's lease is r's.
func (r *replica) holds() string { return fmt.Sprintf(`holder LIKE '%%/%d/%%'`, r.pid) }

// A drill is three replicas behind nginx, on PostgreSQL, under traffic, while things go wrong.
type drill struct {
	*testing.T
	postgres *testkit.Postgres
	db       *sql.DB
	stores   string // for the config
	outside  *outside
	provider string
	nginx    string

	up, all []*replica
	outages [][2]time.Time // of PostgreSQL

	words   atomic.Int64
	clients sync.WaitGroup
	mu      sync.Mutex
	orders  []order
}

func TestReplicas_OutlastAKillAndTheirDatabases(t *testing.T) {
	t.Parallel()
	withEachEngine(t, func(t *testing.T, inClickHouse bool) { runDrill(t, inClickHouse, time.Second) })
}

// withEachEngine runs the two at once. They mostly wait, so they share one of the places for parallel tests.
func withEachEngine(t *testing.T, test func(t *testing.T, inClickHouse bool)) {
	var both sync.WaitGroup
	for _, engine := range []string{"PostgreSQL", "ClickHouse"} {
		both.Go(func() { t.Run(engine, func(t *testing.T) { test(t, engine == "ClickHouse") }) })
	}
	both.Wait()
}

// runDrill restarts PostgreSQL, and then crashes the engine that holds the records and keeps it away for a time.
func runDrill(t *testing.T, inClickHouse bool, away time.Duration) (dropped int, lastMoments time.Duration) {
	d := &drill{T: t, postgres: testkit.StartPostgres(t)}
	url := d.postgres.NewURL()
	d.stores = fmt.Sprintf("url: %q", url)
	crash := func() { d.without(func() { d.postgres.Crash(); time.Sleep(away); d.postgres.Start() }) }
	if inClickHouse {
		records := testkit.StartClickHouse(t)
		d.stores += fmt.Sprintf(", records: %q", records.NewURL())
		crash = func() { records.Crash(); time.Sleep(away); records.Start() }
	}
	d.begin(url)
	stopTraffic := d.startTraffic()
	defer stopTraffic()
	for range 18 {
		d.order(doomedCall)
	}

	dead := d.killThePlanner()
	living := slices.DeleteFunc(slices.Clone(d.up), func(r *replica) bool { return r == dead })
	d.startLongJobs()
	d.spendAll(living[0])
	d.without(d.postgres.Restart)
	crash()
	d.await("another planner", func() bool { return slices.Contains(living, d.planner()) })
	d.await("the dead replica's jobs to be taken up", func() bool {
		return d.count(`jobs WHERE state = 'running' AND `+dead.holds()) == 0
	})
	close(d.outside.release)
	d.wantNothingLeft(living[1])
	d.await("the alert", func() bool { return d.count(`alert_messages WHERE state = 'delivered'`) > 0 })

	for _, r := range append([]*replica{dead}, living...) {
		d.roll(r)
	}
	stopTraffic()
	d.await("every job to end and be told of", func() bool {
		return d.count(`jobs WHERE ended_at = 0`)+d.count(`job_messages WHERE state = 'waiting'`) == 0
	})
	ended := d.endedJobs()
	for _, r := range d.up {
		d.stop(r)
	}
	d.checkTraffic()
	d.checkJobs(ended)
	return d.checkRecords(ended)
}

// begin starts the replicas all at once, on an empty database.
func (d *drill) begin(url string) {
	database, err := pg.Parse(url)
	check(d.T, err)
	d.db = database.Pool(1, 0, nil)
	d.Cleanup(func() { d.db.Close() })
	d.outside = &outside{visits: map[string][]visit{}, messages: map[string]map[string]int{}, held: map[string]bool{}, release: make(chan struct{})}
	provider := httptest.NewServer(d.outside)
	d.Cleanup(provider.Close)
	d.provider = provider.URL

	site, err := os.ReadFile("../deploy/nginx/hourgate.conf")
	check(d.T, err)
	var addrs []string
	for range 3 {
		r := d.launch("127.0.0.1:" + testkit.FreePort(d.T))
		d.up, addrs = append(d.up, r), append(addrs, fmt.Sprint("127.0.0.1:848", len(d.all)), r.addr)
	}
	for _, r := range d.up {
		d.awaitReady(r)
	}
	front := "127.0.0.1:" + testkit.FreePort(d.T)
	d.nginx = startNginx(d.T, front, "add_header Tried $upstream_addr always;\n"+
		strings.NewReplacer(append(addrs, "127.0.0.1:8484", front)...).Replace(string(site)))
}

func (d *drill) launch(addr string) *replica {
	h, name := newHome(d.T), fmt.Sprint("replica", len(d.all)+1)
	check(d.T, os.WriteFile(filepath.Join(string(h), "hourgate.yaml"), fmt.Appendf(nil, replicaConfig, d.stores, d.provider, name), 0o600))
	cmd := h.command(context.WithoutCancel(d.Context()), "serve", "--listen", addr)
	r := &replica{server: &server{testkit.Start(d.T, cmd), h, "http://" + addr}, name: name, addr: addr}
	r.pid, d.all = cmd.Process.Pid, append(d.all, r)
	return r
}

func (d *drill) awaitReady(r *replica) {
	d.await(r.name+" to be ready", func() bool { return d.get(r.url+"/readyz", "") != "" })
}

// startTraffic has three clients make calls and one submit jobs. Each waits for its answer, so a busy machine gets less to do.
func (d *drill) startTraffic() (stop func()) {
	ctx, cancel := context.WithCancel(d.Context())
	client := func(pause time.Duration, kinds ...string) {
		d.clients.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				d.note(placeOrder(d.nginx, "app-secret", d.word(kinds[i%len(kinds)])))
				time.Sleep(pause)
			}
		})
	}
	client(0, plainCall)
	client(0, streamCall)
	client(0, plainCall, streamCall)
	client(250*time.Millisecond, bumpyJob, easyJob, easyJob)
	return func() { cancel(); d.clients.Wait() }
}

// await allows for leases to lapse, and for a dozen processes on a busy machine.
func (d *drill) await(what string, done func() bool) {
	d.Helper()
	for start := time.Now(); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > 4*patience {
			d.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (d *drill) word(kind string) string { return fmt.Sprint(kind, d.words.Add(1)) }

func (d *drill) order(kind string) (word string) {
	word = d.word(kind)
	d.clients.Go(func() { d.note(placeOrder(d.nginx, "app-secret", word)) })
	return word
}

func (d *drill) note(o order) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.orders = append(d.orders, o)
}

// count takes what follows FROM. It is -1 while the database is away.
func (d *drill) count(rows string) (n int) {
	if d.db.QueryRowContext(d.Context(), `SELECT count(*) FROM `+rows).Scan(&n) != nil {
		return -1
	}
	return n
}

// planner returns the replica that last had the lease, or nil.
func (d *drill) planner() *replica {
	for _, r := range d.up {
		if d.count(`leases WHERE name = 'planner' AND `+r.holds()) == 1 {
			return r
		}
	}
	return nil
}

// killThePlanner does so in the middle of a job's call and of a stream.
func (d *drill) killThePlanner() (r *replica) {
	d.await("a planner", func() bool {
		r = d.planner()
		return r != nil && d.count(`jobs WHERE state = 'done' AND tries > 1`) > 0
	})
	d.outside.locked(func() bool { d.outside.holdFor = r.name; return true })
	d.await("calls to cut off", func() bool {
		// Jobs are sent straight to it, since nginx spares a replica whose stream is held.
		if !d.outside.locked(func() bool { return d.outside.held[easyJob] }) {
			d.note(placeOrder(r.url, "app-secret", d.word(easyJob)))
		}
		return d.outside.locked(func() bool { return len(d.outside.held) == 2 })
	})
	equal(d.T, "the planner", d.planner(), r)
	r.leftAt, r.killed = time.Now(), true
	r.Kill()
	return r
}

func (d *drill) startLongJobs() {
	for _, word := range []string{d.order(longJob), d.order(longJob), d.order(longJob)} {
		d.await("a long job's call", func() bool { return d.outside.locked(func() bool { return len(d.outside.visits[word]) > 0 }) })
	}
}

// without notes when an upset keeps PostgreSQL away.
func (d *drill) without(upset func()) {
	began := time.Now()
	upset()
	d.outages = append(d.outages, [2]time.Time{began, time.Now()})
}

// spendAll uses up the capped key at one replica.
func (d *drill) spendAll(r *replica) {
	for range 3 {
		o := placeOrder(r.url, "capped-secret", d.word(plainCall))
		d.note(o)
	}
}

// wantNothingLeft has the capped key make its first call at another.
func (d *drill) wantNothingLeft(r *replica) {
	o := placeOrder(r.url, "capped-secret", d.word(plainCall))
	o.whole = o.status == http.StatusTooManyRequests && strings.Contains(o.reply, "key_spend_limit")
	d.note(o)
}

func (d *drill) stop(r *replica) {
	_, line, _ := strings.Cut(d.get(r.url+"/metrics", "admin-secret"), "\nhourgate_records_dropped_total ")
	_, err := fmt.Sscan(line, &r.dropped)
	check(d.T, err)
	r.leftAt = time.Now()
	check(d.T, r.Stop())
}

// roll replaces a replica, and waits until nginx uses the new one.
func (d *drill) roll(old *replica) {
	if !old.killed {
		d.stop(old)
	}
	r := d.launch(old.addr)
	d.up[slices.Index(d.up, old)] = r
	d.awaitReady(r)
	ready := time.Now()
	d.await("nginx to use "+r.name, func() bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		return slices.ContainsFunc(d.orders, func(o order) bool { return o.began.After(ready) && slices.Equal(o.tried, []string{r.addr}) })
	})
	r.readyAt = time.Now()
}
