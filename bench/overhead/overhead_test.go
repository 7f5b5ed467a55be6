//go:build bench && linux

package overhead

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	rounds  = flag.Int("rounds", 15, "how many rounds of each workload that has a limit to measure")
	control = flag.Bool("control", false, "put a second plain proxy in Hourgate's place, and judge nothing")
	binary  = flag.String("hourgate", "", "measure this binary, and build none")
)

const (
	// One proxy settles, for recordDelay, mostly while the next runs.
	roundLength = 800 * time.Millisecond
	// fewRounds are enough for a figure that is not judged, or that hardly varies.
	fewRounds   = 3
	openStreams = 500
	maxStreamKB = 80
)

// A workload is load under which the proxies' CPU is compared.
type workload struct {
	name string
	exchange
	callers int
	limit   float64 // of Hourgate's CPU over the plain proxy's; 0 if there is none
}

var workloads = []workload{
	{"plain", exchange{prompt: kb, tokens: 120}, 16, 1.0},
	{"burst", exchange{prompt: kb, tokens: 200, stream: true}, 16, 1.25},
	{"flushed", exchange{prompt: kb, tokens: 200, stream: true, chunked: true}, 16, 1.5},
	{"paced", exchange{prompt: kb, tokens: 200, stream: true, chunked: true, gap: 20 * time.Millisecond}, 100, 1.1},
	{"large", exchange{prompt: 200 * kb, tokens: 200, stream: true}, 16, 1.25},
	{"translated_burst", exchange{prompt: kb, tokens: 200, stream: true, translated: true}, 16, 0},
	{"translated_paced", exchange{prompt: kb, tokens: 200, stream: true, chunked: true, gap: 20 * time.Millisecond, translated: true}, 100, 0},
	{"translated_large", exchange{prompt: 200 * kb, tokens: 200, stream: true, translated: true}, 16, 0},
}

func TestOverhead(t *testing.T) {
	if *rounds < 1 {
		t.Fatal("-rounds must be at least 1")
	}
	p := build(t)
	report(t, "%s, %s, %d CPUs; median (least to most) of the rounds", runtime.Version(), runtime.GOARCH, runtime.NumCPU())
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) { compareCPU(t, p.start(t, startProvider(t, w.exchange)), w) })
	}
	t.Run("memory", func(t *testing.T) { compareMemory(t, p) })
	t.Run("first_token", func(t *testing.T) { compareFirstToken(t, p) })
}

// roundsOf returns how many rounds the proxy in a place is measured for.
func (w *workload) roundsOf(place int) int {
	if w.limit == 0 || place == floor {
		return min(*rounds, fewRounds)
	}
	return *rounds
}

func compareCPU(t *testing.T, proxies []*proxy, w workload) {
	unit, each := "µs a request", 1
	if w.gap > 0 {
		unit, each = "µs a chunk", w.tokens
	}

	// A round is charged with all that its proxy spends until its next round.
	var (
		cost  [floor + 1]sample
		clock [floor + 1]time.Duration
		calls [floor + 1]int64
	)
	const warmUp = -1
	for round := warmUp; round <= *rounds; round++ {
		for i, px := range proxies {
			if round > w.roundsOf(i) {
				continue
			}
			px.settle()
			now := px.cpu(t)
			if round > 0 {
				cost[i] = append(cost[i], micros(now-clock[i])/float64(calls[i])/float64(each))
			}
			if round < w.roundsOf(i) {
				clock[i], calls[i] = now, px.run(t, w.callers, roundLength)
			}
		}
	}

	for i, px := range proxies {
		px.finish()
		report(t, "%-10s  %s %s; %d rounds, %d calls", px.name, cost[i].format(1), unit, len(cost[i]), px.calls.Load())
	}
	if len(proxies) > floor {
		report(t, "%-10s  %s", "floor", cost[floor].over(cost[yardstick]).format(3))
	}
	ratios := cost[measured].over(cost[yardstick])
	judge(t, fmt.Sprintf("%-10s  %s", "ratio", ratios.format(3)), ratios, w.limit)
}

func compareMemory(t *testing.T, p programs) {
	upstream := startProvider(t, exchange{prompt: kb, tokens: 10, stream: true, chunked: true, gap: 20 * time.Millisecond})
	var (
		size    [floor + 1]sample
		proxies []*proxy
	)
	for range min(*rounds, fewRounds) {
		proxies = p.start(t, upstream) // afresh, or the last round's heap would be reused
		for _, px := range proxies {
			px.run(t, 1, 0) // pages in the code, and leaves little spare heap
		}
		for i, px := range proxies {
			px.settle()
			idle := px.residentKB(t)
			end := holdStreams(t, px)
			size[i] = append(size[i], (px.residentKB(t)-idle)/openStreams)
			end()
		}
		for _, px := range proxies {
			px.finish()
		}
	}
	for i, px := range proxies {
		if line := fmt.Sprintf("%-10s  %s KB a stream", px.name, size[i].format(1)); i == measured {
			judge(t, line, size[i], maxStreamKB)
		} else {
			report(t, "%s", line)
		}
	}
}

// holdStreams returns when the provider has sent the tokens of every stream
// and ended none. The function that it returns lets them end.
func holdStreams(t *testing.T, px *proxy) (end func()) {
	var held atomic.Int64
	full, release := make(chan struct{}), make(chan struct{})
	open := sync.OnceFunc(func() { close(release) })
	t.Cleanup(open)
	px.provider.beforeEnd.Store(new(func() {
		if held.Add(1) == openStreams {
			close(full)
		}
		<-release
	}))
	done := make(chan error, 1)
	go func() {
		_, err := px.load(t.Context(), openStreams, 0)
		done <- err
	}()
	select {
	case <-full:
	case err := <-done:
		t.Fatalf("%s, with %d streams open: %v", px.name, held.Load(), err)
	}
	return func() {
		px.provider.beforeEnd.Store(nil)
		open()
		must(t, <-done)
		px.lastCall = time.Now()
	}
}

func compareFirstToken(t *testing.T, p programs) {
	// The gap keeps the end of the reply from competing with its first token.
	upstream := startProvider(t, exchange{prompt: kb, tokens: 1, stream: true, chunked: true, gap: time.Millisecond})
	proxies := p.start(t, upstream)
	clients := []*client{newClient(t, upstream.url, upstream)}
	for _, px := range proxies {
		clients = append(clients, px.client)
	}
	buf := clients[0].newBuffers()

	const warmUp, callsPerRound = 50, 200
	waits := make([]sample, len(clients))
	for n := range warmUp + callsPerRound**rounds {
		// Shuffled, so that no path always follows another's trailing work.
		for _, i := range rand.Perm(len(clients)) {
			wait, err := clients[i].call(t.Context(), buf)
			must(t, err)
			if n >= warmUp {
				waits[i] = append(waits[i], micros(wait))
			}
		}
	}
	end := time.Now()

	p50, p99 := waits[0].quantile(0.5), waits[0].quantile(0.99)
	report(t, "%-10s  p50 %5.0f µs, p99 %5.0f µs; %d calls each way", "direct", p50, p99, len(waits[0]))
	for i, px := range proxies {
		px.lastCall = end
		px.finish()
		report(t, "%-10s  p50 %+5.0f µs, p99 %+5.0f µs", px.name, waits[i+1].quantile(0.5)-p50, waits[i+1].quantile(0.99)-p99)
	}
}

// judge reports a line, and fails the test if the median of s is over the limit.
func judge(t *testing.T, line string, s sample, limit float64) {
	verdict := "not judged"
	switch {
	case *control, limit == 0:
	case s.quantile(0.5) <= limit:
		verdict = fmt.Sprint("within the limit of ", limit)
	default:
		verdict = fmt.Sprint("OVER the limit of ", limit)
		t.Fail()
	}
	report(t, "%s, %s", line, verdict)
}

func report(t *testing.T, format string, args ...any) {
	fmt.Fprintf(t.Output(), format+"\n", args...)
}

func micros(d time.Duration) float64 { return d.Seconds() * 1e6 }

type sample []float64

// quantile interpolates between the two nearest values.
func (s sample) quantile(q float64) float64 {
	sorted := slices.Sorted(slices.Values(s))
	whole, part := math.Modf(q * float64(len(s)-1))
	low, high := sorted[int(whole)], sorted[min(int(whole)+1, len(s)-1)]
	return low + part*(high-low)
}

// over divides each of s by the value in the same place of other.
func (s sample) over(other sample) sample {
	ratios := make(sample, len(s))
	for i := range ratios {
		ratios[i] = s[i] / other[i]
	}
	return ratios
}

func (s sample) format(digits int) string {
	return fmt.Sprintf("%.*f (%.*f to %.*f)", digits, s.quantile(0.5), digits, slices.Min(s), digits, slices.Max(s))
}
