package capacity

import (
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
)

func (r *Result) describe(l *ledger) {
	r.Findings, r.Notes = []string{}, r.omissions(l)
	p := r.Overall
	if p == nil {
		r.Headline = "There is no call with both a time and a duration, so no pool can be sized."
		return
	}
	traffic := "This traffic"
	if r.Growth != 1 {
		traffic = fmt.Sprintf("At %g times its rate, this traffic", r.Growth)
	}
	r.Headline = fmt.Sprintf("%s needs more than %s, the mean of its peak hour.", traffic, workers(p.ByMean))
	if p.ByReplay.Valid {
		r.Headline = fmt.Sprintf("%s needs %s, so that in every hour %s.", traffic, workers(p.ByReplay.V), r.goal())
	}
	r.Findings = r.findings(l.Workers)
}

func (r *Result) findings(asked int) (found story.Prose) {
	p := r.Overall
	found.Say("The peak hour began on %s (%s): %s, which held a worker for %s on average.",
		p.Peak.At.Format("Mon 2 Jan 2006 at 15:04"), r.Timezone, story.Plural(p.Peak.Requests, "call"), story.Duration(p.Peak.MeanMS))
	if !p.ByReplay.Valid {
		return found
	}
	found.Say("The mean duration suggests %s. %s", workers(p.ByMean), r.outcome(p.Trial(p.ByMean)))
	found.Say("The p95 duration, %s, suggests %s. %s", story.Duration(p.Peak.P95MS.V), workers(p.ByP95.V), r.outcome(p.Trial(p.ByP95.V)))
	if asked > 0 {
		found.Say("You asked about %s. %s", workers(asked), r.outcome(p.Trial(asked)))
	}
	found.Say("No call waits with %s, the most in flight at once.", workers(p.PeakInFlight.V))
	if p.UsualPeak > 0 && p.Peak.MeanInFlight >= 2*p.UsualPeak {
		found.Say("That hour carried %s the load of a usual day's busiest. If it was an incident that you need not "+
			"provide for, leave it out with --since or --until.", story.Times(p.Peak.MeanInFlight/p.UsualPeak))
	}
	apart := 0
	for _, pool := range r.Pools {
		apart += pool.ByReplay.V
		if pool.ByReplay.V > p.ByReplay.V {
			found.Say("The goal is for all calls together. To meet it by itself, %s needs %s.", pool.Name, workers(pool.ByReplay.V))
		}
	}
	if apart > p.ByReplay.V {
		found.Say("Kept apart, the %d pools need %s between them.", len(r.Pools), workers(apart))
	}
	return found
}

func workers(n int) string { return story.Plural(n, "worker") }

func (r *Result) goal() string {
	who := fmt.Sprintf("%g%% of calls", r.Percentile)
	if r.Percentile == 100 {
		who = "all calls"
	}
	if r.WaitMS == 0 {
		return who + " start at once"
	}
	return who + " start within " + story.Duration(r.WaitMS)
}

func (r *Result) outcome(t *Trial) string {
	switch {
	case t.MaxWaitMS == 0:
		return "That is enough: no call would have waited."
	case t.Enough:
		return fmt.Sprintf("That is enough: the longest wait would have been %s.", story.Duration(t.MaxWaitMS))
	}
	return fmt.Sprintf("That is too few: %s would have started late, the worst by %s.",
		story.Plural(t.Late, "call"), story.Duration(t.MaxWaitMS-r.WaitMS))
}

func (r *Result) omissions(l *ledger) []string {
	notes := story.Prose{}
	if l.untimed > 0 {
		notes.Say("Left out, for want of a time: %s.", story.Plural(l.untimed, "call"))
	}
	p := r.Overall
	if l.unmeasured > 0 && p == nil {
		notes.Say("There is no total time for %s. If a column holds it, name that with --column total=NAME:UNIT.", story.Plural(l.unmeasured, "call"))
	} else if l.unmeasured > 0 {
		notes.Say("Left out, for want of a duration: %s. They held workers too, so the need may be greater.", story.Plural(l.unmeasured, "call"))
	}
	if p == nil {
		return notes
	}
	if !p.ByReplay.Valid || slices.ContainsFunc(r.Pools, func(pool *Pool) bool { return !pool.ByReplay.Valid }) {
		notes.Say("A pool whose peak hour was not read in full is not replayed. Narrow the range with --since and --until, or choose one route or model.")
	}
	if p.ByReplay.Valid && p.ReplayedHours < p.Hours {
		notes.Say("The replay covers the busiest %s of %s. A burst in a quieter hour is not seen.",
			story.Count(p.ReplayedHours), story.Plural(p.Hours, "hour"))
	}
	if l.grain >= time.Second && l.grain > l.Wait && p.PeakInFlight.V > 1 {
		notes.Say("Every time is a multiple of %s. If the log rounds them, calls seem to arrive together and the replay overstates the need.",
			story.Duration(millis(ticks(l.grain))))
	} else if share := l.together(); share > 0.5 && p.Peak.PerSecond/r.Growth*max(l.grain, tick).Seconds() < 0.5 {
		notes.Say("%s of the calls have the same time as the one before. If the log gives each call the time of its batch, "+
			"the replay overstates the need.", story.Percent(share))
	}
	if len(l.names) > maxGroups+1 {
		notes.Say("Names after the first %d share the pool called other.", maxGroups)
	}
	return notes
}
