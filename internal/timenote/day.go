package timenote

import (
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/wallclock"
)

// A day is one date on a zone's clocks. It includes its start and not its end.
type day struct{ start, end time.Time }

// dayOf returns the day that holds t, in t's zone.
func dayOf(t time.Time) day {
	y, m, d := t.Date()
	return day{wallclock.Midnight(y, m, d, t.Location()), wallclock.Midnight(y, m, d+1, t.Location())}
}

// String gives the bounds in UTC, as logs and tools mostly have their times.
func (d day) String() string {
	const instant = "2006-01-02T15:04Z"
	bounds := d.start.UTC().Format(instant) + " to " + d.end.UTC().Format(instant)
	if length := d.end.Sub(d.start); length != 24*time.Hour {
		bounds += ": " + span(length) + ", with a change of the clocks"
	}
	return fmt.Sprintf("%s (%s)", d.start.Format("Monday 2006-01-02"), bounds)
}
