package gemini

import (
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// API describes the dialect.
var API = neutral.API{
	Name:  record.Gemini,
	Owner: "gemini",
	Code:  Dialect{},

	Version:         "/v1beta",
	Generator:       ":generateContent",
	StreamGenerator: ":streamGenerateContent",
	StreamQuery:     "alt=sse",
	Others:          map[string]record.Operation{":embedContent": record.Embed, ":batchEmbedContents": record.Embed, ":countTokens": ""},

	Output: output,
	Headers: neutral.Headers{
		Key:   "X-Goog-Api-Key",
		Own:   []string{"X-Goog-", "X-Server-Timeout"},
		Signs: []string{"X-Goog-Api-Key", "X-Goog-Api-Client"},
	},
	Terms: neutral.Terms{
		Thinking: true, Formats: true, TopK: true, Seed: true, Penalties: true, MaxStops: 5, NeedsUserTurn: true,
		ResultErrors: true, ResultsByOrder: true, ToolsStartWithLetter: true,
	},

	Folders:    []string{"/cachedContents"},
	Prompt:     neutral.Prompt{List: "contents", System: []string{"systemInstruction", "system_instruction"}, TextBlock: `{"text":`},
	TokenCount: `{"totalTokens":%d}`,
	Models:     &neutral.Models{One: describeModel, List: listModels},
	Reshaper:   Dialect{},
	Keepalive:  keepalive,
}

func output(r *wire.Request) (each, answers int64) {
	each, answers = r.UsualOutput()
	for _, name := range [...]string{"generationConfig", "generation_config"} {
		c := r.Get(name)
		each = max(each, c.Get("maxOutputTokens").Int(), c.Get("max_output_tokens").Int())
		answers = max(answers, c.Get("candidateCount").Int(), c.Get("candidate_count").Int())
	}
	return each, answers
}

// keepalive returns a chunk that Gemini itself sends. Its SDKs fail on a comment, the older on a blank line too, and
// the one for Go on a mix of line endings. Their chats forget a turn in which a chunk had no candidate.
func keepalive(s *neutral.Silence) []byte {
	return []byte(`data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0}]}` + s.BlankLine)
}

func describeModel(name string) any {
	return struct {
		Name        string   `json:"name"`
		DisplayName string   `json:"displayName"`
		Methods     []string `json:"supportedGenerationMethods"`
	}{"models/" + name, name, []string{"generateContent", "countTokens"}}
}

func listModels(models []any) any {
	return struct {
		Models []any `json:"models"`
	}{models}
}
