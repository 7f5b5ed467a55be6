// Package advise says what to change, from the calls that were made. Each adviser looks at one workload, works out
// what its change would have saved on those very calls, and keeps silent unless that is clear of chance and worth
// the trouble. docs/advise.md has the methods.
package advise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/store"
)

// Options are what Run needs beside the calls.
type Options struct {
	Config *config.Config // for its routes, prices and hops
	Zone   *time.Location
	// Asked is the filter as the user gave it. It chooses the calls to advise on. Those
	// to other targets, and probes and evals, are still read as evidence.
	Asked store.Filter
}

// An adviser has one kind of advice. To add a kind, write its function and list it here.
type adviser struct {
	kind  Kind
	topic string
	look  func(context.Context, *workload) finding
}

var advisers = []adviser{
	{DeadTarget, "A model that has stopped answering", adviseReplacement},
	{Backup, "A backup for the bad hours", adviseBackup},
	{Defer, "Work to defer or batch", adviseDeferring},
	{CachePrefix, "Prefixes to cache", adviseMarks},
	{StablePrefix, "Prefixes that keep breaking", adviseStablePrefix},
	{TrimContext, "Context to trim", adviseTrimming},
	{FirstHop, "A faster model for a first hop", adviseFirstHop},
	{Deadline, "A deadline for long thinking", adviseDeadline},
	{SLOLimits, "Limits of an SLO", adviseLimits},
	{HopCuts, "A hop that cuts calls", adviseHop},
	{EvalHours, "Evals that miss the peak", adviseEvals},
}

// A finding is advice, or else the reason for none, in words that follow the workload's name.
type finding struct {
	advice  *Advice
	why     string
	notable bool
}

func nothing(format string, args ...any) finding { return finding{why: fmt.Sprintf(format, args...)} }

func stuck(format string, args ...any) finding {
	return finding{why: fmt.Sprintf(format, args...), notable: true}
}

const (
	// fewestCalls is what a workload needs to be judged at all.
	fewestCalls = 100
	// worthwhile is the least share of a cost or a wait for which a change is advised.
	worthwhile = 0.1
	// A call that fails weighs as much as ten that take for ever.
	failureWeight = 10
	mostNotable   = 3
	dateForm      = "2 Jan 2006"
)

// Run reads the calls once.
func Run(ctx context.Context, calls *source.Set, o Options) (*Result, error) {
	h, err := recall(ctx, calls, o)
	if err != nil {
		return nil, err
	}
	r := &Result{
		Scope: calls.Scope, Zone: o.Zone.String(), Requests: figure.Whole(h.sums.calls), From: h.from, Until: h.until,
		Advice: []Advice{}, NoAdvice: []Silence{}, Notes: []string{},
	}
	judged := r.choose(h)
	for _, a := range advisers {
		if err := r.consult(ctx, a, judged); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(r.Advice, func(a, b Advice) int { return cmp.Compare(b.Impact, a.Impact) })
	r.describe(h, len(judged) > 0)
	return r, nil
}

// choose returns the workloads that are still in use and have enough calls, and notes the rest.
func (r *Result) choose(h *history) (judged []*workload) {
	var few, nameless, strays float64
	var gone []string
	for _, w := range h.workloads {
		switch {
		case w.name == "":
			n := weigh(only(w.calls, func(c *call) bool { return c.Route+c.RequestedModel+c.Model == "" }))
			nameless, strays = nameless+n, strays+weigh(w.calls)-n
		case len(w.calls) < fewestCalls:
			few += w.sums.calls
		case h.isOver(w.calls):
			gone = append(gone, w.title())
		default:
			judged = append(judged, w)
		}
	}
	if nameless >= fewestCalls {
		r.note("Left out: %s that name no model. In a log, name them with --rename =NAME, or give their column with --column model=NAME.", counted(nameless, "call"))
	}
	if strays >= 1 {
		r.note("Left out: %s to the models past the first 100 that fit no route. Choose one with --model.", counted(strays, "call"))
	}
	if few > 0 && r.Sampled {
		r.note("Left out: about %s to routes or models with fewer than %d each in the sample. Choose one with --route or --model.", counted(few, "call"), fewestCalls)
	} else if few > 0 && len(judged) > 0 {
		r.note("Left out: %s to routes or models with fewer than %d each.", counted(few, "call"), fewestCalls)
	}
	if gone != nil {
		r.note("Left out, as they had no call in the week up to %s: %s. Use --until to look at an earlier time.",
			h.until.In(h.Zone).Format(dateForm), story.Few(gone, mostNotable, "and"))
	}
	if len(judged) > 0 && h.sums.usd == 0 {
		r.note("No call has a cost or a known price, so nothing is saved in dollars. Give prices under `models` in the config.")
	}
	return judged
}

// consult asks an adviser about each workload. Of its silences it keeps the notable ones, or else the busiest's.
func (r *Result) consult(ctx context.Context, a adviser, workloads []*workload) error {
	var notable, usual []Silence
	advised := false
	for _, w := range workloads {
		if w.isDead() && a.kind != DeadTarget {
			continue
		}
		f := a.look(ctx, w)
		if err := ctx.Err(); err != nil {
			return err
		}
		if f.advice != nil && !w.complete(f.advice) {
			f = nothing("would save too little to measure")
		}
		switch silence := (Silence{a.kind, a.topic, w.title() + " " + f.why + ".", f.notable}); {
		case f.advice != nil:
			f.advice.Kind, advised = a.kind, true
			r.Advice = append(r.Advice, *f.advice)
		case f.notable:
			notable = append(notable, silence)
		default:
			usual = append(usual, silence)
		}
	}
	if r.NoAdvice = append(r.NoAdvice, notable[:min(len(notable), mostNotable)]...); !advised && notable == nil && usual != nil {
		r.NoAdvice = append(r.NoAdvice, usual[0])
	}
	return nil
}

// complete words the savings of a, ranks it by their middles, and reports whether it saves anything.
func (w *workload) complete(a *Advice) bool {
	var savings []Saving
	for _, s := range a.Savings() {
		if s.settle(); s.High > 0 {
			savings, a.Impact = append(savings, s), a.Impact+w.history.sums.impact(&s)
		}
	}
	if savings == nil {
		return false
	}
	a.Subject, a.Simulated, a.Saving, a.Also, a.Impact = w.name, w.simulated, savings[0], savings[1:], figure.Round(a.Impact, 6)
	return true
}

// impact returns the share of all that a saving is.
func (all sums) impact(s *Saving) float64 {
	middle := (s.Low + s.High) / 2
	switch {
	case s.paper || middle == 0:
		return 0
	case s.Unit == USD:
		return middle / max(all.usd, s.Before)
	case s.Unit == Tokens:
		return middle / all.tokens
	case s.Unit == MS:
		return middle / s.Before * s.reach / all.calls
	}
	return failureWeight * middle / all.calls
}

func (r *Result) describe(h *history, judged bool) {
	calls := story.Plural(r.Requests, "call")
	if !r.From.IsZero() && r.Until.Sub(r.From) >= 2*day {
		calls += " over " + story.Plural(h.clock.HourAt(r.Until).Day()-h.clock.HourAt(r.From).Day()+1, "day")
	}
	switch {
	case r.Requests == 0:
		r.Headline = "There are no calls to advise on."
	case !judged && len(r.Notes) > 0:
		r.Headline = "None of these " + calls + " can be advised on."
	case !judged:
		r.Headline = fmt.Sprintf("It is too early to advise on %s: that takes %d to one route or model.", calls, fewestCalls)
	case len(r.Advice) == 0:
		r.Headline = "These " + calls + " support no change."
	default:
		r.Headline = fmt.Sprintf("These %s support %s.", calls, story.Plural(int64(len(r.Advice)), "change"))
	}
	subjects := map[string]bool{}
	for _, a := range r.Advice {
		if subjects[a.Subject] {
			r.note("Each saving is for that change alone. Two changes to the same calls save less than their sum.")
			break
		}
		subjects[a.Subject] = true
	}
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
