package telemetry

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

// A parent is a record's traceparent, which the engine has checked:
// 00-TRACE-SPAN-FLAGS, in 2, 32, 16 and 2 hex digits.
type parent string

func (p parent) given() bool { return len(p) == 55 }

func (p parent) sampled() bool { return p.flags()&1 != 0 }

func (p parent) flags() uint32 {
	flags, _ := strconv.ParseUint(string(p[53:]), 16, 8)
	return uint32(flags)
}

func (p parent) ids() (trace, span []byte) {
	trace, _ = hex.DecodeString(string(p[3:35]))
	span, _ = hex.DecodeString(string(p[36:52]))
	return trace, span
}

// OTLP keeps these beside the W3C's flags.
const (
	flagSampled  = 1
	localParent  = uint32(tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK)
	remoteParent = localParent | uint32(tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK)
)

// appendSpans appends a span for r, and one under it for each attempt.
func appendSpans(spans []*tracepb.Span, r *record.Record, providers map[string]*config.Provider) []*tracepb.Span {
	request := requestSpan(r)
	spans = append(spans, request)
	for i := range r.Attempts {
		a := &r.Attempts[i]
		s := attemptSpan(r, a, providers[a.Provider])
		s.TraceId, s.ParentSpanId, s.SpanId = request.TraceId, request.SpanId, spanID(r, 1+i)
		s.Flags = request.Flags&^remoteParent | localParent
		spans = append(spans, s)
	}
	return spans
}

// spanID is a function of the record, whose own id is random.
func spanID(r *record.Record, index int) []byte {
	sum := sha256.Sum256(fmt.Append(nil, r.ID, "/", index))
	return sum[:8]
}

// requestSpan has no gen_ai attribute, or tools would count each call twice.
func requestSpan(r *record.Record) *tracepb.Span {
	s := timedSpan("hourgate "+string(r.Operation), r.At, &r.Timing)
	s.SpanId, s.Kind = spanID(r, 0), tracepb.Span_SPAN_KIND_SERVER
	if r.Source != record.Live {
		s.Kind = tracepb.Span_SPAN_KIND_INTERNAL // no client sent it
	}
	if p := parent(r.Traceparent); p.given() {
		s.TraceId, s.ParentSpanId = p.ids()
		s.Flags = p.flags() | remoteParent
	} else {
		id, _ := uuid.Parse(r.ID) // so that Hourgate-Request-Id finds the trace
		s.TraceId, s.Flags = id[:], flagSampled|localParent
	}

	attrs := commonAttributes(r, &r.Result)
	attrs.text("hourgate.request_id", r.ID)
	attrs.text("hourgate.route", r.Route)
	attrs.text("hourgate.requested_model", r.RequestedModel)
	attrs.text("hourgate.target", r.Target())
	attrs.text("hourgate.reason", r.Reason)
	attrs.text("hourgate.key", r.Key)
	attrs.text("hourgate.probe", r.Probe)
	attrs.text("hourgate.job_id", r.Job)
	attrs.text("hourgate.job_lane", string(r.Lane))
	attrs.number("hourgate.queue_ms", r.QueueMS)
	attrs.number("hourgate.before_ms", r.BeforeMS)
	attrs.number("hourgate.deadline_ms", r.DeadlineMS)
	attrs.text("hourgate.deadline", string(r.Punctuality()))
	attrs.boolean("hourgate.good", r.Good)
	for _, name := range slices.Sorted(maps.Keys(r.Tags)) {
		attrs.text("hourgate.tag."+name, r.Tags[name])
	}
	// As with HTTP, a client's own mistake is no error of the server.
	if failed(r.Outcome) && r.Outcome != record.ClientError && (r.Outcome != record.Rejected || r.Punctuality() != "") {
		markFailed(s, &attrs, r.Outcome)
	}
	s.Attributes = attrs
	return s
}

// attemptSpan follows the conventions for a client of a model, in
// open-telemetry/semantic-conventions-genai. P is nil if it is not known.
func attemptSpan(r *record.Record, a *record.Attempt, p *config.Provider) *tracepb.Span {
	operation := string(r.Operation)
	if r.Operation == record.Generate && a.Dialect == record.Gemini {
		operation = "generate_content"
	}
	s := timedSpan(operation+" "+a.Model, r.At.Add(millis(a.StartMS)), &a.Timing)
	s.Kind = tracepb.Span_SPAN_KIND_CLIENT

	attrs := commonAttributes(r, &a.Result)
	attrs.text("gen_ai.operation.name", operation)
	addProvider(&attrs, a, p)
	attrs.text("gen_ai.conversation.id", r.Session)
	attrs.text("gen_ai.request.model", a.Model)
	attrs.flag("gen_ai.request.stream", a.Stream)
	attrs.text("gen_ai.request.reasoning.level", a.Effort)
	attrs.text("gen_ai.response.model", a.ServedModel)
	attrs.list("gen_ai.response.finish_reasons", finishReason(r.Operation, a))
	// The conventions' first chunk is the first that carries output, thinking included.
	attrs.number("gen_ai.response.time_to_first_chunk", record.Opt[float64]{V: a.FirstTokenMS.V / 1000, Valid: a.FirstTokenMS.Valid})
	attrs.count("gen_ai.usage.input_tokens", a.InputTokens)
	attrs.count("gen_ai.usage.cache_read.input_tokens", a.CachedTokens)
	attrs.count("gen_ai.usage.cache_write.input_tokens", a.CacheWriteTokens)
	attrs.count("gen_ai.usage.output_tokens", a.OutputTokens)
	attrs.count("gen_ai.usage.reasoning.output_tokens", a.ThinkingTokens)

	attrs.flag("hourgate.tokens_estimated", a.TokensEstimated)
	attrs.text("hourgate.attempt", string(a.Kind))
	attrs.text("hourgate.provider", a.Provider)
	attrs.text("hourgate.region", a.Region)
	attrs.text("hourgate.provider_request_id", a.ProviderRequestID)
	attrs.text("hourgate.fingerprint", a.Fingerprint)
	attrs.text("hourgate.service_tier", a.ServiceTier)
	attrs.text("hourgate.cache", string(a.Cache))
	attrs.text("hourgate.thinking", string(a.Thinking))
	attrs.number("hourgate.max_gap_ms", a.MaxGapMS)
	attrs.number("hourgate.tokens_per_s", a.TokensPerS)
	attrs.number("hourgate.cost_usd", a.CostUSD)
	attrs.count("hourgate.thinking_budget", a.ThinkingBudget)
	abandoned := a.AbandonedThinking()
	attrs.count("hourgate.abandoned_thinking_tokens", record.Opt[int64]{V: abandoned, Valid: abandoned > 0})
	// A deadline is Hourgate's own, so it fails the request and not the provider.
	if failed(a.Outcome) && a.Outcome != record.Deadline {
		markFailed(s, &attrs, a.Outcome)
	}
	s.Attributes = attrs
	return s
}

func commonAttributes(r *record.Record, result *record.Result) attributes {
	attrs := make(attributes, 0, 40)
	attrs.text("hourgate.source", string(r.Source))
	attrs.flag("hourgate.simulated", r.Simulated)
	attrs.text("hourgate.dialect", string(result.Dialect))
	attrs.text("hourgate.outcome", string(result.Outcome))
	attrs.count("http.response.status_code", result.Status)
	return attrs
}

// conventionalNames are for the kinds of provider that the conventions call otherwise.
var conventionalNames = map[string]string{"gemini": "gcp.gemini", "moonshot": "moonshot_ai", "xai": "x_ai"}

func addProvider(attrs *attributes, a *record.Attempt, p *config.Provider) {
	if p == nil {
		p = &config.Provider{}
	}
	attrs.text("gen_ai.provider.name", cmp.Or(conventionalNames[p.Kind], p.Kind, a.Provider))
	u := p.URLs[a.Dialect]
	if u == nil {
		return
	}
	port, err := strconv.ParseInt(u.Port(), 10, 64)
	if err != nil {
		port = 80
		if u.Scheme == "https" {
			port = 443
		}
	}
	attrs.text("server.address", u.Hostname())
	attrs.count("server.port", record.Some(port))
}

// finishReason is "error" if one was due and none came, as the conventions ask.
func finishReason(operation record.Operation, a *record.Attempt) string {
	if a.FinishReason == "" && operation == record.Generate && a.Outcome != record.OK {
		return "error"
	}
	return a.FinishReason
}

func failed(o record.Outcome) bool { return o != record.OK && !o.Abandoned() }

// markFailed leaves out the error's text, which could paraphrase a prompt.
func markFailed(s *tracepb.Span, attrs *attributes, o record.Outcome) {
	s.Status = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR}
	attrs.text("error.type", string(o))
}

func timedSpan(name string, start time.Time, t *record.Timing) *tracepb.Span {
	after := func(ms float64) uint64 { return uint64(start.Add(millis(ms)).UnixNano()) }
	s := &tracepb.Span{Name: strings.TrimSpace(validText(name)), StartTimeUnixNano: after(0), EndTimeUnixNano: after(t.TotalMS.V)}
	event := func(name string, ms record.Opt[float64]) {
		if ms.Valid {
			s.Events = append(s.Events, &tracepb.Span_Event{Name: name, TimeUnixNano: after(ms.V)})
		}
	}
	event("hourgate.first_token", t.FirstTokenMS)
	event("hourgate.first_answer", t.FirstAnswerMS)
	return s
}

func millis(ms float64) time.Duration {
	return record.FromMillis(ms).Round(time.Microsecond)
}
