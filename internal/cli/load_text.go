package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/load"
	"github.com/hourgate/hourgate/internal/record"
)

var stopText = map[load.Stop]string{
	load.Interrupted: "It was interrupted.",
	load.CostCap:     "It stopped early, at the cap of --max-cost.",
	load.TokenCap:    "It stopped early, at the cap of --max-total-tokens.",
}

// requestRate keeps at least three significant digits.
func requestRate(perSecond float64) string {
	places := max(2-int(math.Floor(math.Log10(max(perSecond, load.MinRate)))), 1)
	return strconv.FormatFloat(figure.Round(perSecond, places), 'f', -1, 64) + "/s"
}

func timeCell(ms record.Opt[float64]) string { return orAbsent(ms, story.Duration) }

func failureText(f load.Failure) string {
	return printable(strings.TrimSuffix(fmt.Sprintf("%s %s: %s", story.Count(f.Requests), f.Outcome, f.Example), ": "))
}

func traceText(t *load.Trace, zone *time.Location) string {
	noun := "call"
	if t.Simulated {
		noun = "simulated call"
	}
	text := "The trace has " + story.Plural(int64(t.Len()), noun)
	if !t.Start.IsZero() {
		text += ", from " + t.Start.In(zone).Format("Mon 2006-01-02 15:04 MST")
	}
	if t.Filled > 0 {
		text += fmt.Sprintf("; a length is missing from %s, and a typical one stands in", story.Count(t.Filled))
	}
	return text + "."
}

func loadText(r *load.Result, overTime bool) string {
	headline := fmt.Sprintf("Offered %s and achieved %s: %s in %s, with %s.", requestRate(r.OfferedRate), requestRate(r.AchievedRate),
		story.Plural(r.Requests, "request"), story.Duration(1000*r.DurationS), story.Plural(r.Errors, "error"))
	rows := [][]string{{"", "mean", "p50", "p95", "p99", "max"}}
	row := func(name string, t load.Times) {
		rows = append(rows, []string{name, timeCell(t.Mean), timeCell(t.P50), timeCell(t.P95), timeCell(t.P99), timeCell(t.Max)})
	}
	row("First token (TTFT)", r.FirstToken)
	row("First answer (TTFO)", r.FirstAnswer)
	row("Inter-token (ITL)", r.InterToken)
	row("Longest gap", r.MaxGap)
	row("Total", r.Total)
	row("Lateness of sends", r.Lateness)
	text := opening(headline, r.Simulated, loadNotes(r)) + "\n" + table(rows) + "\n" + columns(loadFacts(r))
	if !overTime {
		return text
	}
	rows = [][]string{{"From", "Offered", "First token p50", "p95", "Total p95", "Errors", "Good"}}
	for _, s := range r.Timeline {
		rows = append(rows, []string{
			story.Duration(1000 * s.StartS), requestRate(s.OfferedRate), timeCell(s.FirstToken.P50), timeCell(s.FirstToken.P95),
			timeCell(s.Total.P95), story.Count(s.Errors), orAbsent(s.GoodShare, story.Percent),
		})
	}
	return text + "\n" + table(rows)
}

func loadFacts(r *load.Result) [][]string {
	goodput, cache, k := "not judged; give a limit such as --first-answer 2s", "the server reported no cached tokens", r.Tokens
	if g, ok := r.Goodput.Get(); ok {
		goodput = fmt.Sprintf("%s: %s met the SLO, whose target is %s", requestRate(g.Rate), story.Percent(g.Share), story.Percent(g.Target))
	}
	if c := r.Cache; c.Share.Valid {
		cache = fmt.Sprintf("%s of input tokens; %s of %s warm", story.Percent(c.Share.V), story.Count(c.Warm), story.Plural(c.Reported, "request"))
	}
	tokens := fmt.Sprintf("%s in and %s out, at %s", story.Count(k.Input), story.Count(k.Output), story.Rate(k.OutputPerS))
	if k.Estimated {
		tokens += "; the server did not count them all"
	}
	facts := [][]string{{"Sent", requestRate(r.SentRate)}, {"Goodput", goodput}, {"Tokens", tokens}, {"Cache hits", cache}, {"Cost", story.Cost(r.CostUSD)}}
	for _, f := range r.Failures {
		facts = append(facts, []string{"Errors", failureText(f)})
	}
	return facts
}

// loadNotes are what bears on how the figures are to be read.
func loadNotes(r *load.Result) (notes []string) {
	if r.Stopped.Valid {
		notes = append(notes, stopText[r.Stopped.V])
	}
	count := func(n int64, format string) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf(format, story.Plural(n, "request")))
		}
	}
	count(r.Unfinished, "The times leave out %s still unfinished, which would have raised them.")
	count(r.Warmup, "The figures leave out %s of warm-up, but for the cost.")
	count(r.Held, "--concurrency held back %s; that wait is in the latencies.")
	count(r.Retried, "The route made more than one attempt for %s.")
	// Timers are good to about a millisecond, which is no fault of a run.
	if late := r.Lateness.P95.V; r.Held == 0 && late > max(5, r.FirstToken.P95.V/10) {
		notes = append(notes, "Sends were late, because this machine was busy or the config's max_concurrent queued them; that is in the latencies.")
	}
	if k := r.Tokens; 5*k.Output < 4*k.AskedOutput && !k.Estimated {
		notes = append(notes, fmt.Sprintf("Replies had %s of the tokens asked for, so the load was lighter; see --ignore-eos.",
			story.Percent(float64(k.Output)/float64(k.AskedOutput))))
	}
	return notes
}

func stepVerdict(s load.Step) string {
	switch {
	case !s.Met.Valid:
		return "cut short"
	case s.Met.V:
		return "met"
	}
	return "missed"
}

func stepText(s load.Step) string {
	text := fmt.Sprintf("%s: %s, with %s of %s good", requestRate(s.Rate), stepVerdict(s), story.Percent(s.Goodput.V.Share), story.Plural(s.Requests, "request"))
	if s.Errors > 0 {
		text += "; " + failureText(s.Failures[0])
	}
	return text
}

func sweepText(s *load.Sweep) string {
	var headline string
	switch met, missed := s.HighestRate, s.LowestMiss; {
	case met.Valid && missed.Valid:
		headline = fmt.Sprintf("The highest rate that met the SLO is %s; %s missed it.", requestRate(met.V), requestRate(missed.V))
	case met.Valid:
		headline = fmt.Sprintf("Every rate up to %s met the SLO, so the knee is higher.", requestRate(met.V))
	case missed.Valid:
		headline = fmt.Sprintf("No rate met the SLO, down to %s.", requestRate(missed.V))
	default:
		headline = "No step was finished."
	}
	var notes []string
	if s.Stopped.Valid {
		notes = append(notes, stopText[s.Stopped.V])
	}
	rows := [][]string{{"Rate", "Offered", "Achieved", "Requests", "Errors", "First token p50", "p95", "Total p95", "Late p95", "Cached", "Good", "SLO"}}
	for _, step := range slices.SortedFunc(slices.Values(s.Steps), func(a, b load.Step) int { return cmp.Compare(a.Rate, b.Rate) }) {
		rows = append(rows, []string{
			requestRate(step.Rate), requestRate(step.OfferedRate), requestRate(step.AchievedRate), story.Count(step.Requests), story.Count(step.Errors),
			timeCell(step.FirstToken.P50), timeCell(step.FirstToken.P95), timeCell(step.Total.P95), timeCell(step.Lateness.P95),
			orAbsent(step.Cache.Share, story.Percent), story.Percent(step.Goodput.V.Share), stepVerdict(step),
		})
	}
	return opening(headline, s.Simulated, notes) + "\n" + table(rows) + "\nCost: " + story.Cost(s.CostUSD) + "\n"
}
