package upstream

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// KeyHeaders are the headers in which clients send a key.
var KeyHeaders = dialects.KeyHeaders

// SimulatedHeader marks the simulator's replies.
const SimulatedHeader = "Hourgate-Simulated"

// UsesClientKey reports whether p is sent the key that is in a client's headers.
func (p *Provider) UsesClientKey(client http.Header) bool {
	return p.Credential != config.OwnKey &&
		slices.ContainsFunc(KeyHeaders, func(name string) bool { return client.Get(name) != "" })
}

// Header returns what p is sent of a client's headers, with the right key.
func (p *Provider) Header(d record.Dialect, client http.Header) http.Header {
	h := make(http.Header, len(client))
	clientKey, connection := p.UsesClientKey(client), client["Connection"]
	for name, values := range client {
		if !hopByHop(name, connection) && !forGateway(name) && (clientKey || !partOfCredential(name)) {
			h[name] = values
		}
	}
	if p.cloud != nil {
		h = p.cloud.Header(h, p.keyToSend(h))
	} else if !clientKey && p.APIKey != "" {
		dialects.API(d).Headers.Authorize(h, p.APIKey, p.Kind)
	}
	for name, value := range p.Headers {
		h.Set(name, value)
	}
	return h
}

// keyToSend returns the client's key, if that was left in h, and else p's own.
func (p *Provider) keyToSend(h http.Header) string {
	for _, name := range KeyHeaders {
		if key := h.Get(name); key != "" {
			return withoutScheme(key)
		}
	}
	return p.APIKey
}

// withoutScheme returns the credential in a header's value, which may start with "Bearer".
func withoutScheme(value string) string { return value[strings.LastIndexByte(value, ' ')+1:] }

// hopByHop reports whether a header ends at this hop, given the values of Connection.
func hopByHop(name string, connection []string) bool {
	switch name {
	case "Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authenticate", "Proxy-Authorization",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade", "Http2-Settings":
		return true
	}
	return httpguts.HeaderValuesContainsToken(connection, name)
}

// forGateway reports whether a request header is about the hop to Hourgate.
func forGateway(name string) bool {
	switch name {
	case "Content-Length", "Content-Encoding", "Accept-Encoding", "Expect", "Cookie", "Origin", "Forwarded", "X-Real-Ip":
		return true
	}
	return strings.HasPrefix(name, "Hourgate-") || strings.HasPrefix(name, "X-Forwarded-")
}

// partOfCredential includes the account that a key belongs to, which would be
// wrong beside another key.
func partOfCredential(name string) bool {
	switch name {
	case "Openai-Organization", "Openai-Project", "Chatgpt-Account-Id", "X-Goog-User-Project":
		return true
	}
	return slices.Contains(KeyHeaders, name)
}

// CleanReply removes from a reply's header what applies only to the provider's
// own site, and would be taken to apply to Hourgate's.
func CleanReply(h http.Header) {
	connection := h["Connection"]
	for name := range h {
		switch {
		case name == SimulatedHeader:
		case name == "Set-Cookie", name == "Alt-Svc", name == "Strict-Transport-Security", hopByHop(name, connection),
			strings.HasPrefix(name, "Access-Control-"), strings.HasPrefix(name, "Hourgate-"):
			delete(h, name)
		}
	}
	if !hasType(h, jsonType) && !hasType(h, eventStreamType) {
		h.Set("Content-Security-Policy", "sandbox") // its pages must not act as the dashboard
	}
}

const jsonType, eventStreamType = "application/json", "text/event-stream"

func hasType(h http.Header, mediaType string) bool {
	value := h.Get("Content-Type")
	return len(value) >= len(mediaType) && strings.EqualFold(value[:len(mediaType)], mediaType)
}

func requestID(h http.Header) string {
	for _, name := range []string{"X-Request-Id", "Request-Id", "Apim-Request-Id", "X-Generation-Id", "X-Amzn-Requestid"} {
		if values := h[name]; len(values) > 0 {
			return values[0]
		}
	}
	return ""
}
