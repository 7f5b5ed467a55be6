// Package figure has the small arithmetic that analyses share.
package figure

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// Whole rounds a weighted count.
func Whole(n float64) int64 { return int64(math.Round(n)) }

// Round keeps some decimal places, and never gives -0.
func Round(v float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Round(v*scale)/scale + 0
}

// Rounded is [Round] for a value that may be null.
func Rounded(v record.Opt[float64], places int) record.Opt[float64] {
	v.V = Round(v.V, places)
	return v
}

// Significant keeps some significant digits.
func Significant(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64) // it was just written
	return v
}

// An Extent runs from the first of some times to the last. Both are zero while there are none.
type Extent struct{ First, Last time.Time }

// Reach widens e to hold a time, unless that is zero.
func (e *Extent) Reach(t time.Time) {
	if !t.IsZero() && (e.First.IsZero() || t.Before(e.First)) {
		e.First = t
	}
	if t.After(e.Last) {
		e.Last = t
	}
}

// Median sorts values, and returns 0 if there are none.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// Entry returns the tally of a name, which it creates if need be. Names past the most share one.
func Entry[T any](m map[string]*T, name string, most int, create func() *T) *T {
	if m[name] == nil && len(m) >= most {
		name = rollup.Other
	}
	if m[name] == nil {
		m[strings.Clone(name)] = create()
	}
	return m[name]
}
