// Package dialects finds a dialect's code by its name, and an endpoint by its path.
package dialects

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/chat"
	"github.com/hourgate/hourgate/internal/wire/gemini"
	"github.com/hourgate/hourgate/internal/wire/messages"
	"github.com/hourgate/hourgate/internal/wire/neutral"
	"github.com/hourgate/hourgate/internal/wire/responses"
)

// all is where a dialect is registered.
var all = []*neutral.API{&chat.API, &responses.API, &messages.API, &gemini.API}

// API returns the description of a dialect. A request that names none is taken for Chat.
func API(d record.Dialect) *neutral.API {
	for _, api := range all {
		if api.Name == d {
			return api
		}
	}
	return &chat.API
}

// For returns the code that relays a dialect.
func For(d record.Dialect) wire.Dialect { return API(d).Code }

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
