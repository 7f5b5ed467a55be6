// Package story explains one record in plain words and as a timeline, for
// whatever draws it: a page or a terminal.
//
// A story quotes what clients and providers wrote (names, tags, errors) as it
// is. Escaping that for its medium is the caller's job.
package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
)

// A Story is a record, told.
type Story struct {
	Headline  string   // one sentence, such as "Began to answer after 1.90 s, and finished in 4.20 s."
	Fault     Fault    // whose fault the outcome is
	Sentences []string // what happened and why, in order
	Phases    []Phase  // see [Phases]
	Attempts  []Attempt
	Sections  []Section // the record's figures and names, grouped
}

// An Attempt is one try at one target, told.
type Attempt struct {
	Title   string // such as "Retry"
	Target  string
	Outcome record.Outcome
	Served  bool    // its result is the one that the client met
	Summary string  // such as "Overloaded (HTTP 529) after 310 ms"
	Detail  string  // its limit on thinking, and its share of the cost
	Error   string  // in the provider's words, or Hourgate's
	Phases  []Phase // on the request's clock
}

// Of tells the story of r.
func Of(r *record.Record) Story {
	s := Story{
		Headline:  Headline(r),
		Fault:     Blame(r.Outcome),
		Sentences: sentences(r),
		Phases:    Phases(r),
		Sections:  sections(r),
	}
	served := serving(r)
	for i := range r.Attempts {
		a := &r.Attempts[i]
		s.Attempts = append(s.Attempts, Attempt{
			Title:   cmp.Or(attemptTitles[a.Kind], string(a.Kind), "Attempt"),
			Target:  a.Target(),
			Outcome: a.Outcome,
			Served:  i == served,
			Summary: ended(attemptOutcome(a.Outcome), &a.Result),
			Detail:  attemptDetail(a, len(r.Attempts) == 1),
			Error:   a.Error,
			Phases:  attemptPhases(a),
		})
	}
	return s
}

var attemptTitles = map[record.AttemptKind]string{
	record.First: "First attempt", record.Retry: "Retry", record.Hedge: "Hedge", record.Degrade: "Degraded attempt",
}

// Headline tells r in one sentence.
func Headline(r *record.Record) string {
	switch ofDeadline := deadlineHeadline(r); {
	case ofDeadline != "":
		return ofDeadline
	case r.Outcome != record.OK:
		return ended(Outcome(r.Outcome), &r.Result) + "."
	case !r.TotalMS.Valid && r.Lane == record.Batch:
		return "Answered in a batch, which gives no time for each call."
	case !r.TotalMS.Valid:
		return "Succeeded; its total time was " + NotMeasured + "."
	case r.FirstAnswerMS.Valid:
		return fmt.Sprintf("Began to answer after %s, and finished in %s.", Duration(r.FirstAnswerMS.V), Duration(r.TotalMS.V))
	}
	return "Finished in " + Duration(r.TotalMS.V) + "."
}

func ended(text string, r *record.Result) string {
	if r.Status.V >= 300 {
		text += fmt.Sprintf(" (HTTP %d)", r.Status.V)
	}
	if r.TotalMS.Valid {
		text += " after " + Duration(r.TotalMS.V)
	}
	return text
}

// A telling is the sentences of one record, so far.
type telling struct{ Prose }

func sentences(r *record.Record) []string {
	var p telling
	p.SayIf(r.Simulated, "The provider was simulated, so these figures describe no real model.")
	p.SayIf(meaning(r) != "", "%s", meaning(r))
	p.SayIf(r.Error != "", "The error was: %s", r.Error)
	p.SayIf(r.Lane != "", "It was made for job %s, in the lane %s.", r.Job, r.Lane)
	p.SayIf(r.Repeats.V > 0, "It is a repeat: %s for that job had been cut off, and may have been billed.", Plural(r.Repeats.V, "earlier call"))
	p.SayIf(r.BeforeMS.V > 0, "The user had already waited %s before the call.", Duration(r.BeforeMS.V))
	p.SayIf(r.QueueMS.V >= noticeableMS && r.Punctuality() != record.Shed, "It queued for %s, until the provider had a free slot.", Duration(r.QueueMS.V))
	p.SayIf(len(r.Attempts) > 1, "It took %d attempts.", len(r.Attempts))
	p.deadline(r)
	p.timing(r)
	p.clock(r)
	p.SayIf(r.Cache != "" && r.CachedTokens.Valid && r.InputTokens.Valid,
		"The prompt cache was %s: %s of %s came from it.", r.Cache, Count(r.CachedTokens.V), Plural(r.InputTokens.V, "input token"))
	p.cost(r)
	p.SayIf(r.Good.Valid && r.Good.V, "It met every limit of its SLO.")
	p.SayIf(r.Good.Valid && !r.Good.V, "It did not meet its SLO.")
	p.SayIf(len(r.Edits) > 0, "Hourgate edited the request: %s.", editWords(r.Edits))
	p.reason(r)
	return p.Prose
}

// editWords lists a record's edits. The commonest is a bare "model", which says too little in a sentence.
func editWords(edits []string) string {
	words := slices.Clone(edits)
	if i := slices.Index(words, "model"); i >= 0 {
		words[i] = "the model's name"
	}
	return strings.Join(words, "; ")
}

func (p *telling) timing(r *record.Record) {
	ok, timed := r.Outcome == record.OK, r.FirstTokenMS.Valid || r.FirstAnswerMS.Valid
	switch {
	case ok && r.Operation == record.Embed:
		p.Say("Embeddings arrive whole, so there is no first token or first answer to time.")
	case ok && !timed && !r.Stream:
		p.Say("The reply was not streamed, so there is no first token or first answer to time.")
	case r.FirstTokenMS.Valid && r.FirstTokenMS != r.FirstAnswerMS:
		p.Say("The first token came after %s.", Duration(r.FirstTokenMS.V))
	}
	var tokens string
	if r.ThinkingTokens.V > 0 {
		tokens = " (" + Plural(r.ThinkingTokens.V, "token") + ")"
	}
	thought := r.FirstAnswerMS.V - r.FirstTokenMS.V
	p.SayIf(r.Thinking == record.HiddenThinking, "The model thought out of sight%s; that time lies inside the first wait.", tokens)
	p.SayIf(r.Thinking == record.ShownThinking && r.FirstTokenMS.Valid && thought > 0,
		"The model showed its thinking for %s%s before it answered.", Duration(thought), tokens)
	p.SayIf(r.TokensPerS.Valid && r.MaxGapMS.Valid,
		"It streamed at %s, and its longest pause was %s.", Rate(r.TokensPerS.V), Duration(r.MaxGapMS.V))
}

func (p *telling) cost(r *record.Record) {
	switch {
	case r.CostUSD.Valid && (r.TokensEstimated || slices.ContainsFunc(r.Attempts, func(a record.Attempt) bool { return a.TokensEstimated })):
		p.Say("It cost about %s: the provider did not report all of its usage, so tokens are estimated.", Cost(r.CostUSD))
	case r.CostUSD.Valid:
		p.SayIf(r.CostUSD.V > 0, "It cost %s.", Cost(r.CostUSD))
	case counted(&r.Usage):
		p.Say("Its price is unknown, which is not the same as free.")
	}
}

func counted(u *record.Usage) bool { return u.InputTokens.Valid || u.OutputTokens.Valid }
