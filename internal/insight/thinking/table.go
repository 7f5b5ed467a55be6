package thinking

import (
	"slices"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// BySetting lays out the settings as a table, with absent for a null.
func (g *Group) BySetting(absent string) (head []string, rows [][]string) {
	for _, s := range g.Settings {
		rows = append(rows, g.row(s.Name, &s.Figures, absent))
	}
	return g.head("Setting"), rows
}

// ByHour is [Group.BySetting] for the hours that had calls.
func (g *Group) ByHour(absent string) (head []string, rows [][]string) {
	for hour := range g.Hours {
		if f := &g.Hours[hour]; f.Requests > 0 {
			rows = append(rows, g.row(story.Clock(hour), f, absent))
		}
	}
	return g.head("Hour"), rows
}

// endings are those that get a column: all that occurred.
func (g *Group) endings() []record.Punctuality {
	return slices.DeleteFunc(slices.Clone(record.Punctualities), func(p record.Punctuality) bool { return g.Deadlines[p] == 0 })
}

var endingTitles = map[record.Punctuality]string{
	record.Met: "Met", record.MetDegraded: "Degraded", record.Missed: "Missed", record.Failed: "Failed", record.Refused: "Refused", record.Shed: "Shed",
}

func (g *Group) head(first string) []string {
	head := []string{first, "Calls", "Thinking", "p95", "First answer", "p95"}
	for _, p := range g.endings() {
		head = append(head, endingTitles[p])
	}
	if g.NoAnswer.Attempts > 0 {
		head = append(head, "No answer")
	}
	return head
}

func (g *Group) row(name string, f *Figures, absent string) []string {
	row := slices.Concat([]string{name, story.Count(f.Requests)},
		written(Tokens, absent, f.ThinkingTokens.P50, f.ThinkingTokens.P95),
		written(story.Duration, absent, f.FirstAnswerMS.P50, f.FirstAnswerMS.P95))
	for _, p := range g.endings() {
		row = append(row, written(story.Percent, absent, f.Deadlines.Share(p))...)
	}
	if g.NoAnswer.Attempts > 0 {
		row = append(row, story.Count(f.NoAnswer.Attempts))
	}
	return row
}

// BriefHead names the cells of [Group.Brief].
func BriefHead() []string {
	return []string{"Route", "Calls", "Thinking", "First answer", "In time", "Abandoned"}
}

// Brief is g as one row among the routes.
func (g *Group) Brief(absent string) []string {
	return slices.Concat([]string{g.Name, story.Count(g.Requests)},
		written(Tokens, absent, g.ThinkingTokens.P50), written(story.Duration, absent, g.FirstAnswerMS.P50),
		written(story.Percent, absent, g.Deadlines.InTime()), []string{g.Abandoned.Cost()})
}

func written(format func(float64) string, absent string, values ...record.Opt[float64]) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = absent
		if v.Valid {
			texts[i] = format(v.V)
		}
	}
	return texts
}

// Losses lists all the thinking that led to no answer.
func (g *Group) Losses() []Cause {
	if g.NoAnswer.Attempts == 0 {
		return g.Causes
	}
	return append(slices.Clip(g.Causes), Cause{string(record.NoAnswer), "Used up its output cap", g.NoAnswer})
}
