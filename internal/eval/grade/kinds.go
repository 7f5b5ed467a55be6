package grade

import (
	"strings"

	"github.com/hourgate/hourgate/internal/eval/suite"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
)

// A kind is a type of assertion.
type kind struct {
	// build reads an assertion, and makes no call. So what it refuses is known before a run starts.
	build func(*spec) (check, error)
	// calls counts the calls that the check makes to a judge, and to an embedder. It is nil for none.
	calls func(*spec) (judge, embedder int)
	// traits tell the reader of suites what it must know of the type.
	traits suite.Traits
}

// kinds has every type of assertion. Suites, their tables, estimates and "not-" all go by it.
var kinds = map[string]kind{
	"equals":        {build: equals},
	"contains":      {build: contains(exact, oneValue, wantAll)},
	"icontains":     {build: contains(strings.ToLower, oneValue, wantAll)},
	"contains-any":  {build: contains(exact, commaList, wantAny)},
	"contains-all":  {build: contains(exact, commaList, wantAll)},
	"icontains-any": {build: contains(strings.ToLower, commaList, wantAny)},
	"icontains-all": {build: contains(strings.ToLower, commaList, wantAll)},
	"starts-with":   {build: startsWith},
	"regex":         {build: regex},
	"levenshtein":   {build: editDistance},
	"finish-reason": {build: finishReason},

	"is-json":                       {build: isJSON},
	"contains-json":                 {build: containsJSON},
	"is-valid-openai-tools-call":    {build: validCalls(toolCalls)},
	"is-valid-openai-function-call": {build: validCalls(functionCall)},
	"is-valid-function-call":        {build: validCalls(functionCall)},

	"javascript": {build: javascript},
	"similar":    {build: similar, calls: func(s *spec) (int, int) { return 0, 1 + len(s.values()) }, traits: suite.Traits{Embeds: true}},
	"llm-rubric": {build: rubric, calls: func(*spec) (int, int) { return 1, 0 }},

	"cost":         {build: cost},
	"latency":      timing("the whole answer", func(c *trial.Conditions) record.Opt[float64] { return c.TotalMS }),
	"first-token":  timing("the first token", func(c *trial.Conditions) record.Opt[float64] { return c.FirstTokenMS }),
	"first-answer": timing("the first of the answer", func(c *trial.Conditions) record.Opt[float64] { return c.FirstAnswerMS }),
	"max-gap":      timing("the longest gap", func(c *trial.Conditions) record.Opt[float64] { return c.MaxGapMS }),
}

// Traits is the [suite.Types] of this package.
func Traits(name string) (suite.Traits, bool) {
	k, ok := kinds[name]
	return k.traits, ok
}

// foreign holds the starts of promptfoo's other types, which are no misspelling of ours.
var foreign = strings.Fields(`agent-rubric answer-relevance bleu classifier contains-html contains-sql contains-xml context-
	conversation-relevance factuality g-eval gleu guardrails is-html is-refusal is-sql is-xml max-score meteor model-graded-
	moderation numeric-match perplexity pi promptfoo: python rouge- ruby search-rubric select-best similar: skill-used
	tool-call-f1 trace- trajectory: webhook word-count`)
