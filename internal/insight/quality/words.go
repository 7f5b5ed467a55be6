package quality

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/trial"
)

// Points writes a score, or a gap between two, out of 100.
func Points(score float64) string { return fmt.Sprintf("%.1f", figure.Round(100*score, 1)) }

// Signed is [Points] for a change.
func Signed(change float64) string { return fmt.Sprintf("%+.1f", figure.Round(100*change, 1)) }

// Text writes an estimate as "81.2 (76.0 to 85.5)", with [Points] or [Signed]. It is empty for a null.
func (e Estimate) Text(write func(float64) string) string {
	if !e.Score.Valid {
		return ""
	}
	return fmt.Sprintf("%s (%s to %s)", write(e.Score.V), write(e.Interval.V[0]), write(e.Interval.V[1]))
}

// Against says what the weights are those of.
func (p *Production) Against() string {
	if p.Assumed {
		return p.Note
	}
	noun := "call"
	if p.Simulated {
		noun = "simulated call"
	}
	return strings.TrimSpace(fmt.Sprintf("Production is %s: %s. %s", cmp.Or(p.Of, "all traffic"), story.Plural(p.Calls, noun), p.Note))
}

func (p *Production) basis(evals []Eval, all []observation) Basis {
	totals := totalsOf(resultsOf(all))
	b := Basis{Production: p, Simulated: totals.Simulated, Judges: totals.Judges}
	notes := story.Prose{p.Against()}
	if len(b.Judges) > 0 {
		notes.Say("The scores are partly or wholly a model's opinion: that of %s.", story.List(b.Judges, "and"))
	}
	for _, e := range evals {
		run, have := e.Run, int64(len(e.Results))
		b.Runs = append(b.Runs, run)
		if have < int64(run.Trials) {
			notes.Say("%s has %s of its %s (%s).", run.ID, story.Count(have), story.Plural(run.Trials, "result"), cmp.Or(run.Stopped, "it has not ended"))
		}
		if len(run.Skipped) > 0 {
			notes.Say("%s left out these assertions: %s.", run.ID, story.List(run.Skipped, "and"))
		}
	}
	if slices.ContainsFunc(evals, func(e Eval) bool { return e.Run.Kind != Scored && e.Run.Suite != evals[0].Run.Suite }) {
		notes.Say("The runs are of different suites.")
	}
	count := func(holds func(*trial.Conditions) bool) int64 {
		return int64(len(where(all, func(o observation) bool { return holds(&o.Conditions) })))
	}
	if n := count(func(c *trial.Conditions) bool { return c.Load > 0 }); n > 0 {
		notes.Say("%s met load that Hourgate added, which production's hours do not explain.", story.Plural(n, "result"))
	}
	if n := count(func(c *trial.Conditions) bool { return c.Want != "" && c.Cache != "" && c.Cache != c.Want }); n > 0 {
		notes.Say("By the provider's word, %s did not meet the cache state that was forced.", story.Plural(n, "result"))
	}
	if totals.Errors > 0 {
		notes.Say("The scores leave out %s, as neither pass nor fail.", story.Plural(totals.Errors, "error"))
	}
	b.Notes = notes
	return b
}

func (r *Report) describe() {
	scored := where(r.Variants, func(v *VariantReport) bool { return v.Graded > 0 })
	if len(scored) == 0 {
		r.Headline = "No result has been graded."
		return
	}
	best := slices.MaxFunc(scored, func(a, b *VariantReport) int { return cmp.Compare(a.Reweighted.Score.V, b.Reweighted.Score.V) })
	who := "the score is"
	if len(r.Variants) > 1 {
		who = fmt.Sprintf("the highest of %d scores is that of %s,", len(r.Variants), best.Name)
	}
	r.Headline = fmt.Sprintf("Weighted to production, %s %s; the naive score is %s. ", who, best.Reweighted.Text(Points), Points(best.Naive.Score.V))
	if r.Parity.Untested > 0 {
		r.Headline += story.Percent(r.Parity.Untested) + " of production was never tested."
	} else {
		r.Headline += "No part of production is known to be untested."
	}
	if slices.ContainsFunc(scored, func(v *VariantReport) bool { return v.Luck == LuckUnknown }) {
		r.Notes = append(r.Notes, "One sitting cannot show how much the score varies from day to day, so its interval allows only for other cases.")
	}
	if slices.ContainsFunc(scored, func(v *VariantReport) bool { return v.Luck == LuckBorrowed }) {
		r.Notes = append(r.Notes, "Where few strata have two sittings, the intervals take all that sets the strata apart for luck, and may be too wide.")
	}
}

func watchFrom(hour int) hours { return hours{hour, hour + watchHours} }

func (f *HourFinding) words() string {
	switch {
	case f.Verdict == Effect:
		return fmt.Sprintf("Quality follows the hour: %s scores %s points below %s.", watchFrom(f.Worst.V), f.Gap.Text(Points), watchFrom(f.Best.V))
	case f.Verdict == Below:
		text := fmt.Sprintf("Any effect of the hour is below %.0f points, over %d days", math.Ceil(100*f.Below.V), f.Days)
		if n := len(f.Watches) * watchHours; n < week.Hours {
			text += fmt.Sprintf(" and the %d hours of the day that have enough results", n)
		}
		return text + "."
	case f.Below.Valid:
		return fmt.Sprintf("Too little data to say whether quality follows the hour: %d days cannot rule out %.0f points.", f.Days, math.Ceil(100*min(f.Below.V, 1)))
	}
	return fmt.Sprintf("Too little data to say whether quality follows the hour: that takes %d days with results in the same two parts of the day, not %d.",
		minDays, f.Days)
}
