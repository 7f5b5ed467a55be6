package advise

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/rhythm"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	tail = 0.95
	// Failures are worth a backup from this share of calls, and this many.
	failureShare, fewestFailures = 0.01, 20
	// stayers is the part of a replay's gain that is lost to conversations, which do not move in mid-course.
	stayers = 0.25
)

func adviseBackup(_ context.Context, w *workload) finding {
	if len(w.route.Targets) > 1 && w.route.Strategy != config.Ordered {
		return nothing("already has a second target")
	}
	calls := only(w.calls, func(c *call) bool { return c.target() == w.target })
	if len(w.route.Targets) == 0 && weigh(calls) < 0.99*weigh(only(w.calls, func(c *call) bool { return c.Model != "" })) {
		return nothing("already goes to several targets")
	}
	var best *Advice
	var bestImpact float64
	rivals := w.rivals(calls)
	for _, r := range rivals {
		if a := w.backedBy(r, calls); a != nil {
			if impact := w.leastImpact(a); best == nil || impact > bestImpact {
				best, bestImpact = a, impact
			}
		}
	}
	if best == nil {
		best = w.backedByAny(calls, rivals)
	}
	if best != nil {
		return finding{advice: best}
	}
	if f := w.rhythms[pulse{w.series(), w.metric}]; f == nil || f.Verdict == rhythm.TooLittleData {
		return nothing("has too few days of calls to show slow hours, and nothing else that another target would clearly have spared it")
	}
	return nothing("has no slow hours or failures that another target would clearly have spared it")
}

func (w *workload) leastImpact(a *Advice) (sum float64) {
	for _, s := range a.Savings() {
		s.High = s.Low
		sum += w.sums.impact(&s)
	}
	return sum
}

// rivals returns the few targets that could stand in. Another model is one only if it is of about the same speed,
// or the advice would always be to use the smallest; and only if no other provider has been seen with the same model.
func (w *workload) rivals(calls []*call) (found []*rival) {
	const mostTried, mostReplayed, leastCover, sameClass = 40, 4, 0.6, 2
	usual, kin := samples(calls, w.metric).at(0.5), false
	sameModel := func(t config.Target) bool { return catalog.BaseName(t.Model) == catalog.BaseName(w.target.Model) }
	all := slices.DeleteFunc(slices.Collect(maps.Keys(w.served)), func(s series) bool { return !w.isOther(s) })
	slices.SortFunc(all, func(a, b series) int {
		return cmp.Or(cmp.Compare(len(w.served[b]), len(w.served[a])), cmp.Compare(a.String(), b.String()))
	})
	tails := map[*rival]float64{}
	for _, s := range all[:min(len(all), mostTried)] {
		if len(only(w.served[s], answered)) < fewestCalls/2 || !w.stillAnswers(s) {
			continue
		}
		listed := slices.Contains(w.route.Targets, w.known(s.Target))
		if !listed && (len(w.route.Targets) > 1 || !sameModel(s.Target) && w.operation != record.Generate) {
			continue // another model's embeddings are of no use
		}
		r := rivalOf(calls, w.served[s], w.metric)
		var covered []point
		for _, p := range r.pairs {
			if p.other != nil && answered(p.other) {
				covered = append(covered, p.own.point(r.waitThere(p)))
			}
		}
		theirs := ordered(covered)
		if total(theirs) >= leastCover*weigh(calls) && (listed || sameModel(s.Target) || math.Abs(math.Log(theirs.at(0.5)/usual)) <= math.Log(sameClass)) {
			found, kin, tails[r] = append(found, r), kin || sameModel(s.Target), r.waits(r.inHindsight()).at(tail)
		}
	}
	found = slices.DeleteFunc(found, func(r *rival) bool { return kin && !sameModel(r.target) })
	slices.SortStableFunc(found, func(a, b *rival) int { return cmp.Compare(tails[a], tails[b]) })
	return found[:min(len(found), mostReplayed)]
}

// backedBy returns the advice to add a rival, if that would clearly have helped.
func (w *workload) backedBy(r *rival, calls []*call) *Advice {
	moved := r.routed()
	before, after := samples(calls, w.metric), r.waits(func(i int) bool { return moved[i] })
	a := &Advice{Summary: fmt.Sprintf("Back %s up with %s", w.title(), nameOf(r.target)), Evidence: w.badHours(calls)}
	var savings []Saving
	if low, high := gain(before, after, tail); low >= worthwhile/2*before.at(tail) && after.at(tail) <= (1-worthwhile)*before.at(tail) {
		_, best := gain(before, r.waits(r.inHindsight()), tail)
		savings = append(savings, w.tailSaving(before, (1-stayers)*low, max(high, best),
			"At least: what the router gains in a replay, less a quarter for conversations that stay where they began.",
			"At most: each hour goes to the target that was faster in it.",
			fmt.Sprintf("%s takes the extra calls as it took its own.", nameOf(r.target))))
		if w.metric == record.Total && weigh(only(calls, func(c *call) bool { return c.OutputTokens.V > 0 })) < total(before)/2 {
			savings[0].Assumptions = append(savings[0].Assumptions, "Both were asked for answers of a like length. The log has no tokens to tell.")
		}
		var gone []*call
		for i, p := range r.pairs {
			if moved[i] {
				gone = append(gone, p.own)
			}
		}
		a.Evidence = append(a.Evidence, fmt.Sprintf("In a replay beside the like calls that %s got at the same times, the router moves %s of them, and the p95 %s falls from %s to %s.",
			nameOf(r.target), story.Percent(weigh(gone)/weigh(calls)), metricNames[w.metric], story.Duration(before.at(tail)), story.Duration(after.at(tail))))
		a.Evidence = append(a.Evidence, w.priceOfMoving(gone, r.target)...)
	}
	var rescued, hopeful []*call
	for _, p := range r.pairs {
		if !canFailOver(p.own) || p.other != nil && failed(p.other) {
			continue
		}
		if hopeful = append(hopeful, p.own); p.own.Outcome != record.Timeout && p.other != nil {
			rescued = append(rescued, p.own)
		}
	}
	if len(rescued) >= fewestFailures && weigh(rescued) >= failureShare*weigh(calls) && len(w.route.All()) < 2 {
		low, _ := count(rescued, calls)
		_, most := count(hopeful, calls)
		savings = append(savings, failureSaving(calls, (1-worthwhile)*low, most,
			"At least: nine in ten of the errors that came before a first token, at times when the backup was answering.",
			"At most: timeouts too, which needs `timeouts` on the route."))
		a.Evidence = append(a.Evidence, fmt.Sprintf("%s was answering when %s failed.", nameOf(r.target), counted(weigh(rescued), "call")))
	}
	if savings == nil {
		return nil
	}
	a.Saving, a.Also = savings[0], savings[1:]
	if len(w.route.Targets) > 1 {
		a.Summary = fmt.Sprintf("Let %s move to %s when its first target is slow", w.title(), nameOf(r.target))
		w.setKeys(a, "strategy: adaptive")
		return a
	}
	if catalog.BaseName(r.target.Model) != catalog.BaseName(w.target.Model) {
		a.How = "It is another model, so first check with an eval that its answers will do."
	}
	w.addTarget(a, r.target)
	return a
}

// priceOfMoving says what some calls would have cost at another target, if that is known and is another sum.
func (w *workload) priceOfMoving(calls []*call, to config.Target) []string {
	var here, there float64
	for _, c := range calls {
		if own, other := w.cost(c, c.Usage), w.price(to).Cost(catalog.Bill{Usage: c.Usage, At: c.At}); own.Valid && other.Valid {
			here, there = here+c.weight*own.V, there+c.weight*other.V
		}
	}
	if math.Abs(there-here) <= worthwhile*here {
		return nil
	}
	return []string{fmt.Sprintf("With the same tokens, the calls that move would have cost %s there, against %s.", story.Dollars(there), story.Dollars(here))}
}

// backedByAny returns the advice to find a backup, if the bad hours are beyond doubt.
func (w *workload) backedByAny(calls []*call, tried []*rival) *Advice {
	var savings []Saving
	before := samples(calls, w.metric)
	if f := w.dailyRhythm(w.metric); f != nil && len(w.route.Targets) < 2 {
		least, most := w.atTrough(calls, f, w.metric)
		if _, high := gain(before, most, tail); least.at(tail) <= (1-worthwhile)*before.at(tail) {
			savings = append(savings, w.tailSaving(before, 0, high, "Nothing, if the backup is slow in the same hours.",
				fmt.Sprintf("At most: it is always as fast as %s is in its best hours.", nameOf(w.target))))
		}
	}
	// A client's own retry mends a rare failure, unless it is part of an outage.
	lost := only(calls, canFailOver)
	often := weigh(lost) >= 5*failureShare*weigh(calls) || weigh(only(w.outages(calls), canFailOver)) >= failureShare*weigh(calls)
	if often && len(lost) >= fewestFailures && len(w.route.All()) < 2 {
		savings = append(savings, failureSaving(calls, 0, weigh(lost),
			"Nothing, if the backup is down at the same times.", "At most: it answers all that failed before a first token."))
	}
	if savings == nil {
		return nil
	}
	a := &Advice{Summary: fmt.Sprintf("Give %s a backup for its bad hours", w.title()), Evidence: w.badHours(calls), Saving: savings[0], Also: savings[1:]}
	switch {
	case len(tried) == 0 && w.sampled:
		a.Evidence = append(a.Evidence, "No other target got like calls at the same times in the sample, so the gain cannot be replayed. A shorter range may show one.")
	case len(tried) == 0:
		a.Evidence = append(a.Evidence, "No other target got like calls at the same times, so the gain cannot be replayed.")
	default:
		a.Evidence = append(a.Evidence, fmt.Sprintf("In a replay, %s did not clearly help.", nameOf(tried[0].target)))
	}
	a.How = "Choose the same model at another provider or region."
	w.addTarget(a, config.Target{Provider: "OTHER_" + someProvider, Model: w.target.Model})
	return a
}

func (w *workload) addTarget(a *Advice, second config.Target) {
	first := w.without(w.route.Targets, second) // the config's name for it may not be the log's
	if len(first) == 0 {
		first = []config.Target{w.target}
	}
	keys := w.targetKeys(append(first, second))
	if w.route.Strategy == config.Ordered {
		keys = append(keys, "strategy: adaptive")
	}
	w.setKeys(a, keys...)
	own, other := w.known(first[0]).Provider, w.known(second).Provider
	for _, name := range []string{own, other} {
		if p := w.Config.Providers[name]; p != nil && p.Credential == config.ClientKey && own != other {
			a.How += fmt.Sprintf(" Give %s an `api_key` first: a provider that is sent the client's key cannot share a route.", name)
		}
	}
}

func (w *workload) tailSaving(before points, low, high float64, assumptions ...string) Saving {
	return Saving{Measure: "p95 " + metricNames[w.metric], Unit: MS, Before: before.at(tail), Low: low, High: high, reach: total(before), Assumptions: assumptions}
}

func failureSaving(calls []*call, low, high float64, assumptions ...string) Saving {
	return Saving{Measure: "failed calls", Unit: Calls, Before: weigh(only(calls, failed)), Low: low, High: high, Assumptions: assumptions}
}

func canFailOver(c *call) bool { return failed(c) && !c.FirstTokenMS.Valid }

// outages returns the calls of the hours in which a third failed, and five or more.
func (w *workload) outages(calls []*call) (in []*call) {
	for _, hour := range groups(calls, func(c *call) week.Hour { return c.hour }) {
		if lost := only(hour, failed); len(lost) >= 5 && 3*weigh(lost) >= weigh(hour) && !hour[0].At.IsZero() {
			in = append(in, hour...)
		}
	}
	return in
}

func (w *workload) badHours(calls []*call) (evidence []string) {
	if f := w.dailyRhythm(w.metric); f != nil {
		evidence = append(evidence, fmt.Sprintf("The %s of %s is %s as long at %s as at %s (%s), over %d days that agree.", metricNames[w.metric], nameOf(w.target),
			story.Times(f.PeakToTrough.V), story.Clock(f.PeakHour.V), story.Clock(f.TroughHour.V), w.Zone, f.Days))
	}
	if lost := weigh(only(calls, failed)); lost >= failureShare*weigh(calls) {
		text := fmt.Sprintf("%s of its %s failed", story.Percent(lost/weigh(calls)), counted(weigh(calls), "call"))
		if down := groups(w.outages(calls), func(c *call) week.Hour { return c.hour }); len(down) > 0 {
			text += fmt.Sprintf(", and in %s a third or more did", counted(float64(len(down)), "hour"))
		}
		evidence = append(evidence, text+".")
	}
	return evidence
}
