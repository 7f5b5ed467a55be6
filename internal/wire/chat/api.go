package chat

import (
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// API describes the dialect.
var API = neutral.API{
	Name:  record.Chat,
	Owner: "openai",
	Code:  Dialect{},

	Version:   "/v1",
	Generator: "/chat/completions",
	Others:    map[string]record.Operation{"/completions": record.Generate, "/embeddings": record.Embed},

	Output:  (*wire.Request).UsualOutput,
	Headers: neutral.OpenAIHeaders,
	Terms:   neutral.Terms{Thinking: true, Formats: true, Seed: true, Penalties: true, MaxStops: 4, MaxCallID: 40},

	Prompt:   neutral.Prompt{List: "messages", TextBlock: `{"type":"text","text":`},
	Models:   &neutral.OpenAIModels,
	Reshaper: Dialect{},
}
