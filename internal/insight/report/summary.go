package report

import (
	"fmt"

	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// explain puts the result into words.
func (r *Result) explain(l *ledger) {
	for _, s := range r.Series {
		s.Headline, s.Findings = s.headline(r.Tested), s.findings()
	}
	r.Summary, r.Notes = r.summary(), r.notes(l.Metric, l.present)
	if l.expired {
		r.Notes = append(r.Notes, "The records of the oldest calls have expired. The heat map counts those calls, and the verdict cannot.")
	}
}

func (r *Result) summary() string {
	switch len(r.Series) {
	case 0:
		return "There are no calls to report on."
	case 1:
		return r.Series[0].Headline
	}
	counts := map[rhythm.Verdict]int{}
	for _, s := range r.Series {
		counts[s.Verdict]++
	}
	var parts []string
	for _, v := range []struct {
		verdict rhythm.Verdict
		words   string
	}{{rhythm.DailyRhythm, "a real daily rhythm"}, {rhythm.NoRhythm, "no daily rhythm"}, {rhythm.TooLittleData, "too little data"}} {
		switch n := counts[v.verdict]; {
		case n == len(r.Series):
			return fmt.Sprintf("Each of the %d series has %s.", n, v.words)
		case n == 1:
			parts = append(parts, "1 has "+v.words)
		case n > 1:
			parts = append(parts, fmt.Sprintf("%d have %s", n, v.words))
		}
	}
	return fmt.Sprintf("Of %d series, %s.", len(r.Series), list(parts))
}

func (r *Result) notes(asked record.Metric, present metricSet) []string {
	notes := story.Prose{}
	var answered, measured, totals int
	for _, s := range r.Series {
		if s.folded {
			notes.Say("A report has at most %d series. The others are counted together as %q, "+
				"perhaps with the first few calls of some that are listed; name one with --model to see it whole.", MaxSeries, s.Model)
		}
		if s.successes() > 0 {
			answered++
		}
		if s.Samples > 0 {
			measured++
			if s.Metric == record.Total {
				totals++
			}
		}
	}
	switch {
	case answered > 0 && measured == 0:
		notes.Say("%s", lacking(asked, present))
	case asked != "" || totals == 0:
	case totals == measured:
		notes.Say("No call has a time to first token, so this reports the total time.")
	default:
		notes.Say("In %d of the series no call has a time to first token, so there the total time is reported.", totals)
	}
	return notes
}

func lacking(asked record.Metric, present metricSet) string {
	var have []string
	for i, m := range record.Metrics {
		if present[i] {
			have = append(have, string(m))
		}
	}
	what := string(asked)
	if asked == "" {
		what = "first_token or total"
	}
	if len(have) == 0 {
		return fmt.Sprintf("No call has a value for %s, or for any other metric.", what)
	}
	return fmt.Sprintf("No call has a value for %s. The data has %s; choose with --metric.", what, list(have))
}

func (s *Series) successes() int64 { return s.Requests - s.Errors - s.Abandoned }
