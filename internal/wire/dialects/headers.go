package dialects

import (
	"net/http"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/wire/neutral"
)

var (
	// bareKeys carry a key with no scheme. The last is Azure's.
	bareKeys = append(gather(func(api *neutral.API) []string { return []string{api.Headers.Key} }), "Api-Key")

	// KeyHeaders are the headers in which clients send a key.
	KeyHeaders = append([]string{"Authorization"}, bareKeys...)

	ownHeaders = append(gather(func(api *neutral.API) []string { return api.Headers.Own }), KeyHeaders...)
)

// KeyIn returns the key that a client of any dialect sent, or "".
func KeyIn(h http.Header) string {
	for _, name := range bareKeys {
		if key := h.Get(name); key != "" {
			return key
		}
	}
	_, bearer, _ := strings.Cut(h.Get("Authorization"), " ")
	return strings.TrimSpace(bearer)
}

// IsOwnHeader reports whether a header holds a key, or means something only in some dialect.
func IsOwnHeader(name string) bool {
	return slices.ContainsFunc(ownHeaders, func(start string) bool { return strings.HasPrefix(name, start) })
}
