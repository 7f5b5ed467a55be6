package story

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Percent writes a share to a tenth of a percent, or finer where nearly all
// would read as all, or a few as none.
func Percent(share float64) string {
	places := 1
	if edge := min(math.Abs(share), math.Abs(1-share)); edge > 1e-9 && edge < 0.001 {
		places = min(-2-int(math.Floor(math.Log10(edge))), 6)
	}
	return trimmed(100*share, places) + "%"
}

// Times writes a ratio: "1.04×", "2.5×", "14×".
func Times(ratio float64) string {
	if math.Abs(ratio-1) < 0.2 {
		return trimmed(ratio, 2) + "×"
	}
	return trimmed(ratio, 1) + "×"
}

// trimmed rounds v, and leaves off trailing zeros and the sign of a zero.
func trimmed(v float64, places int) string {
	scale := math.Pow10(places)
	return strconv.FormatFloat(math.Round(v*scale)/scale+0, 'f', -1, 64)
}

// Clock writes an hour of the day.
func Clock(hour int) string { return fmt.Sprintf("%02d:00", hour) }

// List joins items as a sentence does: "a, b and c".
func List(items []string, conjunction string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
	}
	return strings.Join(items, "")
}

// Few is [List] for the first few items, and counts the rest: "a, b and 5 more". It never says "1 more".
func Few(items []string, few int, conjunction string) string {
	if more := len(items) - few; more > 1 {
		items = append(items[:few:few], Count(more)+" more")
	}
	return List(items, conjunction)
}

// Target returns "provider/model", or as much of it as is known: a log may name no provider.
func Target(provider, model string) string {
	if provider == "" || model == "" {
		return provider + model
	}
	return provider + "/" + model
}

// Prose collects sentences.
type Prose []string

// Say adds a sentence.
func (p *Prose) Say(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

// SayIf adds a sentence if it applies.
func (p *Prose) SayIf(applies bool, format string, args ...any) {
	if applies {
		p.Say(format, args...)
	}
}
