package chat

import (
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// API describes the dialect.
var API = neutral.API{
	Name:      record.Chat,
	Code:      Dialect{},
	Reshaper:  Dialect{},
	Generator: "/chat/completions",
	Others:    map[string]record.Operation{"/completions": record.Generate, "/embeddings": record.Embed},
	Terms:     neutral.Terms{Seed: true, Penalties: true, MaxStops: 4, MaxCallID: 40},
}
