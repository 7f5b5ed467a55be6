package advise

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/slo"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// verdicts are those of one SLO on some calls.
type verdicts struct {
	judged, bad, failed []*call
	missed              map[*config.Limit]float64
}

func judge(s *config.SLO, calls []*call) verdicts {
	v := verdicts{missed: map[*config.Limit]float64{}}
	for _, c := range calls {
		verdict := slo.Judge(s, &c.Record)
		if !verdict.Judged {
			continue
		}
		if v.judged = append(v.judged, c); verdict.Missed == 0 {
			continue
		}
		if v.bad = append(v.bad, c); verdict.Missed&slo.Failed != 0 {
			v.failed = append(v.failed, c)
		}
		first := &s.FirstAnswer.Cold
		if c.Cache == record.Warm {
			first = &s.FirstAnswer.Warm
		}
		for limit, of := range map[slo.Limits]*config.Limit{slo.FirstAnswer: first, slo.MaxGap: &s.MaxGap, slo.Total: &s.Total.Base} {
			if verdict.Missed&limit != 0 {
				v.missed[of] += c.weight
			}
		}
	}
	return v
}

func (v verdicts) share(some []*call) float64 { return weigh(some) / weigh(v.judged) }

func adviseLimits(_ context.Context, w *workload) finding {
	if w.route.SLO == nil {
		return nothing("has no SLO")
	}
	now, budget := judge(w.route.SLO, w.calls), w.route.SLO.Target.Budget()
	if least, _ := count(now.bad, now.judged); len(now.judged) < fewestCalls || least <= budget*weigh(now.judged) {
		return nothing("does not clearly miss its SLO")
	}
	// A fifth of the budget is kept for a worse month.
	aim := 0.8 * budget
	better, then := loosen(*w.route.SLO, w.calls, aim)
	if len(then.judged) < fewestCalls {
		return stuck("misses its SLO, but nearly all its clients leave before an answer")
	}
	if then.share(then.bad) > aim {
		return stuck("misses its SLO, but no limits can mend that: %s of its calls fail, of a budget of %s", story.Percent(now.share(now.failed)), story.Percent(budget))
	}
	fewest, most := count(then.bad, then.judged)
	a := &Advice{
		Summary: fmt.Sprintf("Set limits for %s that it can keep", w.title()),
		Evidence: []string{
			fmt.Sprintf("Its goodput is %s, against a target of %v.", story.Percent(1-now.share(now.bad)), w.route.SLO.Target),
			fmt.Sprintf("Loosening whichever limit is missed most, a step at a time, these are the first to give %s.", story.Percent(1-then.share(then.bad))),
		},
		Saving: Saving{
			Measure: "calls that miss the SLO", Unit: Calls, Before: weigh(now.bad), Low: weigh(now.bad) - most, High: weigh(now.bad) - fewest, paper: true,
			Assumptions: []string{"Users can bear these limits. No call gets faster, so try any other advice for this route first.", "The range is that of days drawn anew from these."},
		},
	}
	w.setKeys(a, sloKeys(better)...)
	return finding{advice: a}
}

// loosen raises the limits of s until no more than a share of calls is bad, or until only failures are.
func loosen(s config.SLO, calls []*call, aim float64) (*config.SLO, verdicts) {
	const step, mostSteps = 1.05, 400
	oneLimit := s.FirstAnswer.Warm == s.FirstAnswer.Cold
	v := judge(&s, calls)
	judged := weigh(v.judged)
	// What is good stays good, so only the bad are judged again.
	for steps := 0; weigh(v.bad) > aim*judged && weigh(v.failed) < aim*judged && steps < mostSteps; steps++ {
		worst := &s.FirstAnswer.Cold
		for _, limit := range []*config.Limit{&s.FirstAnswer.Warm, &s.MaxGap, &s.Total.Base} {
			if v.missed[limit] > v.missed[worst] {
				worst = limit
			}
		}
		*worst = config.Limit(record.FromMillis(roundUp(step * worst.MS())))
		if s.FirstAnswer.Cold = max(s.FirstAnswer.Cold, s.FirstAnswer.Warm); oneLimit {
			s.FirstAnswer.Warm = s.FirstAnswer.Cold
		}
		v = judge(&s, v.bad)
	}
	return &s, judge(&s, calls)
}

func sloKeys(s *config.SLO) []string {
	write := func(l config.Limit) string { return strings.ReplaceAll(setting(time.Duration(l)), "µ", "u") }
	keys := []string{"slo:", "  target: " + s.Target.String()}
	if first := s.FirstAnswer; first.Warm != first.Cold {
		keys = append(keys, fmt.Sprintf("  first_answer: {warm: %s, cold: %s}", write(first.Warm), write(first.Cold)))
	} else if first.Cold > 0 {
		keys = append(keys, "  first_answer: "+write(first.Cold))
	}
	if s.MaxGap > 0 {
		keys = append(keys, "  max_gap: "+write(s.MaxGap))
	}
	if s.Total.PerToken > 0 {
		keys = append(keys, fmt.Sprintf("  total: {base: %s, per_token: %s}", write(s.Total.Base), write(config.Limit(s.Total.PerToken))))
	} else if s.Total.Base > 0 {
		keys = append(keys, "  total: "+write(s.Total.Base))
	}
	return keys
}
