package translate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// Where a dialect needs an output cap, these stand in for none: one that every current
// model takes, and for a known model the most that leaves its prompt room.
const (
	usualCap   = 8192
	highestCap = 32000
)

func (c *conversion) fitCap() {
	switch tokens, given := c.MaxTokens.Get(); {
	case given && tokens < 1:
		c.Refuse("an output cap of %d does not translate", tokens)
	case given:
		c.MaxTokens.V = c.capFor(tokens, &c.Notes)
	case c.terms().NeedsCap:
		c.MaxTokens.V = min(cmp.Or(c.to.MaxOutput, usualCap), highestCap)
		c.Change("output cap", fmt.Sprintf("set to %d", c.MaxTokens.V))
	}
}

// capFor returns the output cap nearest to the client's that the target takes.
func (f *fitting) capFor(tokens int64, notes *neutral.Notes) int64 {
	switch least := f.terms().LeastCap; {
	case f.to.MaxOutput > 0 && tokens > f.to.MaxOutput:
		notes.Change("output cap", fmt.Sprintf("lowered to %d", f.to.MaxOutput))
		return f.to.MaxOutput
	case f.dialect != f.src.Dialect && tokens < least:
		notes.Change("output cap", fmt.Sprintf("raised to %d", least))
		return least
	}
	return tokens
}

// samples reports whether the model takes temperature and the like while it thinks so.
func (f *fitting) samples(t neutral.Thinking) bool {
	return f.to.Sampling.Allows(f.thinks(t)) && (f.dialect != record.Messages || t.Budget == 0 && !t.On)
}

func (c *conversion) fitSampling() {
	s, terms, samples := &c.Sampling, c.terms(), c.samples(c.Thinking)
	penalises := terms.Penalties && !c.to.NoPenalties
	for _, knob := range []struct {
		name, usual string
		value       *json.Number
		taken       bool
	}{
		{"temperature", "1", &s.Temperature, samples},
		{"top_p", "1", &s.TopP, samples && (!c.to.OneSampler || s.Temperature == "")},
		{"top_k", "", &s.TopK, samples && terms.TopK},
		{"seed", "", &s.Seed, terms.Seed && c.to.Kind != "mistral"},
		{"frequency_penalty", "0", &s.FrequencyPenalty, penalises},
		{"presence_penalty", "0", &s.PresencePenalty, penalises},
	} {
		if !knob.taken && *knob.value != "" {
			c.DropIf(strings.TrimSuffix(string(*knob.value), ".0") != knob.usual, knob.name)
			*knob.value = ""
		}
	}
	if heat, _ := s.Temperature.Float64(); terms.MaxTemperature > 0 && heat > terms.MaxTemperature {
		s.Temperature = json.Number(fmt.Sprint(terms.MaxTemperature))
		c.Change("temperature", "lowered to "+string(s.Temperature))
	}
	s.TopK = json.Number(strings.TrimSuffix(string(s.TopK), ".0")) // Gemini's is a float
	c.fitStops()
}

func (c *conversion) fitStops() {
	given := len(c.Stops)
	c.Stops = slices.DeleteFunc(c.Stops, c.isBlank)
	most := c.terms().MaxStops
	if c.dialect == record.Chat && c.to.Maker == "openai" && c.to.NoPenalties {
		most = 0
	}
	c.Stops = c.Stops[:min(len(c.Stops), most)]
	switch len(c.Stops) {
	case given:
	case 0:
		c.Drop("stop strings")
	default:
		c.Change("stop strings", fmt.Sprintf("%d of %d kept", len(c.Stops), given))
	}
}

// fitExtras leaves out the fields that a server which only copies an API may refuse.
func (c *conversion) fitExtras() {
	const longestID = 64
	openAI := c.to.IsOpenAI() && (c.dialect == record.Chat || c.dialect == record.Responses)
	keep := func(value *string, taken bool, name string) {
		if !taken && *value != "" {
			*value = ""
			c.Drop(name)
		}
	}
	keep(&c.User, openAI || c.dialect == record.Messages, "user ID")
	keep(&c.CacheKey, openAI && len(c.CacheKey) <= longestID, "prompt_cache_key")
	keep(&c.Verbosity, openAI && c.to.Thinking.Default != catalog.Unable, "verbosity")
	if len(c.User) > longestID {
		c.User = digest(c.User, 32)
		c.Change("user ID", "hashed")
	}
	for p := range c.Parts() {
		if p.Media != nil && p.Media.Detail != "auto" {
			keep(&p.Media.Detail, c.dialect == record.Responses || c.dialect == record.Chat && p.Media.Detail != "original", "image detail")
		}
	}
}

// fitMarks keeps each cache mark in its place, if the target has that place.
func (c *conversion) fitMarks() {
	const mostMarks = 4
	controls := c.dialect == record.Messages || c.dialect == record.Chat && c.to.Cache.Kind == catalog.Marked
	breakpoints := !controls && (c.dialect == record.Chat || c.dialect == record.Responses) && c.to.Cache.Breakpoints
	var kept []**neutral.Mark
	place := func(mark **neutral.Mark, taken bool) {
		switch {
		case *mark == nil:
		case taken:
			c.DropIf(breakpoints && (*mark).TTL != "", "cache marks' lifetimes")
			kept = append(kept, mark)
		default:
			*mark = nil
			c.Drop("cache marks")
		}
	}
	for i := range c.Tools {
		place(&c.Tools[i].Mark, controls)
	}
	for _, turn := range c.Turns {
		for i := range turn.Parts {
			p := &turn.Parts[i]
			for j := range p.Content {
				place(&p.Content[j].Mark, controls || breakpoints)
			}
			textless := p.Kind == neutral.CallPart || p.Kind == neutral.ResultPart && len(p.Content) == 0
			place(&p.Mark, p.Kind != neutral.ThoughtPart && (c.dialect == record.Messages ||
				!textless && (controls || breakpoints && turn.Role != neutral.AssistantRole)))
		}
	}
	place(&c.Mark, controls)
	for _, mark := range kept[:max(0, len(kept)-mostMarks)] {
		*mark = nil
		c.Drop("cache marks before the last four")
	}
}
