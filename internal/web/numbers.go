package web

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// short writes v in at most about four characters, to fit a cell on a phone.
func short(v float64) string {
	suffix := ""
	for _, next := range []string{"k", "M", "G"} {
		if v >= 999.5 {
			v, suffix = v/1000, next
		}
	}
	decimals := 0
	switch {
	case v > 0 && v < 0.005:
		return "<.01"
	case suffix == "" && v < 9.995:
		decimals = 2
	case suffix == "" && v < 99.95, v < 9.95:
		decimals = 1
	}
	return strconv.FormatFloat(v, 'f', decimals, 64) + suffix
}

func shortCount(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return short(float64(n))
}

// percent writes a share, and never rounds some to none or most to all.
func percent(part, whole int64) string {
	switch share := 100 * float64(part) / float64(whole); {
	case part == 0:
		return "0%"
	case share < 0.05:
		return "<0.1%"
	case part < whole && share >= 99.5:
		return ">99%"
	case share < 9.95:
		return strings.Replace(fmt.Sprintf("%.1f%%", share), ".0", "", 1)
	default:
		return fmt.Sprintf("%.0f%%", share)
	}
}

const absent = "–"

// orAbsent formats a figure that may be null.
func orAbsent[T any](v record.Opt[T], format func(T) string) string {
	if !v.Valid {
		return absent
	}
	return format(v.V)
}

func count(v float64) string { return story.Count(int64(math.Round(v))) }
