package web

import (
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
)

// byHour returns a chart over the hours of a day.
func byHour(title, caption string, format func(float64) string, plots ...plot) *chart {
	c := &chart{Title: title, Caption: caption, Format: format, Plots: plots, Ticks: make([]string, week.Hours)}
	for hour := range week.Hours {
		c.Points = append(c.Points, story.Clock(hour))
		if hour%3 == 0 {
			c.Ticks[hour] = story.Clock(hour)
		}
	}
	return c
}

// bySlot returns a chart over the hours of a week.
func bySlot(title, caption string, format func(float64) string, plots ...plot) *chart {
	c := &chart{Title: title, Caption: caption, Format: format, Plots: plots, Ticks: make([]string, week.Slots), Sparse: true}
	for slot := range week.Slot(week.Slots) {
		c.Points = append(c.Points, slot.String())
		if slot.Hour() == 12 {
			c.Ticks[slot] = slot.Weekday().String()[:3]
		}
	}
	return c
}

// overTime returns a chart over times that are evenly spaced.
func overTime(title, caption string, times []time.Time, zone *time.Location, format func(float64) string, plots ...plot) *chart {
	c := &chart{Title: title, Caption: caption, Format: format, Plots: plots}
	c.Points = each(times, func(t time.Time) string { return t.In(zone).Format("Mon 2 Jan 15:04") })
	c.Ticks = roundTicks(times, zone)
	return c
}

const mostTicks = 6

// roundTicks labels the times at which a round hour or a day begins, on the zone's clocks.
func roundTicks(times []time.Time, zone *time.Location) []string {
	const day = 24 * time.Hour
	ticks := make([]string, len(times))
	if len(times) == 0 {
		return ticks
	}
	least := times[len(times)-1].Sub(times[0]) / mostTicks
	every, layout := least.Truncate(day)+day, "2 Jan"
	short := []time.Duration{15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour}
	if i := slices.IndexFunc(short, func(d time.Duration) bool { return d > least }); i >= 0 {
		every, layout = short[i], "Mon 15:04"
	}
	period := func(t time.Time) int64 {
		_, offset := t.In(zone).Zone()
		return (t.Unix() + int64(offset)) / int64(every.Seconds())
	}
	last := period(times[0].Add(-time.Second))
	for i, t := range times[:len(times)-len(times)/20] { // a label at the very end would overhang
		if p := period(t); p > last || len(times) == 1 {
			ticks[i], last = t.In(zone).Format(layout), p
		}
	}
	return ticks
}

func byDay(title, caption string, dates []string, format func(float64) string, plots ...plot) *chart {
	ticks := each(dates, func(date string) string {
		day, _ := time.Parse(time.DateOnly, date)
		return day.Format("2 Jan")
	})
	return &chart{Title: title, Caption: caption, Points: dates, Ticks: someOf(ticks), Format: format, Plots: plots}
}

// someOf blanks all but a few labels, evenly spaced and away from the ends.
func someOf(labels []string) []string {
	every := (len(labels) + mostTicks - 1) / mostTicks
	for i := range labels {
		if i%every != every/2 {
			labels[i] = ""
		}
	}
	return labels
}
