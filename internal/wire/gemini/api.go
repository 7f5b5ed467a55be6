package gemini

import (
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// API describes the dialect.
var API = neutral.API{
	Name:            record.Gemini,
	Code:            Dialect{},
	Reshaper:        Dialect{},
	Generator:       ":generateContent",
	StreamGenerator: ":streamGenerateContent",
	StreamQuery:     "alt=sse",
	Others:          map[string]record.Operation{":embedContent": record.Embed, ":batchEmbedContents": record.Embed, ":countTokens": ""},
	TokenCount:      `{"totalTokens":%d}`,
	Terms: neutral.Terms{
		TopK: true, Seed: true, Penalties: true, MaxStops: 5, NeedsUserTurn: true,
		ResultErrors: true, ResultsByOrder: true, ToolsStartWithLetter: true,
	},
}
