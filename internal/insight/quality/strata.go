// Package quality says what an eval's results mean for production: the score that users would have met, what was
// never tested, and whether a change made things worse. docs/eval-report.md has the method.
package quality

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // two strata are on other zones' clocks

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
)

// The names of the strata, in order of precedence: a time is in the first that holds it.
const (
	Peak    = "peak"
	Weekend = "weekend"
	Evening = "evening"
	Europe  = "european-morning"
	Asia    = "asian-evening"
	Day     = "day"
	Night   = "night"
)

const (
	peak = iota
	weekend
	evening
	europe
	asia
	day
	night
	strata
)

var stratumNames = [strata]string{Peak, Weekend, Evening, Europe, Asia, Day, Night}

// step divides every zone's hours, so that no stratum changes within one.
const step = 15 * time.Minute

// hours are some of a day's, from the first and before the second.
type hours [2]int

func (h hours) hold(t time.Time) bool { return t.Hour() >= h[0] && t.Hour() < h[1] }

func (h hours) String() string { return story.Clock(h[0]) + "–" + story.Clock(h[1]%week.Hours) }

var (
	assumedPeak  = hours{10, 16}
	eveningHours = hours{18, 23}
	dayHours     = hours{7, 18}
	europeHours  = hours{8, 12}
	asiaHours    = hours{19, 23}

	berlin, shanghai = knownZone("Europe/Berlin"), knownZone("Asia/Shanghai")
)

func knownZone(name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		panic(err) // the zones are compiled in
	}
	return zone
}

func isWeekend(t time.Time) bool { return week.IsWeekend(t.Weekday()) }

// A calendar puts each time in one stratum.
type calendar struct {
	zone *time.Location
	peak [week.Hours]bool
}

func newCalendar(zone *time.Location) calendar {
	c := calendar{zone: zone}
	for hour := assumedPeak[0]; hour < assumedPeak[1]; hour++ {
		c.peak[hour] = true
	}
	return c
}

func (c *calendar) stratum(at time.Time) int {
	local, inBerlin := at.In(c.zone), at.In(berlin)
	switch {
	case isWeekend(local):
		return weekend
	case c.peak[local.Hour()]:
		return peak
	case eveningHours.hold(local):
		return evening
	case europeHours.hold(inBerlin) && !isWeekend(inBerlin):
		return europe
	case asiaHours.hold(at.In(shanghai)):
		return asia
	case dayHours.hold(local):
		return day
	}
	return night
}

// date numbers the local day that holds a time.
func (c *calendar) date(at time.Time) int {
	_, offset := at.In(c.zone).Zone()
	return int((at.Unix() + int64(offset)) / (24 * 60 * 60))
}

// describe says when each stratum is, before precedence.
func (c *calendar) describe() [strata]string {
	var peaks []string
	for from := 0; from < week.Hours; from++ {
		to := from
		for to < week.Hours && c.peak[to] {
			to++
		}
		if to > from {
			peaks, from = append(peaks, hours{from, to}.String()), to
		}
	}
	return [strata]string{
		peak:    "weekdays " + strings.Join(peaks, ", "),
		weekend: "Saturday and Sunday",
		evening: fmt.Sprint("weekdays ", eveningHours),
		europe:  fmt.Sprint(europeHours, " in Berlin"),
		asia:    fmt.Sprint(asiaHours, " in Shanghai"),
		day:     fmt.Sprint("the rest of ", dayHours),
		night:   "all other hours",
	}
}

// usualTraffic is what an hour is assumed to carry, against a working hour.
func usualTraffic(local time.Time) float64 {
	switch {
	case local.Hour() < dayHours[0] || local.Hour() >= eveningHours[1]:
		return 0.15
	case isWeekend(local):
		return 0.35
	case assumedPeak.hold(local):
		return 1
	}
	return 0.55
}
