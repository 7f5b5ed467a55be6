//go:build bench && linux

package overhead

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hourgate/hourgate/internal/testkit"
)

// recordDelay is just over the second within which a record must be readable.
const recordDelay = 1100 * time.Millisecond

// configFormat turns on all that a call in production meets. No limit is ever reached.
const configFormat = `providers:
  mock: {base_url: "%[1]s/v1", api_key: %[2]s, speaks: [chat]}
  spare: {base_url: "%[1]s/spare/v1", api_key: %[2]s, speaks: [chat]}
models:
  mock/%[3]s:
    price: {input: 0.4, cached: 0.1, output: 1.6}
  spare/%[3]s:
    price: {input: 0.4, cached: 0.1, output: 1.6}
routes:
  %[4]s:
    targets: [mock/%[3]s, spare/%[3]s]
    strategy: adaptive
    slo: {target: 95%%, first_answer: 2s, max_gap: 1s, total: {base: 4s, per_token: 25ms}}
keys:
  %[5]s: {secret: %[6]s, rate: 10M/m, tokens: 100000M/m, spend_usd: 1M/d, max_concurrent: 1000, routes: [%[4]s]}
observe:
  metrics: true
`

// nginxSite keeps connections open on both sides, and neither holds a stream back nor puts a prompt in a file.
const nginxSite = `upstream provider {
	server %[2]s;
	keepalive 1024;
	keepalive_requests 1000000;
}
server {
	listen %[1]s;
	keepalive_requests 1000000;
	client_body_buffer_size 1m;
	location / {
		proxy_pass http://provider;
		proxy_http_version 1.1;
		proxy_set_header Connection "";
		proxy_buffering off;
		proxy_buffer_size 64k;
		proxy_buffers 4 64k;
	}
}`

// programs holds the paths of the built proxies.
type programs struct{ plain, hourgate string }

func build(t *testing.T) programs {
	const root = "../.."
	// The test cache knows only the files that this process looks at. Without
	// this it would replay old figures after a change to Hourgate.
	for _, dir := range []string{"cmd", "internal", "bench", "go.mod"} {
		must(t, filepath.WalkDir(filepath.Join(root, dir), func(string, fs.DirEntry, error) error { return nil }))
	}
	compile := func(pkg string) string {
		path := filepath.Join(t.TempDir(), filepath.Base(pkg))
		cmd := exec.Command("go", "build", "-o", path, pkg)
		cmd.Dir, cmd.Env = root, append(os.Environ(), "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("build %s: %v\n%s", pkg, err, out)
		}
		return path
	}
	p := programs{plain: compile("./bench/overhead/plainproxy"), hourgate: *binary}
	if !*control && p.hourgate == "" {
		p.hourgate = compile("./cmd/hourgate")
	}
	return p
}

// A proxy is a running process, with a client that calls through it.
type proxy struct {
	*client
	name     string
	pid      int
	lastCall time.Time
	// scrape, if set, reads its metrics.
	scrape func() []byte
	// finish checks that the proxy did all of its work, and stops it.
	finish func()
}

// The places of the proxies in a comparison.
const (
	yardstick = iota
	measured
	floor // if there is one
)

// start runs the plain proxy and Hourgate, and nginx unless it would have to translate.
func (p programs) start(t *testing.T, upstream *provider) []*proxy {
	second := p.startHourgate
	if *control {
		second = p.startPlain
	}
	proxies := []*proxy{yardstick: p.startPlain(t, upstream), measured: second(t, upstream)}
	if !upstream.translated {
		proxies = append(proxies, startNginx(t, upstream))
	}
	return proxies
}

func startNginx(t *testing.T, upstream *provider) *proxy {
	px, _ := startProxy(t, upstream, func(addr string) *exec.Cmd {
		return testkit.Nginx(t, fmt.Sprintf(nginxSite, addr, strings.TrimPrefix(upstream.url, "http://")))
	})
	return px
}

func (p programs) startPlain(t *testing.T, upstream *provider) *proxy {
	px, _ := startProxy(t, upstream, func(addr string) *exec.Cmd {
		return exec.Command(p.plain, "--listen", addr, "--upstream", upstream.url)
	})
	return px
}

func (p programs) startHourgate(t *testing.T, upstream *provider) *proxy {
	return p.serve(t, upstream, configure(t, upstream, configFormat))
}

// configure returns a new directory with a config in it.
func configure(t *testing.T, upstream *provider, format string) (dir string) {
	dir = t.TempDir()
	config := fmt.Appendf(nil, format, upstream.url, providerKey, model, route, keyName, clientKey)
	must(t, os.WriteFile(filepath.Join(dir, "hourgate.yaml"), config, 0o600))
	return dir
}

func (p programs) serve(t *testing.T, upstream *provider, dir string) *proxy {
	config, data := filepath.Join(dir, "hourgate.yaml"), filepath.Join(dir, "data")
	px, server := startProxy(t, upstream, func(addr string) *exec.Cmd {
		return exec.Command(p.hourgate, "serve", "--listen", addr, "-c", config, "--data", data)
	})
	px.scrape = func() []byte { return px.get(t, "/metrics") }
	if upstream.translated {
		px.speakMessages()
	}
	px.finish = func() {
		// Before it stops, or records that were put off until then, and so never
		// charged to it, would pass.
		px.settle()
		px.checkRecords(t, exec.Command(p.hourgate, "requests", "--json", "--data", data))
		px.checkMetrics(t)
		if err := server.Stop(); err != nil {
			t.Errorf("stop hourgate: %v", err)
		}
	}
	return px
}

// startProxy runs the command that is to listen at addr.
func startProxy(t *testing.T, upstream *provider, command func(addr string) *exec.Cmd) (*proxy, *testkit.Server) {
	addr := "127.0.0.1:" + testkit.FreePort(t)
	cmd := command(addr)
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL // a test that times out cleans nothing up
	server := testkit.StartServer(t, cmd, "http://"+addr+"/healthz")
	return &proxy{
		client: newClient(t, "http://"+addr, upstream), name: filepath.Base(cmd.Path), pid: cmd.Process.Pid,
		finish: func() { _ = server.Stop() }, // it may die of the signal
	}, server
}

// run is [client.load], for a test. A scrape follows, which is far more often than Prometheus makes one.
func (p *proxy) run(t *testing.T, callers int, d time.Duration) int64 {
	calls, err := p.load(t.Context(), callers, d)
	if err != nil {
		t.Fatalf("%s: %v", p.name, err)
	}
	if p.lastCall = time.Now(); p.scrape != nil {
		p.scrape()
	}
	return calls
}

// settle waits until the work that follows the last call has been done.
func (p *proxy) settle() { time.Sleep(time.Until(p.lastCall.Add(recordDelay))) }

// cpu returns the process's user and system time. Its CPU clock counts
// nanoseconds, where /proc counts ticks of 10 ms.
func (p *proxy) cpu(t *testing.T) time.Duration {
	clock := int32(^p.pid<<3 | 2) // as clock_getcpuclockid(3) forms it
	var ts unix.Timespec
	must(t, unix.ClockGettime(clock, &ts))
	return time.Duration(ts.Nano())
}

// residentKB reads smaps_rollup, as the counters behind statm are approximate.
func (p *proxy) residentKB(t *testing.T) float64 { return p.readKB(t, "smaps_rollup", "Rss") }

func (p *proxy) readKB(t *testing.T, file, field string) (size float64) {
	b, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.pid, file))
	must(t, err)
	_, rest, _ := bytes.Cut(b, []byte("\n"+field+":"))
	_, err = fmt.Sscan(string(rest), &size)
	must(t, err)
	return size
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
