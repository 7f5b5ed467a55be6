package wallclock

import (
	"testing"
	"time"
)

func TestMidnight_IsTheFirstInstantOfItsDate(t *testing.T) {
	for _, c := range []struct{ what, zone, want string }{
		{"an ordinary day", "Asia/Kolkata", "2026-03-02T00:00:00+05:30"},
		{"skipped, in the west", "America/Santiago", "2026-09-06T01:00:00-03:00"},
		{"skipped, in the east", "Asia/Beirut", "2026-03-29T01:00:00+03:00"},
		{"repeated, in the west", "America/Havana", "2026-11-01T00:00:00-04:00"},
		{"repeated, in the east", "Asia/Amman", "2021-10-29T00:00:00+03:00"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		date, _ := time.Parse(time.RFC3339, c.want)
		if got := Midnight(date.Year(), date.Month(), date.Day(), zone).Format(time.RFC3339); got != c.want {
			t.Errorf("%s: got %s, want %s", c.what, got, c.want)
		}
	}
}
