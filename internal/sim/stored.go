package sim

import (
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/sim/dialect"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

// A storedRoute serves something on the shelf. The * in its pattern stands for an ID.
type storedRoute struct {
	method, pattern string
	serve           func(v *visit, id string) *llm.Error
}

var (
	openAIRoutes = []storedRoute{
		{http.MethodPost, "/v1/files", (*visit).upload},
		{http.MethodGet, "/v1/files", (*visit).listFiles},
		{http.MethodGet, "/v1/files/*", (*visit).showFile},
		{http.MethodDelete, "/v1/files/*", (*visit).deleteFile},
		{http.MethodGet, "/v1/files/*/content", (*visit).download},
		{http.MethodPost, "/v1/batches", (*visit).createOpenAIBatch},
		{http.MethodGet, "/v1/batches", (*visit).listOpenAIBatches},
		{http.MethodGet, "/v1/batches/*", (*visit).showOpenAIBatch},
		{http.MethodPost, "/v1/batches/*/cancel", (*visit).cancelOpenAIBatch},
	}
	anthropicRoutes = []storedRoute{
		{http.MethodPost, "/v1/messages/batches", (*visit).createAnthropicBatch},
		{http.MethodGet, "/v1/messages/batches", (*visit).listAnthropicBatches},
		{http.MethodGet, "/v1/messages/batches/*", (*visit).showAnthropicBatch},
		{http.MethodDelete, "/v1/messages/batches/*", (*visit).deleteAnthropicBatch},
		{http.MethodPost, "/v1/messages/batches/*/cancel", (*visit).cancelAnthropicBatch},
		{http.MethodGet, "/v1/messages/batches/*/results", (*visit).anthropicResults},
	}
	// These are served even where batches are not.
	otherRoutes = []storedRoute{
		{http.MethodGet, "/v1/responses/*", (*visit).showResponse},
		{http.MethodDelete, "/v1/responses/*", (*visit).deleteResponse},
		{http.MethodPost, "/v1/responses/*/cancel", (*visit).cancelResponse},
		{http.MethodGet, LedgerPath, (*visit).showLedger},
	}
)

// routeStored returns an endpoint for another method if the path has none for the request's.
func (s *Server) routeStored(r *http.Request) (e endpoint, found bool) {
	search := func(vendor dialect.Vendor, routes []storedRoute) {
		for _, route := range routes {
			if match, _ := path.Match(route.pattern, r.URL.Path); match && e.method != r.Method {
				before, _, _ := strings.Cut(route.pattern, "*")
				id, _, _ := strings.Cut(r.URL.Path[len(before):], "/")
				e, found = endpoint{vendor, route.method, func(v *visit) *llm.Error { return route.serve(v, id) }}, true
			}
		}
	}
	search(dialect.OpenAI, otherRoutes)
	if !s.cfg.NoBatches {
		search(dialect.OpenAI, openAIRoutes)
		search(dialect.Anthropic, anthropicRoutes)
	}
	return e, found
}

// A download is the body of a reply that is a file.
type download []byte

// fromShelf sends what look finds. The shelf is not held while a caller reads.
func (v *visit) fromShelf(look func(now time.Time) (any, *llm.Error)) *llm.Error {
	var body any
	err := v.shelf.open(func(now time.Time) (err *llm.Error) {
		body, err = look(now)
		return err
	})
	if content, ok := body.(download); ok && err == nil {
		v.w.Header().Set("Content-Type", "application/octet-stream")
		v.w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = v.w.Write(content)
	} else if err == nil {
		v.send(http.StatusOK, body)
	}
	return err
}

// withBatch sends what look makes of one of an API's batches.
func (v *visit) withBatch(api, id string, look func(b *batch, now time.Time) (any, *llm.Error)) *llm.Error {
	return v.fromShelf(func(now time.Time) (any, *llm.Error) {
		b := v.shelf.byID[id]
		if b == nil || b.api != api || b.deleted || b.response.lapsed(b, now) {
			return nil, notFound(id)
		}
		return look(b, now)
	})
}

// shelve adds a batch, and only after the delay tells the caller, who may have left.
// Prepare sees the shelf without the batch, and returns the reply.
func (v *visit) shelve(b *batch, prepare func() any) *llm.Error {
	var body any
	err := v.shelf.open(func(time.Time) *llm.Error {
		body = prepare()
		return v.shelf.add(b)
	})
	v.start = time.Now()
	if err == nil && v.waitUntil(v.cfg.scaled(v.cfg.BatchDelay)) {
		v.send(http.StatusOK, body)
	}
	return err
}

func notFound(id string) *llm.Error {
	return &llm.Error{Status: http.StatusNotFound, Message: "nothing was found with the ID " + strconv.Quote(id[:min(len(id), 80)])}
}

// A paging names the parameters of a list, and bounds its pages.
type paging struct {
	after, before string
	usual, most   int
}

// page returns the part of a list that a request asks for.
func page[T any](r *http.Request, p paging, all []T, id func(T) string, show func(T) any) (any, *llm.Error) {
	query, limit := r.URL.Query(), p.usual
	if query.Has("limit") {
		if limit, _ = strconv.Atoi(query.Get("limit")); limit < 1 || limit > p.most {
			return nil, llm.Invalid("limit", "this must be from 1 to %d", p.most).Coded("invalid_value")
		}
	}
	from, to := 0, len(all)
	for _, param := range []string{p.after, p.before} {
		cursor := query.Get(param)
		switch i := slices.IndexFunc(all, func(x T) bool { return id(x) == cursor }); {
		case cursor == "":
		case i < 0:
			return nil, llm.Invalid(param, "the list has no such ID").Coded("invalid_value")
		case param == p.after:
			from = i + 1
		default:
			to = max(from, i)
		}
	}
	out := dialect.Page{Data: []any{}, HasMore: to-from > limit}
	if p.before == "" {
		out.Object = "list" // as OpenAI has it
	}
	if query.Get(p.before) != "" {
		from = max(from, to-limit)
	}
	for _, x := range all[from:min(to, from+limit)] {
		out.Data, out.LastID = append(out.Data, show(x)), new(id(x))
		if out.FirstID == nil {
			out.FirstID = out.LastID
		}
	}
	return out, nil
}

func batchID(b *batch) string { return b.id }
