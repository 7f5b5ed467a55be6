package quality

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/story"
)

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

func (c *Contrast) sentence() string {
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
		return fmt.Sprintf("%s changes the score by %s points %s.", c.Title(), worst.Change.Text(Signed), worst.place())
	case c.Verdict == MoreErrors:
		return fmt.Sprintf("%s errs on %s of results %s, and the baseline on %s.",
			c.Title(), story.Percent(worst.CandidateErrors), worst.place(), story.Percent(worst.BaselineErrors))
	case o.Pairs == 0:
		return c.Title() + " has no case that was graded on both sides."
	case c.Verdict == Inconclusive:
		return fmt.Sprintf("%s scores %s points lower, on too few cases to tell that from chance.", c.Title(), Points(-o.Change.Score.V))
	default:
		return fmt.Sprintf("%s changes the score by %s points overall.", c.Title(), o.Change.Text(Signed))
	}
}

func (c *Contrast) notes(paired *pairing) []string {
	o, notes := &c.Overall, story.Prose{}
	if o.Pairs == 0 {
		return notes
	}
	if slices.Equal(c.Differs, []string{partNames[byProvider]}) {
		verb := "costs"
		if o.Change.Score.V > 0 {
			verb = "gains"
		}
		notes.Say("Moving calls from %s to %s, as a failover does, %s %s points.",
			brief(c.Baseline.Variant.Provider), brief(c.Candidate.Variant.Provider), verb, Points(math.Abs(o.Change.Score.V)))
	}
	if o.Detectable.Valid {
		notes.Say("An overall drop of %s points would be caught nine times in ten; a smaller one may go unseen.", Points(o.Detectable.V))
	} else {
		notes.Say("There are too few cases to be sure of catching a drop of any size.")
	}
	if paired.unlike {
		notes.Say("The runs met different strata or cache states, so they are paired by case alone, and the change may be the hour's or the cache's.")
	} else {
		notes = append(notes, c.gaps(paired)...)
	}
	switch {
	case c.Luck == LuckMeasured:
	case paired.across:
		notes.Say("Neither run has two sittings in a stratum, so a bad hour for one of them cannot be told from a change.")
	default:
		notes.Say("No stratum has two sittings, so the verdict is for the hours that were met, and another day may differ.")
	}
	if paired.unpaired > 0 {
		notes.Say("%s had no partner, and had no say.", story.Plural(paired.unpaired, "result"))
	}
	return notes
}

// gaps names the hours and the cache states that were not compared.
func (c *Contrast) gaps(paired *pairing) (notes story.Prose) {
	if len(c.Untested) > 0 {
		notes.Say("Not tested: %s, with %s of production.", story.List(c.Untested, "and"), story.Percent(c.Uncovered))
	}
	var states load
	for _, one := range paired.pairs {
		states.add(loadOf(one.cache, 1))
	}
	switch {
	case states.warm+states.cold == 0:
		notes.Say("No cache state was forced, so cold and warm calls are not compared apart.")
	case states.cold == 0:
		notes.Say("Not tested: a cold cache.")
	case states.warm == 0:
		notes.Say("Not tested: a warm cache.")
	}
	return notes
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
