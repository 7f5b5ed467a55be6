package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

var labels = map[Name]string{
	ThinkingLength: "the length of thinking",
	AnswerLength:   "the length of answers",
	PromptSize:     "the size of prompts",
	Cache:          "the prompt cache",
	ProviderWait:   "the provider's wait",
	ProviderSpeed:  "the provider's speed",
	TargetMix:      "the mix of targets",
	Retries:        "earlier attempts",
	Gateway:        "time in the gateway",
	Unexplained:    "unexplained",
}

// Label names the cause within a sentence, such as "the length of thinking".
func (n Name) Label() string { return labels[n] }

// evidence is a figure that moved.
type evidence struct {
	subject string
	values  [2]float64
	format  func(float64) string
	unit    string // follows the figure
	each    string // follows that, in a mean
	where   string
}

func (e evidence) overTime() string {
	from, to, verb := e.format(e.values[before]), e.format(e.values[after]), "grew"
	if from == to {
		return fmt.Sprintf("%s stayed at %s%s%s%s.", e.subject, to, e.unit, e.each, e.where)
	} else if e.values[after] < e.values[before] {
		verb = "fell"
	}
	return fmt.Sprintf("%s %s from %s to %s%s%s%s.", e.subject, verb, from, to, e.unit, e.each, e.where)
}

func (e evidence) ofOneCall() string {
	return fmt.Sprintf("%s came to %s%s, against %s in a typical call.", e.subject, e.format(e.values[after]), e.unit, e.format(e.values[before]))
}

func count(v float64) string { return story.Count(figure.Whole(v)) }

func duration(ms float64) string { return story.Duration(figure.Round(ms, 3)) }

func tokens(subject string, values [2]float64) evidence {
	return evidence{subject: subject, values: values, format: count, unit: " tokens", each: " a call"}
}

func times(subject string, values [2]float64) evidence {
	return evidence{subject: subject, values: values, format: duration, each: " a call"}
}

const (
	notInMetric = "It has no part in this metric."
	notInData   = "The data does not tell it in both periods."
)

func (s *split) evidence(name Name, say func(evidence) string) string {
	flowing := s.metric == record.TokensPerS || s.metric == record.MaxGap
	switch {
	case name == Unexplained:
		return cmp.Or(s.unexplained().text, "Nothing is left over.")
	case name == TargetMix:
		return s.mixEvidence()
	case flowing && name != ProviderSpeed && (name != AnswerLength || s.metric != record.MaxGap):
		return notInMetric
	case name == Retries:
		e := times("Time lost to earlier attempts", s.calls.means(retriesOf))
		if share := s.calls.means(func(c *call) float64 { return oneIf(c.retries > 0) }); share[before]+share[after] > 0 {
			e.where = fmt.Sprintf("; the share of calls with one went from %s to %s", story.Percent(share[before]), story.Percent(share[after]))
		}
		return say(e)
	case name == Gateway:
		return say(times("Time queued in the gateway or held up by the client", s.calls.means(gatewayOf)))
	}
	f := factor(slices.Index(causeOf[:], name))
	t := s.mostMoved(f)
	if t == nil {
		return "The data cannot tell it apart from other causes."
	}
	e, instead := t.evidence(f)
	if instead != "" {
		return instead
	}
	if len(s.targets) > 1 {
		e.where = " at " + t.label()
	}
	return say(e)
}

func (t *target) label() string { return cmp.Or(t.name, "an unnamed target") }

// mostMoved returns the target that gave most to a factor's cause, if any could.
func (s *split) mostMoved(f factor) (most *target) {
	direction := math.Copysign(1, s.ms[causeOf[f]])
	for _, t := range s.targets {
		if (t.model != nil || f == mixFactor) && !t.doubt(f).fatal && (most == nil || direction*t.parts[f] > direction*most.parts[f]) {
			most = t
		}
	}
	return most
}

// evidence returns the figure behind a factor, or else a sentence on why there is none.
func (t *target) evidence(f factor) (e evidence, instead string) {
	m := t.model
	of := func(term func(terms) float64) [2]float64 {
		return [2]float64{term(m.terms[before]), term(m.terms[after])}
	}
	switch f {
	case thinkingFactor:
		e = tokens("Thinking", of(func(t terms) float64 { return t.thinking }))
		if m.timed {
			e = times("Thinking", of(func(t terms) float64 { return m.thinkingCost * t.thinking * t.pace }))
		}
		if e.values == [2]float64{} {
			instead = "No thinking was seen in this metric."
		}
	case answerFactor:
		e = tokens("The answer", of(func(t terms) float64 { return t.answer }))
		switch {
		case m.metric == record.FirstToken || m.metric == record.FirstAnswer:
			instead = notInMetric
		case m.timed:
			e = times("The answer", of(func(t terms) float64 { return t.answer * t.pace }))
		case !m.hasOutput:
			instead = notInData
		case m.metric == record.MaxGap:
			e = tokens("The stream", t.calls.means((*call).streamed))
		}
	case promptFactor:
		e = tokens("The prompt", of(func(t terms) float64 { return t.input }))
		if !m.hasInput {
			instead = notInData
		}
	case cacheFactor:
		e = evidence{subject: "The share of calls with a warm cache", format: story.Percent, values: of(func(t terms) float64 { return t.hit })}
		if !m.hasCache {
			instead = notInData
		} else if cached := of(func(t terms) float64 { return t.hit * t.depth / t.input }); m.hasInput && cached != e.values {
			e.subject, e.values = "The share of input read from the cache", cached
		}
	case waitFactor:
		prefill := max(m.prefill(m.terms[before]), m.prefill(m.terms[after]))
		e = times("The wait for the same prompt", of(func(t terms) float64 { return t.wait + prefill }))
	case speedFactor:
		return t.speedEvidence()
	}
	return e, instead
}

func (t *target) speedEvidence() (e evidence, instead string) {
	pace := [2]float64{t.model.terms[before].pace, t.model.terms[after].pace}
	switch t.model.metric {
	case record.MaxGap:
		return times("The longest gap", t.mean), ""
	case record.TokensPerS:
		pace = t.mean
	}
	if min(pace[before], pace[after]) < 1e-6 {
		return e, notInData
	}
	decimals := 0
	if max(pace[before], pace[after]) > 50 { // under 20 tokens a second
		decimals = 1
	}
	perSecond := func(v float64) string { return fmt.Sprintf("%.*f", decimals, v) }
	return evidence{subject: "Speed", values: [2]float64{1000 / pace[before], 1000 / pace[after]}, format: perSecond, unit: " tokens/s"}, ""
}

func (s *split) mixEvidence() string {
	if len(s.targets) == 1 {
		return "Every call went to the same target."
	}
	t := s.mostMoved(mixFactor)
	e := evidence{subject: "The share of calls served by " + t.label(), values: t.share, format: story.Percent}
	p := int(oneIf(t.share[after] >= t.share[before])) // the period in which it served more
	others := (s.calls[p].mean((*call).own) - t.share[p]*t.mean[p]) / (1 - t.share[p])
	if t.share[p] > 1-1e-9 {
		others = (s.calls[1-p].mean((*call).own) - t.share[1-p]*orElse(t.mean[1-p], 0)) / (1 - t.share[1-p])
	}
	e.where = fmt.Sprintf("; it takes %s, and the others %s", duration(t.mean[p]), duration(others))
	return e.overTime()
}
