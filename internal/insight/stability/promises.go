package stability

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/match"
	"gonum.org/v1/gonum/mathext"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	// leastCalls is how many it takes to say that a promise was kept.
	leastCalls = 20
	// wrongBlame is the chance that a speed which is just met is called broken.
	wrongBlame = 0.01
)

// checks holds a track against each of its promises.
func (t *track) checks(zone *time.Location) (all []Check) {
	p := &t.promise
	for i, allowed := range [len(named)][]string{p.ServedModel, p.Fingerprint, p.ServiceTier, p.Region} {
		if allowed != nil {
			all = append(all, t.checkNames(named[i], &t.names[i], allowed, zone))
		}
	}
	if p.MaxFirstToken > 0 {
		most := "within " + story.Span(time.Duration(p.MaxFirstToken))
		all = append(all, checkSpeed(FirstToken, &t.promisedWait, most, float64(p.Percentile), zone))
	}
	if p.MinTokensPerS > 0 {
		all = append(all, checkSpeed(TokensPerS, &t.promisedRate, "at least "+story.Rate(p.MinTokensPerS), float64(p.Percentile), zone))
	}
	if p.SameAnswers != nil && *p.SameAnswers {
		all = append(all, t.checkAnswers(zone))
	}
	for i := range all {
		all[i].Target, all[i].FromProbes = t.name(), t.probes
		if t.probes && all[i].Calls > 0 {
			all[i].Finding = "Among probes: " + strings.ToLower(all[i].Finding[:1]) + all[i].Finding[1:]
		}
	}
	return all
}

// A score is how some calls fared against a promise.
type score struct {
	all, misses count
	first, last hour // of the misses
}

func (s *score) note(at hour, n count, miss bool) {
	s.all.add(n)
	if !miss {
		return
	}
	if s.misses.rows == 0 {
		s.first, s.last = at, at
	}
	s.misses.add(n)
	s.first, s.last = min(s.first, at), max(s.last, at)
}

// A scorecard has a score for each day.
type scorecard struct {
	score
	days map[day]*score
}

func (c *scorecard) add(t *tally, miss func(name string) bool) {
	if c.days == nil {
		c.days = map[day]*score{}
	}
	for _, at := range slices.SortedFunc(maps.Keys(t.cells), inOrder) {
		n, bad := t.cells[at], miss(t.values[at.id].name)
		c.note(at.hour, n, bad)
		if at.hour != untimed {
			d := at.hour.day()
			c.days[d] = cmp.Or(c.days[d], &score{})
			c.days[d].note(at.hour, n, bad)
		}
	}
}

// check counts the days that are broken, and leaves the verdict open.
func (c *scorecard) check(subject Subject, promised string, broken func(*score) bool, zone *time.Location) Check {
	check := Check{
		Subject: subject, Promised: promised, Verdict: CannotTell,
		Calls: figure.Whole(c.all.weight), Misses: figure.Whole(c.misses.weight), Days: len(c.days),
	}
	for _, d := range slices.Sorted(maps.Keys(c.days)) {
		if s := c.days[d]; broken(s) {
			check.DaysBroken++
			if !check.FirstBreak.Valid {
				check.FirstBreak = record.Some(s.first.time(zone))
			}
			check.LastBreak = record.Some(s.last.time(zone))
		}
	}
	return check
}

// when says on which days a promise was broken.
func (c *Check) when() string {
	if c.DaysBroken == 0 {
		return ""
	}
	return fmt.Sprintf(" on %d of %s, first in the hour from %s and last from %s",
		c.DaysBroken, dayCount(c.Days), minute(c.FirstBreak.V), minute(c.LastBreak.V))
}

func (c *Check) misses() string {
	return fmt.Sprintf("%s of %s (%s)", story.Count(c.Misses), story.Plural(c.Calls, "call"), story.Percent(float64(c.Misses)/float64(c.Calls)))
}

// exact settles a promise that one call can break. How says what such calls did.
func (c *scorecard) exact(subject Subject, promised, how string, zone *time.Location) Check {
	check := c.check(subject, promised, func(s *score) bool { return s.misses.rows > 0 }, zone)
	switch {
	case c.misses.rows > 0:
		check.Verdict, check.Finding = Broken, check.misses()+" "+how+check.when()+"."
	case c.all.rows < leastCalls:
		check.Finding = fmt.Sprintf("None broke it, but %s could be judged, and it takes %d.", story.Plural(check.Calls, "call"), leastCalls)
	default:
		check.Verdict, check.Finding = Kept, fmt.Sprintf("It held in all %s.", story.Plural(check.Calls, "call"))
	}
	return check
}

func (t *track) checkNames(subject Subject, values *tally, allowed []string, zone *time.Location) Check {
	miss := func(name string) bool {
		return !slices.ContainsFunc(allowed, func(pattern string) bool { return match.MatchNoCase(name, pattern) })
	}
	if allowed[0] == config.Stable {
		miss = values.strays(zone)
	}
	var c scorecard
	c.add(values, miss)
	var wrong []string
	for _, v := range values.ranked() {
		if miss(v.name) {
			wrong = append(wrong, v.name)
		}
	}
	check := c.exact(subject, list(allowed, "or"), "had "+list(wrong, "or"), zone)
	switch {
	case c.all.rows == 0:
		check.Finding = "No call reports its " + subject.Words() + "."
	case check.Verdict == Kept && subject == Region && !t.imported:
		check.Verdict, check.Finding = CannotTell, "The region on record is the one in your config, and not the provider's word."
	}
	return check
}

// strays reports whether a value is not the one that led on the first day.
func (t *tally) strays(zone *time.Location) func(name string) bool {
	ranked := t.ranked()
	first := day(math.MaxInt32)
	for _, v := range ranked {
		first = min(first, hourAt(v.First, zone).day())
	}
	weights := make([]float64, len(t.values))
	for at, n := range t.cells {
		if at.hour.day() == first {
			weights[at.id] += n.weight
		}
	}
	slices.SortStableFunc(ranked, func(a, b value) int { return cmp.Compare(weights[t.ids[b.name]], weights[t.ids[a.name]]) })
	return func(name string) bool { return name != ranked[0].name }
}

func (t *track) checkAnswers(zone *time.Location) Check {
	var c scorecard
	for _, answers := range t.answers {
		if usual := answers.ranked(); answers.total().rows > 1 {
			c.add(answers, func(name string) bool { return name != usual[0].name })
		}
	}
	check := c.exact(Answer, "the same at temperature 0", "did not get the commonest answer to their prompt", zone)
	if c.all.rows == 0 {
		check.Finding = "No probe has been answered twice at temperature 0."
	}
	return check
}

// checkSpeed calls a promise broken if the whole range, or any one day, has more
// misses than chance explains.
func checkSpeed(subject Subject, limits *tally, promised string, percentile float64, zone *time.Location) Check {
	var c scorecard
	c.add(limits, func(name string) bool { return name == missed })
	allowed := 1 - percentile/100
	beyond := func(s *score, alpha float64) bool {
		misses := s.all.rows * s.misses.weight / s.all.weight
		// The binomial chance of at least so many.
		return misses > 0 && mathext.RegIncBeta(misses, s.all.rows-misses+1, allowed) < alpha
	}
	promised += " in " + strconv.FormatFloat(percentile, 'f', -1, 64) + "% of calls"
	check := c.check(subject, promised, func(s *score) bool { return beyond(s, wrongBlame/2/float64(len(c.days))) }, zone)
	needed := max(leastCalls, math.Round(3/allowed))
	switch {
	case c.all.rows == 0:
		check.Finding = "No call has its " + subject.Words() + " measured. Only streamed calls do."
	case check.DaysBroken > 0:
		check.Verdict, check.Finding = Broken, check.misses()+" missed it. Too many did"+check.when()+"."
	case beyond(&c.score, wrongBlame/2):
		check.Verdict, check.Finding = Broken, check.misses()+" missed it, though no one day stands out."
	case c.all.rows < needed:
		check.Finding = fmt.Sprintf("%s missed it, and it takes %.0f calls to tell.", check.misses(), needed)
	case c.misses.weight/c.all.weight > allowed+1e-9:
		check.Finding = check.misses() + " missed it, which is too many but within chance."
	default:
		check.Verdict, check.Finding = Kept, check.misses()+" missed it, and on no day too many."
	}
	return check
}

// strongest keeps one check of each promise: a breach wherever it was seen, else
// a verdict, else whichever had the calls to judge. Traffic wins a tie.
func strongest(checks []Check) []Check {
	rank := func(c Check) int {
		return 4*oneIf(c.Verdict == Broken) + 2*oneIf(c.Verdict == Kept) + oneIf(c.Calls > 0)
	}
	place := func(c Check) int {
		return slices.Index(slices.Concat(named[:], timed[:], []Subject{Answer}), c.Subject)
	}
	slices.SortFunc(checks, func(a, b Check) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), place(a)-place(b), rank(b)-rank(a), oneIf(a.FromProbes)-oneIf(b.FromProbes))
	})
	return slices.CompactFunc(checks, func(a, b Check) bool { return a.Target == b.Target && a.Subject == b.Subject })
}
