package upstream

import (
	"bytes"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
)

// describe says what the provider's error was, as far as that can be stored.
// A refusal's message often quotes the prompt or the key, and any other may.
func (a *attempt) describe(text string) string {
	f := a.Reply.Fault
	if f.Kind != "" && !a.quotesKey(f.Kind) {
		text += ", " + f.Kind
	}
	if f.Message != "" && a.Outcome != record.ClientError && !a.quotesKey(f.Message) && !a.quotesPrompt(f.Message) {
		text += ": " + f.Message
	}
	return text
}

func (a *attempt) quotesKey(text string) bool {
	secrets := []string{a.provider.APIKey}
	for _, name := range KeyHeaders {
		secrets = append(secrets, a.call.Header.Get(name))
	}
	for _, value := range a.provider.Headers {
		secrets = append(secrets, value)
	}
	for _, secret := range secrets {
		secret = withoutScheme(secret)
		if len(secret) > 3 && strings.Contains(text, secret[:min(len(secret), 16)]) {
			return true
		}
	}
	return false
}

// quotesPrompt reports whether text shares a run of 15 bytes with the request,
// the model's name aside. Text beyond ASCII may be escaped there, so it counts too.
func (a *attempt) quotesPrompt(text string) bool {
	const window, step = 12, 4
	body := a.call.Body
	if strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) && bytes.Contains(body, []byte(`\u`)) {
		return true
	}
	rest := []byte(strings.ReplaceAll(text, a.call.Model, ""))
	for ; len(rest) >= window; rest = rest[step:] {
		if bytes.Contains(body, rest[:window]) {
			return true
		}
	}
	return false
}
