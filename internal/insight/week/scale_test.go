package week

import (
	"slices"
	"testing"

	"github.com/hourgate/hourgate/internal/record"
)

func TestScale(t *testing.T) {
	if flat := fit(record.Total, []float64{1000, 1020, 1050}); flat.Step(1050) != 0 {
		t.Errorf("a 5%% difference spans %d shades", flat.Step(1050)+1)
	}
	values := slices.Concat(slices.Repeat([]float64{100, 400}, 80), []float64{90000})
	if s := fit(record.Total, values); s.Step(100) != 0 || s.Step(400) != Steps-1 || s.Step(90000) != Steps-1 {
		t.Errorf("one incident stretched the scale to %+v", s)
	}
	if s := fit(record.TokensPerS, values); s.Step(100) != Steps-1 || s.Step(400) != 0 {
		t.Errorf("a low rate is not slow on %+v", s)
	}
	if s := fit(record.Total, []float64{0, 0}); s.Step(0) != 0 {
		t.Errorf("zero has shade %d", s.Step(0))
	}
}
