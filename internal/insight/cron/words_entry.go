package cron

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/story"
)

func clock(minute int) string { return fmt.Sprintf("%02d:%02d", minute/60, minute%60) }

func (j *job) times(shift int) string {
	times := make([]string, len(j.starts))
	for i, start := range j.starts {
		times[i] = clock(start + shift)
	}
	return some(times)
}

func lines(jobs []*job) string {
	numbers := make([]string, len(jobs))
	for i, j := range jobs {
		numbers[i] = strconv.Itoa(j.Line) + either(j.Name == "", "", " ("+j.Name+")")
	}
	return either(len(jobs) == 1, "line ", "lines ") + some(numbers)
}

func (j *job) note(format string, args ...any) {
	j.Notes = append(j.Notes, fmt.Sprintf(format, args...))
}

func (j *job) noteChain(c chain) {
	if others := slices.DeleteFunc(slices.Clone(c), func(other *job) bool { return other == j }); len(others) > 0 {
		j.note("It seems to run in sequence with %s, so they move together or not at all.", lines(others))
	}
}

func (a *audit) describeJob(j *job) {
	if j.Verdict != Unknown {
		j.Summary = j.standing()
	}
	if j.Verdict == Stuck {
		j.Summary += " No time that is open to it on the same date is enough better."
	}
	if j.Better == nil {
		if j.startsIn(j.clockChanges(), 0) {
			j.note("Daylight saving skips or repeats its start, so a run may be late, lost or doubled.")
		}
		if !a.inBounds(j, 0) {
			j.note("It starts outside --after and --by as it is.")
		}
		return
	}
	j.Summary += " " + a.savings(j)
	if j.Better.Time != nil && j.work.dominant {
		j.note("Most calls at its time are its own. If they are what slows the model, the peak will move with it.")
	}
	a.noteOrder(j)
	a.noteDate(j)
}

func inBand(band string) string { return either(band == "", "", fmt.Sprintf(" in the band %q", band)) }

func (j *job) standing() string {
	var faults []string
	if j.Slow {
		faults = append(faults, "calls take "+story.Times(j.Slowness.V)+" as long as at the best time of day")
	}
	if j.Dear && j.Dearness.Valid {
		faults = append(faults, "calls cost "+story.Times(j.Dearness.V)+" the day's lowest price"+inBand(j.Band))
	} else if j.Dear {
		faults = append(faults, "calls cost money, and at another time none")
	}
	if len(faults) == 0 {
		return "At " + j.times(0) + " it is in no known peak."
	}
	return "At " + j.times(0) + " " + strings.Join(faults, ", and ") + "."
}

func (a *audit) savings(j *job) string {
	var effects []string
	effect := func(s *Saving, what string, format func(float64) string) {
		if s == nil || math.Abs(s.Share) < 0.005 {
			return
		}
		effects = append(effects, fmt.Sprintf("%s %.0f%% %s (%s a run, %s a month)", either(s.Share > 0, "saves", "adds"), 100*math.Abs(s.Share),
			either(s.Share > 0, "of the ", "to the ")+what, format(math.Abs(s.PerRun)), format(math.Abs(s.PerMonth))))
	}
	effect(j.Better.Time, "time", story.Duration)
	effect(j.Better.Money, "cost", a.money)
	if len(effects) == 0 {
		return "It moves to " + j.times(j.shift) + " only to keep its place."
	}
	size := story.Plural(j.Size.Calls, "call")
	if j.Better.Money != nil && j.Better.Money.Share != 0 {
		size += fmt.Sprintf(" of %s tokens in and %s out", story.Count(j.Size.InputTokens), story.Count(j.Size.OutputTokens))
	}
	switch j.Size.Source {
	case Given:
		size = "That is for " + size + " a run."
	case Traffic:
		size = fmt.Sprintf("That is for about %s a run, by the traffic after its last %d firings.", size, j.Size.Firings)
	case Nominal:
		size = "Its size is not known, so those amounts are for " + size + " a run."
	}
	return fmt.Sprintf("Starting at %s%s %s. %s", j.times(j.shift), inBand(j.Better.Band), strings.Join(effects, " and "), size)
}

func (a *audit) money(amount float64) string {
	text := story.Dollars(amount)
	return either(a.currency == dollars, text, strings.TrimPrefix(text, "$")+" "+a.currency)
}

// noteOrder names the entries that a job would change places with.
func (a *audit) noteOrder(j *job) {
	var passed []*job
	for _, other := range a.jobs {
		was, now := j.starts[0]-other.starts[0], j.starts[0]+j.shift-other.starts[0]-other.shift
		if was != 0 && was*now <= 0 && j.sharesDate(other) {
			passed = append(passed, other)
		}
	}
	if len(passed) > 0 {
		j.note("It changes places in the day with %s. Whether one needs the other is not known.", lines(passed))
	}
}

// noteDate warns of a move that keeps the date on the schedule's clock, but not on the reader's.
func (a *audit) noteDate(j *job) {
	for _, date := range j.comingDates() {
		for _, start := range j.starts {
			was, now := j.at(date, start).In(a.Zone), j.at(date, start+j.shift).In(a.Zone)
			if !dateOf(was).Equal(dateOf(now)) {
				j.note("In %s that is %s on the day %s.", a.Zone, now.Format("15:04"), either(j.shift < 0, "before", "after"))
				return
			}
		}
	}
}
