package ingest

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/record"
)

// traces are the exports of tracing tools.
var traces = []*format{
	// A span, as OTLP, an SDK's console or Phoenix writes it, in the
	// GenAI conventions or those of OpenInference, OpenLLMetry or the Vercel AI SDK.
	{
		name:   "OpenTelemetry",
		marks:  "startTimeUnixNano|start_time spanId|context startTimeUnixNano|attributes|span_kind",
		utc:    true,
		nested: true,
		vocabulary: knows("attributes", names{
			fAt: "startTimeUnixNano start_time", fEnd: "endTimeUnixNano end_time", fDetail: "events",
			fFirstToken: "gen_ai.response.time_to_first_chunk:s gen_ai.server.time_to_first_token:s " +
				"gen_ai.latency.time_to_first_token:s ai.response.msToFirstChunk:ms",
			fSpan: "spanId context.span_id", fParent: "parentSpanId parent_id", fTrace: "traceId context.trace_id",
			fOperation: "gen_ai.operation.name openinference.span.kind span_kind llm.request.type ai.operationId traceloop.span.kind",

			fState: "status.code status.status_code", fStatus: "http.response.status_code http.status_code",
			fErrorType: "error.type", fError: "status.message status.description",

			fProvider:     "gen_ai.provider.name llm.provider gen_ai.system llm.system ai.model.provider",
			fModel:        "gen_ai.request.model llm.model_name embedding.model_name ai.model.id",
			fServedModel:  "gen_ai.response.model ai.response.model",
			fRequestID:    "gen_ai.response.id",
			fSession:      "gen_ai.conversation.id session.id",
			fRegion:       "cloud.region",
			fStream:       "gen_ai.request.stream llm.is_streaming",
			fFingerprint:  "openai.response.system_fingerprint gen_ai.openai.response.system_fingerprint gen_ai.openai.system_fingerprint",
			fServiceTier:  "openai.response.service_tier gen_ai.openai.response.service_tier",
			fFinishReason: "gen_ai.response.finish_reasons gen_ai.completion.0.finish_reason llm.finish_reason ai.response.finishReason",
			fEffort:       "gen_ai.request.reasoning.level llm.request.reasoning_effort",
			fCost:         "llm.cost.total gen_ai.usage.cost",

			fInput:          "gen_ai.usage.input_tokens gen_ai.usage.prompt_tokens llm.token_count.prompt ai.usage.promptTokens",
			fOutput:         "gen_ai.usage.output_tokens gen_ai.usage.completion_tokens llm.token_count.completion ai.usage.completionTokens",
			fTotalTokens:    "gen_ai.usage.total_tokens llm.usage.total_tokens llm.token_count.total",
			fCached:         "gen_ai.usage.cache_read.input_tokens llm.token_count.prompt_details.cache_read ai.usage.cachedInputTokens",
			fCacheWrite:     "gen_ai.usage.cache_creation.input_tokens gen_ai.usage.cache_write.input_tokens llm.token_count.prompt_details.cache_write",
			fThinkingTokens: "gen_ai.usage.reasoning.output_tokens llm.usage.reasoning_tokens llm.token_count.completion_details.reasoning",
		}),
		words: map[string]ending{
			"1": {outcome: record.OK}, "status_code_ok": {outcome: record.OK}, "2": {failed: true},
			"0": {unset: true}, "status_code_unset": {unset: true}, "unset": {unset: true},
		},
		keep: func(r *row) error {
			switch op := cell.Fold(r.text(fOperation)); op {
			case "chat", "text_completion", "generate_content", "embeddings", "llm", "embedding", "completion", "responses":
				return nil
			case "":
				if r.has(fModel) || r.has(fServedModel) {
					return nil
				}
			default:
				if containsAny(op, ".dostream", ".dogenerate", ".doembed") {
					return nil
				}
			}
			return notCalls
		},
		amend: func(b *builder, r *row) {
			if b.call.Model == "" {
				b.call.Model = b.call.ServedModel
			}
			for _, event := range gjson.Parse(r.text(fDetail)).ForEach {
				if b.call.FirstTokenMS.Valid {
					break
				}
				b.call.FirstTokenMS = b.firstTokenIn(event)
			}
		},
	},
	// An observation of Langfuse's API, its downloads or its blob exports. Its
	// latency is in seconds or in milliseconds by version, so the instants decide.
	{
		name:   "Langfuse",
		marks:  "startTime type parentObservationId|completionStartTime|providedModelName|usageDetails|statusMessage|traceName",
		utc:    true,
		nested: true,
		vocabulary: knows("", names{
			fAt: "startTime", fFirstAt: "completionStartTime", fEnd: "endTime", fTotal: "latency", fFirstToken: "timeToFirstToken",
			fOperation: "type", fSpan: "id", fParent: "parentObservationId", fTrace: "traceId",
			fState: "level", fError: "statusMessage",

			fModel: "model providedModelName", fSession: "sessionId", fServiceTier: "modelParameters.service_tier",
			fFinishReason: "modelParameters.finishReason", fEffort: "modelParameters.reasoning_effort",
			fCost: "costDetails.total totalCost calculatedTotalCost",

			fInput:       "usageDetails.input usageDetails.prompt_tokens usageDetails.input_tokens usage.input promptTokens inputUsage",
			fOutput:      "usageDetails.output usageDetails.completion_tokens usageDetails.output_tokens usage.output completionTokens outputUsage",
			fTotalTokens: "usageDetails.total usage.total totalTokens totalUsage",
			fCached: "usageDetails.input_cached_tokens usageDetails.input_cache_read usageDetails.cache_read_input_tokens " +
				"usageDetails.cached_tokens usageDetails.prompt_details.cache_read",
			fCacheWrite: "usageDetails.input_cache_creation usageDetails.cache_creation_input_tokens",
			fThinkingTokens: "usageDetails.output_reasoning_tokens usageDetails.output_reasoning usageDetails.reasoning_tokens " +
				"usageDetails.completion_details.reasoning",
		}),
		words: map[string]ending{"default": {outcome: record.OK}, "debug": {outcome: record.OK}, "warning": {outcome: record.OK}},
		keep: func(r *row) error {
			switch kind := cell.Fold(r.text(fOperation)); {
			case kind != "generation" && kind != "embedding":
				return notCalls
			case !r.has(fEnd) && strings.Trim(r.text(fTotal), "0.,") == "" && !strings.EqualFold(r.text(fState), "error"):
				return unfinished
			}
			return nil
		},
	},
}

// firstTokenIn returns the time of an event of a span, if it marks a piece of the reply.
func (b *builder) firstTokenIn(event gjson.Result) (ms record.Opt[float64]) {
	switch event.Get("name").Str {
	case "First Token Stream Event", "llm.content.completion.chunk", "ai.stream.firstChunk":
		t, err := b.style.Time(textOf(event.Get("timeUnixNano"))+textOf(event.Get("timestamp")), 0)
		if err == nil && t.After(b.call.At) {
			return record.Millis(t.Sub(b.call.At))
		}
	}
	return ms
}
