// Package week folds rollups into the hours of a week on some zone's wall
// clocks. It is the arithmetic behind every heat map.
package week

import (
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// The size of a week.
const (
	Days  = 7
	Hours = 24
	Slots = Days * Hours
)

// A Slot is an hour of the week. Slot 0 starts on Monday at 00:00.
type Slot uint8

// SlotOf returns the slot of an hour of a day, where day 0 is Monday.
func SlotOf(day, hour int) Slot { return Slot(day*Hours + hour) }

// SlotAt returns the slot that holds t on the wall clocks of zone. When clocks
// go back, two real hours share a slot; when they go forward, one gets none.
func SlotAt(t time.Time, zone *time.Location) Slot {
	t = t.In(zone)
	return SlotOf((int(t.Weekday())+Days-1)%Days, t.Hour())
}

// Weekday returns the slot's day.
func (s Slot) Weekday() time.Weekday { return time.Weekday((int(s)/Hours + 1) % Days) }

// Hour returns the slot's hour of the day.
func (s Slot) Hour() int { return int(s) % Hours }

// String returns the slot's start, such as "Mon 09:00".
func (s Slot) String() string { return fmt.Sprintf("%.3s %02d:00", s.Weekday(), s.Hour()) }

// IsWeekend reports whether a day is Saturday or Sunday.
func IsWeekend(day time.Weekday) bool { return day == time.Saturday || day == time.Sunday }

// A Grid is any number of weeks laid over each other. Every call is in exactly
// one cell of Week, one of Hours, and Total.
type Grid struct {
	Week  [Slots]Cell
	Hours [Hours]Cell
	Total Cell
}

// A Folder builds a [Grid] from rollup rows, in any order.
type Folder struct {
	zone *time.Location
	only []record.Metric
	week [Slots]Cell
}

// NewFolder returns a Folder for the wall clocks of zone. If any metrics are
// named, it keeps the samples of only those.
func NewFolder(zone *time.Location, only ...record.Metric) *Folder {
	return &Folder{zone: zone, only: only}
}

// Add counts row, and keeps no reference to it. Every zone in use is a whole
// number of quarter-hours from UTC, so a row never straddles two slots.
func (f *Folder) Add(row *rollup.Row) {
	f.week[SlotAt(row.Quarter, f.zone)].Merge(&row.Stats, f.only...)
}

// Grid returns what has been added so far. Hours and the total are merged here
// from 168 cells, so that Add costs one merge for each row instead of three.
func (f *Folder) Grid() *Grid {
	g := new(Grid)
	for i := range f.week {
		g.Week[i].Merge(&f.week[i].Stats)
	}
	g.Sum()
	return g
}

// Sum adds Week to Hours and Total. It completes a grid of which only Week was filled.
func (g *Grid) Sum() {
	for i := range g.Week {
		stats := &g.Week[i].Stats
		g.Hours[Slot(i).Hour()].Merge(stats)
		g.Total.Merge(stats)
	}
}
