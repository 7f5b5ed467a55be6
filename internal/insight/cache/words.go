package cache

import (
	"fmt"

	"github.com/hourgate/hourgate/internal/insight/story"
)

func (r *Result) describe() {
	if r.Requests == 0 {
		r.Headline = "No answered call says how much of its prompt was cached."
		return
	}
	r.Headline = fmt.Sprintf("%s of %s found a warm cache", story.Percent(r.HitRate.V), story.Plural(r.Requests, "call"))
	switch penalty := r.PenaltyMS; {
	case !penalty.Valid:
		r.Headline += "."
		r.note("The cold penalty is not known: too few streamed calls are alike but for the cache, given how their first tokens vary.")
	case penalty.V < r.WarmMS.V/20:
		r.Headline += ", and a cold one made the first token hardly any later."
	default:
		r.Headline += fmt.Sprintf(", and a cold one added %s to the first token.", story.Duration(penalty.V))
	}
	if best, worst := r.extremes(); r.Hours[best].HitRate.V-r.Hours[worst].HitRate.V >= 0.1 {
		r.note("The hit rate is lowest at %s (%s) and highest at %s (%s).", story.Clock(worst), story.Percent(r.Hours[worst].HitRate.V),
			story.Clock(best), story.Percent(r.Hours[best].HitRate.V))
	}
	if r.LostUSD.V > 0 {
		r.note("Cold calls paid up to %s more for their prefixes than warm ones would have.", story.Cost(r.LostUSD))
	}
}

// extremes returns the hours of the highest and lowest hit rate, of those with enough calls to tell.
func (r *Result) extremes() (best, worst int) {
	const enough = 100
	found := false
	for i, h := range r.Hours {
		if h.Requests < enough {
			continue
		}
		if !found || h.HitRate.V > r.Hours[best].HitRate.V {
			best = i
		}
		if !found || h.HitRate.V < r.Hours[worst].HitRate.V {
			worst = i
		}
		found = true
	}
	return best, worst
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (c *Churn) describe() {
	c.Summary = fmt.Sprintf("%s prefixes of about %s tokens", story.Count(c.Prefixes), story.Count(c.Tokens))
	if c.Kind == Scattered {
		c.Summary += " each come back too seldom to stay warm."
		c.Remedy = "Put what they share first, and what differs after it, in a message."
	} else {
		c.Summary += " came and went"
		if c.PerHour.Valid {
			c.Summary += ", a new one every " + story.Duration(3600e3/c.PerHour.V)
		}
		c.Summary += "."
		c.Remedy = "Look for a time, an ID or a changing order in the tools or the system prompt, and move it to a message."
	}
	c.Summary += fmt.Sprintf(" They had %s of the calls, and %s were cold", story.Percent(c.Share), story.Count(c.Cold))
	if c.LostUSD.V > 0 {
		c.Summary += ", which cost up to " + story.Cost(c.LostUSD)
	}
	c.Summary += "."
}

// Title names the caller and its trouble.
func (c *Churn) Title() string {
	if c.Kind == Scattered {
		return c.Name() + " has too many prefixes to keep warm"
	}
	return "The prefix of " + c.Name() + " keeps changing"
}
