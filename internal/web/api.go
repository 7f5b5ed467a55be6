package web

import (
	"net/http"
	"reflect"
	"time"

	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// An Endpoint is an address that answers a GET with JSON.
type Endpoint struct {
	Path   string
	Params []string
	Result reflect.Type
}

// Endpoints lists them all. The OpenAPI file is made from this.
func Endpoints() []Endpoint {
	s := new(server)
	s.routes()
	return s.endpoints
}

// serveJSON is [server.page] for JSON.
func serveJSON[R any](s *server, mux *http.ServeMux, path string, build func(*query) (R, error), params ...string) {
	s.endpoints = append(s.endpoints, Endpoint{path, params, reflect.TypeFor[R]()})
	mux.Handle(path, s.handle(params, func(w http.ResponseWriter, q *query) error {
		result, err := build(q)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, result)
	}))
}

type heatmapResult struct {
	Timezone string    `json:"timezone"`
	Since    time.Time `json:"since"`
	Until    time.Time `json:"until"`
	*source.Scope
	Series []*week.Series `json:"series"`
}

func (s *server) heatmapJSON(q *query) (*heatmapResult, error) {
	sel, t, err := s.addUp(q, q.metrics)
	if err != nil {
		return nil, err
	}
	result := &heatmapResult{Timezone: q.zone.String(), Since: sel.Filter.Since, Until: sel.Filter.Until, Scope: sel.Scope}
	for _, m := range q.metrics {
		result.Series = append(result.Series, t.Series(m))
	}
	return result, nil
}

type requestsResult struct {
	Requests []*record.Record   `json:"requests"`
	Next     record.Opt[string] `json:"next"` // the "before" of the next page
}

func (s *server) requestsJSON(q *query) (requestsResult, error) {
	records, next, err := s.listed(q)
	return requestsResult{append([]*record.Record{}, records...), record.Opt[string]{V: next, Valid: next != ""}}, err
}
