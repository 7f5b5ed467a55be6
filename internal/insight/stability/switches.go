package stability

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
)

const (
	lastingDays = 3 // with calls; a weekend is not enough
	// leastMoved is the share of calls that must go to other values for a switch.
	// Being over half, it is met once in a gradual rollout.
	leastMoved = 0.55
	// leastListed is the share at which a value is named as one side of a switch.
	leastListed = 0.1
)

// switches returns when values took the place of others, and the values that led
// before or after. All the rest come and go beside those.
func (s *series) switches(zone *time.Location) (found []Switch, usual []int) {
	found = []Switch{}
	if len(s.days) == 0 || len(s.values) == 1 {
		return found, []int{0}
	}
	days := s.samples()
	moved := func(a, b []float64) float64 { return floats.Distance(a, b, 1) / 2 }
	bounds := prune(days, partition(days, lastingDays, 2*math.Log(float64(len(days)))+10), leastMoved, moved)
	var before []float64
	for i, cut := range bounds[:len(bounds)-1] {
		after := centre(days[cut:bounds[i+1]])
		usual = append(usual, floats.MaxIdx(after))
		if i > 0 {
			found = append(found, Switch{s.moment(cut, before, after, zone), s.listed(before, after), s.listed(after, before), true})
		}
		before = after
	}
	for from := range s.values {
		to, ok := s.successor(from, zone)
		if !ok {
			continue
		}
		old, next := s.values[from].name, s.values[to].name
		usual = append(usual, from, to)
		switch i := slices.IndexFunc(found, func(w Switch) bool { return slices.Contains(w.To, next) }); {
		case i < 0:
			at := s.values[to].First.In(zone).Truncate(time.Second)
			found = append(found, Switch{at, []string{old}, []string{next}, s.daysWith(to) >= lastingDays})
		case !found[i].Lasting && !slices.Contains(found[i].From, old):
			found[i].From = append(found[i].From, old)
		}
	}
	slices.SortStableFunc(found, func(a, b Switch) int { return a.At.Compare(b.At) })
	return found, usual
}

// samples returns each day's shares. They vary by chance, the more so the fewer
// the calls, and by however much one day usually differs from the next.
func (s *series) samples() []sample {
	days := make([]sample, len(s.days))
	var squares []float64
	for i := range days {
		days[i] = (sample{s.days[i].shares(), 1})
		if i > 0 {
			d := floats.Distance(days[i].y, days[i-1].y, 2)
			squares = append(squares, d*d/2)
		}
	}
	slices.Sort(squares)
	squares = squares[:len(squares)*85/100] // the largest may be the switches
	between := 0.005 + 2*floats.Sum(squares)/float64(max(len(squares), 1))
	all := centre(days)
	for i := range days {
		days[i].weight = 1 / max(between, (1-floats.Dot(all, all))/s.days[i].rows)
	}
	return days
}

// listed names the values that have more of one side's calls than of the other's.
func (s *series) listed(side, other []float64) []string {
	gains := floats.SubTo(make([]float64, len(side)), side, other)
	var names []string
	for i, gain := range gains {
		if gain >= leastListed || i == floats.MaxIdx(gains) {
			names = append(names, s.values[i].name)
		}
	}
	return names
}

// moment returns when the shares turned, near the start of the day at cut. That is
// the first call with a new value, if there was one in the hour.
func (s *series) moment(cut int, before, after []float64, zone *time.Location) time.Time {
	closer := make([]point, len(s.hours))
	for i, m := range s.hours {
		shares := m.shares()
		closer[i] = point{hour: m.hour, y: m.rows * (floats.Distance(shares, before, 2) - floats.Distance(shares, after, 2))}
	}
	h := turning(closer, s.days[cut-1].hour.day(), s.days[cut].hour.day())
	first := s.values[floats.MaxIdx(after)].First
	if came := hourAt(first, zone); came == h || came == h-1 {
		return first.In(zone).Truncate(time.Second)
	}
	return h.time(zone)
}

// successor returns the new value that took over when one that had many of the
// calls was last seen. It finds the switches too near an end, or too near each
// other, for days to show.
func (s *series) successor(from int, zone *time.Location) (to int, ok bool) {
	const unlikely = 1e-6
	v := s.values[from]
	if v.name == Others || v.First.IsZero() || v.rows < 5 {
		return 0, false
	}
	first, last := hourAt(v.First, zone), hourAt(v.Last, zone)
	var during, since count
	next := make([]float64, len(s.values))
	for _, m := range s.hours {
		switch {
		case m.hour > last:
			since.add(m.count)
			if m.hour <= last+12 || since.rows == m.rows {
				floats.Add(next, m.weights)
			}
		case m.hour >= first:
			during.add(m.count)
		}
	}
	held := min(v.weight/during.weight, v.rows/(v.rows+2)) // a few calls do not prove that it had all
	if during.rows == 0 || held < 0.25 || math.Pow(1-held, since.rows) > unlikely {
		return 0, false
	}
	to = floats.MaxIdx(next)
	came := s.values[to].First
	isNew := came.After(v.First.Add(v.Last.Sub(v.First)/2)) && v.Last.Sub(came) < 24*time.Hour
	return to, isNew && s.values[to].name != Others && s.values[to].rows >= 5
}
