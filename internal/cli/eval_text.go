package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
)

// estimateCell is a score with its interval.
func estimateCell(e quality.Estimate) string {
	switch {
	case !e.Score.Valid:
		return absent
	case !e.Interval.Valid:
		return fmt.Sprintf("%.2f", e.Score.V)
	}
	return fmt.Sprintf("%.2f (%.2f-%.2f)", e.Score.V, e.Interval.V[0], e.Interval.V[1])
}

// sittingText is what `eval run` prints.
func sittingText(run *trial.Run, s *quality.Summary, results []*trial.Result) string {
	headline := fmt.Sprintf("%s passed, %s failed and %s had an error.", story.Count(int64(s.Passed)), story.Count(int64(s.Failed)), story.Count(int64(s.Errors)))
	if s.Score.Valid {
		headline += " The score, with its 95% interval, is " + estimateCell(s.Estimate) + "."
	}
	var notes []string
	if len(s.Judges) > 0 {
		notes = append(notes, printable("Part of the score is a model's opinion: that of "+story.List(s.Judges, "and")+"."))
	}
	if len(results) == 0 {
		return opening(headline, false, nil)
	}
	return opening(headline, s.Simulated, append(notes, conditionsNote(results))) + "\n" + variantsTable(s) + problemsText(results, "; -o FILE has them all") +
		fmt.Sprintf("\nThis is eval %[1]s. `hourgate eval report %[1]s` sets it against production.\n", run.ID)
}

// conditionsNote says what the score holds for.
func conditionsNote(results []*trial.Result) string {
	hours, bands, caches := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, r := range results {
		c := &r.Conditions
		hours[story.Clock(c.Hour)], bands[string(c.Band)], caches[string(c.Cache)] = true, true, true
	}
	seen := func(set map[string]bool) string {
		delete(set, "")
		return story.List(slices.Sorted(maps.Keys(set)), "and")
	}
	note := "It holds for the hour from " + seen(hours)
	if band := seen(bands); band != "" {
		note += ", which is usually " + band
	}
	if cache := seen(caches); cache != "" {
		note += ", with the cache " + cache
	}
	return note + "."
}

func variantsTable(s *quality.Summary) string {
	rows := [][]string{{"PROVIDER", "EFFORT", "PROMPT", "PASS", "FAIL", "ERROR", "SCORE", "FIRST ANSWER", "TOTAL", "P95", "COST"}}
	for _, v := range s.Variants {
		rows = append(rows, []string{
			cell(v.Variant.Provider, 40), v.Variant.Effort, cell(v.Variant.Prompt, 30), fmt.Sprint(v.Passed), fmt.Sprint(v.Failed), fmt.Sprint(v.Errors),
			estimateCell(v.Estimate), story.Measured(v.FirstAnswer.P50MS), story.Measured(v.Total.P50MS), story.Measured(v.Total.P95MS), story.Cost(v.CostUSD),
		})
	}
	if s.Variants[0].Variant.Effort == "" {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 1, 2)
		}
	}
	return table(rows)
}

// forcedText tells apart the results of one case that was run both cold and warm.
func forcedText(r *trial.Result) string {
	if r.Conditions.Want == "" {
		return ""
	}
	return ", forced " + string(r.Conditions.Want)
}

// problemsText shows the first errors and failures. Rest says where the others are.
func problemsText(results []*trial.Result, rest string) string {
	const most = 5
	var text strings.Builder
	for _, verdict := range []trial.Verdict{trial.Error, trial.Fail} {
		count := 0
		for _, r := range results {
			if r.Verdict != verdict {
				continue
			}
			if count++; count <= most {
				fmt.Fprintf(&text, "\n%s  %s\n  At %s, with %q%s\n  %s\n", strings.ToUpper(string(verdict)), cell(r.Name, 90),
					cell(strings.TrimSpace(r.Variant.Provider+" "+r.Variant.Effort), 50), cell(r.Variant.Prompt, 50), forcedText(r), cell(r.Reason, 300))
			}
			if count <= most && r.Output != "" {
				fmt.Fprintf(&text, "  It answered: %s\n", cell(r.Output, 100))
			}
			if count <= most && r.Conditions.Outcome == record.NoAnswer {
				text.WriteString("  It gave no answer, since its whole output cap went on thinking. Raise the cap in the provider's config.\n")
			}
		}
		if count > most {
			fmt.Fprintf(&text, "\nThere are %s more like those%s.\n", story.Count(int64(count-most)), rest)
		}
	}
	return text.String()
}
