package dialect

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/sim/llm"
	"github.com/hourgate/hourgate/internal/sim/schema"
)

// This file holds what Chat and Responses have in common.

var (
	openAIToolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	openAIStrict   = &schema.Strictness{Optional: true}
	openAIRoles    = map[string]llm.Role{"system": llm.System, "developer": llm.System, "user": llm.User, "assistant": llm.Assistant}
)

// checkSampling is told the highest temperature, in which providers differ.
func checkSampling(s llm.Sampling, hottest float64) *llm.Error {
	return cmp.Or(within("temperature", s.Temperature, 0, hottest), within("top_p", s.TopP, 0, 1))
}

// askedTier serves every tier but flex as the ordinary one, as a provider may.
func askedTier(name string) string {
	if name != llm.Flex {
		return ""
	}
	return name
}

func checkEffort(k llm.Knobs) *llm.Error {
	if k.Effort != "" && !slices.Contains(llm.Efforts, k.Effort) {
		return unknownValue(k.EffortField, k.Effort)
	}
	return nil
}

func checkCallID(param, id string, longest int) *llm.Error {
	if id == "" {
		return missing(param)
	}
	if len(id) > longest {
		return llm.Invalid(param, "a call's id has at most %d characters, and this has %d", longest, len(id)).
			Coded("string_above_max_length")
	}
	return nil
}

// readChoiceWord reads a tool_choice that is a string.
func readChoiceWord(word string, c *llm.Choice) *llm.Error {
	c.None, c.Forced = word == "none", word == "required"
	if !c.None && !c.Forced && word != "auto" {
		return unknownValue("tool_choice", word)
	}
	return nil
}

type cacheOptions struct {
	Mode    string `json:"mode"`
	TTL     string `json:"ttl"`
	Prewarm bool   `json:"prewarm"`
}

func (o cacheOptions) caching(key, retention string, lifetimes ...string) (llm.Caching, *llm.Error) {
	if !slices.Contains([]string{"", "implicit", "explicit"}, o.Mode) {
		return llm.Caching{}, unknownValue("prompt_cache_options.mode", o.Mode)
	}
	ttl, err := lifetime("prompt_cache_options.ttl", o.TTL, lifetimes...)
	retained, _ := lifetime("", retention, "24h") // "in_memory" is the usual lifetime
	return llm.Caching{Marked: o.Mode == "explicit", Key: key, Lifetime: cmp.Or(ttl, retained)}, err
}

func breakpoint(raw json.RawMessage) *llm.Mark {
	if !present(raw) {
		return nil
	}
	return &llm.Mark{}
}

// A format asks for structured output.
type format struct {
	Type   string          `json:"type"`
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema"`
	Strict bool            `json:"strict"`
}

// read must follow the reading of the parts.
func (f format) read(param string, req *llm.Request) (err *llm.Error) {
	switch f.Type {
	case "", "text":
	case "json_object":
		req.JSON = true
		if !slices.ContainsFunc(req.Parts, func(p llm.Part) bool { return strings.Contains(strings.ToLower(p.Text), "json") }) {
			return llm.Invalid(param, "json_object needs the word JSON somewhere in the prompt")
		}
	case "json_schema":
		if f.Name == "" {
			return missing(param + ".name")
		}
		var strict *schema.Strictness
		if f.Strict {
			strict = openAIStrict
		}
		req.Schema, err = readSchema(param, f.Schema, strict)
	default:
		return unknownValue(param+".type", f.Type)
	}
	return err
}

type inputDetails struct {
	Cached  int  `json:"cached_tokens"`
	Written *int `json:"cache_write_tokens,omitempty"`
}

func newInputDetails(u llm.Usage, rules *llm.Rules) inputDetails {
	if rules.ReportsWrites {
		return inputDetails{u.Cached, &u.Written}
	}
	return inputDetails{Cached: u.Cached}
}

type outputDetails struct {
	Reasoning int `json:"reasoning_tokens"`
}
