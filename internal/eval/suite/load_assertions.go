package suite

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

// Traits are what reading an assertion depends on, beside its keys.
type Traits struct {
	Timed  bool // its threshold is in milliseconds, and may be written as a duration
	Embeds bool // of a provider for text and one for embeddings, it takes the second
}

// Types returns the traits of a type of assertion, which has no "not-", and whether the grader has that type.
type Types func(name string) (Traits, bool)

func (l *loader) assertions(given *node, depth int) (list []Assertion) {
	const deepest = 8
	for _, n := range l.openAll(given) {
		l.vet(n, assertionKeys)
		switch {
		case depth > deepest:
			l.fail(n, "sets of assertions are nested more than %d deep", deepest)
			return nil
		case n.get("type") == nil:
			l.fail(n, "an assertion needs a type")
			continue
		}
		kind := l.plain(n.get("type"))
		traits, _ := l.types(strings.TrimPrefix(kind, "not-"))
		a := Assertion{
			Type: kind, Threshold: l.threshold(n.get("threshold"), traits), Weight: l.number(n.get("weight")),
			Metric: l.plain(n.get("metric")), Transform: l.transform(n.get("transform")), RubricPrompt: l.rubricPrompt(n.get("rubricPrompt")),
			Assert: l.assertions(n.get("assert"), depth+1), Where: n.String(),
		}
		judge, embedder := l.graders(n.get("provider"))
		a.Provider = cmp.Or(judge, embedder)
		if traits.Embeds {
			a.Provider = cmp.Or(embedder, judge)
		}
		if settings := n.get("config"); settings.is(mapKind) {
			a.Config = []byte(settings.without("apiKey").json())
		}
		if l.value(&a, n.get("value")) {
			list = append(list, a)
		}
	}
	return list
}

// value sets that of an assertion, and reports whether it could.
func (l *loader) value(a *Assertion, n *node) bool {
	if n.isFile() {
		a.File = strings.TrimPrefix(n.text, filePrefix)
	}
	switch kind := strings.TrimPrefix(a.Type, "not-"); {
	case n == nil:
		return true
	case kind == "python", kind == "ruby": // the grader names these
	case n.isFile() && kind == "javascript" && hasType(n.text, scriptTypes...):
		code, _ := l.script(n)
		n = textAt(n.place, code)
	default:
		if n = l.openWithin(l.ownFilled(n)); n == nil {
			return false
		}
	}
	a.Value = []byte(n.json())
	return true
}

// rubricPrompt returns a judge's prompt, as text or as the JSON of a chat.
func (l *loader) rubricPrompt(n *node) string {
	if n = l.open(n); n.is(listKind) {
		n = l.chat(n)
	}
	return l.text(n)
}

// threshold is number, but that an assertion about time may have a duration, which becomes milliseconds.
func (l *loader) threshold(n *node, traits Traits) record.Opt[float64] {
	if n.is(textKind) && traits.Timed {
		if d, err := config.ParseDuration(n.text); err == nil {
			return record.Millis(d)
		}
	}
	return l.number(n)
}

// promptfooTypes are those that promptfoo reads in a cell, whether or not the grader has them.
const promptfooTypes = "answer-relevance bleu classifier contains contains-all contains-any contains-html contains-json contains-sql " +
	"contains-xml context-faithfulness context-recall context-relevance conversation-relevance cost equals factuality finish-reason " +
	"g-eval gleu guardrails icontains icontains-all icontains-any is-html is-json is-refusal is-sql is-valid-function-call " +
	"is-valid-openai-function-call is-valid-openai-tools-call is-xml javascript latency levenshtein llm-rubric meteor " +
	"model-graded-closedqa model-graded-factuality moderation perplexity perplexity-score python regex rouge-n ruby " +
	"search-rubric similar starts-with tool-call-f1 webhook word-count"

var (
	shorthand = regexp.MustCompile(`(?s)^(not-)?([a-z0-9-]+)(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?$`)
	oldTypes  = map[string]string{"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
	// listItem is one of the values between commas, which may have quotes around it.
	listItem = regexp.MustCompile(`\s*(?:"((?:[^"\\]|\\.)*)"\s*|([^,]+))(?:,|$)`)
)

func (l *loader) isType(name string) bool {
	_, graded := l.types(name)
	return graded || among(promptfooTypes, name)
}

// assertionOf reads promptfoo's short form, type(threshold):value. A cell that starts with no type is text to be equalled.
func (l *loader) assertionOf(cell *node) *node {
	a, text := &node{place: cell.place, kind: mapKind}, strings.TrimSpace(cell.text)
	put := func(key, value string) {
		if value != "" {
			a.set(key, textAt(cell.place, value))
		}
	}
	not, kind, threshold, value := "", "equals", "", text
	switch parts := shorthand.FindStringSubmatch(text); {
	case strings.HasPrefix(text, filePrefix) && hasType(text, ".py"):
		kind = "python"
	case strings.HasPrefix(text, filePrefix) && hasType(text, codeTypes...):
		kind = "javascript"
	case parts != nil && (l.isType(parts[2]) || oldTypes[parts[2]] != "" && parts[4] != ""):
		not, kind, threshold, value = parts[1], cmp.Or(oldTypes[parts[2]], parts[2]), parts[3], strings.TrimSpace(parts[4])
	}
	put("type", not+kind)
	if kind == "similar" {
		threshold = cmp.Or(threshold, "0.8") // promptfoo's, in this form only
	}
	put("threshold", threshold)
	if !strings.HasSuffix(kind, "-all") && !strings.HasSuffix(kind, "-any") {
		put("value", value)
		return a
	}
	values := &node{place: cell.place, kind: listKind}
	for _, item := range listItem.FindAllStringSubmatch(value, -1) {
		values.items = append(values.items, textAt(cell.place, strings.ReplaceAll(item[1], `\"`, `"`)+strings.TrimSpace(item[2])))
	}
	a.set("value", values)
	return a
}
