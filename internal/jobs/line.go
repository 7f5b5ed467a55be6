package jobs

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// A line is a job as JSON: a line of OpenAI's batch files or an item of Anthropic's, with Hourgate's terms beside it.
type line struct {
	Terms
	Method string            `json:"method"`
	URL    string            `json:"url"`
	Body   json.RawMessage   `json:"body"`
	Params json.RawMessage   `json:"params"` // Anthropic's name for the body
	Tags   map[string]string `json:"tags"`
}

var lineFields = []string{"url", "method", "body", "params", "custom_id", "due", "lane", "webhook", "order_key", "idempotency_key", "tags", "timezone", "event_time"}

// ParseLine reads a job, or a bare request, from one JSON object. If that names
// no URL it goes to url, and if that is empty too, where its fields suggest.
func ParseLine(data []byte, url string) (*Draft, *wire.Error) {
	var names []string
	if err := jsonscan.Parts(data, func(p jsonscan.Part) bool {
		names = append(names, jsonscan.Unquote(p.Name))
		return len(names) <= 2*len(lineFields)
	}); err != nil {
		return nil, wire.BadRequest("invalid_json", "the job is not valid JSON: %v", err)
	}
	l := line{Body: data}
	if slices.Contains(names, "body") || slices.Contains(names, "params") {
		if refusal := l.decode(data, names); refusal != nil {
			return nil, refusal
		}
	} else if !wire.Peek(data).Get("model").Exists() && !strings.Contains(url, ":") {
		return nil, wire.BadRequest("invalid_job", `want an object with "url" and "body", or a request with a "model"`)
	}
	d := &Draft{Terms: l.Terms}
	d.Header, d.Tags = http.Header{}, l.Tags
	if refusal := d.address(cmp.Or(l.URL, url, l.usualURL())); refusal != nil {
		return nil, refusal
	}
	if refusal := d.Parse(l.Body); refusal != nil {
		return nil, refusal
	}
	return d, d.Check()
}

func (l *line) decode(data []byte, names []string) *wire.Error {
	for _, name := range names {
		if !slices.Contains(lineFields, strings.ToLower(name)) {
			return wire.BadRequest("invalid_job", "a job has no field %.40q%s", name, config.Suggest(name, slices.Values(lineFields)))
		}
	}
	*l = line{}
	if err := json.Unmarshal(data, l); err != nil {
		field := "a field"
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			field = wire.Clip(strings.TrimPrefix(mismatch.Field, "Terms."))
		}
		return wire.BadRequest("invalid_job", "%s must be text, in quotes", field)
	}
	tooLong := func(text string) bool { return len(text) > wire.MaxName }
	switch {
	case l.Method != "" && !strings.EqualFold(l.Method, http.MethodPost):
		return wire.BadRequest("invalid_job", "a job's method is POST")
	case l.Body != nil && l.Params != nil:
		return wire.BadRequest("invalid_job", `a job has "body" or "params", and not both`)
	case len(l.Tags) > MaxTags, slices.ContainsFunc(slices.AppendSeq(slices.Collect(maps.Keys(l.Tags)), maps.Values(l.Tags)), tooLong):
		return wire.BadRequest("invalid_job", "a job takes up to %d tags, with names and values of up to %d bytes", MaxTags, wire.MaxName)
	case l.Params != nil:
		l.Body, l.URL = l.Params, cmp.Or(l.URL, "/v1/messages")
	}
	return nil
}

// usualURL leaves out embeddings, whose bodies can be those of Responses.
func (l *line) usualURL() string {
	if body := wire.Peek(l.Body); !body.Get("messages").Exists() {
		return ""
	}
	return "/v1/chat/completions"
}

// address reads a URL's path, such as /v1/chat/completions or /providers/NAME/v1/messages.
func (d *Draft) address(url string) *wire.Error {
	path := "/" + strings.Trim(url, "/ ")
	if rest, pinned := strings.CutPrefix(path, "/providers/"); pinned {
		d.Provider, _, _ = strings.Cut(rest, "/")
		path = rest[len(d.Provider):]
	}
	var found bool
	if d.Request.Request, found = dialects.Find(strings.TrimPrefix(strings.TrimPrefix(path, "/v1beta"), "/v1")); !found || len(d.Provider) > wire.MaxName {
		return wire.BadRequest("invalid_job", `the job needs a "url" that names an endpoint, such as /v1/chat/completions, /v1/responses, /v1/messages or /v1/embeddings`)
	}
	return nil
}
