package suite

import (
	"cmp"
	"encoding/csv"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	promptKeys = keys{read: "raw id label display", unsupported: "config function"}

	separator = regexp.MustCompile(`(?m)^---[ \t]*$`)
	// service starts a prompt that another program would supply.
	service = regexp.MustCompile(`^(exec:|(langfuse|portkey|helicone)://)`)
	// unknowable is what promptfoo gives a template beside the variables, and would be empty here.
	unknowable = regexp.MustCompile(`[{ ](_conversation\b|env\.)`)
)

// A draft is a prompt whose label may not be unique.
type draft struct {
	*node
	label string
}

func (l *loader) prompts(root *node) {
	given := root.get("prompts")
	entries := given.each()
	switch {
	case given.is(mapKind) && given.get("raw") == nil && given.get("id") == nil: // files, each with its label
		entries = nil
		for file, label := range given.members() {
			entry := &node{place: file.place, kind: mapKind}
			entry.add(textAt(file.place, "id"), file)
			entry.add(textAt(file.place, "label"), label)
			entries = append(entries, entry)
		}
	case len(entries) > 0 && entries[0].get("role") != nil: // one chat
		entries = []*node{given}
	}
	seen, before := map[string]int{}, len(l.Unsupported)
	for _, entry := range entries {
		for _, d := range l.prompt(entry) {
			p := Prompt{Raw: l.text(d.node)}
			if err := p.check(); err != nil {
				l.fail(d.node, "the prompt's template: %v", err)
			}
			if name := unknowable.FindString(strings.Join(anyTag.FindAllString(p.Raw, -1), " ")); name != "" {
				l.unsupported(d.node, "a prompt that uses %s in this way", strings.Trim(name, "{ ."))
				continue
			}
			p.Label = unique(seen, cmp.Or(d.label, shorten(p.Raw)), "%s (%d)")
			l.ids[p.Label] = l.plain(entry.get("id"))
			l.Prompts = append(l.Prompts, p)
		}
	}
	switch {
	case len(l.Prompts) > maxListed:
		l.fail(given, "there are more than %d prompts", maxListed)
	case len(l.Prompts) > 0, len(l.faults) > 0:
	case len(l.Unsupported) > before:
		l.fail(nil, "no prompt is supported:\n%s", strings.Join(l.Unsupported[before:], "\n"))
	default:
		l.fail(root, "the suite has no prompts")
	}
}

// shorten makes a label of a prompt's text.
func shorten(text string) string {
	const most = 60
	words := []rune(strings.Join(strings.Fields(text), " "))
	if len(words) > most {
		return string(words[:most-1]) + "…"
	}
	return string(words)
}

func (l *loader) prompt(n *node) []draft {
	if n.is(mapKind) {
		l.vet(n, promptKeys)
		source, label := cmp.Or(n.get("raw"), n.get("id")), l.text(cmp.Or(n.get("label"), n.get("display")))
		if source == nil || source.is(mapKind) {
			l.fail(n, "a prompt needs text or a chat in raw, or a file in id")
			return nil
		}
		if id := n.get("id"); id != source {
			label = cmp.Or(label, l.text(id))
		}
		drafts := l.prompt(source)
		for i := range drafts {
			if label != "" && len(drafts) > 1 {
				drafts[i].label = label + ": " + cmp.Or(drafts[i].label, shorten(drafts[i].text))
			} else if label != "" {
				drafts[i].label = label
			}
		}
		return drafts
	}
	switch {
	case n.is(listKind):
		return []draft{{node: l.chat(n)}}
	case n.absent() || strings.TrimSpace(n.text) == "":
		l.fail(n, "a prompt is empty")
	case service.MatchString(n.text):
		l.unsupported(n, "a prompt from %s", service.FindString(n.text))
	case !namesFile(n):
		return []draft{{node: n}}
	case hasType(n.text, codeTypes...):
		l.unsupported(n, "a prompt that is a function, %s", n.text)
	default:
		var drafts []draft
		for _, path := range l.paths(n) {
			drafts = append(drafts, l.promptFile(n, path)...)
		}
		return drafts
	}
	return nil
}

// namesFile also knows the older form, a path with no file://.
func namesFile(n *node) bool {
	return n.isFile() || !strings.ContainsAny(n.text, " \n{") &&
		hasType(n.text, slices.Concat(dataTypes, lineTypes, codeTypes, []string{".txt", ".md", ".j2", ".csv"})...)
}

// chat returns a conversation as the text of its JSON.
func (l *loader) chat(n *node) *node {
	if n == nil {
		return nil
	}
	return textAt(n.place, l.filled(l.openWithin(n)).json())
}

func (l *loader) promptFile(n *node, path string) (drafts []draft) {
	text := l.fileText(n, path)
	if text == nil {
		return nil
	}
	name, err := filepath.Rel(l.dir, path)
	if err != nil {
		name = path
	}
	name = filepath.ToSlash(name)
	var pieces []string
	switch {
	case hasType(path, ".csv"):
		return l.promptTable(text)
	case hasType(path, ".json") && !isJSON(text.text): // a template, which is JSON once it is filled in
		pieces = []string{text.text}
	case hasType(path, dataTypes...):
		if data, err := parse(path, []byte(text.text)); err == nil && !data.is(textKind) {
			return []draft{{l.chat(data), name}}
		} else if err != nil && !strings.Contains(text.text, "{{") && !strings.Contains(text.text, "{%") {
			l.check(err)
		}
		pieces = []string{text.text}
	case hasType(path, lineTypes...):
		pieces = strings.Split(text.text, "\n")
	case hasType(path, ".md", ".j2"): // in which --- is a rule or ends front matter
		pieces = []string{text.text}
	default:
		pieces = separator.Split(text.text, -1)
	}
	at := text.place
	for _, piece := range pieces {
		if words := strings.TrimSpace(piece); words != "" {
			drafts = append(drafts, draft{textAt(at, words), name + ": " + shorten(words)})
		}
		at.line += strings.Count(piece, "\n")
		if hasType(path, lineTypes...) {
			at.line++
		}
	}
	switch len(drafts) {
	case 0:
		l.fail(text, "the file holds no prompt")
	case 1:
		drafts[0].label = name
	}
	return drafts
}

// promptTable reads the columns prompt and label, or else a prompt from each line.
func (l *loader) promptTable(text *node) (drafts []draft) {
	header, _, _ := strings.Cut(text.text, "\n")
	if names, err := csv.NewReader(strings.NewReader(strings.NewReplacer(";", ",", "\t", ",").Replace(header))).Read(); err == nil && slices.Contains(names, "prompt") {
		for _, row := range l.table(text.file, []byte(text.text)) {
			if prompt := row.get("prompt"); prompt != nil && prompt.text != "" {
				drafts = append(drafts, draft{prompt, l.plain(row.get("label"))})
			}
		}
		return drafts
	}
	for i, line := range strings.Split(text.text, "\n") {
		if line = strings.TrimSpace(line); line != "" {
			drafts = append(drafts, draft{node: textAt(place{text.file, i + 1}, line)})
		}
	}
	return drafts
}
