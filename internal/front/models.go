package front

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// models lists the names that the config gives, or describes one model. With no
// names of its own to give, it asks the provider.
func (f *front) models(x *exchange) *wire.Error {
	form := dialects.API(x.dialect).Models
	if form == nil {
		return wire.Errorf(http.StatusNotFound, "not_found", "models are not listed in %s; ask a provider, as in /providers/NAME/v1/models", x.dialect)
	}
	names := append(slices.Sorted(maps.Keys(f.cfg.Routes)), slices.Sorted(maps.Keys(f.cfg.Models))...)
	key := f.cfg.Keys[x.key]
	if key.Routes != nil {
		names = f.allowedNames(&key, x.dialect, names)
	}
	if name, one := strings.CutPrefix(x.path, "/models/"); one {
		if slices.Contains(names, name) {
			x.writeJSON(http.StatusOK, wire.JSON(form.One(name)))
			return nil
		}
		to, refusal := f.engine.Routes().Resolve(x.dialect, wire.Clip(name))
		if refusal != nil {
			return refusal
		}
		x.path = "/models/" + to.Model
		return f.forward(x, to.Provider)
	}
	if p := f.engine.Provider(f.engine.Routes().Default(x.dialect)); len(names) == 0 && p != nil &&
		key.AllowsProvider(p.Name) && p.ListsModels() && p.CheckKey(x.r.Header) == nil {
		return f.forward(x, p.Name)
	}
	models := make([]any, len(names))
	for i, name := range names {
		models[i] = form.One(name)
	}
	x.writeJSON(http.StatusOK, wire.JSON(form.List(models)))
	return nil
}

// allowedNames returns those of a config's routes and models that a key may ask for, and the models that only it names.
func (f *front) allowedNames(key *config.Key, d record.Dialect, names []string) []string {
	for _, entry := range key.Routes {
		if !strings.ContainsAny(entry, "*?") && !slices.Contains(names, entry) {
			names = append(names, entry)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		to, _ := f.engine.Routes().Resolve(d, name) // what has no target is not allowed
		return !key.Allows(to.Route, to.Target)
	})
}
