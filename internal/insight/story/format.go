package story

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hourgate/hourgate/internal/record"
)

// What stands in for a null, so that it is never read as 0.
const (
	NotMeasured  = "not measured"
	PriceUnknown = "price unknown"
)

// Duration writes milliseconds to about three figures: "0.42 ms", "840 ms",
// "1.25 s", "12.5 s", "15 min 02 s", "2 h 05 min".
func Duration(ms float64) string {
	// Each bound is where rounding would carry into the next form.
	switch {
	case ms < 0:
		return "-" + Duration(-ms)
	case ms < 0.995:
		return strconv.FormatFloat(ms, 'g', 2, 64) + " ms"
	case ms < 9.95:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 999.5:
		return fmt.Sprintf("%.0f ms", ms)
	case ms < 9995:
		return fmt.Sprintf("%.2f s", ms/1000)
	case ms < 99950:
		return fmt.Sprintf("%.1f s", ms/1000)
	}
	if s := math.Round(ms / 1000); s < 3600 {
		return fmt.Sprintf("%.0f min %02.0f s", math.Floor(s/60), math.Mod(s, 60))
	}
	minutes := math.Round(ms / 60000)
	return fmt.Sprintf("%.0f h %02.0f min", math.Floor(minutes/60), math.Mod(minutes, 60))
}

// Signed is [Duration] for a change, so a rise has its plus.
func Signed(ms float64) string {
	if ms > 0 {
		return "+" + Duration(ms)
	}
	return Duration(ms)
}

// Measured is [Duration] for a time that may be null.
func Measured(ms record.Opt[float64]) string { return orNotMeasured(ms, Duration) }

// Rate writes a speed in tokens per second.
func Rate(perSecond float64) string {
	if perSecond < 99.95 {
		return fmt.Sprintf("%.1f tokens/s", perSecond)
	}
	return Count(int64(math.Round(perSecond))) + " tokens/s"
}

// Value writes a value of a metric with its unit.
func Value(m record.Metric, v float64) string {
	if m == record.TokensPerS {
		return Rate(v)
	}
	return Duration(v)
}

// Cost writes US dollars, with enough decimals that a paid call never looks free.
func Cost(usd record.Opt[float64]) string {
	switch {
	case !usd.Valid:
		return PriceUnknown
	case usd.V <= 0:
		return "$0"
	case usd.V < 0.0995: // two figures, and 0.00996 rounds up to the next power of ten
		return "$" + strconv.FormatFloat(usd.V, 'f', 1-int(math.Floor(math.Log10(usd.V/0.995))), 64)
	}
	cents := int64(math.Round(usd.V * 100))
	return fmt.Sprintf("$%s.%02d", Count(cents/100), cents%100)
}

// Dollars is [Cost] for one that is known.
func Dollars(usd float64) string { return Cost(record.Some(usd)) }

// Count writes n with commas between its thousands.
func Count[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Plural writes a count with its noun: "1 token", "1,200 tokens".
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

func orNotMeasured[T any](v record.Opt[T], format func(T) string) string {
	if !v.Valid {
		return NotMeasured
	}
	return format(v.V)
}

// Span is [Duration] for a time that is not yet in milliseconds.
func Span(d time.Duration) string { return Duration(record.Millis(d).V) }
