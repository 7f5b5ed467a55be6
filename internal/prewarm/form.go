package prewarm

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tidwall/sjson"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// smallCap is the least output that Responses allows. Chat's thinking models refuse much less, too.
const smallCap = 16

// cheapen makes req the cheapest call that fills a model's cache. It reports whether
// that is a form made for the purpose, which plain rules out.
func cheapen(req *wire.Request, model string, rules catalog.Rules, plain bool) (special bool, err error) {
	body := req.Body
	set := func(path string, value any) {
		edited, bad := sjson.SetBytes(body, path, value)
		body, err = edited, errors.Join(err, bad)
	}
	drop := func(path string) {
		edited, bad := sjson.DeleteBytes(body, path)
		body, err = edited, errors.Join(err, bad)
	}
	if req.Model = model; !req.ModelInURL() {
		set("model", model)
	}
	switch req.Dialect {
	case record.Messages:
		// A budget must be under the cap. It is no part of the cached tools or system prompt.
		if req.Get("thinking").Get("budget_tokens").Exists() {
			drop("thinking")
		}
		// An output format is part of the prompt, and does not go with a cap of 0.
		special = !plain && rules.Cache.Prewarm == catalog.ZeroTokens && !req.Get("output_config").Get("format").IsObject()
		if set("max_tokens", 1); special {
			set("max_tokens", 0)
		}
	case record.Responses:
		set("store", false)
		set("max_output_tokens", smallCap)
		if special = !plain && rules.Cache.Prewarm == catalog.PrewarmOption; special {
			set("prompt_cache_options.prewarm", true)
		}
	case record.Chat:
		name := "max_tokens"
		if req.Get("max_completion_tokens").Exists() {
			name = "max_completion_tokens"
		}
		drop("max_tokens")
		drop("max_completion_tokens")
		set(cmp.Or(rules.CapField, name), smallCap)
	case record.Gemini:
		set("generationConfig.maxOutputTokens", 1)
	default:
		return false, fmt.Errorf("they cannot be written in %s", req.Dialect)
	}
	if err != nil {
		return false, err
	}
	if bad := req.Parse(body); bad != nil {
		return false, errors.New(bad.Message)
	}
	return special, nil
}
