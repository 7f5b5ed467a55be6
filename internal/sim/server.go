package sim

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/semaphore"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim/dialect"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

// Header is set to "true" on every reply, so that no figure from the simulator
// passes for a real one.
const Header = "Hourgate-Simulated"

const (
	maxBody      = 64 << 20 // bytes, before and after decompression
	maxModelName = 256
	waitingSlots = 4 // calls that may wait, for each slot
)

// A Server is a simulated provider. It has no goroutines of its own.
type Server struct {
	cfg *Config

	mu       sync.Mutex
	provider *provider
	bills    []Bill
	shelf    shelf

	slots    *semaphore.Weighted // nil for no limit
	inside   atomic.Int64        // calls that hold a slot or wait for one
	requests atomic.Uint64
}

// New returns a provider that starts now, which is what its faults count from.
// It panics if cfg does not pass [Config.Validate].
func New(cfg Config) *Server {
	s := &Server{provider: newProvider(cfg, time.Now())}
	s.cfg, s.shelf.room = &s.provider.cfg, maxHeld
	if cfg.Slots > 0 {
		s.slots = semaphore.NewWeighted(int64(cfg.Slots))
	}
	return s
}

// An endpoint answers one path. What it returns is sent as an error.
type endpoint struct {
	vendor dialect.Vendor
	method string
	serve  func(*visit) *llm.Error
}

var endpoints = map[string]endpoint{
	"/v1/chat/completions":       {dialect.OpenAI, http.MethodPost, generate(dialect.Chat)},
	"/v1/responses":              {dialect.OpenAI, http.MethodPost, generate(dialect.Responses)},
	"/v1/responses/input_tokens": {dialect.OpenAI, http.MethodPost, count(dialect.Responses, dialect.InputTokens)},
	"/v1/embeddings":             {dialect.OpenAI, http.MethodPost, (*visit).embed},
	"/v1/models":                 {dialect.OpenAI, http.MethodGet, (*visit).listModels},
	"/v1/messages":               {dialect.Anthropic, http.MethodPost, generate(dialect.Messages)},
	"/v1/messages/count_tokens":  {dialect.Anthropic, http.MethodPost, count(dialect.MessagesCount, dialect.InputTokens)},
	"/v1beta/models":             {dialect.Google, http.MethodGet, (*visit).listModels},
	":generateContent":           {dialect.Google, http.MethodPost, generate(dialect.Gemini)},
	":streamGenerateContent":     {dialect.Google, http.MethodPost, generate(dialect.Gemini)},
	":countTokens":               {dialect.Google, http.MethodPost, count(dialect.Gemini, dialect.TotalTokens)},
}

// route returns an endpoint with only a vendor for a path that is not served.
// Gemini's SDKs call /v1 or /v1beta, by their age.
func (s *Server) route(r *http.Request) endpoint {
	path := r.URL.Path
	_, method := dialect.GeminiMethod(path)
	if method != "" && (strings.HasPrefix(path, "/v1/models/") || strings.HasPrefix(path, "/v1beta/models/")) {
		path = ":" + method
	}
	e, found := endpoints[path]
	if !found {
		e, found = s.routeStored(r)
	}
	switch {
	case found && path != "/v1/models": // which all three serve
	case strings.HasPrefix(r.URL.Path, "/v1beta/") || r.Header.Get("X-Goog-Api-Key") != "":
		e.vendor = dialect.Google
	case r.Header.Get("Anthropic-Version") != "":
		e.vendor = dialect.Anthropic
	default:
		e.vendor = dialect.OpenAI
	}
	return e
}

// ServeHTTP answers one request. Faults that break the connection panic with
// [http.ErrAbortHandler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e := s.route(r)
	v := &visit{Server: s, w: w, r: r, vendor: e.vendor, id: fmt.Sprintf("sim%016x", mix(s.cfg.Seed, s.requests.Add(1)))}
	w.Header().Set(Header, "true")
	e.vendor.Identify(w.Header(), v.id)

	var err *llm.Error
	switch {
	case e.serve == nil:
		err = &llm.Error{Status: http.StatusNotFound, Message: "the simulator does not serve this path"}
	case r.Method != e.method:
		w.Header().Set("Allow", e.method)
		err = &llm.Error{Status: http.StatusMethodNotAllowed, Message: "this path takes " + e.method}
	case !s.authorised(r):
		err = &llm.Error{Status: http.StatusUnauthorized, Message: "the API key is missing or wrong"}
	default:
		err = e.serve(v)
	}
	if err != nil {
		v.fail(err, 0)
	}
}

func (s *Server) authorised(r *http.Request) bool {
	if s.cfg.APIKey == "" {
		return true
	}
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	for _, key := range []string{bearer, r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), r.URL.Query().Get("key")} {
		if subtle.ConstantTimeCompare([]byte(key), []byte(s.cfg.APIKey)) == 1 {
			return true
		}
	}
	return false
}

// A reader reads the request of one dialect.
type reader func(*http.Request, []byte) (dialect.Exchange, *llm.Error)

// prompt reads the request, and has its model accept it.
func (v *visit) prompt(read reader, window int) (dialect.Exchange, *llm.Prompt, *llm.Error) {
	body, err := readBody(v.r, maxBody)
	if err != nil {
		return nil, nil, err
	}
	return v.accept(read, body, window)
}

func (v *visit) accept(read reader, body []byte, window int) (dialect.Exchange, *llm.Prompt, *llm.Error) {
	x, err := read(v.r, body)
	if err != nil {
		return nil, nil, err
	}
	if len(x.Request().Model) > maxModelName {
		return nil, nil, llm.Invalid("model", "a model's name has at most %d bytes", maxModelName)
	}
	prompt, err := llm.Read(x.Request(), llm.Seal(v.cfg.Seed), window)
	return x, prompt, err
}

func generate(read reader) func(*visit) *llm.Error {
	return func(v *visit) *llm.Error {
		x, prompt, err := v.prompt(read, v.cfg.ContextTokens)
		if err != nil {
			return err
		}
		if prompt.Background {
			return v.startBackground(x.(dialect.Deferred), prompt)
		}
		v.serve(callOf(prompt), func(p *plan) {
			reply, s := p.compose(prompt, v.start)
			defer v.bill(prompt, reply, &s) // a fault may panic
			if prompt.Stream {
				v.stream(&s, reply.Blocks, x.Stream(v.w, reply))
			} else {
				v.whole(&s, x.Whole(reply))
			}
		})
		return nil
	}
}

func count(read reader, body func(tokens int) any) func(*visit) *llm.Error {
	return func(v *visit) *llm.Error {
		_, prompt, err := v.prompt(read, 0)
		if err == nil {
			v.send(http.StatusOK, body(prompt.Tokens))
		}
		return err
	}
}

func (v *visit) embed() *llm.Error {
	body, err := readBody(v.r, maxBody)
	if err != nil {
		return err
	}
	e, err := dialect.ReadEmbeddings(body)
	if err != nil {
		return err
	}
	v.serve(&call{dialect: record.Chat, model: e.Model, digest: xxhash.Sum64(body), tokens: e.Tokens}, func(p *plan) {
		v.whole(new(p.schedule(0, 0)), e.Whole())
	})
	return nil
}

func (v *visit) listModels() *llm.Error {
	v.send(http.StatusOK, v.vendor.Models(llm.Models))
	return nil
}
