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
	b := Basis{Production: p, Simulated: totals.Simulated, Judges: totals.Judges, Notes: []string{p.Against()}}
	note := func(format string, args ...any) { b.Notes = append(b.Notes, fmt.Sprintf(format, args...)) }
	if len(b.Judges) > 0 {
		note("The scores are partly or wholly a model's opinion: that of %s.", story.List(b.Judges, "and"))
	}
	for _, e := range evals {
		run, have := e.Run, int64(len(e.Results))
		b.Runs = append(b.Runs, run)
		if have < int64(run.Trials) {
			note("%s has %s of its %s (%s).", run.ID, story.Count(have), story.Plural(run.Trials, "result"), cmp.Or(run.Stopped, "it has not ended"))
		}
		if len(run.Skipped) > 0 {
			note("%s left out these assertions: %s.", run.ID, story.List(run.Skipped, "and"))
		}
	}
	if slices.ContainsFunc(evals, func(e Eval) bool { return e.Run.Kind != Scored && e.Run.Suite != evals[0].Run.Suite }) {
		note("The runs are of different suites.")
	}
	count := func(holds func(*trial.Conditions) bool) int64 {
		return int64(len(where(all, func(o observation) bool { return holds(&o.Conditions) })))
	}
	if n := count(func(c *trial.Conditions) bool { return c.Load > 0 }); n > 0 {
		note("%s met load that Hourgate added, which production's hours do not explain.", story.Plural(n, "result"))
	}
	if n := count(func(c *trial.Conditions) bool { return c.Want != "" && c.Cache != "" && c.Cache != c.Want }); n > 0 {
		note("By the provider's word, %s did not meet the cache state that was forced.", story.Plural(n, "result"))
	}
	if totals.Errors > 0 {
		note("The scores leave out %s, as neither pass nor fail.", story.Plural(totals.Errors, "error"))
	}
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

// Where names the pairs of a difference: "overall", "peak" or "peak, cold".
func (d *Difference) Where() string {
	if d.Cache != "" {
		return d.Stratum + ", " + string(d.Cache)
	}
	return cmp.Or(d.Stratum, "overall")
}

func (d *Difference) place() string {
	if d.Stratum == "" {
		return "overall"
	}
	return strings.TrimSuffix(fmt.Sprintf("in the %s stratum when %s", d.Stratum, d.Cache), " when ")
}

// Title says what is set against what.
func (c *Contrast) Title() string {
	if c.Baseline.Run != c.Candidate.Run {
		return fmt.Sprintf("%s of %s against %s of %s", c.Candidate.title(), c.Candidate.Run, c.Baseline.title(), c.Baseline.Run)
	}
	return c.Candidate.title() + " against " + c.Baseline.title()
}

// title quotes a name that is a prompt's own words, as it is when the prompt has no label.
func (s Side) title() string {
	if s.Name == s.Variant.Prompt && strings.Contains(s.Name, " ") {
		return `"` + s.Name + `"`
	}
	return s.Name
}

func (c *Contrast) describe(paired *pairing) {
	o := &c.Overall
	// The surest finding speaks, and the whole wins a tie.
	worst := o
	for i := range c.Cells {
		if d := &c.Cells[i]; d.Verdict == c.Verdict && (worst.Verdict != c.Verdict || d.Verdict == Regression && d.PValue.V < worst.PValue.V) {
			worst = d
		}
	}
	switch {
	case c.Verdict == Regression:
		c.Text = fmt.Sprintf("%s changes the score by %s points %s.", c.Title(), worst.Change.Text(Signed), worst.place())
	case c.Verdict == MoreErrors:
		c.Text = fmt.Sprintf("%s errs on %s of results %s, and the baseline on %s.",
			c.Title(), story.Percent(worst.CandidateErrors), worst.place(), story.Percent(worst.BaselineErrors))
	case o.Pairs == 0:
		c.Text = c.Title() + " has no case that was graded on both sides."
	case c.Verdict == Inconclusive:
		c.Text = fmt.Sprintf("%s scores %s points lower, on too few cases to tell that from chance.", c.Title(), Points(-o.Change.Score.V))
	default:
		c.Text = fmt.Sprintf("%s changes the score by %s points overall.", c.Title(), o.Change.Text(Signed))
	}

	c.Notes = []string{}
	note := func(format string, args ...any) { c.Notes = append(c.Notes, fmt.Sprintf(format, args...)) }
	if o.Pairs == 0 {
		return
	}
	if slices.Equal(c.Differs, []string{partNames[byProvider]}) {
		verb := "costs"
		if o.Change.Score.V > 0 {
			verb = "gains"
		}
		note("Moving calls from %s to %s, as a failover does, %s %s points.",
			brief(c.Baseline.Variant.Provider), brief(c.Candidate.Variant.Provider), verb, Points(math.Abs(o.Change.Score.V)))
	}
	if o.Detectable.Valid {
		note("An overall drop of %s points would be caught nine times in ten; a smaller one may go unseen.", Points(o.Detectable.V))
	} else {
		note("There are too few cases to be sure of catching a drop of any size.")
	}
	if paired.unlike {
		note("The runs met different strata or cache states, so they are paired by case alone, and the change may be the hour's or the cache's.")
	} else {
		c.noteGaps(paired, note)
	}
	switch {
	case c.Luck == LuckMeasured:
	case paired.across:
		note("Neither run has two sittings in a stratum, so a bad hour for one of them cannot be told from a change.")
	default:
		note("No stratum has two sittings, so the verdict is for the hours that were met, and another day may differ.")
	}
	if paired.unpaired > 0 {
		note("%s had no partner, and had no say.", story.Plural(paired.unpaired, "result"))
	}
}

func (c *Contrast) noteGaps(paired *pairing, note func(string, ...any)) {
	if len(c.Untested) > 0 {
		note("Not tested: %s, with %s of production.", story.List(c.Untested, "and"), story.Percent(c.Uncovered))
	}
	var states load
	for _, one := range paired.pairs {
		states.add(loadOf(one.cache, 1))
	}
	switch {
	case states.warm+states.cold == 0:
		note("No cache state was forced, so cold and warm calls are not compared apart.")
	case states.cold == 0:
		note("Not tested: a cold cache.")
	case states.warm == 0:
		note("Not tested: a warm cache.")
	}
}

func (c *Comparison) describe() {
	deciding := where(c.Contrasts, func(one *Contrast) bool { return one.Verdict == c.Verdict })
	c.Headline = map[Verdict]string{
		Regression: "Regression", MoreErrors: "More errors", Inconclusive: "Inconclusive", NoRegression: "No regression was found",
	}[c.Verdict]
	if c.Tolerance > 0 && (c.Verdict == Regression || c.Verdict == NoRegression) {
		c.Headline += " beyond " + Points(c.Tolerance) + " points"
	}
	switch {
	case len(c.Contrasts) == 1:
		c.Headline += ": " + deciding[0].Text
	case c.Verdict == NoRegression:
		c.Headline += fmt.Sprintf(" in %d comparisons.", len(c.Contrasts))
	default:
		c.Headline += fmt.Sprintf(" in %d of %d comparisons: %s", len(deciding), len(c.Contrasts), deciding[0].Text)
	}
	if most := slices.MaxFunc(deciding, func(a, b *Contrast) int { return cmp.Compare(a.Uncovered, b.Uncovered) }); c.Verdict == NoRegression && most.Uncovered > 0 {
		c.Headline += " " + story.Percent(most.Uncovered) + " of production is in hours that were not compared."
	}
}
