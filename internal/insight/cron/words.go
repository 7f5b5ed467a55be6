package cron

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/cron/cronfile"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
)

var summaries = map[Verdict]string{
	AllDay:    "It fires through the day, so no other time would keep it out of a peak.",
	NoSetTime: "It has no set time of day, so there is nothing to move.",
	Never:     "It never fires: no date matches it.",
	Suspended: "It is suspended.",
	Unknown:   "Too little is known of its time of day to judge it.",
}

func (a *audit) describe(file *cronfile.File) {
	r := a.result
	for _, e := range r.Entries {
		e.Summary = summaries[e.Verdict]
	}
	for _, j := range a.jobs {
		if j.chosen {
			a.describeJob(j)
		}
	}
	r.Targets = []Target{}
	for _, p := range a.typical.parts {
		share := figure.Round(p.calls/float64(a.typical.Calls), 4)
		r.Targets = append(r.Targets, Target{p.Provider, p.Model, share, p.finding.Verdict, p.price != nil, p.banded()})
	}
	r.Headline, r.Basis, r.Notes = a.headline(), []string{a.latencyBasis(), a.priceBasis()}, append(a.assumptions(file), file.Notes...)
}

func (a *audit) count(is func(*Entry) bool) (n int) {
	for _, e := range a.result.Entries {
		if is(e) {
			n++
		}
	}
	return n
}

func (a *audit) headline() string {
	all, peaks := len(a.result.Entries), a.count(func(e *Entry) bool { return e.Slow || e.Dear })
	moved := a.count(func(e *Entry) bool { return e.Verdict == Move && (e.Slow || e.Dear) })
	judged := a.count(func(e *Entry) bool { return e.Size != nil && e.Verdict != Unknown })
	switch {
	case judged == 0 && a.count(func(e *Entry) bool { return e.Verdict == Unknown }) > 0:
		return "Too little is known to say whether any entry runs in a peak."
	case judged == 0:
		return "No entry has a time of day that could be moved."
	case peaks == 0:
		return "No entry with a time of day is known to run in a peak."
	case all == 1:
		return "The entry runs in a peak, and " + either(moved == 1, "has a better time.", "cannot be moved.")
	}
	return fmt.Sprintf("%d of %d entries %s in a peak, and %d of those can be moved.", peaks, all, either(peaks == 1, "runs", "run"), moved)
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// some names the first three items.
func some(items []string) string { return story.Few(items, 3, "and") }

func (a *audit) names(is func(*target) bool) (names []string) {
	for _, t := range a.targets {
		if is(t) {
			names = append(names, t.name())
		}
	}
	return names
}

func (a *audit) latencyBasis() string {
	if a.Last.IsZero() {
		return "Latency: there is no call to go by."
	}
	var says []string
	say := func(what string, is func(*target) bool) {
		if names := a.names(is); len(names) > 0 {
			says = append(says, what+" "+some(names))
		}
	}
	say("a daily rhythm at", (*target).rhythmic)
	say("no daily rhythm at", (*target).flat)
	say("too few days with a total time to tell at", func(t *target) bool { return !t.rhythmic() && !t.flat() })
	return fmt.Sprintf("Latency, by the calls up to %s: %s.", a.Last.In(a.Zone).Format("2 Jan 2006"), strings.Join(says, "; "))
}

func (a *audit) priceBasis() string {
	banded, unpriced := a.names((*target).banded), a.names(func(t *target) bool { return t.price == nil })
	switch {
	case len(a.targets) == 0:
		return "Prices: no model is known. Name one with --provider and --model, or give the config with -c."
	case len(unpriced) == len(a.targets):
		return "Prices: none is known for " + some(unpriced) + "."
	}
	text := "Prices: " + either(len(banded) == 0, "the same all day", "they follow the clock at "+some(banded))
	if len(unpriced) > 0 {
		text += "; none is known in " + a.currency + " for " + some(unpriced) + ", which money leaves out"
	}
	return text + "."
}

func (a *audit) assumptions(file *cronfile.File) []string {
	notes := story.Prose{}
	moves := a.count(func(e *Entry) bool { return e.Verdict == Move }) > 0
	sized := func(s SizeSource) bool {
		return a.count(func(e *Entry) bool { return e.Better != nil && e.Size.Source == s }) > 0
	}
	notes.SayIf(moves && len(a.Only) == 0 && len(file.Entries) > 1, "Every entry is taken to call a model. Choose those that do with --only.")
	notes.SayIf(moves && len(a.targets) > 1 && (sized(Given) || sized(Nominal)), "A run's calls are shared among the models %s. Name the one that it calls with --model.",
		either(a.Last.IsZero(), "equally", "as all traffic is"))
	notes.SayIf(sized(Nominal), "Where a run's size is not known, give it with --calls, --input-tokens and --output-tokens.")
	notes.SayIf(moves, "A run is taken to last %g minutes (--lasts).", figure.Round(a.Lasts.Minutes(), 1))
	notes.SayIf(a.count(func(e *Entry) bool { return e.Better != nil && e.Better.Time != nil }) > 0,
		"Time saved is a forecast, and tends to err on the high side. It is summed over a run's calls, so one that makes several at once gains fewer minutes.")
	notes.SayIf(moves && !a.Within.Valid && !a.After.Valid && !a.By.Valid,
		"When a run's input is ready, and when its result is needed, is not known. Bound the moves with --after, --by or --within.")
	if a.CronZone == nil && slices.ContainsFunc(a.jobs, func(j *job) bool { return j.chosen && j.file.Zone == nil }) {
		notes.SayIf(file.Form == cronfile.Crontab, "The machine that runs this crontab is taken to keep %s. If it does not, give --cron-tz.", a.Zone)
		notes.SayIf(file.Form == cronfile.Kubernetes, "A CronJob with no timeZone follows the clock of the cluster's controller manager, taken to be UTC (--cron-tz).")
	}
	notes.SayIf(moves && file.Form == cronfile.GitHub, "GitHub may start a scheduled run late.")
	notes.SayIf(a.count(func(e *Entry) bool { return e.Slow || e.Dear || e.Verdict == AllDay }) > 0,
		`Work that only has to be ready by some time needs no start time: list it under "schedules" in the config, `+
			"or send its calls as jobs with Hourgate-Due, and Hourgate chooses the hour or a batch.")
	return notes
}
