package reshape

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// CanAssemble reports whether r is a plain request of the kind whose streams [Assemble] knows.
func CanAssemble(r *wire.Request) bool {
	return !r.Stream && r.Endpoint == dialects.Generator(r.Dialect, false) && dialects.API(r.Dialect).Reshaper != nil
}

// CanStream reports whether r is a plain request whose stream would add up to its plain reply.
func CanStream(r *wire.Request, header http.Header, query string) bool {
	given, _ := url.ParseQuery(query) // it keeps the pairs that are valid
	choosesForm := func(name string) bool { return given.Has(name) && given.Get(name) != "json" }
	return CanAssemble(r) && !dialects.API(r.Dialect).Reshaper.DiffersStreamed(r, header) &&
		!slices.ContainsFunc([]string{"fields", "$fields", "alt", "$alt"}, choosesForm)
}

// Streamed returns a plain request and its query as those for a stream, or nil if
// one more field would put it past a limit.
func Streamed(r *wire.Request, query string) (*wire.Request, string) {
	if api := dialects.API(r.Dialect); api.StreamGenerator != "" {
		given, _ := url.ParseQuery(query)
		if name, value, ok := strings.Cut(api.StreamQuery, "="); ok {
			given.Del("$" + name) // Google's other spelling
			given.Set(name, value)
		}
		streamed := *r
		streamed.Endpoint, streamed.Stream = dialects.Generator(r.Dialect, true), true
		return &streamed, given.Encode()
	}
	streamed := &wire.Request{Endpoint: r.Endpoint}
	if streamed.Parse(bytes.Join(r.Splice([]wire.Edit{{Member: "stream", Value: []byte("true")}}).Body, nil)) != nil {
		return nil, ""
	}
	return streamed, query
}
