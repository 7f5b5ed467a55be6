//go:build bench && linux

package overhead

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

const (
	fewJobs, manyJobs = 10_000, 100_000
	maxGrowth         = 12
	maxBesideJobs     = 1.05
)

// waitingConfig halves the price from three hours on, so that jobs are spread over the hours after that.
func waitingConfig() string {
	band := fmt.Sprintf("output: 1.6, bands: [{factor: 0.5, from: %q}]}", time.Now().Add(3*time.Hour).UTC().Format(time.RFC3339))
	return strings.ReplaceAll(configFormat, "output: 1.6}", band) + "jobs: {concurrency: 128}\n"
}

// A backlog is a gateway that has planned some jobs, and what they have cost it.
type backlog struct {
	*proxy
	accepting, planning time.Duration
	submitKB            int64
	db                  *store.Store
}

func TestJobs(t *testing.T) {
	p, w := build(t), workloads[0]
	upstream := startProvider(t, w.exchange)
	none, few, many := p.backlog(t, upstream, 0), p.backlog(t, upstream, fewJobs), p.backlog(t, upstream, manyJobs)
	all := []*backlog{none, few, many}

	// Any minute has one review of the plan.
	var before [3]time.Duration
	for i, b := range all {
		before[i] = b.cpu(t)
	}
	time.Sleep(time.Minute)
	for i, b := range all {
		report(t, "%-11s  CPU: %v to accept, %v to start and plan, %v for an idle minute; peak memory: %d MB in submit, %.0f MB in serve", b.name,
			b.accepting.Round(time.Millisecond), b.planning.Round(time.Millisecond), (b.cpu(t) - before[i]).Round(time.Millisecond), b.submitKB>>10, b.peakKB(t)/1024)
	}
	growth := float64(many.accepting+many.planning) / float64(few.accepting+few.planning)
	judge(t, fmt.Sprintf("ten times the jobs cost %.1f times as much", growth), sample{growth}, maxGrowth)

	few.finish()
	w.limit = maxBesideJobs
	compareCPU(t, []*proxy{none.proxy, many.proxy}, w)
	if waiting := many.waiting(t); waiting != manyJobs {
		t.Errorf("%d jobs waited throughout", waiting)
	}
}

// backlog submits a file of jobs, and then runs a gateway until they have their plan.
func (p programs) backlog(t *testing.T, upstream *provider, jobs int) *backlog {
	b, dir := new(backlog), configure(t, upstream, waitingConfig())
	data := filepath.Join(dir, "data")
	if jobs > 0 {
		line := fmt.Appendf(nil, `{"url":"/v1/chat/completions","body":%s}`+"\n", upstream.request)
		file, err := os.Create(filepath.Join(dir, "jobs.jsonl"))
		for i := 0; i < jobs && err == nil; i++ { // not built in memory, since a child's peak starts at its parent's
			_, err = file.Write(line)
		}
		must(t, errors.Join(err, file.Close()))
		submit := exec.Command(p.hourgate, "jobs", "submit", "jobs.jsonl", "--due", "36h", "--data", data)
		submit.Dir = dir
		if out, err := submit.CombinedOutput(); err != nil {
			t.Fatalf("submit: %v\n%s", err, out)
		}
		b.accepting = submit.ProcessState.UserTime() + submit.ProcessState.SystemTime()
		b.submitKB = submit.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	}
	b.proxy = p.serve(t, upstream, dir)
	b.name = fmt.Sprint(jobs, " jobs")
	var err error
	b.db, err = store.OpenReadOnly(t.Context(), data)
	must(t, err)
	t.Cleanup(func() { b.db.Close() })
	for planned := false; !planned; time.Sleep(100 * time.Millisecond) {
		heads, err := b.db.Heads(t.Context())
		must(t, err)
		planned = len(heads) == 0 || heads[0].Kind != ""
	}
	b.planning = b.cpu(t)
	return b
}

// waiting counts the jobs that are planned for a later hour.
func (b *backlog) waiting(t *testing.T) (jobs int64) {
	lots, err := b.db.Lots(t.Context())
	must(t, err)
	for _, l := range lots {
		if l.Lane == record.OffPeak {
			jobs += l.Count
		}
	}
	return jobs
}

func (b *backlog) peakKB(t *testing.T) float64 { return b.readKB(t, "status", "VmHWM") }
