package fit

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"golang.org/x/text/transform"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/ingest/rows"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
)

// The limits of the input.
const (
	MaxRows  = 10_000_000 // in all files
	maxPPM   = 1e5        // the most by which the kernel can correct a clock
	maxDays  = 100_000
	maxNamed = 12 // columns, in a message
	// Beyond these, in °C, a number is a sensor's fault or in another unit.
	Coldest = -100
	Hottest = 200
)

// A sample is a row of a file. What it lacks is NaN.
type sample struct {
	at, days     float64 // at is in Unix seconds
	celsius, ppm float64
	skew, comp   float64 // from chrony, in ppm: its bound on the error of ppm, and what tempcomp added
}

var blank = sample{math.NaN(), math.NaN(), math.NaN(), math.NaN(), math.NaN(), math.NaN()}

func known(v float64) bool { return !math.IsNaN(v) }

func seconds(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

// A Reader gathers the rows of one clock's files.
type Reader struct {
	Warnings []string // what was skipped or assumed

	style       cell.Style // with which each file starts
	decoder     transform.Transformer
	chosen      layout
	used        [numFields]bool // some file had the chosen column
	unread      []string        // the first few columns that held no field
	samples     []sample
	sensorUnits float64
}

// NewReader takes the values of --column, and how files' text is to be read.
func NewReader(columns []string, decoder transform.Transformer, style cell.Style) (*Reader, error) {
	chosen, err := parseChoices(columns)
	return &Reader{style: style, decoder: decoder, chosen: chosen}, err
}

// Read adds a table or one of chrony's logs.
func (r *Reader) Read(name string, in io.Reader) error {
	input, err := rows.NewInput(in)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	// A later row may show how an earlier one's date or number is meant.
	f := &file{Reader: r, style: r.style, learning: true}
	_ = rows.Read(io.LimitReader(input.Preview(), rows.MaxPreview), r.decoder, f) // any fault comes again
	f = &file{Reader: r, name: name, style: f.style, first: len(r.samples)}
	if err = rows.Read(input, r.decoder, f); err == nil {
		err = f.finish()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// A file is one pass over an input. It is a [rows.Sink].
type file struct {
	*Reader
	name     string
	style    cell.Style
	learning bool // only the style is wanted
	first    int  // of its samples

	isChrony bool
	layout   layout
	width    int

	skipped, unsynchronised int64
	why                     string // the first was skipped
}

func (f *file) warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, f.name+": "+fmt.Sprintf(format, args...))
}

func (f *file) Broken(line, n int, why string) {
	f.skipped += int64(n)
	if f.why == "" {
		f.why = fmt.Sprintf("line %d: %s", line, why)
	}
}

func (f *file) add(line int, s sample) error {
	switch {
	case len(f.samples) >= MaxRows:
		return fmt.Errorf("the files have over %d million rows", MaxRows/1_000_000)
	case !known(s.ppm) && !known(s.celsius):
		f.Broken(line, 1, "it has no frequency error and no temperature")
	case math.Abs(s.ppm) > maxPPM:
		f.Broken(line, 1, fmt.Sprintf("%g is not a frequency error in ppm", s.ppm))
	case s.days < 0 || s.days > maxDays:
		f.Broken(line, 1, fmt.Sprintf("%g is not an age in days", s.days))
	default:
		f.samples = append(f.samples, s)
	}
	return nil
}

func (f *file) finish() error {
	if len(f.samples) == f.first {
		switch {
		case f.unsynchronised > 0:
			f.warn("chrony was never synchronised, so it measured no frequency")
			return nil
		case f.isChrony && f.skipped > 0: // a glob brings them all
			f.warn("left out, as it is not chrony's tracking.log or tempcomp.log")
			return nil
		case f.skipped > 0:
			return fmt.Errorf("no row is usable: %s", f.why)
		}
		f.warn("it has no rows")
		return nil
	}
	if f.skipped > 0 {
		f.warn("skipped %s, as at %s", story.Plural(f.skipped, "row"), f.why)
	}
	if f.unsynchronised > 0 {
		f.warn("left out %s from when chrony had no source", story.Plural(f.unsynchronised, "row"))
	}
	if f.style.Zoneless && f.style.Zone != nil && !f.style.ZoneIsSet && f.layout[fieldTime].unit+f.layout[fieldDate].unit == "" {
		f.warn("its times name no zone, and are read in %s; --input-tz names another", f.style.Zone)
	}
	if c := f.layout[fieldDays]; c.name != "" && c.unit == "" && c.rank != chosenRank && !strings.Contains(cell.Squash(c.name), "day") && !strings.Contains(c.name, "天") {
		f.warn("%.40q names no unit, and is read as days; --column days=NAME:s names another", c.name)
	}
	return f.settleTemperatures(f.samples[f.first:])
}

// settleTemperatures reads those that name no unit as °C, or as the thousandths that Linux's sensors give.
func (f *file) settleTemperatures(samples []sample) error {
	middle := median(samples, func(s sample) float64 { return s.celsius })
	units := 1.0
	if math.Abs(middle) >= 1000 && f.layout[fieldTemperature].unit == "" {
		units = 1000
		if !f.isChrony {
			f.warn("its temperatures are read as thousandths of a °C")
		}
	}
	if middle/units < Coldest || middle/units > Hottest {
		return fmt.Errorf("its temperatures, about %.4g, are not °C; give their unit, as in --column temperature=NAME:K", middle)
	}
	if f.isChrony && known(middle) {
		f.sensorUnits = units
	}
	for i := range samples {
		s := &samples[i]
		if s.celsius /= units; s.celsius < Coldest || s.celsius > Hottest {
			s.celsius = math.NaN()
		}
	}
	return nil
}

// median is that of the values that are known, or NaN if none is.
func median(samples []sample, value func(sample) float64) float64 {
	var values []float64
	for _, s := range samples {
		if v := value(s); known(v) {
			values = append(values, v)
		}
	}
	if len(values) == 0 {
		return math.NaN()
	}
	return figure.Median(values)
}
