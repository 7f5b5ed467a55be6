package upstream

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/wire"
)

// redacted stands for a secret. It is no longer than the shortest.
const redacted = "[redacted]"

// Secrets are what a provider was sent that its client must not learn, in each spelling
// that a reply may give them. Some servers quote the credential that they refuse.
type secrets [][]byte

// add takes a value, unless it is a placeholder such as "ollama", which may be a word of a message.
func (s *secrets) add(value string) {
	const shortest, shortestWithDigit = 16, len(redacted)
	value = withoutScheme(value)
	if len(value) < shortestWithDigit || len(value) < shortest && !strings.ContainsAny(value, "0123456789") {
		return
	}
	for _, spelling := range []string{
		value, url.QueryEscape(value), strings.Trim(string(wire.JSON(value)), `"`),
		strings.ReplaceAll(value, "/", `\/`), strings.ReplaceAll(value, "=", `\u003d`), // as PHP and Google write JSON
	} {
		if !slices.ContainsFunc(*s, func(known []byte) bool { return string(known) == spelling }) {
			*s = append(*s, []byte(spelling))
		}
	}
}

// keys returns the credentials of the request that got resp, unless they were the client's own.
func (p *Provider) keys(client http.Header, resp *http.Response) (s secrets) {
	s.add(p.APIKey)
	if sent := resp.Request; sent != nil && !p.UsesClientKey(client) {
		for _, name := range KeyHeaders {
			s.add(sent.Header.Get(name))
		}
		s.add(sent.Header.Get("X-Amz-Security-Token"))
	}
	return s
}

// secrets returns the keys, and all else in p's config that may be one.
func (p *Provider) secrets(client http.Header, resp *http.Response) secrets {
	s := p.keys(client, resp)
	for name, value := range p.Headers {
		if !isPublic(name) {
			s.add(value)
		}
	}
	for _, u := range p.URLs {
		for name, values := range u.Query() {
			if !isPublic(name) {
				s.add(values[0])
			}
		}
	}
	slices.SortFunc(s, func(a, b []byte) int { return len(b) - len(a) }) // one may hold another
	return s
}

// isPublic reports whether a header or parameter chooses a feature, so that an error is of little use without its value.
func isPublic(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, "-beta") || strings.HasSuffix(name, "version") || name == "host" || name == "content-type" || name == "accept"
}

// hide returns text without the secrets. It leaves text as it is.
func (s secrets) hide(text []byte) []byte {
	for _, secret := range s {
		if bytes.Contains(text, secret) {
			text = bytes.ReplaceAll(text, secret, []byte(redacted))
		}
	}
	return text
}

func (s secrets) hideInHeader(h http.Header) {
	for _, values := range h {
		for i, value := range values {
			values[i] = string(s.hide([]byte(value)))
		}
	}
}

// hideInFault allows for a message that was clipped in the middle of a secret.
func (s secrets) hideInFault(f *wire.Fault) {
	for _, field := range []*string{&f.Kind, &f.Message} {
		text := s.hide([]byte(*field))
		if len(*field) == wire.MaxName {
			text = text[:len(text)-s.begunAtEnd(text)]
		}
		*field = string(text)
	}
}

// begunAtEnd returns how many of text's last bytes may be the start of a secret.
func (s secrets) begunAtEnd(text []byte) (longest int) {
	for _, secret := range s {
		for n := min(len(secret)-1, len(text)); n > longest; n-- {
			if bytes.HasSuffix(text, secret[:n]) {
				longest = n
			}
		}
	}
	return longest
}

// secrets are worked out only once a reply has gone wrong, so a sound one pays nothing.
func (a *attempt) secrets() secrets {
	if a.hidden == nil {
		a.hidden = a.provider.secrets(a.call.Header, a.response)
	}
	return a.hidden
}

// discreet returns a part of the reply as the client may have it.
func (a *attempt) discreet(text []byte) []byte {
	if a.Reply.Fault == nil {
		return text
	}
	a.hideFault()
	return a.secrets().hide(text)
}

func (a *attempt) hideFault() {
	if a.Reply.Fault != nil {
		a.secrets().hideInFault(a.Reply.Fault)
	}
}
