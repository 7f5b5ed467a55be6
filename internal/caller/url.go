package caller

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/wire"
)

// ToURL returns a Caller whose calls all go to one base URL, with a key that may be empty.
// They are timed here, and not recorded. A Hourgate there records them as from the source.
// Prices are those of cfg for the target that it names, or else for the model.
func ToURL(cfg *config.Config, transport http.RoundTripper, url, key string, source record.Source) (*Caller, error) {
	c := &Caller{cfg: cfg, table: route.NewTable(cfg), remote: map[record.Source]*engine.Engine{}}
	for _, source := range []record.Source{record.Eval, record.Load} {
		own, err := configFor(url, key, source)
		if err != nil {
			return nil, err
		}
		c.remote[source] = engine.New(engine.Options{Config: own, Transport: overhearer{transport}, Record: func(*record.Record) {}, Heedless: source == record.Load})
	}
	return c.As(source), nil
}

// server is the name of the provider that stands for a URL.
const server = "server"

func configFor(url, key string, source record.Source) (*config.Config, error) {
	// JSON is YAML. The replacement keeps a dollar in the URL or the key from being read as a variable.
	quote := func(text string) []byte { return wire.JSON(strings.ReplaceAll(text, "${", "$${")) }
	text := fmt.Appendf(nil, `{providers: {%s: {base_url: %s, api_key: %s, headers: {Hourgate-Source: %s}}}}`, server, quote(url), quote(key), source)
	own, err := config.Parse(text, config.Options{File: "-", Listen: "127.0.0.1:0", Env: func(string) (string, bool) { return "", false }})
	if err != nil {
		_, why, _ := strings.Cut(err.Error(), "providers."+server+".")
		return nil, errors.New(strings.TrimPrefix(why, "base_url: "))
	}
	return own, nil
}

// remarks are what a Hourgate says of a call in the head of its reply.
type remarks struct{ id, target string }

// An overhearer notes them in a call's context, before the engine here puts its own in their place.
type overhearer struct{ http.RoundTripper }

func (l overhearer) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := l.RoundTripper.RoundTrip(req)
	if said, ok := req.Context().Value(overhearer{}).(*remarks); ok && err == nil {
		*said = remarks{resp.Header.Get("Hourgate-Request-Id"), resp.Header.Get("Hourgate-Target")}
	}
	return resp, err
}

// attribute puts what a Hourgate has said of a call in place of what could be seen from here.
func (c *Caller) attribute(r *record.Record, said *remarks) {
	if said.id != "" {
		r.ID = wire.Clip(said.id)
	}
	var t config.Target
	if t.UnmarshalText([]byte(said.target)) == nil {
		r.Provider, r.Model = t.Provider, t.Model
	} else if t = c.Targets(r.Dialect, r.RequestedModel)[0]; t.Provider == "" {
		return
	}
	r.CostUSD = c.cfg.Price(t).Cost(catalog.Bill{Usage: r.Usage, Tier: r.ServiceTier, At: r.At})
}
