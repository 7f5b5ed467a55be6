//go:build bench

package jobs

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"iter"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/admit"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/testkit/stage"
)

var (
	seeds = flag.Uint64("seeds", 3, "runs of each case")
	first = flag.Uint64("seed", 1, "the first run's seed")
)

func eachSeed(t *testing.T, test func(*testing.T, sim.Config)) {
	for seed := *first; seed < *first+*seeds; seed++ {
		model := sim.DefaultConfig()
		model.Seed = seed
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { test(t, model) })
	}
}

const day, week = 24 * time.Hour, 7 * 24 * time.Hour

// monday is the first after virtual time begins.
var monday = time.Date(2000, time.January, 3, 0, 0, 0, 0, time.UTC)

const gatewayConfig = `
timezone: UTC
jobs: {poll: 1m}
providers:
  plain: {base_url: "http://plain", max_concurrent: %d}
  openai: {base_url: "http://openai", api_key: secret}
  anthropic: {base_url: "http://anthropic", api_key: secret}
models:
  plain/m: {price: {input: 1, output: 4}}
  openai/m: {price: {input: 1, output: 4}}
  anthropic/m: {price: {input: 1, output: 4}}
`

// A scene is a provider, and the live calls to its plain/m.
type scene struct {
	model     sim.Config
	slots     int  // the gateway's max_concurrent
	noHeaders bool // the provider does not say how much of its quota is left

	perHour  float64 // at the busiest
	from, to time.Time
	history  time.Duration // of such calls, in the store at the start
}

// A call is some work, and when it arrives. Without a due time, it is to run at once.
type call struct {
	at         time.Time
	model, due string
}

// An outcome is what a run leaves.
type outcome struct {
	waits   []float64 // of live clients until their answers, in seconds; endless if they gave up
	jobs    []*store.Job
	records []*record.Record // of the jobs
	ledger  []sim.Batch
}

// A rig is a gateway that is running in a scene.
type rig struct {
	*testing.T
	client *http.Client
}

// calls returns a scene's live calls as the simulator would have served them. Their times serve as arrivals too.
func (s scene) calls(from, to time.Time) iter.Seq[*record.Record] {
	return sim.History(s.model, sim.Traffic{Provider: "plain", Model: "m", PerHour: s.perHour, PrefixTokens: 1, PromptTokens: 300, Plain: 1}, from, to)
}

// play runs a scene, with work beside its live calls, until every job has ended.
func (s scene) play(t *testing.T, work func(*rig)) (o outcome) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(s.from))
		dir, provider := t.TempDir(), sim.New(s.model)
		db, err := store.Open(t.Context(), dir)
		must(t, err)
		defer db.Close()
		must(t, db.Append(t.Context(), slices.Collect(s.calls(s.from.Add(-s.history), s.from))))
		r, stop := s.start(t, dir, provider)
		defer stop()

		var (
			clients sync.WaitGroup
			mu      sync.Mutex
		)
		clients.Go(func() { work(r) })
		for arrival := range s.calls(s.from, s.to) {
			time.Sleep(time.Until(arrival.At))
			clients.Go(func() {
				wait := math.Inf(1)
				if r.ask("plain/m", arrival.ID) {
					wait = time.Since(arrival.At).Seconds()
				}
				mu.Lock()
				defer mu.Unlock()
				o.waits = append(o.waits, wait)
			})
		}
		clients.Wait()
		for left := int64(1); left > 0 && time.Since(s.to) < week; time.Sleep(10 * time.Minute) {
			left, err = db.UnendedJobs(t.Context())
			must(t, err)
		}
		o.jobs, o.ledger = collect(t, db.Jobs(t.Context(), store.JobQuery{})), provider.Batches()
		o.records = collect(t, db.Records(t.Context(), store.RecordQuery{Filter: store.Filter{Source: record.Job}}))
	})
	return o
}

func (s scene) start(t *testing.T, dir string, provider http.Handler) (r *rig, stop func()) {
	handler := provider
	if s.noHeaders {
		handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { provider.ServeHTTP(reticent{w}, r) })
	}
	network := stage.Serve(t, map[string]http.Handler{"plain": handler, "openai": handler, "anthropic": handler})
	gateway := network.Start(t, fmt.Sprintf(gatewayConfig, s.slots), dir)
	return &rig{t, gateway.Client}, gateway.Stop
}

// A reticent reply has no headers about quotas, but for Retry-After.
type reticent struct{ http.ResponseWriter }

func (w reticent) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w reticent) WriteHeader(status int) {
	for name := range w.Header() {
		if strings.Contains(name, "Ratelimit") {
			delete(w.Header(), name)
		}
	}
	w.ResponseWriter.WriteHeader(status)
}

var passage = strings.Repeat("Sum up this passage. ", 60)

// post makes one call, whose prompt has a name in it. A status of 0 means that the reply was cut short.
func (r *rig) post(model, name string, header http.Header) (int, http.Header) {
	body := fmt.Sprintf(`{"model":%q,"max_tokens":1000,"messages":[{"role":"user","content":"%s: %s"}]}`, model, name, passage)
	req, _ := http.NewRequestWithContext(r.Context(), http.MethodPost, stage.URL+"/v1/chat/completions", strings.NewReader(body))
	req.Header = header
	resp, err := r.client.Do(req)
	if err != nil {
		return 0, nil
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil {
		return 0, nil
	}
	return resp.StatusCode, resp.Header
}

// ask makes a live call, and retries twice as the official SDKs do. It reports whether it was answered.
func (r *rig) ask(model, name string) bool {
	for retries := 0; ; retries++ {
		status, header := r.post(model, name, http.Header{})
		if status == http.StatusOK || retries == 2 {
			return status == http.StatusOK
		}
		time.Sleep(cmp.Or(admit.RetryAfter(header, time.Now()), time.Second/2<<retries))
	}
}

// asJobs submits each call at its time. They must be in order.
func asJobs(calls []call) func(*rig) {
	return func(r *rig) {
		for i, c := range calls {
			time.Sleep(time.Until(c.at))
			header := http.Header{"Prefer": {"respond-async"}}
			if c.due != "" {
				header.Set("Hourgate-Due", c.due)
			}
			if status, _ := r.post(c.model, fmt.Sprint("job ", i), header); status != http.StatusAccepted {
				r.Errorf("a job got %d", status)
			}
		}
	}
}

// atOnce submits the same calls with no due time.
func atOnce(calls []call) func(*rig) {
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].due = ""
	}
	return asJobs(calls)
}

// onTime returns the share of some calls that were answered by their due times.
func (o outcome) onTime(calls []call) float64 {
	var n float64
	for _, j := range o.jobs {
		if j.State == store.JobDone && (j.Due.IsZero() || !j.EndedAt.After(j.Due)) {
			n++
		}
	}
	return n / float64(len(calls))
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1))]
}

func collect[T any](t *testing.T, seq iter.Seq2[T, error]) (all []T) {
	for v, err := range seq {
		must(t, err)
		all = append(all, v)
	}
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
