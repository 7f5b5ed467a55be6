package slo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// GoodputText writes the goodput of a route that has one. It gets more decimals
// where rounding would put it on the other side of the target.
func (r *Route) GoodputText() string {
	text := story.Percent(r.Goodput.V)
	shown, _ := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if (figure.Round(shown/100, 9) >= r.SLO.Target) != r.Met.V {
		return config.SLOTarget(r.Goodput.V).String()
	}
	return text
}

func requests(count float64) string { return story.Plural(figure.Whole(count), "request") }

func objective(s *config.SLO) *Objective {
	ms := func(l config.Limit) record.Opt[float64] { return record.Opt[float64]{V: l.MS(), Valid: l != 0} }
	o := &Objective{
		Target:            float64(s.Target),
		FirstAnswerWarmMS: ms(s.FirstAnswer.Warm), FirstAnswerColdMS: ms(s.FirstAnswer.Cold),
		MaxGapMS: ms(s.MaxGap), TotalBaseMS: ms(s.Total.Base), TotalPerTokenMS: ms(config.Limit(s.Total.PerToken)),
	}
	parts := []string{s.Target.String() + " succeed"}
	if warm, cold := time.Duration(s.FirstAnswer.Warm), time.Duration(s.FirstAnswer.Cold); warm != cold {
		parts = append(parts, fmt.Sprintf("answer within %v warm or %v cold", warm, cold))
	} else if cold != 0 {
		parts = append(parts, fmt.Sprintf("answer within %v", cold))
	}
	if s.MaxGap != 0 {
		parts = append(parts, fmt.Sprintf("pause at most %v", time.Duration(s.MaxGap)))
	}
	if base, perToken := time.Duration(s.Total.Base), time.Duration(s.Total.PerToken); perToken != 0 {
		parts = append(parts, fmt.Sprintf("finish within %v + %v a token", base, perToken))
	} else if base != 0 {
		parts = append(parts, fmt.Sprintf("finish within %v", base))
	}
	o.Text = story.List(parts, "and")
	return o
}

func (c *counter) findings(r *Result) []string {
	var promised, judged int64
	var missed, burning []string
	for _, route := range r.Routes {
		if route.SLO != nil {
			promised++
		}
		if met, ok := route.Met.Get(); ok {
			judged++
			if !met {
				missed = append(missed, route.Name)
			}
		}
		if slices.ContainsFunc(route.Burn, func(b Burn) bool { return b.Burning }) {
			burning = append(burning, route.Name)
		}
	}
	var lead string
	switch {
	case r.Requests == 0 && c.only != "":
		return []string{fmt.Sprintf("There are no requests of route %q to judge%s", c.only, c.hint())}
	case r.Requests == 0:
		return []string{"There are no requests to judge."}
	case promised == 0:
		return append([]string{"No SLO is set."}, r.Bands.findings()...)
	case judged == 0:
		return []string{"No request could be judged by an SLO."}
	case judged == 1:
		first := r.Routes[0]
		lead = fmt.Sprintf("%s %s its SLO, with a goodput of %s.", first.Name, metOrMissed(first.Met.V), first.GoodputText())
	case len(missed) == 0 && judged == 2:
		lead = "Both SLOs were met."
	case len(missed) == 0:
		lead = fmt.Sprintf("All %d SLOs were met.", judged)
	default:
		lead = fmt.Sprintf("%d of %d SLOs missed: %s.", len(missed), judged, some(missed))
	}
	found := []string{lead}
	for i, count := range c.unmeasured {
		if count > c.judged/2 { // too many to leave to the notes
			found = append(found, fmt.Sprintf("Most requests have no figure for %s, which counts as met, so the true goodput may be lower.", limitNames[i]))
		}
	}
	if len(burning) > 0 {
		found = append(found, "Burning too fast at the end: "+some(burning)+".")
	}
	return found
}

// hint ends a sentence about the wanted route, whose name may be misspelt.
func (s *sorter) hint() string {
	if _, known := s.routes[s.only]; known || len(s.routes) == 0 {
		return "."
	}
	return ". The config's routes are " + some(s.names) + "."
}

func metOrMissed(met bool) string {
	if met {
		return "met"
	}
	return "missed"
}

// some lists the first few of names.
func some(names []string) string { return story.Few(names, 4, "and") }

// missWords are in the order of limitNames.
var missWords = [...]string{"failed", "began to answer too late", "paused too long", "finished too late"}

// minCell is the fewest requests from which an hour or a cache state is singled out.
const minCell = 20

func (g *group) findings(r *Route) []string {
	if g.all.Judged == 0 {
		return []string{"It had no request that could be judged."}
	}
	found := []string{fmt.Sprintf("%s of %s met every limit, against a target of %v.", r.GoodputText(), requests(g.all.Judged), g.slo.Target)}
	if g.all.Bad > 0 {
		found = append(found, fmt.Sprintf("Of the %s that did not, %s.", story.Count(r.Judged-r.Good), misses(&g.all.missed)))
	}
	if min(g.warm.Judged, g.cold.Judged) >= minCell && g.all.Bad > 0 {
		found = append(found, fmt.Sprintf("Failures aside, goodput is %s with a warm cache, and %s without.", story.Percent(r.Warm.Goodput.V), story.Percent(r.Cold.Goodput.V)))
	}
	if slot, ok := worstSlot(func(i int) Tally { return g.slots[i].Tally }, g.all.Share()); ok {
		c := &g.slots[slot]
		found = append(found, fmt.Sprintf("The worst hour is %v, with a goodput of %s: of its %s, %s %s.",
			slot, story.Percent(1-c.Share()), requests(c.Judged), story.Count(figure.Whole(c.missed[c.missed.most()])), missWords[c.missed.most()]))
	}
	if r.Budget != nil {
		found = append(found, r.Budget.sentence())
	} else if len(r.Burn) > 0 {
		found = append(found, "None is in the budget's 30 days.")
	}
	if i := slices.IndexFunc(r.Burn, func(b Burn) bool { return b.Burning }); i >= 0 {
		b := r.Burn[i]
		found = append(found, fmt.Sprintf("The budget burned at %s the rate that it can bear in the last %s, and at %s in the last %s.",
			story.Times(b.Long.Rate.V), Span(Rules[i].Long), story.Times(b.Short.Rate.V), Span(Rules[i].Short)))
	}
	return found
}

// misses lists the counts that are above 0, largest first.
func misses(counts *byLimit) string {
	order := []int{0, 1, 2, 3}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	var parts []string
	for _, i := range order {
		if counts[i] > 0 {
			parts = append(parts, story.Count(figure.Whole(counts[i]))+" "+missWords[i])
		}
	}
	return story.List(parts, "and")
}

// worstSlot returns the hour with the largest share of bad requests, among those
// that are worse than usual by more than the luck of one draw in 168.
func worstSlot(tally func(slot int) Tally, usual float64) (worst week.Slot, found bool) {
	for i := range week.Slots {
		t := tally(i)
		if t.Judged >= minCell && (!found || t.Share() > tally(int(worst)).Share()) && t.ChanceOfAsMany(min(usual, 1)) < 0.05/week.Slots {
			worst, found = week.Slot(i), true
		}
	}
	return worst, found
}

func (b *Budget) sentence() string {
	state := story.Percent(b.Left) + " of the 30-day error budget is left"
	if b.Left < 0 {
		state = "The 30-day error budget is overspent"
	}
	return fmt.Sprintf("%s: %s bad since %s, of %s allowed.",
		state, story.Count(b.Bad), b.Since.Format(time.DateOnly), story.Count(int64(b.Allowed)))
}

func (b *Bands) findings() []string {
	if b.Answered == 0 {
		return []string{"No request has a time to its first answer."}
	}
	within := b.Within()
	found := []string{fmt.Sprintf("Of %s, %s began within 500 ms, %s within 1 s and %s within 2 s.",
		story.Plural(b.Answered, "answer"), story.Percent(within[0]), story.Percent(within[1]), story.Percent(within[2]))}
	late := func(i int) Tally { return Tally{float64(b.Week[i].Answered), float64(b.Week[i].Over2S)} }
	if slot, ok := worstSlot(late, 1-within[2]); ok {
		found = append(found, fmt.Sprintf("The worst hour is %v, when %s took over 2 s.", slot, story.Percent(late(int(slot)).Share())))
	}
	return found
}

func (c *counter) notes(r *Result) []string {
	notes := []string{}
	if slices.ContainsFunc(r.Routes, func(route *Route) bool { return route.Judged > 0 }) && r.End.Valid {
		where := map[Ending]string{EndsNow: "now", EndsUntil: "with the range", EndsAtData: "with the data"}[r.EndsAt.V]
		notes = append(notes, fmt.Sprintf("Budget and burn windows end %s, at %s.", where, r.End.V.Format("2006-01-02 15:04 MST")))
	}
	for _, n := range []struct {
		count float64
		text  string
	}{
		{c.origins[fromFirstToken], "The first token stands for the first answer in %s; where a model thinks first, that flatters it."},
		{c.origins[fromTotal], "The total stands for the first answer in %s not known to have streamed one."},
		{c.before, "The wait before the call (before_ms) is counted in %s."},
		{c.origins[fromNothing], "The bands leave out %s with no time to a first answer."},
		{c.unmeasured[1], "first_answer counts as met in %s with no figure for it."},
		{c.unmeasured[2], "max_gap counts as met in %s with no figure for it."},
		{c.unmeasured[3], "total counts as met in %s with no total, or no count of output tokens."},
		{c.untimed, "Hours, budget and burn leave out %s with no time of day."},
	} {
		if n.count > 0 {
			notes = append(notes, fmt.Sprintf(n.text, requests(n.count)))
		}
	}
	return notes
}
