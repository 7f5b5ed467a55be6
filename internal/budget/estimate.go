package budget

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// MaxTokens is the longest thinking or answer that a [Question] may have or be given.
const MaxTokens = 10_000_000

// A Question asks how long some thinking takes or, if it has a Deadline, how much fits.
type Question struct {
	Thinking int64
	Deadline time.Duration

	// The terms that are given, in place of history's or the assumed ones.
	Rate    record.Opt[float64]
	Prefill record.Opt[time.Duration]
	Answer  record.Opt[int64]

	History   *History // nil if none was asked for
	Hour      record.Opt[int]
	Knobs     catalog.Thinking
	MinEffort config.Effort
}

// An Estimate answers a Question. Its own Sum is that of a usual call.
type Estimate struct {
	Sum
	// Cautious is that of the slowest call in 100. It is nil if no term is known to vary.
	Cautious   *Sum                `json:"cautious"`
	DeadlineMS record.Opt[float64] `json:"deadline_ms"`

	Rate    Term `json:"rate"`
	Prefill Term `json:"prefill_ms"`
	Answer  Term `json:"answer_tokens"`

	Target record.Opt[string] `json:"target"`
	Hour   record.Opt[int]    `json:"hour"`
	Calls  int                `json:"calls"`

	Levels []Level `json:"levels"`
	// Effort is the highest level of effort that fits.
	Effort record.Opt[string] `json:"effort"`
	// Budget is the hard limit that fits, on a model that takes one; 0 turns thinking off.
	Budget record.Opt[int64] `json:"thinking_budget"`
	Advice string            `json:"advice"`
}

// A Sum is the course of one call.
type Sum struct {
	Thinking      int64   `json:"thinking_tokens"`
	FirstAnswerMS float64 `json:"first_answer_ms"`
	TotalMS       float64 `json:"total_ms"`
	// BlankMS is the wait for the first sign of life, if thinking is hidden and if it is streamed.
	BlankMS struct {
		Hidden   float64 `json:"hidden"`
		Streamed float64 `json:"streamed"`
	} `json:"blank_ms"`
	Fits bool `json:"fits"`
}

// A Term is one of the sum's, and where it is from.
type Term struct {
	Usual float64 `json:"usual"`
	// Cautious is the slowest in 100, of this term alone.
	Cautious float64 `json:"cautious"`
	Basis    Basis   `json:"basis"`
	Calls    int     `json:"calls"`
}

// A Basis says where a figure is from.
type Basis string

// The bases.
const (
	Given    Basis = "given"
	Guessed  Basis = "assumed"
	Learned  Basis = "learned"
	Nominal  Basis = "nominal"  // the budget that usually stands for an effort
	Inferred Basis = "inferred" // less than that, because of another effort's history
	Exact    Basis = "exact"    // a limit that the model keeps to
)

// Estimate answers q. It keeps back no [Overhead]. It fails if the rate was to come
// from a history that is too short.
func (q *Question) Estimate() (*Estimate, error) {
	e, o := &Estimate{Hour: q.Hour}, Certain(Assumed)
	if h := q.History; h != nil {
		o, e.Calls = h.outlook(q.Knobs.DefaultEffort), len(h.attempts)
		e.Target = record.Opt[string]{V: nameOf(h.Target), Valid: nameOf(h.Target) != ""}
		if o.Rate.Samples == 0 && !q.Rate.Valid {
			return nil, e.tooLittle()
		}
	}
	e.Rate = settle(&o.Rate, q.Rate.Valid, q.Rate.V, 1, -Cautious)
	e.Prefill = settle(&o.Prefill, q.Prefill.Valid, q.Prefill.V.Seconds(), 1000, Cautious)
	e.Answer = settle(&o.Answer, q.Answer.Valid, float64(q.Answer.V), 1, Cautious)

	if q.Deadline > 0 {
		e.DeadlineMS = record.Millis(q.Deadline)
	}
	e.Sum = q.solve(&o, 0)
	if o.Rate.Samples+o.Prefill.Samples+o.Answer.Samples > 0 {
		e.Cautious = new(q.solve(&o, Cautious))
	}
	q.chooseLevel(e, &o)
	return e, nil
}

// Of names the history that e rests on, such as "local/qwen from 14:00 to 15:00".
func (e *Estimate) Of() string {
	name := cmp.Or(e.Target.V, "the target")
	if e.Hour.Valid {
		name += fmt.Sprintf(" from %s to %s", story.Clock(e.Hour.V), story.Clock((e.Hour.V+1)%24))
	}
	return name
}

func (e *Estimate) tooLittle() error {
	if e.Calls < enough {
		return fmt.Errorf("too little history of %s: found %s, and a rate needs %d", e.Of(), story.Plural(e.Calls, "finished call"), enough)
	}
	return fmt.Errorf("too little history of %s: of %s calls, fewer than %d have a count of output tokens large enough to show a rate",
		e.Of(), story.Count(e.Calls), enough)
}

// settle puts a given value in a term's place, and describes the term in a unit.
func settle(s *Spread, given bool, value, unit, z float64) Term {
	basis := Guessed
	if given {
		*s, basis = Spread{Median: value}, Given
	} else if s.Samples > 0 {
		basis = Learned
	}
	return Term{figure.Round(unit*s.Median, 3), figure.Round(unit*s.At(z), 3), basis, s.Samples}
}

// solve answers q for a call z standard deviations on the slow side.
func (q *Question) solve(o *Outlook, z float64) Sum {
	if q.Deadline == 0 {
		return sumOf(o, Tokens(q.Thinking), z, o.Total(Tokens(q.Thinking), z))
	}
	return sumOf(o, Tokens(min(max(o.Buys(q.Deadline, z), 0), MaxTokens)), z, q.Deadline)
}

func sumOf(o *Outlook, thinking Spread, z float64, within time.Duration) Sum {
	total := o.Total(thinking, z)
	s := Sum{
		Thinking: figure.Whole(thinking.At(z)), Fits: total <= within,
		FirstAnswerMS: record.Millis(o.FirstAnswer(thinking, z)).V, TotalMS: record.Millis(total).V,
	}
	s.BlankMS.Hidden, s.BlankMS.Streamed = s.FirstAnswerMS, record.Millis(o.FirstAnswer(Spread{}, z)).V
	return s
}
