package config

import (
	"strings"
	"testing"
)

func parseBare(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse([]byte(text), Options{File: "hourgate.yaml", Env: func(string) (string, bool) { return "", false }})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestUnpriced_IsWarnedOfWithALineThatMendsIt(t *testing.T) {
	const base = "providers: {p: {base_url: 'http://p'}, openai: {}}\n"
	for _, tt := range []struct{ routes, more, want, under string }{
		{"[r]", "routes: {r: {targets: [openai/gpt-5-mini, 'p/llama3:8b']}}", `route "r" until p/llama3:8b has`, "models"},
		{"['p/a #b']", "", "cannot use p/a #b until", "models"},
		{"['p/*']", "", `a model of provider "p"`, "models"},
		{"[p/m]", "models: {p/m: {price: {input: 1, output: 1, currency: CNY}}}", "cannot use p/m until", "currencies"},
		{"['p/*']", "models: {p/m: {price: {input: 1}}}", "an output rate", ""},
		{"['p/*']", "models: {p/embed: {price: {input: 1}}}", "", ""},
		{"['openai/*']", "routes: {r: {targets: [p/m]}}", "", ""},
	} {
		text := base + "keys: {web: {secret: s, spend_usd: 5/d, routes: " + tt.routes + "}}\n" + tt.more
		got := strings.Join(parseBare(t, text).keyWarnings(), "\n")
		if !strings.Contains(got, tt.want) || (got == "") != (tt.want == "") || strings.Contains(got, "\n") {
			t.Errorf("%s\nwarns %q, want %q", text, got, tt.want)
		}
		if _, advice, _ := strings.Cut(got, "add this under "+tt.under); tt.under != "" {
			_, line, _ := strings.Cut(advice, ": ")
			if left := parseBare(t, text+"\n"+tt.under+":\n  "+line).keyWarnings(); left != nil {
				t.Errorf("after %q, it warns %q", line, left)
			}
		}
	}
}
