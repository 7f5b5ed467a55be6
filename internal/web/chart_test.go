package web

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
)

func TestChart_Draw(t *testing.T) {
	gap := math.NaN()
	d := (&chart{
		Points: []string{"a", "b", "c", "d"}, Ticks: make([]string, 4), Format: func(v float64) string { return fmt.Sprint(v) },
		Plots: []plot{
			{Form: line, Values: []float64{10, 20, gap, 0}},
			{Form: band, Values: []float64{20, 20, gap, gap}, Lows: []float64{10, 0, gap, gap}},
			{Form: bars, Values: []float64{20, 0, gap, gap}},
			{Form: bars, Values: []float64{16, gap, gap, gap}},
		},
	}).Draw()
	for i, want := range []string{
		"M12.50 75.00h0L37.50 50.00M87.50 100.00h0",
		"M12.50 50.00h0L37.50 50.00L37.50 100.00L12.50 75.00",
		"M2.00 100.00V50.00h21.00V100.00z",
		"M2.00 50.00V10.00h21.00V50.00z",
	} {
		if got := d.Shapes[i].Path; got != want {
			t.Errorf("plot %d is %s, want %s", i, got, want)
		}
	}
	if got := fmt.Sprint(d.Levels, d.Columns[1].Values); got != "[{100 0 false} {75 10 false} {50 20 false} {25 30 false} {0 40 false}] [20 0 to 20 0 –]" {
		t.Errorf("got %s", got)
	}
}

func TestChart_AxisCoversAnyData(t *testing.T) {
	for _, v := range []float64{0, math.NaN(), math.Inf(1), -1, 1e-9, 0.3, 1, 5, 5.01, 999, 1e12} {
		c := chart{Points: []string{"a"}, Plots: []plot{{Values: []float64{v}}}}
		if step, top := c.axis(); !(top/step >= 2 && top/step < 5.01) || top < v*(1-1e-9) && !math.IsInf(v, 0) {
			t.Errorf("%v gets steps of %v up to %v", v, step, top)
		}
	}
}

func TestRoundTicks(t *testing.T) {
	kolkata := time.FixedZone("", 5*3600+1800)
	for _, c := range []struct {
		points int
		step   time.Duration
		want   string
	}{
		{0, time.Hour, ""},
		{1, time.Hour, "Mon 09:15"},
		{193, 15 * time.Minute, "Mon 12:00, Tue 00:00, Tue 12:00, Wed 00:00"},
		{4 * 24, time.Hour, "3 Mar, 4 Mar, 5 Mar, 6 Mar"},
	} {
		var times []time.Time
		for i := range c.points {
			times = append(times, time.Date(2026, 3, 2, 3, 45, 0, 0, time.UTC).Add(time.Duration(i)*c.step))
		}
		ticks := slices.DeleteFunc(roundTicks(times, kolkata), func(s string) bool { return s == "" })
		if got := strings.Join(ticks, ", "); got != c.want {
			t.Errorf("%d steps of %v have %q, want %q", c.points, c.step, got, c.want)
		}
	}
}

func TestChart_ARatesAxisHasAShortUnit(t *testing.T) {
	d := (&chart{Points: []string{"a"}, Ticks: []string{""}, Format: story.Rate, Plots: []plot{{Form: line, Values: []float64{100}}}}).Draw()
	if top, figure := d.Levels[len(d.Levels)-1].Text, d.Columns[0].Values[0]; top != "100/s" || figure != "100 tokens/s" {
		t.Errorf("the axis has %q, and the table %q", top, figure)
	}
}
