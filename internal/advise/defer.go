package advise

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

const (
	due       = "24h"
	canWait   = "Nobody needs these answers for 24 hours. No record can show that, so check it."
	fallsBack = 0.1 // the share of jobs that is allowed for, which end up at the usual price
)

var offlineWords = []string{"batch", "backfill", "nightly", "cron", "etl", "offline", "bulk", "reindex"}

// offlineLabel returns the key, route or tag of r whose name says that nobody waits for it, if any does.
func offlineLabel(r *record.Record) (label string) {
	says := func(name string) bool {
		for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
			if slices.ContainsFunc(offlineWords, func(w string) bool { return strings.EqualFold(w, word) }) {
				return true
			}
		}
		return false
	}
	switch {
	case r.Stream:
		return ""
	case says(r.Key):
		return "the key " + r.Key
	case says(r.Route):
		return "the route " + r.Route
	}
	for name, value := range r.Tags {
		if tag := "the tag " + name + "=" + value; says(value) && (label == "" || tag < label) {
			label = tag
		}
	}
	return label
}

func adviseDeferring(_ context.Context, w *workload) finding {
	if w.route.SLO != nil || w.route.Deadline > 0 {
		return nothing("has an SLO or a deadline, so someone waits for it")
	}
	calls, evidence := w.unattended()
	if len(calls) < fewestCalls {
		return nothing("has no plain calls that come in bursts, or are named as offline work")
	}
	a := &Advice{Evidence: evidence}
	target := commonest(calls, (*call).target)
	price, paid := w.price(target), sums{}
	for _, c := range calls {
		paid.add(c)
	}
	cheapest := w.atCheapest(calls, price)
	cost := Saving{Measure: "cost", Unit: USD, Before: paid.usd}
	switch batches := w.Config.Batches(w.known(target).Provider); {
	case batches && paid.usd > 0:
		a.Summary = fmt.Sprintf("Send %s of %s in batches", counted(paid.calls, "call"), w.title())
		cost.Low, cost.High = (1-fallsBack)*(paid.usd-price.BatchShare()*w.withNoCache(calls)), paid.usd-price.BatchShare()*cheapest
		if cost.Low <= 0 {
			return stuck("has %s that look as if they could wait, but its cache saves more than a batch that missed it would", counted(paid.calls, "call"))
		}
		cost.Assumptions = []string{canWait, fmt.Sprintf("A batch costs %s of the usual price.", story.Percent(price.BatchShare())),
			"At least: batches find no warm cache, and one job in ten goes directly after all."}
		a.Saving = cost
	case cheapest <= (1-worthwhile)*paid.usd && paid.usd > 0:
		a.Summary = fmt.Sprintf("Move %s of %s to the cheap hours", counted(paid.calls, "call"), w.title())
		cost.Low, cost.High = (1-fallsBack)*(paid.usd-cheapest), paid.usd-cheapest
		cost.Assumptions = []string{canWait, "At most: each runs in the cheapest hour of the next 24.", "At least: one in ten does not fit there."}
		a.Saving = cost
	case w.isQuickerLater(a, calls):
		a.Summary = fmt.Sprintf("Move %s of %s to the quiet hours", counted(paid.calls, "call"), w.title())
	default:
		return stuck("has %s that look as if they could wait, but no batch price, cheaper hour or faster hour is known for %s",
			counted(paid.calls, "call"), nameOf(target))
	}
	if lost := w.failedBeside(calls); lost > 0 && a.Saving.Unit == USD {
		s := &a.Saving
		if s.Low -= (s.Before - s.Low) * lost / paid.calls; s.Low <= 0 {
			return stuck("has %s that look as if they could wait, but jobs would also pay for answers to the %s that failed",
				counted(paid.calls, "call"), counted(lost, "call"))
		}
		s.Assumptions = append(s.Assumptions, fmt.Sprintf("At least: as jobs are tried again, %s that failed would be paid for too.", counted(lost, "call")))
	}
	a.Summary += ", if they can wait"
	a.setHeaders("Send these headers with them, and fetch each answer from the Location of its 202. For a file of requests, use `hourgate jobs submit`.",
		"Prefer: respond-async", "Hourgate-Due: "+due)
	return finding{advice: a}
}

// unattended returns the calls that a program seems to make on its own, and why they seem so.
func (w *workload) unattended() (calls []*call, evidence []string) {
	const mostCallers = 3
	type caller struct{ key, offline string }
	plain := only(w.calls, func(c *call) bool {
		return answered(c) && c.Source != record.Job && !c.Stream && !c.DeadlineMS.Valid && c.ServiceTier != catalog.Batch && c.ServiceTier != catalog.Flex
	})
	for _, own := range groups(plain, func(c *call) caller { return caller{c.Key, c.offline} }) {
		said := fmt.Sprintf("%s %s, and have %s.", counted(weigh(own), "call"), notStreamed(own[0]), own[0].offline)
		if own[0].offline == "" {
			own, said = w.bursts(own)
		}
		if calls = append(calls, own...); len(own) > 0 && len(evidence) < mostCallers {
			evidence = append(evidence, said)
		}
	}
	return calls, evidence
}

// failedBeside counts the plain calls that failed in the same hours as calls, and with the same keys.
func (w *workload) failedBeside(calls []*call) float64 {
	type stint struct {
		key, offline string
		hour         week.Hour
	}
	stints := map[stint]bool{}
	for _, c := range calls {
		stints[stint{c.Key, c.offline, c.hour}] = true
	}
	return weigh(only(w.calls, func(c *call) bool { return failed(c) && !c.Stream && stints[stint{c.Key, c.offline, c.hour}] }))
}

// notStreamed allows for a log that has only totals.
func notStreamed(c *call) string {
	if c.Source == record.Import {
		return "show no sign of streaming"
	}
	return "are not streamed"
}

// bursts returns the calls of hours far busier than a working day could make them, if there are such on several days.
func (w *workload) bursts(calls []*call) (in []*call, evidence string) {
	// A working day fills a third of its hours, so the busiest fifth begins inside it.
	const busiest, factor, fewest, fewestKept, fewestDays = 5, 6, 30, 5, 3
	dayOf := func(c *call) int { return c.hour.Day() }
	hours := groups(calls, func(c *call) week.Hour { return c.hour })
	var usual float64
	if rank := (len(groups(calls, dayOf))*week.Hours - 1) / busiest; rank < len(hours) {
		usual = weigh(hours[rank])
	}
	for _, hour := range hours {
		// Calls that all have one round time are from a log that gives only dates.
		timed := !hour[0].At.Truncate(rollup.Width).Equal(hour[len(hour)-1].At)
		if timed && weigh(hour) >= max(fewest, factor*usual) && len(hour) >= fewestKept {
			in = append(in, hour...)
		}
	}
	recurs := len(groups(in, dayOf))
	if recurs < fewestDays {
		return nil, ""
	}
	hour := commonest(in, func(c *call) int { return c.hour.Slot().Hour() })
	whose := ""
	if key := in[0].Key; key != "" {
		whose = " of the key " + key
	}
	rest := "no such call"
	if usual > 0 {
		rest = counted(usual, "such call") + " or fewer"
	}
	return in, fmt.Sprintf("%s%s %s, and came in bursts on %d days, most often at %s (%s). Four hours in five have %s.",
		counted(weigh(in), "call"), whose, notStreamed(in[0]), recurs, story.Clock(hour), w.Zone, rest)
}

// atCheapest returns what calls would have cost in the cheapest hour of the day after each.
func (w *workload) atCheapest(calls []*call, price *catalog.Price) (usd float64) {
	factors := map[time.Time]float64{}
	for _, c := range calls {
		hour := c.At.Truncate(time.Hour)
		if _, known := factors[hour]; !known {
			factors[hour] = 1
			for later := time.Hour; later < day && price != nil && len(price.Bands) > 0 && !c.At.IsZero(); later += time.Hour {
				now, then := price.Cost(catalog.Bill{Usage: c.Usage, At: c.At}), price.Cost(catalog.Bill{Usage: c.Usage, At: c.At.Add(later)})
				if now.V > 0 {
					factors[hour] = min(factors[hour], then.V/now.V)
				}
			}
		}
		usd += c.weight * c.CostUSD.V * factors[hour]
	}
	return usd
}

func (w *workload) withNoCache(calls []*call) (usd float64) {
	for _, c := range calls {
		cold, factor := c.Usage, 1.0
		cold.CachedTokens.V = 0
		if paid := w.cost(c, c.Usage); paid.V > 0 {
			factor = w.cost(c, cold).V / paid.V
		} else if c.CachedTokens.V > 0 { // with no price, the worst: all its cost was input, and a tenth for what was cached
			factor = float64(c.InputTokens.V) / (float64(c.uncached().V) + float64(c.CachedTokens.V)/10)
		}
		usd += c.weight * c.CostUSD.V * factor
	}
	return usd
}

// isQuickerLater gives a the time that calls would have saved in their target's best hours, and says if that is worth while.
func (w *workload) isQuickerLater(a *Advice, calls []*call) bool {
	f := w.dailyRhythm(record.Total)
	if f == nil {
		return false
	}
	least, most := w.atTrough(calls, f, record.Total)
	before := samples(calls, record.Total).at(0.5)
	low, high := before-least.at(0.5), before-most.at(0.5)
	a.Saving = Saving{
		Measure: "median total time", Unit: MS, Before: before, Low: 0.75 * low, High: high, reach: weigh(calls),
		Assumptions: []string{canWait, "At most: each runs in the fastest hour.", "At least: a quarter less, as the planner spreads them over the hours around it."},
	}
	a.Evidence = append(a.Evidence, fmt.Sprintf("%s takes %s as long at %s as at %s.", nameOf(w.target),
		story.Times(f.PeakToTrough.V), story.Clock(f.PeakHour.V), story.Clock(f.TroughHour.V)))
	return low >= worthwhile*before && before > 0
}
