package ingest

import (
	"strings"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/record"
)

// gateways are the logs of other gateways.
var gateways = []*format{
	// LiteLLM's spend log, or a StandardLoggingPayload. Its response_time is not
	// read: for a stream it is the time to the first token.
	{
		name:  "LiteLLM",
		marks: "startTime endTime call_type|custom_llm_provider|model_group|spend|response_cost",
		utc:   true,
		vocabulary: knows("metadata usage_object additional_usage_values response usage prompt_tokens_details completion_tokens_details", names{
			fAt: "startTime", fFirstAt: "completionStartTime", fEnd: "endTime", fFirstToken: "ttft:? time_to_first_token:? first_token:?",
			fState: "status", fStatus: "error_information.error_code", fErrorType: "error_information.error_class",
			fError: "error_str error_information.error_message",

			fOperation: "call_type", fCacheHit: "cache_hit", fStream: "stream", fRequestID: "request_id id",
			fProvider: "custom_llm_provider", fModel: "model", fRoute: "model_group",
			fKey: "user_api_key_alias", fSession: "session_id", fCost: "spend response_cost",
			fServedModel: "response.model", fFingerprint: "response.system_fingerprint", fServiceTier: "response.service_tier",
			fEffort: "model_parameters.reasoning_effort",

			fInput: "prompt_tokens", fOutput: "completion_tokens", fTotalTokens: "total_tokens", fThinkingTokens: "reasoning_tokens",
			fCached: "cached_tokens cache_read_input_tokens", fCacheWrite: "cache_creation_input_tokens",
		}),
		amend: func(b *builder, _ *row) {
			// It logs one model both with its provider's prefix and without, which would make two series.
			if prefix, model, _ := strings.Cut(b.call.Model, "/"); model != "" && prefix == b.call.Provider {
				b.call.Model = model
			}
		},
	},
	// A request of Helicone's query API, or of its exporter.
	{
		name:  "Helicone",
		marks: "request_created_at response_status|delay_ms|response_id",
		utc:   true,
		vocabulary: knows("", names{
			fAt: "request_created_at", fEnd: "response_created_at", fTotal: "delay_ms:ms latency:ms",
			fFirstToken: "time_to_first_token:ms", fStatus: "response_status status",

			fOperation: "request_path target_url", fRequestID: "request_id", fDetail: "cache_reference_id",
			fProvider: "provider", fModel: "model_override request_model model", fServedModel: "response_model",
			fSession: "request_properties.Helicone-Session-Id properties.Helicone-Session-Id", fCost: "cost_usd cost",

			fInput: "prompt_tokens", fOutput: "completion_tokens", fTotalTokens: "total_tokens", fThinkingTokens: "reasoning_tokens",
			fCached: "prompt_cache_read_tokens", fCacheWrite: "prompt_cache_write_tokens",
		}),
		words: map[string]ending{
			"-1": {outcome: record.Timeout}, "-2": {pending: true}, "-3": {outcome: record.ClientGone}, "-4": {outcome: record.ClientError},
		},
		keep: func(r *row) error {
			if strings.Trim(r.text(fDetail), "0-") != "" { // a hit refers to the request that it repeats
				return cacheHits
			}
			return nil
		},
		amend: func(b *builder, _ *row) {
			if b.call.Provider = strings.ToLower(b.call.Provider); b.call.Model == "" {
				b.call.Model = b.call.ServedModel
			}
		},
	},
	// A row of new-api's logs table. That is written when a call ends, and its
	// use_time is the difference of two whole seconds.
	{
		name:       "new-api",
		marks:      "created_at use_time",
		resolution: 1000,
		vocabulary: knows("", names{
			fEnd: "created_at", fTotal: "use_time:s", fFirstToken: "other.frt:ms frt:ms",
			fKind: "type", fStatus: "other.status_code", fState: "other.stream_status.status",
			fErrorType: "other.stream_status.end_reason other.error_code", fError: "content",

			fOperation: "other.request_path", fStream: "is_stream", fRequestID: "request_id", fDetail: "other.claude",
			fProvider: "channel_name", fModel: "model_name model", fServedModel: "other.upstream_model_name",
			fKey: "token_name", fEffort: "other.reasoning_effort",

			fInput: "prompt_tokens", fOutput: "completion_tokens",
			fCached: "other.cache_tokens", fCacheWrite: "other.cache_creation_tokens",
		}),
		keep: func(r *row) error {
			switch cell.Code(r.text(fKind)) {
			case "5": // an error
				r.assume(fSuccess, "0")
			case "2", "": // a charge, whose content is a note on its price
				r.assume(fSuccess, "1")
				r.drop(fError)
			default: // a top-up, a refund or an administrator's act
				return notCalls
			}
			if r.has(fStream) && !r.is(fStream) { // or it would stand in for the rounded total
				r.drop(fFirstToken)
			}
			return nil
		},
		cachedApart: func(r *row) bool { return r.is(fDetail) },
	},
}
