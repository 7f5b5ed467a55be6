package slo

import (
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

// Limits is a set of the ways in which a request can be bad.
type Limits uint8

// The limits. A request that failed is not held to the others as well.
const (
	Failed Limits = 1 << iota
	FirstAnswer
	MaxGap
	Total
)

// A Verdict is how one request did against an SLO.
type Verdict struct {
	// Judged is false for a request that says nothing of the service.
	Judged bool
	Missed Limits
	// Unmeasured are the limits that the record has no figure for. They count as met.
	Unmeasured Limits
}

// Good returns the verdict as a record keeps it.
func (v Verdict) Good() record.Opt[bool] {
	return record.Opt[bool]{V: v.Judged && v.Missed == 0, Valid: v.Judged}
}

// Judge returns which limits of s a request missed, as its user felt it: the wait
// before the call counts. A time that is exactly at its limit meets it.
func Judge(s *config.SLO, r *record.Record) Verdict {
	switch ending(r) {
	case failed:
		return Verdict{Judged: true, Missed: Failed}
	case mistaken:
		return Verdict{}
	case left:
		// Its times are the least that they would have been, so only a miss is known.
		missed := measure(s, r).Missed
		return Verdict{Judged: missed != 0, Missed: missed}
	default:
		return measure(s, r)
	}
}

// An end is an outcome, by whose it is.
type end int

const (
	answered end = iota
	failed
	mistaken // the client's own error
	left     // or was called off
)

func ending(r *record.Record) end {
	switch o := r.Outcome; {
	case o == record.OK, o == "":
		return answered
	case o.Abandoned():
		return left
	case o == record.ClientError:
		return mistaken
	// One that met a full queue was in order, and so was one whose deadline could not be met.
	case o == record.Rejected && !r.QueueMS.Valid && r.Punctuality() != record.Refused:
		return mistaken
	}
	return failed
}

func measure(s *config.SLO, r *record.Record) Verdict {
	v := Verdict{Judged: true}
	// hold takes whether ms and limit are exact. If not, ms is an upper bound or
	// limit a lower one, so that only meeting it is certain.
	hold := func(l Limits, ms record.Opt[float64], limit float64, exact bool) {
		const rounding = 1e-6 // of a sum of decimals; records keep microseconds
		switch {
		case limit == 0, ms.Valid && ms.V <= limit+rounding:
		case ms.Valid && exact:
			v.Missed |= l
		default:
			v.Unmeasured |= l
		}
	}
	wait, from := firstAnswer(r)
	hold(FirstAnswer, wait, s.FirstAnswer.For(r.Cache).MS(), from != fromNothing)
	if r.MaxGapMS.Valid && !r.Assembled() || r.Source == record.Import && streamed(r) { // else it came in one piece
		hold(MaxGap, r.MaxGapMS, s.MaxGap.MS(), true)
	}
	// A client that left is held to the tokens that it got.
	knownLength := r.OutputTokens.Valid || s.Total.PerToken == 0 || r.Outcome.Abandoned()
	hold(Total, felt(r, r.TotalMS), s.Total.MS(r.OutputTokens.V), knownLength)
	return v
}

// An origin is the field that a request's first answer was taken from.
type origin int

const (
	fromFirstAnswer origin = iota
	fromFirstToken         // other tools' logs seldom tell the two apart
	fromTotal              // the user saw no answer before the end
	fromNothing            // the total, if there is one, is only an upper bound
	origins
)

// firstAnswer returns how long the user waited for the answer to begin.
func firstAnswer(r *record.Record) (record.Opt[float64], origin) {
	imported := r.Source == record.Import
	switch {
	case r.FirstAnswerMS.Valid && !r.Assembled():
		return felt(r, r.FirstAnswerMS), fromFirstAnswer
	case imported && r.FirstTokenMS.Valid:
		return felt(r, r.FirstTokenMS), fromFirstToken
	case imported && r.Stream, !r.TotalMS.Valid:
		return felt(r, r.TotalMS), fromNothing
	}
	return felt(r, r.TotalMS), fromTotal
}

func streamed(r *record.Record) bool {
	return r.Stream || r.FirstTokenMS.Valid || r.FirstAnswerMS.Valid
}

func felt(r *record.Record, ms record.Opt[float64]) record.Opt[float64] {
	if ms.Valid && r.BeforeMS.Valid {
		ms.V += r.BeforeMS.V
	}
	return ms
}
