package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/hourgate/hourgate/internal/insight/slo"
)

// sloLog writes 100 calls of a Monday, of which the 10 at 14:00 are slow.
func sloLog(t *testing.T, model string) {
	var text strings.Builder
	text.WriteString("at,model,first_token_ms,total_ms,output_tokens\n")
	for i := range 100 {
		hour, wait := 9, 400
		if i >= 90 {
			hour, wait = 14, 2500
		}
		fmt.Fprintf(&text, "2026-03-02T%02d:%02d:%02dZ,%s,%d,%d,100\n", hour, i/60, i%60, model, wait, wait+1000)
	}
	write(t, "calls.csv", text.String())
}

func TestSLO_WithNoneShowsBands(t *testing.T) {
	enter(t, "")
	sloLog(t, "big\x1b[2J")
	out := succeeds(t, "slo calls.csv")
	hasRows(t, out, "No SLO is set.", "big\ufffd[2J 100 90% 90% 90% 0", "Mon · #")
	contains(t, "slo", out, "The first token stands for the first answer in 100 requests")
}

func TestSLO_ByTheConfigWithoutItsSecrets(t *testing.T) {
	enter(t, `
routes: {chat: {targets: [acme/large], slo: {first_answer: 1s}}}
webhooks: {ops: {url: "${UNSET_URL}"}}`)
	sloLog(t, "large")
	hasRows(t, succeeds(t, "slo calls.csv --route chat"),
		"chat missed its SLO, with a goodput of 90%.", "Mon · A", "fast 14.4× 20× in 1 h 20× in 5 min yes",
		"Budget and burn windows end with the data, at 2026-03-02 14:02 UTC.")
}

func TestSLO_FlagsAndGate(t *testing.T) {
	enter(t, "")
	sloLog(t, "large")
	var result slo.Result
	check(t, json.Unmarshal([]byte(succeeds(t, "slo calls.csv --json --gate --target 90% --total 1s --per-token 4ms")), &result))
	equal(t, "missed", result.Routes[0].Missed, slo.Missed{Total: 10})

	out, message, status := run("slo calls.csv --gate --first-answer 2s")
	equal(t, "status", status, exitNotHeld)
	contains(t, "gate", out+message, "large missed its SLO", "the gate did not hold")
	_, message, status = run("slo calls.csv --gate --first-answer 2s --model other")
	equal(t, "with no calls", fmt.Sprint(status, strings.Contains(message, "no request could be judged")), "1 true")

	for flags, want := range map[string]string{
		"--gate":                 "--gate needs an SLO",
		"--first-answer 2":       `--first-answer "2": want a duration with a unit`,
		"--target 100%":          "leaves no budget",
		"--per-token 5ms":        "needs a --total",
		"--first-answer-warm 1s": "needs a --first-answer",
	} {
		fails(t, "slo calls.csv "+flags, exitBadInput, want)
	}
}

func TestSLO_KeepsADateOnOneLine(t *testing.T) {
	for padding := 80; padding < textWidth; padding++ {
		if got := sloLines(strings.Repeat("x", padding) + " since 2026-03-02"); !strings.Contains(got, "2026-03-02") {
			t.Fatalf("got %q", got)
		}
	}
}
