package slo

import (
	"maps"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

const periodMinutes = int64(Period / time.Minute)

// minuteOf numbers the minutes from origin. It does not subtract the times, since
// a Duration holds only three centuries.
func minuteOf(t, origin time.Time) int64 {
	const minute = int64(time.Minute / time.Microsecond)
	since := t.UnixMicro() - origin.UnixMicro()
	if since < 0 {
		since -= minute - 1
	}
	return since / minute
}

// A timeline tallies requests by the minute. They come in any order, and the end
// is not known until the last, so it keeps a Period back from the latest so far.
type timeline struct {
	tallies map[int64]Tally
	latest  int64
}

func (l *timeline) add(minute int64, t Tally) {
	if l.tallies == nil {
		l.tallies, l.latest = map[int64]Tally{}, minute
	}
	if l.latest = max(l.latest, minute); minute <= l.latest-periodMinutes {
		return
	}
	t.Add(l.tallies[minute])
	l.tallies[minute] = t
	if int64(len(l.tallies)) > periodMinutes*5/4 {
		maps.DeleteFunc(l.tallies, func(m int64, _ Tally) bool { return m <= l.latest-periodMinutes })
	}
}

// A past is the tallies of the Period before some end, oldest first.
type past []moment

type moment struct {
	ago time.Duration // from the minute's start to the end
	Tally
}

// before returns the Period up to the start of the minute end.
func (l *timeline) before(end int64) (p past) {
	for _, m := range slices.Sorted(maps.Keys(l.tallies)) {
		if m < end && m >= end-periodMinutes {
			p = append(p, moment{time.Duration(end-m) * time.Minute, l.tallies[m]})
		}
	}
	return p
}

func (p past) last(span time.Duration) (sum Tally) {
	for _, m := range p {
		if m.ago <= span {
			sum.Add(m.Tally)
		}
	}
	return sum
}

func (p past) budget(target config.SLOTarget, end time.Time) *Budget {
	if len(p) == 0 {
		return nil
	}
	all := p.last(Period)
	allowed := all.Judged * target.Budget()
	return &Budget{
		Since: end.Add(-p[0].ago), Judged: figure.Whole(all.Judged), Bad: figure.Whole(all.Bad),
		Allowed: figure.Round(allowed, 2), Left: figure.Round(1-all.Bad/allowed, 4),
	}
}

// series returns each hour from the first with a request, on the clocks of end's zone.
func (p past) series(target config.SLOTarget, end time.Time) []Point {
	points := []Point{}
	if len(p) == 0 {
		return points
	}
	allowed, spent := p.last(Period).Judged*target.Budget(), 0.0
	first := end.Add(-p[0].ago)
	first = first.Truncate(time.Minute).Add(-time.Duration(first.Minute()) * time.Minute)
	for at := first; at.Before(end); at = at.Add(time.Hour) {
		var hour Tally
		for ; len(p) > 0 && end.Add(-p[0].ago).Before(at.Add(time.Hour)); p = p[1:] {
			hour.Add(p[0].Tally)
		}
		spent += hour.Bad
		points = append(points, Point{
			At: at, Judged: figure.Whole(hour.Judged), Bad: figure.Whole(hour.Bad), Goodput: hour.goodput(), BudgetLeft: figure.Round(1-spent/allowed, 4),
		})
	}
	return points
}

// A recount is the tally of one window.
type recount struct {
	Tally
	sampled bool
}

func (r recount) window(length time.Duration, target config.SLOTarget) Window {
	w := Window{LengthMS: length.Milliseconds(), Judged: figure.Whole(r.Judged), Bad: figure.Whole(r.Bad), Sampled: r.sampled}
	if r.Judged > 0 {
		w.Rate = record.Some(figure.Round(r.Share()/target.Budget(), 2))
	}
	return w
}
