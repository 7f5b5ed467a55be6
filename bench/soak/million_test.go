//go:build bench && linux

package soak

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var (
	calls = flag.Int("calls", 1_000_000, "the length of the soak")
	names = flag.Int("names", 0, "have sessions, tags, models and IDs come round after so many calls, so that a short soak levels off")
)

const (
	clients     = 48
	stretches   = 20
	reloadEvery = 2500 // calls; every third is refused

	// What may be added from the middle of the soak to its end.
	maxHeapGrowth   = 8    // bytes for each call: one pointer
	maxCountGrowth  = 2    // goroutines, labels, and descriptors beside idle connections
	maxSeriesGrowth = 0.01 // of all, since a rare mix of old labels may come late
)

// A level is what the gateway holds when no call is open.
type level struct{ heap, goroutines, descriptors, labels, series float64 }

func TestMillion(t *testing.T) {
	w := onLoopback(t, world{beat: 10 * time.Millisecond, names: *names})
	gateway := serve(t, build(t), w.config(0), t.TempDir(), "GODEBUG=gcstoptheworld=1") // or what is allocated during a collection counts as alive
	c := &crowd{world: w, dial: gateway.dial}

	var levels []level
	var m metrics
	began := time.Now()
	t.Logf("%9s %9s %10s %11s %5s %6s %7s %7s", "calls", "live heap", "goroutines", "descriptors", "idle", "series", "RSS", "elapsed")
	for range stretches {
		stop := gateway.keepReloading(t, c)
		c.run(t, clients, *calls/stretches, 0)
		stop()
		var l level
		l, m = gateway.atRest(t, w)
		levels = append(levels, l)
		t.Logf("%9d %6.2f MB %10.0f %11.0f %5.0f %6.0f %4.0f MB %7v", c.next.Load(), l.heap/1e6, l.goroutines, l.descriptors,
			m["process_open_fds"]-l.descriptors, l.series, gateway.memory(t, "VmRSS")/1e6, time.Since(began).Round(time.Second))
	}
	t.Logf("%.0f records, %.0f dropped; %d jobs; %.0f reloads, %.0f refused; %d of %d sound calls failed; %.0f µs of CPU a call",
		m.sum("requests_total", ""), m.sum("records_dropped_total", ""), c.jobs.Load(), m.sum("config_reloads_total", ""),
		m.sum("config_reloads_total", "refused"), c.failed.Load(), c.due.Load(), 1e6*m["process_cpu_seconds_total"]/float64(*calls))
	c.checkMix(t, m, 0.01)

	// A reading may be off either way, so the least of the last three is set against the median of three earlier ones.
	const window, apart = 3, stretches/2 - 2
	for _, q := range []struct {
		name  string
		of    func(level) float64
		limit float64
	}{
		{"live heap", func(l level) float64 { return l.heap }, float64(maxHeapGrowth * apart * *calls / stretches)},
		{"goroutines", func(l level) float64 { return l.goroutines }, maxCountGrowth},
		{"descriptors", func(l level) float64 { return l.descriptors }, maxCountGrowth},
		{"labels", func(l level) float64 { return l.labels }, maxCountGrowth},
		{"series", func(l level) float64 { return l.series }, maxSeriesGrowth * float64(len(m))},
	} {
		upTo := func(end int) (values []float64) {
			for _, l := range levels[end-window : end] {
				values = append(values, q.of(l))
			}
			slices.Sort(values)
			return values
		}
		growth := upTo(stretches)[0] - upTo(stretches - apart)[window/2]
		if t.Logf("%s: %+.0f, with a limit of %.0f", q.name, growth, q.limit); growth > q.limit {
			t.Errorf("%s did not level off", q.name)
		}
	}
	must(t, gateway.Stop())
	if log := gateway.Output(); strings.Contains(log, "panic") {
		t.Error("the log has a panic")
	}
}

// keepReloading reloads as the crowd's calls go by, and reads the dashboard.
func (p *process) keepReloading(t *testing.T, c *crowd) (stop func()) {
	done := make(chan struct{})
	var reloader sync.WaitGroup
	reloader.Go(func() {
		for last := int(c.next.Load()) / reloadEvery; ; {
			select {
			case <-done:
				return
			case <-time.After(50 * time.Millisecond):
			}
			edition := int(c.next.Load()+reloadEvery/2) / reloadEvery
			if edition == last {
				continue
			}
			text := c.config(edition)
			if last = edition; edition%3 == 0 {
				text = c.badConfig(edition)
			}
			err := os.WriteFile(p.config, []byte(text), 0o600)
			if err == nil {
				err = p.Signal(syscall.SIGHUP)
			}
			if err == nil {
				_, err = get(t.Context(), p.dial, "/requests")
			}
			if err != nil {
				t.Error(err)
			}
		}
	})
	return func() {
		close(done)
		reloader.Wait()
	}
}

// atRest reads the gateway's level until it has stopped falling, since records, jobs and reloads leave work to be done.
func (p *process) atRest(t *testing.T, w world) (level, metrics) {
	last, m := p.level(t, w, scrape(t, p.dial))
	for {
		var l level
		if l, m = p.level(t, w, m); l.heap > 0.99*last.heap && l.goroutines >= last.goroutines {
			l.heap, l.goroutines = min(l.heap, last.heap), last.goroutines
			return l, m
		}
		last = l
	}
}

func (p *process) level(t *testing.T, w world, before metrics) (level, metrics) {
	time.Sleep(timeout * w.beat)
	p.provokeCollections(t, before["go_memstats_next_gc_bytes"])
	m := scrape(t, p.dial)
	return level{
		heap:        m["go_gc_heap_live_bytes"],
		goroutines:  m["go_goroutines"],
		descriptors: m["process_open_fds"] - pooled(t, w),
		labels:      float64(m.labels()),
		series:      float64(len(m)),
	}, m
}

// provokeCollections has the gateway make garbage that holds nothing, for the two collections that empty its pools and one more.
func (p *process) provokeCollections(t *testing.T, goal float64) {
	const size = 200 << 10
	conn, err := p.dial(t.Context(), "tcp", "")
	must(t, err)
	defer conn.Close()
	to, request := peer{conn, bufio.NewReader(conn)}, "GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\nPadding: "+strings.Repeat("x", size)+"\r\n\r\n"
	for range int(goal/size) / 3 { // a header is copied about six times as it is read
		_, err := to.exchange(request, io.Discard)
		must(t, err)
	}
}

// pooled counts the idle connections to providers, which rise and fall with the busiest moment of the last 90 s.
// It counts no more than the clients could have needed, so that a leak of them still shows.
func pooled(t *testing.T, w world) float64 {
	table, err := os.ReadFile("/proc/net/tcp")
	must(t, err)
	port := netip.MustParseAddrPort(strings.TrimPrefix(w.url, "http://")).Port()
	return float64(min(strings.Count(string(table), fmt.Sprintf(":%04X 01 ", port)), 2*clients)) // established, and to that port
}
