// Package wallclock finds when a zone's clocks show a reading. Where they skip or repeat
// it, as some do midnight, [time.Date] may choose either side of the change.
package wallclock

import "time"

// Midnight returns the first instant of a date. As in [time.Date], a day or a month out of its range carries over.
func Midnight(year int, month time.Month, day int, zone *time.Location) time.Time {
	return FirstAt(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), zone)
}

// FirstAt returns when the clocks of zone first reach the reading wall, which is given as UTC.
func FirstAt(wall time.Time, zone *time.Location) time.Time {
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
	start, end := t.ZoneBounds()
	switch shown := t.Add(offsetAt(t)); {
	case shown.Before(wall):
		return end
	case shown.After(wall):
		return start
	}
	if earlier := wall.Add(-offsetAt(start.Add(-time.Second))); !start.IsZero() && earlier.Before(start) {
		return earlier.In(zone)
	}
	return t
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
