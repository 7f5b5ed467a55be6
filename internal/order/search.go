package order

// A search looks among the points that precede another. Questions about one goal share what earlier ones found, so
// that a replica which stays stale for a million reads costs one walk and not a million.
type search struct {
	*index
	rank []int32

	goal  goal
	round int32
	memo  []finding
	path  []visit

	// steps is how many more edges all questions may follow. It keeps the check linear on any input.
	steps int
}

type goal struct {
	is    func(point) bool
	floor int32  // no point of lower rank is it
	up    reason // edges beyond this one are not followed
}

type finding struct {
	round int32
	found point
}

// stepsPerPoint is far more than a log needs unless it has very many keys that each stay stale for most of its length.
const stepsPerPoint, minSteps = 200, 20_000_000

func newSearch(x *index, rank []int32) *search {
	return &search{index: x, rank: rank, memo: make([]finding, len(rank)), steps: minSteps + stepsPerPoint*len(rank)}
}

func (s *search) aim(g goal) { s.goal, s.round = g, s.round+1 }

// before returns a goal that precedes from, or none. If sure is false, the search ran out of steps.
func (s *search) before(from point) (found point, sure bool) {
	if s.memo[from].round == s.round {
		return s.memo[from].found, true
	}
	found = none
	for s.path = append(s.path[:0], visit{from, s.first[from]}); len(s.path) > 0; {
		top := &s.path[len(s.path)-1]
		if found != none || top.next == s.first[top.at+1] {
			s.memo[top.at], s.path = finding{s.round, found}, s.path[:len(s.path)-1]
			continue
		}
		if s.steps--; s.steps < 0 {
			return none, false
		}
		e := s.edges[top.next]
		top.next++
		switch {
		case e.why > s.goal.up || s.rank[e.from] < s.goal.floor:
		case s.goal.is(e.from):
			found = e.from
		case s.memo[e.from].round == s.round:
			found = s.memo[e.from].found
		default:
			s.path = append(s.path, visit{e.from, s.first[e.from]})
		}
	}
	return found, true
}

// leads reports whether edges up to the given reason lead from a to b.
func (s *search) leads(a, b point, up reason) (yes, sure bool) {
	s.aim(goal{func(p point) bool { return p == a }, s.rank[a], up})
	found, sure := s.before(b)
	return found != none, sure
}
