package stability

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
)

// maxPrompts is how many prompts' answers are described for a target.
const maxPrompts = 40

// A history is a track being told.
type history struct {
	*track
	zone     *time.Location
	calendar calendar
	slow     map[hour]float64 // the logarithm of the provider's wait, for like calls
}

func (t *track) name() string { return cmp.Or(story.Target(t.Provider, t.Model), "(unnamed)") }

func (h *history) tell() Target {
	t := Target{
		Name: h.name(), Provider: h.Provider, Model: h.Model, Calls: figure.Whole(h.calls.total().weight), ownRegion: !h.imported,
		Findings: []string{}, Days: []string{}, Signals: []Signal{}, Speeds: []Speed{},
	}
	for _, d := range h.calendar {
		t.Days = append(t.Days, d.String())
	}
	for i, subject := range timed {
		if h.timings[i].all.rows == 0 || subject == Total && h.timings[0].all.rows > 0 {
			continue
		}
		speed, hours := h.speed(subject, &h.timings[i])
		t.Speeds = append(t.Speeds, speed)
		if subject != TokensPerS {
			h.slow = map[hour]float64{}
			for _, p := range hours {
				h.slow[p.hour] = p.y
			}
		}
	}
	for i, subject := range named {
		if len(h.names[i].values) > 0 {
			t.Signals = append(t.Signals, h.signal(subject, "", &h.names[i]))
		}
	}
	prompts := slices.SortedFunc(maps.Keys(h.answers), func(a, b prompt) int {
		return cmp.Or(cmp.Compare(h.answers[b].total().rows, h.answers[a].total().rows), cmp.Compare(a.name, b.name), cmp.Compare(a.hash, b.hash))
	})
	for _, p := range prompts[:min(len(prompts), maxPrompts)] {
		if h.answers[p].total().rows > 1 {
			t.Signals = append(t.Signals, h.signal(Answer, p.name, h.answers[p]))
		}
	}
	for _, s := range t.Signals {
		t.Findings = append(t.Findings, s.Findings...)
	}
	for _, s := range t.Speeds {
		t.Findings = append(t.Findings, s.Findings...)
	}
	return t
}
