package suite

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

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
		a := Assertion{
			Type: l.plain(n.get("type")), Threshold: l.threshold(n), Weight: l.number(n.get("weight")),
			Metric: l.plain(n.get("metric")), Transform: l.transform(n.get("transform")), RubricPrompt: l.rubricPrompt(n.get("rubricPrompt")),
			Assert: l.assertions(n.get("assert"), depth+1), Where: n.String(),
		}
		judge, embedder := l.graders(n.get("provider"))
		if a.Provider = cmp.Or(judge, embedder); strings.Contains(a.Type, "similar") {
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
func (l *loader) threshold(assertion *node) record.Opt[float64] {
	n, kind := assertion.get("threshold"), strings.TrimPrefix(l.plain(assertion.get("type")), "not-")
	if n.is(textKind) && among("latency first-token first-answer max-gap", kind) {
		if d, err := config.ParseDuration(n.text); err == nil {
			return record.Millis(d)
		}
	}
	return l.number(n)
}

// assertionTypes are promptfoo's, supported or not, and Hourgate's own. A cell that starts with none is text to be equalled.
const assertionTypes = "answer-relevance bleu classifier contains contains-all contains-any contains-html contains-json contains-sql " +
	"contains-xml context-faithfulness context-recall context-relevance conversation-relevance cost equals factuality finish-reason " +
	"g-eval gleu guardrails icontains icontains-all icontains-any is-html is-json is-refusal is-sql is-valid-function-call " +
	"is-valid-openai-function-call is-valid-openai-tools-call is-xml javascript latency levenshtein llm-rubric meteor " +
	"model-graded-closedqa model-graded-factuality moderation perplexity perplexity-score python regex rouge-n ruby " +
	"search-rubric similar starts-with tool-call-f1 webhook word-count first-token first-answer max-gap"

var (
	shorthand = regexp.MustCompile(`(?s)^(not-)?([a-z0-9-]+)(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?$`)
	oldTypes  = map[string]string{"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
	// listItem is one of the values between commas, which may have quotes around it.
	listItem = regexp.MustCompile(`\s*(?:"((?:[^"\\]|\\.)*)"\s*|([^,]+))(?:,|$)`)
)

// assertionOf reads promptfoo's short form, type(threshold):value.
func assertionOf(cell *node) *node {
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
	case parts != nil && (among(assertionTypes, parts[2]) || oldTypes[parts[2]] != "" && parts[4] != ""):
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
