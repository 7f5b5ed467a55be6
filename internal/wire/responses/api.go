package responses

import (
	"fmt"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// API describes the dialect.
var API = neutral.API{
	Name:  record.Responses,
	Owner: "openai",
	Code:  Dialect{},

	Version:   "/v1",
	Generator: "/responses",
	Others:    map[string]record.Operation{"/responses/compact": record.Compact, "/responses/input_tokens": ""},

	Output:  (*wire.Request).UsualOutput,
	Headers: neutral.OpenAIHeaders,
	Terms:   neutral.Terms{LeastCap: 16, Thinking: true, Formats: true, ResultMedia: true, MaxCallID: 64},

	Folders:    []string{"/responses", "/conversations"},
	Prompt:     neutral.Prompt{List: "input", System: []string{"instructions"}, TextBlock: `{"type":"input_text","text":`},
	TokenCount: `{"object":"response.input_tokens","input_tokens":%d}`,
	Models:     &neutral.OpenAIModels,
	Reshaper:   Dialect{},
	Keepalive:  keepalive,
	Sequence:   `"sequence_number":`,
}

// keepalive returns an event where it can, since Codex counts only those against its idle timer. The
// stream helpers of OpenAI's official SDKs throw on any before response.created, and that of Node's 6.45 on every one.
func keepalive(s *neutral.Silence) []byte {
	language := s.Client.Get("X-Stainless-Lang")
	official := language != "" || strings.HasPrefix(s.Client.Get("User-Agent"), "OpenAI/")
	if official && !s.Begun || language == "js" && strings.HasPrefix(s.Client.Get("X-Stainless-Package-Version"), "6.45.") {
		return nil
	}
	// It repeats the latest number, so that a client which resumes after it misses nothing.
	return fmt.Appendf(nil, "event: keepalive\ndata: {\"type\":\"keepalive\",\"sequence_number\":%d}\n\n", s.Sequence)
}
