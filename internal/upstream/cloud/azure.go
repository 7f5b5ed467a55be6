package cloud

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// addressAzure leaves the body alone. Responses has the deployment there in every version.
func (s *Service) addressAzure(req *http.Request, call *wire.Request, deployment string) error {
	base := s.URLs[call.Dialect]
	pinQuery(req.URL, base)
	if !s.UsesDeployments() || call.Dialect != record.Chat {
		return nil
	}
	if !segment.MatchString(deployment) {
		return unsupported("%q is not the name of a deployment", deployment)
	}
	req.URL.Path = base.Path + "/deployments/" + deployment + call.Path
	return nil
}

// pinQuery lets the config, and never a client, choose the API's version.
func pinQuery(u, base *url.URL) {
	query := u.Query()
	query.Del("api-version")
	maps.Copy(query, base.Query())
	u.RawQuery = query.Encode()
}

// besideInference matches what Azure's clients need beside their calls: the
// models, and the responses that those calls stored.
var besideInference = regexp.MustCompile(
	`^(GET /models(/\w[\w.-]*)?|(GET|DELETE) /responses/[\w-]+|GET /responses/[\w-]+/input_items|POST /responses/[\w-]+/cancel)$`)

// Forwards reports whether a request that is not a call to a model is passed on.
// A cloud's identity may open far more than a model, so it goes with nothing else.
// Bedrock and Vertex AI have none of their makers' other endpoints.
func (s *Service) Forwards(method, path string) bool {
	return s.Kind == catalog.Azure && (s.identity == nil || besideInference.MatchString(method+" "+path))
}
