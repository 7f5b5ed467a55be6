package rhythm

import (
	"math"
	"math/rand/v2"

	"github.com/hourgate/hourgate/internal/insight/week"
)

const (
	// Up to exactDays, every pattern of signs is tried.
	exactDays = 17
	// Of more days, patterns are drawn until enoughHits have agreed as well as the
	// days do, which gives p within about 5% (Besag and Clifford, 1991).
	enoughHits = 500
	maxFlips   = 99_999
)

// A vote is the direction of a day's shape: the sine and cosine parts of one,
// two and three cycles a day.
type vote [6]float64

// waves has each hour's part in a vote. Faster cycles count for less.
var waves = func() (w [week.Hours]vote) {
	for h := range w {
		for k := range 3 {
			cycles := float64(k + 1)
			sin, cos := math.Sincos(2 * math.Pi * cycles * float64(h) / week.Hours)
			w[h][2*k], w[h][2*k+1] = sin/cycles, cos/cycles
		}
	}
	return w
}()

func (v *vote) add(other *vote, times float64) {
	for i := range v {
		v[i] += times * other[i]
	}
}

func (v *vote) square() (sum float64) {
	for _, x := range v {
		sum += x * x
	}
	return sum
}

// vote has length 1, so that the day of an incident counts as any other. The day's
// own mean comes off first, or missing hours would turn its level into a shape.
func (d *day) vote() vote {
	var sum, weights float64
	for h, level := range d.measured() {
		sum, weights = sum+d.weight[h]*level, weights+d.weight[h]
	}
	var shape, unit vote
	for h, level := range d.measured() {
		shape.add(&waves[h], d.weight[h]*(level-sum/weights))
	}
	if length := math.Sqrt(shape.square()); length > 1e-4 { // less is rounding
		unit.add(&shape, 1/length)
	}
	return unit
}

// pValue returns the chance that days would agree as well as these do, if each
// were as likely to have come upside down.
func (t table) pValue() float64 {
	sums := newSignedSums(t)
	observed := sums.agreement(func() uint64 { return 0 }) - 1e-9
	hits := 0
	if len(t) <= exactDays {
		patterns := uint64(1) << (len(t) - 1) // the other half are their mirror images
		for pattern := range patterns {
			if sums.agreement(func() uint64 { return pattern }) >= observed {
				hits++
			}
		}
		return float64(hits) / float64(patterns)
	}
	random := rand.NewPCG(1, 1)
	for flips := 1; flips <= maxFlips; flips++ {
		if sums.agreement(random.Uint64) >= observed {
			if hits++; hits == enoughHits {
				return float64(hits) / float64(flips)
			}
		}
	}
	return float64(hits+1) / (maxFlips + 1)
}

// signedSums holds, for each eight days, the sum of their votes under each
// pattern of signs. A flip then costs one addition for eight days.
type signedSums [][256]vote

func newSignedSums(t table) signedSums {
	sums := make(signedSums, (len(t)+7)/8)
	for i := range t {
		v := t[i].vote()
		for signs := range 256 {
			sums[i/8][signs].add(&v, float64(1-2*(signs>>(i%8)&1)))
		}
	}
	return sums
}

// agreement returns the squared length of the votes' sum. Each call of next
// gives 64 bits, of which a 1 turns a day upside down.
func (s signedSums) agreement(next func() uint64) float64 {
	var sum vote
	var signs uint64
	for i := range s {
		signs >>= 8
		if i%8 == 0 {
			signs = next()
		}
		sum.add(&s[i][uint8(signs)], 1)
	}
	return sum.square()
}
