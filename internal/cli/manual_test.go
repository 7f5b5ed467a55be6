package cli

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var repository = os.DirFS("../..")

// manual returns the text of each README and page, by its path in the repository.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"README*.md", "docs/*.md", "docs/*/*.md"} {
		names, err := fs.Glob(repository, pattern)
		check(t, err)
		for _, name := range names {
			text, err := fs.ReadFile(repository, name)
			check(t, err)
			pages[name] = string(text)
		}
		if len(names) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
	}
	return pages
}

var (
	codeBlock = regexp.MustCompile("(?ms)^```.*?^```$")
	pageLink  = regexp.MustCompile(`\]\(([^)#:\s]*)(?:#([^)\s]*))?\)`) // but not one to another site
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\pL\pN _-]`)
)

// hasAnchor reports whether GitHub would give one of a page's headings that name.
func hasAnchor(page, anchor string) bool {
	for _, h := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		if strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestManual_LinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for name, text := range pages {
		for _, l := range pageLink.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target := name
			if l[1] != "" {
				target = path.Join(path.Dir(name), l[1])
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if l[2] != "" && !hasAnchor(pages[target], l[2]) {
				t.Errorf("%s: %s has no heading #%s", name, target, l[2])
			}
		}
		if strings.HasPrefix(name, "docs/") && !strings.Contains(pages["README.md"], "("+name+")") {
			t.Errorf("README.md does not lead to %s", name)
		}
	}
}

var (
	// commandLine finds a command in a code block or between backticks, up to where the shell would end it.
	commandLine = regexp.MustCompile("(?m)(?:^|^\\$ |^sudo |`|\\| |\\$\\()hourgate((?: [a-z]+)+)([^`#|;&)\n]*)")
	longFlag    = regexp.MustCompile(` (--[a-z][a-z-]*)`)
)

func TestManual_UsesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	helps := map[string]string{}
	help := func(command string) string {
		if helps[command] == "" {
			helps[command], _, _ = run(command + " --help")
		}
		return helps[command]
	}
	for name, text := range manual(t) {
		for _, m := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", ""), -1) {
			if m[1] == " chat" { // the name of a span
				continue
			}
			command := ""
			for word := range strings.FieldsSeq(m[1]) {
				if !strings.Contains(help(command), "hourgate"+command+" [command]") {
					break // the rest are arguments
				}
				if command += " " + word; !strings.Contains(help(command), "Usage:\n  hourgate"+command) {
					t.Errorf("%s: there is no `hourgate%s`", name, command)
				}
			}
			for _, flag := range longFlag.FindAllStringSubmatch(m[2], -1) {
				if !strings.Contains(help(command), " "+flag[1]+" ") {
					t.Errorf("%s: `hourgate%s` has no %s", name, command, flag[1])
				}
			}
		}
	}
	if len(helps) < 30 {
		t.Errorf("only %d commands were found", len(helps))
	}
}
