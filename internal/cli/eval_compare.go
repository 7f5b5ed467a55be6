package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/trial"
)

// compareFlags are those of the release gate, but for --json.
type compareFlags struct {
	*resultFlags
	baseline, candidate string
	points              float64
}

func (g *globals) addCompareFlags(cmd *cobra.Command) *compareFlags {
	f, flags := &compareFlags{resultFlags: g.addResultFlags(cmd)}, cmd.Flags()
	flags.StringVar(&f.baseline, "baseline", "", "compare against the prompt, provider or effort with this `LABEL` (default the first)")
	flags.StringVar(&f.candidate, "candidate", "", "judge only the one with this `LABEL`")
	flags.Float64Var(&f.points, "tolerance", 0, "a drop of up to these `POINTS` out of 100 is no regression")
	return f
}

func (g *globals) evalCompare() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare [RUN|FILE [RUN|FILE]]",
		Short: "Gate a release: compare two prompts, models or runs, case by case",
		Long: "Compare a second run with a first, or the variants of one run with its first, on the same cases under\n" +
			"the same conditions: overall, weighted to production, and in each stratum and cache state. The exit\n" +
			"status is 1 for a regression in any of them, for many more errors, or if there is too little to compare.",
		Example: "  hourgate eval compare\n  hourgate eval compare --baseline v1 --candidate v2 --tolerance 2\n  hourgate eval compare main.json branch.json",
		Args:    atMost(2),
	}
	f, asJSON := g.addCompareFlags(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := f.check(); err != nil {
			return err
		}
		return f.with(cmd.Context(), func(s *resultSource) error {
			evals, err := s.evals(cmd.Context(), args)
			if err != nil {
				return err
			}
			return f.compare(cmd.Context(), s, evals, *asJSON)
		})
	}
	return cmd
}

func (f *compareFlags) check() error {
	if !(f.points >= 0 && f.points < 100) {
		return errors.New("--tolerance is in points, from 0 to under 100")
	}
	return nil
}

// compare prints the comparison of one loaded run or two, and returns the gate's outcome.
func (f *compareFlags) compare(ctx context.Context, s *resultSource, evals []quality.Eval, asJSON bool) error {
	for _, e := range evals {
		if e.Run.Kind == trial.Planned && len(e.Results) == 0 && !e.Run.EndedAt.Valid {
			return fmt.Errorf("eval %s is a plan with no results yet: `hourgate serve` makes each run when its time comes. "+
				"To compare an earlier eval, name it; `hourgate eval list` has them", printable(e.Run.ID))
		}
	}
	production, err := s.production(ctx, evals)
	if err != nil {
		return err
	}
	c, err := quality.Compare(evals, production, quality.Options{Baseline: f.baseline, Candidate: f.candidate, Tolerance: f.points / 100})
	if err != nil {
		return err
	}
	if asJSON {
		err = f.printJSON(c)
	} else {
		err = f.print(comparisonText(c))
	}
	if err == nil && c.Verdict != quality.NoRegression {
		return notHeld{errors.New("the gate did not hold: " + verdictText(c.Verdict))}
	}
	return err
}

func verdictText(v quality.Verdict) string { return strings.ReplaceAll(string(v), "_", " ") }

func comparisonText(c *quality.Comparison) string {
	var text strings.Builder
	text.WriteString(basisText(&c.Basis))
	for _, one := range c.Contrasts {
		text.WriteString("\n")
		if len(c.Contrasts) > 1 {
			text.WriteString(lead(one.Text))
		}
		rows := [][]string{{"", "PAIRS", "SITTINGS", "BASELINE", "CANDIDATE", "CHANGE", "CATCHES", "ERRORS"}}
		for _, d := range append([]quality.Difference{one.Overall}, one.Cells...) {
			errs := absent
			if d.BaselineErrors+d.CandidateErrors > 0 {
				errs = story.Percent(d.BaselineErrors) + " → " + story.Percent(d.CandidateErrors)
			}
			row := []string{
				d.Where(), story.Count(int64(d.Pairs)), strconv.Itoa(d.Sittings), orAbsent(d.Baseline, quality.Points), orAbsent(d.Candidate, quality.Points),
				estimateText(d.Change, quality.Signed), orAbsent(d.Detectable, quality.Points), errs,
			}
			if d.Verdict != quality.NoRegression {
				row = append(row, verdictText(d.Verdict))
			}
			rows = append(rows, row)
		}
		text.WriteString(table(rows))
		for _, note := range one.Notes {
			text.WriteString(folded(note, ""))
		}
	}
	return text.String() + "\n" +
		faint.Render("Scores are out of 100. CATCHES is the drop that would be caught nine times in ten. Each 95%") + "\n" +
		faint.Render("interval stands alone; a regression needs more, so that false alarms stay under 5% in all.") + "\n"
}
