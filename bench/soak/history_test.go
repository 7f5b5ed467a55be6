//go:build bench && linux

package soak

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

var rows = flag.Int("rows", 2_000_000, "the records in the large store")

const (
	day  = 24 * time.Hour
	kept = 45 * day

	maxMedianRatio, maxTailRatio = 1.25, 2 // of a call's time, over that at a gateway with no history and no reader
	maxPageRatio                 = 3       // of a page's time, over that with a tenth of the records and no cleanup
)

var pages = []string{"/", "/requests", "/report", "/usage"}

// The three gateways run at once and are asked in turn, so that all meet the same noise.
func TestHistory(t *testing.T) {
	w, binary := onLoopback(t, world{}), build(t)
	config := fmt.Sprintf("{admin_token: %s, keys: {open: {secret: open-secret}}, providers: {p: {base_url: %q, api_key: k}}}", adminToken, w.url)
	smallStore, largeStore := fill(t, *rows/10, kept-day), fill(t, *rows, 2*kept) // half of which has expired
	quiet, small, large := serve(t, binary, config, t.TempDir()), serve(t, binary, config, smallStore), serve(t, binary, config, largeStore)

	var cleaned atomic.Bool
	var callTimes [2][]time.Duration
	var calling sync.WaitGroup
	calling.Go(func() { callTimes = timeCalls(t, [2]*process{quiet, large}, &cleaned) })
	pageTimes, began := map[string]*[2][]time.Duration{}, time.Now()
	for stale := hasExpired(t, largeStore); stale() && !t.Failed(); {
		for _, page := range pages {
			if pageTimes[page] == nil {
				pageTimes[page] = new([2][]time.Duration)
			}
			for i, p := range []*process{small, large} {
				asked := time.Now()
				if _, err := get(t.Context(), p.dial, page); err != nil {
					t.Error(err)
				}
				pageTimes[page][i] = append(pageTimes[page][i], time.Since(asked))
			}
		}
	}
	cleaned.Store(true)
	if calling.Wait(); len(pageTimes) == 0 || len(callTimes[1]) < 500 {
		t.Fatal("the cleanup ended too soon to be judged; raise -rows")
	}
	t.Logf("%d records expired in %v, beside %d calls and %d loads of each page",
		*rows/2, time.Since(began).Round(time.Second), len(callTimes[1]), len(pageTimes["/"][1]))
	compare(t, "a call, p50", callTimes, 0.5, maxMedianRatio)
	compare(t, "a call, p99", callTimes, 0.99, maxTailRatio)
	for _, page := range pages {
		compare(t, page, *pageTimes[page], 0.5, maxPageRatio)
	}
	if dropped := scrape(t, large.dial).sum("records_dropped_total", ""); dropped > 0 {
		t.Errorf("%v records were dropped", dropped)
	}
}

func compare(t *testing.T, what string, times [2][]time.Duration, quantile, limit float64) {
	at := func(all []time.Duration) time.Duration {
		return slices.Sorted(slices.Values(all))[int(quantile*float64(len(all)))].Round(time.Microsecond)
	}
	ratio := float64(at(times[1])) / float64(at(times[0]))
	if t.Logf("%-12s %12v against %12v: %.2f, with a limit of %v", what, at(times[1]), at(times[0]), ratio, limit); ratio > limit {
		t.Errorf("%s is over its limit", what)
	}
}

// timeCalls calls each gateway about 50 times a second.
func timeCalls(t *testing.T, gateways [2]*process, done *atomic.Bool) (times [2][]time.Duration) {
	var peers [2]peer
	for i, p := range gateways {
		conn, err := p.dial(t.Context(), "tcp", "")
		if err != nil {
			t.Error(err)
			return times
		}
		defer conn.Close()
		peers[i] = peer{conn, bufio.NewReader(conn)}
	}
	for n := 0; !done.Load(); n++ {
		time.Sleep(10 * time.Millisecond)
		head, body := call{serial: n % 100, dialect: record.Chat, model: "p/m", key: "open", stream: true, fate: answered}.encode("Answer briefly.")
		asked := time.Now()
		if reply, err := peers[n%2].exchange(head+body, io.Discard); err != nil || reply.status != http.StatusOK {
			t.Errorf("a call got %v, %v", reply, err)
			break
		}
		times[n%2] = append(times[n%2], time.Since(asked))
	}
	return times
}

// fill returns a store of live calls to five models, spread evenly over the time up to now.
func fill(t *testing.T, n int, span time.Duration) (dir string) {
	dir = t.TempDir()
	db, err := store.Open(t.Context(), dir)
	must(t, err)
	r, start := rand.New(rand.NewPCG(1, 1)), time.Now().Add(-span)
	var batch []*record.Record
	for i := range n {
		wait := float64(200 + r.IntN(800))
		c := record.Result{Provider: "p", Model: fmt.Sprint("model-", r.IntN(5)), Stream: true, Outcome: record.OK}
		c.InputTokens, c.OutputTokens = record.Some(int64(100+r.IntN(4000))), record.Some(int64(10+r.IntN(500)))
		c.FirstTokenMS, c.FirstAnswerMS, c.TotalMS = record.Some(wait), record.Some(wait), record.Some(5*wait)
		batch = append(batch, &record.Record{
			ID: fmt.Sprintf("%012d", i), At: start.Add(span / time.Duration(n) * time.Duration(i)), Source: record.Live, Operation: record.Generate,
			Key: "open", Result: c, Attempts: []record.Attempt{{Kind: record.First, Result: c}},
		})
		if len(batch) == 20_000 || i == n-1 {
			must(t, db.Append(t.Context(), batch))
			batch = nil
		}
	}
	must(t, db.Maintain(t.Context(), start, store.Retention{Records: 45 * 24 * time.Hour})) // which compacts, and finds nothing expired
	must(t, db.Close())
	return dir
}

// hasExpired returns a check of whether a store still has records that it should not keep.
func hasExpired(t *testing.T, dir string) func() bool {
	db, err := store.Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { db.Close() })
	q := store.RecordQuery{Filter: store.Filter{Until: time.Now().Add(-kept - time.Hour)}, Limit: 1}
	return func() bool {
		for _, err := range db.Records(t.Context(), q) {
			return err == nil
		}
		return false
	}
}
