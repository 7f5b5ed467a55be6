package responses

import (
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// API describes the dialect.
var API = neutral.API{
	Name:       record.Responses,
	Code:       Dialect{},
	Reshaper:   Dialect{},
	Generator:  "/responses",
	Others:     map[string]record.Operation{"/responses/compact": record.Compact, "/responses/input_tokens": ""},
	TokenCount: `{"object":"response.input_tokens","input_tokens":%d}`,
	Terms:      neutral.Terms{LeastCap: 16, ResultMedia: true, MaxCallID: 64},
}
