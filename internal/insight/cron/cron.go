// Package cron audits schedules against the hours at which models are slow or dear,
// and finds each a better time of day. docs/cron.md has the method.
package cron

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/cron/cronfile"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
)

// The length of a run.
const (
	DefaultLasts = 30 * time.Minute
	MaxLasts     = 12 * time.Hour
)

// Options say what is known of the runs, and how far they may move. Now, Zone and Price are required.
type Options struct {
	Now  time.Time
	Zone *time.Location // of the profile
	// CronZone is that of entries which name none. If it is nil, a crontab has Zone, and the other forms UTC.
	CronZone *time.Location

	Price func(config.Target) *catalog.Price
	// Targets are called equally, if there is no history to say what is called.
	Targets []config.Target

	Only  []string      // the names or line numbers of the entries to audit; all if empty
	Lasts time.Duration // 0 means DefaultLasts
	// Calls are those of a run, and the tokens those of a call.
	Calls, InputTokens, OutputTokens record.Opt[int64]

	Within    record.Opt[time.Duration] // how far an entry may move
	After, By record.Opt[int]           // its earliest and latest start, in minutes on its own clock
}

const (
	// mostHours is the most hours of a day in which an entry can fire and still be said to have a time.
	mostHours = 6
	// cycleYears hold every date, and each weekday about equally.
	cycleYears = 4
	// judgedDates is how many of an entry's coming dates it is judged on: whole weeks of daily or weekday runs.
	judgedDates = 35
)

// A job is an entry that has a time of day. Others have only their Entry.
type job struct {
	*Entry
	file   *cronfile.Entry
	chosen bool
	zone   *time.Location
	starts []int       // minutes of the day
	dates  []time.Time // of the coming cycle, ascending

	work    *workload
	outlook map[int]outlook // by shift
	shift   int
}

type audit struct {
	Options
	*history
	result  *Result
	jobs    []*job
	typical *workload
}

// Select returns an error if some name in only is that of no entry.
func Select(file *cronfile.File, only []string) error {
	for _, name := range only {
		if !slices.ContainsFunc(file.Entries, func(e cronfile.Entry) bool { return isCalled(&e, name) }) {
			return fmt.Errorf("no entry has the name or line number %q", name)
		}
	}
	return nil
}

func isCalled(e *cronfile.Entry, name string) bool {
	return name == e.Name || name == strconv.Itoa(e.Line)
}

// Run audits the entries of file. Calls may be empty, and then only prices count.
func Run(ctx context.Context, file *cronfile.File, calls *source.Set, o Options) (*Result, error) {
	o.Lasts = cmp.Or(o.Lasts, DefaultLasts)
	h, err := readHistory(ctx, calls, &o)
	if err != nil {
		return nil, err
	}
	a := &audit{Options: o, history: h, result: &Result{Scope: calls.Scope, Form: file.Form, Currency: h.currency}}
	a.typical = a.typicalWork()
	for i := range file.Entries {
		a.add(&file.Entries[i])
	}
	var chosen []*job
	for _, j := range a.jobs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if j.chosen {
			a.judge(j)
			chosen = append(chosen, j)
		}
	}
	a.plan(chains(chosen))
	a.describe(file)
	return a.result, nil
}

func (a *audit) add(f *cronfile.Entry) {
	zone := cmp.Or(f.Zone, a.defaultZone())
	e := &Entry{Line: f.Line, Name: f.Name, Schedule: f.Spec, Timezone: zone.String(), Notes: []string{}}
	j := &job{Entry: e, file: f, zone: zone}
	j.chosen = len(a.Only) == 0 || slices.ContainsFunc(a.Only, func(name string) bool { return isCalled(f, name) })
	if j.chosen {
		a.result.Entries = append(a.result.Entries, e)
	}
	if f.Schedule != nil {
		today := dateOf(a.Now.In(zone))
		j.starts, j.dates = f.Schedule.Starts(), f.Schedule.Dates(today, today.AddDate(cycleYears, 0, 0))
		e.RunsPerMonth = record.Some(figure.Round(j.runsPerMonth(), 2))
	}
	switch {
	case f.Suspended:
		e.Verdict, e.RunsPerMonth = Suspended, record.Some(0.0)
	case f.Schedule == nil:
		e.Verdict = NoSetTime
	case len(j.dates) == 0:
		e.Verdict = Never
	case len(f.Schedule.Hours) > mostHours:
		e.Verdict = AllDay
	default:
		a.jobs = append(a.jobs, j)
	}
}

func (a *audit) defaultZone() *time.Location {
	switch a.result.Form {
	case cronfile.Crontab:
		return cmp.Or(a.CronZone, a.Zone)
	case cronfile.Kubernetes:
		return cmp.Or(a.CronZone, time.UTC)
	}
	return time.UTC
}

func (j *job) runsPerMonth() float64 { return float64(len(j.starts)*len(j.dates)) / (12 * cycleYears) }

// at returns a minute of a date on the job's clock.
func (j *job) at(date time.Time, minute int) time.Time {
	return time.Date(date.Year(), date.Month(), date.Day(), 0, minute, 0, 0, j.zone)
}

func (j *job) firesOn(date time.Time) bool {
	_, found := slices.BinarySearchFunc(j.dates, date, time.Time.Compare)
	return found
}

// sharesDate reports whether two jobs keep one clock, and both fire on some date.
func (j *job) sharesDate(other *job) bool {
	if len(other.dates) < len(j.dates) {
		j, other = other, j
	}
	return j.Timezone == other.Timezone && slices.ContainsFunc(j.dates, other.firesOn)
}

// dateOf returns the date on t's clock, as its midnight in UTC.
func dateOf(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}
