package rhythm

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

// A mixFit splits each hour into what its calls asked for and how it served them.
type mixFit struct {
	effects table // of the mix
	levels  table // without it

	// votes are levels in which each day bears its own part of the fit's error.
	// One error shared by all days would repeat at the same hours, as a rhythm does.
	votes table

	confounded bool
}

// removeMix gives each hour the mean of its calls' residuals. Latencies are skewed,
// so a median or a trimmed mean would be lower for many calls than for one, and
// traffic that follows the hour would pass for a rhythm.
func removeMix(m record.Metric, days []sampledDay) *mixFit {
	r, y := newRegression(days), slowness(m, days)
	explained := r.explained(y)
	floats.Sub(y, explained)
	pulls, usualTimeouts := r.influence(y, len(days)), timeoutShare(days)

	n := len(days)
	fit := &mixFit{effects: make(table, n), levels: make(table, n), votes: make(table, n), confounded: r.confounded()}
	for _, c := range r.cells {
		set := func(t table, level float64) {
			d := &t[c.day]
			d.number, d.level[c.hour], d.weight[c.hour] = days[c.day].number, level, c.weight()
		}
		level := floats.Sum(y[c.first:c.end])/c.size() + timeoutCost*days[c.day].hours[c.hour].excessTimeouts(usualTimeouts)
		set(fit.levels, level)
		set(fit.votes, level-float64(n)*pulls[c.day][c.hour])
		set(fit.effects, floats.Sum(explained[c.first:c.end])/c.size())
	}
	return fit
}

// slowness returns the logarithm of each call's time, or of the inverse of its rate.
// A zero is a value that was rounded down, so it counts as half of the least other.
func slowness(m record.Metric, days []sampledDay) []float64 {
	var y []float64
	least := float64(maxValue)
	eachCall(days, func(c *call) {
		y = append(y, float64(c.value))
		if c.value > 0 {
			least = min(least, float64(c.value))
		}
	})
	for i, value := range y {
		y[i] = math.Log(max(value, least/2))
	}
	if m == record.TokensPerS {
		floats.Scale(-1, y)
	}
	return y
}

// A timeout counts as twice as slow as the other calls of its hour. Its own
// length is only the timer's.
const timeoutCost = math.Ln2

// timeoutShare returns the share of calls that time out on the median day.
func timeoutShare(days []sampledDay) float64 {
	shares := make([]float64, len(days))
	for i := range days {
		var timeouts, all float64
		for _, h := range days[i].hours {
			timeouts, all = timeouts+h.timeouts, all+h.timeouts+h.measured
		}
		shares[i] = timeouts / all
	}
	return figure.Median(shares)
}

// excessTimeouts returns the hour's share of timeouts, less what is usual in an
// hour of that many calls. An hour of nothing else has no level, so an hour of few
// calls shows fewer than its share.
func (h *sampledHour) excessTimeouts(usual float64) float64 {
	n := h.timeouts + h.measured
	all := math.Pow(usual, n)
	return h.timeouts/n - (usual-all)/(1-all)
}
