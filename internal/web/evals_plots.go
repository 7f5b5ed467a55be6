package web

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/record"
)

// A ruler is an axis for scores or their changes. Unlike a chart's it need not start at zero, since every point on
// it has its interval.
type ruler struct {
	low, high float64
	Ticks     []mark
}

// newRuler covers some intervals, and two values.
func newRuler(low, high float64, estimates []quality.Estimate) *ruler {
	for _, e := range estimates {
		if e.Interval.Valid {
			low, high = min(low, e.Interval.V[0]), max(high, e.Interval.V[1])
		}
	}
	step, _ := (&chart{Top: high - low}).axis()
	first, last := math.Floor(low/step+1e-9), math.Ceil(high/step-1e-9)
	r := &ruler{low: first * step, high: last * step}
	for n := first; n <= last; n++ {
		r.Ticks = append(r.Ticks, mark{At: r.at(n * step), Text: strings.TrimSuffix(quality.Points(n*step), ".0")})
	}
	return r
}

func scoreRuler(estimates []quality.Estimate) *ruler { return newRuler(0.9, 1, estimates) }

func (r *ruler) at(v float64) float64 { return 100 * (v - r.low) / (r.high - r.low) }

// A whisker is an estimate's place on a ruler, in percent.
type whisker struct{ Low, At, High float64 }

func (r *ruler) whisker(e quality.Estimate) *whisker {
	if !e.Score.Valid {
		return nil
	}
	return &whisker{r.at(e.Interval.V[0]), r.at(e.Score.V), r.at(e.Interval.V[1])}
}

// A forest is a column of estimates on one ruler.
type forest struct {
	Title, Caption string
	Rows           []forestRow
	Notes          []string
	Ruler          *ruler
	Zero           record.Opt[float64] // its place, for changes
}

type forestRow struct {
	Label, Aside string
	Flag         string // what is wrong with it
	Minor        bool   // a part of the row above
	Tone         int
	Estimate     quality.Estimate

	Text    string
	Whisker *whisker
}

func toneClass(tone int) string { return strings.TrimSpace(plot{Tone: tone}.Class()) }

// Class gives the row its colour.
func (r forestRow) Class() string { return toneClass(r.Tone) }

func (f *forest) estimates() []quality.Estimate {
	return each(f.Rows, func(r forestRow) quality.Estimate { return r.Estimate })
}

func (f *forest) place(r *ruler, write func(float64) string) {
	f.Ruler = r
	for i := range f.Rows {
		row := &f.Rows[i]
		row.Text, row.Whisker = row.Estimate.Text(write), r.whisker(row.Estimate)
	}
}

// fitScores puts some forests on one ruler, so that they can be compared by eye.
func fitScores(forests ...*forest) {
	r := scoreRuler(slices.Concat(each(forests, (*forest).estimates)...))
	for _, f := range forests {
		f.place(r, quality.Points)
	}
}

func fitChanges(f *forest) {
	f.place(newRuler(-0.05, 0.05, f.estimates()), quality.Signed)
	f.Zero = record.Some(f.Ruler.at(0))
}

// A scatter sets scores against some other figure.
type scatter struct {
	Title          string
	Format         func(float64) string
	Dots           []dot
	Levels, Labels []mark
}

type dot struct {
	Name, Label string
	Tone        int
	Estimate    quality.Estimate

	X       float64 // its value, and then its place
	Below   bool    // its label, so that neighbours' do not collide
	Tip     string
	Whisker *whisker
}

// Class gives the dot its colour.
func (d dot) Class() string { return toneClass(d.Tone) }

func (s *scatter) add(d dot, x record.Opt[float64]) {
	d.X = x.V
	if x.Valid && d.Estimate.Score.Valid {
		d.Tip = fmt.Sprintf("%s: %s at %s", d.Name, d.Estimate.Text(quality.Points), s.Format(x.V))
		s.Dots = append(s.Dots, d)
	}
}

// laidOut returns nil if there is nothing to compare.
func (s *scatter) laidOut() *scatter {
	if len(s.Dots) < 2 {
		return nil
	}
	step, top := (&chart{Top: 1.1 * slices.Max(each(s.Dots, func(d dot) float64 { return d.X }))}).axis()
	for x := 0.0; x < top-step/2; x += step {
		s.Labels = append(s.Labels, mark{100 * x / top, s.Format(x), len(s.Labels)%2 == 1})
	}
	r := scoreRuler(each(s.Dots, func(d dot) quality.Estimate { return d.Estimate }))
	s.Levels = each(r.Ticks, func(m mark) mark { return mark{At: 100 - m.At, Text: m.Text} })
	r.low, r.high = r.high, r.low // a page counts downward
	for i := range s.Dots {
		d := &s.Dots[i]
		d.X, d.Whisker = 100*d.X/top, r.whisker(d.Estimate)
		d.Below = i%2 == 1
	}
	return s
}
