package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/slo"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
)

// sloDetails is how many routes are shown in full.
const sloDetails = 3

func sloText(r *slo.Result) string {
	headline := r.Findings[0]
	if r.Simulated && r.Requests > 0 {
		headline += " These calls are simulated."
	}
	parts := []string{lead(headline) + sloLines(r.Findings[1:]...)}
	if r.Requests == 0 {
		return parts[0]
	}
	var promised, rest []*slo.Route
	for _, route := range r.Routes {
		if route.SLO != nil {
			promised = append(promised, route)
		} else {
			rest = append(rest, route)
		}
	}
	if len(promised) > 1 {
		parts = append(parts, sloTable(promised))
	}
	for i, route := range promised {
		if i == sloDetails {
			parts = append(parts, "Give --route or --model to see one of the others in full.\n")
			break
		}
		parts = append(parts, sloDetail(route, r.Zone)...)
	}
	if len(rest) > 0 {
		parts = append(parts, sloBands(rest))
	}
	if len(promised) == 0 {
		parts = append(parts, sloBandWeek(r.Bands, r.Zone), "To judge by an SLO, give a route one in the config, or try --first-answer 2s.\n")
	}
	parts = append(parts, sloLines(r.Notes...))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// sloLines starts each sentence on a line of its own.
func sloLines(sentences ...string) string {
	var text strings.Builder
	for _, s := range sentences {
		text.WriteString(folded(s, ""))
	}
	return text.String()
}

func sloTable(routes []*slo.Route) string {
	rows := [][]string{{"ROUTE", "JUDGED", "GOODPUT", "TARGET", "MOST MISSED", "BUDGET LEFT", "BURNING"}}
	for _, r := range routes {
		goodput, left, burning := absent, absent, []string{}
		if r.Goodput.Valid {
			goodput = r.GoodputText()
		}
		if r.Budget != nil && r.Budget.Left < 0 {
			left = "overspent"
		} else if r.Budget != nil {
			left = story.Percent(r.Budget.Left)
		}
		for _, b := range r.Burn {
			if b.Burning {
				burning = append(burning, b.Rule)
			}
		}
		rows = append(rows, []string{
			r.Name, story.Count(r.Judged), goodput, config.SLOTarget(r.SLO.Target).String(),
			cmp.Or(r.MostMissed.V, absent), left, words(burning),
		})
	}
	return table(rows)
}

var sloLetters = map[string]string{"first_answer": "a", "max_gap": "g", "total": "t", "failed": "f"}

func sloDetail(r *slo.Route, zone string) []string {
	parts := []string{bold.Render(printable(r.Name)) + "\n" + sloLines("The SLO is that "+r.SLO.Text+".") + sloLines(r.Findings...)}
	grid := sloGrid("What missed the target, by hour in "+zone, func(slot week.Slot) string {
		switch c := r.Week[slot]; {
		case c.Judged == 0:
			return ""
		case c.Goodput.V >= r.SLO.Target:
			return "·"
		case 1-c.Goodput.V >= 3*(1-r.SLO.Target):
			return strings.ToUpper(sloLetters[c.MostMissed.V])
		default:
			return sloLetters[c.MostMissed.V]
		}
	}, "· on target   a first answer   g gap   t total   f failed   capitals: 3× the budget or more")
	parts = append(parts, grid)
	if r.Budget == nil {
		return parts
	}
	window := func(w slo.Window) string {
		return fmt.Sprintf("%s in %s", orAbsent(w.Rate, story.Times), slo.Span(time.Duration(w.LengthMS)*time.Millisecond))
	}
	rows := [][]string{{"BURN", "THRESHOLD", "LONG WINDOW", "SHORT WINDOW", "BURNING"}}
	for _, b := range r.Burn {
		state := "no"
		if b.Burning {
			state = "yes"
		} else if min(b.Long.Rate.V, b.Short.Rate.V) > b.Threshold {
			state = "too few requests to tell"
		}
		rows = append(rows, []string{b.Rule, story.Times(b.Threshold), window(b.Long), window(b.Short), state})
	}
	return append(parts, table(rows))
}

func sloBands(routes []*slo.Route) string {
	rows := [][]string{{"WITH NO SLO", "ANSWERS", "WITHIN 500 MS", "1 S", "2 S", "FAILED"}}
	for _, r := range routes {
		row := []string{r.Name, story.Count(r.Bands.Answered), absent, absent, absent, story.Count(r.Bands.Failed)}
		for i, share := range r.Bands.Within() {
			if r.Bands.Answered > 0 {
				row[2+i] = story.Percent(share)
			}
		}
		rows = append(rows, row)
	}
	return table(rows)
}

func sloBandWeek(b *slo.Bands, zone string) string {
	return sloGrid("The band that holds 9 in 10 first answers, by hour in "+zone, func(slot week.Slot) string {
		if b.Week[slot].Answered == 0 {
			return ""
		}
		for i, share := range b.Week[slot].Within() {
			if share >= 0.9 {
				return []string{"·", "1", "2"}[i]
			}
		}
		return "#"
	}, "· within 500 ms   1 within 1 s   2 within 2 s   # longer")
}

// sloGrid draws a week with one character to an hour, or nothing if no hour has one.
func sloGrid(title string, mark func(week.Slot) string, legend string) string {
	var text strings.Builder
	text.WriteString(title + "\n   ")
	for hour := range week.Hours {
		fmt.Fprintf(&text, " %02d", hour)
	}
	var marks string
	for day := range week.Days {
		row := fmt.Sprintf("\n%.3s", week.SlotOf(day, 0).Weekday())
		for hour := range week.Hours {
			m := mark(week.SlotOf(day, hour))
			row, marks = row+fmt.Sprintf("%3s", m), marks+m
		}
		text.WriteString(strings.TrimRight(row, " "))
	}
	if marks == "" {
		return ""
	}
	return text.String() + "\n" + faint.Render(legend) + "\n"
}
