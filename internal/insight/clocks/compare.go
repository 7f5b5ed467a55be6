package clocks

import (
	"math/rand/v2"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	// A spike is a wait of spikeFactor times its series' median, and spikeMS more than it.
	spikeFactor, spikeMS = 2, 250

	// significance is strict because each kind of event gets a test of its own.
	significance = 0.01
	leastJudged  = 3
	draws        = 9999
)

// compare is a permutation test. If events have nothing to do with latency, an event's moment is
// like any other of its episode. The unit is the event: one stall that hits 1,000 calls counts once.
func compare(kind watch.Kind, events int, episodes []*episode) Coincidence {
	c := Coincidence{Kind: kind, Events: events, Judged: len(episodes), Verdict: TooLittleData, Profile: []Moment{}}
	if len(episodes) == 0 {
		return c
	}
	medians := mediansOf(episodes)
	var sums, counts [len(episode{})]float64
	var around float64
	shares, ways := make([][]float64, len(episodes)), 1.0 // ways to take one moment from each episode
	for e, ep := range episodes {
		var others float64
		for i, calls := range ep {
			if len(calls) == 0 {
				continue
			}
			share := spikeShare(calls, medians)
			shares[e] = append(shares[e], share)
			sums[i] += share
			counts[i]++
			if i != sides {
				others += share
			}
		}
		around, ways = around+others/float64(len(shares[e])-1), ways*float64(len(shares[e]))
	}
	mean := func(sum, n float64) record.Opt[float64] {
		return record.Opt[float64]{V: figure.Round(sum/max(n, 1), 4), Valid: n > 0}
	}
	for i := range sums {
		c.Profile = append(c.Profile, Moment{(i - sides) * int(spacing.Minutes()), mean(sums[i], counts[i])})
	}
	c.ShareAtEvents, c.ShareAround = c.Profile[sides].Share, mean(around, counts[sides])
	if len(episodes) < leastJudged || 1/ways > significance {
		return c
	}
	if c.PValue, c.Verdict = record.Some(chanceOf(sums[sides], shares)), NoEvidence; c.PValue.V <= significance {
		c.Verdict = Coincides
	}
	return c
}

// mediansOf pools every moment, so that a spike is the same thing at each.
func mediansOf(episodes []*episode) map[series]float64 {
	waits := map[series][]float64{}
	for _, ep := range episodes {
		for _, calls := range ep {
			for _, c := range calls {
				waits[c.series] = append(waits[c.series], c.waitMS)
			}
		}
	}
	medians := map[series]float64{}
	for s, all := range waits {
		medians[s] = figure.Median(all)
	}
	return medians
}

func spikeShare(calls []call, medians map[series]float64) float64 {
	var spikes float64
	for _, c := range calls {
		if usual := medians[c.series]; c.timedOut || c.waitMS >= max(spikeFactor*usual, usual+spikeMS) {
			spikes++
		}
	}
	return spikes / float64(len(calls))
}

// chanceOf returns how often one share from each episode adds up to sum or more. The same input gives the same answer.
func chanceOf(sum float64, shares [][]float64) float64 {
	random, asMany := rand.New(rand.NewPCG(1, 2)), 1
	for range draws {
		var drawn float64
		for _, choices := range shares {
			drawn += choices[random.IntN(len(choices))]
		}
		if drawn >= sum-1e-9 {
			asMany++
		}
	}
	return float64(asMany) / (draws + 1)
}
