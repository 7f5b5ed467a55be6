package clocks

import (
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/insight/story"
)

// stale is the age past which a stored state is not that of a running watcher, which saves each minute.
const stale = 3 * time.Minute

var names = map[watch.Kind]struct{ one, many, meaning string }{
	watch.Step: {"step", "steps",
		"A step cannot lengthen a duration, so look for a common cause, such as a virtual machine that was paused or moved."},
	watch.Slew: {"slew", "slews",
		"A slew stretches a duration by far less than a spike, so look for a common cause, such as a congested network."},
	watch.Switch:     {"change of clocksource", "changes of clocksource", "The kernel's log says why it changed."},
	watch.Suspend:    {"suspend", "suspends", "Connections to providers seldom outlive a suspend."},
	watch.Pause:      {"pause", "pauses", "Those waits are this host's and not the provider's: look at CPU limits, swap and the hypervisor."},
	watch.StoreAhead: {"start with the store ahead", "starts with the store ahead", ""},
}

// Name returns the words for one event of a kind, and for many.
func Name(kind watch.Kind) (one, many string) {
	if n, known := names[kind]; known {
		return n.one, n.many
	}
	return string(kind), string(kind)
}

// Title returns what a concern is about.
func Title(c watch.Concern) string {
	return map[watch.Concern]string{
		watch.Jumped: "Steps", watch.Slewing: "Rate", watch.Off: "Offset", watch.Unsynchronized: "Sync", watch.SlowSource: "Clocksource",
	}[c]
}

func counted(n int, kind watch.Kind) string {
	one, many := Name(kind)
	if n == 1 {
		return "1 " + one
	}
	return story.Count(n) + " " + many
}

func (r *Result) describe(now time.Time) {
	var counts, spiking []string
	for _, kind := range watch.Kinds {
		if n := r.Count(kind); n > 0 {
			counts = append(counts, counted(n, kind))
		}
	}
	for i := range r.Coincidence {
		c := &r.Coincidence[i]
		c.Summary = c.describe()
		if c.Verdict == Coincides {
			spiking = append(spiking, names[c.Kind].many)
		}
	}
	switch {
	case len(counts) > 0:
		r.Summary = "The watcher saw " + story.List(counts, "and") + "."
	case len(r.Quarters) > 0:
		r.Summary = "The clocks ran steadily while they were watched."
	default:
		r.Summary = "The clocks were not watched in this range."
	}
	if len(spiking) > 0 {
		r.Summary += " Latency spikes coincide with the " + story.List(spiking, "and") + "."
	}
	r.Notes = r.notes(now)
}

func (r *Result) notes(now time.Time) []string {
	notes := story.Prose{}
	notes.SayIf(r.Simulated, "The host is simulated, so these events describe no real machine.")
	notes.SayIf(r.Truncated, "Only the latest %s events are counted.", story.Count(maxEvents))
	notes.SayIf(r.StoreAheadMS.Valid, "The store was last written %s ahead of this clock, so calls since then may be out of order, or out of range.",
		story.Duration(r.StoreAheadMS.V))
	s := r.State
	if s == nil {
		notes.Say("The gateway watches them unless its config has clock.watch off, and so does the command hourgate clock watch.")
		return notes
	}
	age := now.Sub(s.At)
	notes.SayIf(age > stale, "Nothing has watched the clocks for %s.", story.Span(age))
	notes.SayIf(age <= stale && s.Doubt.Valid, "The wall clock is not trusted: %s.", s.Doubt.V)
	notes.SayIf(s.Dropped > 0, "%s came too fast to be kept.", story.Plural(s.Dropped, "more event"))
	return notes
}

func (c *Coincidence) describe() string {
	figures := fmt.Sprintf("At %s, %s of calls had a spike, against %s in the minutes around",
		counted(c.Judged, c.Kind), story.Percent(c.ShareAtEvents.V), story.Percent(c.ShareAround.V))
	switch {
	case c.Judged == 0:
		return "There were no calls to compare, at the time and in calm minutes around it."
	case c.Verdict == TooLittleData:
		return figures + ". That is too little to rule out chance."
	case c.Verdict == NoEvidence:
		return fmt.Sprintf("%s, which chance explains (p = %.2g).", figures, c.PValue.V)
	}
	return fmt.Sprintf("%s, which is more than chance (p = %.2g). %s", figures, c.PValue.V, names[c.Kind].meaning)
}
