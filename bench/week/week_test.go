//go:build bench

package week

import (
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"testing"
)

var (
	seeds = flag.Uint64("seeds", 5, "runs of each arm")
	first = flag.Uint64("seed", 1, "the first run's seed")
	only  = flag.String("arms", "direct|plain|Hourgate", "plays the arms whose names match this expression; . adds the ablations")
)

// TestWeek holds Hourgate to its aims, each by the median over the seeds of its change against a rival.
func TestWeek(t *testing.T) {
	d := readDemand(t)
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is small, and CPU is what a run costs
	if _, err := os.Stat("/dev/shm"); err == nil {
		t.Setenv("TMPDIR", "/dev/shm") // or the stores would wait for a disk, which virtual time cannot skip
	}
	t.Run(mainWeek.name, func(t *testing.T) {
		o := playAll(t, mainWeek, d, append([]arm{direct, plain, hourgate}, ablations...))
		if runs := o.runs[direct.name]; runs != nil && math.Abs(jobShare.over(runs).median()-30) > 1.5 {
			t.Error("jobs are not 30% of the direct client's cost")
		}
		o.compare(t, direct, peakP95, weekP95, cost, restCost, chatCost)
		o.compare(t, hourgate, peakP95, cost)
		o.hold(t, direct, peakP95, math.Inf(-1), -30)
		o.hold(t, direct, cost, math.Inf(-1), -12)
		o.hold(t, direct, deadlines, 0, math.Inf(1))
		o.hold(t, direct, jobsInTime, 0, math.Inf(1))
	})
	for _, w := range unkindWeeks {
		t.Run(w.name, func(t *testing.T) {
			o := playAll(t, w, d, []arm{direct, plain, hourgate})
			// Less thinking must not hide what routing costs, so chat is also held to the limit by itself.
			harms := []measure{peakP95, weekP95, liveCost, chatCost}
			o.compare(t, plain, harms...)
			for _, m := range harms {
				o.hold(t, plain, m, math.Inf(-1), 3)
			}
		})
	}
}

// An outcome has each arm's runs in one world, in the order of their seeds.
type outcome struct {
	arms []arm
	runs map[string][]*run
}

// playAll plays the arms side by side, and prints their figures.
func playAll(t *testing.T, w world, d demand, arms []arm) outcome {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		t.Fatal(err)
	}
	o := outcome{slices.DeleteFunc(arms, func(a arm) bool { return !wanted.MatchString(a.name) }), map[string][]*run{}}
	if len(o.arms) == 0 || *seeds == 0 {
		t.Skip("the flags leave nothing to play")
	}
	for _, a := range o.arms {
		o.runs[a.name] = make([]*run, *seeds)
	}
	played := t.Run("play", func(t *testing.T) {
		for i := range *seeds {
			seed := *first + i
			calls := d.calls(seed)
			for _, a := range o.arms {
				t.Run(fmt.Sprint(a.name, " ", seed), func(t *testing.T) {
					t.Parallel()
					r := play(t, w, a, seed, calls)
					o.runs[a.name][i] = r
					t.Logf("%d calls: p95 at the peak %.3f s, %.1f%% of deadlines met, $%.3f", len(calls), peakP95.of(r), deadlines.of(r), cost.of(r))
				})
			}
		}
	})
	if !played {
		t.FailNow()
	}
	t.Logf("simulated; the median and range of %d seeds:\n%s", *seeds,
		table(o.arms, measures, func(m measure, a arm) string { return m.over(o.runs[a.name]).text(m.format) }))
	return o
}

// compare prints how the other arms differ from a rival, if that was played.
func (o outcome) compare(t *testing.T, rival arm, rows ...measure) {
	rivals := o.runs[rival.name]
	others := slices.DeleteFunc(slices.Clone(o.arms), func(a arm) bool { return a.name == rival.name })
	if rivals != nil && len(others) > 0 {
		t.Logf("against %s, in percent:\n%s", rival.name,
			table(others, rows, func(m measure, a arm) string { return m.change(o.runs[a.name], rivals).text("%+.1f") }))
	}
}

// hold fails unless Hourgate's change against a rival is within bounds, if both were played.
func (o outcome) hold(t *testing.T, rival arm, m measure, least, most float64) {
	runs, rivals := o.runs[hourgate.name], o.runs[rival.name]
	if runs == nil || rivals == nil {
		return
	}
	if change := m.change(runs, rivals).median(); !(change >= least && change <= most) {
		t.Errorf("%s: %+.1f%% against %s, and the aim is from %+.0f%% to %+.0f%%", m.name, change, rival.name, least, most)
	}
}
