package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/story"
)

func estimateText(e quality.Estimate, write func(float64) string) string {
	if !e.Score.Valid {
		return absent
	}
	return e.Text(write)
}

func basisText(b *quality.Basis) string { return opening(b.Headline, b.Simulated, b.Notes) }

func qualityText(r *quality.Report) string {
	var text strings.Builder
	text.WriteString(basisText(&r.Basis))
	if len(r.Variants) == 0 {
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
	text.WriteString("\n" + styled(faint, folded(legend, "")))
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
