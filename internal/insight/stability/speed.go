package stability

import (
	"cmp"
	"math"
	"slices"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	// leastOverlap is the share of like calls without which two weeks cannot be compared.
	leastOverlap = 0.2
	// leastSwing is what a speed must move by, in logarithms, to be said to follow
	// load. Calls of one kind still differ a little, and days would agree on that.
	leastSwing = 0.1
)

// speed tells the history of a measure, and returns its hours with the mix held still.
func (h *history) speed(subject Subject, t *timings) (Speed, []point) {
	f := t.fit(h.calendar, true)
	s := Speed{
		Subject: subject, Unit: "ms", Pattern: Steady, Changes: []Change{},
		Calls: figure.Whole(t.all.weight), Typical: unlog(t.all.sum / t.all.weight),
	}
	if subject == TokensPerS {
		s.Unit = "tokens/s"
	}
	like, flat := f.hours(kindTerm), f.hours(kindTerm, rhythmTerm)
	s.ByDay, _ = h.calendar.chart(f.hours(), unlog)
	_, s.ByHour = h.calendar.chart(like, unlog)
	var days []point
	for _, l := range levels(flat) {
		days = append(days, point{l.day.start(), l.y, count{1, 1}})
	}
	s.Level, _ = h.calendar.chart(days, unlog)
	if len(days) < 2*stepDays {
		s.Pattern = Unknown
	}
	for _, found := range withMix(f, shifts(flat), shifts(t.fit(h.calendar, false).hours(rhythmTerm)), days) {
		c := Change{
			Kind: found.kind, At: found.at.time(h.zone), Before: unlog(found.before), After: unlog(found.after),
			Slower: (found.after > found.before) != (subject == TokensPerS),
		}
		if found.until != 0 && found.kind != Recent {
			c.Until = record.Some(found.until.time(h.zone))
		}
		s.Changes = append(s.Changes, c)
		if c.Kind == Step || c.Kind == Drift {
			s.Pattern = Changed
		}
	}
	evened := slices.Clone(like)
	for i := range evened {
		evened[i].weight = min(evened[i].rows, 4) // past a few calls, an hour's own noise is the greater
	}
	s.Load = h.loads(evened, nil, trial{least: leastSwing, show: unlog, rivals: 1})
	s.Findings = speedFindings(&s, len(days))
	return s, like
}

// withMix adds to the shifts among like calls those that only the mix explains.
func withMix(f *fit, like, measured []shift, days []point) []shift {
	for i, s := range like {
		if s.kind == Step && f.overlap(s.at) < leastOverlap {
			like[i].kind = Mix
		}
	}
	for _, s := range measured {
		known := func(l shift) bool { return l.kind == Mix && max(l.at-s.at, s.at-l.at) <= 48 }
		if s.kind != Step && s.kind != Drift || slices.ContainsFunc(like, known) {
			continue
		}
		var sides [2]mean // the same days, for like calls
		for i, side := range s.sides {
			for _, l := range side {
				at, _ := slices.BinarySearchFunc(days, l.day, func(p point, d day) int { return int(p.hour.day() - d) })
				sides[i].add(days[at].y, 1)
			}
		}
		if math.Abs(sides[1].value()-sides[0].value()) < math.Abs(s.after-s.before)/3 {
			s.kind = Mix
			like = append(like, s)
		}
	}
	slices.SortStableFunc(like, func(a, b shift) int { return cmp.Compare(a.at, b.at) })
	return like
}
