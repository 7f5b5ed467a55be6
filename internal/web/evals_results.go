package web

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
)

const (
	maxFiledResults = 2000
	maxAnswerBytes  = 4000 // that a page shows
)

// listedVerdicts are in the order of listing.
var listedVerdicts = []trial.Verdict{trial.Fail, trial.Error, trial.Pass}

// An assessment is what the commands print of a run, and an index of its results.
type assessment struct {
	Run     *trial.Run       `json:"eval"`
	Summary *quality.Summary `json:"summary"`
	Report  *quality.Report  `json:"report"`
	// Comparison is null for one variant, for samples, and if NotCompared gives a reason.
	Comparison  *quality.Comparison `json:"comparison"`
	NotCompared string              `json:"not_compared,omitempty"`

	index []indexed // in the order of listing
}

type indexed struct {
	number, variant int // the second counts from 1
	verdict         trial.Verdict
	cache           record.Cache
}

// matches takes what is zero in want for any.
func (in indexed) matches(want indexed) bool {
	return in == indexed{in.number, cmp.Or(want.variant, in.variant), cmp.Or(want.verdict, in.verdict), cmp.Or(want.cache, in.cache)}
}

func assess(e quality.Eval, p *quality.Production) *assessment {
	evals := []quality.Eval{e}
	a := &assessment{Run: e.Run, Summary: quality.Summarize(e.Results), Report: quality.Assess(evals, p)}
	if len(a.Summary.Variants) > 1 && e.Run.Kind != trial.Sampled {
		var err error
		if a.Comparison, err = quality.Compare(evals, p, quality.Options{}); err != nil {
			a.NotCompared = err.Error()
		}
	}
	variants := map[trial.Variant]int{}
	for i, v := range a.Summary.Variants {
		variants[v.Variant] = i + 1
	}
	for _, verdict := range listedVerdicts {
		for _, r := range e.Results {
			if r.Verdict == verdict {
				a.index = append(a.index, indexed{r.Number, variants[r.Variant], verdict, cmp.Or(r.Conditions.Cache, r.Conditions.Want)})
			}
		}
	}
	return a
}

type evalResult struct {
	*assessment
	Matched int             `json:"matched"` // by the filters
	Results []*trial.Result `json:"results"`
	Next    record.Opt[int] `json:"next"` // the "offset" of the next page

	offset int
}

func (d *evalDesk) named(q *query) (*evalResult, error) {
	r, want := new(evalResult), indexed{cache: q.filter.Cache}
	err := cmp.Or(read(q, "verdict", &want.verdict, oneOf(listedVerdicts)), read(q, "offset", &r.offset, within(strconv.Atoi, 0, math.MaxInt32, "a count of results to skip")))
	if err != nil {
		return nil, err
	}
	if r.assessment, err = d.assessed(q); err != nil {
		return nil, err
	}
	last := len(r.Summary.Variants)
	if err := read(q, "variant", &want.variant, within(strconv.Atoi, 1, last, fmt.Sprint("the place of a variant, from 1 to ", last))); err != nil {
		return nil, err
	}
	numbers := []int{}
	for _, in := range r.index {
		if in.matches(want) {
			if r.Matched++; r.Matched > r.offset && len(numbers) < q.limit {
				numbers = append(numbers, in.number)
			}
		}
	}
	if next := r.offset + q.limit; next < r.Matched {
		r.Next = record.Some(next)
	}
	results, err := d.Store.NumberedResults(q.context(), r.Run.ID, numbers)
	r.Results = append([]*trial.Result{}, results...)
	return r, err
}

func (d *evalDesk) runPage(q *query) (*view, error) {
	r, err := d.named(q)
	if err != nil {
		return nil, err
	}
	v := drawEval(r, q.zone, q.now)
	v.Lead.JSON = buildLink("/api/v1"+evalPath(r.Run.ID), maps.Clone(q.values))
	variants := menu{Name: "variant", Label: "Variant", Options: []option{{"", "All"}}}
	for i, one := range r.Report.Variants {
		variants.Options = append(variants.Options, option{strconv.Itoa(i + 1), one.Name})
	}
	v.Filters = newFilterForm(q, menuOf("verdict", "Verdict", "Any", listedVerdicts, verbatim), variants, menuOf("cache", "Cache", "Any", caches, verbatim), d.timeMenus(q, "")[1])
	v.Filters.Path += resultsAnchor
	delete(v.Filters.Hidden, "offset")
	if r.offset > 0 {
		v.Previous = q.linkWith("offset", strconv.Itoa(max(min(r.offset, r.Matched)-q.limit, 0))) + resultsAnchor
	}
	if r.Next.Valid {
		v.Next = q.linkWith("offset", strconv.Itoa(r.Next.V)) + resultsAnchor
	}
	for i, result := range r.Results {
		if id := result.Conditions.RequestID; id != "" {
			v.Results[i].Record = q.linkInZone(requestPath(id))
		}
	}
	return &view{"eval", suiteName(r.Run), v}, nil
}

const resultsAnchor = "#results"

// WriteEval writes a run's page as one file that needs no server, script or other file.
func WriteEval(w io.Writer, e quality.Eval, p *quality.Production, zone *time.Location, version string, now time.Time) error {
	r := &evalResult{assessment: assess(e, p), Matched: len(e.Results)}
	r.Results = slices.SortedStableFunc(slices.Values(e.Results), func(a, b *trial.Result) int {
		return slices.Index(listedVerdicts, a.Verdict) - slices.Index(listedVerdicts, b.Verdict)
	})[:min(r.Matched, maxFiledResults)]
	v := drawEval(r, zone, now)
	if r.Matched > maxFiledResults {
		v.Shown += " A page holds no more; an export as JSON has them all."
	}
	return parsePages()["eval"].ExecuteTemplate(w, "file", newFile(v.Lead.Heading, v, version, now))
}

type resultRow struct {
	State                        cell
	Name, Variant, About, Reason string
	Answer, Cut, Record          string
	Checks                       []checkRow
	Conditions                   []story.Fact
}

type checkRow struct {
	State               cell
	Name, Reason, Judge string
}

func verdictCell(v trial.Verdict) cell {
	switch v {
	case trial.Pass:
		return cell{"Pass", good}
	case trial.Fail:
		return cell{"Fail", bad}
	}
	return cell{"Error", neutral}
}

func newResultRow(r *trial.Result, variant string, zone *time.Location) resultRow {
	c := &r.Conditions
	about := []string{string(cmp.Or(c.Cache, c.Want)), orAbsent(c.TotalMS, story.Duration)}
	if !c.At.IsZero() {
		about = slices.Insert(about, 0, c.At.In(zone).Format(sittingTime))
	}
	row := resultRow{
		State: verdictCell(r.Verdict), Name: cmp.Or(r.Name, r.Case), Variant: variant, Answer: r.Output, Conditions: resultFacts(r, zone),
		About: strings.Join(slices.DeleteFunc(about, isBlank), " · "),
	}
	if len(r.Output) > maxAnswerBytes {
		row.Answer = strings.ToValidUTF8(r.Output[:maxAnswerBytes], "")
		row.Cut = fmt.Sprintf("These are the first %s of %s bytes. The JSON has them all.", story.Count(maxAnswerBytes), story.Count(len(r.Output)))
	}
	if !slices.ContainsFunc(r.Checks, func(k trial.Check) bool { return k.Reason == r.Reason }) && r.Verdict != trial.Pass {
		row.Reason = r.Reason
	}
	row.Checks = each(r.Checks, func(k trial.Check) checkRow {
		parts := []string{k.Type, k.Metric, orAbsent(k.Score, func(s float64) string { return "score " + quality.Points(s) })}
		if k.Weight != 1 {
			parts = append(parts, fmt.Sprint("weight ", k.Weight))
		}
		return checkRow{verdictCell(k.Verdict), strings.Join(slices.DeleteFunc(parts, isBlank), " · "), k.Reason, k.Judge}
	})
	return row
}

func isBlank(text string) bool { return text == "" || text == absent }

func resultFacts(r *trial.Result, zone *time.Location) (facts []story.Fact) {
	c := &r.Conditions
	add := func(name, value string) {
		if !isBlank(value) {
			facts = append(facts, story.Fact{Name: name, Value: value})
		}
	}
	add("Score", orAbsent(r.Score, quality.Points))
	if !c.At.IsZero() {
		add("Called", c.At.In(zone).Format("Mon 2 Jan 2006, 15:04:05 MST"))
	}
	add("Load band", string(c.Band))
	if c.Load > 0 {
		add("Added load", short(c.Load)+" calls a second")
	}
	add("Cache", string(c.Cache))
	add("Cache asked for", string(c.Want))
	add("Route", c.Route)
	add("Target", c.Target)
	add("Fingerprint", c.Fingerprint)
	add("Effort", c.Effort)
	if c.Outcome != record.OK && c.Outcome != "" {
		add("Outcome", story.Outcome(c.Outcome))
	}
	add("First token", orAbsent(c.FirstTokenMS, story.Duration))
	add("First answer", orAbsent(c.FirstAnswerMS, story.Duration))
	add("Longest gap", orAbsent(c.MaxGapMS, story.Duration))
	add("Total", orAbsent(c.TotalMS, story.Duration))
	add("Input tokens", orAbsent(c.InputTokens, story.Count))
	add("Output tokens", orAbsent(c.OutputTokens, story.Count))
	if c.CostUSD.Valid {
		add("Cost", story.Cost(c.CostUSD))
	}
	add("Request", c.RequestID)
	return facts
}
