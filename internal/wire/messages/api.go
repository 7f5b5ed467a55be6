package messages

import (
	"math"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// API describes the dialect.
var API = neutral.API{
	Name:       record.Messages,
	Code:       Dialect{},
	Reshaper:   Dialect{},
	Generator:  "/messages",
	Others:     map[string]record.Operation{"/messages/count_tokens": ""},
	TokenCount: `{"input_tokens":%d}`,
	Terms: neutral.Terms{
		NeedsCap: true, TopK: true, MaxTemperature: 1, MaxStops: math.MaxInt, RefusesBlank: true, NeedsUserTurn: true,
		ResultErrors: true, ResultMedia: true, PlainCallIDs: true, UniqueCallIDs: true,
	},
}
