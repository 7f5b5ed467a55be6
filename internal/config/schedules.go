package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wallclock"
)

// A Schedule is a file of jobs whose answers are wanted by a time of day.
type Schedule struct {
	File     string             `yaml:"file"`
	Output   string             `yaml:"output"`
	ReadyBy  *catalog.TimeOfDay `yaml:"ready_by"`
	After    *catalog.TimeOfDay `yaml:"after"`
	Window   Duration           `yaml:"window"`
	CatchUp  Duration           `yaml:"catch_up"` // how long after its due time a run may still start
	Days     []catalog.Days     `yaml:"days"`     // on which it is due
	Timezone Zone               `yaml:"timezone"`

	Key     string      `yaml:"key"`
	Webhook string      `yaml:"webhook"`
	Lane    record.Lane `yaml:"lane"`
	URL     string      `yaml:"url"`
	Model   string      `yaml:"model"`
}

// The limits of schedules.
const (
	MinWindow    = 15 * time.Minute
	MaxWindow    = 7 * 24 * time.Hour
	maxSchedules = 100
)

// On returns the window of the run that is due on a date, given as its midnight in UTC, if there is such a run.
// A time that the clocks skip or repeat is when they first reach it.
func (s *Schedule) On(date time.Time) (opens, due time.Time, runs bool) {
	at := func(t catalog.TimeOfDay) time.Time {
		return wallclock.FirstAt(date.Add(time.Duration(t)*time.Minute), s.Timezone.Location)
	}
	due, runs = at(*s.ReadyBy), s.days()&(1<<date.Weekday()) != 0
	if s.After == nil {
		return due.Add(-time.Duration(s.Window)), due, runs
	}
	if opens = at(s.opening()); due.Sub(opens) < MinWindow { // the clocks have skipped the window
		due = opens.Add(MinWindow)
	}
	return opens, due, runs
}

// opening returns the last After that precedes ReadyBy. It is negative on the day before.
func (s *Schedule) opening() catalog.TimeOfDay {
	const aDay = 24 * 60
	return *s.ReadyBy - cmp.Or((*s.ReadyBy-*s.After+aDay)%aDay, aDay)
}

func (s *Schedule) days() catalog.Days { return (&catalog.Band{Days: s.Days}).OnDays() }

func (c *Config) checkSchedules(src *source) {
	if len(c.Schedules) > maxSchedules {
		src.fail("schedules", "there are more than the limit of %d", maxSchedules)
	}
	outputs := map[string]string{}
	for name, s := range sorted(c.Schedules) {
		path := "schedules." + name
		switch {
		case !plainName.MatchString(name):
			src.fail(path, "a schedule's name is "+nameRule)
		case s == nil || s.ReadyBy == nil || s.File == "" && !src.StoreOnly:
			src.fail(path, `want a file and its times, such as {file: digest.jsonl, after: "18:00", ready_by: "12:00"}`)
		default:
			s.checkTimes(src, path)
			c.completeSchedule(src, path, s)
			if other := outputs[s.Output]; other != "" && s.Output != "" {
				src.fail(path+".output", "is the output of %s too", other)
			}
			outputs[s.Output] = name
		}
	}
}

func (s *Schedule) checkTimes(src *source, path string) {
	switch window := time.Duration(s.Window); {
	case (s.After != nil) == src.has(path+".window"):
		src.fail(path, `say when the file is read, with one of after: "18:00" and window: 12h`)
	case s.After == nil && (window < MinWindow || window > MaxWindow):
		src.fail(path+".window", "want from 15m to 7d")
	case s.After != nil && time.Duration(*s.ReadyBy-s.opening())*time.Minute < MinWindow:
		src.fail(path+".after", "want 15 minutes or more before ready_by")
	}
	if s.CatchUp > day {
		src.fail(path+".catch_up", "want up to 24h")
	}
	if days := s.days(); days&catalog.Holidays != 0 && days != catalog.Holidays|catalog.Weekdays|catalog.Weekend {
		src.fail(path+".days", "a schedule knows no holidays; want days such as mon, mon-fri or weekend")
	}
	if s.Days != nil && len(s.Days) == 0 {
		src.fail(path+".days", "is empty; for every day, leave it out")
	}
}

func (c *Config) completeSchedule(src *source, path string, s *Schedule) {
	s.Timezone = cmp.Or(s.Timezone, c.Timezone)
	for key, file := range map[string]*string{"file": &s.File, "output": &s.Output} {
		if strings.ContainsAny(strings.ReplaceAll(*file, "{date}", ""), "{}") {
			src.fail(path+"."+key, "only {date} is filled in")
		}
		*file = src.beside(*file)
	}
	if s.Output != "" && filepath.Clean(s.Output) == filepath.Clean(s.File) {
		src.fail(path+".output", "would replace the file of jobs")
	}
	if err := c.CheckOwner(s.Key); err != nil {
		src.fail(path+".key", "%v", err)
	}
	if err := c.CheckJobWebhook(s.Webhook); err != nil && s.Webhook != "" {
		src.fail(path+".webhook", "%v", err)
	}
	s.Lane = record.Lane(keyword(string(s.Lane)))
	if s.Lane != "" && !slices.Contains(record.Lanes, s.Lane) {
		src.fail(path+".lane", "choose from now, off_peak, batch")
	}
}
