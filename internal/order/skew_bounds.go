package order

import "slices"

// A limit says that one node's clock is at most so many microseconds ahead of another's. Each causal edge between two
// nodes gives one, since no message arrives before it is sent:
//
//	offset[to] − offset[from] ≤ time[effect] − time[cause]
type limit struct {
	from, to int32
	most     int64
}

// unbounded is beyond any sum of real limits, and far from overflow.
const unbounded = 1 << 61

// A sample is the limit that one edge gives.
type sample struct {
	pair   int32 // of nodes
	effect int32 // its place among the sorted points
	most   int64
}

// samples returns one for each edge of x between two nodes that carried information or is a hint, in causal order.
// It notes the pairs.
func (c *clocks) samples(x *index) []sample {
	samples, pairOf := make([]sample, 0, len(x.edges)/2), map[uint64]int32{}
	for place, e := range x.inCausalOrder() {
		if e.why > vectored && e.why != hinted {
			continue
		}
		from, to := c.nodeOf[c.owner[e.from]], c.nodeOf[c.owner[e.to]]
		if from == to || from == none || to == none {
			continue
		}
		key := uint64(from)<<32 | uint64(to)
		pair, ok := pairOf[key]
		if !ok {
			pair = int32(len(c.pairs))
			pairOf[key], c.pairs = pair, append(c.pairs, limit{from, to, unbounded})
		}
		truncated := max(c.grain(e.to).Microseconds()-1, 1)
		samples = append(samples, sample{pair, place, c.times[e.to]/1000 - c.times[e.from]/1000 + truncated})
	}
	return samples
}

// tightest returns the one limit that matters for each pair of nodes.
func (c *clocks) tightest(samples []sample) []limit {
	var met []int32
	for _, s := range samples {
		l := &c.pairs[s.pair]
		if l.most == unbounded {
			met = append(met, s.pair)
		}
		l.most = min(l.most, s.most)
	}
	limits := make([]limit, len(met))
	for i, pair := range met {
		limits[i], c.pairs[pair].most = c.pairs[pair], unbounded
	}
	return limits
}

// lower brings offsets down until they meet every limit, by Bellman and Ford's method. It returns false if none can.
func lower(offsets []int64, limits []limit) bool {
	via := slices.Repeat([]int32{none}, len(offsets))
	for range len(offsets) + 1 {
		changed := false
		for _, l := range limits {
			if to := offsets[l.from] + l.most; offsets[l.from] != unbounded && to < offsets[l.to] {
				if to < -unbounded {
					return false
				}
				offsets[l.to], via[l.to], changed = to, l.from, true
			}
		}
		if !changed {
			return true
		}
		if loops(via) { // shows a contradiction long before the last round does
			break
		}
	}
	return false
}

func loops(via []int32) bool {
	walk := make([]int, len(via))
	for start := range via {
		k := int32(start)
		for k != none && walk[k] == 0 {
			walk[k], k = start+1, via[k]
		}
		if k != none && walk[k] == start+1 {
			return true
		}
	}
	return false
}

// bounds returns the least and the most that each clock can be ahead of its reference. The limits must be consistent.
func bounds(reference []int32, limits []limit) (low, high []int64) {
	high = make([]int64, len(reference))
	for k, ref := range reference {
		if ref != int32(k) {
			high[k] = unbounded
		}
	}
	low = slices.Clone(high)
	reversed := make([]limit, len(limits))
	for i, l := range limits {
		reversed[i] = limit{l.to, l.from, l.most}
	}
	lower(high, limits)
	lower(low, reversed)
	for k := range low {
		low[k] = -low[k]
	}
	return low, high
}

// estimate keeps an offset that the bounds allow. Otherwise it goes towards their middle, but no more than twice as
// far as it must: the far bound may only show how slow the quickest reply was.
func estimate(offset, low, high int64) int64 {
	half := (high - low) / 2
	switch {
	case offset < low && high == unbounded:
		return low
	case offset < low:
		return low + min(half, low-offset)
	case offset > high && low == -unbounded:
		return high
	case offset > high:
		return high - min(half, offset-high)
	}
	return offset
}
