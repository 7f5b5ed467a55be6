package cron

import (
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
)

// What makes a rise in traffic an entry's own.
const (
	leastFirings = 3
	leastBurst   = 10  // calls
	burstSigmas  = 3   // beyond what chance adds to the calls around it
	burstShare   = 0.8 // of the firings must have one
)

const quartersInHour = 4

// measure estimates a job's run from the calls that followed its past firings, less
// those of like spans before and after. It returns nil unless nearly every firing
// has such a burst, or if another entry could have caused them.
func (a *audit) measure(j *job) *workload {
	if a.Last.IsZero() || len(j.file.Schedule.Minutes) > 1 {
		return nil
	}
	firings := a.pastFirings(j)
	extra := make([]tally, len(a.targets))
	var bursts, others float64
	for _, at := range firings {
		from, until := quarterOf(at), quarterOf(at.Add(a.Lasts-time.Second))+1
		// Whole hours away, so that what runs every hour cancels out.
		away := (until - from + quartersInHour - 1) / quartersInHour * quartersInHour
		before, after := a.sum(from-away, until-away, extra, -0.5), a.sum(from+away, until+away, extra, -0.5)
		during := a.sum(from, until, extra, 1)
		// The busier neighbour is the test, so that the start of a working day is no burst.
		if around := max(before, after); during-around >= max(leastBurst, burstSigmas*math.Sqrt(2*around)) {
			bursts++
		}
		others += (before + after) / 2
	}
	n := float64(len(firings))
	if n < leastFirings || bursts < burstShare*n || a.hasRival(j, firings) {
		return nil
	}
	var all tally
	for i := range extra {
		all.add(&extra[i], 1/n)
	}
	if all.calls < leastBurst {
		return nil
	}
	w := a.newWork(Size{Source: Traffic, Calls: figure.Whole(all.calls), Firings: len(firings)}, extra)
	w.dominant = all.calls > others/n
	if all.timed > 0 && all.ms > 0 {
		w.ms = all.calls * all.ms / all.timed
	}
	return w
}

// pastFirings returns those that ended within the history.
func (a *audit) pastFirings(j *job) (firings []time.Time) {
	for _, date := range j.file.Schedule.Dates(dateOf(a.First.In(j.zone)), dateOf(a.Last.In(j.zone)).AddDate(0, 0, 1)) {
		for _, start := range j.starts {
			if at := j.at(date, start); quarterOf(at) >= quarterOf(a.First) && !at.Add(a.Lasts).After(a.Last) {
				firings = append(firings, at)
			}
		}
	}
	return firings
}

// hasRival reports whether another of the chosen entries starts within a run's length of most of the firings.
func (a *audit) hasRival(j *job, firings []time.Time) bool {
	return slices.ContainsFunc(a.jobs, func(other *job) bool {
		if other == j || !other.chosen {
			return false
		}
		theirs, shared := a.pastFirings(other), 0
		for _, at := range firings {
			i, _ := slices.BinarySearchFunc(theirs, at.Add(time.Second-a.Lasts), time.Time.Compare)
			if i < len(theirs) && theirs[i].Sub(at) < a.Lasts {
				shared++
			}
		}
		return 2*shared > len(firings)
	})
}

// sum returns the calls in some quarter-hours, and adds each target's to its tally with a weight.
func (a *audit) sum(from, until quarter, tallies []tally, weight float64) (calls float64) {
	for i, t := range a.targets {
		for q := from; q < until; q++ {
			if in := t.quarters[q]; in != nil {
				calls += in.calls
				tallies[i].add(in, weight)
			}
		}
	}
	return calls
}
