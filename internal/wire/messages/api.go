package messages

import (
	"math"
	"net/http"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// API describes the dialect.
var API = neutral.API{
	Name:  record.Messages,
	Owner: "anthropic",
	Code:  Dialect{},

	Version:   "/v1",
	Generator: "/messages",
	Others:    map[string]record.Operation{"/messages/count_tokens": ""},

	Output: (*wire.Request).UsualOutput,
	Headers: neutral.Headers{
		Key:        "X-Api-Key",
		AlsoBearer: alsoBearer,
		Needed:     map[string]string{"Anthropic-Version": wire.AnthropicVersion},
		Own:        []string{"Anthropic-", "X-Stainless-"},
		Signs:      []string{"Anthropic-Version"},
	},
	Terms: neutral.Terms{
		NeedsCap: true, Thinking: true, Formats: true, TopK: true, MaxTemperature: 1, MaxStops: math.MaxInt,
		RefusesBlank: true, NeedsUserTurn: true, ResultErrors: true, ResultMedia: true, PlainCallIDs: true, UniqueCallIDs: true,
	},

	Folders:    []string{"/messages"},
	Prompt:     neutral.Prompt{List: "messages", System: []string{"system"}, TextBlock: `{"type":"text","text":`},
	TokenCount: `{"input_tokens":%d}`,
	// OpenAI's and Anthropic's lists differ only in fields that the other ignores.
	Models:    &neutral.Models{One: describeModel, List: neutral.OpenAIModels.List},
	Reshaper:  Dialect{},
	Keepalive: func(*neutral.Silence) []byte { return []byte("event: ping\ndata: {\"type\": \"ping\"}\n\n") },
}

// bearerVersion is the first anthropic-version whose SDKs send a key as a bearer token.
const bearerVersion = "2026-10-21"

// alsoBearer allows for the servers that copy this API, which differ on which of the two they read.
func alsoBearer(kind string, h http.Header) bool {
	return kind != "anthropic" || h.Get("Anthropic-Version") >= bearerVersion
}

func describeModel(name string) any {
	return struct {
		ID          string `json:"id"`
		Type        string `json:"type"`
		DisplayName string `json:"display_name"`
		CreatedAt   string `json:"created_at"`
	}{name, "model", name, "1970-01-01T00:00:00Z"}
}
