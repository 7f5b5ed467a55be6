package thinking

import (
	"fmt"
	"math"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// Tokens writes a length of thinking.
func Tokens(n float64) string { return story.Count(figure.Whole(n)) }

// Cost writes what l cost, and never passes a part off as the whole.
func (l Loss) Cost() string {
	switch cost := story.Dollars(l.CostUSD); {
	case l.Unpriced == 0:
		return cost
	case l.Unpriced < l.Attempts:
		return "at least " + cost
	}
	return story.PriceUnknown
}

func (l Loss) String() string { return story.Plural(l.Tokens, "token") + " (" + l.Cost() + ")" }

func (g *Group) headline() string {
	d := g.Deadlines
	switch {
	case g.Requests == 0:
		return "No call thought, or had a deadline."
	case d.Judged() > 0:
		text := fmt.Sprintf("Of %s with a deadline, %s finished in time", story.Plural(d.Judged(), "call"), story.Percent(d.InTime().V))
		if d[record.MetDegraded] > 0 {
			text += fmt.Sprintf(", counting the %s that were degraded", story.Percent(d.Share(record.MetDegraded).V))
		}
		return text + "."
	case g.FirstAnswerMS.P50.Valid:
		return fmt.Sprintf("In %s that thought, the answer began after %s.", story.Plural(g.Requests, "call"), g.FirstAnswerMS.words(story.Duration, ""))
	}
	return fmt.Sprintf("Of %s that thought, none has a time to its first answer.", story.Plural(g.Requests, "call"))
}

func (s Spread) words(format func(float64) string, unit string) string {
	text := format(s.P50.V) + unit + " at the median"
	if s.P95.Valid {
		text += ", and " + format(s.P95.V) + " at p95"
	}
	return text
}

func (g *Group) notes(uncounted int64) []string {
	notes := story.Prose{}
	d := g.Deadlines
	var others []string
	for _, p := range []record.Punctuality{record.Missed, record.Failed, record.Refused, record.Shed} {
		if d[p] > 0 {
			others = append(others, story.Count(d[p])+" "+string(p))
		}
	}
	notes.SayIf(others != nil, "The rest: %s.", story.List(others, "and"))
	if hour, ok := g.hardestHour(); ok {
		notes.Say("One hour stands out: at %s, %s were degraded or worse, against %s over the day.",
			story.Clock(hour), story.Percent(1-g.Hours[hour].Deadlines.Share(record.Met).V), story.Percent(1-d.Share(record.Met).V))
	}
	notes.SayIf(g.ThinkingTokens.Samples > 0, "Thinking ran for %s.", g.ThinkingTokens.words(Tokens, " tokens"))
	notes.SayIf(uncounted > 0, "The length of thinking was not reported for %s.", story.Plural(uncounted, "call"))
	if lost := g.Abandoned; lost.Attempts > 0 {
		notes.Say("Thinking was abandoned in %s: about %s%s.", story.Plural(lost.Attempts, "attempt"), lost, g.partOfCost(lost))
	}
	notes.SayIf(g.NoAnswer.Attempts > 0, "In %s the whole output cap went on thinking: %s. A higher cap or a lower effort leaves room for an answer.",
		story.Plural(g.NoAnswer.Attempts, "call"), g.NoAnswer)
	notes.SayIf(g.QueueMS.P50.V > 0 || g.QueueMS.P95.V > 0, "Calls queued for %s.", g.QueueMS.words(story.Duration, ""))
	notes.SayIf(g.Requests == 0, "This fills in once a reasoning model is called, or a route or a Hourgate-Deadline header sets a deadline.")
	notes.SayIf(g.Requests > 0 && d.Judged() == 0, "No call was held to a deadline. With one on its route, or in a Hourgate-Deadline header, "+
		"Hourgate fits the thinking to the time.")
	return notes
}

func (g *Group) partOfCost(l Loss) string {
	if l.Unpriced > 0 || l.CostUSD <= 0 || l.CostUSD > g.CostUSD {
		return ""
	}
	return ", or " + story.Percent(l.CostUSD/g.CostUSD) + " of what these calls are known to have cost"
}

// hardestHour returns the hour with most trouble, if it has more than chance would give one of 24.
func (g *Group) hardestHour() (hardest int, ok bool) {
	usual, most := 1-g.Deadlines.Share(record.Met).V, 0.0
	for hour := range g.Hours {
		d := g.Hours[hour].Deadlines
		n := float64(d.Judged())
		troubled := n - float64(d[record.Met])
		if troubled > usual*n+3*math.Sqrt(usual*(1-usual)*n)+2 && troubled/n > most {
			hardest, most = hour, troubled/n
		}
	}
	return hardest, most > 0
}
