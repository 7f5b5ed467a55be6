package week

import (
	"math"
	"time"
)

// An Hour is an hour on some zone's wall clocks, counted from Monday 1 January
// of the year 1. When clocks go back, two real hours share one.
type Hour int

// epochSeconds is the Unix epoch, counted as Hours are.
const epochSeconds = 62135596800

// Day counts days from that Monday.
func (h Hour) Day() int { return int(h) / Hours }

// Slot returns the hour's place in its week.
func (h Hour) Slot() Slot { return Slot(h % Slots) }

// Start returns the time at which the hour begins in zone.
func (h Hour) Start(zone *time.Location) time.Time {
	return time.Date(1, time.January, 1+h.Day(), h.Slot().Hour(), 0, 0, 0, zone)
}

// A Clock reads a zone's wall clocks for millions of times in any order. It
// remembers offsets, since finding one may mean parsing the zone's rule again.
// It is not safe for concurrent use.
type Clock struct {
	zone  *time.Location
	known [512]offset // by day, roughly
}

// An offset from UTC holds for a range of Unix times.
type offset struct{ from, until, seconds int64 }

// NewClock returns the clock of zone.
func NewClock(zone *time.Location) *Clock { return &Clock{zone: zone} }

// HourAt returns the hour that holds t. Any time before the first is in the first.
func (c *Clock) HourAt(t time.Time) Hour {
	unix := t.Unix()
	o := &c.known[uint64(unix>>17)%uint64(len(c.known))]
	if unix < o.from || unix >= o.until {
		t = t.In(c.zone)
		_, seconds := t.Zone()
		from, until := t.ZoneBounds()
		*o = (offset{from.Unix(), until.Unix(), int64(seconds)})
		if until.IsZero() {
			o.until = math.MaxInt64
		}
	}
	return Hour(max(unix+o.seconds+epochSeconds, 0) / 3600)
}
