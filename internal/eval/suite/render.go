package suite

import (
	"cmp"
	"maps"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/eval/suite/nunjucks"
)

var (
	hasTag = regexp.MustCompile(`\{\{\s*([\pL_][\pL\pN_]*)\s*\}\}`) // that holds only a name
	anyTag = regexp.MustCompile(`(?s)\{[{%].*?[%}]\}`)
)

// Render fills in a Nunjucks template. Nothing is escaped, and a variable that is not set is empty.
func Render(template string, vars Vars) (string, error) {
	t, err := nunjucks.Parse(template)
	if err != nil {
		return "", err
	}
	return t.Render(vars)
}

// RenderPrompt is [Render], but that in JSON it fills in each string, so that no value can break out of one.
func RenderPrompt(prompt string, vars Vars) (string, error) {
	return fill(prompt, func(template string) (string, error) { return Render(template, vars) })
}

// Render returns the prompt for a test.
func (p *Prompt) Render(t *Test) (string, error) {
	text, err := RenderPrompt(p.Raw, linked(t.Vars))
	if err != nil || t.Prefix == "" && t.Suffix == "" {
		return text, err
	}
	if chat, err := chatOf(text); err == nil && isJSON(text) && chat.Raw == strings.TrimSpace(text) {
		return wrapChat(chat, t.Prefix, t.Suffix), nil
	}
	return t.Prefix + text + t.Suffix, nil
}

// check finds the faults that a template has whatever its variables.
func (p *Prompt) check() error {
	_, err := fill(p.Raw, func(template string) (string, error) {
		_, err := nunjucks.Parse(template)
		return "", err
	})
	return err
}

// fill renders the text, or else each string of the JSON.
func fill(prompt string, render func(string) (string, error)) (string, error) {
	text := strings.TrimSpace(prompt)
	if !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, "{") || !isJSON(text) {
		return render(prompt)
	}
	var failure error
	size := 0
	filled := jsonString.ReplaceAllStringFunc(text, func(quoted string) string {
		if failure != nil {
			return quoted
		}
		out, err := render(gjson.Parse(quoted).Str)
		if size += len(out); size > nunjucks.MaxText {
			err = cmp.Or(err, nunjucks.ErrTooLong)
		}
		failure = err
		return quote(out)
	})
	return filled, failure
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// wrapChat puts a prefix and a suffix around the last message, since around the JSON they would make it text.
func wrapChat(chat gjson.Result, prefix, suffix string) string {
	messages := raws(chat)
	if !chat.IsArray() {
		return chat.Raw
	}
	last := body{json: messages[len(messages)-1]}
	path, kind := "content", `"text"`
	if last.get("parts").Exists() {
		path, kind = "parts", ""
	}
	if content := last.get(path); content.IsArray() {
		parts := raws(content)
		if prefix != "" {
			parts = append([]string{object("type", kind, "text", quote(prefix))}, parts...)
		}
		if suffix != "" {
			parts = append(parts, object("type", kind, "text", quote(suffix)))
		}
		last.raw(path, list(parts...))
	} else {
		last.text(path, prefix+content.Str+suffix)
	}
	messages[len(messages)-1] = last.json
	return list(messages...)
}

// linked returns vars as a prompt sees them: text loses one newline at its end, and may hold {{another}} variable.
func linked(vars Vars) Vars {
	const rounds = 5 // as in promptfoo
	texts := map[string]string{}
	for name, raw := range vars {
		if v := gjson.ParseBytes(raw); !v.IsObject() && !v.IsArray() {
			texts[name] = strings.TrimSuffix(v.String(), "\n")
		}
	}
	out, room := maps.Clone(vars), nunjucks.MaxText
	for name, text := range texts {
		if gjson.ParseBytes(vars[name]).Type != gjson.String {
			continue
		}
		for i := 0; i < rounds && strings.Contains(text, "{{"); i++ {
			text = hasTag.ReplaceAllStringFunc(text, func(tag string) string {
				other := hasTag.FindStringSubmatch(tag)[1]
				if value, known := texts[other]; known && other != name && len(value) <= room {
					room -= len(value)
					return value
				}
				return tag
			})
		}
		out[name] = []byte(quote(text))
	}
	return out
}
