package cron

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/cron/cronfile"
)

const (
	// chainGap is the most minutes after another entry at which one evidently waits for it.
	chainGap = 60
	// New starts are at :02, :07 and so on, away from the round minutes that everyone else picks.
	startStep, startOffset = 5, 2
	// Times this close to the best are as good, which leaves room to spread out.
	nearMoney, nearTime = 1.005, 1.03
)

// A chain is jobs that move together or not at all. Most are of one job.
type chain []*job

// follows reports whether each run of j starts soon after one of other.
func (j *job) follows(other *job) bool {
	gap := (j.starts[0] - other.starts[0] + cronfile.Day) % cronfile.Day
	return gap > 0 && gap <= chainGap &&
		slices.EqualFunc(j.starts, other.starts, func(mine, theirs int) bool { return mine == (theirs+gap)%cronfile.Day }) &&
		j.sharesDate(other)
}

func chains(jobs []*job) (all []chain) {
	taken := map[*job]bool{}
	for _, first := range jobs {
		if taken[first] {
			continue
		}
		c := chain{first}
		taken[first] = true
		for i := 0; i < len(c); i++ {
			for _, j := range jobs {
				if !taken[j] && (j.follows(c[i]) || c[i].follows(j)) {
					c, taken[j] = append(c, j), true
				}
			}
		}
		slices.SortFunc(c, func(a, b *job) int { return cmp.Compare(a.Line, b.Line) })
		all = append(all, c)
	}
	return all
}

// plan moves each chain that has a job in a peak, if it may go to a time that is worth the change.
func (a *audit) plan(all []chain) {
	crowd := &crowd{now: a.Now, lasts: int(math.Ceil(a.Lasts.Minutes()))}
	for _, j := range a.jobs {
		crowd.add(j, 0, 1)
	}
	for _, c := range all {
		if !slices.ContainsFunc(c, func(j *job) bool { return j.Slow || j.Dear }) {
			continue
		}
		for _, j := range c {
			crowd.add(j, 0, -1)
		}
		shift := a.bestShift(c, crowd)
		for _, j := range c {
			crowd.add(j, shift, 1)
			if shift != 0 {
				a.move(j, shift)
			}
			j.noteChain(c)
		}
	}
}

// An option is a shift, and what a chain's runs would take with it in a month.
type option struct {
	shift    int
	ms, cost float64 // ms is infinite if it is not known
}

func (a *audit) option(c chain, shift int) option {
	o := option{shift: shift}
	for _, j := range c {
		outlook := a.outlookOf(j, shift)
		if !outlook.timed() {
			outlook.ms = math.Inf(1)
		}
		o.ms, o.cost = o.ms+outlook.ms*j.runsPerMonth(), o.cost+outlook.cost*j.runsPerMonth()
	}
	return o
}

// bestShift puts money first, then time, then room, and then the smallest change. It returns 0 to stay.
func (a *audit) bestShift(c chain, crowd *crowd) int {
	now := a.option(c, 0)
	options := []option{}
	for _, shift := range a.allowedShifts(c) {
		o := a.option(c, shift)
		faster := !math.IsInf(now.ms, 1) && o.ms*worthTime <= now.ms
		if o.cost*worthMoney < now.cost || faster && o.cost <= now.cost*nearMoney {
			options = append(options, o)
		}
	}
	if len(options) == 0 {
		return 0
	}
	options = nearLeast(options, nearMoney, func(o option) float64 { return o.cost })
	options = nearLeast(options, nearTime, func(o option) float64 { return o.ms })
	options = nearLeast(options, 1, func(o option) float64 { return crowd.around(c, o.shift) })
	return nearLeast(options, 1, func(o option) float64 { return math.Abs(float64(o.shift)) })[0].shift
}

// nearLeast keeps the options whose value is within a factor of the least.
func nearLeast(options []option, factor float64, value func(option) float64) []option {
	least := math.Inf(1)
	for _, o := range options {
		least = min(least, value(o))
	}
	return slices.DeleteFunc(options, func(o option) bool { return value(o) > least*factor })
}

func (a *audit) allowedShifts(c chain) []int {
	wholeHours := slices.ContainsFunc(c, func(j *job) bool { return len(j.file.Schedule.Minutes) > 1 })
	var shifts []int
	for start := range cronfile.Day {
		shift := start - c[0].starts[0]
		onGrid := wholeHours && shift%60 == 0 || !wholeHours && start%startStep == startOffset
		if onGrid && (!a.Within.Valid || (time.Duration(shift)*time.Minute).Abs() <= a.Within.V) {
			shifts = append(shifts, shift)
		}
	}
	for _, j := range c {
		changes := j.clockChanges()
		shifts = slices.DeleteFunc(shifts, func(shift int) bool {
			return !j.file.Schedule.CanShift(shift) || !a.inBounds(j, shift) || j.startsIn(changes, shift)
		})
	}
	return shifts
}

// inBounds reports whether every run would start between After and By, which may lie across midnight.
func (a *audit) inBounds(j *job, shift int) bool {
	return !slices.ContainsFunc(j.starts, func(start int) bool {
		early, late := a.After.Valid && start+shift < a.After.V, a.By.Valid && start+shift > a.By.V
		if a.After.Valid && a.By.Valid && a.After.V > a.By.V {
			return early && late
		}
		return early || late
	})
}

// A span is minutes of the day, from one and before another.
type span struct{ from, until int }

// clockChanges returns the times of day that are skipped or repeated on some date on which the job fires.
func (j *job) clockChanges() (changes []span) {
	last := j.dates[len(j.dates)-1].AddDate(0, 0, 2)
	for t := j.dates[0].AddDate(0, 0, -2).In(j.zone); t.Before(last); {
		_, change := t.ZoneBounds()
		if change.IsZero() {
			break
		}
		_, before := t.Zone()
		_, after := change.Zone()
		wall := change.UTC().Add(time.Duration(min(before, after)) * time.Second)
		if from := 60*wall.Hour() + wall.Minute(); before != after && j.firesOn(dateOf(wall)) {
			changes = append(changes, span{from, from + max(before-after, after-before)/60})
		}
		// ZoneBounds also stops at the end of a year, which in a leap year it puts a day early.
		t = change.Add(48 * time.Hour)
	}
	return changes
}

func (j *job) startsIn(spans []span, shift int) bool {
	for _, s := range spans {
		if i, _ := slices.BinarySearch(j.starts, s.from-shift); i < len(j.starts) && j.starts[i]+shift < s.until {
			return true
		}
	}
	return false
}

// A crowd counts the runs that start, and that are under way, in each minute of a day in UTC.
type crowd struct {
	now              time.Time
	lasts            int
	starting, active [cronfile.Day]int
}

// each visits the minutes of a job's runs, and says which is a run's first.
func (c *crowd) each(j *job, shift int, visit func(minute int, first bool)) {
	_, offset := c.now.In(j.zone).Zone()
	for _, start := range j.starts {
		for i := range c.lasts {
			visit((start+shift+i-offset/60+cronfile.Day)%cronfile.Day, i == 0)
		}
	}
}

func (c *crowd) add(j *job, shift, n int) {
	c.each(j, shift, func(minute int, first bool) {
		c.active[minute] += n
		if first {
			c.starting[minute] += n
		}
	})
}

// around measures the company that a chain would have. Sharing a start is worse than any overlap.
func (c *crowd) around(jobs chain, shift int) float64 {
	company := 0
	for _, j := range jobs {
		c.each(j, shift, func(minute int, first bool) {
			company += c.active[minute]
			if first {
				company += c.starting[minute] * c.lasts * cronfile.MaxEntries
			}
		})
	}
	return float64(company)
}
