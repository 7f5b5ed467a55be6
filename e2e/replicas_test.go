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
	"strconv"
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

// The two mostly wait, so they share one of the places for parallel tests.
func TestReplicas_OutlastAKillAndTheirDatabases(t *testing.T) {
	t.Parallel()
	var both sync.WaitGroup
	defer both.Wait()
	both.Go(func() { t.Run("PostgreSQL", func(t *testing.T) { runDrill(t, false, 0) }) })
}

// runDrill has the engine that holds the records away for a time. PostgreSQL is restarted in any case.
func runDrill(t *testing.T, inClickHouse bool, away time.Duration) (dropped int, lastMoments time.Duration) {
	d := &drill{T: t, postgres: testkit.StartPostgres(t)}
	url := d.postgres.NewURL()
	d.stores = fmt.Sprintf("url: %q", url)
	d.begin(url)
	stopTraffic := d.startTraffic()
	defer stopTraffic()
	for range 18 {
		d.order(doomedCall)
	}

	dead := d.killThePlanner()
	living := slices.DeleteFunc(slices.Clone(d.up), func(r *replica) bool { return r == dead })
	d.startLongJobs()
	d.without(d.postgres.Restart)
	if !inClickHouse && away > 0 {
		d.without(func() { d.postgres.Crash(); time.Sleep(away); d.postgres.Start() })
	}
	d.spendAll(living[0])
	await(t, "another planner", func() bool { return slices.Contains(living, d.planner()) })
	await(t, "the dead replica's jobs to be taken up", func() bool {
		return d.count(`jobs WHERE state = 'running' AND holder LIKE '%/`+strconv.Itoa(dead.pid)+`/%'`) == 0
	})
	close(d.outside.release)
	d.wantNothingLeft(living[1])
	await(t, "the alert", func() bool { return d.count(`alert_messages WHERE state = 'delivered'`) > 0 })

	for _, r := range append([]*replica{dead}, living...) {
		d.roll(r)
	}
	stopTraffic()
	await(t, "every job to end and be told of", func() bool {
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
	await(d.T, r.name+" to be ready", func() bool { return d.get(r.url+"/readyz", "") != "" })
}

// startTraffic sends calls and jobs by the clock, whatever becomes of earlier ones.
func (d *drill) startTraffic() (stop func()) {
	ctx, cancel := context.WithCancel(d.Context())
	d.clients.Go(func() {
		kinds := []string{plainCall, streamCall, easyJob, plainCall, streamCall, plainCall, streamCall, easyJob, plainCall, streamCall, bumpyJob}
		for i := 0; ctx.Err() == nil; i++ {
			d.order(kinds[i%len(kinds)])
			time.Sleep(30 * time.Millisecond)
		}
	})
	return func() { cancel(); d.clients.Wait() }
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
		if d.count(`leases WHERE name = 'planner' AND holder LIKE '%/`+strconv.Itoa(r.pid)+`/%'`) == 1 {
			return r
		}
	}
	return nil
}

// killThePlanner does so in the middle of a job's call and of a stream.
func (d *drill) killThePlanner() (r *replica) {
	await(d.T, "a planner", func() bool {
		r = d.planner()
		return r != nil && d.count(`jobs WHERE state = 'done' AND tries > 1`) > 0
	})
	d.outside.locked(func() bool { d.outside.holdFor = r.name; return true })
	await(d.T, "calls to cut off", func() bool {
		return d.outside.locked(func() bool { return len(d.outside.held) == 2 })
	})
	equal(d.T, "the planner", d.planner(), r)
	r.leftAt, r.killed = time.Now(), true
	r.Kill()
	return r
}

func (d *drill) startLongJobs() {
	for _, word := range []string{d.order(longJob), d.order(longJob), d.order(longJob)} {
		await(d.T, "a long job's call", func() bool { return d.outside.locked(func() bool { return len(d.outside.visits[word]) > 0 }) })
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
	await(d.T, "nginx to use "+r.name, func() bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		return slices.ContainsFunc(d.orders, func(o order) bool { return o.began.After(ready) && slices.Equal(o.tried, []string{r.addr}) })
	})
	r.readyAt = time.Now()
}
