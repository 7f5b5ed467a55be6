package front

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// models lists the names that the config gives, or describes one model. With no
// names of its own to give, it asks the provider.
func (f *front) models(x *exchange) *wire.Error {
	names := append(slices.Sorted(maps.Keys(f.cfg.Routes)), slices.Sorted(maps.Keys(f.cfg.Models))...)
	key := f.cfg.Keys[x.key]
	if key.Routes != nil {
		names = f.allowedNames(&key, x.dialect, names)
	}
	if name, one := strings.CutPrefix(x.path, "/models/"); one {
		if slices.Contains(names, name) {
			x.writeJSON(http.StatusOK, wire.JSON(describeModel(x.dialect, name)))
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
	x.writeJSON(http.StatusOK, wire.JSON(listModels(x.dialect, names)))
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

type (
	openAIModel struct {
		ID      string `json:"id"`
		Object  string `json:"object"`
		Created int64  `json:"created"`
		OwnedBy string `json:"owned_by"`
	}
	anthropicModel struct {
		ID          string `json:"id"`
		Type        string `json:"type"`
		DisplayName string `json:"display_name"`
		CreatedAt   string `json:"created_at"`
	}
	geminiModel struct {
		Name        string   `json:"name"`
		DisplayName string   `json:"displayName"`
		Methods     []string `json:"supportedGenerationMethods"`
	}
)

func describeModel(d record.Dialect, name string) any {
	switch d {
	case record.Messages:
		return anthropicModel{ID: name, Type: "model", DisplayName: name, CreatedAt: "1970-01-01T00:00:00Z"}
	case record.Gemini:
		return geminiModel{Name: "models/" + name, DisplayName: name, Methods: []string{"generateContent", "countTokens"}}
	}
	return openAIModel{ID: name, Object: "model", OwnedBy: "hourgate"}
}

func listModels(d record.Dialect, names []string) any {
	models := make([]any, len(names))
	for i, name := range names {
		models[i] = describeModel(d, name)
	}
	if d == record.Gemini {
		return struct {
			Models []any `json:"models"`
		}{models}
	}
	// OpenAI's and Anthropic's lists differ only in fields that the other ignores.
	return struct {
		Object  string `json:"object"`
		Data    []any  `json:"data"`
		HasMore bool   `json:"has_more"`
	}{Object: "list", Data: models}
}
