package config

import (
	"errors"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/wallclock"
)

// TimeForms says what [ParseTime] reads, for messages.
const TimeForms = "a time ago such as 14d, a date such as 2026-01-31, or an RFC 3339 time, in the years 1970 to 9000"

// The year comes first in every layout, so a day is never taken for a month.
var (
	offsetLayouts = []string{"2006-1-2 15:04:05Z07:00", "2006-1-2 15:04Z07:00"}
	wallLayouts   = []string{"2006-1-2", "2006-1-2 15:04", "2006-1-2 15:04:05"}
	separators    = strings.NewReplacer("/", "-", "T", " ")
)

// ParseTime reads one end of a range: a duration before now, or a date with an
// optional time of day. A time with no offset is read on the clocks of zone.
func ParseTime(text string, now time.Time, zone *time.Location) (time.Time, error) {
	t, ok := readTime(text, now, zone)
	if !ok || t.Year() < 1970 || t.Year() > 9000 {
		return time.Time{}, errors.New("want " + TimeForms)
	}
	return t, nil
}

func readTime(text string, now time.Time, zone *time.Location) (time.Time, bool) {
	if ago, err := ParseDuration(text); err == nil {
		return now.Add(-ago), true
	}
	text = separators.Replace(strings.ToUpper(strings.TrimSpace(text)))
	for _, layout := range offsetLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	for _, layout := range wallLayouts {
		if wall, err := time.Parse(layout, text); err == nil {
			return wallclock.FirstAt(wall, zone), true
		}
	}
	return time.Time{}, false
}
