package stability

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	maxShown    = 8  // values of a signal
	maxFollowed = 64 // values that are told apart in looking for switches
	maxTested   = 3  // values that are tested against load
)

// A series is a tally in order of time, with its values ranked by their calls.
type series struct {
	values []value // the last may be several, named Others
	hours  []mixture
	days   []mixture // each under its first hour with a call
}

// A mixture is the calls of an hour or a day.
type mixture struct {
	hour hour
	count
	weights []float64 // of each value
}

func (m *mixture) shares() []float64 {
	shares := slices.Clone(m.weights)
	for i := range shares {
		shares[i] /= m.weight
	}
	return shares
}

// ranked returns the values of t, the commonest first.
func (t *tally) ranked() []value {
	return slices.SortedFunc(slices.Values(t.values), func(a, b value) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), a.First.Compare(b.First), cmp.Compare(a.name, b.name))
	})
}

// series keeps most values apart, and takes the rest as one.
func (t *tally) series(c calendar, most int) *series {
	s := &series{values: t.ranked()}
	places := make([]int, len(s.values))
	for i, v := range s.values {
		places[t.ids[v.name]] = min(i, most)
	}
	if len(s.values) > most+1 {
		rest := value{name: Others}
		for _, v := range s.values[most:] {
			rest.add(v.count)
			rest.Reach(v.First)
			rest.Reach(v.Last)
		}
		s.values = append(s.values[:most], rest)
	}
	add := func(to []mixture, at cell, same bool) []mixture {
		if !same {
			to = append(to, mixture{hour: at.hour, weights: make([]float64, len(s.values))})
		}
		last := &to[len(to)-1]
		last.add(t.cells[at])
		last.weights[places[at.id]] += t.cells[at].weight
		return to
	}
	previous := untimed
	for _, at := range slices.SortedFunc(maps.Keys(t.cells), inOrder) {
		if c.holds(at.hour) {
			s.hours, s.days = add(s.hours, at, at.hour == previous), add(s.days, at, at.hour.day() == previous.day())
			previous = at.hour
		}
	}
	return s
}

func inOrder(a, b cell) int { return cmp.Or(cmp.Compare(a.hour, b.hour), cmp.Compare(a.id, b.id)) }

// points returns the share of a value in each hour.
func (s *series) points(value int) []point {
	points := make([]point, len(s.hours))
	for i, m := range s.hours {
		points[i] = point{m.hour, m.weights[value] / m.weight, m.count}
	}
	return points
}

func (s *series) daysWith(value int) (n int) {
	for _, d := range s.days {
		n += oneIf(d.weights[value] > 0)
	}
	return n
}

func (h *history) signal(subject Subject, probe string, t *tally) Signal {
	total := t.total().weight
	sig := Signal{Subject: subject, Probe: probe, Pattern: Alternates, Calls: figure.Whole(total), Distinct: len(t.values), Load: []Load{}}
	shown := t.series(h.calendar, maxShown)
	for i, v := range shown.values {
		byDay, byHour := h.calendar.chart(shown.points(i), round)
		sig.Values = append(sig.Values, Value{
			Value: v.name, Calls: figure.Whole(v.weight), Share: round(v.weight / total), Days: shown.daysWith(i),
			FirstSeen: h.seen(v.First), LastSeen: h.seen(v.Last), ByDay: byDay, ByHour: byHour,
		})
	}
	s := t.series(h.calendar, maxFollowed)
	var usual []int
	sig.Switches, usual = s.switches(h.zone)
	switch {
	case len(t.values) == 1:
		sig.Pattern = Steady
	case len(sig.Switches) > 0:
		sig.Pattern = Switched
	case len(s.hours) == 0:
		sig.Pattern = Unknown
	}
	var beside []value
	for i, v := range s.values {
		if !slices.Contains(usual, i) {
			beside = append(beside, v)
		}
	}
	switch {
	case len(beside) == 0 || len(s.hours) == 0:
	case subject == Answer:
		sig.Tested, sig.Load = Others, h.loads(s.unusual(usual), h.slow, trial{show: round, rivals: 1})
	default:
		sig.Tested, sig.Load = h.clearest(s, usual)
	}
	sig.Findings = h.signalFindings(&sig, beside, len(s.days))
	return sig
}

func (h *history) seen(t time.Time) record.Opt[time.Time] {
	if t.IsZero() {
		return record.Opt[time.Time]{}
	}
	return record.Some(t.In(h.zone).Truncate(time.Second))
}

// unusual returns the share in each hour of all values but the usual ones.
func (s *series) unusual(usual []int) []point {
	points := make([]point, len(s.hours))
	for i, m := range s.hours {
		points[i] = point{hour: m.hour, count: m.count}
		for value, weight := range m.weights {
			if !slices.Contains(usual, value) {
				points[i].y += weight / m.weight
			}
		}
	}
	return points
}

// clearest tests the values that come and go on the most days, and returns the
// one with the most to say.
func (h *history) clearest(s *series, usual []int) (name string, loads []Load) {
	var rivals []int
	for i := range s.values {
		if !slices.Contains(usual, i) {
			rivals = append(rivals, i)
		}
	}
	slices.SortStableFunc(rivals, func(a, b int) int { return s.daysWith(b) - s.daysWith(a) })
	rivals = rivals[:min(len(rivals), maxTested)]
	for len(rivals) > 1 && s.daysWith(rivals[len(rivals)-1]) < 7 {
		rivals = rivals[:len(rivals)-1] // it could show nothing, and would raise the bar
	}
	best := -1
	for _, i := range rivals {
		tried := h.loads(s.points(i), h.slow, trial{show: round, rivals: len(rivals)})
		// As one value rises another falls, and the one that rises is the news.
		score := 0
		for _, l := range following(tried) {
			score += 1 + 3*oneIf(l.Driver != HourOfDay && l.High.V > l.Low.V)
		}
		if score > best {
			name, loads, best = s.values[i].name, tried, score
		}
	}
	return name, loads
}

func following(loads []Load) []Load {
	return slices.DeleteFunc(slices.Clone(loads), func(l Load) bool { return l.Verdict != Follows })
}
