package record

// A Source says who made a call, so that tests never pass for real traffic.
type Source string

// The sources.
const (
	Live   Source = "live"
	Probe  Source = "probe"
	Job    Source = "job"
	Eval   Source = "eval"
	Load   Source = "load"
	Warmup Source = "warmup"
	Import Source = "import"
)

// Sources lists every source.
var Sources = []Source{Live, Probe, Job, Eval, Load, Warmup, Import}

// IsTraffic reports whether users made the call, through Hourgate or before it.
func (s Source) IsTraffic() bool { return s == Live || s == Import }

// A Dialect is one of the HTTP APIs that providers speak.
type Dialect string

// The dialects that code outside their own packages knows by name. Package wire/dialects
// lists all. OpenAI's embeddings belong to Chat.
const (
	Chat      Dialect = "chat"
	Responses Dialect = "responses"
	Messages  Dialect = "messages"
	Gemini    Dialect = "gemini"
)

// An Operation is the kind of work that a call asks of a model.
type Operation string

// The operations. Generate has the name that OpenTelemetry gives it.
const (
	Generate Operation = "chat"
	Embed    Operation = "embeddings"
	Compact  Operation = "compact"
)

// Operations lists every operation.
var Operations = []Operation{Generate, Embed, Compact}

// An Outcome says how a call or an attempt ended.
type Outcome string

// The outcomes.
const (
	OK            Outcome = "ok" // a model's refusal too
	ClientError   Outcome = "client_error"
	ClientGone    Outcome = "client_gone"
	RateLimited   Outcome = "rate_limited"
	Overloaded    Outcome = "overloaded"
	UpstreamError Outcome = "upstream_error"
	Truncated     Outcome = "truncated" // ended with no finish
	Timeout       Outcome = "timeout"
	Deadline      Outcome = "deadline"
	NoAnswer      Outcome = "no_answer" // the whole output cap went on thinking
	Rejected      Outcome = "rejected"  // by Hourgate
	Cancelled     Outcome = "cancelled"
)

// Outcomes lists every outcome.
var Outcomes = []Outcome{
	OK, ClientError, ClientGone, RateLimited, Overloaded, UpstreamError,
	Truncated, Timeout, Deadline, NoAnswer, Rejected, Cancelled,
}

// Abandoned reports whether the call was called off, or its client left.
func (o Outcome) Abandoned() bool { return o == Cancelled || o == ClientGone }

// TimedOut reports whether a timeout or a deadline passed.
func (o Outcome) TimedOut() bool { return o == Timeout || o == Deadline }

// Thinking says whether a model thought before it answered, and how visibly.
type Thinking string

// The forms of thinking.
const (
	NoThinking     Thinking = "none"
	ShownThinking  Thinking = "shown"
	HiddenThinking Thinking = "hidden"
)

// Occurred reports whether the model is known to have thought.
func (t Thinking) Occurred() bool { return t == ShownThinking || t == HiddenThinking }

// A Cache is the state of the provider's prompt cache for one call.
type Cache string

// The cache states.
const (
	Warm Cache = "warm"
	Cold Cache = "cold"
)

// An AttemptKind says why an attempt was made.
type AttemptKind string

// The kinds of attempt.
const (
	First   AttemptKind = "first"
	Retry   AttemptKind = "retry"
	Hedge   AttemptKind = "hedge"
	Degrade AttemptKind = "degrade"
)

// A Choice says why a call went to the target that it did.
type Choice string

// The choices.
const (
	Only      Choice = "only"      // there was no other
	Preferred Choice = "preferred" // it is first in the route, and well
	Stayed    Choice = "stayed"    // the conversation was already there
	Faster    Choice = "faster"    // a target before it was slow, or failing
	Trickle   Choice = "trickle"   // to keep it known
	Fallback  Choice = "fallback"  // every target breaks the SLO
	Skipped   Choice = "skipped"   // the first choice could not be tried
	Failover  Choice = "failover"  // an earlier attempt failed
	Hedged    Choice = "hedged"    // a second attempt answered first
	Degraded  Choice = "degraded"  // the route's quicker model was the one that could answer in time
	Planned   Choice = "planned"   // a job's plan named it
)

// Choices lists every choice.
var Choices = []Choice{Only, Preferred, Stayed, Faster, Trickle, Fallback, Skipped, Failover, Hedged, Degraded, Planned}

// A Lane is the way by which a job reaches its provider.
type Lane string

// The lanes.
const (
	Now     Lane = "now"
	OffPeak Lane = "off_peak" // at a better hour, or in a slower tier
	Batch   Lane = "batch"
)

// Lanes lists every lane, the quickest first.
var Lanes = []Lane{Now, OffPeak, Batch}
