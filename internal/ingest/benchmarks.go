package ingest

import (
	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/record"
)

// benchmarks are the results of load generators.
var benchmarks = []*format{
	// A line of profile_export.jsonl, in its older names or its newer.
	{
		name:  "AIPerf",
		marks: "metrics metadata.request_start_ns|metadata.timestamp_ns",
		vocabulary: knows("", names{
			fAt:          "metadata.request_start_ns metadata.timestamp_ns",
			fTotal:       aiperfMetric(":ms", "request_latency"),
			fFirstToken:  aiperfMetric(":ms", "time_to_first_token", "ttft"),
			fFirstAnswer: aiperfMetric(":ms", "time_to_first_output_token", "ttfo"),
			fDetail:      "metrics.inter_chunk_latency.value",

			fStatus: "error.code", fErrorType: "error.type", fError: "error.message",
			fKind: "metadata.benchmark_phase metadata.credit_phase", fRequestID: "metadata.x_request_id",

			fInput:          aiperfMetric("", "input_sequence_length", "usage_prompt_tokens"),
			fOutput:         aiperfMetric("", "output_sequence_length", "usage_completion_tokens"),
			fThinkingTokens: aiperfMetric("", "reasoning_token_count"),
		}),
		keep: func(r *row) error {
			if cell.Code(r.text(fKind)) == "warmup" {
				return warmUps
			}
			return nil
		},
		amend: func(b *builder, r *row) {
			if b.call.ThinkingTokens.V > 0 { // it counts them in the stream
				b.call.Thinking = record.ShownThinking
			}
			for _, gap := range gjson.Parse(r.text(fDetail)).ForEach {
				if gap.Num > b.call.MaxGapMS.V && gap.Num < maxMS {
					b.call.MaxGapMS = record.Millis(record.FromMillis(gap.Num))
				}
			}
		},
	},
	// LLMPerf's file of individual responses, which has no times. Its
	// inter_token_latency_s includes the first wait, so it is no gap.
	{
		name:     "LLMPerf",
		marks:    "end_to_end_latency_s number_output_tokens",
		timeless: true,
		vocabulary: knows("", usualNames, names{
			fInput: "number_input_tokens", fOutput: "number_output_tokens", fTotalTokens: "number_total_tokens",
		}),
	},
}

// aiperfMetric names metrics as objects, which carry their unit, and as the columns of a flattened table.
func aiperfMetric(unit string, metrics ...string) (words string) {
	for _, name := range metrics {
		words += "metrics." + name + " metrics." + name + ".value" + unit + " "
	}
	return words
}
