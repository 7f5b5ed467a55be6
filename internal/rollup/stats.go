package rollup

import (
	"iter"
	"slices"

	"github.com/hourgate/hourgate/internal/record"
)

// metrics is in stored order, so a new one goes at the end.
var metrics = [...]record.Metric{
	record.Total, record.FirstToken, record.FirstAnswer, record.MaxGap, record.TokensPerS,
}

// Stats are the totals of some calls, with a sketch of each metric. The zero
// value holds none. A copy shares its sketches with the original: to get one
// that does not, merge into a zero Stats.
type Stats struct {
	Totals

	// The samples are those of both fields. Most stored rows are merged once
	// and forgotten, so their sketches are never unpacked.
	encoded  []byte
	sketches [len(metrics)]sketch
}

// Add counts one call. Good is its verdict, if it had an SLO.
func (s *Stats) Add(r *record.Result, good record.Opt[bool]) {
	s.Totals.Add(r, good)
	for i, m := range metrics {
		if v, ok := r.Sample(m); ok {
			s.sketches[i].add(v)
		}
	}
}

// Merge adds the calls of other to s. It allocates only to widen a sketch. If any
// metrics are named it takes the samples of only those, which is much less work.
func (s *Stats) Merge(other *Stats, only ...record.Metric) {
	s.Totals.Merge(&other.Totals)
	c := cursor{rest: other.encoded}
	for i := range s.sketches {
		var encoded []byte
		if len(c.rest) > 0 {
			encoded = c.field()
		}
		if len(only) == 0 || slices.Contains(only, metrics[i]) {
			s.sketches[i].merge(other.sketches[i])
			s.sketches[i].mergeEncoded(encoded)
		}
	}
}

// Samples returns the number of values behind the quantiles of m.
func (s *Stats) Samples(m record.Metric) int64 {
	sk := s.sketch(m)
	return int64(min(sk.count(), maxBinCount))
}

// Quantile returns the value of m below which a share q of the samples lie,
// interpolated between ranks and within 1% of the exact one. It returns false
// if there is no sample, or q is not between 0 and 1.
func (s *Stats) Quantile(m record.Metric, q float64) (float64, bool) {
	if sk := s.sketch(m); sk.count() > 0 && q >= 0 && q <= 1 {
		return sk.quantile(q), true
	}
	return 0, false
}

// Values yields the samples of m, least first: each value, within 1%, and how
// many samples have it.
func (s *Stats) Values(m record.Metric) iter.Seq2[float64, float64] {
	return func(yield func(value, count float64) bool) {
		sk := s.sketch(m)
		if sk.count() == 0 {
			return
		}
		for bin, count := range sk.bins.used() {
			if !yield(valueOf(bin), count) {
				return
			}
		}
	}
}

// sketch returns all the samples of m. It leaves s as it is, so that
// goroutines may read one Stats together.
func (s *Stats) sketch(m record.Metric) sketch {
	if i := slices.Index(metrics[:], m); i >= 0 {
		return s.sketchAt(i)
	}
	return sketch{}
}

func (s *Stats) sketchAt(i int) sketch {
	if len(s.encoded) == 0 {
		return s.sketches[i]
	}
	c := cursor{rest: s.encoded}
	for range i {
		c.field()
	}
	var all sketch
	all.mergeEncoded(c.field())
	all.merge(s.sketches[i])
	return all
}

// reset empties s and keeps its memory.
func (s *Stats) reset() {
	s.Totals, s.encoded = Totals{}, nil
	for i := range s.sketches {
		s.sketches[i].reset()
	}
}

// encode appends the totals, and the sketches up to the last that has a sample.
func (s *Stats) encode(b []byte) []byte {
	b = s.Totals.encode(b)
	end := len(b)
	for i := range s.sketches {
		sk := s.sketchAt(i)
		b = appendFieldFunc(b, sk.encode)
		if sk.count() > 0 {
			end = len(b)
		}
	}
	return b[:end]
}

// decode keeps a reference to b.
func (s *Stats) decode(b []byte) error {
	c := cursor{rest: b}
	s.Totals.decode(&c)
	s.encoded, s.sketches = c.rest, [len(metrics)]sketch{}
	for i := 0; len(c.rest) > 0; i++ {
		if sk := c.field(); i >= len(metrics) || len(sk) > 0 && sk[0] != sketchVersion {
			return ErrDamaged
		}
	}
	return c.err()
}
