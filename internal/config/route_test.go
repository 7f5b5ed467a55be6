package config

import (
	"strings"
	"testing"
)

func TestWarnings_NameATimerOnAModelThatThinksWithNoSign(t *testing.T) {
	cfg, err := Parse([]byte(`
providers: {openai: {api_key: k}, anthropic: {api_key: k}}
routes:
  timed: {targets: [openai/gpt-4.1, openai/gpt-5, anthropic/claude-sonnet-5-5], timeouts: {first_token: 10s}}
  patient: {targets: [openai/gpt-5]}
`), Options{File: "h.yaml", Env: env})
	if err != nil {
		t.Fatal(err)
	}
	if got := cfg.Warnings(); len(got) != 1 || !strings.Contains(got[0], `"timed": in Chat or Gemini, openai/gpt-5 `) {
		t.Errorf("warnings: %q", got)
	}
}

func TestKeepalive_CannotBeAFlood(t *testing.T) {
	_, err := Parse([]byte("providers: {openai: {api_key: k}}\nroutes: {r: {targets: [openai/m], keepalive: 15ms}}"), Options{File: "h.yaml", Env: env})
	if err == nil || !strings.Contains(err.Error(), "routes.r.keepalive: want at least 100ms") {
		t.Errorf("got %v", err)
	}
}

func TestWarnings_NameTheMissingKeyOfARoutesProviderThoughNoneIsListed(t *testing.T) {
	noVariables := func(string) (string, bool) { return "", false }
	cfg, err := Parse([]byte("routes: {r: {targets: [anthropic/claude-sonnet-5-5]}}"), Options{File: "h.yaml", Env: noVariables})
	if err != nil {
		t.Fatal(err)
	}
	if got := cfg.Warnings(); len(got) != 1 || !strings.Contains(got[0], "set ANTHROPIC_API_KEY") {
		t.Errorf("warnings: %q", got)
	}
}

func TestParse_AValueInPlaceOfKeysGetsTheirNames(t *testing.T) {
	_, err := Parse([]byte("routes: {r: {targets: [openai/m], slo: 2s}}"), Options{File: "h.yaml", Env: env})
	if err == nil || !strings.HasSuffix(err.Error(), "its keys are first_answer, max_gap, target, total") {
		t.Errorf("got %v", err)
	}
}
