// Package stability finds when a provider changed what serves a model, or how
// fast, whether that follows load, and whether it kept its promises. The evidence
// is days that agree with each other, not the number of calls.
package stability

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// Options are what Run needs beside the calls.
type Options struct {
	Zone     *time.Location // of days and hours; nil means UTC
	Promises map[string]config.Promise
}

// maxHistories is how many targets have their history told. All have their promises checked.
const maxHistories = 50

// Run reads the calls of set, and the probes of the same targets apart from them.
func Run(ctx context.Context, set *source.Set, o Options) (*Result, error) {
	o.Zone = cmp.Or(o.Zone, time.UTC)
	c := &collector{Options: o, filter: set.Filter, tracks: map[trackKey]*track{}}
	calls := *set
	if promisesFirstToken(o.Promises) {
		// A record names the target that served it, which would hide the silences that another made good.
		// Only this promise needs them, and a narrower filter is sampled less.
		calls.Filter.Provider, calls.Filter.Model = "", ""
	}
	probeScope, err := calls.EachWithProbes(ctx, c.visit, c.visit)
	if err != nil {
		return nil, err
	}
	r := &Result{
		Scope: set.Scope, ProbeScope: probeScope, Zone: o.Zone.String(),
		Notes: []string{}, Targets: []Target{}, Probes: []Target{}, Promises: []Check{},
	}
	tracks := c.busiest()
	for _, t := range tracks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		r.add(t, o.Zone)
	}
	r.Promises = append(strongest(r.Promises), c.unmatched(tracks)...)
	r.Questions = r.questions()
	if len(r.Probes) > 0 {
		r.Simulated = r.Simulated || probeScope.Simulated
		r.LeftOut = slices.DeleteFunc(r.LeftOut, func(p source.Population) bool { return p.Source == record.Probe })
	}
	r.noteLimits(c)
	r.Summary = r.summary()
	return r, nil
}

func promisesFirstToken(promises map[string]config.Promise) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(promises)), func(p config.Promise) bool { return p.MaxFirstToken > 0 })
}

// busiest returns the tracks to report. Probes have no route, so where one is
// asked for, only those of its targets count.
func (c *collector) busiest() []*track {
	var tracks []*track
	for _, t := range c.tracks {
		if c.filter.Route == "" || c.tracks[trackKey{Target: t.Target}] != nil {
			tracks = append(tracks, t)
		}
	}
	slices.SortFunc(tracks, func(a, b *track) int {
		return cmp.Or(cmp.Compare(b.calls.total().weight, a.calls.total().weight), cmp.Compare(a.name(), b.name()))
	})
	return tracks
}

func (r *Result) add(t *track, zone *time.Location) {
	r.Promises = append(r.Promises, t.checks(zone)...)
	targets := &r.Targets
	if t.probes {
		targets = &r.Probes
	}
	switch {
	case len(t.calls.values) == 0:
	case len(*targets) == maxHistories:
		r.note("Only the %d busiest targets are described. Choose others with --provider or --model.", maxHistories)
	default:
		h := &history{track: t, zone: zone}
		var cut bool
		if h.calendar, cut = calendarOf(&t.calls); cut {
			r.note("Changes are looked for in a target's last %s with calls.", dayCount(maxDays))
		}
		if t.calls.cells[cell{hour: untimed}].rows > 0 {
			r.note("Calls with no time count in shares and promises, but cannot show when anything changed.")
		}
		*targets = append(*targets, h.tell())
	}
}

func (r *Result) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// unmatched lists the promises that cover no call, since a name may be misspelt.
func (c *collector) unmatched(tracks []*track) (checks []Check) {
	if c.filter.Route != "" || c.filter.Provider != "" || c.filter.Model != "" || c.filter.Region != "" {
		return nil
	}
	left := maps.Clone(c.Promises)
	for _, t := range tracks {
		for _, key := range config.PromiseKeys(t.Target) {
			delete(left, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(left)) {
		checks = append(checks, Check{Target: key, Verdict: CannotTell, Finding: "No call in this range was served under that name."})
	}
	return checks
}

// noteLimits says what the result cannot show, and takes back the verdicts that rest on calls which were left out.
func (r *Result) noteLimits(c *collector) {
	if c.full {
		r.note("The calls have too many targets, values or hours to hold, so some were left out. Narrow them with --since, --provider or --model.")
		for i, check := range r.Promises {
			if check.Verdict == Kept {
				r.Promises[i].Verdict, r.Promises[i].Finding = CannotTell, "It held in the calls that were read, but some were left out."
			}
		}
	}
	if c.thinner.mask != 0 {
		r.note("Speeds by day and hour are drawn from about one call in %d.", c.thinner.mask+1)
	}
	if r.Sampled || r.ProbeScope.Sampled {
		r.note("The store was sampled, so counts are estimates, and a rare value may have been missed.")
	}
	for _, t := range slices.Concat(r.Targets, r.Probes) {
		for _, s := range t.Signals {
			if s.Subject == Answer && s.Pattern != Steady {
				r.note("Changed text alone is no regression: at temperature 0, the size of a provider's batch can change the words. Only an eval shows whether answers got worse.")
			}
			if len(following(s.Load)) > 0 {
				r.note("Moving with load does not prove that load is the cause.")
			}
		}
	}
}

func (r *Result) summary() string {
	var all, changed, loaded []string
	note := func(names *[]string, name string, yes bool) {
		if yes && !slices.Contains(*names, name) {
			*names = append(*names, name)
		}
	}
	days, signals := 0, 0
	for _, t := range slices.Concat(r.Targets, r.Probes) {
		note(&all, t.Name, true)
		for _, s := range t.Signals {
			note(&changed, t.Name, s.Pattern == Switched)
			note(&loaded, t.Name, len(following(s.Load)) > 0)
		}
		for _, s := range t.Speeds {
			note(&changed, t.Name, s.Pattern == Changed)
		}
		days, signals = max(days, len(t.Days)), signals+len(t.Signals)
	}
	var said []string
	switch {
	case len(all) == 0:
		return "No call in this range was served, so there is nothing to compare."
	case len(changed) > 0:
		said = append(said, "Something changed at "+list(changed, "and")+".")
	case days < 2*stepDays && signals == 0:
		said = append(said, fmt.Sprintf("There is too little to tell: a change of speed takes %d days to find.", 2*stepDays))
	case days < 2*stepDays:
		said = append(said, fmt.Sprintf("No switch was seen at %s, but a change of speed takes %d days to find.", story.Plural(len(all), "target"), 2*stepDays))
	default:
		said = append(said, fmt.Sprintf("No lasting change was found at %s in %s.", story.Plural(len(all), "target"), dayCount(days)))
	}
	if signals == 0 {
		said = append(said, "The calls report no served model, fingerprint, tier or region, so a switch would not show.")
	}
	if len(loaded) > 0 {
		said = append(said, "What serves your calls follows load at "+list(loaded, "and")+".")
	}
	if len(r.Promises) > 0 {
		said = append(said, fmt.Sprintf("Promises: %d broken, %d kept, %d that this data cannot tell.", r.Count(Broken), r.Count(Kept), r.Count(CannotTell)))
	}
	return strings.Join(said, " ")
}
