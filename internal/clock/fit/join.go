package fit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
)

// Series joins the files' rows into readings, from since up to until. A zero time sets no bound.
func (r *Reader) Series(since, until time.Time) (*Series, error) {
	for f := range numFields {
		if r.chosen[f].name != "" && !r.used[f] {
			return nil, fmt.Errorf("--column: no file has a column %q", r.chosen[f].name)
		}
	}
	some := func(value func(sample) float64) bool {
		return slices.ContainsFunc(r.samples, func(s sample) bool { return known(value(s)) })
	}
	timed := some(func(s sample) float64 { return s.at })
	aged := slices.ContainsFunc(r.samples, func(s sample) bool { return known(s.days) && !known(s.at) })
	series := &Series{HasAge: timed || aged, HasTemperature: some(func(s sample) float64 { return s.celsius }), SensorUnits: r.sensorUnits}
	switch {
	case !some(func(s sample) float64 { return s.ppm }):
		return nil, errors.New("no file has a frequency error; add chrony's tracking.log, or name a column with --column ppm=NAME")
	case timed && aged:
		return nil, errors.New("some files have times and others ages in days, so they cannot be joined")
	case !timed && (!since.IsZero() || !until.IsZero()):
		return nil, errors.New("--since and --until need files with times")
	}

	r.suggestColumns(series)

	samples := r.samples
	if aged {
		for i := range samples {
			samples[i].at = samples[i].days * day.Seconds()
		}
	}
	if series.HasAge {
		samples = r.drop(samples, "with no time", func(s sample) bool { return !known(s.at) })
		samples = r.inOrder(samples)
		borrow(samples)
	}
	samples = slices.DeleteFunc(samples, func(s sample) bool {
		return !known(s.ppm) || !since.IsZero() && s.at < seconds(since) || !until.IsZero() && s.at >= seconds(until)
	})
	if len(samples) == 0 {
		return nil, errors.New("no frequency error has a time in the range")
	}
	// After a start, chrony's first estimates are far off, and it says so.
	unsure := max(10*median(samples, func(s sample) float64 { return s.skew }), 0.1)
	samples = r.drop(samples, "of which chrony was unsure", func(s sample) bool { return s.skew > unsure })
	if series.HasTemperature {
		if samples = r.drop(samples, "with no temperature", func(s sample) bool { return !known(s.celsius) }); len(samples) == 0 {
			return nil, errors.New("no temperature was taken near the time of a frequency error; check that the files cover the same time, and --input-tz")
		}
	}
	series.fill(samples, timed)
	return series, nil
}

// suggestColumns names those that were not read, if the series lacks what one of them may hold.
func (r *Reader) suggestColumns(series *Series) {
	if !series.HasTemperature && len(r.unread) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("no column was read as temperature; if one of %.30q is, give --column temperature=NAME", r.unread))
	}
	if !series.HasAge && len(r.unread) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("no column was read as time or days; if one of %.30q is, give --column time=NAME or days=NAME[:UNIT]", r.unread))
	}
}

func (s *Series) fill(samples []sample, timed bool) {
	var start float64
	if timed {
		start = samples[0].at
		if known(samples[0].days) {
			start -= samples[0].days * day.Seconds()
		}
		s.Start = time.UnixMicro(int64(math.Round(start * 1e6))).UTC()
	}
	s.Readings = make([]Reading, len(samples))
	for i, from := range samples {
		reading := &s.Readings[i]
		reading.PPM = from.ppm
		if s.HasAge {
			reading.Days = (from.at - start) / day.Seconds()
		}
		if s.HasTemperature {
			reading.Celsius = from.celsius
		}
	}
}

func (r *Reader) drop(samples []sample, why string, unwanted func(sample) bool) []sample {
	before := len(samples)
	if samples = slices.DeleteFunc(samples, unwanted); len(samples) < before {
		r.Warnings = append(r.Warnings, fmt.Sprintf("left out %s %s", story.Plural(int64(before-len(samples)), "row"), why))
	}
	return samples
}

// inOrder sorts samples by time, and drops any that a file repeats or two files share.
func (r *Reader) inOrder(samples []sample) []sample {
	compare := func(a, b sample) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.ppm, b.ppm), cmp.Compare(a.celsius, b.celsius))
	}
	slices.SortFunc(samples, compare)
	before := len(samples)
	if samples = slices.CompactFunc(samples, func(a, b sample) bool { return compare(a, b) == 0 }); len(samples) < before {
		r.Warnings = append(r.Warnings, "left out "+story.Plural(int64(before-len(samples)), "repeated row"))
	}
	return samples
}

// borrow gives each frequency the temperature that the rows around it show.
//
// While tempcomp runs, chrony logs the frequency of the compensated clock, which a positive
// compensation makes faster. The crystal's own is that less the compensation then in force.
func borrow(samples []sample) {
	sensor := slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return !known(s.celsius) || known(s.ppm) })
	if len(sensor) == 0 {
		return
	}
	// A temperature holds for a few of the sensor's intervals, and not across a gap in its log.
	intervals := []float64{0}
	for i := 1; i < len(sensor); i++ {
		intervals = append(intervals, sensor[i].at-sensor[i-1].at)
	}
	slices.Sort(intervals)
	reach := 3 * intervals[len(intervals)/2]
	for i := range samples {
		s := &samples[i]
		if !known(s.ppm) || known(s.celsius) {
			continue
		}
		next := sort.Search(len(sensor), func(i int) bool { return sensor[i].at > s.at })
		if next == 0 || s.at-sensor[next-1].at > reach {
			continue
		}
		before := sensor[next-1]
		s.celsius = before.celsius
		if next < len(sensor) && sensor[next].at-before.at <= reach {
			after := sensor[next]
			s.celsius += (after.celsius - before.celsius) * (s.at - before.at) / (after.at - before.at)
		}
		if known(before.comp) {
			s.ppm -= before.comp
		}
	}
}
