package report

import (
	"fmt"
	"math"
	"strconv"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// MetricName returns m as a sentence has it.
func MetricName(m record.Metric) string {
	switch m {
	case record.FirstToken:
		return "time to first token"
	case record.FirstAnswer:
		return "time to first answer"
	case record.MaxGap:
		return "longest gap"
	case record.TokensPerS:
		return "tokens per second"
	}
	return "total time"
}

// Times writes a factor: "1.42×", "2.9×", "14×".
func Times(factor float64) string {
	switch {
	case factor < 1.995:
		return fmt.Sprintf("%.2f×", factor)
	case factor < 9.95:
		return fmt.Sprintf("%.1f×", factor)
	}
	return fmt.Sprintf("%.0f×", factor)
}

// Percent writes a share, and never rounds some to none, or nearly all to all.
func Percent(part, whole int64) string {
	switch share := float64(part) / float64(max(whole, 1)); {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0.99 && share < 1:
		return ">99%"
	case share > 0 && share < 0.0995:
		return fmt.Sprintf("%.1f%%", 100*share)
	default:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
}

// pEquals writes p to two figures, down to where the test can tell.
func pEquals(p float64) string {
	if p < 0.0001 {
		return "p < 0.0001"
	}
	return "p = " + strconv.FormatFloat(p, 'g', 2, 64)
}

// change writes a factor of slowness as a comparison, ready for "than".
func change(factor float64) string {
	if factor < 1 {
		return Times(1/math.Max(factor, 0.001)) + " faster"
	}
	return Times(factor) + " slower"
}

// list joins words as "a, b and c".
func list(words []string) string { return story.List(words, "and") }

func days(n int) string { return story.Plural(n, "day") }
