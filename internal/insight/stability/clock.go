package stability

import (
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// An hour counts hours on a zone's wall clocks from the start of 1970, and a day
// counts dates likewise.
type (
	hour int32
	day  int32
)

// untimed holds the calls that have no time.
const untimed hour = math.MinInt32

func hourAt(t time.Time, zone *time.Location) hour {
	if t.IsZero() {
		return untimed
	}
	_, offset := t.In(zone).Zone()
	return hour(math.Floor(float64(t.Unix()+int64(offset)) / 3600))
}

func (h hour) day() day   { return day(math.Floor(float64(h) / 24)) }
func (h hour) ofDay() int { return int(h - h.day().start()) }

func (h hour) time(zone *time.Location) time.Time {
	return time.Date(1970, 1, 1+int(h.day()), h.ofDay(), 0, 0, 0, zone)
}

func (d day) start() hour    { return hour(d) * 24 }
func (d day) String() string { return d.start().time(time.UTC).Format(time.DateOnly) }

func (d day) weekend() bool { return week.IsWeekend(d.start().time(time.UTC).Weekday()) }

const (
	maxDays = 1000 // with calls, in a target's history
	maxGap  = 31   // days with none that a chart still shows
)

// A calendar is the days of one target's history, in order.
type calendar []day

func calendarOf(calls *tally) (c calendar, cut bool) {
	var days []day
	for at := range calls.cells {
		if at.hour != untimed {
			days = append(days, at.hour.day())
		}
	}
	slices.Sort(days)
	days = slices.Compact(days)
	cut, days = len(days) > maxDays, days[max(0, len(days)-maxDays):]
	for i, d := range days {
		if i > 0 && d-days[i-1] <= maxGap {
			for empty := days[i-1] + 1; empty < d; empty++ {
				c = append(c, empty)
			}
		}
		c = append(c, d)
	}
	return c, cut
}

func (c calendar) holds(h hour) bool {
	_, found := slices.BinarySearch(c, h.day())
	return found && h != untimed
}

// chart returns the mean of some hours for each day of c and each hour of the
// day, as show gives it.
func (c calendar) chart(points []point, show func(float64) float64) (byDay, byHour []record.Opt[float64]) {
	days, hours := make([]mean, len(c)), make([]mean, 24)
	for _, p := range points {
		i, _ := slices.BinarySearch(c, p.hour.day())
		days[i].add(p.y, p.weight)
		hours[p.hour.ofDay()].add(p.y, p.weight)
	}
	figures := func(means []mean) []record.Opt[float64] {
		all := make([]record.Opt[float64], len(means))
		for i, m := range means {
			all[i] = m.figure(show)
		}
		return all
	}
	return figures(days), figures(hours)
}

// A point is a share, or the logarithm of a speed, in one hour.
type point struct {
	hour hour
	y    float64
	count
}

// byDay splits points, which are in order, at each midnight.
func byDay(points []point) (days [][]point) {
	for start, i := 0, 1; i <= len(points); i++ {
		if i == len(points) || points[i].hour.day() != points[start].hour.day() {
			days, start = append(days, points[start:i]), i
		}
	}
	return days
}
