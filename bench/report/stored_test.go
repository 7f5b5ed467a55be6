//go:build bench && linux

package report

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/testkit"
)

var keep = flag.String("stores", "", "a directory in which to keep the stores for the next run")

const (
	maxStoredGrowth = 2 // ten million records, over one million
	storedModels    = 10
	// The stores hold six weeks, which these bounds name.
	since, until = "2026-02-16", "2026-03-30"
)

func TestStored(t *testing.T) {
	dir := cmp.Or(*keep, t.TempDir())
	small, large := fillStore(t, dir, million), fillStore(t, dir, 10*million)
	binary := build(t)

	t.Run("dashboard", func(t *testing.T) {
		compare(t, maxStoredGrowth, dashboard(t, binary, small, million), dashboard(t, binary, large, 10*million))
	})
	t.Run("command", func(t *testing.T) {
		command := func(data string, rows int64) func(*testing.T) cost {
			return func(t *testing.T) cost {
				return runReport(t, binary, rows, "--data", data, "--since", since+"T00:00:00Z", "--until", until+"T00:00:00Z")
			}
		}
		compare(t, maxStoredGrowth, command(small, million), command(large, 10*million))
	})
}

// fillStore stores streamed calls, warm and cold, with every metric. They are
// imports, so that the server expires none.
func fillStore(t *testing.T, dir string, rows int) string {
	dir = filepath.Join(dir, strconv.Itoa(rows))
	done := filepath.Join(dir, "filled")
	if _, err := os.Stat(done); err == nil {
		return dir
	}
	db, err := store.Open(t.Context(), dir)
	check(t, err)
	r, step := rand.New(rand.NewPCG(1, 1)), sixWeeks/time.Duration(rows)
	batch := make([]*record.Record, 20_000)
	for i := range rows {
		if batch[i%len(batch)] = storedCall(r, i, start.Add(time.Duration(i)*step)); (i+1)%len(batch) == 0 {
			check(t, db.Append(t.Context(), batch))
		}
	}
	check(t, db.Maintain(t.Context(), start, store.Retention{Records: 45 * 24 * time.Hour}))
	check(t, db.Close())
	check(t, os.WriteFile(done, nil, 0o600))
	return dir
}

func storedCall(r *rand.Rand, serial int, at time.Time) *record.Record {
	c := record.Result{Provider: "provider", Model: "model-" + strconv.Itoa(r.IntN(storedModels)), Stream: true, Outcome: record.Overloaded}
	if r.Float64() >= 0.02 {
		prompt, cached, answer, first, total := drawCall(r, at)
		c.Outcome = record.OK
		c.InputTokens, c.CachedTokens, c.OutputTokens = record.Some(int64(prompt)), record.Some(int64(cached)), record.Some(int64(answer))
		c.FirstTokenMS, c.FirstAnswerMS, c.TotalMS = record.Some(math.Round(first)), record.Some(math.Round(first)), record.Some(math.Round(total))
		c.MaxGapMS, c.TokensPerS = record.Some(math.Round(80*math.Exp(0.5*r.NormFloat64()))), record.Some(math.Round(1000*float64(answer)/(total-first)))
		c.Cache = c.CacheState()
	}
	return &record.Record{
		ID: fmt.Sprintf("%012d", serial), At: at, Source: record.Import, Operation: record.Generate,
		Result: c, Attempts: []record.Attempt{{Kind: record.First, Result: c}},
	}
}

// dashboard starts a server, and returns what it spends on the page with the heat maps.
func dashboard(t *testing.T, binary, data string, rows int64) func(*testing.T) cost {
	config, address := filepath.Join(t.TempDir(), "hourgate.yaml"), "127.0.0.1:"+testkit.FreePort(t)
	check(t, os.WriteFile(config, []byte("providers: {local: {base_url: 'http://127.0.0.1:1'}}\n"), 0o600))
	cmd := exec.Command(binary, "serve", "-c", config, "--data", data, "--listen", address)
	testkit.StartServer(t, cmd, "http://"+address+"/healthz")
	get := func(t *testing.T, path string) []byte {
		reply, err := http.Get("http://" + address + path + "?tz=UTC&since=" + since + "&until=" + until)
		check(t, err)
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		if check(t, err); reply.StatusCode != http.StatusOK {
			t.Fatalf("%s: %s", reply.Status, body)
		}
		return body
	}
	var shown struct{ Series []struct{ Requests int64 } }
	if check(t, json.Unmarshal(get(t, "/api/v1/heatmap"), &shown)); shown.Series[0].Requests != rows {
		t.Fatalf("the heat map has %d of %d calls", shown.Series[0].Requests, rows)
	}
	return func(t *testing.T) cost {
		const loads = 5 // the kernel counts CPU time in hundredths of a second
		began, spent := time.Now(), cpuOf(t, cmd.Process.Pid)
		for range loads {
			get(t, "/")
		}
		return cost{elapsed: time.Since(began) / loads, cpu: (cpuOf(t, cmd.Process.Pid) - spent) / loads}
	}
}

func cpuOf(t *testing.T, pid int) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	check(t, err)
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	check(t, err)
	return (user + system) * 10 * time.Millisecond
}
