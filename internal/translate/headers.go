package translate

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// dialectHeaders start the names that mean something only to the client's own API.
var dialectHeaders = []string{
	"Anthropic-", "Openai-", "X-Openai-", "Chatgpt-", "X-Codex-", "X-Goog-", "X-Stainless-", "X-Server-Timeout",
	"Authorization", "X-Api-Key", "Api-Key",
}

// header returns the client's headers as the target's dialect has them. Whether
// the client's key is sent at all is for the provider's settings to say.
func (c *conversion) header() http.Header {
	client := c.src.Header
	h := make(http.Header, len(client)+2)
	for name, values := range client {
		if !slices.ContainsFunc(dialectHeaders, func(start string) bool { return strings.HasPrefix(name, start) }) {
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
	_, bearer, _ := strings.Cut(client.Get("Authorization"), " ")
	key := cmp.Or(client.Get("X-Api-Key"), client.Get("X-Goog-Api-Key"), client.Get("Api-Key"), strings.TrimSpace(bearer))
	switch {
	case key == "":
	case c.dialect == record.Gemini:
		h.Set("X-Goog-Api-Key", key)
	case c.dialect == record.Messages && c.to.Kind == "anthropic":
		h.Set("X-Api-Key", key)
	case c.dialect == record.Messages: // servers that copy it differ on which they read
		h.Set("X-Api-Key", key)
		fallthrough
	default:
		h.Set("Authorization", "Bearer "+key)
	}
	switch c.dialect {
	case record.Messages:
		h.Set("Anthropic-Version", wire.AnthropicVersion)
	case record.Chat, record.Responses:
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
