package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/budget"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
)

func budgetText(e *budget.Estimate, simulated bool) string {
	text := lead(budgetHeadline(e))
	switch {
	case e.Calls > 0:
		text += folded(fmt.Sprintf("This rests on %s to %s.", story.Plural(e.Calls, "call"), e.Of()), "")
	case e.Target.Valid:
		text += folded("There is no history of "+e.Of()+".", "")
	}
	if simulated && e.Calls > 0 {
		text += "The calls are simulated, so these figures describe no real model.\n"
	}
	text += "\n" + budgetSums(e) + "\n" + budgetTerms(e)
	if len(e.Levels) > 0 {
		text += "\n" + budgetLevels(e)
	}
	text += "\n" + folded(e.Advice, "")
	if slices.ContainsFunc(e.Levels, func(l budget.Level) bool { return l.Basis == budget.Nominal }) {
		text += faint.Render("A nominal length is the budget that usually stands for an effort, not a measurement.") + "\n"
	}
	return text
}

func budgetHeadline(e *budget.Estimate) string {
	thinking, deadline := story.Plural(e.Thinking, "token")+" of thinking", story.Duration(e.DeadlineMS.V)
	switch c := e.Cautious; {
	case !e.DeadlineMS.Valid && c == nil:
		return fmt.Sprintf("With %s, a call takes %s, and its answer begins at %s.", thinking, budgetTime(e.TotalMS), budgetTime(e.FirstAnswerMS))
	case !e.DeadlineMS.Valid:
		return fmt.Sprintf("With %s, a call usually takes %s, and 99 in 100 end within %s.", thinking, budgetTime(e.TotalMS), budgetTime(c.TotalMS))
	case !e.Fits:
		return fmt.Sprintf("%s buys no thinking: the answer alone takes %s.", deadline, budgetTime(e.TotalMS))
	case c == nil:
		return fmt.Sprintf("%s buys %s.", deadline, thinking)
	case !c.Fits:
		return fmt.Sprintf("%s usually buys %s, but over 1 call in 100 is late even with none.", deadline, thinking)
	default:
		return fmt.Sprintf("%s usually buys %s, and %s if 99 calls in 100 are to be on time.", deadline, thinking, story.Count(c.Thinking))
	}
}

// budgetTime stays in seconds, as deadlines are given, for as long as that can be read.
func budgetTime(ms float64) string {
	if ms >= 10_000 && ms < 600_000 {
		return fmt.Sprintf("%.1f s", ms/1000)
	}
	return story.Duration(ms)
}

// cautiously drops the column of cautious figures where they would repeat the usual ones.
func cautiously(varies bool, column int, rows [][]string) string {
	if !varies {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], column, column+1)
		}
	}
	return table(rows)
}

func budgetSums(e *budget.Estimate) string {
	rows := [][]string{{"CALL", "THINKING", "FIRST TOKEN", "FIRST ANSWER", "TOTAL"}}
	add := func(which string, s *budget.Sum) {
		row := func(thinking string, blankMS float64) []string {
			return []string{which, story.Count(s.Thinking) + thinking, budgetTime(blankMS), budgetTime(s.FirstAnswerMS), budgetTime(s.TotalMS)}
		}
		rows = append(rows, append(row(", hidden", s.BlankMS.Hidden), "a blank screen until the answer"), row(", streamed", s.BlankMS.Streamed))
	}
	add("usual", &e.Sum)
	if e.Cautious != nil {
		add("cautious", e.Cautious)
	}
	return cautiously(e.Cautious != nil, 0, rows)
}

func budgetTerms(e *budget.Estimate) string {
	row := func(name string, t budget.Term, format func(float64) string) []string {
		return []string{name, format(t.Usual), format(t.Cautious), budgetBasis(t.Basis, t.Calls)}
	}
	heading := []string{"TERM", "USUAL", "CAUTIOUS", "BASIS"}
	if e.Cautious == nil {
		heading[1] = "VALUE"
	}
	return cautiously(e.Cautious != nil, 2, [][]string{
		heading, row("rate", e.Rate, story.Rate), row("prefill", e.Prefill, budgetTime),
		row("answer", e.Answer, func(n float64) string { return story.Plural(figure.Whole(n), "token") }),
	})
}

func budgetLevels(e *budget.Estimate) string {
	rows, varies := [][]string{{"LEVEL", "THINKING", "BASIS", "FIRST ANSWER", "TOTAL", "CAUTIOUS TOTAL", "FITS"}}, false
	for _, l := range e.Levels {
		fits := "no"
		if l.Cautious.Fits {
			fits = "yes"
		} else if l.Usual.Fits && e.DeadlineMS.Valid {
			fits = "only usually"
		}
		varies = varies || l.Cautious != l.Usual
		rows = append(rows, []string{
			strings.ReplaceAll(l.Name, "_", " "), story.Count(l.Usual.Thinking), budgetBasis(l.Basis, l.Calls),
			budgetTime(l.Usual.FirstAnswerMS), budgetTime(l.Usual.TotalMS), budgetTime(l.Cautious.TotalMS), fits,
		})
	}
	return cautiously(varies, 5, rows)
}

func budgetBasis(b budget.Basis, calls int) string {
	if b == budget.Learned {
		return "learned from " + story.Plural(calls, "call")
	}
	return string(b)
}
