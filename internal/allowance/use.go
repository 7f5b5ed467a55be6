package allowance

import (
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wallclock"
)

// A Measure is what a limit counts.
type Measure int

// The measures.
const (
	Calls Measure = iota
	Tokens
	USD
	measures
)

// Setting returns the name of a measure's limit in the config.
func (m Measure) Setting() string { return [measures]string{"rate", "tokens", "spend_usd"}[m] }

// Use is an amount of each measure.
type Use [measures]float64

func (u Use) plus(other Use) Use {
	for m := range u {
		u[m] += other[m]
	}
	return u
}

func (u Use) minus(other Use) Use {
	for m := range u {
		u[m] -= other[m]
	}
	return u
}

// UseOf reads a row of the store.
func UseOf(row store.KeyUse) Use { return Use{row.Calls, row.Tokens, row.USD} }

// A window is a key's use in a span of Unix seconds.
type window struct {
	starts, ends int64
	stored       Use // by all replicas, as far as is known
	unsent       Use // by this one, since
}

func (w *window) is(row store.KeyUse) bool { return w.starts == row.Starts && w.ends == row.Ends }

// ever is the window that never ends. Its growth tells a replica what the others have just used.
var ever = window{ends: math.MaxInt64}

// Bounds returns the hour, day, week or month that holds t on the clocks of zone. A week starts on Monday.
func Bounds(p config.Period, t time.Time, zone *time.Location) (starts, ends time.Time) {
	t = t.In(zone)
	year, month, day := t.Date()
	switch p { //nolint:exhaustive // shorter periods have no calendar
	case config.Daily:
		return wallclock.Midnight(year, month, day, zone), wallclock.Midnight(year, month, day+1, zone)
	case config.Weekly:
		day -= (int(t.Weekday()) + 6) % 7
		return wallclock.Midnight(year, month, day, zone), wallclock.Midnight(year, month, day+7, zone)
	case config.Monthly:
		return wallclock.Midnight(year, month, 1, zone), wallclock.Midnight(year, month+1, 1, zone)
	}
	starts = t.Truncate(time.Second).Add(-time.Duration(t.Minute()*60+t.Second()) * time.Second)
	return starts, starts.Add(time.Hour)
}
