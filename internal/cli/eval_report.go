package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/story"
)

func (g *globals) evalReport() *cobra.Command {
	const gateFlag = "require-coverage"
	cmd := &cobra.Command{
		Use:   "report [RUN|FILE]...",
		Short: "Show an eval's score as production would meet it, and what was never tested",
		Long: "Show the score by stratum and by hour, and weighted to production beside the naive one. Compare the\n" +
			"eval's hours, cache states, prompt sizes, targets and latencies with production's.\n\n" +
			"A RUN is the start of an id; the default is the latest. A FILE is from `eval run -o FILE.json`, or any\n" +
			"table with a time and a score in each row. The results of several are pooled.",
		Example: "  hourgate eval report\n  hourgate eval report --route chat --require-coverage=95%\n  hourgate eval report scores.csv --input-tz UTC",
	}
	f, asJSON := g.addResultFlags(cmd), jsonFlag(cmd)
	required := cmd.Flags().String(gateFlag, "", "exit with status 1 unless this `SHARE` of production was tested")
	cmd.Flags().Lookup(gateFlag).NoOptDefVal = "90%"
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var share float64
		if cmd.Flags().Changed(gateFlag) {
			if share, err = parseShare(*required); err != nil {
				return fmt.Errorf("--%s %q: %w", gateFlag, *required, err)
			}
			if i := slices.IndexFunc(args, looksLikeShare); i >= 0 {
				return fmt.Errorf("write --%s=%s, with the equals sign", gateFlag, args[i])
			}
		}
		return f.with(cmd.Context(), func(s *resultSource) error {
			evals, err := s.evals(cmd.Context(), args)
			if err != nil {
				return err
			}
			production, err := s.production(cmd.Context(), evals)
			if err != nil {
				return err
			}
			r := quality.Assess(evals, production)
			if *asJSON {
				err = g.printJSON(r)
			} else {
				err = g.print(qualityText(r))
			}
			if err == nil && r.Coverage < share {
				return notHeld{fmt.Errorf("%s of production was tested, and %s is required", story.Percent(r.Coverage), story.Percent(share))}
			}
			return err
		})
	}
	return cmd
}

func parseShare(text string) (float64, error) {
	var share config.Share
	if share.UnmarshalText([]byte(text)) != nil || share == 0 {
		return 0, errors.New("want a share such as 0.9 or 90%")
	}
	return float64(share), nil
}

func looksLikeShare(arg string) bool {
	_, err := parseShare(arg)
	return err == nil && strings.ContainsAny(arg, ".%")
}

func estimateText(e quality.Estimate, write func(float64) string) string {
	if !e.Score.Valid {
		return absent
	}
	return e.Text(write)
}

func basisText(b *quality.Basis) string { return opening(b.Headline, b.Simulated, b.Notes) }

func qualityText(r *quality.Report) string {
	var text strings.Builder
	if text.WriteString(basisText(&r.Basis)); len(r.Variants) == 0 {
		return text.String()
	}
	rows := [][]string{{"VARIANT", "GRADED", "ERRORS", "NAIVE", "IN TESTED STRATA", "IN PRODUCTION"}}
	for _, v := range r.Variants {
		rows = append(rows, []string{
			v.Name, story.Count(int64(v.Graded)), story.Count(int64(v.Errors)),
			estimateText(v.Naive, quality.Points), estimateText(v.Tested, quality.Points), estimateText(v.Reweighted, quality.Points),
		})
	}
	text.WriteString("\n" + table(rows))
	for _, v := range r.Variants {
		text.WriteString("\n")
		if len(r.Variants) > 1 {
			text.WriteString(lead(v.Name))
		}
		text.WriteString(strataText(v) + "\n" + hourScoresText(v.Hours) + folded(v.ByHour.Text, ""))
	}
	text.WriteString(parityText(&r.Parity))

	var when []string
	for _, s := range r.Production.Strata {
		when = append(when, s.Name+" is "+s.When)
	}
	legend := "Scores are out of 100, with 95% intervals. That for production lets untested strata have any score. Hours are in " +
		r.Production.Zone + ", and each is in the first stratum that holds it: " + strings.Join(when, "; ") + "."
	text.WriteString("\n")
	for line := range strings.Lines(folded(legend, "")) {
		text.WriteString(faint.Render(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return text.String()
}

func strataText(v *quality.VariantReport) string {
	rows := [][]string{{"STRATUM", "PRODUCTION", "SITTINGS", "GRADED", "ERRORS", "SCORE"}}
	row := func(name, share string, c *quality.CellScore) {
		score := "not tested"
		if c.Graded > 0 {
			score = c.Text(quality.Points)
		}
		rows = append(rows, []string{name, share, strconv.Itoa(c.Sittings), story.Count(int64(c.Graded)), story.Count(int64(c.Errors)), score})
	}
	for _, s := range v.Strata {
		switch share := story.Percent(s.Share); {
		case s.Share == 0 && s.Graded+s.Errors == 0:
		case s.Cold != nil && s.Warm != nil:
			row(s.Stratum, share, &s.CellScore)
			row("  cold", "", s.Cold)
			row("  warm", "", s.Warm)
		case s.Cold != nil && s.Cold.Graded == s.Graded:
			row(s.Stratum+", cold", share, &s.CellScore)
		case s.Warm != nil && s.Warm.Graded == s.Graded:
			row(s.Stratum+", warm", share, &s.CellScore)
		default:
			row(s.Stratum, share, &s.CellScore)
		}
	}
	return table(rows)
}

func hourScoresText(hours []quality.HourScore) (text string) {
	const across = 12
	hours = slices.DeleteFunc(slices.Clone(hours), func(h quality.HourScore) bool { return h.Graded == 0 })
	if len(hours) < 2 {
		return ""
	}
	for some := range slices.Chunk(hours, across) {
		rows := [][]string{{"HOUR"}, {"score"}, {"like cases"}, {"results"}}
		for _, h := range some {
			for i, cell := range []string{story.Clock(h.Hour), quality.Points(h.Score.V), quality.Points(h.Adjusted.V), story.Count(int64(h.Graded))} {
				rows[i] = append(rows[i], cell)
			}
		}
		text += table(rows)
	}
	return text
}

func parityText(p *quality.Parity) string {
	if len(p.Aspects) == 0 {
		return ""
	}
	rows := [][]string{{"PARITY", "PRODUCTION", "EVAL"}}
	for _, a := range p.Aspects {
		verdict := "all tested"
		if a.Untested > 0 {
			verdict = story.Percent(a.Untested) + " never tested"
		}
		rows = append(rows, []string{a.Name, "", "", verdict})
		for _, c := range a.Classes {
			share := absent
			if c.Eval > 0 {
				share = story.Percent(c.Eval)
			}
			rows = append(rows, []string{"  " + c.Name, story.Percent(c.Production), share})
		}
	}
	return "\n" + table(rows)
}
