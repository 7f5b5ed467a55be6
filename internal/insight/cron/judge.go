package cron

import (
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/cron/cronfile"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

// The least that is worth a change to a schedule.
const (
	worthTime  = 1.10
	worthMoney = 1.02
)

// judge sizes a job's run, and compares its time with the others of its days.
func (a *audit) judge(j *job) {
	if !a.Calls.Valid {
		j.work = a.measure(j)
	}
	if j.work == nil {
		j.work = a.typical
	}
	j.Size, j.outlook = &j.work.Size, map[int]outlook{}
	now := a.outlookOf(j, 0)
	fastest, slowest, cheapest := math.Inf(1), 0.0, now.cost
	for minute := 0; minute < cronfile.Day; minute += 30 {
		o := a.average(j, []int{minute}, 0)
		cheapest = min(cheapest, o.cost)
		if o.timed() {
			fastest, slowest = min(fastest, o.ms), max(slowest, o.ms)
		}
	}
	rhythmic := slices.ContainsFunc(j.work.parts, part.rhythmic)
	if rhythmic && now.timed() {
		fastest = min(fastest, now.ms)
		j.Slowness = record.Some(figure.Round(now.ms/fastest, 3))
		j.Slow = now.ms >= worthTime*fastest && now.ms >= math.Sqrt(fastest*slowest)
	}
	if cheapest > 0 {
		j.Dearness = record.Some(figure.Round(now.cost/cheapest, 3))
	}
	j.Dear, j.Band = now.cost > worthMoney*cheapest, a.bandOf(j, 0)
	switch {
	case j.Slow || j.Dear:
		j.Verdict = Stuck // until the plan finds it a place
	case j.Slowness.Valid || slices.ContainsFunc(j.work.parts, part.banded):
		j.Verdict = Keep
	case !rhythmic && slices.ContainsFunc(j.work.parts, part.flat):
		j.Verdict = Keep
	default:
		j.Verdict = Unknown
	}
}

// outlookOf returns what a run of a job would take on average, if it started some minutes later.
func (a *audit) outlookOf(j *job, shift int) outlook {
	o, ok := j.outlook[shift]
	if !ok {
		o = a.average(j, j.starts, shift)
		j.outlook[shift] = o
	}
	return o
}

func (j *job) comingDates() []time.Time { return j.dates[:min(len(j.dates), judgedDates)] }

func (a *audit) average(j *job, starts []int, shift int) (o outlook) {
	dates := j.comingDates()
	for _, date := range dates {
		for _, start := range starts {
			o.add(j.work.over(j.at(date, start+shift), a.Lasts), 1/float64(len(dates)*len(starts)))
		}
	}
	return o
}

// bandOf returns the band in which most of a job's runs would be half done, or "".
func (a *audit) bandOf(j *job, shift int) (most string) {
	counts := map[string]int{}
	for _, date := range j.comingDates() {
		for _, start := range j.starts {
			band := j.work.bandAt(j.at(date, start+shift).Add(a.Lasts / 2))
			if counts[band]++; counts[band] > counts[most] {
				most = band
			}
		}
	}
	return most
}

// move gives a job its better line, and works out what that saves.
func (a *audit) move(j *job, shift int) {
	now, then := a.outlookOf(j, 0), a.outlookOf(j, shift)
	j.shift, j.Verdict = shift, Move
	j.Better = &Better{Schedule: j.file.Schedule.Shifted(shift), Text: j.file.Rewritten(shift), ShiftMinutes: shift, Band: a.bandOf(j, shift)}
	saving := func(share, whole float64, places int) *Saving {
		return &Saving{figure.Round(share, 4), figure.Round(share*whole, places), figure.Round(share*whole*j.runsPerMonth(), places)}
	}
	if j.Slowness.Valid && then.timed() {
		whole := now.ms
		if j.work.ms > 0 {
			whole = j.work.ms
		}
		j.Better.Time = saving(1-then.ms/now.ms, whole, 0)
	}
	if now.cost > 0 {
		j.Better.Money = saving(1-then.cost/now.cost, now.cost, 6)
	}
}
