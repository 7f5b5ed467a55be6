package story

import (
	"fmt"
	"math"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
)

// deadlineHeadline returns "" if the deadline is not the main thing to say of r.
func deadlineHeadline(r *record.Record) string {
	given, total := Duration(r.DeadlineMS.V), Duration(r.TotalMS.V)
	switch p := r.Punctuality(); {
	case p == record.Refused:
		return "Refused at once: its deadline of " + given + " could not be met."
	case p == record.Shed:
		return "Shed from the queue after " + total + "."
	case p == record.MetDegraded:
		return fmt.Sprintf("Degraded to meet its deadline of %s, and finished in %s.", given, total)
	case p == record.Missed && r.Outcome == record.OK && r.Choice == record.Degraded:
		return fmt.Sprintf("Degraded, and still missed its deadline of %s by %s.", given, Duration(-r.SpareMS()))
	case p == record.Missed && r.Outcome == record.OK:
		return fmt.Sprintf("Finished in %s, which missed its deadline by %s.", total, Duration(-r.SpareMS()))
	}
	return ""
}

// meaning says what r's outcome means.
func meaning(r *record.Record) string {
	switch r.Punctuality() {
	case record.Refused:
		return "Hourgate made no attempt, so nothing was spent. That does not count against any provider."
	case record.Shed:
		return "The provider's queue had no room, or no slot in time, so Hourgate made no attempt."
	}
	return endings[r.Outcome].meaning
}

func (p *telling) deadline(r *record.Record) {
	given, spare := Duration(r.DeadlineMS.V), Duration(math.Abs(r.SpareMS()))
	switch kept := r.Punctuality(); {
	case kept == record.Met, kept == record.MetDegraded:
		p.Say("It met its deadline of %s, with %s to spare.", given, spare)
	case kept == record.Missed && r.Outcome == record.OK && r.FirstAnswerMS.Valid && r.BeforeMS.V+r.FirstAnswerMS.V <= r.DeadlineMS.V:
		p.Say("Its answer had begun by the deadline of %s, so it was left to finish.", given)
	case kept == record.Failed:
		p.Say("It failed with %s left of its deadline of %s.", spare, given)
	}
	p.SayIf(r.Choice == record.Degraded && r.Outcome == record.OK, "The answer came from %s, the route's quicker model.", r.Target())
	for i := range r.Attempts {
		a := &r.Attempts[i]
		p.SayIf(a.AbandonedThinking() > 0, "%s thought for %s, and that was abandoned. The attempt's cost: %s.",
			a.Target(), estimated(&a.Usage, Plural(a.AbandonedThinking(), "token")), costOf(&a.Result))
	}
}

// reason parts why a call went where it did from why it thought as it did.
func (p *telling) reason(r *record.Record) {
	target, setting, set := strings.TrimSuffix(r.Reason, "."), "", false
	if r.DeadlineMS.Valid {
		target, setting, set = strings.Cut(target, "thinking is ")
	}
	p.SayIf(target != "" && r.Punctuality() != record.Refused, "Why this target: %s.", strings.TrimSuffix(target, "; "))
	p.SayIf(set, "The setting for thinking was %s.", setting)
}

// limit writes a thinking budget.
func limit(tokens int64) string {
	if tokens == 0 {
		return "turned off"
	}
	return Plural(tokens, "token")
}

// attemptDetail gives an attempt's setting, and the cost of one that is not the whole call.
func attemptDetail(a *record.Attempt, alone bool) string {
	var parts []string
	switch {
	case a.ThinkingBudget.V > 0:
		parts = append(parts, "a budget of "+limit(a.ThinkingBudget.V))
	case a.ThinkingBudget.Valid:
		parts = append(parts, "thinking "+limit(0))
	case a.Effort != "":
		parts = append(parts, "effort "+a.Effort)
	}
	if !alone && a.ThinkingTokens.V > 0 {
		parts = append(parts, "thought for "+estimated(&a.Usage, Count(a.ThinkingTokens.V)))
	}
	if !alone && a.CostUSD.V > 0 {
		parts = append(parts, costOf(&a.Result))
	}
	return strings.Join(parts, ", ")
}

func costOf(r *record.Result) string {
	if !r.CostUSD.Valid {
		return PriceUnknown
	}
	return estimated(&r.Usage, Cost(r.CostUSD))
}

func estimated(u *record.Usage, amount string) string {
	if u.TokensEstimated {
		return "about " + amount
	}
	return amount
}
