package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

const day = 24 * time.Hour

// A Range includes its start and not its end. A zero bound is open.
type Range struct{ Since, Until time.Time }

// ParseRange reads "A..B", where each end is what [config.ParseTime] reads, "now",
// or nothing. It returns nil for "".
func ParseRange(text string, now time.Time, zone *time.Location) (*Range, error) {
	if text == "" {
		return nil, nil
	}
	ends := strings.Split(text, "..")
	if len(ends) != 2 || strings.Contains(text, "...") {
		return nil, errors.New("want a start and an end with two dots between, such as 2026-03-01..2026-03-08, 14d..7d or 7d.. (which is open)")
	}
	var bounds [2]time.Time
	for i, end := range ends {
		var err error
		if end = strings.TrimSpace(end); strings.EqualFold(end, "now") {
			bounds[i] = now
		} else if end != "" {
			bounds[i], err = config.ParseTime(end, now, zone)
		}
		if _, notClock := time.Parse("15:04", end); notClock == nil {
			return nil, fmt.Errorf("%q has no date; to set the hours of the day against each other, use `hourgate report`", end)
		}
		if err != nil {
			return nil, fmt.Errorf("%q: %w", end, err)
		}
	}
	r := &Range{bounds[0], bounds[1]}
	switch {
	case *r == Range{}:
		return nil, errors.New("give a start, an end or both")
	case r.empty():
		return nil, errors.New("the period is empty: the earlier time comes first, and the end is not included")
	}
	return r, nil
}

func (r Range) empty() bool { return !r.Until.IsZero() && !r.Since.Before(r.Until) }

func (r Range) holds(t time.Time) bool {
	return !t.Before(r.Since) && (r.Until.IsZero() || t.Before(r.Until))
}

// within returns the part of r that other has too.
func (r Range) within(other Range) Range {
	if other.Since.After(r.Since) {
		r.Since = other.Since
	}
	if r.Until.IsZero() || !other.Until.IsZero() && other.Until.Before(r.Until) {
		r.Until = other.Until
	}
	return r
}

// words names the range on the clocks of zone.
func (r Range) words(zone *time.Location) string {
	switch {
	case r == Range{}:
		return "any time"
	case r.Since.IsZero():
		return "up to " + stamp(r.Until, zone)
	case r.Until.IsZero():
		return stamp(r.Since, zone) + " onward"
	}
	return stamp(r.Since, zone) + " to " + stamp(r.Until, zone)
}

// stamp writes a time as a range would name it.
func stamp(t time.Time, zone *time.Location) string {
	return strings.TrimSuffix(t.In(zone).Format("2006-01-02 15:04"), " 00:00")
}

// Check returns an error, in words for a user, if o cannot be followed.
func (o Options) Check() error {
	if o.Metric != "" && !slices.Contains(record.Metrics, o.Metric) {
		return fmt.Errorf("there is no metric %q", o.Metric)
	}
	switch {
	case o.Before == nil && o.After == nil:
		return nil
	case o.Before == nil && o.After.Since.IsZero():
		return errors.New("the period after has no start, so nothing lies before it; give both periods")
	case o.After == nil && o.Before.Until.IsZero():
		return errors.New("the period before has no end, so nothing lies after it; give both periods")
	}
	ranges := o.ranges()
	if ranges[before].empty() || ranges[after].empty() {
		return errors.New("a period is empty: its start is not before its end")
	}
	if both := ranges[before].within(ranges[after]); !both.empty() {
		return fmt.Errorf("the periods overlap (%s), and a call can count in only one", both.words(cmp.Or(o.Zone, time.UTC)))
	}
	return nil
}

// ranges needs at least one period to be given.
func (o Options) ranges() [2]Range {
	switch {
	case o.Before == nil:
		return [2]Range{{Until: o.After.Since}, *o.After}
	case o.After == nil:
		return [2]Range{*o.Before, {Since: o.Before.Until}}
	}
	return [2]Range{*o.Before, *o.After}
}

// longestLookBack is the most that [chooseRanges] goes back from the last call.
const longestLookBack = 14*day + 2*time.Hour

// chooseRanges returns two periods that end with the data, and says what they are.
// They cover the same hours of the week, or of the day, if the data is long enough.
func chooseRanges(first, last time.Time, zone *time.Location) ([2]Range, string) {
	end := last.Truncate(time.Minute).Add(time.Minute).In(zone)
	// A log of 14 days has its first call some way into the first of them.
	days := min(7, int((end.Sub(first)+3*time.Hour)/day)/2)
	if days == 0 {
		middle := first.Add(last.Sub(first) / 2).Truncate(time.Microsecond)
		return [2]Range{{first, middle}, {middle, end}}, "the second half of the data is compared with the first"
	}
	middle := end.AddDate(0, 0, -days)
	ranges := [2]Range{{end.AddDate(0, 0, -2*days), middle}, {middle, end}}
	if days == 1 {
		return ranges, "the last day of the data is compared with the day before"
	}
	return ranges, fmt.Sprintf("the last %d days of the data are compared with the %[1]d before", days)
}
