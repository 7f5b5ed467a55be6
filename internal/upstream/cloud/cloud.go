// Package cloud reaches models on Azure OpenAI, Amazon Bedrock and Vertex AI.
// It changes a call's address, credentials and framing, so that an attempt sees
// the exchange that it would have had with the model's maker.
package cloud

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// A Service is one provider on a cloud. It is safe for concurrent use.
type Service struct {
	*config.Provider
	next     http.RoundTripper
	identity *keeper // nil if it is sent a key
}

// New returns the Service for p. Credentials are first looked up when a call needs them.
func New(p *config.Provider, next http.RoundTripper) *Service {
	s := &Service{Provider: p, next: next}
	if p.HasIdentity() {
		s.identity = &keeper{source: sourceOf(p, next)}
	}
	return s
}

// A Refusal says why a request was not sent. It holds no secret.
type Refusal wire.Error

func (r *Refusal) Error() string { return r.Message }

// Outcome is Rejected if the cloud has no way to take the request, and else the
// provider's credentials are at fault.
func (r *Refusal) Outcome() record.Outcome {
	if r.Status < http.StatusInternalServerError {
		return record.Rejected
	}
	return record.UpstreamError
}

func unsupported(format string, args ...any) error {
	return &Refusal{Status: http.StatusBadRequest, Code: "unsupported", Message: fmt.Sprintf(format, args...)}
}

// Of a client's headers only these go on. The clouds take orders from others,
// such as X-Amz-Target and X-Http-Method-Override, which would then be signed.
var passed = []string{
	"Accept", "Content-Type", "User-Agent", "Traceparent", "Tracestate",
	"Openai-Beta", "X-Client-Request-Id", "X-Ms-Client-Request-Id",
}

// Header returns what the cloud is sent of a client's headers, with key, if there is one.
func (s *Service) Header(client http.Header, key string) http.Header {
	h := make(http.Header, len(passed))
	for name, values := range client {
		if slices.Contains(passed, name) || strings.HasPrefix(name, "Anthropic-") {
			h[name] = values
		}
	}
	switch {
	case key == "":
	case s.Kind == catalog.Azure && client["Authorization"] == nil: // a client's own may be an Entra ID token
		h.Set("Api-Key", key)
	case s.Speaks[0] == record.Gemini && client["Authorization"] == nil:
		h.Set("X-Goog-Api-Key", key)
	default:
		h.Set("Authorization", "Bearer "+key)
	}
	return h
}

// Address turns req and out, as they would go to the model's maker, into what
// the cloud takes. Its error is a [Refusal].
func (s *Service) Address(req *http.Request, call *wire.Request, model string, out *wire.Outgoing) error {
	if s.Kind == catalog.Azure {
		return s.addressAzure(req, call, model)
	}
	asked, base := req.URL, *s.URLs[call.Dialect] // without the client's query, which is for another API
	req.URL = &base
	if call.Dialect == record.Gemini {
		return addressGemini(req, call, model, out, asked.Query().Get("alt") == "sse")
	}
	// Replies are read here before the attempt could decompress them.
	req.Header.Set("Accept-Encoding", "identity")
	req.Header.Set("Accept", jsonType)
	if s.Kind == catalog.Bedrock {
		return s.addressBedrock(req, call, model, out)
	}
	return s.addressVertex(req, call, model, out)
}

// segment matches a name that cannot leave its place in a path.
var segment = regexp.MustCompile(`^\w[\w.@-]*$`)

// Send makes a call that has been through Address, and whose GetBody is set.
func (s *Service) Send(req *http.Request) (*http.Response, error) {
	resp, err := s.authorized(req)
	if err != nil || s.Speaks[0] != record.Messages {
		return resp, err
	}
	return asMessages(req, resp)
}

// RoundTrip passes on a request that is not a call to a model, if [Service.Forwards] it.
func (s *Service) RoundTrip(req *http.Request) (*http.Response, error) {
	base := s.URLs[s.Speaks[0]]
	if !s.Forwards(req.Method, strings.TrimPrefix(req.URL.Path, base.Path)) {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, &Refusal{Status: http.StatusNotFound, Code: "unsupported", Message: "only its inference API is served"}
	}
	req = req.Clone(req.Context())
	pinQuery(req.URL, base)
	return s.authorized(req)
}

func (s *Service) authorized(req *http.Request) (*http.Response, error) {
	if s.identity == nil {
		return s.next.RoundTrip(req)
	}
	authorize, err := s.identity.get(req.Context())
	if err == nil {
		err = authorize(req)
	}
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	resp, err := s.next.RoundTrip(req)
	if err == nil && (resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden) {
		s.identity.doubt()
	}
	return resp, err
}
