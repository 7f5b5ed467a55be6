package route

import (
	"math"
	"time"
)

// A series is one kind of call to one target.
//
// Attempts reach its level in the order in which they began. In the order of their
// answers, a burst would look fast and then slow, and a hang would not show at all.
// One that holds up the line for too long goes in as a lower bound.
type series struct {
	level
	window window

	line    []*Flight // begun, and not yet in the level
	answers int
	tried   time.Time // when the last attempt began
	answer  timed     // the last, and when its attempt began
	strain  peak
}

// longestLine bounds the memory that a first call which never ends can hold.
const longestLine = 10_000

// advance gives the level every attempt whose turn has come.
func (s *series) advance(now time.Time) {
	for len(s.line) > 0 {
		f := s.line[0]
		switch {
		case f.state == waiting:
			p := point{logMS(now.Sub(f.start)), f.shape}
			if !s.overdue(f, p) && len(s.line) < longestLine {
				return
			}
			s.add(f.start, p, true)
		case f.state != void:
			s.add(f.start, point{f.wait, f.shape}, f.state == cutShort)
		}
		s.line[0] = nil
		if len(s.line) == 1 {
			s.line = s.line[:0] // keeps its room
		} else {
			s.line = s.line[1:]
		}
	}
}

// overdue reports whether an attempt that has waited until p is among the slowest
// few in a hundred, or has been overtaken by one so much faster that times have changed.
func (s *series) overdue(f *Flight, p point) bool {
	patience := clamp(2*s.spread(), math.Log(1.5), math.Log(4))
	if s.known && s.above(p, s.median) > patience {
		return true
	}
	return s.answers > 0 && !s.answer.at.Before(f.start) && s.above(p, s.answer.point) > 3*patience
}

// silence returns the wait so far of the third-oldest attempt, at a target that has never answered.
func (s *series) silence(now time.Time) (point, bool) {
	if s.known || s.answers > 0 {
		return point{}, false
	}
	seen := 0
	for _, f := range s.line {
		if f.state == waiting {
			if seen++; seen == 3 {
				return point{logMS(now.Sub(f.start)), f.shape}, true
			}
		}
	}
	return point{}, false
}
