package web

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
)

// A chart draws plots over the same evenly spaced points. Its shapes stretch to
// the page and its text does not, and classes colour it: the pages allow no
// inline style, and must follow light and dark.
type chart struct {
	Title, Caption string
	Points         []string // the name of each
	Ticks          []string // for each point, its label on the axis or ""
	Plots          []plot
	Format         func(float64) string
	Sparse         bool    // its ticks fit even on a phone
	Top            float64 // of the axis; 0 fits the data
	Step           float64 // between its levels, given with Top; 0 finds a round one
}

// A plot is one row of values. NaN is a gap.
type plot struct {
	Name   string
	Form   form
	Tone   int // 0 to tones-1, or muted
	Values []float64
	Lows   []float64 // the lower edge of a band
}

type form string

const (
	line   form = "line"
	dashed form = "dashed"
	dots   form = "dots"
	band   form = "band"
	bars   form = "bars" // each stands on the bars before it

	tones = 6
	muted = -1
)

func (p plot) Class() string {
	if p.Tone == muted {
		return string(p.Form) + " muted"
	}
	return fmt.Sprintf("%s t%d", p.Form, p.Tone%tones)
}

func orGap(v record.Opt[float64]) float64 {
	if !v.Valid {
		return math.NaN()
	}
	return v.V
}

// each returns f of every item.
func each[T, V any](items []T, f func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = f(item)
	}
	return values
}

// blank reports whether c has nothing to show.
func (c *chart) blank() bool {
	return !slices.ContainsFunc(c.Plots, func(p plot) bool {
		return slices.ContainsFunc(p.Values, func(v float64) bool { return !math.IsNaN(v) })
	})
}

// A drawing is a chart laid out. Places are percentages of the plot's box.
type drawing struct {
	*chart
	Levels  []mark
	Labels  []mark
	Shapes  []shape
	Columns []column
	Width   float64 // of a column
}

type mark struct {
	At    float64
	Text  string
	Minor bool // left out where there is little room
}

type shape struct{ Class, Path string }

// A column holds the figures at one point.
type column struct {
	At     float64
	Name   string
	Values []string // one for each plot
	Tip    string
}

// Draw lays c out.
func (c *chart) Draw() *drawing {
	d := &drawing{chart: c, Width: 100 / float64(max(len(c.Points), 1))}
	step, top := c.axis()
	y := func(v float64) float64 { return 100 - 100*min(max(v, 0), top)/top }
	for level := 0.0; level < top+step/2; level += step {
		// A rate's whole unit is wider than the margin.
		d.Levels = append(d.Levels, mark{At: y(level), Text: strings.Replace(c.Format(level), " tokens/s", "/s", 1)})
	}
	base := make([]float64, len(c.Points))
	for _, p := range c.Plots {
		d.Shapes = append(d.Shapes, shape{p.Class(), d.path(p, base, y)})
	}
	for i, name := range c.Points {
		if c.Ticks[i] != "" {
			d.Labels = append(d.Labels, mark{d.x(i), c.Ticks[i], !c.Sparse && len(d.Labels)%2 == 1})
		}
		col := column{At: float64(i) * d.Width, Name: name, Tip: name}
		for _, p := range c.Plots {
			text := absent
			if !math.IsNaN(p.Values[i]) {
				text = c.Format(p.Values[i])
				if p.Form == band {
					text = c.Format(p.Lows[i]) + " to " + text
				}
				col.Tip += "\n" + p.Name + ": " + text
			}
			col.Values = append(col.Values, text)
		}
		d.Columns = append(d.Columns, col)
	}
	return d
}

func (d *drawing) x(i int) float64 { return (float64(i) + 0.5) * d.Width }

// axis returns a round step, and the multiple of it that covers the data. It
// starts at zero, so that a small difference looks small.
func (c *chart) axis() (step, top float64) {
	if c.Step > 0 {
		return c.Step, c.Top
	}
	if top = c.Top; top == 0 {
		top = c.highest()
	}
	step = math.Pow(10, math.Floor(math.Log10(top/5)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if top <= 5*step*factor*(1+1e-9) {
			step *= factor
			break
		}
	}
	return step, step * math.Ceil(top/step-1e-9)
}

func (c *chart) highest() (top float64) {
	for i := range c.Points {
		stack := 0.0
		for _, p := range c.Plots {
			if v := p.Values[i]; v > 0 && !math.IsInf(v, 0) {
				if p.Form == bars {
					stack += v
				}
				top = max(top, stack, v)
			}
		}
	}
	if top == 0 {
		return 1
	}
	return top
}

// path returns the outline of p. Bars raise base.
func (d *drawing) path(p plot, base []float64, y func(float64) float64) string {
	var b strings.Builder
	for from := 0; from < len(p.Values); from++ {
		to := from
		for to < len(p.Values) && !math.IsNaN(p.Values[to]) {
			to++
		}
		for i := from; i < to; i++ {
			switch {
			case p.Form == bars && p.Values[i] > 0:
				fmt.Fprintf(&b, "M%.2f %.2fV%.2fh%.2fV%.2fz", d.x(i)-0.42*d.Width, y(base[i]), y(base[i]+p.Values[i]), 0.84*d.Width, y(base[i]))
				base[i] += p.Values[i]
			case p.Form == bars:
			case i == from || p.Form == dots: // the step of no length draws a lone point as a dot
				fmt.Fprintf(&b, "M%.2f %.2fh0", d.x(i), y(p.Values[i]))
			default:
				fmt.Fprintf(&b, "L%.2f %.2f", d.x(i), y(p.Values[i]))
			}
		}
		for i := to - 1; p.Form == band && i >= from; i-- {
			fmt.Fprintf(&b, "L%.2f %.2f", d.x(i), y(p.Lows[i]))
		}
		from = to
	}
	return b.String()
}
