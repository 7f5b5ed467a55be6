package dialects

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// Generator returns the endpoint at which a dialect continues a conversation.
func Generator(d record.Dialect, stream bool) wire.Endpoint {
	api := API(d)
	e := wire.Endpoint{Dialect: d, Operation: record.Generate, Path: api.Generator}
	if stream {
		e.Path = cmp.Or(api.StreamGenerator, e.Path)
	}
	return e
}

// Endpoints are all that name a model.
var Endpoints = listEndpoints()

func listEndpoints() (list []wire.Endpoint) {
	for _, api := range all {
		list = append(list, Generator(api.Name, false), Generator(api.Name, true))
		for _, path := range slices.Sorted(maps.Keys(api.Others)) {
			list = append(list, wire.Endpoint{Dialect: api.Name, Operation: api.Others[path], Path: path})
		}
	}
	return slices.Compact(list)
}

// Find returns a request to the endpoint at path, which follows the API's
// version. It holds what the path says, and is still to be given its body.
func Find(path string) (r wire.Request, ok bool) {
	if model, ok := strings.CutPrefix(path, "/models/"); ok {
		if i := strings.LastIndexByte(model, ':'); i >= 0 {
			r.Model, path = model[:i], model[i:]
		}
	}
	for _, e := range Endpoints {
		if e.Path == path {
			r.Endpoint, r.Stream = e, path == API(e.Dialect).StreamGenerator
			return r, true
		}
	}
	return wire.Request{}, false
}

// UsualVersion is the one that most APIs have, so it tells none apart.
const UsualVersion = "/v1"

var versions = gather(func(api *neutral.API) []string { return []string{api.Version} })

// CutVersion parts a path into the API's version that starts it, or "", and the rest.
func CutVersion(path string) (version, rest string) {
	for _, v := range versions {
		if Within(path, v) {
			return v, path[len(v):]
		}
	}
	return "", path
}

// Within reports whether path is dir, or lies under it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/')
}

// Recognize returns the dialect of a request whose path may be no endpoint's. With no sign of another, it is Chat.
func Recognize(version, path string, h http.Header) record.Dialect {
	sent := func(name string) bool { return h[name] != nil }
	holds := func(dir string) bool { return Within(path, dir) }
	for _, api := range slices.Backward(all) {
		if version == api.Version && version != UsualVersion ||
			slices.ContainsFunc(api.Headers.Signs, sent) || slices.ContainsFunc(api.Folders, holds) {
			return api.Name
		}
	}
	return record.Chat
}
