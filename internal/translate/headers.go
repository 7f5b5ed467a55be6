package translate

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// header returns the client's headers as the target's dialect has them. Whether
// the client's key is sent at all is for the provider's settings to say.
func (c *conversion) header() http.Header {
	client := c.src.Header
	h := make(http.Header, len(client)+2)
	for name, values := range client {
		if !dialects.IsOwnHeader(name) {
			h[name] = values
		}
	}
	for _, name := range []string{"Anthropic-Beta", "Openai-Beta"} {
		c.DropIf(client.Get(name) != "", "header "+strings.ToLower(name))
	}
	h.Set("Content-Type", "application/json")
	h.Set("Accept", "application/json")
	if c.Stream {
		h.Set("Accept", "text/event-stream")
	}
	own := &dialects.API(c.dialect).Headers
	if key := dialects.KeyIn(client); key != "" {
		own.Authorize(h, key, c.to.Kind)
	}
	if own.SetNeeded(h); c.dialect == record.Chat || c.dialect == record.Responses {
		for _, name := range []string{"Openai-Organization", "Openai-Project"} {
			if client[name] != nil {
				h[name] = client[name]
			}
		}
	}
	return h
}

func (c *conversion) query() string {
	given, _ := url.ParseQuery(c.src.Query) // what cannot be read is dropped like the rest
	for _, name := range slices.Sorted(maps.Keys(given)) {
		c.DropIf(name != "alt" && name != "beta", "query "+neutral.Word(name))
	}
	if c.Stream {
		return dialects.API(c.dialect).StreamQuery
	}
	return ""
}
