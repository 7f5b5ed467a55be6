// Package dialects finds a dialect's code by its name, and an endpoint by its path.
package dialects

import (
	"fmt"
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

// all is where a dialect is registered. A request with the signs of two is taken for the later.
var all = []*neutral.API{&chat.API, &responses.API, &messages.API, &gemini.API}

// Names lists every dialect.
var Names = gather(func(api *neutral.API) []record.Dialect { return []record.Dialect{api.Name} })

// Parse returns the dialect with a name, in either case.
func Parse(name string) (record.Dialect, error) {
	d := record.Dialect(strings.ToLower(name))
	if slices.Contains(Names, d) {
		return d, nil
	}
	known := gather(func(api *neutral.API) []string { return []string{string(api.Name)} })
	return d, fmt.Errorf("unknown dialect %q; choose from %s", name, strings.Join(known, ", "))
}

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

// gather lists what the APIs have, in their order and once each. It leaves out "".
func gather[T ~string](of func(*neutral.API) []T) (list []T) {
	for _, api := range all {
		for _, item := range of(api) {
			if item != "" && !slices.Contains(list, item) {
				list = append(list, item)
			}
		}
	}
	return list
}
