package week

import (
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

// A Series is one metric of a [Grid], in the form that JSON results have.
type Series struct {
	Metric record.Metric `json:"metric"`
	Summary
	Hours [Hours]Summary `json:"hours"`
	Week  [Slots]Summary `json:"week"`
}

// A Summary is one metric of a [Cell]. It has Times or Rates, never both.
type Summary struct {
	Requests  int64 `json:"requests"` // failures too
	Errors    int64 `json:"errors"`
	Timeouts  int64 `json:"timeouts"`
	Abandoned int64 `json:"abandoned"`
	Samples   int64 `json:"samples"`
	*Times
	*Rates
	Thin []string `json:"thin"` // the percentiles that have too few samples
}

// Times are the percentiles of a metric in milliseconds.
type Times struct {
	P50MS record.Opt[float64] `json:"p50_ms"`
	P95MS record.Opt[float64] `json:"p95_ms"`
	P99MS record.Opt[float64] `json:"p99_ms"`
}

// Rates are the percentiles of tokens per second. Each is what its name says,
// so the slow calls are at P1 and P5.
type Rates struct {
	P1  record.Opt[float64] `json:"p1"`
	P5  record.Opt[float64] `json:"p5"`
	P50 record.Opt[float64] `json:"p50"`
	P95 record.Opt[float64] `json:"p95"`
	P99 record.Opt[float64] `json:"p99"`
}

// Percentiles returns the median, and the value that 95% of calls did no worse than.
func (s *Summary) Percentiles() (median, slow record.Opt[float64]) {
	if s.Rates != nil {
		return s.P50, s.P5
	}
	return s.P50MS, s.P95MS
}

// Series summarizes metric m in every cell.
func (g *Grid) Series(m record.Metric) *Series {
	s := &Series{Metric: m, Summary: g.Total.Summary(m)}
	for i := range g.Hours {
		s.Hours[i] = g.Hours[i].Summary(m)
	}
	for i := range g.Week {
		s.Week[i] = g.Week[i].Summary(m)
	}
	return s
}

// Summary summarizes metric m.
func (c *Cell) Summary(m record.Metric) Summary {
	s := Summary{
		Requests: c.Count(), Errors: c.Errors(), Timeouts: c.Timeouts(), Abandoned: c.Abandoned(),
		Samples: c.Samples(m), Thin: []string{},
	}
	at := func(p Percentile) record.Opt[float64] {
		if c.Thin(m, p) {
			s.Thin = append(s.Thin, p.String())
		}
		return figure.Rounded(c.Value(m, p), 3) // further digits are only the sketch's
	}
	if m == record.TokensPerS {
		s.Rates = &Rates{at(1), at(5), at(P50), at(P95), at(P99)}
	} else {
		s.Times = &Times{at(P50), at(P95), at(P99)}
	}
	return s
}
