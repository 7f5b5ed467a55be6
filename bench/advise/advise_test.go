//go:build bench

package advise

import (
	"flag"
	"slices"
	"testing"

	"github.com/hourgate/hourgate/internal/advise"
)

var (
	seeds = flag.Uint64("seeds", 5, "runs of each scene")
	first = flag.Uint64("seed", 1, "the first run's seed")
)

func TestAppliedAdviceSavesWhatItSaid(t *testing.T) {
	for _, s := range scenes {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			for seed := *first; seed < *first+*seeds; seed++ {
				s.try(t, seed)
			}
		})
	}
}

func (s scene) try(t *testing.T, seed uint64) {
	before, said := s.play(t, seed, nil)
	i := slices.IndexFunc(said.Advice, func(a advise.Advice) bool { return a.Kind == s.kind && a.Subject != "other" })
	if i < 0 {
		t.Errorf("seed %d: no %s advice: %v", seed, s.kind, said.NoAdvice)
		return
	}
	a := &said.Advice[i]
	after, again := s.play(t, seed, a)
	for _, saving := range a.Savings() {
		saved := s.measure(saving, a, before) - s.measure(saving, a, after)
		if saving.Measure == "mean first token" {
			var concerned float64
			for _, r := range before {
				if s.concerns == nil || s.concerns(r, a) {
					concerned++
				}
			}
			saved /= concerned
		}
		report := t.Logf
		if rounding := 1e-5 * saving.Before; saved < saving.Low-rounding || saved > saving.High+rounding {
			report = t.Errorf
		}
		percent := 100 / saving.Before
		report("seed %d: %-24s said %5.1f%% to %5.1f%%, and saved %5.1f%%", seed, saving.Measure, percent*saving.Low, percent*saving.High, percent*saved)
	}
	if slices.ContainsFunc(again.Advice, func(b advise.Advice) bool { return b.Kind == a.Kind && b.Subject == a.Subject }) {
		t.Errorf("seed %d: it is advised again after it was applied", seed)
	}
}
